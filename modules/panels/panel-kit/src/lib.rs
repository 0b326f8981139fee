//! What the editor's panels share: colours, the contributed schemas, and places in the entity tree.

pub mod palette;
mod placement;
mod schemas;
mod tree;

pub use placement::{Placement, TransformRecord};
pub use schemas::Schemas;
pub use tree::{count_of, topmost, with_descendants};
