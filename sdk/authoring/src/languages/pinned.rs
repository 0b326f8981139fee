//! A tool at a fixed version, installed in the user's cache on first use.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use mortise_sdk::{Context, Result};

use super::world::write;
use crate::tools;

pub struct Pinned {
    pub program: &'static str,
    pub version: &'static str,
}

impl Pinned {
    /// The program, if the `PATH` has it at this version.
    pub fn on_path(&self) -> Option<PathBuf> {
        let program = tools::find(self.program)?;
        let answer = tools::output(Command::new(&program).arg("--version")).ok()?;
        String::from_utf8_lossy(&answer).split_whitespace().any(|word| word == self.version).then_some(program)
    }

    /// The tool's folder in the cache, which `install` fills unless it has done so before.
    pub fn folder(&self, cache: &Path, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let name = format!("{}-{}", self.program, self.version);
        let (folder, lock) = (cache.join(&name), cache.join(format!("{name}.lock")));
        // Neither a venv nor an npm prefix survives a rename, so other builds wait instead.
        let _held = File::create(&lock).and_then(|file| file.lock().map(|()| file)).within(lock.display())?;
        let complete = folder.join(".complete");
        if !complete.is_file() {
            eprintln!("Installing {} {} in {}", self.program, self.version, folder.display());
            if folder.exists() {
                fs::remove_dir_all(&folder).within(folder.display())?;
            }
            install(&folder)?;
            write(&complete, "")?;
        }
        Ok(folder)
    }
}
