//! Noticing that files have changed, by their size and date.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use mortise_sdk::EventLog;
use mortise_sdk::api::files::PathBatch;

const MOST_AT_ONCE: usize = 2000;
pub const MOST_WATCHED: usize = 100_000;

/// None if nothing is there.
type Stamp = Option<(u64, Option<SystemTime>)>;

fn stamp(file: &Path) -> Stamp {
    file.metadata().ok().map(|found| (found.len(), found.modified().ok()))
}

pub struct Watch {
    /// By where they lead, each with the ways that it was spelt.
    files: BTreeMap<PathBuf, (Stamp, Vec<String>)>,
    /// Where the last look stopped.
    resume: PathBuf,
    log: EventLog<String>,
}

impl Watch {
    pub fn new(epoch: u32) -> Self {
        Self { files: BTreeMap::new(), resume: PathBuf::new(), log: EventLog::new(epoch, MOST_WATCHED) }
    }

    /// Call it before reading, so that a change during the read is noticed.
    pub fn add(&mut self, path: &str, file: &Path) {
        self.look_at(file);
        if self.files.len() < MOST_WATCHED {
            let (_, spellings) = self.files.entry(file.to_owned()).or_insert_with(|| (stamp(file), Vec::new()));
            spellings.extend(spellings.iter().all(|known| known != path).then(|| path.to_owned()));
        }
    }

    /// Notes a change that this program made, which may be too quick for the date to show.
    pub fn note(&mut self, file: &Path) {
        for file in file.ancestors() {
            if let Some((known, spellings)) = self.files.get_mut(file) {
                *known = stamp(file);
                spellings.iter().for_each(|path| self.log.push(path.clone()));
            }
        }
    }

    fn look_at(&mut self, file: &Path) -> bool {
        let Some((known, spellings)) = self.files.get_mut(file) else { return false };
        let now = stamp(file);
        let has_changed = std::mem::replace(known, now) != now;
        spellings.iter().filter(|_| has_changed).for_each(|path| self.log.push(path.clone()));
        has_changed
    }

    pub fn look(&mut self) -> bool {
        let later = self.files.range::<PathBuf, _>((Excluded(&self.resume), Unbounded));
        let turn: Vec<_> =
            later.chain(&self.files).take(MOST_AT_ONCE.min(self.files.len())).map(|(file, _)| file.clone()).collect();
        self.resume = turn.last().cloned().unwrap_or_default();
        turn.iter().filter(|file| self.look_at(file)).count() > 0
    }

    /// Notes changes that were found in another way. True if there were any.
    pub fn announce(&mut self, paths: Vec<String>) -> bool {
        paths.into_iter().map(|path| self.log.push(path)).count() > 0
    }

    pub fn since(&self, cursor: u64) -> PathBatch {
        let batch = self.log.since(cursor);
        PathBatch { cursor: batch.cursor, paths: batch.events.into_iter().flatten().cloned().collect() }
    }
}
