//! The run's log: the latest messages, read by cursor.

use std::cell::RefCell;
use std::io::Write;
use std::time::Instant;

use mortise_runtime::EventLog;
use mortise_runtime::api::log::Level;
use mortise_runtime::api::monitor::{Message, MessageBatch};

const KEPT_MESSAGES: usize = 5000;
const MESSAGE_BYTES: usize = 4096;

pub(crate) struct Log {
    messages: RefCell<EventLog<Message>>,
    echo: Option<Level>,
    began: Instant,
}

impl Log {
    pub fn new(echo: Option<Level>) -> Self {
        Self { messages: RefCell::new(EventLog::new(1, KEPT_MESSAGES)), echo, began: Instant::now() }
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
        let time = self.began.elapsed().as_secs_f64();
        self.messages.borrow_mut().push(Message { level, module: module.to_owned(), text: kept, time });
    }

    pub fn since(&self, cursor: u64) -> MessageBatch {
        let log = self.messages.borrow();
        let batch = log.since(cursor);
        let reset = batch.events.is_none();
        let messages = batch.events.map_or_else(|| log.kept().cloned().collect(), |events| events.cloned().collect());
        MessageBatch { cursor: batch.cursor, reset, messages }
    }
}
