//! The per-user store: unpacked packages, each in a folder named by its hash.

use std::fs;
use std::path::{Path, PathBuf};

use mortise_manifest::Manifest;
use mortise_runtime::{Context, Error, Result};

use crate::archive::{Checked, MANIFEST_LIMIT};
use crate::package::parse_manifest;
use crate::{Package, disk};

/// The store. A package appears in it whole, by a rename, and is never changed after, so any number
/// of programs may use one store at once.
#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// The store in `folder`, which is made when first needed.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// The package with this hash, if it is installed.
    pub fn get(&self, hash: &str) -> Result<Option<Package>> {
        let folder = self.folder.join(hash);
        if !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) || hash.is_empty() || !folder.exists() {
            return Ok(None);
        }
        match Package::open(&folder) {
            Ok(package) if package.hash == hash => Ok(Some(package)),
            _ => Err(Error::invalid(format!("the installed package in {} was altered", folder.display()))
                .with_hint("delete that folder, and it will be unpacked again")),
        }
    }

    /// Unpacks and verifies a package file, unless its package is installed already.
    pub fn install(&self, file: &Path) -> Result<Package> {
        let refused = |error: Error| {
            let error = error.within(file.display());
            if error.hint.is_empty() {
                error.with_hint("get a good copy of the package from its author")
            } else {
                error
            }
        };
        let (mut archive, hash) = identify(file).map_err(refused)?;
        if let Some(package) = self.get(&hash)? {
            return Ok(package);
        }
        let staging = fs::create_dir_all(&self.folder)
            .and_then(|()| tempfile::Builder::new().prefix(".unpacking-").tempdir_in(&self.folder))
            .within(format_args!("cannot write to the store in {}", self.folder.display()))
            .with_hint("make that folder writable, or set MORTISE_HOME to another")?;
        archive.unpack(staging.path()).and_then(|()| Package::open(staging.path())?.verify()).map_err(refused)?;

        // Renaming fails if another program got there first, and then its copy serves.
        let renamed = fs::rename(staging.path(), self.folder.join(&hash));
        match self.get(&hash)? {
            Some(package) => Ok(package),
            None => Err(renamed.map_or_else(Error::from, |()| Error::failed("it vanished once unpacked")))
                .within(format_args!("cannot install {} in {}", file.display(), self.folder.display())),
        }
    }
}

/// Opens a package file, and gives the hash of its manifest once that is known to be good.
fn identify(file: &Path) -> Result<(Checked, String)> {
    let mut archive = Checked::open(file)?;
    let text = disk::into_text(archive.read(Manifest::FILE, MANIFEST_LIMIT)?).within(Manifest::FILE)?;
    parse_manifest(&text).within(Manifest::FILE)?;
    Ok((archive, disk::sha256(text.as_bytes())))
}
