//! Putting the solver's proof that nothing fits into sentences.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use mortise_manifest::ModuleName;
use mortise_runtime::Error;
use pubgrub::{DerivationTree, External, Ranges};
use semver::{Version, VersionReq};

use crate::resolve::{Node, Releases, Requirements, accepts};

type Derivation = DerivationTree<Node, Ranges<Version>, String>;

/// For each dependent, the modules that it depends on in the proof, and which of its versions do.
type Demands = BTreeMap<Node, BTreeMap<ModuleName, Ranges<Version>>>;

/// Lists the demands that the proof rests on, from the project outwards, as their authors wrote them.
pub fn explain(derivation: &Derivation, wanted: &Requirements, releases: &Releases) -> Error {
    let mut demands = demands(derivation);
    let mut message = "no set of modules meets all of these:".to_owned();
    let mut pending = VecDeque::from([Node::Project]);
    while let Some(node) = pending.pop_front() {
        for (needed, versions) in demands.remove(&node).unwrap_or_default() {
            for (subject, requirement) in subjects(&node, &versions, &needed, wanted, releases) {
                let range = requirement.as_ref().map_or(String::new(), |range| format!(" {range}"));
                message +=
                    &format!("\n  {subject} needs `{needed}`{range}{}", shortfall(&needed, requirement, releases));
            }
            pending.push_back(Node::Module(needed));
        }
    }
    Error::invalid(message).with_hint("change a version range in mortise.toml, or take one of these modules out")
}

fn demands(derivation: &Derivation) -> Demands {
    let (mut demands, mut seen) = (Demands::new(), BTreeSet::new());
    let mut pending = vec![derivation];
    while let Some(step) = pending.pop() {
        match step {
            DerivationTree::Derived(derived) if derived.shared_id.is_none_or(|id| seen.insert(id)) => {
                pending.extend([&*derived.cause1, &*derived.cause2]);
            }
            DerivationTree::External(
                External::FromDependencyOf(node, versions, Node::Module(needed), _)
                | External::Custom(node @ Node::Module(needed), versions, _),
            ) => {
                let known =
                    demands.entry(node.clone()).or_default().entry(needed.clone()).or_insert_with(Ranges::empty);
                *known = known.union(versions);
            }
            _ => {}
        }
    }
    demands
}

/// Who makes a demand, with the range that they ask for. Versions that ask alike are named together.
fn subjects<'a>(
    node: &Node,
    versions: &Ranges<Version>,
    needed: &ModuleName,
    wanted: &'a Requirements,
    releases: &'a Releases,
) -> Vec<(String, &'a Option<VersionReq>)> {
    let Node::Module(name) = node else {
        return wanted.get(needed).map(|requirement| (node.to_string(), requirement)).into_iter().collect();
    };
    let involved = releases.get(name).into_iter().flatten().filter(|(version, _)| versions.contains(version));
    let asking: Vec<_> = involved.filter_map(|(version, needs)| Some((version, needs.get(needed)?))).collect();
    let named = |alike: &[(&Version, &'a Option<VersionReq>)]| {
        (format!("{node} {}", span(alike.iter().map(|(version, _)| *version))), alike[0].1)
    };
    asking.chunk_by(|a, b| a.1 == b.1).map(named).collect()
}

/// The end of the sentence when no release at all meets a requirement.
fn shortfall(name: &ModuleName, requirement: &Option<VersionReq>, releases: &Releases) -> String {
    match releases.get(name).filter(|versions| !versions.is_empty()) {
        None => ", but there is no such module".to_owned(),
        Some(versions) if versions.keys().any(|version| accepts(requirement, version)) => String::new(),
        Some(versions) => format!(", but there is only {}", span(versions.keys())),
    }
}

/// Sorted versions, in few words.
fn span<'a>(versions: impl Iterator<Item = &'a Version>) -> String {
    match &versions.map(Version::to_string).collect::<Vec<_>>()[..] {
        [first, _, .., last] => format!("{first} to {last}"),
        few => few.join(" and "),
    }
}
