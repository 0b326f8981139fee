//! A plan's modules and slots, as people and the Modules panel are told of them.

use std::collections::{BTreeMap, BTreeSet};

use mortise_kernel::Locations;
use mortise_manifest::{LockedModule, Manifest, ModuleName, Source, Take};
use mortise_registry::Plan;
use mortise_sdk::Result;
use serde::Serialize;

use crate::trust::{Access, Admission, Consent, Grants, Request, printable};

/// One module, as `mortise modules` lists it.
#[derive(Serialize)]
pub struct Row {
    pub name: ModuleName,
    pub version: String,
    /// `bundled`, `registry`, `git`, `path` or `file`.
    pub source: &'static str,
    /// The address, the path or the file.
    pub location: Option<String>,
    pub placement: Option<String>,
    pub optional: bool,
    /// Its entry is in `mortise.local.toml`.
    pub overridden: bool,
    pub description: String,
}

impl Row {
    pub fn new(module: &LockedModule, plan: &Plan) -> Self {
        let (source, location) = match &module.source {
            Source::Bundled => ("bundled", None),
            Source::Path(path) => ("path", Some(path.clone())),
            Source::Package { file, .. } => ("file", Some(file.clone())),
            Source::Registry(pin) => ("registry", Some(pin.address.clone())),
            Source::Git { url, commit, .. } => ("git", Some(format!("{url} at {commit:.10}"))),
        };
        let package = plan.packages.get(&module.name);
        Self {
            name: module.name.clone(),
            version: module.version.to_string(),
            source,
            location: location.as_deref().map(printable),
            placement: module.placement.map(|placement| placement.to_string()),
            optional: module.optional,
            overridden: plan.overridden.contains(&module.name),
            description: printable(package.map_or("(cannot be read)", |package| &package.manifest.description)),
        }
    }

    pub fn origin(&self) -> String {
        let place = Some(self.location.as_deref().unwrap_or(self.source));
        let parts = [
            place,
            self.placement.as_deref(),
            self.optional.then_some("optional"),
            self.overridden.then_some("local override"),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// All that is worth knowing before a module is installed.
#[derive(Serialize)]
pub struct Details {
    #[serde(flatten)]
    pub row: Row,
    pub license: String,
    /// The publisher's, in hex.
    pub key: Option<String>,
    pub provides: Vec<String>,
    /// `built-in`, `data`, `sandboxed` or `full`.
    pub access: &'static str,
    /// Each completes "It may ...".
    pub may: Vec<String>,
    /// False if it will not run until the user says so.
    pub trusted: bool,
}

/// The details of every module to run.
pub fn details(plan: &Plan, locations: &Locations, consent: &Consent) -> Result<Vec<Details>> {
    let (requests, grants) = (Admission::all_requests(plan, locations)?, Grants::read(&locations.home)?);
    let is_allowed =
        |request: &Request| consent.all || consent.modules.contains(&request.module) || grants.allow(request);
    let describe = |locked: &LockedModule| {
        let manifest = plan.packages.get(&locked.name).map(|package| &package.manifest);
        let request = requests.iter().find(|request| request.module == locked.name);
        let access = match request.map(|request| &request.access) {
            _ if locked.source == Source::Bundled => "built-in",
            Some(Access::Full) => "full",
            _ if manifest.is_some_and(Manifest::has_code) => "sandboxed",
            _ => "data",
        };
        Details {
            row: Row::new(locked, plan),
            license: manifest.map(|manifest| printable(&manifest.license)).unwrap_or_default(),
            key: if let Source::Registry(pin) = &locked.source { Some(printable(&pin.key)) } else { None },
            provides: manifest.map(provisions).unwrap_or_default(),
            access,
            may: request.map(|request| request.access.abilities()).unwrap_or_default(),
            trusted: request.is_none_or(is_allowed),
        }
    };
    Ok(plan.lock.modules.iter().map(describe).collect())
}

/// A line for each kind of contribution, and one for the interfaces.
fn provisions(manifest: &Manifest) -> Vec<String> {
    let line = |(kind, tables): (&String, &Vec<toml::Table>)| {
        let name = |table: &toml::Table| {
            let listed = || {
                Some(
                    table
                        .get("extensions")?
                        .as_array()?
                        .iter()
                        .filter_map(toml::Value::as_str)
                        .collect::<Vec<_>>()
                        .join(", "),
                )
            };
            ["title", "name"].iter().find_map(|key| table.get(*key)?.as_str().map(str::to_owned)).or_else(listed)
        };
        let names: Vec<_> = tables.iter().filter_map(name).collect();
        format!("{kind}: {}", if names.is_empty() { tables.len().to_string() } else { names.join(", ") })
    };
    let exports: Vec<_> = manifest.exports.keys().map(String::as_str).collect();
    let interfaces = (!exports.is_empty()).then(|| format!("interfaces: {}", exports.join(", ")));
    manifest.contributes.iter().map(line).chain(interfaces).map(|line| printable(&line)).collect()
}

/// An interface of which some module takes one provider, and for which there is a choice.
#[derive(Serialize)]
pub struct Slot {
    pub interface: String,
    pub providers: Vec<ModuleName>,
    pub chosen: Option<ModuleName>,
}

pub fn slots(plan: &Plan) -> Vec<Slot> {
    let imports = plan.packages.values().flat_map(|package| &package.manifest.imports);
    let taken: BTreeSet<_> = imports
        .filter(|(_, import)| import.take != Take::All)
        .map(|(name, import)| (name, import.version.major))
        .collect();
    let mut providers = BTreeMap::<_, Vec<_>>::new();
    for (name, package) in &plan.packages {
        let exports = package.manifest.exports.iter().map(|(interface, version)| (interface, version.major));
        exports
            .filter(|export| taken.contains(export))
            .for_each(|export| providers.entry(export).or_default().push(name.clone()));
    }
    let slot = |((interface, _), providers): ((&String, u32), _)| Slot {
        interface: interface.clone(),
        providers,
        chosen: plan.lock.slots.get(interface).cloned(),
    };
    providers.into_iter().map(slot).filter(|slot| slot.providers.len() > 1).collect()
}
