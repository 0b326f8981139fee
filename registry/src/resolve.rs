//! Choosing versions. Everything here is a pure function of its arguments.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Bound::Included;
use std::rc::Rc;

use mortise_manifest::ModuleName;
use mortise_runtime::{Error, Result};
use pubgrub::{Dependencies, DependencyProvider, PackageResolutionStatistics, PubGrubError, Ranges};
use semver::{Version, VersionReq};

use crate::conflict;

/// Modules that are depended on. `None` accepts any version, pre-releases included.
pub type Requirements = BTreeMap<ModuleName, Option<VersionReq>>;

/// The provider of each of some interfaces.
pub type Slots = BTreeMap<String, ModuleName>;

/// One version of each module.
pub type Selection = BTreeMap<ModuleName, Version>;

/// All that a project or a release asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Demands {
    /// The modules that it depends on.
    pub modules: Requirements,
    /// No two demands may name different providers for one interface.
    pub slots: Slots,
}

/// Whether a release may be chosen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    /// Freely.
    #[default]
    Good,
    /// Only if it is pinned, or if no other will do.
    LastResort,
    /// Never, for a reason that follows the version in a sentence: `is yanked`.
    Barred(String),
}

/// One release, as the resolver sees it.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    /// What it asks for.
    pub demands: Demands,
    /// Whether it may be chosen.
    pub standing: Standing,
}

/// The releases of one module; none if there is no such module.
pub type Offers = Rc<BTreeMap<Version, Offer>>;

/// Where the resolver looks modules up. It asks only about those that the project, or a release that
/// it tries, depends on.
pub trait Index {
    /// The releases of a module. An error ends the resolution.
    fn offers(&self, name: &ModuleName) -> Result<Offers>;
}

impl Index for BTreeMap<ModuleName, Offers> {
    fn offers(&self, name: &ModuleName) -> Result<Offers> {
        Ok(self.get(name).cloned().unwrap_or_default())
    }
}

/// Chooses a version of each wanted module and of all that those depend on: the one in `pins` where
/// that fits, else the newest that does. The modules in `first` get their way before any pin does.
/// If nothing can be chosen, the error lists the demands that clash.
pub fn resolve(
    wanted: &Demands,
    index: &dyn Index,
    pins: &Selection,
    first: &BTreeSet<ModuleName>,
) -> Result<Selection> {
    let problem = Problem { wanted, index, pins, first, read: RefCell::default(), providers: RefCell::default() };
    match pubgrub::resolve(&problem, Node::Project, numbered(0)) {
        Ok(chosen) => Ok(chosen.into_iter().filter_map(|(node, version)| Some((node.into_name()?, version))).collect()),
        Err(PubGrubError::NoSolution(proof)) => Err(conflict::explain(&proof, wanted, &problem.read.borrow())),
        Err(PubGrubError::ErrorRetrievingDependencies { source, .. }) => Err(source),
        Err(other) => Err(Error::failed(other)),
    }
}

/// The part of `pins` that is still needed, if it meets every demand. This walks the dependencies
/// once and searches for nothing.
pub fn follow_pins(wanted: &Demands, index: &dyn Index, pins: &Selection) -> Result<Option<Selection>> {
    let (mut selection, mut slots) = (Selection::new(), Slots::new());
    let mut pending = vec![wanted.clone()];
    while let Some(demands) = pending.pop() {
        for (slot, provider) in demands.slots {
            if *slots.entry(slot).or_insert_with(|| provider.clone()) != provider {
                return Ok(None);
            }
        }
        for (name, requirement) in demands.modules {
            let Some(version) = pins.get(&name).filter(|version| accepts(&requirement, version)) else {
                return Ok(None);
            };
            if selection.insert(name.clone(), version.clone()).is_none() {
                match index.offers(&name)?.get(version) {
                    Some(offer) if !offer.is_barred() => pending.push(offer.demands.clone()),
                    _ => return Ok(None),
                }
            }
        }
    }
    Ok(Some(selection))
}

pub(crate) fn accepts(requirement: &Option<VersionReq>, version: &Version) -> bool {
    requirement.as_ref().is_none_or(|requirement| requirement.matches(version))
}

impl Offer {
    pub(crate) fn is_barred(&self) -> bool {
        matches!(self.standing, Standing::Barred(_))
    }
}

/// The solver wants versions for the project and for slots too.
fn numbered(number: usize) -> Version {
    Version::new(number as u64, 0, 0)
}

/// Something that the solver picks one version of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Node {
    Project,
    Module(ModuleName),
    /// Its versions stand for providers, so that demands for two of them clash as versions do.
    Slot(String),
}

