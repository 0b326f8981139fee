//! Deciding which of a lock's modules run, from their manifests alone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use mortise_manifest::{Facility, Lock, LockedModule, ModuleName, Placement, Take};
use mortise_runtime::{Context, Error, Result};

use crate::package::{Finder, Package};
use crate::{Locations, services};

/// The choice of provider for interfaces that have several.
pub(crate) type Slots = BTreeMap<String, ModuleName>;

/// Modules that fit together.
#[derive(Clone, Default)]
pub(crate) struct Plan {
    pub packages: BTreeMap<ModuleName, Arc<Package>>,
    pub slots: Slots,
    /// Optional modules that are left out, and why.
    pub broken: Vec<(LockedModule, Error)>,
    /// Every sound module of the lock, those that this kind of run leaves out included.
    pub locked: BTreeMap<ModuleName, Arc<Package>>,
}

/// Something that a module cannot start without.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    /// With its major version.
    Interface(String, u32),
    Loader(String),
}

impl Package {
    fn needs(&self) -> impl Iterator<Item = Need> {
        let slots =
            self.manifest.imports.iter().filter(|(name, import)| import.take == Take::One && !services::exports(name));
        let loader = (self.placement != Placement::Native).then(|| Need::Loader(self.placement.to_string()));
        slots.map(|(name, import)| Need::Interface(name.clone(), import.version.major)).chain(loader)
    }

    fn offers(&self) -> impl Iterator<Item = Need> {
        let exports = self.manifest.exports.iter().map(|(name, version)| Need::Interface(name.clone(), version.major));
        exports.chain(self.manifest.loads.map(|placement| Need::Loader(placement.to_string())))
    }
}

impl Plan {
    pub fn make(lock: &Lock, locations: &Locations, facilities: &[Facility]) -> Result<Self> {
        let mut plan = Self { slots: lock.slots.clone(), ..Self::default() };
        let finder = Finder::new(lock, locations);
        for locked in &lock.modules {
            match finder.find(locked) {
                Ok(package) => drop(plan.packages.insert(locked.name.clone(), Arc::new(package))),
                Err(error) => plan.leave_out(locked, error)?,
            }
        }
        plan.check_choices()?;
        while let Some((name, need)) = plan.first_unmet() {
            plan.packages.remove(&name);
            if let Some(locked) = lock.modules.iter().find(|locked| locked.name == name) {
                plan.leave_out(locked, plan.unmet(&need))?;
            }
        }
        plan.check_ambiguity()?;
        plan.check_cycles()?;

        // All of the lock is checked first, so that every kind of run finds the same faults in it.
        plan.locked = plan.packages.clone();
        plan.packages.retain(|_, package| package.manifest.needs.iter().all(|need| facilities.contains(need)));
        while let Some((name, _)) = plan.first_unmet() {
            plan.packages.remove(&name);
        }
        Ok(plan)
    }

    fn leave_out(&mut self, locked: &LockedModule, error: Error) -> Result<()> {
        if !locked.optional {
            return Err(error).within(format_args!("the module `{}` cannot be used", locked.name));
        }
        self.broken.push((locked.clone(), error));
        Ok(())
    }

    /// The modules that meet each need, less those that a slot's choice passes over.
    fn providers(&self) -> BTreeMap<Need, Vec<&ModuleName>> {
        let mut providers = BTreeMap::<_, Vec<_>>::new();
        for (name, package) in &self.packages {
            for offer in package.offers() {
                if !matches!(&offer, Need::Interface(interface, _) if self.slots.get(interface).is_some_and(|chosen| chosen != name))
                {
                    providers.entry(offer).or_default().push(name);
                }
            }
        }
        providers
    }

    fn first_unmet(&self) -> Option<(ModuleName, Need)> {
        let providers = self.providers();
        let unmet = |package: &Package| package.needs().find(|need| !providers.contains_key(need));
        self.packages.iter().find_map(|(name, package)| Some((name.clone(), unmet(package)?)))
    }

    fn unmet(&self, need: &Need) -> Error {
        let error = match need {
            Need::Interface(name, major) => no_provider(name, *major).within("one of its imports is unmet"),
            Need::Loader(placement) => Error::unavailable(format!("no module loads the placement `{placement}`"))
                .with_hint("run `mortise sync`, which adds the loader to the lock"),
        };
        match self.broken.first() {
            Some((locked, cause)) => Error {
                message: format!("{}; `{}` was left out: {}", error.message, locked.name, cause.message),
                ..error
            },
            None => error,
        }
    }

    fn check_choices(&self) -> Result<()> {
        for (interface, chosen) in &self.slots {
            let cause = match self.packages.get(chosen) {
                Some(package) if !package.manifest.exports.contains_key(interface) => "does not export it",
                None if !self.broken.iter().any(|(locked, _)| locked.name == *chosen) => "is not among the modules",
                _ => continue,
            };
            return Err(Error::invalid(format!("`{chosen}` is chosen for `{interface}`, but {cause}"))
                .with_hint("correct or remove that line under `[slots]` in mortise.toml"));
        }
        Ok(())
    }

    fn check_ambiguity(&self) -> Result<()> {
        let providers = self.providers();
        let imports = self.packages.values().flat_map(|package| &package.manifest.imports);
        for (name, import) in imports.filter(|(_, import)| import.take != Take::All) {
            if let Some(several @ [_, _, ..]) =
                providers.get(&Need::Interface(name.clone(), import.version.major)).map(Vec::as_slice)
            {
                return Err(ambiguous(name, several.iter().map(|name| &***name)));
            }
        }
        Ok(())
    }

    fn check_cycles(&self) -> Result<()> {
        let (providers, mut cleared) = (self.providers(), BTreeSet::new());
        self.packages.keys().try_for_each(|name| self.visit(name, &providers, &mut Vec::new(), &mut cleared))
    }

    fn visit<'a>(
        &self,
        name: &'a ModuleName,
        providers: &BTreeMap<Need, Vec<&'a ModuleName>>,
        chain: &mut Vec<&'a ModuleName>,
        cleared: &mut BTreeSet<&'a ModuleName>,
    ) -> Result<()> {
        if let Some(start) = chain.iter().position(|earlier| *earlier == name) {
            let names: Vec<_> = chain[start..].iter().chain([&name]).map(|name| format!("`{name}`")).collect();
            return Err(Error::invalid(format!(
                "modules import from each other in a cycle: {}",
                names.join(" needs ")
            ))
            .with_hint("remove one of them, or make one of those imports `take = \"optional\"`"));
        }
        if cleared.insert(name) {
            chain.push(name);
            for need in self.packages[name].needs() {
                providers[&need].iter().try_for_each(|provider| self.visit(provider, providers, chain, cleared))?;
            }
            chain.pop();
        }
        Ok(())
    }
}

pub(crate) fn no_provider(interface: &str, major: u32) -> Error {
    Error::unavailable(format!("no module provides `{interface}` version {major}"))
        .with_hint("add one that exports it under `[modules]` in mortise.toml")
}

pub(crate) fn ambiguous<'a>(interface: &str, providers: impl Iterator<Item = &'a str>) -> Error {
    let names: Vec<_> = providers.collect();
    let first = names.first().unwrap_or(&"");
    Error::invalid(format!("`{interface}` has several providers and none is chosen: `{}`", names.join("`, `")))
        .with_hint(format!("choose one under `[slots]` in mortise.toml, such as: \"{interface}\" = \"{first}\""))
}
