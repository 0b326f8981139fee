//! `mortise check`: opens scenes with no window, and lists what the modules find wrong.

use std::collections::BTreeSet;
use std::path::Path;

use mortise_kernel::Kernel;
use mortise_manifest::ModuleName;
use mortise_player::paths;
use mortise_player::report::Report;
use mortise_registry::archive::Entry;
use mortise_sdk::api::checker::{Checker, Problem};
use mortise_sdk::api::document::Document;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::monitor::Monitor;
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::contributions::{self, Format};
use mortise_sdk::{Error, Result};
use serde::Serialize;
use serde_json::json;

use super::count;
use super::session::Session;
use crate::trust::Consent;

#[derive(Serialize)]
struct Finding {
    scene: String,
    entity: Option<String>,
    name: Option<String>,
    message: String,
    hint: String,
}

impl Finding {
    fn of(scene: &str, Error { message, hint, .. }: Error) -> Self {
        Self { scene: scene.to_owned(), entity: None, name: None, message, hint }
    }

    fn text(&self) -> String {
        let entity = self.entity.as_ref().zip(self.name.as_ref()).map(|(id, name)| format!("`{name}` ({id})"));
        let scene = [&self.scene].into_iter().filter(|scene| !self.message.contains(*scene));
        let line = Vec::from_iter(scene.chain(&entity).chain([&self.message]).map(String::as_str)).join(": ");
        if self.hint.is_empty() { line } else { format!("{line}\n  fix: {}", self.hint) }
    }
}

pub fn perform(path: &Path, uses: &[ModuleName], consent: &Consent) -> Result<Report> {
    let session = Session::open(path)?;
    let kernel = session.start(&[], uses, consent, None)?;
    let mut findings = Vec::new();
    let scenes = scenes_in(&session, &kernel)?;
    for scene in &scenes {
        let found = check_scene(&kernel, scene);
        findings.extend(found.unwrap_or_else(|error| vec![Finding::of(scene, error)]));
    }

    let summary = format!("Checked {}: {}", count(scenes.len(), "scene"), count(findings.len(), "problem"));
    let text = Vec::from_iter(findings.iter().map(Finding::text).chain([summary])).join("\n");
    Ok(Report { json: json!({ "passed": findings.is_empty(), "scenes": scenes, "problems": findings }), text })
}

/// The session's file; or else the start scene, and every file in a scene format under `assets` or a foreign project's folders.
pub fn scenes_in(session: &Session, kernel: &Kernel) -> Result<Vec<String>> {
    if let Some(file) = &session.file {
        return Ok(vec![paths::for_module(file)?]);
    }
    let project = &session.locations.project;
    let formats =
        contributions::read::<Format>(kernel.import()?)?.into_iter().flat_map(|format| format.value.extensions);
    let endings: Vec<_> = formats.chain(["scene.json".to_owned()]).map(|ending| format!(".{ending}")).collect();
    let foreign = kernel.import::<Scenes>()?.project()?.into_iter().flat_map(|project| project.folders);
    let mut files = BTreeSet::new();
    for folder in
        foreign.map(|(_, folder)| folder).chain(["assets".to_owned()]).filter(|folder| project.join(folder).is_dir())
    {
        files.extend(
            Entry::all_below(&project.join(&folder))?.into_iter().map(|file| format!("{folder}/{}", file.name)),
        );
    }
    let start = kernel.import::<Scenes>()?.start_scene()?;
    let others = files.into_iter().filter(|file| {
        endings.iter().any(|ending| file.to_lowercase().ends_with(ending)) && Some(file) != start.as_ref()
    });
    Ok(start.iter().cloned().chain(others).collect())
}

fn check_scene(kernel: &Kernel, scene: &str) -> Result<Vec<Finding>> {
    let (document, monitor) = (kernel.import::<Document>()?, kernel.import::<Monitor>()?);
    kernel.import::<Scenes>()?.open(scene)?;
    let since = monitor.messages(0)?.cursor;
    let frame = kernel.import::<Frame>()?;
    frame.check()?;
    // The owners of records say what is wrong with them as they build the world.
    frame.run(0.0, 0)?;
    let mut findings = Vec::new();
    for checker in kernel.import_all::<Checker>()?.providers()? {
        for Problem { entity, reason, .. } in checker.client.problems()? {
            let name = entity.as_deref().map(|id| document.entity(id)).transpose()?.flatten().map(|entity| entity.name);
            findings.push(Finding { entity, name, ..Finding::of(scene, reason) });
        }
    }
    // Checkers load the assets, whose importers may have warnings too.
    let is_fault = |level| matches!(level, Level::Error | Level::Warning);
    let logged = monitor.messages(since)?.messages.into_iter().filter(|message| is_fault(message.level));
    findings.splice(..0, logged.map(|message| Finding::of(scene, Error::failed(message.text))));
    for Problem { entity, reason: problem, .. } in document.problems()? {
        if findings.iter().all(|finding| !finding.message.contains(&problem.message)) {
            findings.push(Finding { entity, ..Finding::of(scene, problem) });
        }
    }
    Ok(findings)
}
