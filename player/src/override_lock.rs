//! `--use`: changing a lock, in memory, for one run.

use std::fs;
use std::path::{Path, PathBuf};

use mortise_kernel::Locations;
use mortise_manifest::{BundleIndex, Lock, LockedModule, Manifest, ModuleName, Source, Take};
use mortise_sdk::{Context, Error, Result};

/// Adds a module from the bundle unless it is locked already, and makes it the provider of every
/// slot that it can fill.
pub fn use_module(lock: &mut Lock, locations: &Locations, name: &ModuleName) -> Result<()> {
    let manifest = require(lock, locations, name)?;
    // A module that cannot be read is the kernel's to report.
    let manifests: Vec<_> =
        lock.modules.iter().filter_map(|module| read_manifest(&folder(module, locations)).ok()).collect();
    for interface in manifest.exports.keys() {
        let mut imports = manifests.iter().filter_map(|other| other.imports.get(interface));
        if imports.all(|import| import.take != Take::All) {
            lock.slots.insert(interface.clone(), name.clone());
        }
    }
    Ok(())
}

/// Makes sure that the lock requires a module and has all that it depends on. A bundle has one
/// version of each module, so there is nothing to resolve.
fn require(lock: &mut Lock, locations: &Locations, name: &ModuleName) -> Result<Manifest> {
    if let Some(locked) = lock.modules.iter_mut().find(|module| module.name == *name) {
        locked.optional = false;
        return read_manifest(&folder(locked, locations));
    }
    let folder = BundleIndex::package_folder(&locations.bundle, name);
    if !folder.is_dir() {
        return Err(Error::not_found(format!("`{name}` is neither bundled nor locked"))
            .with_hint("check its spelling, or add it under `[modules]` in mortise.toml"));
    }
    let manifest = read_manifest(&folder)?;
    let version = manifest.version.clone();
    lock.modules.push(LockedModule {
        name: name.clone(),
        version,
        source: Source::Bundled,
        placement: None,
        optional: false,
    });
    lock.modules.sort_by(|a, b| a.name.cmp(&b.name));
    for needed in manifest.dependencies.keys() {
        require(lock, locations, needed)?;
    }
    Ok(manifest)
}

fn folder(module: &LockedModule, locations: &Locations) -> PathBuf {
    let built_in =
        |source: PathBuf| Some(source.join(Manifest::BUILT_FOLDER)).filter(|built| built.is_dir()).unwrap_or(source);
    match &module.source {
        Source::Bundled => BundleIndex::package_folder(&locations.bundle, &module.name),
        Source::Path(path) => built_in(locations.project.join(path)),
        stored => built_in(stored.folder_in(&locations.store()).unwrap_or_else(|| locations.store())),
    }
}

fn read_manifest(folder: &Path) -> Result<Manifest> {
    let file = folder.join(Manifest::FILE);
    let text = fs::read_to_string(&file).within(file.display())?;
    Manifest::parse(&text).map_err(Error::invalid).within(file.display())
}
