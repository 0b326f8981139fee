//! The child of `mortise/process-host`: it holds one instance of one native module, and has no kernel.
//!
//! Its first argument is its parent's process id, and its stdin and stdout are the channel. The
//! module runs on a thread of its own, so that the main one can watch the parent whatever it does.

#![allow(unsafe_code, reason = "this program is the host's side of the native ABI")]

mod module;
mod parent;
mod system;

use std::process::ExitCode;
use std::time::Duration;
use std::{io, thread};

use mortise_process_channel::{Receiver, Sender};

use crate::parent::Pulse;

/// As much as a main thread usually has, which modules may count on.
const STACK_BYTES: usize = 8 << 20;
/// How soon the parent's death, or the cancelling of a job, is noticed.
const TICK: Duration = Duration::from_millis(50);

fn main() -> ExitCode {
    let Some(parent) = std::env::args().nth(1).and_then(|id| id.parse().ok()) else {
        eprintln!("Mortise starts this program itself, for a module with `placement = \"process\"`.");
        return ExitCode::from(2);
    };
    if let Err(error) = run(parent) {
        eprintln!("cannot start: {error}");
    }
    system::exit_now()
}

/// Returns when the parent has ended.
fn run(parent: u32) -> io::Result<()> {
    let parent = system::Process::parent(parent)?;
    let (from_parent, to_parent) = system::take_channel()?;
    let pulse: &Pulse = Box::leak(Box::new(Pulse::new(Sender::new(to_parent))));
    thread::Builder::new().name("module".into()).stack_size(STACK_BYTES).spawn(move || {
        let Err(error) = module::serve(Box::leak(Box::new(parent::Parent::new(Receiver::new(from_parent), pulse))));
        parent::lost(&error)
    })?;
    while parent.is_alive_after(TICK) {
        pulse.beat();
    }
    Ok(())
}
