//! The child's end of the channel, and the host table that leads a module's imports into it.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use mortise_process_channel::{Address, Kind, Receiver, Sender, check_size};
use mortise_runtime::abi::{Call, Host};
use mortise_runtime::{Incoming, Result};

use crate::system;

/// The part of the channel that both threads use.
pub struct Pulse {
    sender: Mutex<Sender<File>>,
    in_job: AtomicBool,
}

impl Pulse {
    pub fn new(sender: Sender<File>) -> Self {
        Self { sender: Mutex::new(sender), in_job: AtomicBool::new(false) }
    }

    pub fn sender(&self) -> MutexGuard<'_, Sender<File>> {
        self.sender.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set_in_job(&self, in_job: bool) {
        self.in_job.store(in_job, Relaxed);
    }

    /// Wakes the parent's thread if it is waiting for a job.
    pub fn beat(&self) {
        if self.in_job.load(Relaxed)
            && let Ok(mut sender) = self.sender.try_lock()
        {
            // If the parent has gone, the caller is about to see that.
            let _ = sender.beat();
        }
    }
}

/// The channel, as the module's thread has it.
pub struct Parent {
    pub receiver: RefCell<Receiver<File>>,
    pub pulse: &'static Pulse,
}

impl Parent {
    pub fn new(receiver: Receiver<File>, pulse: &'static Pulse) -> Self {
        Self { receiver: RefCell::new(receiver), pulse }
    }

    pub fn host(&'static self) -> Host {
        Host { context: std::ptr::from_ref(self).cast(), call: call_import }
    }

    /// The next message is always the reply, since the kernel never re-enters a running instance.
    fn forward(&self, address: Address, call: &mut Incoming<'_>) -> Result<()> {
        let buffers = (0..call.buffers_left()).map(|_| call.buffer()).collect::<Result<Vec<_>>>()?;
        check_size(call.encoded_arguments(), &buffers)?;
        let sent = self.pulse.sender().request(Kind::Call, address, call.encoded_arguments(), &buffers);
        let mut receiver = self.receiver.borrow_mut();
        let replied = sent.and_then(|()| receiver.kind()).and_then(|_| receiver.reply(buffers, &mut call.output()));
        replied.unwrap_or_else(|error| lost(&error))
    }
}

unsafe extern "C" fn call_import(context: *const (), call: *mut Call) {
    // SAFETY: `Parent::host` made the context from a leaked value, and the module passes a valid call
    // on the thread that created it.
    let (parent, raw, mut call) = unsafe { (&*context.cast::<Parent>(), &*call, Incoming::new(&*call)) };
    let address = Address { interface: raw.interface, function: raw.function, provider: raw.provider };
    if let Err(error) = parent.forward(address, &mut call) {
        call.output().fail(&error);
    }
}

/// Ends a child whose channel has broken.
pub fn lost(error: &io::Error) -> ! {
    // Not `eprintln!`, which would panic if the parent has gone.
    let _ = writeln!(io::stderr(), "the channel to the main process broke: {error}");
    system::exit_now()
}
