//! Each job's way from waiting to taken.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use mortise_sdk::api::host::Host;
use mortise_sdk::api::jobs::{JobBatch, JobInfo, JobState, Priority};
use mortise_sdk::api::monitor::Monitor;
use mortise_sdk::api::workers::Workers;
use mortise_sdk::{Error, ErrorKind, Result};

use crate::Imports;

pub struct Job {
    pub info: JobInfo,
    /// Of the instance that submitted it.
    epoch: u32,
    phase: Phase,
}

enum Phase {
    Waiting {
        name: String,
        input: Vec<u8>,
    },
    /// With the worker's handle.
    Started(u64),
    Finished {
        cursor: u64,
        outcome: Result<Vec<u8>>,
    },
}

impl Job {
    fn bytes(&self) -> usize {
        match &self.phase {
            Phase::Waiting { input, .. } => input.len(),
            Phase::Started(_) => 0,
            Phase::Finished { outcome: Ok(output), .. } => output.len(),
            Phase::Finished { outcome: Err(error), .. } => error.message.len() + error.hint.len(),
        }
    }

    fn task(&self) -> Option<u64> {
        if let Phase::Started(task) = self.phase { Some(task) } else { None }
    }

    /// Less is sooner.
    fn turn(&self) -> impl Ord + use<> {
        (self.task().is_none(), Reverse(self.info.priority as u8), self.info.id)
    }
}

pub struct Queue {
    host: Host,
    monitor: Monitor,
    workers: Workers,
    threads: usize,
    bytes_a_module: usize,
    jobs: BTreeMap<u64, Job>,
    /// Cancelled tasks whose owners are gone. Each holds a thread until it returns.
    orphans: Vec<u64>,
    /// The latest id or cursor given out.
    serial: u64,
}

impl Queue {
    pub fn new(imports: &Imports, threads: usize, bytes_a_module: usize) -> Self {
        let &Imports { host, monitor, workers, .. } = imports;
        let (jobs, orphans) = Default::default();
        Self { host, monitor, workers, threads, bytes_a_module, jobs, orphans, serial: 0 }
    }

    pub fn get(&self, id: u64) -> Option<&Job> {
        self.jobs.get(&id)
    }

    pub fn of<'a>(&'a self, owner: &'a str) -> impl Iterator<Item = &'a Job> {
        self.jobs.values().filter(move |job| job.info.module == owner)
    }

    pub fn add(&mut self, module: String, name: &str, title: &str, priority: Priority, input: &[u8]) -> Result<u64> {
        self.require_room(&module, input.len())?;
        self.serial += 1;
        let (id, epoch, title) = (self.serial, self.monitor.epoch_of(&module)?, title.to_owned());
        let info =
            JobInfo { id, module, title, priority, state: JobState::Waiting, fraction: 0.0, text: String::new() };
        let phase = Phase::Waiting { name: name.to_owned(), input: input.to_vec() };
        self.jobs.insert(id, Job { info, epoch, phase });
        self.host.wake().map(|()| id)
    }

    /// Forgets a job and gives its outcome, if it has one.
    pub fn take(&mut self, id: u64) -> Option<Result<Vec<u8>>> {
        let job = self.jobs.remove(&id)?;
        if let Phase::Finished { outcome, .. } = job.phase {
            return Some(outcome);
        }
        self.jobs.insert(id, job);
        None
    }

    pub fn finished(&self, owner: &str, since: u64) -> JobBatch {
        let since = if since > self.serial { 0 } else { since };
        let news = self.of(owner).filter_map(|job| match job.phase {
            Phase::Finished { cursor, .. } if cursor > since => Some((cursor, job.info.id)),
            _ => None,
        });
        JobBatch { cursor: self.serial, ids: BTreeMap::from_iter(news).into_values().collect() }
    }

    pub fn active(&self) -> Vec<JobInfo> {
        let mut jobs: Vec<_> = self.jobs.values().filter(|job| job.info.state != JobState::Finished).collect();
        jobs.sort_by_key(|job| job.turn());
        jobs.into_iter().map(|job| job.info.clone()).collect()
    }

