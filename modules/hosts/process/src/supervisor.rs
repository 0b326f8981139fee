//! A child process, and the thread that times its calls and empties its output.
//!
//! The instance's own thread blocks on the channel, which is the fastest way to wait. When time runs
//! out, this thread kills the child, and that ends the wait.

use std::collections::VecDeque;
use std::process::{Child, ChildStdin, ChildStdout};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use mortise_sdk::{Context, Error, Result};

use crate::ending;
use crate::output::Output;
use crate::time_limit::TimeLimit;

/// How often the child is looked at.
const TICK: Duration = Duration::from_millis(50);
/// The same while it is printing, so that a full pipe does not hold it up.
const SHORT_TICK: Duration = Duration::from_millis(1);
/// How long a child whose channel has closed is given to finish dying.
const DYING: Duration = Duration::from_secs(2);
/// The value of `Shared::timed_call` while the child is not being waited for.
const NO_CALL: u64 = 0;

/// Dropping it kills the child and waits for it.
pub struct Supervisor {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
    call: u64,
}

struct Shared {
    /// The number of the call whose time is running. It is sampled, so a call reads no clock.
    timed_call: AtomicU64,
    state: Mutex<State>,
}

struct State {
    child: Child,
    output: Output,
    limit: TimeLimit,
    /// Why the supervisor killed the child.
    verdict: Option<Error>,
    ended: bool,
}

impl Supervisor {
    /// Takes over a child whose streams are piped, and returns the two that are its channel.
    pub fn new(mut child: Child, limit: TimeLimit) -> Result<(Self, ChildStdin, ChildStdout)> {
        let (Some(stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Error::failed("its process has no pipes"));
        };
        let state = State { child, output: Output::new(stderr), limit, verdict: None, ended: false };
        let shared = Arc::new(Shared { timed_call: AtomicU64::new(NO_CALL), state: Mutex::new(state) });
        let mut supervisor = Self { shared: Arc::clone(&shared), thread: None, call: NO_CALL };
        let thread = thread::Builder::new().name("supervisor".into()).spawn(move || shared.watch());
        supervisor.thread = Some(thread.within("cannot start a thread to watch its process")?);
        Ok((supervisor, stdin, stdout))
    }

    pub fn set_limit(&self, limit: TimeLimit) {
        self.shared.state().limit = limit;
    }

    /// Starts the clock from zero.
    pub fn begin_call(&mut self) {
        self.call += 1;
        self.resume_clock();
    }

    pub fn pause_clock(&self) {
        self.shared.timed_call.store(NO_CALL, Relaxed);
    }

    pub fn resume_clock(&self) {
        self.shared.timed_call.store(self.call, Relaxed);
    }

    /// Every whole line that the child has printed since this was last asked.
    pub fn take_output(&self) -> VecDeque<String> {
        let output = &mut self.shared.state().output;
        output.collect();
        output.take_lines()
    }

    /// Kills the child unless it has ended, and leaves no zombie.
    pub fn end(&self) {
        self.shared.state().end();
    }

    /// Finds out why the channel has closed, and makes sure that the child has ended.
    pub fn inquest(&self) -> Error {
        let (mut state, began) = (self.shared.state(), Instant::now());
        let status = loop {
            match state.child.try_wait() {
                Ok(None) if began.elapsed() < DYING => thread::sleep(SHORT_TICK),
                status => break status.ok().flatten(),
            }
        };
        state.end();
        let explained = || status.map(|status| ending::explain(status, state.output.lines()));
        state.verdict.clone().or_else(explained).unwrap_or_else(|| Error::failed("its process closed its channel"))
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.end();
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            // It has nothing to report.
            let _ = thread.join();
        }
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn watch(&self) {
        let (mut call, mut spent, mut pause) = (NO_CALL, Duration::ZERO, TICK);
        loop {
            let before = Instant::now();
            thread::park_timeout(pause);
            let mut state = self.state();
            // Asking also reaps a child that has died between calls.
            if state.ended || matches!(state.child.try_wait(), Ok(Some(_))) {
                return;
            }
            pause = if state.output.collect() { SHORT_TICK } else { TICK };
            match self.timed_call.load(Relaxed) {
                NO_CALL => continue,
                // A longer gap means that this process was suspended, which is not the module's fault.
                timed if timed == call => spent += before.elapsed().min(2 * TICK),
                timed => (call, spent) = (timed, Duration::ZERO),
            }
            if let Err(verdict) = state.limit.check(spent) {
                state.verdict = Some(verdict);
                return state.end();
            }
        }
    }
}

impl State {
    fn end(&mut self) {
        // Either fails only if the child is already gone.
        let _ = (self.child.kill(), self.child.wait());
        self.output.collect();
        self.output.end_line();
        self.ended = true;
    }
}
