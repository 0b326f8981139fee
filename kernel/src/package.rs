//! Finding a locked module's package, and checking its files against their hashes.

use std::io::Read;
use std::path::{Path, PathBuf};

use mortise_manifest::{
    Artifact, BundleIndex, COMPONENT_TARGET, Lock, LockedModule, Manifest, NATIVE_TARGET, Placement, Source,
};
use mortise_runtime::{Context, Error, Result};
use sha2::{Digest, Sha256};

use crate::Locations;
use crate::locations::read_parsed;

const REINSTALL: &str = "install Mortise again; in a checkout, run `cargo xtask bundle`";

/// A module's manifest, and what the lock says of it.
#[derive(PartialEq)]
pub(crate) struct Package {
    pub manifest: Manifest,
    pub placement: Placement,
    pub settings: serde_json::Value,
    /// None for a module that is data alone.
    pub code: Option<Code>,
}

/// The artifact that this run uses.
#[derive(PartialEq)]
pub(crate) struct Code {
    /// Where a path package's artifact is copied to be loaded, so that its author may overwrite or
    /// delete the original at any time.
    copy: Option<PathBuf>,
    pub path: PathBuf,
    pub artifact: Artifact,
    /// How to get a good copy.
    pub fix: String,
}

/// Finds the packages of one lock.
pub(crate) struct Finder<'a> {
    lock: &'a Lock,
    locations: &'a Locations,
    bundle: Result<BundleIndex>,
}

impl<'a> Finder<'a> {
    pub fn new(lock: &'a Lock, locations: &'a Locations) -> Self {
        let bundle = read_parsed(&locations.bundle.join(BundleIndex::FILE), BundleIndex::parse, REINSTALL);
        Self { lock, locations, bundle: bundle.map(|(index, _)| index) }
    }

    pub fn find(&self, locked: &LockedModule) -> Result<Package> {
        let (folder, hash, fix) = self.locate(locked)?;
        let file = folder.join(Manifest::FILE);
        let (manifest, text) = read_parsed(&file, Manifest::parse, &fix)?;
        if hash.is_some_and(|hash| hash != hex::encode(Sha256::digest(&text))) {
            return Err(altered(&file, &fix));
        }
        if (&manifest.name, &manifest.version) != (&locked.name, &locked.version) {
            let Manifest { name, version, .. } = &manifest;
            let message =
                format!("the lock has version {}, but {} is `{name}` {version}", locked.version, file.display());
            return Err(Error::invalid(message).with_hint("run `mortise sync` to update the lock"));
        }
        let has = |target| manifest.artifacts.contains_key(target);
        let natural =
            if has(COMPONENT_TARGET) && !has(NATIVE_TARGET) { Placement::Component } else { Placement::Native };
        let placement = locked.placement.unwrap_or(natural);
        if manifest.pinned && placement != Placement::Native {
            let message = format!("it is pinned, so it cannot have the placement `{placement}`");
            return Err(Error::invalid(message).with_hint("remove its `placement` from mortise.toml"));
        }
        let copies = matches!(locked.source, Source::Path(_)).then(|| self.locations.home.join("cache").join("builds"));
        let code = manifest.has_code().then(|| Code::choose(&manifest, placement, &folder, copies, fix)).transpose()?;
        let settings = serde_json::to_value(self.lock.settings.get(&locked.name).cloned().unwrap_or_default())?;
        Ok(Package { manifest, placement, settings, code })
    }

    /// The package's folder, the hash that its manifest must have, and how to get a good copy.
    fn locate(&self, locked: &'a LockedModule) -> Result<(PathBuf, Option<&str>, String)> {
        Ok(match &locked.source {
            Source::Bundled => {
                let index = self.bundle.as_ref().map_err(Clone::clone)?;
                let entry = index.modules.get(&locked.name).ok_or_else(|| {
                    Error::not_found(format!("it is not among the modules in {}", self.locations.bundle.display()))
                        .with_hint("remove it from mortise.toml, or use the Mortise that the project was made with")
                })?;
                (BundleIndex::package_folder(&self.locations.bundle, &locked.name), Some(&entry.hash), REINSTALL.into())
            }
            Source::Path(path) => {
                let folder = self.locations.project.join(path);
                let fix = format!("build the module in {}, or correct its `path` in mortise.toml", folder.display());
                (built_in(folder), None, fix)
            }
            stored @ (Source::Package { .. } | Source::Registry(_) | Source::Git { .. }) => {
                let folder = stored.folder_in(&self.locations.store()).ok_or_else(|| {
                    Error::invalid("what the lock pins it to is not a hash").with_hint("run `mortise sync`")
                })?;
                let fix = format!("delete {} if it is there, and run `mortise sync`", folder.display());
                (if stored.hash().is_some() { folder } else { built_in(folder) }, stored.hash(), fix)
            }
        })
    }
}