impl Node {
    fn into_name(self) -> Option<ModuleName> {
        match self {
            Self::Module(name) => Some(name),
            Self::Project | Self::Slot(_) => None,
        }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Project => out.write_str("the project"),
            Self::Module(name) => write!(out, "`{name}`"),
            Self::Slot(name) => write!(out, "`{name}`"),
        }
    }
}

struct Problem<'a> {
    wanted: &'a Demands,
    index: &'a dyn Index,
    pins: &'a Selection,
    first: &'a BTreeSet<ModuleName>,
    /// Every module that has been depended on so far.
    read: RefCell<BTreeMap<ModuleName, Offers>>,
    /// Every provider that has been demanded so far. Its place here is its version in any slot.
    providers: RefCell<Vec<ModuleName>>,
}

impl Problem<'_> {
    fn offers(&self, name: &ModuleName) -> Result<Offers> {
        if let Some(known) = self.read.borrow().get(name) {
            return Ok(known.clone());
        }
        let offers = self.index.offers(name)?;
        self.read.borrow_mut().insert(name.clone(), offers.clone());
        Ok(offers)
    }

    /// A requirement as the set of the releases that meet it. An interval would not do, since a
    /// requirement passes over the pre-releases inside its bounds.
    fn matching(&self, name: &ModuleName, requirement: &Option<VersionReq>) -> Result<Ranges<Version>> {
        let offers = self.offers(name)?;
        let matching = offers.iter().filter(|(version, offer)| !offer.is_barred() && accepts(requirement, version));
        Ok(matching.map(|(version, _)| (Included(version.clone()), Included(version.clone()))).collect())
    }

    fn provided_by(&self, provider: &ModuleName) -> Ranges<Version> {
        let mut providers = self.providers.borrow_mut();
        let place = providers.iter().position(|known| known == provider).unwrap_or_else(|| {
            providers.push(provider.clone());
            providers.len() - 1
        });
        Ranges::singleton(numbered(place))
    }

    fn constraints(&self, node: &Node, version: &Version, demands: &Demands) -> Result<Needs> {
        let mut constraints = Vec::new();
        for (name, requirement) in &demands.modules {
            // The solver gives wrong answers if it is told that a module depends on itself.
            if !matches!(node, Node::Module(this) if this == name) {
                constraints.push((Node::Module(name.clone()), self.matching(name, requirement)?));
            } else if !accepts(requirement, version) {
                return Ok(Dependencies::Unavailable("it needs another version of itself".to_owned()));
            }
        }
        let slots = demands.slots.iter().map(|(slot, provider)| (Node::Slot(slot.clone()), self.provided_by(provider)));
        Ok(Dependencies::Available(constraints.into_iter().chain(slots).collect()))
    }
}

type Needs = Dependencies<Node, Ranges<Version>, String>;

/// Whose preference wins when two cannot both be had.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Free,
    Pinned,
    First,
}

impl DependencyProvider for Problem<'_> {
    type P = Node;
    type V = Version;
    type VS = Ranges<Version>;
    type M = String;
    type Err = Error;
    /// Within a rank, modules in conflict go first, then those with few choices. The name makes the order total.
    type Priority = (Rank, u32, Reverse<usize>, Reverse<Node>);

    fn prioritize(&self, node: &Node, range: &Self::VS, statistics: &PackageResolutionStatistics) -> Self::Priority {
        let rank = match node {
            Node::Module(name) if self.first.contains(name) => Rank::First,
            Node::Module(name) if self.pins.get(name).is_some_and(|pin| range.contains(pin)) => Rank::Pinned,
            _ => Rank::Free,
        };
        (rank, statistics.conflict_count(), Reverse(range.iter().count()), Reverse(node.clone()))
    }

    fn choose_version(&self, node: &Node, range: &Self::VS) -> Result<Option<Version>> {
        let name = match node {
            Node::Project => return Ok(Some(numbered(0))),
            Node::Slot(_) => {
                return Ok((0..self.providers.borrow().len()).map(numbered).find(|one| range.contains(one)));
            }
            Node::Module(name) => name,
        };
        let (offers, pin) = (self.offers(name)?, self.pins.get(name));
        let fitting = offers.iter().filter(|(version, offer)| !offer.is_barred() && range.contains(version));
        let merit = |(version, offer): &(&Version, &Offer)| {
            (pin == Some(version), offer.standing == Standing::Good, version.pre.is_empty())
        };
        // Of equals, the last is taken, which is the newest.
        Ok(fitting.max_by_key(merit).map(|(version, _)| version.clone()))
    }

    fn get_dependencies(&self, node: &Node, version: &Version) -> Result<Needs> {
        match node {
            Node::Project => self.constraints(node, version, self.wanted),
            Node::Module(name) => self.constraints(node, version, &self.offers(name)?[version].demands),
            Node::Slot(_) => self.constraints(node, version, &Demands::default()),
        }
    }
}
