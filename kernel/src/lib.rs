//! The kernel: a lockfile in, running modules out.
//!
//! It checks packages against the lock, loads native libraries, joins imports to exports, routes
//! calls and contains faults. It does not know what an entity, a frame, a widget or WebAssembly is,
//! and it neither resolves versions nor uses the network.
//!
//! [`Kernel::start`] reads manifests and checks that the modules fit together, but runs no code. A
//! module starts at its first call, after the providers of its slots.

#![allow(unsafe_code, reason = "the kernel calls native modules; each block is argued")]

mod health;
mod lifecycle;
mod link;
mod locations;
mod log;
mod module;
mod package;
mod plan;
mod profile;
mod route;
mod services;
mod update;
mod workers;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use mortise_manifest::{Facility, Lock, Take};
use mortise_runtime::api::log::Level;
use mortise_runtime::{All, Client, Error, Optional, Result};

pub use crate::locations::{Locations, read_lock};
use crate::module::{Core, Shared};
use crate::plan::Plan;

/// What kind of run this is.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What the run has. A module that needs anything else is left out, with those that need it.
    pub facilities: Vec<Facility>,
    /// Log messages from this level up are also printed to standard error.
    pub echo: Option<Level>,
}

/// The modules of one lock. They belong to the thread that started them, and stop when this is dropped.
pub struct Kernel {
    core: &'static Core,
    facilities: Vec<Facility>,
}

impl Kernel {
    /// Checks that the lock's packages are present and fit together.
    ///
    /// A broken module that is `optional` is left out, with a message in the log. Any other fails
    /// the start. A lock is trusted as a program is: its native modules run with full access.
    pub fn start(lock: &Lock, locations: &Locations, options: &Options) -> Result<Self> {
        let plan = Plan::make(lock, locations, &options.facilities)?;
        let core = Core::new(Arc::new(Shared::new(locations.clone(), options.echo)), false);
        core.apply(plan);
        Ok(Self { core, facilities: options.facilities.clone() })
    }

    /// Makes the run match a lock as its packages now are: adds and removes modules, rebinds slots,
    /// and reloads each running module whose code, manifest or settings changed.
    ///
    /// On an error nothing changes. Otherwise the answer has one error for each module that had to
    /// stay as it was, because it is pinned or because its new build does not start.
    pub fn update(&self, lock: &Lock) -> Result<Vec<Error>> {
        let plan = Plan::make(lock, &self.core.shared.locations, &self.facilities)?;
        self.core.check_update(&plan)?;
        Ok(self.core.apply(plan))
    }

    /// Starts a module and links all its imports now, which otherwise waits for the first call of each.
    pub fn link(&self, name: &str) -> Result<()> {
        let module = self.core.find(name).ok_or_else(|| Error::not_found(format!("there is no module `{name}`")))?;
        module.ensure_started()?;
        let providers: Vec<_> = module.imports.borrow().iter().map(|import| import.reachable(self.core)).collect();
        let mut pairs = (0..).zip(providers).flat_map(|(index, list)| list.into_iter().map(move |one| (index, one.id)));
        pairs.try_for_each(|(index, provider)| module.connect(index, Some(provider)))
    }

    /// Lets a module that is disabled or waiting to restart start at its next call.
    pub fn retry(&self, name: &str) {
        self.core.find(name).inspect(|module| module.health.forget());
    }

    /// Keeps the id of the module whose code is running in `trail`, so that a program which maps it
    /// from a file can tell at its next start where it died. Ids index [`Self::module_ids`].
    pub fn leave_trail(&self, trail: &'static AtomicU32) {
        trail.store(self.core.trail.replace(trail).load(Ordering::Relaxed), Ordering::Relaxed);
    }

    /// Writes each later log message to `file` as it comes. A run has one such file: the first.
    pub fn log_to(&self, file: std::fs::File) {
        self.core.shared.log.file.get_or_init(|| file);
    }

    /// The name for each id. The first two are the kernel and the program; `update` may add more.
    pub fn module_ids(&self) -> Vec<String> {
        (0..).map_while(|id| Some(self.core.module(id)?.name.clone())).collect()
    }

    /// Lets the program call an interface's provider, which starts at the first call.
    pub fn import<C: Client>(&self) -> Result<C> {
        let program = self.core.program();
        Ok(program.connection().client(program.add_import(C::INTERFACE.latest(), Take::One)?))
    }

    /// Lets the program call an interface that may have no provider.
    pub fn import_optional<C: Client>(&self) -> Result<Optional<C>> {
        let program = self.core.program();
        Ok(program.connection().optional(program.add_import(C::INTERFACE.latest(), Take::Optional)?))
    }

    /// Lets the program call every provider of an interface.
    pub fn import_all<C: Client>(&self) -> Result<All<C>> {
        let program = self.core.program();
        Ok(program.connection().all(program.add_import(C::INTERFACE.latest(), Take::All)?))
    }

    /// Whether a module or a worker has asked for another frame since this was last called.
    pub fn take_wake(&self) -> bool {
        self.core.shared.woken.swap(false, Ordering::Relaxed)
    }

    /// The names of the modules of this run, started or not, in order.
    pub fn module_names(&self) -> Vec<String> {
        self.core.installed().into_iter().map(|(module, _)| module.name.clone()).collect()
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.core.shut_down();
    }
}
