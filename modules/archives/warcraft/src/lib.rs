//! What the importers of Warcraft's formats share: textures, chunks, axes, and the files that a model names.

pub mod blp;
mod builder;
mod chunks;

use mortise_sdk::glam::Vec3;

pub use crate::builder::{Blending, Builder};
pub use crate::chunks::Chunks;

/// The files have X to the north, Y to the west and Z up. This gives Y up, with a model's front along +Z.
pub fn upright([north, west, up]: [f32; 3]) -> Vec3 {
    Vec3::new(west, up, north)
}
