//! Changing which modules are installed, and which build of each, while the program runs.

use std::sync::Arc;

use mortise_runtime::api::log::Level;
use mortise_runtime::api::reload::Reload;
use mortise_runtime::{Context, Error, ErrorKind, Result};

use crate::module::{Core, Module};
use crate::package::Package;
use crate::plan::Plan;

impl Core {
    pub fn check_update(&self, plan: &Plan) -> Result<()> {
        if let Some(busy) = self.started.borrow().iter().find(|module| module.caller.get().is_some()) {
            return Err(Error::new(
                ErrorKind::Busy,
                format!("modules cannot change while `{}` is in a call", busy.name),
            ));
        }
        // Even an optional module is better kept as it is than lost to a bad build.
        match plan.broken.iter().find(|(locked, _)| self.plan.borrow().packages.contains_key(&locked.name)) {
            Some((locked, error)) => Err(error.clone().within(format_args!("`{}` keeps its old build", locked.name))),
            None => Ok(()),
        }
    }

    /// Installs a plan, and gives an error for each module that had to stay as it was.
    pub fn apply(&'static self, plan: Plan) -> Vec<Error> {
        let old = self.plan.replace(plan.clone());
        for (locked, error) in plan.broken.iter().filter(|broken| !self.is_worker && !old.broken.contains(broken)) {
            self.shared.log.write(Level::Warning, &locked.name, &format!("left out: {error}"));
        }
        // New modules come first, since a reloaded one may need them.
        for (name, package) in plan.packages.iter().filter(|(name, _)| !old.packages.contains_key(*name)) {
            self.named(name).install(Some(package));
        }
        let mut changed = old.slots != plan.slots || !old.packages.keys().eq(plan.packages.keys());
        let mut refusals = Vec::new();
        for (name, before) in old.packages {
            let after = plan.packages.get(&name);
            if after.is_some_and(|after| *after == before) {
                continue;
            }
            changed = true;
            if let Err(error) = self.named(&name).replace(&before, after) {
                refusals.push(error.within(format_args!("`{name}` keeps its old build")));
                self.plan.borrow_mut().packages.insert(name, before);
            }
        }
        if changed {
            (0..).map_while(|id| self.module(id)).for_each(Module::unbind_slots);
            self.revision.set(self.revision.get() + 1);
        }
        refusals
    }
}

impl Module {
    fn install(&self, package: Option<&Arc<Package>>) {
        self.package.replace(package.cloned());
        self.health.forget();
    }

    fn replace(&'static self, old: &Arc<Package>, new: Option<&Arc<Package>>) -> Result<()> {
        let running = self.instance.get().is_some();
        if running && self.is_pinned() {
            return Err(
                Error::unavailable("it holds what nobody could send again").with_hint("restart to use the change")
            );
        }
        let Some(new) = new.filter(|new| running && new.code.is_some()) else {
            self.stop();
            self.install(new);
            return Ok(());
        };
        self.describe(new)?;
        let state = self.save_state();
        self.stop();
        let started = self.start_build(new, state.as_deref());
        match &started {
            Ok(()) if self.core.is_worker => {}
            Ok(()) => self.log(Level::Info, "reloaded"),
            // If the old build fails too, the module's status says why.
            Err(_) => drop(self.start_build(old, state.as_deref())),
        }
        started
    }

    fn save_state(&'static self) -> Option<Vec<u8>> {
        let mut state = Vec::new();
        let saved = self.as_provider::<Reload>()?.save(&mut state);
        self.warn_of(saved.within("its state was not saved")).then_some(state)
    }

    fn start_build(&'static self, package: &Arc<Package>, state: Option<&[u8]>) -> Result<()> {
        self.install(Some(package));
        self.ensure_started()?;
        if let (Some(state), Some(reload)) = (state, self.as_provider::<Reload>()) {
            self.warn_of(reload.restore(state).within("its state was not restored"));
        }
        Ok(())
    }

    fn warn_of(&self, result: Result<()>) -> bool {
        result.inspect_err(|error| self.log(Level::Warning, &error.to_string())).is_ok()
    }
}
