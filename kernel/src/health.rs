//! When a module that has faulted may start again.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use mortise_runtime::api::monitor::State;
use mortise_runtime::{Error, Result};

/// The wait after each fault in a row. A fault beyond the last disables the module. The first few
/// cost nothing, so that an importer that dies on one file still imports the next.
const BACK_OFF_MILLISECONDS: [u64; 6] = [0, 0, 0, 250, 1000, 4000];

/// An export and a function in it.
pub(crate) type Site = (u16, u16);

#[derive(Default)]
pub(crate) struct Health {
    faults_in_a_row: Cell<usize>,
    /// Where the last fault was. Only success there ends the run of faults, or a module that
    /// faults in one function and answers in another would restart for ever.
    site: Cell<Option<Site>>,
    /// The last fault, and when the module may start again, if ever.
    setback: RefCell<Option<(Error, Option<Instant>)>>,
}

impl Health {
    #[inline]
    pub fn note_success(&self, site: Site) {
        if self.site.get() == Some(site) {
            self.site.set(None);
            self.faults_in_a_row.set(0);
        }
    }

    /// False if the module is now disabled.
    pub fn note_fault(&self, site: Site, error: &Error) -> bool {
        let earlier = self.faults_in_a_row.replace(self.faults_in_a_row.get() + 1);
        self.site.set(Some(site));
        let Some(wait) = BACK_OFF_MILLISECONDS.get(earlier) else {
            self.disable(error.clone().within(format_args!("disabled after {} faults in a row", earlier + 1)));
            return false;
        };
        self.setback.replace(Some((error.clone(), Some(Instant::now() + Duration::from_millis(*wait)))));
        true
    }

    pub fn disable(&self, reason: Error) {
        self.setback.replace(Some((reason, None)));
    }

    /// Gives a new build a clean record.
    pub fn forget(&self) {
        self.faults_in_a_row.set(0);
        self.site.set(None);
        self.setback.take();
    }

    pub fn may_start(&self) -> Result<()> {
        match &*self.setback.borrow() {
            Some((reason, None)) => Err(reason.clone()),
            Some((fault, Some(time))) if Instant::now() < *time => Err(fault.clone().within("waiting to restart")),
            _ => Ok(()),
        }
    }

    /// The state of a module that is not running, and the reason for it.
    pub fn while_stopped(&self) -> (State, String) {
        match &*self.setback.borrow() {
            None => (State::Idle, String::new()),
            Some((reason, Some(_))) => (State::Restarting, reason.to_string()),
            Some((reason, None)) => (State::Disabled, reason.to_string()),
        }
    }
}
