//! Publishing to and fetching from real folders, git repositories and web servers on loopback.
//! OCI registries are tested with the program, in `editor-shell/tests/publishing`.

mod git;
mod installing;
mod interfaces;
mod publishing;
mod server;
mod web;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mortise_manifest::ModuleName;
use mortise_registry::archive::Entry;
use mortise_registry::publish::{KeyChange, publish};
use mortise_registry::sources::{Access, Logins, Registry, Release};
use mortise_registry::{Code, Package, PublisherKey, Store};
use mortise_runtime::{Error, Result};
use tempfile::TempDir;

/// A publisher's folders, a registry and a user's home, in one temporary folder.
struct Site(TempDir);

fn tool() -> ModuleName {
    "acme/tool".parse().expect("a name")
}

fn key(seed: u8) -> PublisherKey {
    PublisherKey::from_seed([seed; 32])
}

fn code(target: &str, bytes: impl Into<Vec<u8>>) -> Code {
    Code { target: target.to_owned(), extension: "bin".to_owned(), bytes: bytes.into() }
}

/// Bytes that do not compress.
fn noise(length: usize) -> Vec<u8> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(1), next).map(|state| (state >> 56) as u8).take(length).collect()
}

fn access(home: &Path) -> Access {
    Access { pause: Duration::ZERO, logins: Logins::default(), ..Access::new(home) }
}

impl Site {
    fn new() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder"))
    }

    /// A site whose registry has `acme/tool` 1.0.0, of several chunks and with WIT.
    fn with_tool() -> (Self, Release) {
        let site = Self::new();
        site.write("build/source/wit/tool.wit", "package acme:tool@1.0.0;");
        let package =
            site.build("build", "1.0.0", "description = \"Cuts joints\"", &[code("component", noise(200_000))]);
        let release = site.publish(&package).expect("a release");
        (site, release)
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().expect("a folder")).and_then(|()| fs::write(path, bytes)).expect("a file");
    }

    /// Every file below a folder, if there is one.
    fn files(&self, folder: &str) -> Vec<String> {
        Entry::all_below(&self.path(folder)).unwrap_or_default().into_iter().map(|entry| entry.name).collect()
    }

    /// Builds `acme/tool` from `FOLDER/source` in `FOLDER/package`.
    fn build(&self, folder: &str, version: &str, rest: &str, code: &[Code]) -> Package {
        self.write(
            &format!("{folder}/source/module.toml"),
            format!("name = \"acme/tool\"\nversion = \"{version}\"\n{rest}\n"),
        );
        Package::build(&self.path(folder).join("source"), code, &self.path(folder).join("package")).expect("a package")
    }

    fn access(&self) -> Access {
        access(&self.path("home"))
    }

    fn open(&self, address: &str) -> Registry {
        self.open_with(address, &self.access())
    }

    fn open_with(&self, address: &str, access: &Access) -> Registry {
        Registry::open(address, self.0.path(), access).expect("an address")
    }

    fn publish(&self, package: &Package) -> Result<Release> {
        self.publish_as(package, &key(1), KeyChange::Refuse)
    }

    fn publish_as(&self, package: &Package, key: &PublisherKey, change: KeyChange) -> Result<Release> {
        publish(package, &self.open("registry"), key, &Store::new(self.path("publisher")), change)
    }

    fn store(&self) -> Store {
        Store::new(self.path("home/store"))
    }

    fn fetch(&self, registry: &Registry, release: &Release) -> Result<Package> {
        registry.fetch(&tool(), &release.version, &registry.pin(release), &self.store(), &mut |_| Ok(()))
    }

    /// The files in the user's store, but for its locks.
    fn stored(&self) -> Vec<String> {
        self.files("home/store").into_iter().filter(|name| !name.ends_with(".lock")).collect()
    }

    /// Checks that the store holds the whole package and its signature, and nothing else.
    #[track_caller]
    fn assert_installed(&self, release: &Release) {
        let package = self.store().get(&release.hash).expect("a store").expect("the package");
        package.verify().expect("good files");
        assert!(self.store().is_signed_by(&package, &release.key));
        assert_eq!(self.stored().len(), package.file_names().len() + 1, "{:?}", self.stored());
    }
}

/// Checks that there is an error, with a hint, and that it says each of `parts`.
#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, parts: &[&str]) -> Error {
    let error = result.expect_err("a refusal");
    assert!(!error.hint.is_empty(), "no hint in: {error}");
    for part in parts {
        assert!(error.to_string().contains(part), "no `{part}` in: {error}");
    }
    error
}
