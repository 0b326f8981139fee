//! Putting a signed package into a registry, for good.

mod compatibility;

use std::fs;
use std::path::Path;

use mortise_manifest::{Manifest, ModuleName};
use mortise_runtime::{Context, Error, ErrorKind, Result};

pub use self::compatibility::Contract;
use crate::signing::Signature;
use crate::sources::{Entry, Registry, Release};
use crate::store::Sealed;
use crate::{Package, PublisherKey, Store, archive, disk};

/// What to do if the module's latest version was signed by another key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyChange {
    /// Refuse: it is most likely a slip, such as publishing from a new computer.
    Refuse,
    /// Go ahead. Each user will have to accept the new key.
    Allow,
}

/// Signs a package and adds it to a registry as a version that never changes.
///
/// The versions on either side of it are fetched into `store` first, to check that their
/// interfaces and the new one's agree.
pub fn publish(
    package: &Package,
    registry: &Registry,
    key: &PublisherKey,
    store: &Store,
    key_change: KeyChange,
) -> Result<Release> {
    let Manifest { name, version, .. } = &package.manifest;
    if package.manifest.has_code() && package.manifest.artifacts.is_empty() {
        return Err(Error::invalid(format!("{} holds no built code", package.folder.display()))
            .with_hint("build it with `mortise module build`"));
    }
    let own = Contract::of(package)?;
    let scratch = store.scratch()?;
    let file = scratch.join("package.zip");
    write_signed(package, key, &scratch.join(Signature::FILE), &file)?;
    // What users would refuse is refused here, since the version could never be used again.
    let opened = Sealed::open(&file).and_then(|mut sealed| sealed.unpack(&scratch.join("trial")));
    opened.within("the package could not be installed").with_hint("docs/publishing.md lists the limits")?;
    let bytes = fs::read(&file).within(file.display())?;
    let release = Release::of(package, disk::sha256(&bytes), bytes.len() as u64, key.public());

    registry.prepare_to_publish()?;
    let check = |entry: &Entry| check_place(entry, &release, key_change);
    if let Some(entry) = registry.entry(name)? {
        check(&entry).within(registry)?;
        // Yanking is how a mistaken interface is taken back, so a yanked version binds nobody.
        let offered = || entry.releases.iter().filter(|other| !other.yanked);
        let before = || offered().filter(|other| other.version < *version);
        // A pre-release promises nothing, so it is passed over.
        let is_binding = |other: &&Release| other.version.pre.is_empty();
        if let Some(earlier) = before().rfind(is_binding) {
            contract_of(name, earlier, registry, store)?.check_successor(&own)?;
        }
        if let Some(later) = offered().filter(|other| other.version > *version).find(is_binding) {
            own.check_successor(&contract_of(name, later, registry, store)?)?;
        }
    }
    registry.add(name, &release, &bytes, &check)?;
    Ok(release)
}

fn write_signed(package: &Package, key: &PublisherKey, signature: &Path, out: &Path) -> Result<()> {
    disk::write_if_changed(signature, key.sign(&package.hash).to_string().as_bytes())?;
    let signature = archive::Entry { name: Signature::FILE.to_owned(), path: signature.to_owned(), executable: false };
    archive::write(package.entries().with_hint("build the module again")?.into_iter().chain([signature]), out)
}

fn contract_of(
    name: &ModuleName,
    release: &Release,
    registry: &Registry,
    store: &Store,
) -> Result<compatibility::Contract> {
    let package = registry.fetch(name, &release.version, &registry.pin(release), store, &mut |_| Ok(()));
    Contract::of(&package.within("comparing interfaces")?)
}

/// Whether `release` may join the module's others.
fn check_place(entry: &Entry, release: &Release, key_change: KeyChange) -> Result<()> {
    let name = &entry.name;
    if let Some(taken) = entry.release(&release.version) {
        let how =
            if taken.digest == release.digest { "with these very contents" } else { "and a version never changes" };
        return Err(Error::invalid(format!("`{name}` {} is published already, {how}", taken.version))
            .with_hint("raise `version` in module.toml"));
    }
    match entry.releases.iter().max_by_key(|other| &other.version) {
        Some(latest) if latest.key != release.key && key_change == KeyChange::Refuse => {
            let Release { version, key, .. } = latest;
            let message = format!("`{name}` {version} was signed by the key {key}, and yours is {}", release.key);
            Err(Error::new(ErrorKind::Denied, message).with_hint(format!(
                "put that key in {}; or add `--new-key`, and every user will have to accept yours",
                PublisherKey::VARIABLE
            )))
        }
        _ => Ok(()),
    }
}
