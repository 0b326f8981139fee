//! From `mortise.toml` to `mortise.lock`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use mortise_manifest::{Lock, LockedModule, ModuleName};
use mortise_runtime::{Context, Error, ErrorKind, Result};

use crate::catalog::{Candidate, Catalog};
use crate::resolve::{Demands, Selection, follow_pins, resolve};
use crate::sources::Access;
use crate::{Bundle, Package, Project, Store, disk};

const HEADER: &str = "# Written by Mortise from mortise.toml. Commit this file; edit that one.\n";
const LOCK_FIX: &str = "restore it from version control, or delete it and run `mortise sync`";

/// Where packages come from, and which pins may move.
pub struct Planner<'a> {
    /// The built-in modules.
    pub bundle: &'a Bundle,
    /// Where packages are downloaded to.
    pub store: &'a Store,
    /// How registries are reached.
    pub access: Access,
    /// The modules to move to their newest release. Every other pin is kept if it can be.
    pub moved: BTreeSet<ModuleName>,
    /// Publishers' keys, in hex, that may replace those in the lock.
    pub accepted_keys: Vec<String>,
}

/// The lock that a project should have. Making a plan changes nothing in the project's folder.
#[derive(Debug)]
pub struct Plan {
    /// The lock to run, with this developer's overrides.
    pub lock: Lock,
    /// The lock to commit, without them.
    pub shared: Lock,
    /// The modules for which the two differ by the developer's own word.
    pub overridden: Vec<ModuleName>,
    /// The lock that was planned from, if any.
    pub previous: Option<Lock>,
    /// The shared lock differs from that.
    pub changed: bool,
    /// The previous pins did not serve, so the resolver ran.
    pub resolved: bool,
    /// The package of each module to run, but for optional ones that cannot be read at present.
    pub packages: BTreeMap<ModuleName, Package>,
    /// What each of those modules asks for.
    pub demands: BTreeMap<ModuleName, Demands>,
    /// Why each optional module that could not be locked was left out.
    pub left_out: Vec<Error>,
    file: PathBuf,
}

impl<'a> Planner<'a> {
    /// One that keeps every pin, and may use the network.
    pub fn new(bundle: &'a Bundle, store: &'a Store) -> Self {
        let access = Access::new(store.folder().parent().unwrap_or(store.folder()));
        Self { bundle, store, access, moved: BTreeSet::new(), accepted_keys: Vec::new() }
    }

    /// Plans a project's lock from the one on disk, and puts its packages in the store. A malformed
    /// or newer lock is an error. If the pins serve and the store has them, no registry is read.
    pub fn plan(&self, project: &Project) -> Result<Plan> {
        self.plan_from(project, Plan::read_lock(&project.folder)?)
    }

    /// The same, from the pins of any lock.
    pub fn plan_from(&self, project: &Project, previous: Option<Lock>) -> Result<Plan> {
        let mut outcome = self.settle(project, previous.as_ref())?;
        let shared = outcome.lock.clone();
        if !project.overrides.is_empty() {
            // An override is a place of its own, so what the team has pinned does not bind it.
            let mut pins = shared.clone();
            pins.modules.retain(|locked| !project.overrides.contains_key(&locked.name));
            let own =
                self.settle(&project.overridden(), Some(&pins)).within(format_args!("with {}", Project::LOCAL_FILE))?;
            outcome = Outcome { resolved: outcome.resolved, ..own };
        }
        // Printed afresh, so that a checkout's line endings do not count as a change.
        let changed = previous.as_ref().map(print).transpose()? != Some(print(&shared)?);
        let Outcome { lock, chosen, resolved, left_out } = outcome;
        let demands = chosen.iter().map(|(name, found)| (name.clone(), found.demands.clone())).collect();
        let packages = chosen.into_iter().filter_map(|(name, found)| Some((name, found.package?))).collect();
        let (overridden, file) = (project.overrides.keys().cloned().collect(), project.folder.join(Lock::FILE));
        Ok(Plan { lock, shared, overridden, previous, changed, resolved, packages, demands, left_out, file })
    }

    /// Chooses versions for a project that has no lock, reading registries' indexes but downloading nothing.
    pub fn choose(&self, project: &Project) -> Result<Selection> {
        let catalog = Catalog::new(self, project, None);
        Ok(self.select(&catalog, &catalog.wanted()?.0, None)?.0)
    }

