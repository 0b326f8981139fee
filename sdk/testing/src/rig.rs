//! A kernel with chosen modules, a temporary project and temporary per-user state.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mortise_kernel::{Kernel, Locations, Options};
use mortise_manifest::{BundleIndex, Facility, Lock, LockedModule, Manifest, ModuleName, Placement, Source};
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::monitor::{Message, Monitor};
use mortise_sdk::{Context, Error, Result};
use tempfile::TempDir;

/// A running kernel for one test. It dereferences to the [`Kernel`].
pub struct Rig {
    // Declared first, so that the modules stop before their folders go.
    kernel: Kernel,
    locations: Locations,
    _folder: TempDir,
}

/// What a [`Rig`] will hold. The bundled modules that its modules depend on are added.
#[derive(Clone, Default)]
pub struct RigBuilder {
    bundled: Vec<String>,
    paths: Vec<PathBuf>,
    placements: BTreeMap<String, Placement>,
    slots: Vec<(String, String)>,
    settings: Vec<(String, String)>,
    project: Option<PathBuf>,
    facilities: Vec<Facility>,
}

impl Rig {
    /// Starts these bundled modules, with no editor, display or GPU.
    pub fn new(modules: &[&str]) -> Result<Self> {
        Self::builder().modules(modules).start()
    }

    /// Begins with no modules.
    pub fn builder() -> RigBuilder {
        RigBuilder::default()
    }

    /// The project's folder.
    pub fn project(&self) -> &Path {
        &self.locations.project
    }

    /// Writes a file in the project, making folders as needed.
    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        let file = self.project().join(path);
        std::fs::create_dir_all(file.parent().unwrap_or(self.project())).within(path)?;
        std::fs::write(file, bytes).within(path)
    }

    /// Adds, removes and reloads modules until the rig holds what `wanted` does. A module that has to
    /// keep its old build is an error.
    pub fn change_to(&self, wanted: &RigBuilder) -> Result<()> {
        self.update(&wanted.lock(&self.locations.bundle)?)?.into_iter().next().map_or(Ok(()), Err)
    }

    /// Everything logged so far.
    pub fn messages(&self) -> Result<Vec<Message>> {
        Ok(self.import::<Monitor>()?.messages(0)?.messages)
    }

    /// Runs one frame of 1/60 s. The first hook or system that fails in it is an error.
    pub fn frame(&self) -> Result<()> {
        let report = self.import::<Frame>()?.run(1.0 / 60.0, 1)?;
        report.failures.into_iter().next().map_or(Ok(()), Err)
    }
}

impl std::ops::Deref for Rig {
    type Target = Kernel;

    fn deref(&self) -> &Kernel {
        &self.kernel
    }
}

impl RigBuilder {
    /// Adds bundled modules by name.
    #[must_use]
    pub fn modules(mut self, names: &[&str]) -> Self {
        self.bundled.extend(names.iter().map(|name| (*name).to_owned()));
        self
    }

    /// Adds the module in a folder: a built package, a source folder that holds one, or a
    /// `module.toml` of contributions alone.
    #[must_use]
    pub fn path_module(mut self, folder: impl AsRef<Path>) -> Self {
        self.paths.push(folder.as_ref().to_owned());
        self
    }

    /// Says where a module runs, and adds the loader for that.
    #[must_use]
    pub fn placement(mut self, module: &str, placement: Placement) -> Self {
        self.placements.insert(module.to_owned(), placement);
        self
    }

    /// Chooses the provider of an interface that has several.
    #[must_use]
    pub fn slot(mut self, interface: &str, module: &str) -> Self {
        self.slots.push((interface.to_owned(), module.to_owned()));
        self
    }

    /// Gives a module settings, as TOML.
    #[must_use]
    pub fn settings(mut self, module: &str, toml: &str) -> Self {
        self.settings.push((module.to_owned(), toml.to_owned()));
        self
    }

    /// Uses an existing folder as the project's.
    #[must_use]
    pub fn project(mut self, folder: impl AsRef<Path>) -> Self {
        self.project = Some(folder.as_ref().to_owned());
        self
    }

    /// Says what the run has. By default it has none of them.
    #[must_use]
    pub fn facilities(mut self, facilities: &[Facility]) -> Self {
        self.facilities = facilities.to_vec();
        self
    }

    /// Starts the kernel.
    pub fn start(&self) -> Result<Rig> {
        let folder = tempfile::tempdir()?;
        let project = self.project.clone().unwrap_or_else(|| folder.path().join("project"));
        std::fs::create_dir_all(&project)?;
        let locations = Locations { home: folder.path().join("home"), ..Locations::discover(project)? };
        let echo = std::env::var_os("MORTISE_TEST_LOG").map(|_| Level::Debug);
        let options = Options { facilities: self.facilities.clone(), echo };
        let kernel = Kernel::start(&self.lock(&locations.bundle)?, &locations, &options)?;
        Ok(Rig { kernel, locations, _folder: folder })
    }

    /// The lock that [`Self::start`] uses, given the bundle's folder.
    pub fn lock(&self, bundle: &Path) -> Result<Lock> {
        let name = |text: &str| text.parse::<ModuleName>().map_err(Error::invalid);
        let mut wanted = self.bundled.iter().map(|text| name(text)).collect::<Result<Vec<_>>>()?;
        let mut locked = BTreeMap::new();
        let mut add = |manifest: Manifest, source, wanted: &mut Vec<ModuleName>| -> Result<()> {
            let placement = self.placements.get(&*manifest.name).copied();
            if !locked.contains_key(&manifest.name) {
                wanted.extend(manifest.dependencies.into_keys());
                wanted.extend(placement.map(|placement| loader(bundle, placement)).transpose()?.flatten());
                let Manifest { name, version, .. } = manifest;
                locked.insert(name.clone(), LockedModule { name, version, source, placement, optional: false });
            }
            Ok(())
        };
        let mut local = Vec::new();
        for folder in &self.paths {
            let manifest = read_manifest(folder)?;
            local.push(manifest.name.clone());
            add(manifest, Source::Path(std::path::absolute(folder)?.display().to_string()), &mut wanted)?;
        }
        while let Some(name) = wanted.pop() {
            if !local.contains(&name) {
                add(read_manifest(&BundleIndex::package_folder(bundle, &name))?, Source::Bundled, &mut wanted)?;
            }
        }
        let mut lock = Lock { modules: locked.into_values().collect(), ..Lock::default() };
        for (interface, module) in &self.slots {
            lock.slots.insert(interface.clone(), name(module)?);
        }
        for (module, text) in &self.settings {
            lock.settings.insert(name(module)?, toml::from_str(text).map_err(Error::invalid)?);
        }
        Ok(lock)
    }
}

fn read_manifest(folder: &Path) -> Result<Manifest> {
    let file = folder.join(Manifest::FILE);
    let text = std::fs::read_to_string(&file).within(file.display()).with_hint("build the modules first")?;
    Manifest::parse(&text).map_err(Error::invalid).within(file.display())
}

/// The bundled module that loads a placement; none for the kernel's own.
fn loader(bundle: &Path, placement: Placement) -> Result<Option<ModuleName>> {
    let index =
        BundleIndex::parse(&std::fs::read_to_string(bundle.join(BundleIndex::FILE))?).map_err(Error::invalid)?;
    let loads = |name: &ModuleName| {
        read_manifest(&BundleIndex::package_folder(bundle, name))
            .is_ok_and(|manifest| manifest.loads == Some(placement))
    };
    Ok(index.modules.into_keys().find(loads))
}
