//! What the kernel was given, and how that differs from before.

use std::collections::BTreeMap;

use mortise_manifest::{Facility, Import, InterfaceVersion, Lock, ModuleName, Placement};
use mortise_registry::Plan;
use mortise_sdk::Error;

/// What became of a change to the project's modules.
#[derive(Debug, Default)]
pub struct News {
    /// Modules that have a new build, placement or settings.
    pub reloaded: Vec<ModuleName>,
    /// Modules that have joined the run.
    pub added: Vec<ModuleName>,
    /// Modules that have left it.
    pub removed: Vec<ModuleName>,
    /// A slot has another provider.
    pub rebound: bool,
    /// Files that could not be used before are good again.
    pub recovered: bool,
    /// Why something stays as it was.
    pub problems: Vec<Error>,
}

impl News {
    /// One line on what changed; none if nothing did.
    pub fn summary(&self) -> Option<String> {
        let lists = [("Reloaded", &self.reloaded), ("Added", &self.added), ("Removed", &self.removed)];
        let list = |(verb, names): (&str, &Vec<ModuleName>)| {
            (!names.is_empty()).then(|| format!("{verb} {}", names.join(", ")))
        };
        let parts: Vec<_> =
            lists.into_iter().filter_map(list).chain(self.rebound.then(|| "Slots changed".into())).collect();
        if parts.is_empty() {
            self.recovered.then(|| "The modules are up to date".into())
        } else {
            Some(parts.join(". "))
        }
    }
}

#[derive(PartialEq)]
struct Build {
    /// None if its package cannot be read, or is bundled and was added for this run.
    hash: Option<String>,
    settings: Option<toml::Table>,
    placement: Option<Placement>,
    joints: Option<Joints>,
}

/// The parts of a manifest that decide which modules can run together.
type Joints = (BTreeMap<String, Import>, BTreeMap<String, InterfaceVersion>, Vec<Facility>);

#[derive(PartialEq)]
pub struct Builds {
    modules: BTreeMap<ModuleName, Build>,
    slots: BTreeMap<String, ModuleName>,
    /// The kernel may not have taken all of this up, so it is worth offering again.
    pub is_stale: bool,
    refusals: Vec<Error>,
}

impl Builds {
    pub fn of(lock: &Lock, plan: &Plan) -> Self {
        let modules = lock.modules.iter().map(|locked| {
            let package = plan.packages.get(&locked.name);
            let manifest = package.map(|package| &package.manifest);
            let build = Build {
                hash: package.map(|package| package.hash.clone()),
                settings: lock.settings.get(&locked.name).cloned(),
                placement: locked.placement,
                joints: manifest
                    .map(|manifest| (manifest.imports.clone(), manifest.exports.clone(), manifest.needs.clone())),
            };
            (locked.name.clone(), build)
        });
        Self { modules: modules.collect(), slots: lock.slots.clone(), is_stale: false, refusals: Vec::new() }
    }

    pub fn hash(&self, module: &ModuleName) -> Option<&str> {
        self.modules.get(module)?.hash.as_deref()
    }

    /// Whether the same modules fit together in the same way.
    pub fn fit_as(&self, other: &Self) -> bool {
        let fit = |((name, ours), (its_name, theirs)): ((_, &Build), (_, &Build))| {
            name == its_name && ours.joints == theirs.joints
        };
        self.slots == other.slots
            && self.modules.len() == other.modules.len()
            && self.modules.iter().zip(&other.modules).all(fit)
    }

    /// Takes in the kernel's `refusals` of this set. The modules that they name stay recorded as they were.
    pub fn news_since(&mut self, mut old: Self, refusals: Vec<Error>) -> News {
        let is_refused =
            |name: &ModuleName| refusals.iter().any(|error| error.message.starts_with(&format!("`{name}`")));
        let refused: Vec<_> = old.modules.keys().filter(|name| is_refused(name)).cloned().collect();
        let taken = || self.modules.iter().filter(|(name, _)| !refused.contains(name));
        let gone = old.modules.keys().filter(|name| !self.modules.contains_key(*name) && !refused.contains(name));
        let news = News {
            reloaded: taken()
                .filter(|(name, new)| old.modules.get(*name).is_some_and(|old| old != *new))
                .map(|(name, _)| name.clone())
                .collect(),
            added: taken().filter(|(name, _)| !old.modules.contains_key(*name)).map(|(name, _)| name.clone()).collect(),
            removed: gone.cloned().collect(),
            rebound: self.slots != old.slots,
            recovered: false,
            problems: refusals.iter().filter(|error| !old.refusals.contains(error)).cloned().collect(),
        };
        self.modules.extend(refused.iter().filter_map(|name| old.modules.remove_entry(name)));
        (self.is_stale, self.refusals) = (!refusals.is_empty(), refusals);
        news
    }
}
