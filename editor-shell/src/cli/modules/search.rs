//! `mortise search`.

use mortise_kernel::Locations;
use mortise_manifest::ModuleName;
use mortise_player::report::Report;
use mortise_registry::sources::Registry;
use mortise_registry::{Bundle, Plan, Project};
use mortise_sdk::{Context, Result};
use serde::Serialize;

use super::{Limits, table, working_folder};
use crate::trust::printable;

#[derive(Serialize)]
struct Found {
    name: ModuleName,
    /// Its newest.
    version: String,
    description: String,
    /// None for the bundle.
    registry: Option<String>,
    /// The version in the lock.
    installed: Option<String>,
    /// The installed one is older, and came from a registry.
    newer: bool,
}

pub fn search(text: &str) -> Result<Report> {
    let here = working_folder()?;
    let project = Project::find(&here).map(Project::read).transpose()?.unwrap_or_default();
    let locations = Locations::discover(&here)?;
    let lock = Project::find(&here).map(Plan::read_lock).transpose()?.flatten().unwrap_or_default();
    let found = |name: ModuleName, version: &semver::Version, description: &str, registry: Option<&String>| {
        let locked = lock.modules.iter().find(|locked| locked.name == name);
        Found {
            version: version.to_string(),
            description: printable(description),
            installed: locked.map(|locked| locked.version.to_string()),
            newer: registry.is_some() && locked.is_some_and(|locked| locked.version < *version),
            registry: registry.cloned(),
            name,
        }
    };

    let (bundle, wanted) = (Bundle::open(&locations.bundle)?, text.to_lowercase());
    let mut all = Vec::new();
    for manifest in bundle.packages()?.into_iter().map(|package| package.manifest) {
        let exports: Vec<_> = manifest.exports.into_keys().collect();
        let said = format!("{} {} {}", manifest.name, manifest.description, exports.join(" ")).to_lowercase();
        if wanted.split_whitespace().all(|word| said.contains(word)) {
            all.push(found(manifest.name, &manifest.version, &manifest.description, None));
        }
    }
    for (called, registration) in &project.registries {
        let registry = Registry::open(&registration.address, &project.folder, &Limits::in_force().access(&locations));
        let summaries =
            registry.and_then(|registry| registry.search(text)).within(format_args!("the registry `{called}`"));
        for summary in summaries.inspect_err(|error| eprintln!("warning: {error}")).unwrap_or_default() {
            // A name that is bound elsewhere is not this registry's to offer.
            let bound = project.registry_of(&summary.name, &bundle);
            if bound.map_or(true, |bound| bound.is_some_and(|(bound, _)| bound == called)) {
                all.push(found(summary.name, &summary.version, &summary.description, Some(called)));
            }
        }
    }
    all.sort_by(|a, b| a.name.cmp(&b.name));
    let cells = |Found { name, version, description, registry, installed, .. }: &Found| {
        let state = installed.as_ref().map_or(String::new(), |installed| format!("installed {installed}"));
        [
            name.to_string(),
            version.clone(),
            registry.as_deref().map_or("bundled".to_owned(), printable),
            state,
            description.clone(),
        ]
    };
    let text =
        if all.is_empty() { "No module matches".to_owned() } else { table(&all.iter().map(cells).collect::<Vec<_>>()) };
    Ok(Report { text, json: serde_json::to_value(all)? })
}
