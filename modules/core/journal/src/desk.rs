//! Each running editor's folder under `journals` in the per-user folder.
//!
//! It holds `lock`, which the system releases however the editor ends; `about.json`; and `journal`
//! while there are unsaved edits.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use mortise_sdk::{Error, Result, serde_json};
use serde::{Deserialize, Serialize};

const LOCK: &str = "lock";
const ABOUT: &str = "about.json";
const JOURNAL: &str = "journal";

/// What a journal is of.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct About {
    pub project: String,
    pub scene: Option<String>,
    /// Of the scene's file, when the editor last matched it.
    pub digest: Option<String>,
}

/// A folder whose lock this editor holds: its own, or one that was left behind.
pub struct Desk {
    folder: PathBuf,
    pub about: About,
    journal: Option<File>,
    _lock: File,
}

/// The other folders of one project.
#[derive(Default)]
pub struct Survey {
    /// Those that were left with unsaved edits, the latest last.
    pub abandoned: Vec<Desk>,
    pub running: Vec<About>,
}

impl Desk {
    pub fn create(root: &Path, about: About) -> Result<Self> {
        let folder = root.join(format!("{:016x}", getrandom::u64().map_err(Error::failed)?));
        fs::create_dir_all(&folder)?;
        let lock = File::create(folder.join(LOCK))?;
        lock.lock()?;
        let mut desk = Self { folder, about: About::default(), journal: None, _lock: lock };
        desk.describe(about).map(|()| desk)
    }

    /// Looks at the others, and removes those that were left with nothing in them.
    pub fn survey(root: &Path, project: &str) -> Survey {
        let mut survey = Survey::default();
        for folder in fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let about =
                fs::read(folder.join(ABOUT)).ok().and_then(|bytes| serde_json::from_slice::<About>(&bytes).ok());
            let Some((about, lock)) =
                about.filter(|about| about.project == project).zip(File::open(folder.join(LOCK)).ok())
            else {
                continue;
            };
            if lock.try_lock().is_err() {
                survey.running.push(about);
                continue;
            }
            let desk = Self { folder, about, journal: None, _lock: lock };
            if desk.last_written().is_some() { survey.abandoned.push(desk) } else { desk.remove() }
        }
        survey.abandoned.sort_by_key(Self::last_written);
        survey
    }

    fn last_written(&self) -> Option<SystemTime> {
        self.folder.join(JOURNAL).metadata().and_then(|found| found.modified()).ok()
    }

    fn replace(&self, name: &str, bytes: &[u8]) -> Result<File> {
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(bytes)?;
        Ok(draft.persist(self.folder.join(name)).map_err(|failure| failure.error)?)
    }

    pub fn describe(&mut self, about: About) -> Result<()> {
        if about != self.about {
            self.replace(ABOUT, &serde_json::to_vec(&about)?)?;
            self.about = about;
        }
        Ok(())
    }

    pub fn has_journal(&self) -> bool {
        self.journal.is_some()
    }

    /// After a failure it has no journal to add to, though the file stays.
    pub fn write(&mut self, bytes: &[u8], is_whole: bool) -> Result<()> {
        self.journal = Some(match self.journal.take().filter(|_| !is_whole) {
            Some(mut file) => file.write_all(bytes).map(|()| file)?,
            None => self.replace(JOURNAL, bytes)?,
        });
        Ok(())
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        Ok(fs::read(self.folder.join(JOURNAL))?)
    }

    pub fn clear(&mut self) -> Result<()> {
        self.journal.take().map_or(Ok(()), |_| Ok(fs::remove_file(self.folder.join(JOURNAL))?))
    }

    pub fn remove(self) {
        let Self { folder, journal, _lock, .. } = self;
        drop((journal, _lock));
        // One that stays is offered again, which loses nothing.
        fs::remove_dir_all(folder).ok();
    }
}
