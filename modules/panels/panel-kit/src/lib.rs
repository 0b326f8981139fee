//! What the editor's panels share: colours, schemas and their widgets, paths, and places in the entity tree.

mod collections;
pub mod fields;
mod marks;
mod moving;
pub mod palette;
pub mod paths;
mod placement;
mod schemas;
mod tree;

pub use marks::Marks;
pub use moving::{Motion, Movable, stage_reparenting};
pub use placement::{Placement, TransformRecord};
pub use schemas::Schemas;
pub use tree::{count_of, nearest_with, topmost, with_descendants};
