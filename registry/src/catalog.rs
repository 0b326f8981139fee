//! What each name stands for in one project, looked up only when it is asked for.

mod at_hand;
mod published;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use mortise_manifest::{Lock, LockedModule, ModuleName, Placement, Source};
use mortise_runtime::{Error, Result};
use semver::{Version, VersionReq};

use self::published::Listing;
use crate::resolve::{Demands, Index, Offer, Offers, Slots, Standing};
use crate::{Package, Planner, Project};

/// One release of a module, and where it is.
#[derive(Clone)]
pub struct Candidate {
    pub version: Version,
    pub source: Source,
    /// Its dependencies, and its loader if it needs one.
    pub demands: Demands,
    /// None for an optional module that is locked but cannot be had at present.
    pub package: Option<Package>,
}

/// Everywhere that packages come from. A name has one source, which the project alone decides: no
/// package can redirect a name, least of all a `mortise/` one.
pub struct Catalog<'a> {
    planner: &'a Planner<'a>,
    project: &'a Project,
    lock: Option<&'a Lock>,
    /// A pinned module offers its other releases too. Until then, its registry is left alone.
    is_wide: Cell<bool>,
    at_hand: RefCell<BTreeMap<ModuleName, Option<Rc<Candidate>>>>,
    /// Packages that were opened in the search for a loader, and are not yet candidates.
    opened: RefCell<BTreeMap<ModuleName, (Package, Source)>>,
    listings: RefCell<BTreeMap<ModuleName, Option<Rc<Listing>>>>,
    loaders: RefCell<Vec<(Placement, ModuleName)>>,
}

impl<'a> Catalog<'a> {
    pub fn new(planner: &'a Planner<'a>, project: &'a Project, lock: Option<&'a Lock>) -> Self {
        let (at_hand, opened, listings, loaders) = Default::default();
        Self { planner, project, lock, is_wide: Cell::new(false), at_hand, opened, listings, loaders }
    }

    /// Offers every release from now on, rather than only the pinned one.
    pub fn widen(&self) {
        self.is_wide.set(true);
    }

    /// What the project asks for, less the optional modules that cannot be had, and why not.
    pub fn wanted(&self) -> Result<(Demands, Vec<Error>)> {
        let mut demands = Demands { slots: self.project.slots.clone(), ..Demands::default() };
        let (mut left_out, mut reached) = (Vec::new(), BTreeSet::new());
        let (optional, required): (Vec<_>, Vec<_>) =
            self.project.modules.iter().partition(|(_, wanted)| wanted.optional);
        for (name, wanted) in required.into_iter().chain(optional) {
            match self.gather(name, &reached, wanted.optional) {
                Ok(found) => reached.extend(found),
                Err(error) if wanted.optional => {
                    left_out.push(error.within(format_args!("the optional `{name}` is left out")));
                    continue;
                }
                Err(error) => return Err(error),
            }
            demands.modules.insert(name.clone(), wanted.version.clone());
        }
        Ok((demands, left_out))
    }

    /// A release that the resolver chose, downloaded if need be.
    pub fn obtain(&self, name: &ModuleName, version: &Version) -> Result<Candidate> {
        match self.at_hand(name)?.filter(|found| found.version == *version) {
            Some(found) => Ok(Candidate::clone(&found)),
            None => self.download(name, version),
        }
    }

    /// Checks that `root` exists, and as much of what it depends on as is known without choosing versions.
    fn gather(&self, root: &ModuleName, known: &BTreeSet<ModuleName>, optional: bool) -> Result<BTreeSet<ModuleName>> {
        let mut found = BTreeSet::new();
        let mut pending = vec![(root.clone(), Project::FILE.to_owned())];
        while let Some((name, asker)) = pending.pop() {
            if known.contains(&name) || !found.insert(name.clone()) {
                continue;
            }
            let candidate = match self.existing(&name, &asker) {
                // A lock is shared, so one machine's broken optional module stays in it. The kernel reports it.
                Err(error) if optional => Some(self.keep_as_locked(&name).ok_or(error)?),
                result => result?,
            };
            let needed = candidate.iter().flat_map(|candidate| candidate.demands.modules.keys());
            pending.extend(needed.map(|needed| (needed.clone(), format!("`{name}`"))));
        }
        Ok(found)
    }

    /// None for a module that is in a registry and has no pin.
    fn existing(&self, name: &ModuleName, asker: &str) -> Result<Option<Rc<Candidate>>> {
        match self.at_hand(name)? {
            None if self.listing(name)?.is_none_or(|listing| listing.offers.is_empty()) => {
                Err(self.unknown(name, asker))
            }
            found => Ok(found),
        }
    }

    fn locked(&self, name: &ModuleName) -> Option<&'a LockedModule> {
        self.lock?.modules.iter().find(|locked| locked.name == *name)
    }

    /// The lock's entry, unless the user has asked to move it.
    fn pinned(&self, name: &ModuleName) -> Option<&'a LockedModule> {
        self.locked(name).filter(|_| !self.planner.moved.contains(name))
    }

    fn placement(&self, name: &ModuleName) -> Option<Placement> {
        self.project.modules.get(name)?.placement
    }

    /// `may_be_sandboxed` is whether some system would run it as a component if left to choose. The
    /// answer goes into the lock, so it may not depend on this system.
    fn demands(
        &self,
        name: &ModuleName,
        dependencies: &BTreeMap<ModuleName, VersionReq>,
        slots: &Slots,
        may_be_sandboxed: bool,
    ) -> Result<Demands> {
        let mut modules: BTreeMap<_, _> =
            dependencies.iter().map(|(name, range)| (name.clone(), Some(range.clone()))).collect();
        let placement = self.placement(name).or(may_be_sandboxed.then_some(Placement::Component));
        let foreign = placement.filter(|placement| *placement != Placement::Native);
        let loader = foreign.map(|placement| self.loader(name, placement)).transpose()?;
        for needed in slots.values().cloned().chain(loader) {
            modules.entry(needed).or_default();
        }
        Ok(Demands { modules, slots: slots.clone() })
    }

    fn unknown(&self, name: &ModuleName, asker: &str) -> Error {
        let bundle = self.planner.bundle;
        let registry = self.project.registry_of(name, bundle).ok().flatten();
        let by_distance = bundle.names().map(|other| (strsim::damerau_levenshtein(name, other), other));
        let hint = match (by_distance.min(), registry) {
            (Some((1..=2, near)), _) => format!("did you mean `{near}`?"),
            (_, Some(_)) => "check its spelling with `mortise search`".to_owned(),
            (_, None) => format!(
                "say where it is, in mortise.toml: a registry under `[registries]`, \
                 or under `[modules]` \"{name}\" = {{ path = \"FOLDER\" }}"
            ),
        };
        let place =
            registry.map_or("a bundled module".to_owned(), |(registry, _)| format!("in the registry `{registry}`"));
        Error::not_found(format!("{asker} asks for `{name}`, which is not {place}")).with_hint(hint)
    }
}

impl Index for Catalog<'_> {
    fn offers(&self, name: &ModuleName) -> Result<Offers> {
        let listed = || Ok::<_, Error>(self.listing(name)?.map(|listing| listing.offers.clone()).unwrap_or_default());
        let Some(found) = self.at_hand(name)? else { return listed() };
        let mut offers = if self.is_wide.get() && found.package.is_some() { listed()? } else { Offers::default() };
        let offer = Offer { demands: found.demands.clone(), standing: Standing::Good };
        Rc::make_mut(&mut offers).insert(found.version.clone(), offer);
        Ok(offers)
    }
}
