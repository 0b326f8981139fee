//! `mortise sync` and `mortise modules`.

use std::collections::BTreeSet;
use std::path::Path;

use mortise_manifest::{Lock, LockedModule, Source};
use mortise_player::paths;
use mortise_player::report::Report;
use mortise_registry::{Plan, Project};
use mortise_sdk::api::log::Level;
use mortise_sdk::{Context, Result};
use serde::Serialize;
use serde_json::json;

use super::session::{Session, no_project};

pub fn sync() -> Result<Report> {
    let here = paths::absolute(Path::new("."))?;
    let session = Session::plan(Project::find(&here).ok_or_else(|| no_project(&here))?)?;
    session.start(&[], Some(Level::Warning))?;
    let plan = &session.plan;
    verify_artifacts(plan)?;
    plan.write()?;

    let (before, after) = (plan.previous.as_ref().map(releases).unwrap_or_default(), releases(&plan.lock));
    let (added, removed): (Vec<_>, Vec<_>) = (after.difference(&before).collect(), before.difference(&after).collect());
    let mut lines: Vec<_> = removed.iter().map(|release| format!("- {release}")).collect();
    lines.extend(added.iter().map(|release| format!("+ {release}")));
    let state = if plan.changed { "was written" } else { "is up to date" };
    lines.push(format!("{} {state}; modules: {}", Lock::FILE, after.len()));
    let json = json!({ "changed": plan.changed, "added": added, "removed": removed });
    Ok(Report { json, text: lines.join("\n") })
}

/// Hashes every artifact now. A start hashes each only when it comes to load it.
fn verify_artifacts(plan: &Plan) -> Result<()> {
    for module in &plan.lock.modules {
        let Some(package) = plan.packages.get(&module.name) else { continue };
        let fix = match module.source {
            Source::Bundled => "install Mortise again",
            Source::Path(_) => "build the module again",
            Source::Package { .. } => "delete that folder, and it will be unpacked again",
        };
        match package.verify().within(format_args!("`{}` in {}", module.name, package.folder.display())).with_hint(fix)
        {
            Err(error) if module.optional => eprintln!("warning: {error}"),
            result => result?,
        }
    }
    Ok(())
}

fn releases(lock: &Lock) -> BTreeSet<String> {
    lock.modules.iter().map(|module| format!("{} {}", module.name, module.version)).collect()
}

/// One module, as `mortise modules` lists it.
#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    version: String,
    /// `bundled`, `path` or `file`.
    source: &'static str,
    /// The path or the file.
    location: Option<&'a str>,
    placement: Option<String>,
    optional: bool,
    description: &'a str,
}

impl<'a> Row<'a> {
    fn new(module: &'a LockedModule, plan: &'a Plan) -> Self {
        let (source, location) = match &module.source {
            Source::Bundled => ("bundled", None),
            Source::Path(path) => ("path", Some(path.as_str())),
            Source::Package { file, .. } => ("file", Some(file.as_str())),
        };
        Self {
            name: &module.name,
            version: module.version.to_string(),
            source,
            location,
            placement: module.placement.map(|placement| placement.to_string()),
            optional: module.optional,
            description: plan
                .packages
                .get(&module.name)
                .map_or("(cannot be read)", |package| &package.manifest.description),
        }
    }

    fn cells(&self) -> [String; 4] {
        let origin = [
            Some(self.location.unwrap_or(self.source)),
            self.placement.as_deref(),
            self.optional.then_some("optional"),
        ];
        let origin: Vec<_> = origin.into_iter().flatten().collect();
        [self.name.to_owned(), self.version.clone(), origin.join(", "), self.description.to_owned()]
    }
}

pub fn list() -> Result<Report> {
    let here = paths::absolute(Path::new("."))?;
    // Only planned, so that a set of modules which the kernel refuses can still be looked at.
    let Session { plan, .. } = Project::find(&here).map_or_else(|| Session::without_project(&here), Session::plan)?;
    let rows: Vec<_> = plan.lock.modules.iter().map(|module| Row::new(module, &plan)).collect();
    let table: Vec<_> = rows.iter().map(Row::cells).collect();
    let [a, b, c] = [0, 1, 2].map(|column| table.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0));
    let line = |[name, version, origin, description]: &[String; 4]| {
        format!("{name:a$}  {version:b$}  {origin:c$}  {description}")
    };
    Ok(Report { text: table.iter().map(line).collect::<Vec<_>>().join("\n"), json: serde_json::to_value(rows)? })
}
