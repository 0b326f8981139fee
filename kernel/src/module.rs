//! The state of a run and of each module in it.
//!
//! Everything here belongs to one thread and changes through cells, because a module's call comes
//! back into the kernel. No cell stays borrowed while a module's code runs. Both kinds of record
//! are leaked, so that a client which outlives its kernel gets an error and not a dangling pointer.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use mortise_manifest::LockedModule;
use mortise_runtime::abi::{self, Call, Outcome};
use mortise_runtime::api::log::Level;
use mortise_runtime::{Connection, Error, Signature};

use crate::health::Health;
use crate::link::Import;
use crate::log::Log;
use crate::package::Package;
use crate::plan::{Plan, Slots};
use crate::{Locations, route, services};

/// The id of the kernel itself, as the provider of its own interfaces.
pub(crate) const KERNEL: u32 = 0;
/// The id of the program, as a caller.
pub(crate) const PROGRAM: u32 = 1;

pub(crate) struct Core {
    pub locations: Locations,
    /// Indexed by id.
    modules: RefCell<Vec<&'static Module>>,
    pub slots: RefCell<Slots>,
    pub broken: RefCell<Vec<(LockedModule, Error)>>,
    /// The modules that are running, in the order that they started.
    pub started: RefCell<Vec<&'static Module>>,
    pub log: Log,
    pub last_epoch: Cell<u32>,
    pub revision: Cell<u32>,
    pub woken: Cell<bool>,
    pub stopping: Cell<bool>,
}

pub(crate) struct Module {
    pub core: &'static Core,
    pub id: u32,
    pub name: String,
    /// None for the kernel and the program.
    package: RefCell<Option<Rc<Package>>>,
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
}

/// A module's running code.
#[derive(Clone, Copy)]
pub(crate) struct Instance {
    pub state: *mut (),
    pub call: unsafe extern "C" fn(*mut (), *mut Call) -> Outcome,
    pub destroy: Option<unsafe extern "C" fn(*mut ())>,
}

impl Core {
    pub fn new(plan: Plan, locations: Locations, echo: Option<Level>) -> &'static Self {
        let core: &'static Self = Box::leak(Box::new(Self {
            locations,
            modules: RefCell::default(),
            slots: RefCell::new(plan.slots),
            broken: RefCell::new(plan.broken),
            started: RefCell::default(),
            log: Log::new(echo),
            last_epoch: Cell::new(0),
            revision: Cell::new(1),
            woken: Cell::new(false),
            stopping: Cell::new(false),
        }));
        services::provide(core.add("kernel", None));
        core.add("host", None).link_imports(Connection::standard_imports());
        for (name, package) in plan.packages {
            core.add(&name, Some(package));
        }
        for (locked, error) in core.broken.borrow().iter() {
            core.log.write(Level::Warning, &locked.name, &format!("left out: {error}"));
        }
        core
    }

    fn add(&'static self, name: &str, package: Option<Package>) -> &'static Module {
        let mut modules = self.modules.borrow_mut();
        let module = Box::leak(Box::new(Module {
            core: self,
            id: modules.len() as u32,
            name: name.to_owned(),
            package: RefCell::new(package.map(Rc::new)),
            instance: Cell::new(None),
            epoch: Cell::new(0),
            caller: Cell::new(None),
            creating: Cell::new(false),
            imports: RefCell::default(),
            exports: RefCell::default(),
            health: Health::default(),
        }));
        modules.push(module);
        module
    }

    pub fn module(&self, id: u32) -> Option<&'static Module> {
        self.modules.borrow().get(id as usize).copied()
    }

    pub fn kernel(&self) -> &'static Module {
        self.modules.borrow()[KERNEL as usize]
    }

    pub fn program(&self) -> &'static Module {
        self.modules.borrow()[PROGRAM as usize]
    }

    /// The modules that come from packages, sorted by name.
    pub fn installed(&self) -> Vec<(&'static Module, Rc<Package>)> {
        self.modules.borrow().iter().filter_map(|module| Some((*module, module.package()?))).collect()
    }

    pub fn next_epoch(&self) -> u32 {
        self.last_epoch.set(self.last_epoch.get() + 1);
        self.last_epoch.get()
    }
}

impl Module {
    pub fn package(&self) -> Option<Rc<Package>> {
        self.package.borrow().clone()
    }

    pub fn is_pinned(&self) -> bool {
        self.package().is_some_and(|package| package.manifest.pinned)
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
