//! Changing `mortise.toml` and the lock together, and remembering the changes so that they can be undone.
//!
//! A change is written to a journal, then to `mortise.toml`, then to the lock. Whoever reads the
//! project next finishes a change that got as far as `mortise.toml`, and drops one that did not.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use mortise_manifest::Lock;
use mortise_runtime::{Context, Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use crate::{Project, disk};

const JOURNAL: &str = ".mortise/pending-change.json";
const HISTORY: &str = ".mortise/changes.json";
const TURN: &str = ".mortise/changes.lock";
/// How many changes can be undone.
const REMEMBERED: usize = 20;

/// The text of a project's two files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Files {
    /// `mortise.toml`.
    pub project: String,
    /// `mortise.lock`, if there is one.
    pub lock: Option<String>,
}

impl Files {
    /// As they are on disk.
    pub fn read(folder: &Path) -> Result<Self> {
        let lock = match disk::read_text(&folder.join(Lock::FILE)) {
            Err(error) if error.kind == ErrorKind::NotFound => None,
            text => Some(text?),
        };
        Ok(Self { project: disk::read_text(&folder.join(Project::FILE))?, lock })
    }

    fn write(&self, folder: &Path) -> Result<()> {
        disk::write_if_changed(&folder.join(Project::FILE), self.project.as_bytes())?;
        self.lock.iter().try_for_each(|lock| disk::write_if_changed(&folder.join(Lock::FILE), lock.as_bytes()))
    }
}

/// One command's change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    /// What was asked, such as `add acme/weather`.
    pub title: String,
    /// The files that it found.
    pub before: Files,
    /// The files that it left.
    pub after: Files,
}

#[derive(Serialize, Deserialize)]
struct Journal {
    change: Change,
    /// What can be undone once the change is made.
    history: Vec<Change>,
}

/// The changes that can be undone, oldest first. A record that cannot be read counts as empty.
pub fn changes(folder: &Path) -> Vec<Change> {
    fs::read(folder.join(HISTORY)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

/// Waits for a change that is being written, or deals with one that was cut short.
pub fn settle(folder: &Path) -> Result<()> {
    if folder.join(JOURNAL).exists() { Turn::take(folder).map(drop) } else { Ok(()) }
}

/// The right to change a project. Other programs wait for it until this is dropped.
pub struct Turn {
    folder: PathBuf,
    _lock: File,
}

impl Turn {
    /// Waits for the turn, then deals with any change that was cut short.
    pub fn take(folder: &Path) -> Result<Self> {
        let path = folder.join(TURN);
        let file = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| File::create(&path));
        let file = file.within(path.display()).with_hint(UNWRITABLE)?;
        // Where the file system has no locks, the change goes ahead.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            file.lock().within(path.display())?;
        }
        let turn = Self { folder: folder.to_owned(), _lock: file };
        turn.recover().with_hint(UNWRITABLE)?;
        Ok(turn)
    }

    /// Makes a change, whole or not at all, and remembers it.
    pub fn commit(&self, change: Change) -> Result<()> {
        let mut history = changes(&self.folder);
        history.push(change.clone());
        history.drain(..history.len().saturating_sub(REMEMBERED));
        self.apply(&Journal { change, history })
    }

    /// Makes a change that undoes the latest one, and forgets both.
    pub fn commit_undoing(&self, change: Change) -> Result<()> {
        let mut history = changes(&self.folder);
        history.pop();
        self.apply(&Journal { change, history })
    }

    fn apply(&self, journal: &Journal) -> Result<()> {
        let Change { before, after, .. } = &journal.change;
        if Files::read(&self.folder)?.project != before.project {
            return Err(Error::failed("mortise.toml was edited while this command ran, so nothing was changed")
                .with_hint("run the command again"));
        }
        disk::write_if_changed(&self.folder.join(JOURNAL), &serde_json::to_vec(journal)?).with_hint(UNWRITABLE)?;
        if let Err(error) = after.write(&self.folder) {
            // If going back fails too, the journal stays, and the next reader goes forward.
            if before.write(&self.folder).is_ok() {
                self.drop_journal()?;
            }
            return Err(error.with_hint(UNWRITABLE));
        }
        self.close(journal)
    }

    fn recover(&self) -> Result<()> {
        let Ok(bytes) = fs::read(self.folder.join(JOURNAL)) else { return Ok(()) };
        let present = Files::read(&self.folder)?;
        let got_far_enough = |Journal { change: Change { before, after, .. }, .. }: &Journal| {
            present.project == after.project && [&before.lock, &after.lock].contains(&&present.lock)
        };
        // Files that someone has edited or checked out since are theirs to keep.
        match serde_json::from_slice(&bytes).ok().filter(got_far_enough) {
            Some(journal) => journal.change.after.write(&self.folder).and_then(|()| self.close(&journal)),
            None => self.drop_journal(),
        }
    }

    fn close(&self, journal: &Journal) -> Result<()> {
        disk::write_if_changed(&self.folder.join(HISTORY), &serde_json::to_vec(&journal.history)?)?;
        self.drop_journal()
    }

    fn drop_journal(&self) -> Result<()> {
        let path = self.folder.join(JOURNAL);
        fs::remove_file(&path).within(path.display())
    }
}

const UNWRITABLE: &str = "make the project's folder writable, and check that the disk has room";
