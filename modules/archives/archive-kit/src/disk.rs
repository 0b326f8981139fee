//! An archive's file, read in pieces.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use mortise_binary::damaged;
use mortise_sdk::{Error, Result};
use rayon::ThreadPool;

/// An open file.
pub struct Disk {
    /// At no position in particular.
    pub file: File,
    /// In bytes.
    pub length: u64,
    /// Its name, less the folder.
    pub name: String,
    /// The reader's, for work that is worth sharing.
    pub threads: Arc<ThreadPool>,
}

fn unreadable(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound => Error::not_found("it does not exist").with_hint("check the path"),
        _ => Error::failed(error).with_hint("check the file's permissions and the disk"),
    }
}

impl Disk {
    pub(crate) fn open(path: &str, threads: &Arc<ThreadPool>) -> Result<Self> {
        // Checked before opening, since opening a pipe can wait for ever.
        let metadata = fs::metadata(path).map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(Error::invalid("it is not a file").with_hint("name an archive"));
        }
        let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self {
            file: File::open(path).map_err(unreadable)?,
            length: metadata.len(),
            name,
            threads: Arc::clone(threads),
        })
    }

    /// Fails unless the file has these bytes. Call it before making room for them.
    pub fn require(&self, start: u64, length: u64) -> Result<usize> {
        let is_within = start.checked_add(length).is_some_and(|end| end <= self.length);
        usize::try_from(length).ok().filter(|_| is_within).ok_or_else(|| {
            damaged(format!(
                "it claims data up to byte {}, but the archive ends at {}",
                start.saturating_add(length),
                self.length
            ))
        })
    }

    /// Fills `bytes` from `start`.
    pub fn fill(&mut self, start: u64, bytes: &mut [u8]) -> Result<()> {
        self.file.seek(SeekFrom::Start(start)).and_then(|_| self.file.read_exact(bytes)).map_err(unreadable)
    }

    /// `length` bytes from `start`.
    pub fn read(&mut self, start: u64, length: u64) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.require(start, length)?];
        self.fill(start, &mut bytes).map(|()| bytes)
    }
}
