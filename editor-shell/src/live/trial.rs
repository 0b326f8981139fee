//! Trying a lock without running it.

use mortise_kernel::{Kernel, Locations, Options};
use mortise_manifest::Lock;
use mortise_sdk::Result;

use super::FACILITIES;
use crate::editor;

/// A kernel in which no code runs. One serves all trials, since a kernel's records of its modules are never freed.
pub(super) struct Trial(Kernel);

impl Trial {
    pub fn new(locations: &Locations) -> Result<Self> {
        Kernel::start(&Lock::default(), locations, &Options { facilities: FACILITIES.into(), echo: None }).map(Self)
    }

    /// Checks that the lock's packages are present and fit together.
    pub fn check_sound(&self, lock: &Lock) -> Result<()> {
        self.with(lock, |_| Ok(()))
    }

    /// Checks that the lock also has all that the editor itself calls.
    pub fn check_viable(&self, lock: &Lock) -> Result<()> {
        self.with(lock, editor::check)
    }

    fn with(&self, lock: &Lock, check: impl FnOnce(&Kernel) -> Result<()>) -> Result<()> {
        self.0.update(lock)?;
        let outcome = check(&self.0);
        self.0.update(&Lock::default()).and(outcome)
    }
}
