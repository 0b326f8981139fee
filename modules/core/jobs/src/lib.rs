//! The queue of background work: who may see and stop which job, and how much a module may leave in it.
//!
//! The kernel's workers do the running. The queue moves on at each call and at the start of each
//! frame, and a worker wakes the host when its job ends, so nothing here needs a timer.

mod queue;

use mortise_sdk::api::clock::Time;
use mortise_sdk::api::hook;
use mortise_sdk::api::jobs::{self, JobBatch, JobInfo, Priority};
use mortise_sdk::{Error, ErrorKind, Result, Sink};
use serde::Deserialize;

use crate::queue::{Job, Queue};

mortise_sdk::module!(Jobs);

/// The most jobs that a module may have submitted and not taken.
const JOBS_A_MODULE: usize = 256;
/// The longest name or title, in bytes.
const LONGEST_TEXT: usize = 200;
/// Half of the tasks that the kernel allows, since others may use its workers too.
const MOST_THREADS: u32 = 32;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    threads: u32,
    megabytes: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { threads: MOST_THREADS, megabytes: 256 }
    }
}

struct Jobs {
    imports: Imports,
    queue: Queue,
}

impl Jobs {
    fn new(imports: Imports) -> Result<Self> {
        let settings: Settings = mortise_sdk::settings(imports.host)?;
        let threads = imports.host.threads()?.saturating_sub(1).min(settings.threads).clamp(1, MOST_THREADS);
        let queue = Queue::new(&imports, threads as usize, settings.megabytes.saturating_mul(1 << 20));
        Ok(Self { imports, queue })
    }

    /// Another module's job is as unknown as one that never was.
    fn own(&mut self, id: u64) -> Result<&Job> {
        self.queue.advance()?;
        let caller = self.imports.host.caller()?;
        self.queue.get(id).filter(|job| job.info.module == caller).ok_or_else(|| unknown(id))
    }

    /// A job runs with none of its submitter's callers behind it, so a sandboxed module must not
    /// steer another's.
    fn refuse_strangers(&self, owner: &str, verb: &str) -> Result<()> {
        match self.imports.host.sandboxed_callers()?.into_iter().find(|caller| caller != owner) {
            Some(stranger) => {
                Err(Error::new(ErrorKind::Denied, format!("`{stranger}` may not {verb} the jobs of `{owner}`"))
                    .with_hint("a sandboxed module may do that only to its own"))
            }
            None => Ok(()),
        }
    }
}

fn unknown(id: u64) -> Error {
    Error::not_found(format!("there is no job {id}"))
        .with_hint("a job is known only to the instance that submitted it, until it is taken")
}

impl jobs::Provider for Jobs {
    fn submit(&mut self, name: &str, title: &str, priority: Priority, input: &[u8]) -> Result<u64> {
        let owner = self.imports.host.caller()?;
        self.refuse_strangers(&owner, "submit")?;
        if self.imports.job.of(&owner).is_err() {
            return Err(Error::unsupported(format!("`{owner}` has no jobs to submit"))
                .with_hint("export `mortise:job` in its module.toml"));
        }
        if name.len() > LONGEST_TEXT {
            return Err(Error::invalid(format!("a job's name may have {LONGEST_TEXT} bytes"))
                .with_hint("pass data in its input"));
        }
        self.queue.advance()?;
        if self.queue.of(&owner).count() >= JOBS_A_MODULE {
            return Err(Error::limit(format!("`{owner}` has {JOBS_A_MODULE} jobs that it has not taken"))
                .with_hint("take those that have finished or were cancelled, before submitting more"));
        }
        let title = if title.trim().is_empty() { name } else { title };
        let id = self.queue.add(owner, name, &title[..title.floor_char_boundary(LONGEST_TEXT)], priority, input)?;
        self.queue.advance().map(|()| id)
    }

    fn info(&mut self, id: u64) -> Result<JobInfo> {
        Ok(self.own(id)?.info.clone())
    }

    fn take(&mut self, id: u64, output: &mut Sink<'_>) -> Result<bool> {
        self.own(id)?;
        self.queue.take(id).map_or(Ok(false), |outcome| output.extend(&outcome?).map(|()| true))
    }

    fn finished(&mut self, since: u64) -> Result<JobBatch> {
        self.queue.advance()?;
        Ok(self.queue.finished(&self.imports.host.caller()?, since))
    }

    fn active(&mut self) -> Result<Vec<JobInfo>> {
        self.queue.advance()?;
        Ok(self.queue.active())
    }

    fn cancel(&mut self, id: u64) -> Result<()> {
        self.refuse_strangers(&self.queue.get(id).ok_or_else(|| unknown(id))?.info.module, "cancel")?;
        self.queue.cancel(id)?;
        self.queue.advance()
    }
}

impl hook::Provider for Jobs {
    fn run(&mut self, _name: &str, _time: Time) -> Result<()> {
        self.queue.advance()
    }
}
