//! The safe side of the four functions that a library exports. No panic gets past them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use mortise_abi::{Buffer, Call, Entry, Outcome, Request};
use serde::{Deserialize, Serialize};

use crate::{Connection, Description, Error, ErrorKind, Incoming, Result, Sink, logger};

/// The code that a root is asked to describe or create. It travels as JSON, so it can gain fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Artifact {
    /// The module's name.
    pub module: String,
    /// The artifact's absolute path. The kernel has checked it against `sha256`.
    pub path: String,
    /// Its hash, in lower-case hex.
    pub sha256: String,
    /// The absolute path of the folder for per-user state.
    pub home: String,
    /// The settings of the root's own module, which for a loader is not the one being loaded.
    pub loader_settings: serde_json::Value,
    /// The absolute path of the folder of the root's own package.
    pub loader_folder: String,
    /// The instance is a worker's, so its calls are jobs and may be slow.
    pub in_worker: bool,
}

/// What a library exports. `module!` implements this for an ordinary module; a loader implements it
/// itself, and makes one instance for each artifact that it is given.
pub trait Root {
    /// One running module.
    type Instance: Instance;

    /// Lists the artifact's imports, beginning with [`Connection::standard_imports`], and exports.
    fn describe(artifact: &Artifact) -> Result<Description>;

    /// Starts the artifact. Only the kernel's own interfaces may be called meanwhile.
    fn create(artifact: &Artifact, connection: Connection) -> Result<Self::Instance>;
}

/// A running module.
pub trait Instance {
    /// Serves one call: either writes a reply to it or returns an error.
    fn call(&mut self, call: &mut Incoming<'_>) -> Result<()>;

    /// Whether the error just returned has left the instance unusable, as a trap does.
    fn is_ruined(&self) -> bool {
        false
    }
}

/// The ABI's table for a root.
pub const fn entry<R: Root>() -> Entry {
    Entry { describe: describe::<R>, create: create::<R>, call: call::<R>, destroy: destroy::<R> }
}

struct Running<I> {
    instance: I,
    logging: logger::Attachment,
}

fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(panicked()))
}

#[cold]
fn panicked() -> Error {
    Error::new(ErrorKind::Fault, logger::take_panic())
}

/// # Safety
///
/// `request` must keep the ABI's contract.
unsafe fn read(request: Request) -> Result<Artifact> {
    // SAFETY: the caller's promise.
    Ok(serde_json::from_slice(unsafe { std::slice::from_raw_parts(request.json, request.length) })?)
}

unsafe extern "C" fn describe<R: Root>(request: Request, output: *mut Buffer) {
    logger::install();
    // SAFETY: the host passes a valid request and a growable output.
    let (artifact, mut output) = unsafe { (read(request), Sink::from_raw(output)) };
    output.reply(contain(|| R::describe(&artifact?)).as_ref());
}

unsafe extern "C" fn create<R: Root>(request: Request, host: mortise_abi::Host, output: *mut Buffer) -> *mut () {
    // SAFETY: the host passes a valid request, its own table for this thread, and a growable output.
    let (artifact, connection, mut output) = unsafe { (read(request), Connection::new(host), Sink::from_raw(output)) };
    let logging = logger::attach(connection.log());
    match contain(|| R::create(&artifact?, connection)) {
        Ok(instance) => Box::into_raw(Box::new(Running { instance, logging })).cast(),
        Err(error) => {
            output.fail(&error);
            ptr::null_mut()
        }
    }
}

unsafe extern "C" fn call<R: Root>(instance: *mut (), call: *mut Call) -> Outcome {
    // SAFETY: the host passes what `create` returned, never re-enters it, and keeps the call valid.
    let (running, mut call) = unsafe { (&mut *instance.cast::<Running<R::Instance>>(), Incoming::new(&*call)) };
    let served = catch_unwind(AssertUnwindSafe(|| {
        let Err(error) = running.instance.call(&mut call) else { return Outcome::Returned };
        call.output().fail(&error);
        if running.instance.is_ruined() { Outcome::Faulted } else { Outcome::Returned }
    }));
    running.logging.flush();
    served.unwrap_or_else(|_| {
        call.output().fail(&panicked());
        Outcome::Faulted
    })
}

unsafe extern "C" fn destroy<R: Root>(instance: *mut ()) {
    // SAFETY: the host passes what `create` returned, once, with no call running.
    let Running { instance, logging } = *unsafe { Box::from_raw(instance.cast::<Running<R::Instance>>()) };
    if catch_unwind(AssertUnwindSafe(|| drop(instance))).is_err() {
        log::error!("while stopping, it {}", logger::take_panic());
    }
    logging.flush();
}
