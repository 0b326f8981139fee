//! What the modules that draw entities share. A [`Stage`] keeps the renderer's instances in step
//! with the world's transforms, so a module only says which meshes each document entity is made of.
//!
//! It knows no component: reading records is the module's job.

mod geometry;
mod glide;
mod model;
mod resource;
pub mod shapes;
mod stage;

use mortise_sdk::api::document::Document;
use mortise_sdk::{Error, log};

pub use geometry::Geometry;
pub use glide::{Glide, Pace};
pub use model::{Model, load_texture};
pub use resource::{Attached, Cache, Resource};
pub use stage::{Piece, Stage};

/// Logs why an entity's `component` is not in use, naming the entity as its author knows it.
pub fn report(document: Document, id: &str, component: &str, error: &Error) {
    let name = document.entity(id).ok().flatten().map(|entity| entity.name).unwrap_or_default();
    log::error!("the {component} of \"{name}\" (`{id}`) is left out: {error}");
}
