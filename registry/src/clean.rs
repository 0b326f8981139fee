//! Finding what the per-user folder holds that nothing needs. All of it can be fetched or made again.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use mortise_manifest::{Lock, Source};
use mortise_runtime::{Context, Result};

use crate::{Plan, Store, disk};

/// In the per-user folder, a file for each project that uses the store, holding the project's path.
const PROJECTS: &str = "projects";
/// The caches that are quick to fill again. The others hold compilers and downloads.
const QUICK_CACHES: [&str; 4] = ["builds", "components", "programs", "shapes"];
/// How the name of a folder begins that holds something while it is removed.
const BIN: &str = ".removing-";

/// A file or folder that can go.
#[derive(Clone, Debug)]
pub struct Litter {
    /// Where it is.
    pub path: PathBuf,
    /// Its size, with all that is inside.
    pub bytes: u64,
}

/// Notes that a project uses the store, so that what its lock pins is not cleaned away.
pub fn remember_project(home: &Path, project: &Path, lock: &Lock) {
    if lock.modules.iter().any(|locked| locked.source.folder_in(home).is_some()) {
        let path = project.to_string_lossy();
        // Without the note, a package is at worst downloaded again.
        let _ = disk::write_if_changed(&home.join(PROJECTS).join(disk::sha256(path.as_bytes())), path.as_bytes());
    }
}

/// The packages and checkouts that no known project pins, and the quick caches.
/// With `everything`, every package, checkout and cache.
pub fn find_litter(home: &Path, store: &Store, everything: bool) -> Result<Vec<Litter>> {
    let pinned = if everything { BTreeSet::new() } else { pinned(home)? };
    let is_unused = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(BIN) || (name.bytes().all(|byte| byte.is_ascii_hexdigit()) && !pinned.contains(&*name))
    };
    let stored = [store.folder().to_owned(), store.folder().join(Source::CHECKOUTS)].into_iter().flat_map(children);
    let caches =
        children(home.join("cache")).filter(|path| everything || QUICK_CACHES.iter().any(|name| path.ends_with(name)));
    let mut litter: Vec<_> =
        stored.filter(is_unused).chain(caches).map(|path| Litter { bytes: size(&path), path }).collect();
    litter.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(litter)
}

impl Litter {
    /// Removes it. It leaves its place by a rename, so no program sees half a package.
    pub fn remove(&self) -> Result<()> {
        let remove = || {
            let bin = tempfile::Builder::new().prefix(BIN).tempdir_in(self.path.parent().unwrap_or(&self.path))?;
            fs::rename(&self.path, bin.path().join("litter"))?;
            bin.close()
        };
        remove()
            .within(format_args!("cannot remove {}", self.path.display()))
            .with_hint("close the programs that use it, and try again")
    }
}

/// The hashes and commits in the locks of the projects that are still there.
fn pinned(home: &Path) -> Result<BTreeSet<String>> {
    let mut pinned = BTreeSet::new();
    for project in children(home.join(PROJECTS)).filter_map(|note| fs::read_to_string(note).ok()) {
        for locked in Plan::read_lock(Path::new(&project))?.into_iter().flat_map(|lock| lock.modules) {
            pinned.extend(match locked.source {
                Source::Git { commit, .. } => Some(commit),
                other => other.hash().map(str::to_owned),
            });
        }
    }
    Ok(pinned)
}

fn children(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Links are not followed.
fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(facts) if facts.is_dir() => children(path.to_owned()).map(|child| size(&child)).sum(),
        facts => facts.map_or(0, |facts| facts.len()),
    }
}
