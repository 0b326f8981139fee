//! The run's log: the latest messages, read by cursor.

use std::cell::Cell;
use std::fs::File;
use std::io::Write;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

use mortise_runtime::EventLog;
use mortise_runtime::api::log::Level;
use mortise_runtime::api::monitor::{Message, MessageBatch};

const KEPT_MESSAGES: usize = 5000;
const MESSAGE_BYTES: usize = 4096;

/// A module may log this many messages at once, and earns them back at the rate below.
const BURST: f64 = 500.0;
const MESSAGES_A_SECOND: f64 = 50.0;

/// Keeps one module from flooding the log.
#[derive(Default)]
pub(crate) struct Allowance {
    spent: Cell<f64>,
    at: Cell<f64>,
    warned: Cell<bool>,
}

impl Allowance {
    /// What to log in place of a message, if anything.
    pub fn admit<'a>(&self, now: f64, level: Level, text: &'a str) -> Option<(Level, &'a str)> {
        let spent = (self.spent.get() - (now - self.at.replace(now)) * MESSAGES_A_SECOND).max(0.0);
        let fits = spent < BURST;
        self.spent.set(spent + f64::from(fits));
        let warned = self.warned.replace(!fits || self.warned.get() && spent > 0.0);
        if fits {
            Some((level, text))
        } else {
            (!warned).then_some((Level::Warning, "it logs too much; some messages are dropped"))
        }
    }
}

pub(crate) struct Log {
    messages: Mutex<EventLog<Message>>,
    echo: Option<Level>,
    began: Instant,
    /// Gets every message as a line.
    pub file: OnceLock<File>,
}

impl Log {
    pub fn new(echo: Option<Level>) -> Self {
        Self {
            messages: Mutex::new(EventLog::new(1, KEPT_MESSAGES)),
            echo,
            began: Instant::now(),
            file: OnceLock::new(),
        }
    }

    /// Seconds since the kernel started.
    pub fn now(&self) -> f64 {
        self.time_of(Instant::now())
    }

    pub fn time_of(&self, instant: Instant) -> f64 {
        instant.duration_since(self.began).as_secs_f64()
    }

    pub fn write(&self, level: Level, module: &str, text: &str) {
        // Control characters could rewrite what a terminal has already shown.
        let printable = |character: char| !character.is_control() || matches!(character, '\n' | '\t');
        let mut kept: String =
            text[..text.floor_char_boundary(MESSAGE_BYTES)].chars().filter(|c| printable(*c)).collect();
        if text.len() > MESSAGE_BYTES {
            kept.push('…');
        }
        if self.echo.is_some_and(|least| level >= least) {
            // A closed pipe must not end the program.
            let _ = writeln!(std::io::stderr(), "{}: {module}: {kept}", format!("{level:?}").to_lowercase());
        }
        let time = self.now();
        if let Some(mut file) = self.file.get() {
            // Nor must a full disk.
            let _ = file.write_all(
                format!("{time:9.3} {}: {module}: {kept}\n", format!("{level:?}").to_lowercase()).as_bytes(),
            );
        }
        self.messages.lock().unwrap_or_else(PoisonError::into_inner).push(Message {
            level,
            module: module.to_owned(),
            text: kept,
            time,
        });
    }

    pub fn since(&self, cursor: u64) -> MessageBatch {
        let log = self.messages.lock().unwrap_or_else(PoisonError::into_inner);
        let (known, messages) = log.since_or_kept(cursor);
        MessageBatch { cursor: log.cursor(), reset: !known, messages: messages.cloned().collect() }
    }
}
