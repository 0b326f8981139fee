//! What the modules that draw entities share. A [`Stage`] turns the meshes that each document entity is made of into
//! the renderer's instances, which follow their entities by themselves.
//!
//! Reading records is each module's own job.

mod files;
mod finish;
mod geometry;
mod glide;
mod loading;
mod model;
mod overriding;
mod resource;
pub mod shapes;
mod skeleton;
mod stage;
mod watch;

use mortise_sdk::api::document::Document;
use mortise_sdk::{Error, Result, log};
use serde::de::DeserializeOwned;

pub use files::{Files, Held};
pub use finish::{Finish, FinishKey, Layer, Usage};
pub use geometry::Geometry;
pub use glide::{Glide, Pace};
pub use loading::{Texture, load, load_texture};
pub use model::{Model, Part};
pub use resource::{Attached, Cache, Resource};
pub use skeleton::{Pose, Skeleton};
pub use stage::{Piece, Stage};
pub use watch::{Watch, Watched};

/// Logs why an entity's `component` is not in use, naming the entity as its author knows it.
pub fn report(document: Document, id: &str, component: &str, error: &Error) {
    let name = document.entity(id).ok().flatten().map(|entity| entity.name).unwrap_or_default();
    log::error!("the {component} of \"{name}\" (`{id}`) is left out: {error}");
}

/// Passes a record to `apply` if the entity has one. A failure is reported, and spoils nothing else.
pub fn with_record<T: DeserializeOwned, R>(
    document: Document,
    id: &str,
    component: &str,
    apply: impl FnOnce(T) -> Result<R>,
) -> Option<R> {
    let applied = document.get(id, component).and_then(|record| record.map(apply).transpose());
    applied.inspect_err(|error| report(document, id, component, error)).ok().flatten()
}
