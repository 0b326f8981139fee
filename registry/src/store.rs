//! The per-user store: unpacked packages, each in a folder named by its hash.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use mortise_manifest::Manifest;
use mortise_runtime::{Context, Error, Result};
use tempfile::TempDir;

use crate::archive::{Checked, MANIFEST_LIMIT};
use crate::package::parse_manifest;
use crate::signing::Signature;
use crate::{Package, disk};

/// Where downloads and unpacking happen. It is inside the store, so that a rename finishes them.
const WORK_FOLDER: &str = ".work";
const SIGNATURES_FOLDER: &str = "signatures";
pub(crate) const NO_ROOM: &str =
    "check that the disk has room and the folder is writable, or set MORTISE_HOME to another";

/// The store. A package appears in it whole, by a rename, and is replaced only if it is damaged, so
/// any number of programs may use one store at once.
#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
}

/// A folder for work in progress. If its program is killed, a later one removes it.
pub(crate) struct Scratch {
    folder: TempDir,
    _in_use: File,
}

impl Scratch {
    pub fn join(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

/// A package file whose listing, manifest and signature are good. Nothing is unpacked yet.
pub(crate) struct Sealed {
    archive: Checked,
    pub manifest: Manifest,
    pub hash: String,
    pub signature: Option<Signature>,
}

impl Sealed {
    pub fn open(file: &Path) -> Result<Self> {
        let mut archive = Checked::open(file)?;
        let text = disk::into_text(archive.read(Manifest::FILE, MANIFEST_LIMIT)?).within(Manifest::FILE)?;
        let (manifest, hash) = (parse_manifest(&text).within(Manifest::FILE)?, disk::sha256(text.as_bytes()));
        let signed = archive.has(Signature::FILE).then(|| archive.read(Signature::FILE, 1024)).transpose()?;
        let signature = signed.map(|bytes| Signature::verified(&bytes, &hash)).transpose()?;
        Ok(Self { archive, manifest, hash, signature })
    }

    /// Unpacks into the new `folder`, and checks that the manifest vouches for every file.
    pub fn unpack(&mut self, folder: &Path) -> Result<Package> {
        self.archive.unpack(folder)?;
        if self.signature.is_some() {
            fs::remove_file(folder.join(Signature::FILE))?;
        }
        let package = Package::open(folder)?;
        package.verify()?;
        let listed = package.file_names();
        match disk::files_below(folder)?.into_iter().find(|(name, _)| !listed.contains(name)) {
            Some((name, _)) => Err(Error::invalid(format!("its entry `{name}` is not listed in its manifest"))),
            None => Ok(package),
        }
    }
}

impl Store {
    /// The store in `folder`, which is made when first needed.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// The store's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The package with this hash, if it is installed and looks whole. This is quick: of the
    /// artifacts, only the sizes are checked, and the kernel hashes each before loading it.
    pub fn get(&self, hash: &str) -> Result<Option<Package>> {
        let package = disk::is_sha256(hash).then(|| Package::open(&self.folder.join(hash)).ok()).flatten();
        Ok(package.filter(|package| package.hash == hash && package.looks_whole()))
    }

    /// Hashes every file of an installed package and removes the package if one is wrong, so that
    /// the next install replaces it. Says whether it did.
    pub fn evict_if_damaged(&self, hash: &str) -> Result<bool> {
        let is_damaged = || {
            let is_good = |package: Package| package.verify().is_ok();
            disk::is_sha256(hash)
                && self.folder.join(hash).exists()
                && !self.get(hash).ok().flatten().is_some_and(is_good)
        };
        if !is_damaged() {
            return Ok(false);
        }
        let scratch = self.scratch()?;
        let _turn = self.turn()?;
        let evict = is_damaged();
        if evict {
            self.writing(fs::rename(self.folder.join(hash), scratch.join("damaged")))?;
        }
        Ok(evict)
    }

    /// Whether the holder of `key` signed `package`. The kept signature is checked afresh.
    pub fn is_signed_by(&self, package: &Package, key: &str) -> bool {
        let kept = disk::is_sha256(key).then(|| fs::read(self.signature_file(&package.hash, key)).ok()).flatten();
        kept.is_some_and(|bytes| Signature::verified(&bytes, &package.hash).is_ok_and(|good| good.key == key))
    }

    /// Unpacks and verifies a package file, unless its package is installed already and whole.
    pub fn install(&self, file: &Path) -> Result<Package> {
        Sealed::open(file).and_then(|sealed| self.admit(sealed)).map_err(|error| {
            disk::or_hint(error.within(file.display()), "get a good copy of the package from its author")
        })
    }

    pub(crate) fn admit(&self, mut sealed: Sealed) -> Result<Package> {
        let folder = self.folder.join(&sealed.hash);
        if self.get(&sealed.hash)?.is_none() {
            let scratch = self.scratch()?;
            sealed.unpack(&scratch.join("package"))?;
            self.put_in_place(&scratch, "package", &folder, || matches!(self.get(&sealed.hash), Ok(Some(_))))?;
        }
        if let Some(signature) = &sealed.signature {
            let file = self.signature_file(&sealed.hash, &signature.key);
            disk::write_if_changed(&file, signature.to_string().as_bytes()).with_hint(NO_ROOM)?;
        }
        Ok(Package { folder, manifest: sealed.manifest, hash: sealed.hash })
    }

    /// Moves the folder `name` of `scratch` to `place`, instead of a damaged one. If another program
    /// got there first, `is_whole` says so, and its copy serves.
    pub(crate) fn put_in_place(
        &self,
        scratch: &Scratch,
        name: &str,
        place: &Path,
        is_whole: impl Fn() -> bool,
    ) -> Result<()> {
        let _turn = self.turn()?;
        if is_whole() {
            return Ok(());
        }
        if place.exists() {
            self.writing(fs::rename(place, scratch.join("damaged")))?;
        }
        self.writing(fs::rename(scratch.join(name), place))
    }

    /// A new scratch folder. When no program has one, those that killed programs left are removed.
    pub(crate) fn scratch(&self) -> Result<Scratch> {
        let work = self.folder.join(WORK_FOLDER);
        let make = || {
            let in_use = disk::lock_file(&work.join("in-use.lock"))?;
            if in_use.try_lock().is_ok() {
                for left in fs::read_dir(&work)?.flatten().map(|entry| entry.path()).filter(|path| path.is_dir()) {
                    // What cannot go now is tried again next time.
                    let _ = fs::remove_dir_all(left);
                }
                in_use.unlock()?;
            }
            // Where there are no locks, nothing is ever swept, so none is needed.
            let _ = in_use.lock_shared();
            Ok(Scratch { folder: tempfile::tempdir_in(&work)?, _in_use: in_use })
        };
        self.writing(make())
    }

    /// Held while a package's folder is checked and replaced, so that a good copy is never moved.
    fn turn(&self) -> Result<File> {
        let file = self.writing(disk::lock_file(&self.folder.join(WORK_FOLDER).join("turn.lock")))?;
        // Without locks, renames still keep every folder whole.
        let _ = file.lock();
        Ok(file)
    }

    pub(crate) fn writing<T>(&self, result: io::Result<T>) -> Result<T> {
        result.within(format_args!("cannot write to the store in {}", self.folder.display())).with_hint(NO_ROOM)
    }

    fn signature_file(&self, hash: &str, key: &str) -> PathBuf {
        self.folder.join(SIGNATURES_FOLDER).join(format!("{hash}.{key}"))
    }
}
