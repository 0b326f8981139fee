//! A copy of the playground that a benchmark may change, and the real program to run on it.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::Path;
use std::process::Command;

use mortise_registry::Project;
use mortise_registry::archive::Entry;
use mortise_sdk::{Context, Error, Result};
use tempfile::TempDir;

use crate::checkout;

pub struct Playground(TempDir);

impl Playground {
    pub fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        for entry in
            Entry::all_below(&checkout("examples/playground"))?.into_iter().filter(|entry| !entry.name.starts_with('.'))
        {
            let copy = folder.path().join(&entry.name);
            fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
            fs::copy(&entry.path, copy)?;
        }
        Ok(Self(folder))
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// Sets entries of `[modules]`, given by name and as TOML.
    pub fn want(&self, entries: impl IntoIterator<Item = (String, String)>) -> Result<()> {
        let file = self.folder().join(Project::FILE);
        let mut text = fs::read_to_string(&file)?;
        for (name, entry) in entries {
            let key = format!("\n\"{name}\" =");
            text = text.replace(&key, "\n#").replace("\n[modules]", &format!("\n[modules]{key} {entry}"));
        }
        Ok(fs::write(file, text)?)
    }

    /// The `mortise` program, in this project.
    pub fn mortise(&self) -> Result<Command> {
        let mut command = Command::new(std::env::current_exe()?.with_file_name(format!("mortise{EXE_SUFFIX}")));
        command.current_dir(self.folder());
        Ok(command)
    }

    /// Has such a program trust the folder of every module, as their author would.
    pub fn trust(mortise: &mut Command) -> Result<()> {
        let output = mortise.args(["trust", "grant", "--all", "--folder"]).output().within("running `mortise`")?;
        if output.status.success() { Ok(()) } else { Err(Error::failed(String::from_utf8_lossy(&output.stderr))) }
    }
}
