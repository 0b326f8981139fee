//! Where published packages come from: a folder, that folder on a web server, an OCI registry, or git.
//!
//! Nothing that a source sends is trusted. A [`Pin`] names the exact bytes and the key that must have
//! signed them, and [`Registry::fetch`] puts nothing else in the store.

mod credentials;
mod download;
mod folder;
pub mod git;
mod http;
mod index;
mod login;
mod oci;
mod url;
mod web;

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mortise_manifest::{ModuleName, Pin};
use mortise_runtime::{Context, Error, Result};
use semver::Version;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::credentials::Logins;
use self::download::Download;
pub use self::download::{Progress, progress_on_stderr};
pub use self::index::{Entry, Release, Summary};
use crate::store::Sealed;
use crate::{Package, Store, disk};

/// How this user reaches sources.
#[derive(Clone, Debug)]
pub struct Access {
    /// Where the answers of remote registries are kept for use offline.
    pub cache: PathBuf,
    /// Use no network. Folders are read as ever.
    pub offline: bool,
    /// How long a server may be silent before the attempt is given up.
    pub stall: Duration,
    /// The wait before the second attempt. It doubles for each later one.
    pub pause: Duration,
    /// Where credentials are looked for.
    pub logins: Logins,
}

impl Access {
    /// Online, with the environment's credentials and a cache in the per-user folder `home`.
    pub fn new(home: &Path) -> Self {
        Self {
            cache: home.join("cache").join("registries"),
            offline: false,
            stall: Duration::from_secs(20),
            pause: Duration::from_millis(500),
            logins: Logins::of_user(),
        }
    }
}

/// One kind of registry.
trait Backend: Send + Sync {
    fn entry(&self, name: &ModuleName) -> Result<Option<Entry>>;
    fn summaries(&self) -> Result<Vec<Summary>>;
    fn download(&self, name: &ModuleName, download: &mut Download) -> Result<()>;
    /// Adds a release, if `check` passes on the module's entry as it is at the last moment.
    fn add(&self, name: &ModuleName, release: &Release, file: &[u8], check: &EntryCheck) -> Result<()>;
    /// Replaces what is said of a release that exists.
    fn amend(&self, name: &ModuleName, release: &Release) -> Result<()>;
    /// Fails if it can never be published to. A folder is made a registry.
    fn prepare_to_publish(&self) -> Result<()>;
}

type EntryCheck<'a> = dyn Fn(&Entry) -> Result<()> + 'a;

/// A registry of any kind.
pub struct Registry {
    address: String,
    backend: Box<dyn Backend>,
    /// None for a folder, which needs no network.
    cache: Option<PathBuf>,
    offline: bool,
}

impl Registry {
    /// Understands an address: `https://HOST/PATH`, `oci://HOST/PREFIX`, or else a folder, counted
    /// from `base`. Nothing is read yet.
    pub fn open(address: &str, base: &Path, access: &Access) -> Result<Self> {
        let (backend, address): (Box<dyn Backend>, _) = match address.split_once("://") {
            None => (Box::new(folder::Folder(base.join(address))), address),
            Some(("http" | "https", _)) => (Box::new(web::Web::new(address, access)?), address.trim_end_matches('/')),
            Some(("oci", rest)) => (Box::new(oci::Oci::new(rest, access)?), address.trim_end_matches('/')),
            Some((scheme, _)) => {
                return Err(Error::invalid(format!("a registry's address cannot begin with `{scheme}://`"))
                    .with_hint("give a folder's path, https://HOST/PATH or oci://HOST/PREFIX"));
            }
        };
        let cache = address.contains("://").then(|| access.cache.join(&disk::sha256(address.as_bytes())[..32]));
        Ok(Self { address: address.to_owned(), backend, offline: access.offline && cache.is_some(), cache })
    }

    /// Its address, which holds no secret.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// What the registry says of one module, and of no other. None if it has no such module.
    pub fn entry(&self, name: &ModuleName) -> Result<Option<Entry>> {
        let entry = self.remembered(&folder::entry_path(name), &format!("`{name}`"), || self.backend.entry(name))?;
        let is_sound =
            |release: &Release| [&release.hash, &release.digest, &release.key].map(|hex| disk::is_sha256(hex));
        match entry {
            Some(entry) if entry.name != *name || entry.releases.iter().flat_map(is_sound).any(|is| !is) => {
                Err(self.blame(Error::invalid(format!("its entry for `{name}` is damaged")).with_hint(TELL_OWNER)))
            }
            entry => Ok(entry.map(Entry::sorted)),
        }
    }

    /// The modules whose name, description or exports hold every word of `text`, those that match
    /// by name first.
    pub fn search(&self, text: &str) -> Result<Vec<Summary>> {
        let listed = self.remembered(folder::SUMMARIES, "its list of modules", || self.backend.summaries());
        let mut found = match (listed, text.parse()) {
            // Many OCI hosts give no list, but a whole name can still be looked up.
            (Err(error), Ok(name)) => vec![self.entry(&name)?.and_then(|entry| entry.summary()).ok_or(error)?],
            (listed, _) => listed?,
        };
        let text = text.to_lowercase();
        let has_words = |within: &str| text.split_whitespace().all(|word| within.contains(word));
        found.retain(|Summary { name, description, exports, .. }| {
            has_words(&format!("{name} {description} {}", exports.join(" ")).to_lowercase())
        });
        found.sort_by_cached_key(|summary| (!has_words(&summary.name), summary.name.clone()));
        Ok(found)
    }

