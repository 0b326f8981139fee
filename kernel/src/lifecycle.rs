//! Starting and stopping modules.

use std::path::Path;

use mortise_manifest::{Placement, Take};
use mortise_runtime::abi::{self, Entry, LoadError, Request};
use mortise_runtime::api::log::Level;
use mortise_runtime::{Artifact, Context, Description, Error, ErrorKind, Growable, Result, Scratch, decode_reply};

use crate::health::Site;
use crate::module::{Core, Instance, Module};
use crate::package::{Code, Package};

impl Module {
    /// Starts the module unless it is running, after the providers of its slots. If any of them
    /// fails, those that were started for it are stopped again.
    pub fn ensure_started(&'static self) -> Result<()> {
        let already = self.core.started.borrow().len();
        self.start_with_providers().inspect_err(|_| {
            let undone = self.core.started.borrow().get(already..).map(<[_]>::to_vec).unwrap_or_default();
            undone.into_iter().rev().for_each(Module::stop);
        })
    }

    fn start_with_providers(&'static self) -> Result<()> {
        if self.instance.get().is_some() {
            return Ok(());
        }
        if self.core.stopping.get() {
            return Err(Error::unavailable(format!("`{}` has stopped, because the program is ending", self.name)));
        }
        self.refuse_if_busy(self)?;
        self.health.may_start()?;
        let package = self.package().ok_or_else(|| Error::unavailable(format!("`{}` is not installed", self.name)))?;
        for (name, import) in package.manifest.imports.iter().filter(|(_, import)| import.take == Take::One) {
            self.core.slot_provider(name, import.version.major)?.start_with_providers()?;
        }
        let created = self.create(&package).within(format_args!("`{}` could not start", self.name));
        created.inspect_err(|error| self.health.disable(error.clone()))
    }

    fn create(&'static self, package: &Package) -> Result<()> {
        let code = package.code.as_ref().ok_or_else(|| Error::unsupported("it has no code"))?;
        code.verify()?;
        let (entry, loader_settings) = match package.placement {
            Placement::Native => (open(code)?, package.settings.clone()),
            placement => self.core.loader(placement)?,
        };
        let artifact = serde_json::to_vec(&Artifact {
            module: self.name.clone(),
            path: path_text(&code.path)?,
            sha256: code.artifact.sha256.clone(),
            home: path_text(&self.core.locations.home)?,
            loader_settings,
        })?;
        let request = Request { json: artifact.as_ptr(), length: artifact.len() };

        let description: Description = Scratch::with(|output| {
            // SAFETY: the entry passed the ABI check, and the request and output outlive the call.
            unsafe { (entry.describe)(request, output.lend().as_raw()) };
            decode_reply(output.bytes())
        })?;
        self.adopt(description, &package.manifest)?;

        self.epoch.set(self.core.next_epoch());
        self.creating.set(true);
        let created = Scratch::with(|output| {
            // SAFETY: as above; the host table stays valid because the module's record is leaked.
            let state = unsafe { (entry.create)(request, self.host(), output.lend().as_raw()) };
            if state.is_null() {
                decode_reply::<()>(output.bytes()).and(Err(Error::failed("no reason given")))
            } else {
                Ok(state)
            }
        });
        self.creating.set(false);
        let state = created.inspect_err(|_| self.epoch.set(0))?;
        self.instance.set(Some(Instance { state, call: entry.call, destroy: Some(entry.destroy) }));
        self.core.started.borrow_mut().push(self);
        Ok(())
    }

    /// Destroys the instance, unless a call of it is running.
    pub fn stop(&'static self) {
        let (Some(Instance { state, destroy: Some(destroy), .. }), None) = (self.instance.get(), self.caller.get())
        else {
            return;
        };
        // It may call its imports as it ends, and counts as busy meanwhile.
        self.caller.set(Some(self.core.kernel()));
        // SAFETY: `state` came from this entry's `create`, no call is running, and none can begin.
        unsafe { destroy(state) };
        self.caller.set(None);
        self.instance.set(None);
        self.epoch.set(0);
        self.core.started.borrow_mut().retain(|module| module.id != self.id);
    }

    /// Deals with a panic, trap or death in a call, and gives the error for its caller.
    #[cold]
    pub fn recover(&'static self, site: Site, cause: Error) -> Error {
        let mut error = Error { kind: ErrorKind::Fault, ..cause }.within(format_args!(
            "`{}` failed in `{}`",
            self.name,
            self.function_name(site)
        ));
        if error.hint.is_empty() {
            error.hint = "this is a fault in that module: tell its author, or remove it from mortise.toml".into();
        }
        // A pinned module holds what nobody could send again, so it carries on as it is.
        if !self.is_pinned() {
            self.stop();
            if !self.health.note_fault(site, &error) {
                self.core.log.write(Level::Error, &self.name, &format!("disabled, because it keeps failing: {error}"));
            }
        }
        error
    }
}

impl Core {
    /// The entry of the loader for a placement, and its settings.
    fn loader(&self, placement: Placement) -> Result<(Entry, serde_json::Value)> {
        let found = self.installed().into_iter().find(|(_, package)| package.manifest.loads == Some(placement));
        let (module, package) = found.ok_or_else(|| Error::unavailable(format!("no module loads `{placement}`")))?;
        let opened = || {
            let code = package.code.as_ref().filter(|_| package.placement == Placement::Native);
            let code = code.ok_or_else(|| Error::invalid("a loader must be native"))?;
            code.verify()?;
            open(code)
        };
        Ok((opened().within(format_args!("its loader `{}`", module.name))?, package.settings.clone()))
    }

    /// Stops every module, the last started first, and pinned ones after all others.
    pub fn shut_down(&self) {
        self.stopping.set(true);
        let mut order = self.started.borrow().clone();
        order.reverse();
        order.sort_by_key(|module| module.is_pinned());
        order.into_iter().for_each(Module::stop);
    }
}

/// Opens a verified library. It is never unloaded: its threads and thread-locals may outlive any instance.
fn open(code: &Code) -> Result<Entry> {
    let file = code.path.display();
    // SAFETY: the lock names this code, and its hash has been checked.
    unsafe { abi::load(&code.path) }.map_err(|error| match error {
        LoadError::Unreadable(cause) => {
            Error::invalid(format!("this system cannot load its library: {cause}")).with_hint(&code.fix)
        }
        LoadError::NotAModule => Error::invalid(format!("{file} is a library, but not a Mortise module"))
            .with_hint("its crate must call `mortise_sdk::module!`"),
        LoadError::WrongAbi => Error::unsupported(format!("{file} was built for another ABI"))
            .with_hint("build it again with this Mortise's SDK"),
    })
}

pub(crate) fn path_text(path: &Path) -> Result<String> {
    path.to_str().map(str::to_owned).ok_or_else(|| {
        Error::unsupported(format!("the path {} is not valid Unicode", path.display())).with_hint("rename the folder")
    })
}
