//! What the modules for brushes share: the records, and geometry in f64 that knows nothing of the document.

mod brush;
mod face;
pub mod floors;
pub mod operations;
mod plane;
pub mod records;
mod seams;
pub mod shapes;
mod solid;
pub mod textures;
mod union;

pub use brush::{Brush, Operation};
pub use face::{Face, Mapping, from_map, to_map};
pub use plane::{Aabb, Plane, area_vector};
pub use solid::{Side, Solid};
pub use union::{Facet, Member, Union};
