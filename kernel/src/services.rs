//! The interfaces that the kernel itself exports.

use mortise_manifest::Facility;
use mortise_runtime::abi::{Call, Outcome};
use mortise_runtime::api::log::Level;
use mortise_runtime::api::modules::{AbsentContribution, Contribution, ProviderInfo};
use mortise_runtime::api::monitor::{MessageBatch, State, Status};
use mortise_runtime::api::{host, log, modules, monitor, profiler, workers};
use mortise_runtime::{Client, Error, Incoming, Interface, Result};

use crate::lifecycle::path_text;
use crate::module::{Core, Instance, Module};
use crate::package::bundled_manifests;

/// In the order of `serve`. The first three are the standard imports, which need no declaring.
const EXPORTS: [&Interface; 6] = [
    log::Log::INTERFACE,
    host::Host::INTERFACE,
    modules::Modules::INTERFACE,
    monitor::Monitor::INTERFACE,
    profiler::Profiler::INTERFACE,
    workers::Workers::INTERFACE,
];

const COUNTERS_A_MODULE: usize = 64;

pub(crate) fn exports(interface: &str) -> bool {
    EXPORTS.iter().any(|export| export.name == interface)
}

pub(crate) fn is_standard(interface: &str) -> bool {
    EXPORTS[..3].iter().any(|export| export.name == interface)
}

/// Makes the kernel's own record a running provider, so that calls reach it like any other.
pub(crate) fn provide(kernel: &'static Module) {
    kernel.exports.replace(EXPORTS.map(Interface::latest).into());
    kernel.epoch.set(kernel.core.shared.next_epoch());
    kernel.instance.set(Some(Instance {
        state: std::ptr::from_ref(kernel).cast_mut().cast(),
        call: serve,
        destroy: None,
    }));
}

unsafe extern "C" fn serve(kernel: *mut (), call: *mut Call) -> Outcome {
    // SAFETY: `provide` made the state from a leaked module, and the router passes a valid call.
    let (kernel, mut call) = unsafe { (&*kernel.cast::<Module>(), Incoming::new(&*call)) };
    let mut services = Services { core: kernel.core, caller: kernel.caller.get().unwrap_or(kernel) };
    let served = match call.interface() {
        0 => log::dispatch(&mut services, &mut call),
        1 => host::dispatch(&mut services, &mut call),
        2 => modules::dispatch(&mut services, &mut call),
        3 => monitor::dispatch(&mut services, &mut call),
        4 => profiler::dispatch(&mut services, &mut call),
        _ => workers::dispatch(&mut services, &mut call),
    };
    if let Err(error) = served {
        call.output().fail(&error);
    }
    Outcome::Returned
}

/// The kernel as one caller sees it.
pub(crate) struct Services {
    pub core: &'static Core,
    pub caller: &'static Module,
}

impl log::Provider for Services {
    fn write(&mut self, level: Level, message: &str) -> Result<()> {
        if let Some((level, text)) = self.caller.log_allowance.admit(self.core.shared.log.now(), level, message) {
            self.caller.log(level, text);
        }
        Ok(())
    }
}

impl host::Provider for Services {
    fn settings(&mut self) -> Result<String> {
        Ok(self.caller.package().map_or_else(|| "{}".to_owned(), |package| package.settings.to_string()))
    }

    fn epoch(&mut self) -> Result<u32> {
        Ok(self.caller.epoch.get())
    }

    fn threads(&mut self) -> Result<u32> {
        Ok(std::thread::available_parallelism().map_or(1, |count| count.get() as u32))
    }

    fn wake(&mut self) -> Result<()> {
        self.core.shared.wake();
        Ok(())
    }

    fn caller(&mut self) -> Result<String> {
        Ok(self.caller.caller.get().unwrap_or(self.core.kernel()).name.clone())
    }

    fn sandboxed_callers(&mut self) -> Result<Vec<String>> {
        Ok(self.caller.callers().filter(|module| module.is_sandboxed()).map(|module| module.name.clone()).collect())
    }

    fn report_progress(&mut self, fraction: f32, text: &str) -> Result<()> {
        self.core.workers.report(&self.core.shared, fraction, clipped(text))
    }

    fn cancelled(&mut self) -> Result<bool> {
        Ok(self.core.workers.is_cancelled())
    }

    fn set_counter(&mut self, name: &str, value: f64) -> Result<()> {
        let (mut counters, name) = (self.caller.counters.borrow_mut(), clipped(name));
        match counters.iter().position(|(known, _)| known == name) {
            Some(index) => counters[index].1 = value,
            None if counters.len() < COUNTERS_A_MODULE => counters.push((name.to_owned(), value)),
            None => return Err(Error::limit(format!("a module may have {COUNTERS_A_MODULE} counters"))),
        }
        Ok(())
    }

