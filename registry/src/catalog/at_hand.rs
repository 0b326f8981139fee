//! Modules whose version is not up for choice: those from the bundle, a path, a file or git, and pinned ones.

use std::rc::Rc;

use mortise_manifest::{COMPONENT_TARGET, LockedModule, ModuleName, Placement, Source};
use mortise_runtime::{Context, Error, Result};

use super::{Candidate, Catalog};
use crate::resolve::Demands;
use crate::sources::git;
use crate::{Origin, Package, support};

impl Catalog<'_> {
    /// None for a module that is unknown, or is in a registry and has no pin that still applies.
    pub(super) fn at_hand(&self, name: &ModuleName) -> Result<Option<Rc<Candidate>>> {
        if let Some(known) = self.at_hand.borrow().get(name) {
            return Ok(known.clone());
        }
        let found = self.find(name).within(format_args!("`{name}`"))?;
        let candidate = found.map(|(package, source)| self.candidate(name, package, source)).transpose()?.map(Rc::new);
        self.at_hand.borrow_mut().insert(name.clone(), candidate.clone());
        Ok(candidate)
    }

    pub(super) fn candidate(&self, name: &ModuleName, package: Package, source: Source) -> Result<Candidate> {
        let manifest = &package.manifest;
        let version = manifest.version.clone();
        if manifest.name != *name {
            let (folder, actual) = (package.folder.display(), &manifest.name);
            return Err(Error::invalid(format!("mortise.toml asks for `{name}`, but {folder} holds `{actual}`"))
                .with_hint(format!("list it as \"{actual}\", or point the entry at the right package")));
        }
        if let Some(reason) = support::other_mortise(&manifest.mortise) {
            return Err(Error::unsupported(format!("`{name}` {version} {reason}"))
                .with_hint("install that Mortise, or use another version of the module"));
        }
        // Which builds a source folder holds differs from one machine to the next.
        let may_fall_back = source.hash().is_some() || manifest.artifacts.len() == 1;
        let may_be_sandboxed = may_fall_back && manifest.artifacts.contains_key(COMPONENT_TARGET);
        let demands = self.demands(name, &manifest.dependencies, &manifest.slots, may_be_sandboxed)?;
        Ok(Candidate { version, source, demands, package: Some(package) })
    }

    fn origin(&self, name: &ModuleName) -> &Origin {
        self.project.modules.get(name).map_or(&Origin::Bundle, |wanted| &wanted.origin)
    }

    fn find(&self, name: &ModuleName) -> Result<Option<(Package, Source)>> {
        if let Some(opened) = self.opened.borrow_mut().remove(name) {
            return Ok(Some(opened));
        }
        Ok(match self.origin(name) {
            Origin::Bundle | Origin::Registry(_) => match self.registry(name)? {
                Some(registry) => self.pinned_release(name, &registry)?,
                None => self.bundled(name)?.map(|package| (package, Source::Bundled)),
            },
            Origin::Path(path) => {
                Some((Package::open_path(&self.project.folder.join(path))?, Source::Path(path.clone())))
            }
            Origin::File(file) => {
                let package = self.unpacked(name, file)?;
                let source = Source::Package { file: file.clone(), hash: package.hash.clone() };
                Some((package, source))
            }
            Origin::Git { url, rev, folder } => Some(self.checked_out(name, url, rev, folder)?),
        })
    }

    /// Built-in modules have their Mortise's version, so a pin that differs was made by another Mortise.
    fn bundled(&self, name: &ModuleName) -> Result<Option<Package>> {
        let pin = self.pinned(name).filter(|locked| locked.source == Source::Bundled).map(|locked| &locked.version);
        match (self.planner.bundle.package(name)?, pin) {
            (Some(Package { manifest, .. }), Some(pin)) if manifest.version != *pin => {
                let message = format!("mortise.lock pins {pin}, and this Mortise comes with {}", manifest.version);
                Err(Error::unsupported(message).with_hint(format!(
                    "install Mortise {pin}, or move the whole team to this one with `mortise update`"
                )))
            }
            (package, _) => Ok(package),
        }
    }

    /// The package of a package file, in the store. A version's content may never change.
    fn unpacked(&self, name: &ModuleName, file: &str) -> Result<Package> {
        let (path, store) = (self.project.folder.join(file), self.planner.store);
        let pin = self.locked(name).and_then(|locked| match &locked.source {
            Source::Package { file, hash } => Some((&locked.version, file, hash)),
            _ => None,
        });
        if !path.is_file() {
            let pinned = pin.filter(|(_, locked_file, _)| *locked_file == file);
            let installed = pinned.map(|(.., hash)| store.get(hash)).transpose()?.flatten();
            return installed.ok_or_else(|| {
                Error::not_found(format!("there is no package file {}", path.display()))
                    .with_hint("put the file there, or correct its `file` in mortise.toml")
            });
        }
        let package = store.install(&path)?;
        match pin {
            Some((version, _, hash)) if *version == package.manifest.version && *hash != package.hash => {
                Err(Error::invalid(format!("{} is not the {version} that mortise.lock pins", path.display())).with_hint(
                    "put the original file back; or, if you trust this one, delete the module's entry from mortise.lock",
                ))
            }
            _ => Ok(package),
        }
    }

    fn checked_out(
        &self,
        name: &ModuleName,
        url: &str,
        rev: &Option<String>,
        folder: &str,
    ) -> Result<(Package, Source)> {
        let (base, access) = (&self.project.folder, &self.planner.access);
        let commit = match self.pinned(name).map(|locked| &locked.source) {
            Some(Source::Git { url: its_url, rev: its_rev, commit, .. }) if its_url == url && its_rev == rev => {
                commit.clone()
            }
            _ => git::resolve(url, rev.as_deref(), base, access)?,
        };
        let checkout = git::checkout(url, &commit, base, self.planner.store, access)?;
        let package = Package::open_path(&checkout.join(folder))
            .with_hint("set `folder` in its entry to the module's folder in the repository")?;
        Ok((package, Source::Git { url: url.to_owned(), rev: rev.clone(), commit, folder: folder.to_owned() }))
    }

    /// The placement that a module loads others with. Its package is kept, so as not to be read again.
    fn loads(&self, name: &ModuleName) -> Option<Placement> {
        if let Some(known) = self.at_hand.borrow().get(name) {
            return known.as_ref()?.package.as_ref()?.manifest.loads;
        }
        let found = self.find(name).ok()??;
        let loads = found.0.manifest.loads;
        self.opened.borrow_mut().insert(name.clone(), found);
        loads
    }

    /// The module that loads others with this placement: one that the project brings, else a bundled one.
    pub(super) fn loader(&self, name: &ModuleName, placement: Placement) -> Result<ModuleName> {
        if let Some((_, known)) = self.loaders.borrow().iter().find(|(loads, _)| *loads == placement) {
            return Ok(known.clone());
        }
        let bundle = self.planner.bundle;
        let loads = |package: Option<Package>| package.is_some_and(|package| package.manifest.loads == Some(placement));
        let brought = self.project.modules.iter().filter(|(_, wanted)| wanted.origin != Origin::Bundle);
        let loader = (brought.map(|(name, _)| name))
            .find(|name| self.loads(name) == Some(placement))
            .or_else(|| bundle.names().find(|name| loads(bundle.package(name).ok().flatten())));
        let loader = loader.cloned().ok_or_else(|| {
            Error::unavailable(format!("`{name}` is to run as a {placement}, but this Mortise has no loader for that"))
                .with_hint("give it another `placement` in mortise.toml")
        })?;
        self.loaders.borrow_mut().push((placement, loader.clone()));
        Ok(loader)
    }

    /// Makes a candidate from the lock alone, if the project still takes the module from the same place.
    pub(super) fn keep_as_locked(&self, name: &ModuleName) -> Option<Rc<Candidate>> {
        let LockedModule { version, source, .. } = self.locked(name)?.clone();
        let is_from_there = match (&source, self.origin(name), self.registry(name).ok()?) {
            (Source::Registry(pin), _, Some(registry)) => pin.address == registry.address(),
            (Source::Bundled, Origin::Bundle, None) => true,
            (Source::Path(locked), Origin::Path(wanted), _)
            | (Source::Package { file: locked, .. }, Origin::File(wanted), _) => locked == wanted,
            (Source::Git { url, rev, folder, .. }, origin, _) => {
                *origin == Origin::Git { url: url.clone(), rev: rev.clone(), folder: folder.clone() }
            }
            _ => false,
        };
        // Its dependencies are unknown, so all that may be one is kept.
        let unlisted =
            self.lock?.modules.iter().filter(|other| other.optional && !self.project.modules.contains_key(&other.name));
        let demands =
            Demands { modules: unlisted.map(|other| (other.name.clone(), None)).collect(), ..Demands::default() };
        let candidate = is_from_there.then(|| Rc::new(Candidate { version, source, demands, package: None }))?;
        self.at_hand.borrow_mut().insert(name.clone(), Some(candidate.clone()));
        Some(candidate)
    }
}
