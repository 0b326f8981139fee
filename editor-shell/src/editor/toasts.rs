//! Warnings and errors from the log, shown over the window for a few seconds.

use std::time::{Duration, Instant};

use mortise_sdk::Result;
use mortise_sdk::api::log::Level;

use super::Services;

const SHOWN_FOR: Duration = Duration::from_secs(5);
const MOST_SHOWN: usize = 3;
/// In characters. The console has the rest.
const LONGEST: usize = 280;

#[derive(Default)]
pub struct Toasts {
    cursor: u64,
    shown: Vec<(Level, String, Instant)>,
}

impl Toasts {
    /// Catches up with the log, and says when that next changes what is shown. Plain news is shown too in a
    /// frame that `ended_command`.
    pub fn update(&mut self, services: Services, ended_command: bool) -> Result<Option<Duration>> {
        let (batch, now, before) = (services.monitor.messages(self.cursor)?, Instant::now(), self.shown.len());
        self.cursor = batch.cursor;
        self.shown.retain(|(.., until)| *until > now);
        let mut has_changed = self.shown.len() != before;
        for message in batch.messages {
            let text = String::from_iter(message.text.chars().take(LONGEST));
            let is_wanted = matches!(message.level, Level::Warning | Level::Error)
                || (ended_command && message.level == Level::Info);
            if is_wanted && self.shown.iter().all(|(_, shown, _)| *shown != text) {
                self.shown.push((message.level, text, now + SHOWN_FOR));
                has_changed = true;
            }
        }
        self.shown.drain(..self.shown.len().saturating_sub(MOST_SHOWN));
        Ok(if has_changed { Some(Duration::ZERO) } else { self.shown.first().map(|(.., until)| *until - now) })
    }

    pub fn describe(&self, services: Services) -> Result<()> {
        services.workbench.describe_toasts()?;
        for (level, text, _) in &self.shown {
            services.ui.next_icon(match level {
                Level::Error => "error",
                Level::Warning => "warning",
                _ => "check",
            })?;
            services.ui.message(*level, text)?;
        }
        services.workbench.finish(None).map(drop)
    }
}
