//! A throwaway project that holds one module, and as few others as will run it.

mod no_window;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use mortise_kernel::{Kernel, Locations, Options};
use mortise_manifest::{
    COMPONENT_TARGET, Facility, Lock, LockedModule, Manifest, ModuleName, NATIVE_TARGET, Placement, Source, Take,
};
use mortise_registry::archive::Entry;
use mortise_registry::{Bundle, Package};
use mortise_sdk::contributions::{Column, Hook, Kind, Schema, System};
use mortise_sdk::{Context, Error, Result};
use tempfile::TempDir;

use crate::checks::contributions::declared;
use crate::interfaces::is_the_kernels;

/// The interfaces through which the checks drive a module, for each interface that it may export.
const DRIVERS: [(&str, &str); 6] = [
    ("mortise:command", "mortise:frame"),
    ("mortise:hook", "mortise:frame"),
    ("mortise:system", "mortise:frame"),
    ("mortise:importer", "mortise:assets"),
    ("mortise:panel", "mortise:workbench"),
    ("mortise:physics-backend", "mortise:physics"),
];

/// Where a package's code can run on this system: once for each artifact, or once if it has none.
pub fn placements(manifest: &Manifest) -> Vec<Option<Placement>> {
    let all = [(COMPONENT_TARGET, Placement::Component), (NATIVE_TARGET, Placement::Native)];
    let built = all.into_iter().filter(|(target, _)| manifest.artifacts.contains_key(*target));
    if manifest.has_code() { built.map(|(_, placement)| Some(placement)).collect() } else { vec![None] }
}

/// The project. Its per-user state is the user's own, so what a loader compiles stays compiled.
pub struct Trial {
    /// The module that is on trial.
    pub manifest: Manifest,
    /// Every module of the project, that one included.
    pub members: BTreeMap<ModuleName, Manifest>,
    pub locations: Locations,
    lock: Lock,
    _folder: TempDir,
}

impl Trial {
    /// Puts `package` in a project with `others`, and the bundled modules that they need.
    pub fn new(package: &Package, placement: Option<Placement>, others: &[Package], user: &Locations) -> Result<Self> {
        let folder = tempfile::tempdir().within("cannot make a temporary folder")?;
        let locations = Locations { project: folder.path().join("project"), ..user.clone() };
        fs::create_dir(&locations.project)?;
        let bundled = Bundle::open(&locations.bundle)?.packages()?;
        let window = no_window::package(&folder.path().join("no-window"))?;
        let manifest = package.manifest.clone();

        let local = [package].into_iter().chain(others);
        let mut cast = Cast::new(local.clone(), &window, &bundled);
        cast.add_for_checks(&manifest);
        cast.complete(placement == Some(Placement::Component));

        let copy = folder.path().join("module");
        copy_for_trial(package, &copy, |interface| cast.provides(interface))?;
        let locked = |member: &&Package| {
            let Manifest { name, version, .. } = member.manifest.clone();
            let path = if name == manifest.name { &copy } else { &member.folder };
            let is_bundled = bundled.iter().any(|found| found.folder == *path);
            let source = if is_bundled { Source::Bundled } else { Source::Path(path.display().to_string()) };
            let placement = placement.filter(|_| name == manifest.name);
            LockedModule { name, version, source, placement, optional: false }
        };
        let slots = local.rev().flat_map(|package| {
            package.manifest.exports.keys().map(|interface| (interface.clone(), package.manifest.name.clone()))
        });
        let mut lock =
            Lock { modules: cast.members.values().map(locked).collect(), slots: slots.collect(), ..Lock::default() };
        let (coordinator, settings) = mortise_conformance::COORDINATOR;
        if let Some((name, _)) = cast.members.get_key_value(coordinator) {
            lock.settings.insert(name.clone(), toml::from_str(settings).map_err(Error::failed)?);
        }
        let members = cast.members.into_iter().map(|(name, member)| (name, member.manifest.clone())).collect();
        Ok(Self { manifest, members, locations, lock, _folder: folder })
    }

    /// Starts a kernel, starts the module in it, and links each of its imports.
    pub fn start(&self) -> Result<Kernel> {
        // Nothing opens a display, and a renderer looks for a GPU only once it is asked to draw.
        let options = Options { facilities: vec![Facility::Editor, Facility::Display, Facility::Gpu], echo: None };
        let kernel = Kernel::start(&self.lock, &self.locations, &options)?;
        if self.manifest.has_code() {
            kernel.link(&self.manifest.name)?;
        }
        Ok(kernel)
    }

    /// The contributions of one kind that any module of the project makes.
    pub fn contributed<T: Kind>(&self) -> impl Iterator<Item = T> {
        self.members.values().flat_map(declared::<T>)
    }
}

