//! Timing calls while the profiler records.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Instant;

use mortise_runtime::api::profiler::{self, Figure, Label};
use mortise_runtime::api::usage::Usage;
use mortise_runtime::{EventLog, Result, Sink};

use crate::health::Site;
use crate::module::{KERNEL, Module};
use crate::services::Services;

const KEPT_SPANS: usize = 500_000;
/// Beyond this many labels new zones are dropped, so a module cannot fill memory with names.
const LABEL_LIMIT: usize = 20_000;

#[derive(Default)]
pub(crate) struct Profile {
    recording: Cell<bool>,
    records: RefCell<Records>,
}

struct Records {
    /// Start, length, label and whether it failed.
    spans: EventLog<(f64, f64, u32, bool)>,
    labels: Vec<Label>,
    indices: HashMap<Subject, u32>,
}

#[derive(PartialEq, Eq, Hash)]
enum Subject {
    /// With the instance's epoch, since another build may number its functions otherwise.
    Call(u32, Site),
    /// With the module's id.
    Zone(u32, String),
}

impl Default for Records {
    fn default() -> Self {
        Self { spans: EventLog::new(1, KEPT_SPANS), labels: Vec::new(), indices: HashMap::new() }
    }
}

impl Profile {
    #[inline(always)]
    pub fn begin(&self) -> Option<Instant> {
        self.recording.get().then(Instant::now)
    }

    #[cold]
    pub fn end_call(&self, module: &Module, site: Site, began: Instant, failed: bool) {
        if module.id != KERNEL {
            let (start, seconds) = (module.core.shared.log.time_of(began), began.elapsed().as_secs_f64());
            self.record(module, Subject::Call(module.epoch.get(), site), (start, seconds), failed);
        }
    }

    pub fn end_zone(&self, module: &Module, name: &str, seconds: f64) {
        if self.recording.get() && seconds.is_finite() && self.records.borrow().labels.len() < LABEL_LIMIT {
            let (now, seconds) = (module.core.shared.log.now(), seconds.max(0.0));
            self.record(module, Subject::Zone(module.id, name.to_owned()), (now - seconds, seconds), false);
        }
    }

    fn record(&self, module: &Module, subject: Subject, (start, seconds): (f64, f64), failed: bool) {
        let Records { spans, labels, indices } = &mut *self.records.borrow_mut();
        let label = *indices.entry(subject).or_insert_with_key(|subject| {
            let (name, zone) = match subject {
                Subject::Call(_, site) => (module.function_name(*site), false),
                Subject::Zone(_, name) => (name.clone(), true),
            };
            labels.push(Label { module: module.name.clone(), name, zone });
            labels.len() as u32 - 1
        });
        spans.push((start, seconds, label, failed));
    }
}

impl profiler::Provider for Services {
    fn set_recording(&mut self, on: bool) -> Result<()> {
        self.core.profile.recording.set(on);
        Ok(())
    }

    fn spans(&mut self, since: u64, spans: &mut Sink<'_>) -> Result<u64> {
        let log = &self.core.profile.records.borrow().spans;
        for &(start, seconds, label, failed) in log.since_or_kept(since).1 {
            spans.extend(&[start, seconds])?;
            spans.extend(&[label, failed.into()])?;
        }
        Ok(log.cursor())
    }

    fn labels(&mut self, first: u32) -> Result<Vec<Label>> {
        Ok(self.core.profile.records.borrow().labels.get(first as usize..).unwrap_or_default().to_vec())
    }

    fn counters(&mut self) -> Result<Vec<Figure>> {
        let of = |module: &Module| {
            let figure = |(name, value)| Figure { module: module.name.clone(), name, value };
            module.counters.borrow().iter().cloned().map(figure).collect::<Vec<_>>()
        };
        Ok(self.core.installed().into_iter().flat_map(|(module, _)| of(module)).collect())
    }

    fn memory(&mut self) -> Result<Vec<Figure>> {
        let of = |module: &'static Module| {
            let bytes = module.as_provider::<Usage>()?.memory().ok()?;
            Some(Figure { module: module.name.clone(), name: "memory".to_owned(), value: bytes as f64 })
        };
        Ok(self.core.installed().into_iter().filter_map(|(module, _)| of(module)).collect())
    }
}
