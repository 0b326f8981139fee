//! Who gets a name that several modules claim: a built-in module, or else the first by name.

use std::collections::HashMap;

use serde_json::Value;

use super::{Contributed, Kind};
use crate::Result;
use crate::api::modules::Modules;

/// How the name of every built-in module begins.
const BUILT_IN: &str = "mortise/";

/// A name that one module claims and another has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Clash {
    /// The component, column, command, hook, system or file ending.
    pub name: String,
    /// The module that has it.
    pub owner: String,
    /// The module whose claim is passed over.
    pub loser: String,
}

/// The claims that [`read`](super::read) passes over.
pub fn clashes<T: Kind>(modules: Modules) -> Result<Vec<Clash>> {
    Ok(settle(modules, T::KEY)?.1)
}

/// Logs them. The one module that acts on a kind calls this when the modules change.
pub fn report_clashes<T: Kind>(modules: Modules) -> Result<()> {
    for Clash { name, owner, loser } in clashes::<T>(modules)? {
        log::error!(
            "`{loser}` claims `{name}` under `[[contributes.{}]]`, but `{owner}` has that and keeps it; \
             rename it, or remove one of the modules",
            T::KEY
        );
    }
    Ok(())
}

struct Claim {
    kind: &'static str,
    module: String,
    name: String,
    /// Of a column, which modules may share if they declare it alike.
    layout: (Value, bool),
}

impl Claim {
    fn is_built_in(&self) -> bool {
        self.module.starts_with(BUILT_IN)
    }

    /// Only claims that agree in this can clash.
    fn ground(&self) -> &str {
        self.name.rsplit('.').next().filter(|_| has_endings(self.kind)).unwrap_or(&self.name)
    }

    fn beats(&self, other: &Self) -> bool {
        let outranks = self.is_built_in() && !other.is_built_in();
        let precedes = self.is_built_in() == other.is_built_in() && self.module < other.module;
        match self.kind {
            "columns" => outranks && self.name == other.name,
            // The longest ending is chosen, so `a.png` would take files from `png`.
            "importers" | "formats" if outranks => {
                other.name.strip_suffix(&self.name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
            }
            "importers" | "formats" => precedes && self.kind == other.kind && self.name == other.name,
            _ => (outranks || precedes) && self.name == other.name,
        }
    }
}

/// The kinds that draw on the same names as this one.
fn rivals(kind: &str) -> &'static [&'static str] {
    match kind {
        "schemas" => &["schemas"],
        "columns" => &["columns"],
        "commands" => &["commands"],
        "sources" => &["sources"],
        "archives" => &["archives"],
        "hooks" | "systems" => &["hooks", "systems"],
        "importers" | "formats" => &["importers", "formats"],
        _ => &[],
    }
}

fn entries(modules: Modules, kind: &str) -> Result<Vec<Contributed<Value>>> {
    let entries = modules.contributions(kind)?.into_iter();
    entries.map(|entry| Ok(Contributed { value: serde_json::from_str(&entry.value)?, module: entry.module })).collect()
}

fn has_endings(kind: &str) -> bool {
    matches!(kind, "importers" | "formats" | "archives")
}

fn claims(kind: &'static str, Contributed { module, value }: &Contributed<Value>) -> Vec<Claim> {
    let names: Vec<String> = if has_endings(kind) {
        value["extensions"].as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_lowercase).collect()
    } else {
        value["name"].as_str().map(str::to_owned).into_iter().collect()
    };
    let layout =
        || if kind == "columns" { (value["fields"].clone(), value["cosmetic"] == true) } else { Default::default() };
    names.into_iter().map(|name| Claim { kind, module: module.clone(), name, layout: layout() }).collect()
}

/// The entries of a kind without the claims that lost, and those claims.
pub(super) fn settle(modules: Modules, kind: &'static str) -> Result<(Vec<Contributed<Value>>, Vec<Clash>)> {
    let mut kept = entries(modules, kind)?;
    let mut all = Vec::new();
    for &rival in rivals(kind) {
        let others = if rival == kind { &kept } else { &entries(modules, rival)? };
        all.extend(others.iter().flat_map(|entry| claims(rival, entry)));
    }
    all.sort_by_key(|claim| !claim.is_built_in());
    let mut by_ground = HashMap::<_, Vec<_>>::new();
    all.iter().for_each(|claim| by_ground.entry(claim.ground()).or_default().push(claim));

    let mut lost = Vec::new();
    kept.retain_mut(|entry| {
        let mut stays = true;
        for claim in claims(kind, entry) {
            let mut others = by_ground.get(claim.ground()).into_iter().flatten();
            let Some(owner) = others.find(|other| other.beats(&claim)) else { continue };
            match entry.value.get_mut("extensions").and_then(Value::as_array_mut).filter(|_| has_endings(kind)) {
                Some(endings) => {
                    endings.retain(|each| each.as_str().is_none_or(|each| each.to_lowercase() != claim.name))
                }
                None => stays = false,
            }
            if kind != "columns" || owner.layout != claim.layout {
                lost.push(Clash { name: claim.name, owner: owner.module.clone(), loser: claim.module });
            }
        }
        stays
    });
    Ok((kept, lost))
}
