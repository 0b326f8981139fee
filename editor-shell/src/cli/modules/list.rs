//! `mortise modules` and `mortise modules show`.

use std::path::Path;

use mortise_manifest::ModuleName;
use mortise_player::report::Report;
use mortise_registry::{Project, history};
use mortise_sdk::Result;
use serde::Serialize;
use serde_json::json;

use super::describe::{self, Details, Row};
use super::work::absent;
use super::{table, working_folder};
use crate::cli::session::Session;
use crate::trust::{Consent, printable};

pub fn list() -> Result<Report> {
    let here = working_folder()?;
    // Only planned, so that a set of modules which the kernel refuses can still be looked at.
    let Session { plan, .. } = Project::find(&here).map_or_else(|| Session::without_project(&here), Session::plan)?;
    let rows: Vec<_> = plan.lock.modules.iter().map(|module| Row::new(module, &plan)).collect();
    let cells = |row: &Row| [row.name.to_string(), row.version.clone(), row.origin(), row.description.clone()];
    Ok(Report { text: table(&rows.iter().map(cells).collect::<Vec<_>>()), json: serde_json::to_value(rows)? })
}

/// A module, with its place in this project.
#[derive(Serialize)]
struct Member {
    #[serde(flatten)]
    details: Details,
    /// It has an entry in `mortise.toml`.
    listed: bool,
    range: Option<String>,
    needed_by: Vec<ModuleName>,
    settings: Vec<Setting>,
}

#[derive(Serialize)]
struct Setting {
    key: String,
    value: toml::Value,
    /// The value, as `mortise modules set` takes it.
    toml: String,
}

pub fn show(folder: &Path, only: Option<ModuleName>, consent: &Consent) -> Result<Report> {
    let Session { plan, locations, project, .. } = Session::plan(folder)?;
    let project = project.unwrap_or_default();
    let member = |details: Details| {
        let name = &details.row.name;
        let wanted = project.modules.get(name);
        let dependents = plan.demands.iter().filter(|(_, demands)| demands.modules.contains_key(name));
        let setting = |(key, value): (&String, &toml::Value)| Setting {
            key: key.clone(),
            value: value.clone(),
            toml: value.to_string(),
        };
        Member {
            listed: wanted.is_some(),
            range: wanted.and_then(|wanted| Some(wanted.version.as_ref()?.to_string())),
            needed_by: dependents.map(|(dependent, _)| dependent.clone()).collect(),
            settings: project.settings.get(name).into_iter().flatten().map(setting).collect(),
            details,
        }
    };
    let mut members: Vec<_> = describe::details(&plan, &locations, consent)?.into_iter().map(member).collect();
    let slots = describe::slots(&plan);
    let mut paragraphs = Vec::new();
    if let Some(only) = only {
        members.retain(|member| member.details.row.name == only);
        members.first().ok_or_else(|| absent(&only, plan.lock.modules.iter().map(|locked| &locked.name)))?;
    } else {
        let registries =
            project.registries.iter().map(|(name, registry)| format!("registry {name}: {}", registry.address));
        let choices = slots.iter().map(|slot| {
            format!(
                "slot {}: {}, of {}",
                slot.interface,
                slot.chosen.as_deref().unwrap_or("none"),
                slot.providers.join(", ")
            )
        });
        paragraphs.extend(registries.chain(choices).map(|line| printable(&line)));
    }
    paragraphs.splice(..0, members.iter().map(Member::paragraph));
    let registries = project
        .registries
        .iter()
        .map(|(name, it)| json!({ "name": name, "address": it.address, "publishers": it.publishers }));
    let json = json!({
        "modules": members,
        "slots": slots,
        "registries": registries.collect::<Vec<_>>(),
        "latest_change": history::changes(folder).pop().map(|change| change.title),
    });
    Ok(Report { json, text: paragraphs.join("\n") })
}

impl Member {
    fn paragraph(&self) -> String {
        let Details { row, provides, may, key, trusted, .. } = &self.details;
        let mut lines = vec![format!("{} {} ({})", row.name, row.version, row.origin())];
        lines.extend((!row.description.is_empty()).then(|| row.description.clone()));
        lines.extend(provides.iter().map(|line| format!("provides {line}")));
        lines.extend(may.iter().map(|ability| format!("may {ability}")));
        lines.extend((!trusted).then(|| "is not trusted".to_owned()));
        lines.extend(key.iter().map(|key| format!("is signed by {key}")));
        lines.extend((!self.needed_by.is_empty()).then(|| format!("is needed by {}", self.needed_by.join(", "))));
        lines.extend(self.settings.iter().map(|setting| printable(&format!("{} = {}", setting.key, setting.toml))));
        lines.join("\n  ")
    }
}
