//! Receiving a package file.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use mortise_runtime::{Error, Result};
use sha2::{Digest, Sha256};

use super::http::{Attempt, Setback};
use crate::Store;
use crate::archive::SIZE_LIMIT;

/// How far a download has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// Bytes received in this attempt.
    pub done: u64,
    /// Bytes in all, if the source says.
    pub total: Option<u64>,
    /// From 1.
    pub attempt: u32,
}

/// A callback for [`fetch`](super::Registry::fetch) that writes a line for each attempt and, on a
/// terminal, a running count below it.
pub fn progress_on_stderr(label: impl std::fmt::Display) -> impl FnMut(Progress) -> Result<()> {
    let (is_terminal, mut shown) = (io::stderr().is_terminal(), (0, 0));
    move |Progress { done, total, attempt }| {
        let mut text = String::new();
        if attempt != shown.0 {
            let size = total.map(|total| format!(" ({} KiB)", total.div_ceil(1024))).unwrap_or_default();
            let again = if attempt > 1 { format!(", attempt {attempt}") } else { String::new() };
            text = format!("Downloading {label}{size}{again}\n");
        }
        let percent = total.map_or(0, |total| done * 100 / total.max(1));
        if is_terminal && percent != shown.1 {
            // The cursor is left at the line's start, so that whatever comes next writes over it.
            text += &if percent < 100 { format!("{percent:4}%\r") } else { "     \r".to_owned() };
        }
        shown = (attempt, percent);
        // A closed stderr is no reason to stop.
        let _ = io::stderr().write_all(text.as_bytes());
        Ok(())
    }
}

/// A package file that is wanted, and where it is to go.
pub(super) struct Download<'a> {
    pub digest: &'a str,
    pub file: &'a Path,
    pub store: &'a Store,
    pub progress: &'a mut dyn FnMut(Progress) -> Result<()>,
}

impl Download<'_> {
    /// Replaces the file with all of `source`, which must have the digest.
    pub fn receive(&mut self, mut source: impl Read, total: Option<u64>, attempt: u32) -> Attempt<()> {
        let mut file = self.store.writing(File::create(self.file))?;
        let (mut hasher, mut chunk, mut done) = (Sha256::new(), vec![0; 1 << 16], 0);
        loop {
            if total.unwrap_or(0).max(done) > SIZE_LIMIT {
                return Err(Error::limit(format!("its file is over the limit of {SIZE_LIMIT} bytes")).into());
            }
            (self.progress)(Progress { done, total, attempt })?;
            let count = source.read(&mut chunk).map_err(Setback::of_reading)?;
            if count == 0 {
                break;
            }
            self.store.writing(file.write_all(&chunk[..count]))?;
            hasher.update(&chunk[..count]);
            done += count as u64;
        }
        let digest = hex::encode(hasher.finalize());
        if digest == self.digest {
            return Ok(());
        }
        let error = Error::invalid(format!("its file's SHA-256 is {digest}, not {}", self.digest));
        // With no stated length, a cut connection looks like the end of the file.
        Err(if total == Some(done) { error.into() } else { Setback::Passing(error, None) })
    }
}
