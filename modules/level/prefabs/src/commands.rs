//! The commands that work on a copy.

use std::collections::HashMap;

use mortise_panel_kit::{paths, with_descendants};
use mortise_scene_file::Scene;
use mortise_sdk::api::command;
use mortise_sdk::glam::DVec3;
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Error, Result, SCENE_ROOT};
use serde::Deserialize;

use crate::copy::Copy;
use crate::sources::Sources;
use crate::{COPY, PART, Prefabs};

/// The arguments of any of the commands.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Arguments {
    id: Option<String>,
    pub name: Option<String>,
    pub parent: Option<String>,
    pub position: Option<DVec3>,
    pub path: Option<String>,
    pub source: String,
    pub overwrite: bool,
}

impl Prefabs {
    pub fn selected(&self) -> Result<Vec<String>> {
        self.imports.selection.get().map_or(Ok(Vec::new()), |selection| selection.selected())
    }

    /// The nearest copy that an entity is, or is inside.
    pub fn copy_around(&self, id: &str) -> Result<Option<String>> {
        let (document, mut at) = (self.imports.document, Some(id.to_owned()));
        while let Some(id) = at.take().filter(|id| id != SCENE_ROOT) {
            if document.stored_record(&id, COPY)?.is_some() {
                return Ok(Some(id));
            }
            at = document.entity(&id)?.and_then(|entity| entity.parent);
        }
        Ok(None)
    }

    /// The file of the prefab that an entity shows as its model, if it does.
    pub fn shown_as_model(&self, id: &str) -> Result<Option<String>> {
        let model = self.imports.document.get::<Value>(id, "model").ok().flatten().unwrap_or_default();
        let (source, endings) = (model["source"].as_str().unwrap_or_default(), self.model_endings()?);
        Ok(endings.iter().any(|ending| source.to_lowercase().ends_with(ending)).then(|| source.to_owned()))
    }

    /// Saves a copy's content as its source, and has every copy follow.
    pub fn push(&mut self, copy: &Copy, sources: &mut Sources, step: &str, name: &str) -> Result<()> {
        let (path, mut scene) = (paths::plain(&copy.record.source), copy.parts.scene.clone());
        self.schemas.refresh(self.imports.modules)?;
        scene.root.name = name.to_owned();
        if !copy.record.base.is_empty() {
            let old = sources.get(&path)?;
            if old.key != copy.record.base {
                return Err(Error::unavailable(format!("`{path}` has changed since the copy last followed it"))
                    .with_hint("open the scene again, or revert the copy"));
            }
            // The source's own copies stay copies.
            let originals =
                HashMap::<_, _>::from_iter(old.parts.scene.entities.iter().map(|entity| (&entity.id, entity)));
            for entity in &mut scene.entities {
                if let Some(original) = originals.get(&entity.id) {
                    entity.components.extend(
                        [COPY, PART]
                            .into_iter()
                            .filter_map(|name| Some((name.to_owned(), original.components.get(name)?.clone()))),
                    );
                    entity.unknown.clone_from(&original.unknown);
                }
                sources.references.rename(entity, &old.parts.own_ids);
            }
            scene.tiles.take_in(&old.parts.scene.tiles);
            scene.root = old.parts.scene.root.clone();
        }
        self.write_source(&path, scene, sources)?;
        self.update_all(&mut self.sources()?, step)
    }

    pub fn write_source(&mut self, path: &str, mut scene: Scene, sources: &mut Sources) -> Result<()> {
        self.schemas.refresh(self.imports.modules)?;
        let used = scene.entities.iter().chain([&scene.root]).flat_map(|entity| entity.components.keys());
        scene.versions = used.filter_map(|name| Some((name.clone(), self.schemas.get(name)?.version))).collect();
        // This refuses a cycle.
        self.sources()?.take(path, scene.clone())?;
        *sources = self.sources()?;
        self.imports.scenes.write(path, &scene.to_bytes())
    }

    fn open_source(&mut self, source: String) -> Result<Value> {
        self.imports.commands.post_with("scene.open", &json!({ "path": source }))?;
        self.came_from.extend(self.own_path()?.map(|own| (paths::plain(&source), own)));
        Ok(json!({ "path": source }))
    }

    fn change_copy(&mut self, command: &str, given: &Arguments) -> Result<Value> {
        let (document, mut sources) = (self.imports.document, self.sources()?);
        let nothing =
            || Error::unavailable("no copy of a prefab is selected").with_hint("select one, or give its `id`");
        let id =
            given.id.as_ref().map_or_else(|| self.selected()?.pop().ok_or_else(nothing), |id| document.resolve(id))?;
        if let Some(source) = self.shown_as_model(&id)?.filter(|_| command == "prefab.open") {
            return self.open_source(source);
        }
        let mut copy = Copy::read(document, &self.copy_around(&id)?.ok_or_else(nothing)?, &sources.references)?;
        let name = paths::stem(&copy.record.source).to_owned();
        match command {
            "prefab.open" => return self.open_source(copy.record.source),
            "prefab.overrides" => {
                return Ok(
                    json!({ "overrides": Vec::from_iter(copy.parts.overrides(&copy.base).into_iter().map(|(_, line)| line)) }),
                );
            }
            "prefab.push" => self.push(&copy, &mut sources, &self.fresh_step()?, &name)?,
            "prefab.revert" => {
                let source = sources.get(&copy.record.source)?;
                copy.parts.revert(&copy.base, Some(id.as_str()).filter(|id| *id != copy.id));
                document
                    .edit(&format!("Revert {name}"), |edit| copy.stage_update(edit, &source, &sources.references))?;
            }
            _ => document.edit(&format!("Unpack {name}"), |edit| {
                for part in with_descendants(document, &[copy.id.clone()])? {
                    let above = document.entity(&part)?.and_then(|entity| entity.parent).unwrap_or_default();
                    if self.copy_around(&above)?.as_ref() == Some(&copy.id) {
                        edit.remove_record(&part, PART)?;
                    }
                }
                edit.remove_record(&copy.id, COPY)
            })?,
        }
        Ok(json!({ "id": copy.id }))
    }
}

impl command::Provider for Prefabs {
    fn run(&mut self, name: &str, arguments: &str) -> Result<String> {
        let given: Arguments = serde_json::from_str(arguments)?;
        let answer = match name {
            "prefab.place" => self.place(&given),
            "prefab.make" | "prefab.variant" => self.make(&given),
            _ => self.change_copy(name, &given),
        };
        Ok(answer?.to_string())
    }

    fn unavailable(&mut self, name: &str) -> Result<Option<String>> {
        let selected = self.selected()?;
        let is_copy = |id: &String| matches!(self.imports.document.stored_record(id, COPY), Ok(Some(_)));
        Ok(match name {
            "prefab.variant" => {
                (selected.len() != 1 || !is_copy(&selected[0])).then(|| "select one copy of a prefab".to_owned())
            }
            _ => selected.iter().all(|id| id == SCENE_ROOT).then(|| "no entity is selected".to_owned()),
        })
    }
}
