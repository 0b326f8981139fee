//! Packages, the bundled registry, the per-user store, and the step from `mortise.toml` to `mortise.lock`.
//!
//! This crate loads no module's code and links no imports: whether a set of modules fits together is
//! the kernel's to say. So locking has two steps, and a caller asks the kernel between them:
//!
//! ```no_run
//! # use std::path::Path;
//! # use mortise_registry::{Bundle, Plan, Project, Store};
//! # fn main() -> mortise_runtime::Result<()> {
//! let project = Project::read(Path::new("my-game"))?;
//! let plan = Plan::new(&project, &Bundle::open(Path::new("lib/mortise"))?, &Store::new("store".into()))?;
//! if plan.changed {
//!     // Start a kernel on `plan.lock` here. If it refuses, the old lock is still in place.
//!     plan.write()?;
//! }
//! # Ok(())
//! # }
//! ```

pub mod archive;
mod bundle;
mod catalog;
pub mod clean;
mod component;
mod conflict;
mod disk;
mod draft;
pub mod history;
mod package;
mod plan;
mod project;
pub mod publish;
pub mod resolve;
mod signing;
pub mod sources;
mod store;
mod support;
mod wanted;

pub use bundle::Bundle;
pub use component::wrap_component;
pub use draft::Draft;
pub use package::{Code, Package};
pub use plan::{Plan, Planner};
pub use project::Project;
pub use signing::{KeyOrigin, PublisherKey};
pub use store::Store;
pub use wanted::{Origin, Registration, Wanted};

/// The version of Mortise that this is.
pub fn mortise_version() -> semver::Version {
    env!("CARGO_PKG_VERSION").parse().expect("cargo accepts only semantic versions")
}
