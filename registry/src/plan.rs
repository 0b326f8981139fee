//! From `mortise.toml` to `mortise.lock`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mortise_manifest::{Lock, LockedModule, ModuleName};
use mortise_runtime::{Context, Error, ErrorKind, Result};

use crate::catalog::{Catalog, Sources};
use crate::resolve::{Selection, follow_pins, resolve};
use crate::{Bundle, Package, Project, Store, disk};

const HEADER: &str = "# Written by Mortise from mortise.toml. Commit this file; edit that one.\n";

/// The lock that a project should have. Making a plan changes nothing in the project's folder.
#[derive(Debug)]
pub struct Plan {
    /// The lock.
    pub lock: Lock,
    /// The lock that the project has on disk, if any.
    pub previous: Option<Lock>,
    /// The two differ.
    pub changed: bool,
    /// The previous pins did not serve, so the resolver ran.
    pub resolved: bool,
    /// The package of each locked module, but for optional ones that cannot be read at present.
    pub packages: BTreeMap<ModuleName, Package>,
    /// Why each optional module that could not be locked was left out.
    pub left_out: Vec<Error>,
    file: PathBuf,
}

impl Plan {
    /// Plans a project's lock, keeping the pins of its present one where they still serve. Package
    /// files are unpacked into the store. A malformed or newer lock is an error.
    pub fn new(project: &Project, bundle: &Bundle, store: &Store) -> Result<Self> {
        Self::with_previous(project, bundle, store, read_lock(&project.folder.join(Lock::FILE))?)
    }

    /// Plans without regard to any lock on disk, for a project that exists only in memory.
    pub fn fresh(project: &Project, bundle: &Bundle, store: &Store) -> Result<Self> {
        Self::with_previous(project, bundle, store, None)
    }

    fn with_previous(project: &Project, bundle: &Bundle, store: &Store, previous: Option<Lock>) -> Result<Self> {
        let catalog = Sources { project, bundle, store, lock: previous.as_ref() }.catalog()?;
        let locked = previous.iter().flat_map(|lock| &lock.modules);
        let pins: Selection = locked.map(|module| (module.name.clone(), module.version.clone())).collect();
        let releases = catalog.releases();
        let (selection, resolved) = match follow_pins(&catalog.wanted, &releases, &pins) {
            Some(selection) => (selection, false),
            None => (resolve(&catalog.wanted, &releases, &pins)?, true),
        };
        let lock = lock_of(project, &catalog, selection)?;
        // Printed afresh, so that a checkout's line endings do not count as a change.
        let changed = previous.as_ref().map(print).transpose()? != Some(print(&lock)?);
        let Catalog { candidates, left_out, .. } = catalog;
        let packages = candidates.into_iter().filter_map(|(name, found)| Some((name, found.package?))).collect();
        Ok(Self { lock, previous, changed, resolved, packages, left_out, file: project.folder.join(Lock::FILE) })
    }

    /// Replaces the project's lock, whole or not at all, if it has changed.
    pub fn write(&self) -> Result<()> {
        if !self.changed {
            return Ok(());
        }
        disk::write_if_changed(&self.file, print(&self.lock)?.as_bytes())
            .with_hint("make the project's folder writable, and check that the disk has room")
    }
}

fn lock_of(project: &Project, catalog: &Catalog, selection: Selection) -> Result<Lock> {
    if let Some((slot, module)) = project.slots.iter().find(|(_, module)| !selection.contains_key(*module)) {
        return Err(Error::not_found(format!(
            "mortise.toml fills the slot `{slot}` with `{module}`, which the project lacks"
        ))
        .with_hint("add that module under `[modules]`, or correct the line under `[slots]`"));
    }
    let required = catalog.closure(project.modules.iter().filter(|(_, wanted)| !wanted.optional).map(|(name, _)| name));
    let locked = |(name, version): (ModuleName, _)| LockedModule {
        version,
        source: catalog.candidates[&name].source.clone(),
        placement: project.modules.get(&name).and_then(|wanted| wanted.placement),
        optional: !required.contains(&name),
        name,
    };
    let mut settings = project.settings.clone();
    settings.values_mut().for_each(sort_table);
    Ok(Lock {
        modules: selection.into_iter().map(locked).collect(),
        slots: project.slots.clone(),
        settings,
        ..Lock::default()
    })
}

fn sort_table(table: &mut toml::Table) {
    fn sort_within(value: &mut toml::Value) {
        match value {
            toml::Value::Table(table) => sort_table(table),
            toml::Value::Array(items) => items.iter_mut().for_each(sort_within),
            _ => {}
        }
    }
    let mut sorted: BTreeMap<_, _> = std::mem::take(table).into_iter().collect();
    sorted.values_mut().for_each(sort_within);
    table.extend(sorted);
}

fn print(lock: &Lock) -> Result<String> {
    Ok(format!("{HEADER}{}", toml::to_string(lock).map_err(Error::failed).within(Lock::FILE)?))
}

fn read_lock(file: &Path) -> Result<Option<Lock>> {
    const FIX: &str = "restore it from version control, or delete it and run `mortise sync`";
    match disk::read_text(file) {
        Ok(text) => Lock::parse(&text).map(Some).map_err(|error| disk::refusal(error, FIX)).within(file.display()),
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.with_hint(FIX)),
    }
}
