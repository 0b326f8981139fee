//! Finding the packages that a project's modules could come from.

use std::collections::{BTreeMap, BTreeSet};

use mortise_manifest::{COMPONENT_TARGET, Lock, LockedModule, Manifest, ModuleName, Placement, Source};
use mortise_runtime::{Context, Error, Result};
use semver::Version;

use crate::resolve::{Releases, Requirements};
use crate::{Bundle, Origin, Package, Project, Store, Wanted};

/// The package that a name stands for in this project.
pub struct Candidate {
    pub version: Version,
    pub source: Source,
    /// Its dependencies, and its loader if it needs one.
    pub requirements: Requirements,
    /// None for an optional module that is locked but cannot be read at present.
    pub package: Option<Package>,
}

/// A candidate for every module that the project wants or that those depend on.
#[derive(Default)]
pub struct Catalog {
    pub candidates: BTreeMap<ModuleName, Candidate>,
    /// What the project asks for, less the optional modules that were left out.
    pub wanted: Requirements,
    /// Why each of those was left out.
    pub left_out: Vec<Error>,
}

impl Catalog {
    /// The candidates as the resolver sees them.
    pub fn releases(&self) -> Releases {
        let release = |candidate: &Candidate| [(candidate.version.clone(), candidate.requirements.clone())].into();
        self.candidates.iter().map(|(name, candidate)| (name.clone(), release(candidate))).collect()
    }

    /// `roots` and everything that they depend on.
    pub fn closure<'a>(&'a self, roots: impl Iterator<Item = &'a ModuleName>) -> BTreeSet<&'a ModuleName> {
        let (mut reached, mut pending) = (BTreeSet::new(), roots.collect::<Vec<_>>());
        while let Some(name) = pending.pop() {
            if reached.insert(name) {
                pending.extend(self.candidates.get(name).into_iter().flat_map(|found| found.requirements.keys()));
            }
        }
        reached
    }
}

/// Everywhere that packages come from. A name has one source: the `path` or `file` that the project
/// gives it, else the bundle. No package can redirect a name, least of all a `mortise/` one.
pub struct Sources<'a> {
    pub project: &'a Project,
    pub bundle: &'a Bundle,
    pub store: &'a Store,
    pub lock: Option<&'a Lock>,
}

