//! From a project's lock to the lock that the kernel is given.

use mortise_kernel::{Kernel, Locations, Options};
use mortise_manifest::{Facility, Lock, ModuleName, Source};
use mortise_registry::{Plan, Store};
use mortise_sdk::{Context, Result};

use super::request::placement;
use super::{Consent, Grants, Request};

/// A lock with no code in it that the user has not allowed.
#[derive(Clone)]
pub struct Admission {
    pub lock: Lock,
    /// The modules that were taken out of it.
    pub requests: Vec<Request>,
}

impl Admission {
    /// What each module of a plan needs, granted or not.
    pub fn all_requests(plan: &Plan, locations: &Locations) -> Result<Vec<Request>> {
        let project = locations.project.canonicalize().within(locations.project.display())?;
        let store = Store::new(locations.store());
        let request = |locked| Request::of(locked, plan.packages.get(&locked.name)?, &project, &store).transpose();
        plan.lock.modules.iter().filter(|locked| locked.source != Source::Bundled).filter_map(request).collect()
    }

    pub fn of(plan: &Plan, locations: &Locations, consent: &Consent) -> Result<Self> {
        let mut requests = Self::all_requests(plan, locations)?;
        requests.retain(|request| !consent.covers(&request.module));
        if !requests.is_empty() {
            let grants = Grants::read(&locations.home)?;
            requests.retain(|request| !grants.allow(request));
        }
        let mut withheld: Vec<_> = requests.iter().map(|request| request.module.clone()).collect();
        let (mut lock, mut unread) = (plan.lock.clone(), Vec::new());
        for locked in lock.modules.iter_mut().filter(|locked| locked.source != Source::Bundled) {
            match plan.packages.get(&locked.name) {
                // The kernel reads the package again, and must not find native code where a component was judged.
                Some(package) => locked.placement = Some(placement(locked, &package.manifest)),
                None => unread.push(locked.name.clone()),
            }
        }
        if !(withheld.is_empty() && unread.is_empty()) {
            // The whole lock is checked while it is whole. No code runs.
            let facilities = vec![Facility::Editor, Facility::Display, Facility::Gpu];
            let usable = Kernel::start(&lock, locations, &Options { facilities, echo: None })?.module_names();
            // An optional module whose package cannot be read stays, for the kernel to report. But
            // its entry was copied from the old lock, which may lead the kernel to code that nobody judged.
            withheld.extend(unread.into_iter().filter(|name| usable.iter().any(|usable| **usable == **name)));
        }
        let mut admission = Self { lock, requests };
        admission.leave_out(&withheld, plan);
        Ok(admission)
    }

    /// Takes modules out. The kernel then leaves out those that need them, and says why.
    pub fn leave_out(&mut self, names: &[ModuleName], plan: &Plan) {
        if names.is_empty() {
            return;
        }
        let Lock { modules, slots, .. } = &mut self.lock;
        modules.retain(|locked| !names.contains(&locked.name));
        modules.iter_mut().for_each(|locked| locked.optional = true);
        slots.retain(|interface, chosen| {
            let provides = |name: &&ModuleName| {
                plan.packages.get(*name).is_some_and(|package| package.manifest.exports.contains_key(interface))
            };
            let stand_in = || modules.iter().map(|locked| &locked.name).find(provides).cloned();
            !names.contains(chosen) || stand_in().map(|stand_in| *chosen = stand_in).is_some()
        });
    }
}
