//! Choosing versions. Everything here is a pure function of its arguments.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fmt;

use mortise_manifest::ModuleName;
use mortise_runtime::{Error, Result};
use pubgrub::{Dependencies, DependencyProvider, PackageResolutionStatistics, PubGrubError, Ranges};
use semver::{Version, VersionReq};

use crate::conflict;

/// What a project or a release depends on. `None` accepts any version, pre-releases included.
pub type Requirements = BTreeMap<ModuleName, Option<VersionReq>>;

/// Every release on offer, with what each depends on.
pub type Releases = BTreeMap<ModuleName, BTreeMap<Version, Requirements>>;

/// One version of each module.
pub type Selection = BTreeMap<ModuleName, Version>;

/// Chooses a version of each wanted module and of all that those depend on: the one in `pins` where
/// that fits, else the newest that does. If none can be chosen, the error lists the demands that clash.
pub fn resolve(wanted: &Requirements, releases: &Releases, pins: &Selection) -> Result<Selection> {
    let problem = Problem { wanted, releases, pins };
    match pubgrub::resolve(&problem, Node::Project, PROJECT_VERSION) {
        Ok(chosen) => Ok(chosen.into_iter().filter_map(|(node, version)| Some((node.into_name()?, version))).collect()),
        Err(PubGrubError::NoSolution(derivation)) => Err(conflict::explain(&derivation, wanted, releases)),
        Err(other) => Err(Error::failed(other)),
    }
}

/// The part of `pins` that is still needed, if it meets every requirement. This walks the
/// dependencies once and searches for nothing.
pub fn follow_pins(wanted: &Requirements, releases: &Releases, pins: &Selection) -> Option<Selection> {
    let mut selection = Selection::new();
    let mut pending: Vec<_> = wanted.iter().collect();
    while let Some((name, requirement)) = pending.pop() {
        let version = pins.get(name).filter(|version| accepts(requirement, version))?;
        if selection.insert(name.clone(), version.clone()).is_none() {
            pending.extend(releases.get(name)?.get(version)?);
        }
    }
    Some(selection)
}

pub(crate) fn accepts(requirement: &Option<VersionReq>, version: &Version) -> bool {
    requirement.as_ref().is_none_or(|requirement| requirement.matches(version))
}

/// The solver wants a version for the project too.
const PROJECT_VERSION: Version = Version::new(0, 0, 0);

/// Something that has dependencies.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Node {
    Project,
    Module(ModuleName),
}

impl Node {
    fn into_name(self) -> Option<ModuleName> {
        match self {
            Self::Project => None,
            Self::Module(name) => Some(name),
        }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Project => out.write_str("the project"),
            Self::Module(name) => write!(out, "`{name}`"),
        }
    }
}

struct Problem<'a> {
    wanted: &'a Requirements,
    releases: &'a Releases,
    pins: &'a Selection,
}

impl Problem<'_> {
    fn versions(&self, name: &ModuleName) -> impl DoubleEndedIterator<Item = &Version> + use<'_> {
        self.releases.get(name).into_iter().flat_map(BTreeMap::keys)
    }

    /// A requirement as the set of the releases that meet it. An interval would not do, since a
    /// requirement passes over the pre-releases inside its bounds.
    fn matching(&self, name: &ModuleName, requirement: &Option<VersionReq>) -> Ranges<Version> {
        let matching = self.versions(name).filter(|version| accepts(requirement, version));
        matching.fold(Ranges::empty(), |set, version| set.union(&Ranges::singleton(version.clone())))
    }
}

impl DependencyProvider for Problem<'_> {
    type P = Node;
    type V = Version;
    type VS = Ranges<Version>;
    type M = String;
    type Err = Infallible;
    /// Modules in conflict go first, then those with few choices. The name makes the order total.
    type Priority = (u32, Reverse<usize>, Reverse<Node>);

    fn prioritize(&self, node: &Node, range: &Self::VS, statistics: &PackageResolutionStatistics) -> Self::Priority {
        (statistics.conflict_count(), Reverse(range.iter().count()), Reverse(node.clone()))
    }

    fn choose_version(&self, node: &Node, range: &Self::VS) -> Result<Option<Version>, Infallible> {
        let Node::Module(name) = node else { return Ok(Some(PROJECT_VERSION)) };
        let fitting = || self.versions(name).filter(|version| range.contains(version));
        let pinned = fitting().find(|version| self.pins.get(name) == Some(version));
        Ok(pinned
            .or_else(|| fitting().rfind(|version| version.pre.is_empty()))
            .or_else(|| fitting().next_back())
            .cloned())
    }

    fn get_dependencies(
        &self,
        node: &Node,
        version: &Version,
    ) -> Result<Dependencies<Node, Self::VS, String>, Infallible> {
        let requirements = match node {
            Node::Project => self.wanted,
            Node::Module(name) => &self.releases[name][version],
        };
        // The solver gives wrong answers if it is told that a module depends on itself.
        let (own, others): (Vec<_>, Vec<_>) =
            requirements.iter().partition(|(name, _)| matches!(node, Node::Module(this) if this == *name));
        if own.iter().any(|(_, wanted)| !accepts(wanted, version)) {
            return Ok(Dependencies::Unavailable("it needs another version of itself".to_owned()));
        }
        let constraints =
            others.into_iter().map(|(name, wanted)| (Node::Module(name.clone()), self.matching(name, wanted)));
        Ok(Dependencies::Available(constraints.collect()))
    }
}
