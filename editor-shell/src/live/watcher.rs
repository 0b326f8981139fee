//! Noticing that files have changed, by looking at them between frames.
//!
//! Looking needs no thread, and works alike for files that do not exist yet, for folders that a
//! build replaces, and on network drives.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

const INTERVAL: Duration = Duration::from_millis(20);
/// How long a changed file must stay the same to count as written.
const SETTLING: Duration = Duration::from_millis(4);
/// The coarsest clock that a file system stamps files with.
const STAMP_GRAIN: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    modified: Option<SystemTime>,
    /// Differs for a file that was renamed over another.
    created: Option<SystemTime>,
    size: u64,
}

fn stamp(file: &Path) -> Option<Stamp> {
    let facts = file.metadata().ok()?;
    Some(Stamp { modified: facts.modified().ok(), created: facts.created().ok(), size: facts.len() })
}

pub struct Watcher {
    /// None for a file that is absent.
    stamps: BTreeMap<PathBuf, Option<Stamp>>,
    next_look: Instant,
    /// Something has changed, and nobody has been told.
    is_stirred: bool,
}

impl Watcher {
    pub fn new() -> Self {
        Self { stamps: BTreeMap::new(), next_look: Instant::now() + INTERVAL, is_stirred: false }
    }

    /// Replaces the files that are watched. They were last read at `read`, or later.
    pub fn watch(&mut self, files: impl IntoIterator<Item = PathBuf>, read: SystemTime) {
        let known = std::mem::take(&mut self.stamps);
        for file in files {
            let stamp = known.get(&file).copied().unwrap_or_else(|| {
                let stamp = stamp(&file);
                // It may have been written between being read and being stamped.
                self.is_stirred |= stamp.and_then(|stamp| stamp.modified).is_some_and(|time| time + STAMP_GRAIN > read);
                stamp
            });
            self.stamps.insert(file, stamp);
        }
    }

    /// How long the caller may sleep before it asks again.
    pub fn patience(&self) -> Duration {
        if self.stamps.is_empty() { Duration::MAX } else { self.next_look.saturating_duration_since(Instant::now()) }
    }

    /// True once for each change, when the files have come to rest.
    pub fn has_changed(&mut self) -> bool {
        let now = Instant::now();
        if now < self.next_look {
            return false;
        }
        let mut moved = false;
        for (file, known) in &mut self.stamps {
            moved |= std::mem::replace(known, stamp(file)) != *known;
        }
        self.next_look = now + if moved { SETTLING } else { INTERVAL };
        std::mem::replace(&mut self.is_stirred, moved) && !moved
    }
}