impl Package {
    pub fn code(&self) -> Result<&Code> {
        self.code.as_ref().ok_or_else(|| Error::unsupported("it has no code"))
    }
}

impl Code {
    /// Picks the artifact and checks that it is there. Hashing waits until the module is needed.
    fn choose(
        manifest: &Manifest,
        placement: Placement,
        folder: &Path,
        copies: Option<PathBuf>,
        fix: String,
    ) -> Result<Self> {
        let target = if placement == Placement::Component { COMPONENT_TARGET } else { NATIVE_TARGET };
        let Some(artifact) = manifest.artifacts.get(target).cloned() else {
            return Err(
                Error::not_found(format!("{} has no code built for `{target}`", folder.display())).with_hint(fix)
            );
        };
        let path = folder.join(&artifact.file);
        let size = std::fs::metadata(&path).within(path.display()).with_hint(&fix)?.len();
        if size != artifact.size {
            let cause = if size < artifact.size { "is truncated" } else { "was altered" };
            let message = format!("{} {cause}: it has {size} bytes instead of {}", path.display(), artifact.size);
            return Err(Error::invalid(message).with_hint(fix));
        }
        Ok(Self { copy: copies.map(|folder| folder.join(&artifact.file)), path, artifact, fix })
    }

    /// The file to load, once its hash is checked. Opening a library runs its code, so this comes first.
    pub fn verified(&self) -> Result<&Path> {
        let check = |file: &Path| match hash_file(file).within(self.path.display()).with_hint(&self.fix)? {
            hash if hash == self.artifact.sha256 => Ok(()),
            _ => Err(altered(&self.path, &self.fix)),
        };
        let Some(copy) = &self.copy else { return check(&self.path).map(|()| &*self.path) };
        if check(copy).is_err() {
            let folder = copy.parent().unwrap_or(copy);
            let unwritable =
                |error| Error::from(error).within(folder.display()).with_hint("set MORTISE_HOME to a writable folder");
            let temporary = std::fs::create_dir_all(folder)
                .and_then(|()| tempfile::NamedTempFile::new_in(folder))
                .map_err(unwritable)?;
            std::fs::copy(&self.path, &temporary).within(self.path.display()).with_hint(&self.fix)?;
            check(temporary.path())?;
            temporary.persist(copy).map_err(|failure| unwritable(failure.error))?;
        }
        Ok(copy)
    }
}

/// The manifests of the bundle's modules, as far as they can be read.
pub(crate) fn bundled_manifests(bundle: &Path) -> impl Iterator<Item = Manifest> {
    let index = read_parsed(&bundle.join(BundleIndex::FILE), BundleIndex::parse, REINSTALL);
    let names = index.into_iter().flat_map(|(index, _)| index.modules.into_keys());
    let files = names.map(|name| BundleIndex::package_folder(bundle, &name).join(Manifest::FILE));
    files.filter_map(|file| Some(read_parsed(&file, Manifest::parse, REINSTALL).ok()?.0))
}

/// The package built in a source folder, or else the folder itself.
fn built_in(folder: PathBuf) -> PathBuf {
    let built = folder.join(Manifest::BUILT_FOLDER);
    if built.join(Manifest::FILE).is_file() { built } else { folder }
}

fn hash_file(path: &Path) -> std::io::Result<String> {
    let (mut file, mut hasher, mut chunk) = (std::fs::File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut chunk)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            count => hasher.update(&chunk[..count]),
        }
    }
}

fn altered(file: &Path, fix: &str) -> Error {
    Error::invalid(format!("{} was altered: its SHA-256 is not the one recorded for it", file.display())).with_hint(fix)
}
