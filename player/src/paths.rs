//! Paths from the command line. They count from the working directory, while a module's count from
//! the project's folder, so they are made absolute on the way in.

use std::path::{Path, PathBuf};

use mortise_sdk::{Context, Error, Result};

/// The absolute form of `path`, whose `ancestors` are the folders that really hold it. It need not
/// exist, and a file that is a link keeps its own name.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).within(format_args!("the path `{}`", path.display()))?;
    // Windows has dropped any `..` by now, and its canonical paths are of a form that few programs take.
    if cfg!(windows) {
        return Ok(path);
    }
    let real = path.ancestors().filter(|folder| folder.is_dir()).find_map(|folder| {
        let rest = path.strip_prefix(folder).ok()?;
        Some(folder.canonicalize().ok()?.components().chain(rest.components()).collect())
    });
    Ok(real.unwrap_or(path))
}

/// The same, as the text that interfaces take.
pub fn for_module(path: &Path) -> Result<String> {
    absolute(path)?.into_os_string().into_string().map_err(|path| {
        Error::invalid(format!("the path {} is not valid Unicode", path.display())).with_hint("rename it")
    })
}
