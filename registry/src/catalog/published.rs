//! Modules that come from a registry.

use std::rc::Rc;

use mortise_manifest::{COMPONENT_TARGET, LockedModule, ModuleName, Pin, Source};
use mortise_runtime::{Context, Error, Result};
use semver::Version;

use super::{Candidate, Catalog};
use crate::resolve::{Demands, Offer, Offers, Standing, accepts};
use crate::sources::{Registry, Release, progress_on_stderr};
use crate::{Package, support};

/// What a module's registry says of it.
pub struct Listing {
    registry: Registry,
    releases: Vec<Release>,
    pub offers: Offers,
}

impl Catalog<'_> {
    /// The registry that a name is bound to, if any. Nothing is read.
    pub(super) fn registry(&self, name: &ModuleName) -> Result<Option<Registry>> {
        let bound = self.project.registry_of(name, self.planner.bundle)?;
        let open = |(called, registry): (&String, &crate::Registration)| {
            Registry::open(&registry.address, &self.project.folder, &self.planner.access)
                .within(format_args!("the registry `{called}`"))
        };
        bound.map(open).transpose()
    }

    /// Reads a module's index entry, once. None if its name is bound to no registry.
    pub(super) fn listing(&self, name: &ModuleName) -> Result<Option<Rc<Listing>>> {
        if let Some(known) = self.listings.borrow().get(name) {
            return Ok(known.clone());
        }
        let list = |registry: Registry| {
            let entry = registry.entry(name).within(format_args!("`{name}`"))?;
            let releases = entry.map(|entry| entry.releases).unwrap_or_default();
            let offers = releases.iter().map(|release| (release.version.clone(), self.offer(name, release))).collect();
            Ok::<_, Error>(Rc::new(Listing { registry, releases, offers: Rc::new(offers) }))
        };
        let listing = self.registry(name)?.map(list).transpose()?;
        self.listings.borrow_mut().insert(name.clone(), listing.clone());
        Ok(listing)
    }

    fn offer(&self, name: &ModuleName, release: &Release) -> Offer {
        let barred = |reason| Offer { demands: Demands::default(), standing: Standing::Barred(reason) };
        let is_locked = || self.locked_pin(name).is_some_and(|(version, _)| *version == release.version);
        if release.yanked && !is_locked() {
            return barred("is yanked".to_owned());
        }
        if let Some(obstacle) = support::obstacle(name, release, self.placement(name)) {
            return barred(obstacle);
        }
        match self.demands(name, &release.dependencies, &release.slots, release.targets.contains(COMPONENT_TARGET)) {
            Ok(demands) => {
                Offer { demands, standing: if release.yanked { Standing::LastResort } else { Standing::Good } }
            }
            Err(error) => barred(format!("cannot be used ({})", error.message)),
        }
    }

    fn locked_pin(&self, name: &ModuleName) -> Option<(&Version, &Pin)> {
        match self.locked(name)? {
            LockedModule { version, source: Source::Registry(pin), .. } => Some((version, pin)),
            _ => None,
        }
    }

    /// The pinned release, if the project still wants it. A registry that has moved must serve the same bytes.
    pub(super) fn pinned_release(&self, name: &ModuleName, registry: &Registry) -> Result<Option<(Package, Source)>> {
        let Some((version, pin)) = self.pinned(name).and(self.locked_pin(name)) else { return Ok(None) };
        if self.project.modules.get(name).is_some_and(|wanted| !accepts(&wanted.version, version)) {
            return Ok(None);
        }
        if !self.planner.store.get(&pin.hash).is_ok_and(|installed| installed.is_some()) {
            self.check_before_download(name, version)?;
        }
        let pin = Pin { address: registry.address().to_owned(), ..pin.clone() };
        Ok(Some((self.fetch(registry, name, version, &pin)?, Source::Registry(pin))))
    }

    /// A teammate's pin may be of no use here. The lock alone is enough to fetch it, so an index
    /// that cannot be read is no objection.
    fn check_before_download(&self, name: &ModuleName, version: &Version) -> Result<()> {
        let listing = self.listing(name).ok().flatten();
        match listing.as_ref().and_then(|listing| listing.offers.get(version)).map(|offer| &offer.standing) {
            Some(Standing::Barred(reason)) => Err(Error::unsupported(format!("the pinned {version} {reason}"))
                .with_hint(format!(
                    "ask its publisher for a release that runs here, then run `mortise update {name}`"
                ))),
            _ => Ok(()),
        }
    }

    /// Pins a release that the index offered.
    pub(super) fn download(&self, name: &ModuleName, version: &Version) -> Result<Candidate> {
        let listing = self.listing(name)?;
        let found = listing.as_ref().and_then(|listing| {
            Some((&listing.registry, listing.releases.iter().find(|release| release.version == *version)?))
        });
        let (registry, release) = found.ok_or_else(|| Error::not_found(format!("there is no `{name}` {version}")))?;
        let pin = registry.pin(release);
        if let Some((locked_version, locked)) = self.locked_pin(name) {
            if !self.planner.accepted_keys.contains(&release.key) {
                release.check_key(name, &locked.key)?;
            }
            if locked_version == version && locked.address == pin.address && locked.hash != pin.hash {
                return Err(Error::invalid(format!(
                    "`{name}` {version} in {} is not what mortise.lock pins",
                    pin.address
                ))
                .with_hint("a published version must never change: tell the registry's keeper"));
            }
        }
        let package = self.fetch(registry, name, version, &pin)?;
        release.check_describes(&package)?;
        self.candidate(name, package, Source::Registry(pin))
    }

    fn fetch(&self, registry: &Registry, name: &ModuleName, version: &Version, pin: &Pin) -> Result<Package> {
        registry.fetch(name, version, pin, self.planner.store, &mut progress_on_stderr(format!("{name} {version}")))
    }
}
