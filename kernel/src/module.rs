//! The state of a run and of each module in it.
//!
//! Everything here belongs to one thread and changes through cells, because a module's call comes
//! back into the kernel. No cell stays borrowed while a module's code runs. Both kinds of record
//! are leaked, so that a client which outlives its kernel gets an error and not a dangling pointer.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use mortise_manifest::Placement;
use mortise_runtime::abi::{self, Call, Outcome};
use mortise_runtime::api::log::Level;
use mortise_runtime::{Connection, Signature};

use crate::health::Health;
use crate::link::Import;
use crate::log::{Allowance, Log};
use crate::package::Package;
use crate::plan::Plan;
use crate::profile::Profile;
use crate::workers::Workers;
use crate::{Locations, route, services};

/// The id of the kernel itself, as the provider of its own interfaces.
pub(crate) const KERNEL: u32 = 0;
/// The id of the program, as a caller.
pub(crate) const PROGRAM: u32 = 1;

/// What the main thread and its workers have in common.
pub(crate) struct Shared {
    pub locations: Locations,
    pub log: Log,
    pub woken: AtomicBool,
    last_epoch: AtomicU32,
}

/// One thread's modules.
pub(crate) struct Core {
    pub shared: Arc<Shared>,
    /// Indexed by id. A module that is removed keeps its record, with no package.
    modules: RefCell<Vec<&'static Module>>,
    /// What is installed now.
    pub plan: RefCell<Plan>,
    /// The modules that are running, in the order that they started.
    pub started: RefCell<Vec<&'static Module>>,
    pub revision: Cell<u32>,
    pub stopping: Cell<bool>,
    pub is_worker: bool,
    pub workers: Workers,
    pub profile: Profile,
    /// Holds the id of the module whose code is running.
    pub trail: Cell<&'static AtomicU32>,
}

pub(crate) struct Module {
    pub core: &'static Core,
    pub id: u32,
    pub name: String,
    /// None for the kernel, the program, and a module that was removed.
    pub package: RefCell<Option<Arc<Package>>>,
    pub instance: Cell<Option<Instance>>,
    /// That of the running instance, or 0.
    pub epoch: Cell<u32>,
    /// Who is calling it now. A module with a caller is busy.
    pub caller: Cell<Option<&'static Module>>,
    /// Its `create` is running.
    pub creating: Cell<bool>,
    pub imports: RefCell<Vec<Import>>,
    pub exports: RefCell<Vec<Signature>>,
    pub health: Health,
    pub log_allowance: Allowance,
    pub counters: RefCell<Vec<(String, f64)>>,
}

/// A module's running code.
#[derive(Clone, Copy)]
pub(crate) struct Instance {
    pub state: *mut (),
    pub call: unsafe extern "C" fn(*mut (), *mut Call) -> Outcome,
    pub destroy: Option<unsafe extern "C" fn(*mut ())>,
}

impl Shared {
    pub fn new(locations: Locations, echo: Option<Level>) -> Self {
        Self { locations, log: Log::new(echo), woken: AtomicBool::new(false), last_epoch: AtomicU32::new(0) }
    }

    pub fn next_epoch(&self) -> u32 {
        self.last_epoch.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub fn wake(&self) {
        self.woken.store(true, Ordering::Relaxed);
    }
}

impl Core {
    pub fn new(shared: Arc<Shared>, is_worker: bool) -> &'static Self {
        let core: &'static Self = Box::leak(Box::new(Self {
            workers: Workers::default(),
            shared,
            modules: RefCell::default(),
            plan: RefCell::default(),
            started: RefCell::default(),
            revision: Cell::new(0),
            stopping: Cell::new(false),
            is_worker,
            profile: Profile::default(),
            trail: Cell::new(Box::leak(Box::new(AtomicU32::new(PROGRAM)))),
        }));
        services::provide(core.named("kernel"));
        core.named("host").link_imports(Connection::standard_imports());
        core
    }

    /// The record of a module, made if it has none.
    pub fn named(&'static self, name: &str) -> &'static Module {
        if let Some(known) = self.find(name) {
            return known;
        }
        let mut modules = self.modules.borrow_mut();
        let module = Box::leak(Box::new(Module {
            core: self,
            id: modules.len() as u32,
            name: name.to_owned(),
            package: RefCell::default(),
            instance: Cell::new(None),
            epoch: Cell::new(0),
            caller: Cell::new(None),
            creating: Cell::new(false),
            imports: RefCell::default(),
            exports: RefCell::default(),
            health: Health::default(),
            log_allowance: Allowance::default(),
            counters: RefCell::default(),
        }));
        modules.push(module);
        module
    }

    pub fn module(&self, id: u32) -> Option<&'static Module> {
        self.modules.borrow().get(id as usize).copied()
    }

    pub fn find(&self, name: &str) -> Option<&'static Module> {
        self.modules.borrow().iter().copied().find(|module| module.name == name)
    }

    pub fn kernel(&self) -> &'static Module {
        self.modules.borrow()[KERNEL as usize]
    }

    pub fn program(&self) -> &'static Module {
        self.modules.borrow()[PROGRAM as usize]
    }

    /// The modules that come from packages, sorted by name.
    pub fn installed(&self) -> Vec<(&'static Module, Arc<Package>)> {
        let mut found: Vec<_> =
            self.modules.borrow().iter().filter_map(|module| Some((*module, module.package()?))).collect();
        found.sort_by_key(|(module, _)| &module.name);
        found
    }

    /// Runs a module's code, noting whose it is.
    #[inline(always)]
    pub fn running<R>(&self, module: &Module, code: impl FnOnce() -> R) -> R {
        let trail = self.trail.get();
        let outer = trail.load(Ordering::Relaxed);
        trail.store(module.id, Ordering::Relaxed);
        let result = code();
        trail.store(outer, Ordering::Relaxed);
        result
    }
}

impl Module {
    pub fn package(&self) -> Option<Arc<Package>> {
        self.package.borrow().clone()
    }

    pub fn is_pinned(&self) -> bool {
        self.package().is_some_and(|package| package.manifest.pinned)
    }

    pub fn is_sandboxed(&self) -> bool {
        self.package().is_some_and(|package| package.placement == Placement::Component)
    }

    /// The modules whose calls led to this one's, nearest first.
    pub fn callers(&self) -> impl Iterator<Item = &'static Module> {
        let above = |module: &Module| module.caller.get().filter(|caller| caller.id != KERNEL);
        std::iter::successors(above(self), move |module| above(module))
    }

    pub fn log(&self, level: Level, text: &str) {
        self.core.shared.log.write(level, &self.name, text);
    }

    /// The table through which this module's calls reach the kernel.
    pub fn host(&'static self) -> abi::Host {
        abi::Host { context: std::ptr::from_ref(self).cast(), call: route::call_import }
    }

    pub fn connection(&'static self) -> Connection {
        // SAFETY: `call_import` keeps the ABI's contract for this context, and a `Module`, which is
        // neither `Send` nor `Sync`, is only ever seen on its own thread.
        unsafe { Connection::new(self.host()) }
    }
}
