//! A project of probes, each of which a test may alter before starting it.

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use mortise_kernel::{Kernel, Locations, Options};
use mortise_manifest::{Artifact, COMPONENT_TARGET, Import, Lock, Manifest, NATIVE_TARGET, Placement, Take};
use mortise_sdk::api::monitor::{Monitor, State};
use mortise_sdk::{Error, Result};
use mortise_testing::{Rig, RigBuilder};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::wit::probe::Probe;

pub const PLACEMENTS: [Placement; 3] = [Placement::Native, Placement::Component, Placement::Process];

pub struct Project {
    folder: TempDir,
    pub rig: RigBuilder,
}

impl Project {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().expect("a temporary folder"), rig: Rig::builder() }
    }

    /// Adds the probe as `test/NAME`.
    pub fn probe(self, name: &str, placement: Placement) -> Self {
        self.altered(name, placement, |_| {})
    }

    /// The same, with a change to its manifest.
    pub fn altered(mut self, name: &str, placement: Placement, change: impl FnOnce(&mut Manifest)) -> Self {
        let built = Path::new(env!("CARGO_MANIFEST_DIR")).join("../sdk/fixtures/probe").join(Manifest::BUILT_FOLDER);
        let mut manifest = read_manifest(&built);
        std::fs::create_dir(self.package(name)).expect("a new folder");
        for artifact in manifest.artifacts.values() {
            std::fs::copy(built.join(&artifact.file), self.package(name).join(&artifact.file)).expect("an artifact");
        }
        manifest.name = format!("test/{name}").parse().expect("a module name");
        change(&mut manifest);
        self.write_manifest(name, &manifest);
        self.rig = self.rig.clone().path_module(self.package(name)).placement(&manifest.name, placement);
        self
    }

    pub fn with(mut self, change: impl FnOnce(RigBuilder) -> RigBuilder) -> Self {
        self.rig = change(self.rig);
        self
    }

    pub fn package(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn library(&self, name: &str) -> PathBuf {
        self.package(name).join(&read_manifest(&self.package(name)).artifacts[NATIVE_TARGET].file)
    }

    /// Changes an artifact's bytes and records their new hash, as if it had been built so. As a real
    /// build does, it deletes the old file.
    pub fn rebuild(&self, name: &str, placement: Placement, change: impl FnOnce(&mut Vec<u8>)) {
        let mut manifest = read_manifest(&self.package(name));
        let target = if placement == Placement::Component { COMPONENT_TARGET } else { NATIVE_TARGET };
        let artifact = manifest.artifacts.get_mut(target).expect("an artifact for the placement");
        let old = self.package(name).join(&artifact.file);
        let mut bytes = std::fs::read(&old).expect("the artifact");
        change(&mut bytes);
        let hash = hex::encode(Sha256::digest(&bytes));
        *artifact =
            Artifact { file: artifact.file.replace(&artifact.sha256, &hash), size: bytes.len() as u64, sha256: hash };
        std::fs::remove_file(old).expect("a writable package");
        std::fs::write(self.package(name).join(&artifact.file), bytes).expect("a writable package");
        self.write_manifest(name, &manifest);
    }

    fn write_manifest(&self, name: &str, manifest: &Manifest) {
        let text = toml::to_string(manifest).expect("a printable manifest");
        std::fs::write(self.package(name).join(Manifest::FILE), text).expect("a writable package");
    }

    pub fn locations(&self) -> Locations {
        Locations {
            project: self.folder.path().to_owned(),
            bundle: mortise_testing::bundle(),
            home: self.package("home"),
        }
    }

    pub fn lock(&self) -> Lock {
        self.rig.lock(&mortise_testing::bundle()).expect("a lock")
    }

    pub fn start(&self) -> Result<Kernel> {
        Kernel::start(&self.lock(), &self.locations(), &Options::default())
    }
}

fn read_manifest(folder: &Path) -> Manifest {
    let text =
        std::fs::read_to_string(folder.join(Manifest::FILE)).expect("the fixture is built by `cargo xtask test`");
    Manifest::parse(&text).expect("a valid manifest")
}

/// Makes a manifest import an interface.
pub fn import(manifest: &mut Manifest, interface: &str, take: Take) {
    let version = "1.0".to_owned().try_into().expect("a version");
    manifest.imports.insert(interface.to_owned(), Import { version, take });
}

pub fn probe(kernel: &Kernel, name: &str) -> Probe {
    kernel.import_all::<Probe>().and_then(|all| all.of(&format!("test/{name}"))).expect("a probe of that name")
}

pub fn state(kernel: &Kernel, name: &str) -> State {
    let statuses = kernel.import::<Monitor>().and_then(|monitor| monitor.statuses()).expect("the statuses");
    statuses.iter().find(|status| status.module == format!("test/{name}")).expect("a module of that name").state
}

/// Asserts that the result is an error which offers a fix and says each of these.
#[track_caller]
pub fn fails<T>(result: Result<T>, parts: &[impl AsRef<str> + Debug]) -> Error {
    let Err(error) = result else { panic!("expected an error that says {parts:?}") };
    assert!(parts.iter().all(|part| error.to_string().contains(part.as_ref())), "expected {parts:?} in: {error}");
    assert!(!error.hint.is_empty(), "no fix is offered for: {error}");
    error
}

/// Replaces every occurrence of some text in a file's bytes with text of the same length.
pub fn patch(bytes: &mut [u8], from: &str, to: &str) {
    let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(from.as_bytes())).collect();
    assert!(!places.is_empty(), "`{from}` is not in the file");
    places.into_iter().for_each(|at| bytes[at..at + from.len()].copy_from_slice(to.as_bytes()));
}

/// A caller that was built against another version of the probe's interface.
macro_rules! caller {
    ($name:ident, $minor:literal, $($function:literal: $fingerprint:expr),*) => {
        #[derive(Clone, Copy)]
        struct $name(mortise_runtime::Link);

        impl mortise_runtime::Client for $name {
            const INTERFACE: &'static mortise_runtime::Interface = &mortise_runtime::Interface {
                name: "fixture:probe",
                major: 1,
                minor: $minor,
                functions: &[$(mortise_runtime::Function { name: $function, fingerprint: $fingerprint, since: 0 }),*],
            };

            fn from_link(link: mortise_runtime::Link) -> Self {
                Self(link)
            }
        }
    };
}
pub(crate) use caller;