impl Sources<'_> {
    /// Reads the manifests that the project reaches, and no others.
    pub fn catalog(&self) -> Result<Catalog> {
        let mut catalog = Catalog::default();
        let (optional, required): (Vec<_>, Vec<_>) =
            self.project.modules.iter().partition(|(_, wanted)| wanted.optional);
        for (name, wanted) in required.into_iter().chain(optional) {
            match self.gather(name, &catalog.candidates, wanted.optional) {
                Ok(found) => catalog.candidates.extend(found),
                Err(error) if wanted.optional => {
                    catalog.left_out.push(error.within(format_args!("the optional `{name}` is left out")));
                    continue;
                }
                Err(error) => return Err(error),
            }
            catalog.wanted.insert(name.clone(), wanted.version.clone());
        }
        Ok(catalog)
    }

    /// The candidates, beyond those `known`, for `root` and all that it depends on.
    fn gather(
        &self,
        root: &ModuleName,
        known: &BTreeMap<ModuleName, Candidate>,
        optional: bool,
    ) -> Result<BTreeMap<ModuleName, Candidate>> {
        let mut found = BTreeMap::new();
        let mut pending = vec![(root.clone(), Project::FILE.to_owned())];
        while let Some((name, asker)) = pending.pop() {
            if known.contains_key(&name) || found.contains_key(&name) {
                continue;
            }
            let candidate = match self.candidate(&name, &asker) {
                // A lock is shared, so one machine's broken optional module stays in it. The kernel reports it.
                Err(error) if optional => self.as_locked(&name).ok_or(error)?,
                result => result?,
            };
            pending.extend(candidate.requirements.keys().map(|needed| (needed.clone(), format!("`{name}`"))));
            found.insert(name, candidate);
        }
        Ok(found)
    }

    fn candidate(&self, name: &ModuleName, asker: &str) -> Result<Candidate> {
        let wanted = self.project.modules.get(name).cloned().unwrap_or_default();
        let found = self.find(name, &wanted.origin).within(format_args!("`{name}`"))?;
        let (package, source) = found.ok_or_else(|| self.unknown(name, asker))?;
        let manifest = &package.manifest;
        if manifest.name != *name {
            let (folder, actual) = (package.folder.display(), &manifest.name);
            return Err(Error::invalid(format!("mortise.toml asks for `{name}`, but {folder} holds `{actual}`"))
                .with_hint(format!("list it as \"{actual}\", or point the entry at the right package")));
        }
        let mut requirements: Requirements =
            manifest.dependencies.iter().map(|(name, range)| (name.clone(), Some(range.clone()))).collect();
        if let Some(placement) = foreign_placement(&wanted, manifest) {
            requirements.entry(self.loader(name, placement)?).or_default();
        }
        Ok(Candidate { version: manifest.version.clone(), source, requirements, package: Some(package) })
    }

    fn find(&self, name: &ModuleName, origin: &Origin) -> Result<Option<(Package, Source)>> {
        Ok(match origin {
            Origin::Bundle => self.bundle.package(name)?.map(|package| (package, Source::Bundled)),
            Origin::Path(path) => {
                Some((Package::open_path(&self.project.folder.join(path))?, Source::Path(path.clone())))
            }
            Origin::File(file) => {
                let package = self.unpacked(name, file)?;
                let source = Source::Package { file: file.clone(), hash: package.hash.clone() };
                Some((package, source))
            }
        })
    }

    /// The package of a package file, in the store. A version's content may never change.
    fn unpacked(&self, name: &ModuleName, file: &str) -> Result<Package> {
        let path = self.project.folder.join(file);
        let pin = self.locked(name).and_then(|locked| match &locked.source {
            Source::Package { file, hash } => Some((&locked.version, file, hash)),
            _ => None,
        });
        if !path.is_file() {
            let pinned = pin.filter(|(_, locked_file, _)| *locked_file == file);
            let installed = pinned.map(|(.., hash)| self.store.get(hash)).transpose()?.flatten();
            return installed.ok_or_else(|| {
                Error::not_found(format!("there is no package file {}", path.display()))
                    .with_hint("put the file there, or correct its `file` in mortise.toml")
            });
        }
        let package = self.store.install(&path)?;
        match pin {
            Some((version, _, hash)) if *version == package.manifest.version && *hash != package.hash => {
                Err(Error::invalid(format!("{} is not the {version} that mortise.lock pins", path.display())).with_hint(
                    "put the original file back; or, if you trust this one, delete the module's entry from mortise.lock",
                ))
            }
            _ => Ok(package),
        }
    }

    /// The module that loads others with this placement: one that the project brings, else a bundled one.
    fn loader(&self, name: &ModuleName, placement: Placement) -> Result<ModuleName> {
        let brought = self.project.modules.iter().filter(|(_, wanted)| wanted.origin != Origin::Bundle);
        let bundled = self.bundle.names().map(|name| (name, &Origin::Bundle));
        let loads = |(name, origin): &(&ModuleName, &Origin)| matches!(self.find(name, origin), Ok(Some((package, _))) if package.manifest.loads == Some(placement));
        let loader = brought.map(|(name, wanted)| (name, &wanted.origin)).chain(bundled).find(loads);
        loader.map(|(name, _)| name.clone()).ok_or_else(|| {
            Error::unavailable(format!("`{name}` is to run as a {placement}, but this Mortise has no loader for that"))
                .with_hint("give it another `placement` in mortise.toml")
        })
    }

    fn locked(&self, name: &ModuleName) -> Option<&LockedModule> {
        self.lock?.modules.iter().find(|locked| locked.name == *name)
    }

    /// A candidate made from the lock alone, if the project still takes the module from the same place.
    fn as_locked(&self, name: &ModuleName) -> Option<Candidate> {
        let LockedModule { version, source, .. } = self.locked(name)?.clone();
        let locked_origin = match &source {
            Source::Bundled => Origin::Bundle,
            Source::Path(path) => Origin::Path(path.clone()),
            Source::Package { file, .. } => Origin::File(file.clone()),
            Source::Registry(_) | Source::Git { .. } => return None,
        };
        let origin = self.project.modules.get(name).map_or(&Origin::Bundle, |wanted| &wanted.origin);
        (*origin == locked_origin).then(|| Candidate {
            version,
            source,
            requirements: Requirements::new(),
            package: None,
        })
    }

    fn unknown(&self, name: &ModuleName, asker: &str) -> Error {
        let by_distance = self.bundle.names().map(|other| (strsim::damerau_levenshtein(name, other), other));
        let hint = match by_distance.min() {
            Some((..=2, near)) => format!("did you mean `{near}`?"),
            _ => format!("say where it is, under `[modules]` in mortise.toml: \"{name}\" = {{ path = \"FOLDER\" }}"),
        };
        Error::not_found(format!("{asker} asks for `{name}`, which is not a bundled module")).with_hint(hint)
    }
}

/// The placement that a module needs a loader for. The answer goes into the lock, so it may not
/// depend on this system, nor on which builds of a source folder happen to be here.
fn foreign_placement(wanted: &Wanted, manifest: &Manifest) -> Option<Placement> {
    let may_fall_back = matches!(wanted.origin, Origin::File(_)) || manifest.artifacts.len() == 1;
    match wanted.placement {
        Some(Placement::Native) => None,
        Some(placement) => Some(placement),
        None => (may_fall_back && manifest.artifacts.contains_key(COMPONENT_TARGET)).then_some(Placement::Component),
    }
}
