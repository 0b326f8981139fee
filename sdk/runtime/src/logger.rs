//! Forwards the `log` crate and panic messages to the host. Each library has its own statics, so
//! each needs its own logger and panic hook.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once, PoisonError};

use crate::api::log::{Level, Log};

/// The most messages that other threads may leave waiting.
const WAITING_LIMIT: usize = 256;

thread_local! {
    /// The log of each instance that this library has on this thread; the newest is used.
    static ATTACHED: RefCell<Vec<(u64, Log)>> = const { RefCell::new(Vec::new()) };
    static LAST_PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Messages from threads that may not call the host, kept until an instance's call ends.
static WAITING: Mutex<Vec<(Level, String)>> = Mutex::new(Vec::new());
static ANY_WAITING: AtomicBool = AtomicBool::new(false);

fn attached_log() -> Option<Log> {
    ATTACHED.try_with(|attached| attached.borrow().last().map(|(_, log)| *log)).ok().flatten()
}

fn write(level: Level, message: String) {
    if let Some(log) = attached_log() {
        // There is nowhere to report a failure of the log itself.
        let _ = log.write(level, &message);
        return;
    }
    let mut waiting = WAITING.lock().unwrap_or_else(PoisonError::into_inner);
    if waiting.len() < WAITING_LIMIT {
        waiting.push((level, message));
        ANY_WAITING.store(true, Ordering::Relaxed);
    }
}

struct Forwarder;

impl log::Log for Forwarder {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &log::Record<'_>) {
        let level = match record.level() {
            log::Level::Error => Level::Error,
            log::Level::Warn => Level::Warning,
            log::Level::Info => Level::Info,
            log::Level::Debug | log::Level::Trace => Level::Debug,
        };
        // A library that a module uses speaks to programmers, so only its errors reach the user.
        let from_library = record.file().is_some_and(|file| file.contains(".cargo"));
        write(if from_library && level != Level::Error { Level::Debug } else { level }, record.args().to_string());
    }

    fn flush(&self) {}
}

pub(crate) fn install() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        if log::set_logger(&Forwarder).is_ok() {
            log::set_max_level(log::LevelFilter::Info);
        }
        std::panic::set_hook(Box::new(|panic| {
            let cause = panic.payload_as_str().unwrap_or("no message");
            let message = match panic.location() {
                Some(place) => format!("panicked at {}:{}: {cause}", place.file(), place.line()),
                None => format!("panicked: {cause}"),
            };
            // A component cannot unwind, and on another thread nothing of ours catches the panic.
            if cfg!(target_family = "wasm") || attached_log().is_none() {
                write(Level::Error, message.clone());
            }
            let _ = LAST_PANIC.try_with(|last| last.replace(Some(message)));
        }));
    });
}

/// Describes the panic that was just caught on this thread.
pub(crate) fn take_panic() -> String {
    LAST_PANIC.take().unwrap_or_else(|| "panicked on one of its threads".to_owned())
}

/// Sends this thread's messages to an instance's log until it is dropped.
pub(crate) struct Attachment {
    id: u64,
    log: Log,
}

pub(crate) fn attach(log: Log) -> Attachment {
    install();
    ATTACHED.with_borrow_mut(|attached| {
        let id = attached.last().map_or(0, |(id, _)| id + 1);
        attached.push((id, log));
        Attachment { id, log }
    })
}

impl Attachment {
    /// Passes on what other threads have logged.
    #[inline]
    pub(crate) fn flush(&self) {
        if ANY_WAITING.load(Ordering::Relaxed) {
            self.flush_waiting();
        }
    }

    #[cold]
    fn flush_waiting(&self) {
        ANY_WAITING.store(false, Ordering::Relaxed);
        let waiting = std::mem::take(&mut *WAITING.lock().unwrap_or_else(PoisonError::into_inner));
        for (level, message) in waiting {
            let _ = self.log.write(level, &message);
        }
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        let _ = ATTACHED.try_with(|attached| attached.borrow_mut().retain(|(id, _)| *id != self.id));
    }
}