    pub fn cancel(&mut self, id: u64) -> Result<()> {
        let Some(job) = self.jobs.get_mut(&id) else { return Ok(()) };
        match job.phase {
            Phase::Waiting { .. } => self.finish(id, Err(cancelled())),
            Phase::Started(task) if job.info.state == JobState::Running => {
                job.info.state = JobState::Stopping;
                self.workers.cancel(task)?;
                self.host.wake()
            }
            _ => Ok(()),
        }
    }

    /// Drops the jobs of owners that are gone, collects those that have ended, and starts the next.
    pub fn advance(&mut self) -> Result<()> {
        if self.jobs.is_empty() && self.orphans.is_empty() {
            return Ok(());
        }
        self.drop_abandoned()?;
        self.collect()?;
        self.start_next()
    }

    fn drop_abandoned(&mut self) -> Result<()> {
        let mut epochs = BTreeMap::new();
        let mut abandoned = Vec::new();
        for Job { info, epoch, .. } in self.jobs.values() {
            if *epochs.entry(&info.module).or_insert_with(|| self.monitor.epoch_of(&info.module).ok()) != Some(*epoch) {
                abandoned.push(info.id);
            }
        }
        for id in abandoned {
            if let Some(task) = self.jobs.remove(&id).and_then(|job| job.task()) {
                self.workers.cancel(task)?;
                self.orphans.push(task);
            }
            self.host.wake()?;
        }
        Ok(())
    }

    fn collect(&mut self) -> Result<()> {
        let workers = self.workers;
        let has_ended = |task: &mut u64| workers.progress(*task).is_ok_and(|progress| progress.finished);
        for task in self.orphans.extract_if(.., has_ended) {
            // Nobody is left to hear how it ended.
            workers.finish(task, &mut Vec::<u8>::new()).ok();
        }

        let mut ended = Vec::new();
        for job in self.jobs.values_mut() {
            let Some(task) = job.task() else { continue };
            let progress = workers.progress(task)?;
            (job.info.fraction, job.info.text) = (progress.fraction, progress.text);
            if progress.finished {
                let mut output = Vec::new();
                let outcome = workers.finish(task, &mut output).map(|()| output);
                // It may have ended between the last look at it and its cancellation.
                ended
                    .push((job.info.id, if job.info.state == JobState::Stopping { Err(cancelled()) } else { outcome }));
            }
        }
        ended.into_iter().try_for_each(|(id, outcome)| self.finish(id, outcome))
    }

    fn start_next(&mut self) -> Result<()> {
        while self.orphans.len() + self.jobs.values().filter_map(Job::task).count() < self.threads {
            let waiting = self.jobs.values_mut().filter(|job| job.info.state == JobState::Waiting);
            let Some(job) = waiting.min_by_key(|job| job.turn()) else { break };
            let Phase::Waiting { name, input } = &job.phase else { break };
            self.host.wake()?;
            match self.workers.start(&job.info.module, name, input) {
                Ok(task) => (job.phase, job.info.state) = (Phase::Started(task), JobState::Running),
                // The present caller is sandboxed and this job is another's: the next frame starts it.
                Err(error) if error.kind == ErrorKind::Denied => break,
                Err(error) => {
                    let id = job.info.id;
                    self.finish(id, Err(error))?;
                }
            }
        }
        Ok(())
    }

    fn finish(&mut self, id: u64, outcome: Result<Vec<u8>>) -> Result<()> {
        let Some(mut job) = self.jobs.remove(&id) else { return Ok(()) };
        let outcome = outcome.and_then(|output| {
            let room = self.require_room(&job.info.module, output.len());
            room.map(|()| output).map_err(|error| error.within("the job's output was dropped"))
        });
        self.serial += 1;
        job.info.state = JobState::Finished;
        if outcome.is_ok() {
            job.info.fraction = 1.0;
        }
        job.phase = Phase::Finished { cursor: self.serial, outcome };
        self.jobs.insert(id, job);
        self.host.wake()
    }

    fn require_room(&self, owner: &str, bytes: usize) -> Result<()> {
        if self.of(owner).map(Job::bytes).sum::<usize>() + bytes <= self.bytes_a_module {
            return Ok(());
        }
        let megabytes = self.bytes_a_module >> 20;
        Err(Error::limit(format!("`{owner}` may keep {megabytes} MiB of input and output in the queue"))
            .with_hint("take its finished jobs, or raise `megabytes` under `[settings.\"mortise/jobs\"]`"))
    }
}

fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "the job was cancelled")
}
