//! Where keys are on disk, and replacing their file in one step.

use std::fmt;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mortise_sdk::{Context, Error, ErrorKind, Result};

use crate::format::{self, Entries};

/// How long a commit waits for another program's.
const PATIENCE: Duration = Duration::from_secs(5);
const DISK_HINT: &str = "check the folder's permissions and the disk's free space";

/// The folder of one scope.
#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    /// The file that a program locks while it commits.
    pub lock: PathBuf,
}

/// The file of one module in one scope. It may not exist yet.
pub struct KeyFile {
    folder: Folder,
    path: PathBuf,
}

/// The right to commit. The system takes it back when the program dies.
pub struct Lock {
    _file: File,
}

impl Folder {
    /// No module's name has a `+`, so no two share a file.
    pub fn file_of(&self, module: &str) -> KeyFile {
        KeyFile { folder: self.clone(), path: self.path.join(format!("{}.toml", module.replace('/', "+"))) }
    }
}

impl KeyFile {
    pub fn read(&self) -> Result<Entries> {
        require_plain(&self.folder.path, fs::Metadata::is_dir)?;
        require_plain(&self.path, fs::Metadata::is_file)?;
        match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Entries::new()),
            bytes => format::parse(&bytes.within(self).with_hint(DISK_HINT)?).within(self),
        }
    }

    pub fn lock(&self) -> Result<Lock> {
        let path = &self.folder.lock;
        require_plain(path, fs::Metadata::is_file)?;
        let open = || {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::options().write(true).create(true).truncate(false).open(path)
        };
        let (file, started) = (open().within(path.display()).with_hint(DISK_HINT)?, Instant::now());
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Lock { _file: file }),
                Err(TryLockError::Error(error)) => return Err(error).within(path.display()).with_hint(DISK_HINT),
                Err(TryLockError::WouldBlock) if started.elapsed() > PATIENCE => {
                    return Err(Error::new(
                        ErrorKind::Busy,
                        format!("another program keeps {} locked", path.display()),
                    )
                    .with_hint("commit again later, or close that program"));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
            }
        }
    }

    /// Writes beside the file, syncs, then renames.
    pub fn replace(&self, entries: &Entries, _lock: &Lock) -> Result<()> {
        // Under the lock one name is enough, and what a killed program left goes at the next commit.
        let temporary = self.folder.path.join(".committing");
        let write = || -> io::Result<()> {
            // A rename would succeed regardless, but version control locks files this way.
            if fs::metadata(&self.path).is_ok_and(|old| old.permissions().readonly()) {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            fs::create_dir_all(&self.folder.path)?;
            fs::remove_file(&temporary).ok();
            let mut file = File::create_new(&temporary)?;
            file.write_all(format::print(entries).as_bytes())?;
            file.sync_all()?;
            drop(file);
            fs::rename(&temporary, &self.path)
        };
        write().inspect_err(|_| drop(fs::remove_file(&temporary))).within(self).with_hint(DISK_HINT)?;
        // This makes the rename durable. Some systems cannot sync a folder, and the file is whole either way.
        File::open(&self.folder.path).and_then(|folder| folder.sync_all()).ok();
        Ok(())
    }
}

impl fmt::Display for KeyFile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(out)
    }
}

/// A link in a downloaded project could lead a module to files that are not its own.
fn require_plain(path: &Path, is_right_kind: fn(&fs::Metadata) -> bool) -> Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if !is_right_kind(&found) => {
            Err(Error::invalid(format!("{} is a link, or is not what storage keeps there", path.display()))
                .with_hint("move it away, or put what it leads to in its place"))
        }
        _ => Ok(()),
    }
}
