//! The projects that this user has opened, latest first.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use mortise_registry::Project;
use mortise_sdk::Result;

const FILE: &str = "recent.json";
const KEPT: usize = 20;

/// The list is a convenience, so a damaged one counts as empty.
fn stored(home: &Path) -> Vec<PathBuf> {
    fs::read(home.join(FILE)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

/// Those that are still there, each with its name. One on a disk that is unplugged comes back with it.
pub fn read(home: &Path) -> Vec<(String, PathBuf)> {
    let named = |folder: PathBuf| {
        let fallback = || folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        (Project::read(&folder).map_or_else(|_| fallback(), |project| project.name), folder)
    };
    stored(home).into_iter().filter(|folder| folder.join(Project::FILE).is_file()).map(named).collect()
}

pub fn note(home: &Path, project: &Path) -> Result<()> {
    let others = stored(home).into_iter().filter(|folder| folder != project);
    let folders: Vec<_> = [project.to_owned()].into_iter().chain(others).take(KEPT).collect();
    fs::create_dir_all(home)?;
    let mut file = tempfile::NamedTempFile::new_in(home)?;
    file.write_all(&serde_json::to_vec_pretty(&folders)?)?;
    file.persist(home.join(FILE)).map_err(|failure| failure.error)?;
    Ok(())
}
