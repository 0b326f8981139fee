//! The editor's own small JSON files.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use mortise_sdk::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The default if there is no file.
pub fn load<T: DeserializeOwned + Default>(file: &Path) -> Result<T> {
    match fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(T::default()),
        text => {
            serde_json::from_str(text.within(file.display())?.trim_start_matches('\u{feff}')).within(file.display())
        }
    }
}

pub fn store(file: &Path, value: &impl Serialize) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = file.parent().unwrap_or(file);
        fs::create_dir_all(folder)?;
        let mut partial = tempfile::NamedTempFile::new_in(folder)?;
        partial.write_all(&serde_json::to_vec_pretty(value)?)?;
        Ok(partial.persist(file).map(drop)?)
    };
    write().within(file.display())
}