    fn settle(&self, project: &Project, previous: Option<&Lock>) -> Result<Outcome> {
        let catalog = Catalog::new(self, project, previous);
        let (wanted, left_out) = catalog.wanted()?;
        let (selection, resolved) = self.select(&catalog, &wanted, previous)?;
        let obtain = |(name, version): (ModuleName, _)| catalog.obtain(&name, &version).map(|found| (name, found));
        let chosen = selection.into_iter().map(obtain).collect::<Result<_>>()?;
        Ok(Outcome { lock: lock_of(project, &chosen)?, chosen, resolved, left_out })
    }

    /// The versions, and whether the resolver had to run.
    fn select(&self, catalog: &Catalog, wanted: &Demands, previous: Option<&Lock>) -> Result<(Selection, bool)> {
        let kept = previous.iter().flat_map(|lock| &lock.modules).filter(|locked| !self.moved.contains(&locked.name));
        let pins: Selection = kept.map(|locked| (locked.name.clone(), locked.version.clone())).collect();
        if let Some(selection) = follow_pins(wanted, catalog, &pins)? {
            return Ok((selection, false));
        }
        // An older release of a new module is better than moving a pin that nobody asked to move.
        if self.moved.is_empty()
            && !pins.is_empty()
            && let Ok(selection) = resolve(wanted, catalog, &pins, &self.moved)
        {
            return Ok((selection, true));
        }
        catalog.widen();
        Ok((resolve(wanted, catalog, &pins, &self.moved)?, true))
    }
}

struct Outcome {
    lock: Lock,
    chosen: BTreeMap<ModuleName, Candidate>,
    resolved: bool,
    left_out: Vec<Error>,
}

impl Plan {
    /// See [`Planner::plan`].
    pub fn new(project: &Project, bundle: &Bundle, store: &Store) -> Result<Self> {
        Planner::new(bundle, store).plan(project)
    }

    /// Plans without regard to any lock on disk, for a project that exists only in memory.
    pub fn fresh(project: &Project, bundle: &Bundle, store: &Store) -> Result<Self> {
        Planner::new(bundle, store).plan_from(project, None)
    }

    /// The lock of the project in `folder`, if it has one.
    pub fn read_lock(folder: &Path) -> Result<Option<Lock>> {
        let file = folder.join(Lock::FILE);
        match disk::read_text(&file) {
            Ok(text) => Self::parse_lock(&text).map(Some).within(file.display()),
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error.with_hint(LOCK_FIX)),
        }
    }

    /// Parses a lock's text.
    pub fn parse_lock(text: &str) -> Result<Lock> {
        Lock::parse(text).map_err(|error| disk::refusal(error, LOCK_FIX))
    }

    /// The text of the shared lock.
    pub fn text(&self) -> Result<String> {
        print(&self.shared)
    }

    /// Replaces the project's lock, whole or not at all, if it has changed. If another program has
    /// replaced it since it was read, that one's stays.
    pub fn write(&self) -> Result<()> {
        let folder = self.file.parent().unwrap_or(Path::new("."));
        if !self.changed || Self::read_lock(folder)? != self.previous {
            return Ok(());
        }
        disk::write_if_changed(&self.file, self.text()?.as_bytes())
            .with_hint("make the project's folder writable, and check that the disk has room")
    }
}

fn lock_of(project: &Project, chosen: &BTreeMap<ModuleName, Candidate>) -> Result<Lock> {
    if let Some((slot, module)) = project.slots.iter().find(|(_, module)| !chosen.contains_key(*module)) {
        return Err(Error::not_found(format!(
            "mortise.toml fills the slot `{slot}` with `{module}`, which the project lacks"
        ))
        .with_hint("add that module under `[modules]`, or correct the line under `[slots]`"));
    }
    let mut required = BTreeSet::new();
    let mut pending: Vec<_> =
        project.modules.iter().filter(|(_, wanted)| !wanted.optional).map(|(name, _)| name).collect();
    while let Some(name) = pending.pop() {
        if required.insert(name) {
            pending.extend(chosen.get(name).into_iter().flat_map(|found| found.demands.modules.keys()));
        }
    }
    let locked = |(name, found): (&ModuleName, &Candidate)| LockedModule {
        name: name.clone(),
        version: found.version.clone(),
        source: found.source.clone(),
        placement: project.modules.get(name).and_then(|wanted| wanted.placement),
        optional: !required.contains(name),
    };
    let demanded = chosen.values().flat_map(|found| found.demands.slots.clone());
    let mut settings = project.settings.clone();
    settings.values_mut().for_each(sort_table);
    Ok(Lock {
        modules: chosen.iter().map(locked).collect(),
        slots: demanded.chain(project.slots.clone()).collect(),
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
