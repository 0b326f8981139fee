//! `mortise clean`.

use mortise_kernel::Locations;
use mortise_player::report::Report;
use mortise_registry::clean::{Litter, find_litter, remember_project};
use mortise_registry::{Plan, Project, Store};
use mortise_sdk::Result;
use serde_json::json;

use super::working_folder;

pub fn clean(everything: bool, is_dry: bool) -> Result<Report> {
    let here = working_folder()?;
    let locations = Locations::discover(&here)?;
    // The project may have moved here since it was last started.
    if let Some(project) = Project::find(&here) {
        remember_project(&locations.home, project, &Plan::read_lock(project)?.unwrap_or_default());
    }
    let litter = find_litter(&locations.home, &Store::new(locations.store()), everything)?;
    if !is_dry {
        litter.iter().try_for_each(Litter::remove)?;
    }
    let bytes: u64 = litter.iter().map(|litter| litter.bytes).sum();
    let paths: Vec<_> = litter.iter().map(|litter| litter.path.to_string_lossy()).collect();
    let mut lines: Vec<_> = paths.iter().map(|path| format!("- {path}")).collect();
    lines.push(format!("{} {:.1} MB", if is_dry { "Would free" } else { "Freed" }, bytes as f64 / 1e6));
    Ok(Report { json: json!({ "dry_run": is_dry, "removed": paths, "bytes": bytes }), text: lines.join("\n") })
}