    /// What a lock records of one of this registry's releases.
    pub fn pin(&self, release: &Release) -> Pin {
        let Release { hash, digest, key, .. } = release.clone();
        Pin { address: self.address.clone(), hash, digest, key }
    }

    /// The pinned package, in the store. It is downloaded unless it is there already, whole and
    /// signed. No index is read, so yanking or moving a tag changes nothing here. An error from
    /// `progress` ends the download.
    pub fn fetch(
        &self,
        name: &ModuleName,
        version: &Version,
        pin: &Pin,
        store: &Store,
        progress: &mut dyn FnMut(Progress) -> Result<()>,
    ) -> Result<Package> {
        let mut fetch = || {
            if let Some(package) = store.get(&pin.hash)?.filter(|package| store.is_signed_by(package, &pin.key)) {
                return check_identity(&package.manifest, name, version).map(|()| package);
            }
            if !disk::is_sha256(&pin.digest) {
                return Err(Error::invalid("its digest is not a SHA-256").with_hint("restore mortise.lock"));
            }
            self.require_network("it is not installed")?;
            let scratch = store.scratch()?;
            let file = scratch.join("package.zip");
            self.backend.download(name, &mut Download { digest: &pin.digest, file: &file, store, progress })?;
            let sealed = Sealed::open(&file)?;
            if sealed.hash != pin.hash {
                return Err(Error::invalid(format!("its manifest's hash is {}, not {}", sealed.hash, pin.hash)));
            }
            check_identity(&sealed.manifest, name, version)?;
            match sealed.signature.as_ref().map(|signature| &signature.key) {
                Some(key) if *key == pin.key => store.admit(sealed),
                Some(key) => Err(Error::invalid(format!("it is signed by the key {key}, not by {}", pin.key))),
                None => Err(Error::invalid("it is not signed")),
            }
        };
        fetch().map_err(|error| disk::or_hint(error, TELL_OWNER)).within(format_args!("`{name}` {version} from {self}"))
    }

    /// Withdraws a version, or offers it again. Says whether that changed anything.
    pub fn set_yanked(&self, name: &ModuleName, version: &Version, yanked: bool) -> Result<bool> {
        self.require_network("it cannot be changed").within(self)?;
        let entry = self.entry(name)?;
        let Some(release) = entry.as_ref().and_then(|entry| entry.release(version)) else {
            let known: Vec<_> =
                entry.iter().flat_map(|entry| &entry.releases).map(|it| it.version.to_string()).collect();
            let hint =
                if known.is_empty() { "check the name".to_owned() } else { format!("it has {}", known.join(", ")) };
            return Err(Error::not_found(format!("{self} has no `{name}` {version}")).with_hint(hint));
        };
        if release.yanked != yanked {
            self.backend.amend(name, &Release { yanked, ..release.clone() }).map_err(|error| self.blame(error))?;
        }
        Ok(release.yanked != yanked)
    }

    pub(crate) fn prepare_to_publish(&self) -> Result<()> {
        self.require_network("it cannot be published to").and_then(|()| self.backend.prepare_to_publish()).within(self)
    }

    pub(crate) fn add(&self, name: &ModuleName, release: &Release, file: &[u8], check: &EntryCheck) -> Result<()> {
        self.backend.add(name, release, file, check).map_err(|error| self.blame(error))
    }

    /// Asks the registry and keeps its answer; offline, gives the kept one.
    fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        path: &str,
        what: &str,
        ask: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let file = self.cache.as_ref().map(|cache| cache.join(path));
        if self.offline {
            let kept = file.and_then(|file| serde_json::from_slice(&std::fs::read(file).ok()?).ok());
            return kept.ok_or_else(|| self.blame(offline(&format!("{what} has not been read on this computer"))));
        }
        let answer = ask().map_err(|error| self.blame(error))?;
        if let Some(file) = file {
            // A cache that cannot be written costs only the offline use of this answer.
            let _ = disk::write_if_changed(&file, &serde_json::to_vec(&answer)?);
        }
        Ok(answer)
    }

    fn require_network(&self, cause: &str) -> Result<()> {
        if self.offline { Err(offline(cause)) } else { Ok(()) }
    }

    fn blame(&self, error: Error) -> Error {
        disk::or_hint(error.within(self), TELL_OWNER)
    }
}

impl fmt::Display for Registry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the registry {}", self.address)
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Registry").field(&self.address).finish()
    }
}

const TELL_OWNER: &str = "check the registry's address; if that is right, tell its owner";

fn offline(cause: &str) -> Error {
    Error::unavailable(format!("{cause}, and the network is not to be used"))
        .with_hint("run it again without `--offline`")
}

fn check_identity(manifest: &mortise_manifest::Manifest, name: &ModuleName, version: &Version) -> Result<()> {
    if (&manifest.name, &manifest.version) == (name, version) {
        return Ok(());
    }
    Err(Error::invalid(format!("the package is really `{}` {}", manifest.name, manifest.version)))
}

/// Parses one of a registry's JSON documents.
fn parse_json<T: DeserializeOwned>(bytes: &[u8], place: impl fmt::Display) -> Result<T> {
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)).within(place)
}