    fn is_profiling(&mut self) -> Result<bool> {
        Ok(self.core.profile.begin().is_some())
    }

    fn report_zone(&mut self, name: &str, seconds: f64) -> Result<()> {
        self.core.profile.end_zone(self.caller, clipped(name), seconds);
        Ok(())
    }
}

/// A name or a short text from a module, cut to a length that is safe to keep.
fn clipped(text: &str) -> &str {
    &text[..text.floor_char_boundary(200)]
}

impl modules::Provider for Services {
    fn providers(&mut self, name: &str) -> Result<Vec<ProviderInfo>> {
        let imports = self.caller.imports.borrow();
        let reachable = imports.iter().filter(|import| import.permits(name)).map(|import| import.reachable(self.core));
        let widest = reachable.max_by_key(Vec::len).ok_or_else(|| self.caller.undeclared(name))?;
        Ok(widest.into_iter().map(|module| ProviderInfo { id: module.id, module: module.name.clone() }).collect())
    }

    fn select(&mut self, name: &str, provider: u32) -> Result<()> {
        let mut imports = self.caller.imports.borrow_mut();
        let import =
            imports.iter_mut().find(|import| import.permits(name)).ok_or_else(|| self.caller.undeclared(name))?;
        if import.bound != Some(provider) && !import.reachable(self.core).iter().any(|module| module.id == provider) {
            return Err(Error::not_found(format!("{provider} is not the id of a provider of `{name}`")));
        }
        import.bound = Some(provider);
        Ok(())
    }

    fn contributions(&mut self, kind: &str) -> Result<Vec<Contribution>> {
        let mut found = Vec::new();
        for (module, package) in self.core.installed() {
            for value in package.manifest.contributes.get(kind).into_iter().flatten() {
                found.push(Contribution { module: module.name.clone(), value: serde_json::to_string(value)? });
            }
        }
        Ok(found)
    }

    fn absent_contributions(&mut self, kind: &str) -> Result<Vec<AbsentContribution>> {
        let (plan, mut found) = (self.core.plan.borrow(), Vec::new());
        let locked = plan.locked.values().map(|package| package.manifest.clone());
        let lacking = bundled_manifests(&self.core.shared.locations.bundle);
        let lacking = lacking.filter(|manifest| !plan.locked.contains_key(&manifest.name));
        for manifest in locked.chain(lacking).filter(|manifest| !plan.packages.contains_key(&manifest.name)) {
            for value in manifest.contributes.get(kind).into_iter().flatten() {
                found.push(AbsentContribution {
                    module: manifest.name.to_string(),
                    value: serde_json::to_string(value)?,
                    locked: plan.locked.contains_key(&manifest.name),
                    editor_only: manifest.needs.contains(&Facility::Editor),
                });
            }
        }
        Ok(found)
    }

    fn imports_of(&mut self, module: &str) -> Result<Vec<String>> {
        let package = self.core.plan.borrow().packages.get(module).cloned();
        let package = package.ok_or_else(|| Error::not_found(format!("there is no module `{module}`")))?;
        Ok(package.manifest.imports.keys().cloned().collect())
    }

    fn revision(&mut self) -> Result<u32> {
        Ok(self.core.revision.get())
    }
}

impl monitor::Provider for Services {
    fn messages(&mut self, since: u64) -> Result<MessageBatch> {
        Ok(self.core.shared.log.since(since))
    }

    fn statuses(&mut self) -> Result<Vec<Status>> {
        let mut statuses = Vec::new();
        for (module, package) in self.core.installed() {
            let (state, reason) = module
                .instance
                .get()
                .map_or_else(|| module.health.while_stopped(), |_| (State::Running, String::new()));
            let placement = if package.code.is_some() { package.placement.to_string() } else { "data".to_owned() };
            statuses.push(Status {
                module: module.name.clone(),
                version: package.manifest.version.to_string(),
                placement,
                state,
                reason,
            });
        }
        statuses.extend(self.core.plan.borrow().broken.iter().map(|(locked, error)| Status {
            module: locked.name.to_string(),
            version: locked.version.to_string(),
            placement: locked.placement.unwrap_or_default().to_string(),
            state: State::Disabled,
            reason: error.to_string(),
        }));
        statuses.sort_by(|a, b| a.module.cmp(&b.module));
        Ok(statuses)
    }

    fn epoch_of(&mut self, name: &str) -> Result<u32> {
        Ok(self.core.find(name).map_or(0, |module| module.epoch.get()))
    }

    fn project_folder(&mut self) -> Result<String> {
        path_text(&self.core.shared.locations.project)
    }

    fn home_folder(&mut self) -> Result<String> {
        path_text(&self.core.shared.locations.home)
    }
}
