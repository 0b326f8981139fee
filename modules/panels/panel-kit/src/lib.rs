//! What the editor's panels share: colours, schemas and their widgets, paths, places in the entity tree, and a camera.

pub mod camera;
mod collections;
pub mod fields;
mod marks;
mod moving;
pub mod navigation;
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

/// Such as `1 match` or `3 matches`.
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
