//! Serving the parent's requests with the four functions that a library exports.

use std::convert::Infallible;
use std::io;
use std::path::Path;
use std::ptr::NonNull;

use mortise_process_channel::{Kind, Request, Storage};
use mortise_runtime::abi::{self, BOUND_PROVIDER, Call, Entry, LoadError, Outcome};
use mortise_runtime::{Artifact, Error, Loan, Result, Scratch, Sink};

use crate::parent::Parent;
use crate::system;

/// Serves requests until the channel breaks.
pub fn serve(parent: &'static Parent) -> io::Result<Infallible> {
    let (mut module, mut storage) = (Module::default(), Storage::default());
    loop {
        let kind = parent.receiver.borrow_mut().kind()?;
        let mut request = parent.receiver.borrow_mut().request(&mut storage)?;
        parent.pulse.set_in_job(module.in_worker && kind == Kind::Call);
        Scratch::with(|output| {
            let reply = module.answer(kind, &mut request, parent, output).unwrap_or_else(|error| {
                output.fail(&error);
                Kind::Faulted
            });
            parent.pulse.set_in_job(false);
            system::flush_c_streams();
            parent.pulse.sender().reply(reply, &mut request, output.bytes())
        })?;
        drop(request);
        storage.trim();
    }
}

#[derive(Default)]
struct Module {
    entry: Option<Entry>,
    instance: Option<NonNull<()>>,
    in_worker: bool,
}

impl Module {
    /// Fills `output`, and returns the kind of the reply.
    fn answer(
        &mut self,
        kind: Kind,
        request: &mut Request<'_>,
        parent: &'static Parent,
        output: &mut Sink<'_>,
    ) -> Result<Kind> {
        let json = abi::Request { json: request.arguments.as_ptr(), length: request.arguments.len() };
        match (kind, self.entry, self.instance) {
            (Kind::Call, Some(entry), Some(instance)) => {
                let buffers: Vec<_> = request.loans.iter_mut().map(Loan::as_raw).collect();
                let mut call = Call {
                    interface: request.address.interface,
                    function: request.address.function,
                    provider: BOUND_PROVIDER,
                    arguments: request.arguments.as_ptr(),
                    arguments_length: request.arguments.len(),
                    buffers: buffers.as_ptr(),
                    buffer_count: buffers.len(),
                    output: output.as_raw(),
                };
                // SAFETY: the instance is this entry's and is idle. Each buffer has memory of its own.
                if unsafe { (entry.call)(instance.as_ptr(), &raw mut call) } == Outcome::Faulted {
                    return Ok(Kind::Faulted);
                }
            }
            (Kind::Describe, None, _) => {
                let artifact: Artifact = serde_json::from_slice(request.arguments)?;
                let entry = open(&artifact.path)?;
                (self.entry, self.in_worker) = (Some(entry), artifact.in_worker);
                // SAFETY: the entry passed the ABI check, and the request and output outlive the call.
                unsafe { (entry.describe)(json, output.as_raw()) };
            }
            (Kind::Create, Some(entry), None) => {
                // SAFETY: the same, and the host table is valid for ever.
                self.instance = NonNull::new(unsafe { (entry.create)(json, parent.host(), output.as_raw()) });
                if self.instance.is_none() {
                    return Ok(Kind::Faulted);
                }
                output.reply(Ok(&()));
            }
            (Kind::Destroy, Some(entry), Some(instance)) => {
                self.instance = None;
                // SAFETY: the instance is this entry's, is idle, and has just been forgotten.
                unsafe { (entry.destroy)(instance.as_ptr()) };
                output.reply(Ok(&()));
            }
            _ => return Err(Error::failed(format!("its process was sent `{kind:?}` out of turn"))),
        }
        Ok(Kind::Returned)
    }
}

fn open(file: &str) -> Result<Entry> {
    // SAFETY: the lock names this code, and the kernel has checked its hash.
    unsafe { abi::load(Path::new(file)) }.map_err(|error| match error {
        LoadError::Unreadable(cause) => Error::invalid(format!("this system cannot load its library: {cause}"))
            .with_hint("build or install the module again"),
        LoadError::NotAModule => Error::invalid(format!("{file} is a library, but not a Mortise module"))
            .with_hint("its crate must call `mortise_sdk::module!`"),
        LoadError::WrongAbi => Error::unsupported(format!("{file} was built for another ABI"))
            .with_hint("build it again with this Mortise's SDK"),
    })
}
