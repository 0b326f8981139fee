//! Reads files, and replaces them so that a failure or a crash never leaves half of one.
//!
//! It knows no file format. Every error names the path as the caller gave it.

mod replace;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use mortise_sdk::api::files::{self, FileInfo};
use mortise_sdk::{Error, Result, Sink};

mortise_sdk::module!(Disk);

/// The largest file that is read, in bytes.
const SIZE_LIMIT: u64 = 1 << 30;

struct Disk {
    project: PathBuf,
}

impl Disk {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { project: imports.monitor.project_folder()?.into() })
    }

    fn locate(&self, path: &str) -> PathBuf {
        self.project.join(path.replace(['/', '\\'], std::path::MAIN_SEPARATOR_STR))
    }
}

impl files::Provider for Disk {
    fn read(&mut self, path: &str, bytes: &mut Sink<'_>) -> Result<()> {
        read(&self.locate(path), bytes).map_err(|error| explain(&error, "read", path))
    }

    fn write(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        replace::replace(&self.locate(path), bytes).map_err(|error| explain(&error, "write", path))
    }

    fn metadata(&mut self, path: &str) -> Result<Option<FileInfo>> {
        match fs::metadata(self.locate(path)) {
            Ok(found) => {
                let age = found.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
                let modified = age.and_then(|age| age.as_nanos().try_into().ok()).unwrap_or(0);
                Ok(Some(FileInfo { folder: found.is_dir(), size: found.len(), modified }))
            }
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            Err(error) => Err(explain(&error, "inspect", path)),
        }
    }

    fn list(&mut self, path: &str) -> Result<Vec<String>> {
        let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
        let listing = fs::read_dir(self.locate(path)).and_then(|entries| entries.map(name).collect());
        let mut names: Vec<_> = listing.map_err(|error| explain(&error, "list", path))?;
        names.sort();
        Ok(names)
    }
}

fn read(path: &Path, bytes: &mut Sink<'_>) -> io::Result<()> {
    // Checked before opening, since opening a pipe can wait for ever.
    let metadata = fs::metadata(path)?;
    require_plain_file(&metadata)?;
    if metadata.len() > SIZE_LIMIT {
        return Err(ErrorKind::FileTooLarge.into());
    }
    File::open(path)?.read_exact(bytes.grow(metadata.len() as usize).map_err(io::Error::other)?)
}

fn require_plain_file(metadata: &fs::Metadata) -> io::Result<()> {
    match metadata.file_type() {
        kind if kind.is_file() => Ok(()),
        kind if kind.is_dir() => Err(ErrorKind::IsADirectory.into()),
        _ => Err(io::Error::other("it is a device or a pipe, not a file")),
    }
}

fn explain(error: &io::Error, verb: &str, path: &str) -> Error {
    use mortise_sdk::ErrorKind::{Denied, Failed, Invalid, Limit, NotFound};
    let system_words = error.to_string();
    let (kind, cause, hint) = match error.kind() {
        ErrorKind::NotFound => (NotFound, "it does not exist", "check the path's spelling and letter case"),
        ErrorKind::NotADirectory => (NotFound, "a part of the path is not a folder", "check the path"),
        ErrorKind::IsADirectory => (Invalid, "it is a folder", "name a file"),
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            (Denied, "permission is denied", "change the permissions of the file or its folder, or use another path")
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            (Failed, "the disk is full", "free some space, or use another disk")
        }
        ErrorKind::FileTooLarge if verb == "read" => (Limit, "it is over the limit of 1 GiB", "split it up"),
        _ => (Failed, system_words.as_str(), "check the path and the disk"),
    };
    Error::new(kind, format!("cannot {verb} `{path}`: {cause}")).with_hint(hint)
}
