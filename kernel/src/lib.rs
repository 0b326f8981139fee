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
mod route;
mod services;

use mortise_manifest::{Facility, Lock, Take};
use mortise_runtime::api::log::Level;
use mortise_runtime::{All, Client, Optional, Result};

pub use crate::locations::{Locations, read_lock};
use crate::module::Core;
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
}

impl Kernel {
    /// Checks that the lock's packages are present and fit together.
    ///
    /// A broken module that is `optional` is left out, with a message in the log. Any other fails
    /// the start. A lock is trusted as a program is: its native modules run with full access.
    pub fn start(lock: &Lock, locations: &Locations, options: &Options) -> Result<Self> {
        let plan = Plan::make(lock, locations, &options.facilities)?;
        Ok(Self { core: Core::new(plan, locations.clone(), options.echo) })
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

    /// Whether a module has asked for another frame since this was last called.
    pub fn take_wake(&self) -> bool {
        self.core.woken.take()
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
