//! Checks a physics backend against what physics says, and [compares](compare) two with each other.
//!
//! Nothing here is a recording of any backend. Each check plays a small scene through `mortise/physics`,
//! as a game would, and measures something whose right value follows from a formula.

mod collisions;
pub mod compare;
mod events;
mod joints;
mod level;
mod motion;
mod queries;

use mortise_kernel::Kernel;
use mortise_sdk::Result;
use mortise_sdk::physics::backend::{Capability, Declaration};

pub use crate::level::Level;

/// The module that drives the backend, and the settings that it must have for [`run`], as TOML.
pub const COORDINATOR: (&str, &str) = ("mortise/physics", "layers = [\"ghost\"]\nignore = { ghost = [\"default\"] }");

/// One check's result.
#[derive(Debug)]
pub struct Row {
    /// The capability that it checks, or `motion` for what every backend does.
    pub capability: &'static str,
    /// What it checks.
    pub name: &'static str,
    /// What it measured, or why it failed. None if the backend does not declare all that it needs.
    pub outcome: Option<Result<String>>,
}

/// The capabilities that it needs, of which it checks the last; its name; and the check.
type Check = (&'static [Capability], &'static str, fn(&Kernel) -> Result<String>);

/// Runs every check that applies to the backend that fills the kernel's slot.
pub fn run(kernel: &Kernel, declared: &Declaration) -> Vec<Row> {
    let mut checks = [motion::CHECKS, collisions::CHECKS, events::CHECKS, queries::CHECKS, joints::CHECKS].concat();
    checks.sort_by_key(|(needs, ..)| needs.last().copied());
    let row = |(needs, name, check): Check| Row {
        capability: needs.last().map_or("motion", |capability| capability.name()),
        name,
        outcome: needs.iter().all(|capability| declared.has(*capability)).then(|| check(kernel)),
    };
    checks.into_iter().map(row).collect()
}
