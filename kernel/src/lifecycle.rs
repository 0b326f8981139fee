//! Starting and stopping modules.

use std::path::Path;
use std::sync::Arc;

use mortise_manifest::{Import, Placement, Take};
use mortise_runtime::abi::{self, Entry, LoadError, Request};
use mortise_runtime::api::log::Level;
use mortise_runtime::{Artifact, Context, Description, Error, ErrorKind, Result, Scratch, decode_reply};

use crate::health::Site;
use crate::link::check_exports;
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
        if self.core.is_worker && package.manifest.pinned {
            return Err(Error::unavailable(format!("`{}` cannot be reached from a job", self.name))
                .with_hint("pass what the job needs in its input, and apply its output on the main thread"));
        }
        // A job uses few of its module's imports, so a worker starts each only when it is called.
        let is_needed = |import: &Import| import.take == Take::One && !self.core.is_worker;
        for (name, import) in package.manifest.imports.iter().filter(|(_, import)| is_needed(import)) {
            self.core.slot_provider(name, import.version.major)?.start_with_providers()?;
        }
        let created = self.create(&package).within(format_args!("`{}` could not start", self.name));
        created.inspect_err(|error| self.health.disable(error.clone()))
    }

    /// Loads a build's code and asks what it imports and exports. No instance is made.
    pub fn describe(&self, package: &Package) -> Result<(Entry, Vec<u8>, Description)> {
        let code = package.code()?;
        let loader = self.core.loader(package.placement)?;
        let root = loader.as_deref().unwrap_or(package);
        let artifact = serde_json::to_vec(&Artifact {
            module: self.name.clone(),
            path: path_text(if loader.is_some() { code.verified()? } else { &code.path })?,
            sha256: code.artifact.sha256.clone(),
            home: path_text(&self.core.shared.locations.home)?,
            loader_settings: root.settings.clone(),
            loader_folder: path_text(root.code()?.path.parent().unwrap_or(Path::new("")))?,
            in_worker: self.core.is_worker,
        })?;
        let (entry, description) = self.core.running(self, || {
            let entry = open(root.code()?)?;
            Scratch::with(|output| {
                // SAFETY: the entry passed the ABI check, and the request and output outlive the call.
                unsafe { (entry.describe)(request(&artifact), output.as_raw()) };
                Ok::<_, Error>((entry, decode_reply(output.bytes())?))
            })
        })?;
        check_exports(&description, &package.manifest)?;
        Ok((entry, artifact, description))
    }

    fn create(&'static self, package: &Package) -> Result<()> {
        let (entry, artifact, description) = self.describe(package)?;
        self.link_imports(description.imports);
        self.exports.replace(description.exports);
        self.epoch.set(self.core.shared.next_epoch());
        self.creating.set(true);
        let created = Scratch::with(|output| {
            // SAFETY: as in `describe`; the host table stays valid because the module's record is leaked.
            let state =
                self.core.running(self, || unsafe { (entry.create)(request(&artifact), self.host(), output.as_raw()) });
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
        self.core.running(self, || unsafe { destroy(state) });
        self.counters.take();
        self.caller.set(None);
        self.instance.set(None);
        self.epoch.set(0);
        self.core.started.borrow_mut().retain(|module| module.id != self.id);
    }

    /// Deals with a panic, trap or death in a call, and gives the error for its caller.
    #[cold]
    pub fn recover(&'static self, site: Site, cause: Error) -> Error {
        let was_cancelled = cause.kind == ErrorKind::Cancelled;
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
            if !was_cancelled && !self.health.note_fault(site, &error) {
                self.log(Level::Error, &format!("disabled, because it keeps failing: {error}"));
            }
        }
        error
    }
}

impl Core {
    /// The package of the loader for a placement; none for the kernel's own.
    fn loader(&self, placement: Placement) -> Result<Option<Arc<Package>>> {
        let mut packages = self.installed().into_iter().map(|(_, package)| package);
        match packages
            .find(|package| (package.manifest.loads, package.placement) == (Some(placement), Placement::Native))
        {
            _ if placement == Placement::Native => Ok(None),
            None => Err(Error::unavailable(format!("no native module loads the placement `{placement}`"))),
            found => Ok(found),
        }
    }

    /// Stops every module, the last started first, and pinned ones after all others.
    pub fn shut_down(&self) {
        self.stopping.set(true);
        let mut order = self.started.borrow().clone();
        order.reverse();
        order.sort_by_key(|module| module.is_pinned());
        self.workers.dismiss();
        order.into_iter().for_each(Module::stop);
        // The records stay for ever, so they let go of the manifests, which are most of their size.
        self.plan.take();
        (0..).map_while(|id| self.module(id)).for_each(|module| drop(module.package.take()));
    }
}

fn request(json: &[u8]) -> Request {
    Request { json: json.as_ptr(), length: json.len() }
}

/// Verifies and opens a library. It is never unloaded: its threads and thread-locals may outlive any instance.
fn open(code: &Code) -> Result<Entry> {
    let file = code.path.display();
    // SAFETY: the lock names this code, and its hash has been checked.
    unsafe { abi::load(code.verified()?) }.map_err(|error| match error {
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
