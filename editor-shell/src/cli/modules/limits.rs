//! `--locked` and `--offline`.

use std::env;

use mortise_kernel::Locations;
use mortise_registry::sources::Access;
use mortise_registry::{Bundle, Plan, Planner, Project, Store, clean};
use mortise_sdk::{Error, Result};

const LOCKED: &str = "MORTISE_LOCKED";
const PROGRAM: &str = "MORTISE_PROGRAM";
const OFFLINE: &str = "MORTISE_OFFLINE";

/// What a run may not do. The limits are kept in the environment, so that they also bind the
/// programs that it starts, such as the commands of the Modules panel.
#[derive(Clone, Copy, clap::Args)]
pub struct Limits {
    /// Fail rather than change mortise.lock
    #[arg(long, global = true)]
    pub locked: bool,
    /// Use no network: only folders, and what was downloaded before
    #[arg(long, global = true)]
    pub offline: bool,
}

impl Limits {
    /// Puts the flags into force, and tells modules where this program is. Call it before any thread is started.
    #[allow(unsafe_code, reason = "the environment can be set safely only while there is one thread")]
    pub fn impose(self) {
        let flags = [self.locked.then_some(LOCKED), self.offline.then_some(OFFLINE)].into_iter().flatten();
        for (variable, value) in
            flags.map(|flag| (flag, "1".into())).chain(env::current_exe().map(|path| (PROGRAM, path)))
        {
            // SAFETY: `main` calls this straight after parsing its arguments, with no other thread running.
            unsafe { env::set_var(variable, value) };
        }
    }

    pub fn in_force() -> Self {
        let is_on = |variable| env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0");
        Self { locked: is_on(LOCKED), offline: is_on(OFFLINE) }
    }

    pub fn access(self, locations: &Locations) -> Access {
        let mut access = Access::new(&locations.home);
        access.offline = self.offline;
        access
    }

    /// Plans a project's lock, keeping every pin that still serves.
    pub fn plan(self, project: &Project, locations: &Locations) -> Result<Plan> {
        let (bundle, store) = (Bundle::open(&locations.bundle)?, Store::new(locations.store()));
        let plan = Planner { access: self.access(locations), ..Planner::new(&bundle, &store) }.plan(project)?;
        if plan.changed {
            self.allow_change()?;
        }
        clean::remember_project(&locations.home, &project.folder, &plan.shared);
        Ok(plan)
    }

    pub fn allow_change(self) -> Result<()> {
        if self.locked {
            return Err(Error::invalid("mortise.lock would have to change, and `--locked` forbids that")
                .with_hint("run `mortise sync` without `--locked`, and commit the lock"));
        }
        Ok(())
    }
}
