//! Putting the solver's proof that nothing fits into sentences.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use mortise_manifest::ModuleName;
use mortise_runtime::Error;
use pubgrub::{DerivationTree, External, Ranges};
use semver::{Version, VersionReq};

use crate::resolve::{Demands, Node, Offer, Offers, Standing, accepts};

type Proof = DerivationTree<Node, Ranges<Version>, String>;

/// For each dependent, what it depends on in the proof, and which of its versions do.
type Edges = BTreeMap<Node, BTreeMap<Node, Ranges<Version>>>;

/// The releases of each module that the solver looked up.
type Read = BTreeMap<ModuleName, Offers>;

/// Lists the demands that the proof rests on, from the project outwards, as their authors wrote them.
pub fn explain(proof: &Proof, wanted: &Demands, read: &Read) -> Error {
    let mut edges = edges(proof);
    let mut message = "no set of modules meets all of these:".to_owned();
    let mut hint = "change a version range in mortise.toml, or take one of these modules out";
    let mut pending = VecDeque::from([Node::Project]);
    while let Some(node) = pending.pop_front() {
        for (needed, versions) in edges.remove(&node).unwrap_or_default() {
            let sentences: Vec<_> = match &node {
                Node::Module(name) => {
                    let involved = read[name].iter().filter(|(version, _)| versions.contains(version));
                    let said =
                        involved.filter_map(|(version, offer)| Some((version, demand(&offer.demands, &needed, read)?)));
                    grouped(said).into_iter().map(|(versions, words)| format!("{node} {versions} {words}")).collect()
                }
                _ => demand(wanted, &needed, read).map(|words| format!("{node} {words}")).into_iter().collect(),
            };
            sentences.iter().for_each(|sentence| message += &format!("\n  {sentence}"));
            if matches!(needed, Node::Slot(_)) {
                hint = "an interface has one provider: change the choice under `[slots]` in mortise.toml, \
                        or take one of these modules out";
            }
            pending.push_back(needed);
        }
    }
    Error::invalid(message).with_hint(hint)
}

fn edges(proof: &Proof) -> Edges {
    let (mut edges, mut seen) = (Edges::new(), BTreeSet::new());
    let mut pending = vec![proof];
    while let Some(step) = pending.pop() {
        match step {
            DerivationTree::Derived(derived) if derived.shared_id.is_none_or(|id| seen.insert(id)) => {
                pending.extend([&*derived.cause1, &*derived.cause2]);
            }
            DerivationTree::External(
                External::FromDependencyOf(node, versions, needed, _) | External::Custom(node @ needed, versions, _),
            ) => {
                let known = edges.entry(node.clone()).or_default().entry(needed.clone()).or_insert_with(Ranges::empty);
                *known = known.union(versions);
            }
            _ => {}
        }
    }
    edges
}

/// What is asked of `needed`, as the words that follow the asker's name.
fn demand(demands: &Demands, needed: &Node, read: &Read) -> Option<String> {
    match needed {
        Node::Project => None,
        Node::Slot(slot) => Some(format!("picks `{}` as the provider of {needed}", demands.slots.get(slot)?)),
        Node::Module(name) => {
            let requirement = demands.modules.get(name)?;
            let range = requirement.as_ref().map_or(String::new(), |range| format!(" {range}"));
            Some(format!(
                "needs {needed}{range}{}",
                shortfall(&read.get(name).cloned().unwrap_or_default(), requirement)
            ))
        }
    }
}

/// The end of the sentence when no release at all can meet a requirement.
fn shortfall(offers: &BTreeMap<Version, Offer>, requirement: &Option<VersionReq>) -> String {
    let matching = offers.iter().filter(|(version, _)| accepts(requirement, version));
    let reasons = matching.map(|(version, offer)| match &offer.standing {
        Standing::Barred(reason) => Some((version, reason.clone())),
        Standing::Good | Standing::LastResort => None,
    });
    match reasons.collect::<Option<Vec<_>>>() {
        None => String::new(),
        Some(_) if offers.is_empty() => ", but there is no such module".to_owned(),
        Some(reasons) if reasons.is_empty() => format!(", but there is only {}", span(offers.keys())),
        Some(reasons) => {
            let parts =
                grouped(reasons.into_iter()).into_iter().map(|(versions, reason)| format!("{versions} {reason}"));
            format!(", but {}", parts.collect::<Vec<_>>().join("; "))
        }
    }
}

/// Names together the neighbouring versions that the same is said of.
fn grouped<'a>(said: impl Iterator<Item = (&'a Version, String)>) -> Vec<(String, String)> {
    let said: Vec<_> = said.collect();
    let group = |alike: &[(&Version, String)]| (span(alike.iter().map(|(version, _)| *version)), alike[0].1.clone());
    said.chunk_by(|a, b| a.1 == b.1).map(group).collect()
}

/// Sorted versions, in few words.
fn span<'a>(versions: impl Iterator<Item = &'a Version>) -> String {
    match &versions.map(Version::to_string).collect::<Vec<_>>()[..] {
        [first, _, .., last] => format!("{first} to {last}"),
        few => few.join(" and "),
    }
}