/// Copies a package, making optional each import that nothing here provides, so that it can start.
fn copy_for_trial(package: &Package, copy: &Path, is_provided: impl Fn(&str) -> bool) -> Result<()> {
    let mut manifest = package.manifest.clone();
    for (_, import) in
        manifest.imports.iter_mut().filter(|(name, import)| import.take == Take::One && !is_provided(name))
    {
        import.take = Take::Optional;
    }
    let artifacts = manifest.artifacts.values();
    copy_files(
        artifacts.map(|it| Entry { name: it.file.clone(), path: package.folder.join(&it.file), executable: false }),
        copy,
    )?;
    Ok(fs::write(copy.join(Manifest::FILE), toml::to_string(&manifest).map_err(Error::failed)?)?)
}

/// Makes `folder`, and copies each file to its name there.
pub fn copy_files(files: impl IntoIterator<Item = Entry>, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    files.into_iter().try_for_each(|Entry { name, path, .. }| {
        let copy = folder.join(name);
        fs::create_dir_all(copy.parent().unwrap_or(folder))?;
        fs::copy(&path, copy).map(drop).within(path.display())
    })
}

/// The choice of a trial's modules.
struct Cast<'a> {
    members: BTreeMap<ModuleName, &'a Package>,
    /// Those that may be added, in order of preference.
    available: Vec<&'a Package>,
    /// Members whose own needs are yet to be met.
    waiting: Vec<&'a Package>,
}

impl<'a> Cast<'a> {
    fn new(local: impl Iterator<Item = &'a Package>, window: &'a Package, bundled: &'a [Package]) -> Self {
        let opens_no_window = |package: &&Package| !package.manifest.exports.contains_key(no_window::INTERFACE);
        let mut available: Vec<_> = [window].into_iter().chain(bundled.iter().filter(opens_no_window)).collect();
        available.sort_by_key(|package| package.manifest.alternative);
        let mut cast = Self { members: BTreeMap::new(), available, waiting: Vec::new() };
        local.for_each(|package| cast.add(package));
        cast
    }

    fn add(&mut self, package: &'a Package) {
        if !self.members.contains_key(&package.manifest.name) {
            self.members.insert(package.manifest.name.clone(), package);
            self.waiting.push(package);
        }
    }

    /// Adds the first module that `serves`, unless a member does.
    fn want(&mut self, serves: impl Fn(&Manifest) -> bool) {
        let mut candidates = self.members.values().chain(&self.available).copied();
        if let Some(package) = candidates.find(|package| serves(&package.manifest)) {
            self.add(package);
        }
    }

    fn want_provider(&mut self, interface: &str) {
        self.want(|manifest| manifest.exports.contains_key(interface));
    }

    fn provides(&self, interface: &str) -> bool {
        is_the_kernels(interface) || self.members.values().any(|member| member.manifest.exports.contains_key(interface))
    }

    /// Adds what drives the module's exports, and the owners of the components and columns that it names.
    fn add_for_checks(&mut self, manifest: &Manifest) {
        for (_, driver) in DRIVERS.iter().filter(|(export, _)| manifest.exports.contains_key(*export)) {
            self.want_provider(driver);
        }
        let required = declared::<Schema>(manifest).flat_map(|schema| schema.requires.into_iter().chain([schema.name]));
        let columns = declared::<System>(manifest).flat_map(|system| [system.reads, system.writes].concat());
        let watched = declared::<Hook>(manifest).flat_map(|hook| hook.components);
        let own_columns = declared::<Column>(manifest).map(|column| column.name);
        let named: Vec<_> = required.chain(columns).chain(watched).chain(own_columns).collect();
        if !named.is_empty() || self.provides("mortise:frame") {
            // Its owner is what builds the world from the document.
            let transform = mortise_sdk::columns::Transform::NAME.to_owned();
            for name in named.into_iter().chain([transform]) {
                self.want(|other| declared::<Schema>(other).any(|schema| schema.name == name));
                self.want(|other| declared::<Column>(other).any(|column| column.name == name));
            }
        }
    }

    /// Adds all that the members depend on or import, and a loader for components if one is needed.
    fn complete(&mut self, has_component: bool) {
        let mut needs_loader = has_component;
        while let Some(Package { manifest, .. }) = self.waiting.pop() {
            for name in manifest.dependencies.keys() {
                self.want(|other| other.name == *name);
            }
            for (interface, _) in manifest.imports.iter().filter(|(_, import)| import.take != Take::All) {
                self.want_provider(interface);
            }
            needs_loader |= manifest.has_code() && !manifest.artifacts.contains_key(NATIVE_TARGET);
            if needs_loader {
                self.want(|other| other.loads == Some(Placement::Component));
            }
        }
    }
}
