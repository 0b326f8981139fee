//! Commands that add, change, arrange, copy and select entities. Each edit is one undo step.

mod arranging;
mod clipboard;
mod hiding;
mod names;
mod presets;
mod records;

use std::collections::HashSet;

use mortise_panel_kit::{Marks, Schemas, count_of, paths, topmost, with_descendants};
use mortise_scene_file::Object;
use mortise_sdk::api::command;
use mortise_sdk::api::document::EntityInfo;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::DVec3;
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Error, Result, SCENE_ROOT};
use serde::Deserialize;

use crate::hiding::Hiding;
use crate::names::SiblingNames;
use crate::presets::Preset;

mortise_sdk::module!(Editing);

const NOTHING_SELECTED: &str = "no entity is selected";

struct Editing {
    imports: Imports,
    schemas: Schemas,
    hiding: Hiding,
    /// For a run with no window.
    clipboard: String,
}

/// The arguments of any of the commands. Entities are given by id or by name.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    id: Option<String>,
    name: Option<String>,
    parent: Option<String>,
    position: Option<DVec3>,
    source: String,
    component: Option<String>,
    #[serde(alias = "components")]
    fields: Value,
    by: DVec3,
    add: bool,
    search: String,
    first: usize,
    count: usize,
}

impl Editing {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, schemas: Schemas::default(), hiding: Hiding::default(), clipboard: String::new() })
    }

    /// The given position, or else `lift` metres above the middle of the view.
    fn position(&self, given: &Arguments, lift: f64) -> Result<DVec3> {
        Ok(match (given.position, self.imports.viewport.get().filter(|_| given.parent.is_none())) {
            (Some(position), _) => position,
            (None, Some(viewport)) => (viewport.focus()?.as_dvec3() * 2.0).round() / 2.0 + DVec3::Y * lift,
            (None, None) => DVec3::Y * lift,
        })
    }

    fn add(&self, usual_name: &str, given: &Arguments, records: Object) -> Result<Value> {
        let Imports { document, selection, .. } = &self.imports;
        let parent = document.resolve(given.parent.as_deref().unwrap_or(SCENE_ROOT))?;
        let name = match &given.name {
            Some(name) => name.clone(),
            None => SiblingNames::of(&document.children(&parent)?).claim(usual_name),
        };
        let id = document.edit(&format!("Add {name}"), |edit| {
            let id = edit.create_entity(&name, &parent)?;
            records.iter().try_for_each(|(component, record)| edit.put(&id, component, record)).map(|()| id)
        })?;
        selection.select(&[&id]).map(|()| json!({ "id": id }))
    }

    fn add_any(&mut self, name: &str, mut given: Arguments) -> Result<Value> {
        self.schemas.refresh(self.imports.modules)?;
        if let Some(preset) = Preset::of_command(name) {
            let records = preset.records(self.position(&given, preset.lift)?).into_iter();
            let known = records.filter(|(component, _)| self.schemas.get(component).is_some());
            return self.add(
                preset.name,
                &given,
                known.map(|(component, record)| (component.to_owned(), record)).collect(),
            );
        }
        let (usual_name, records) = match name {
            "entity.add-model" => (
                paths::stem(&given.source),
                json!({ Transform::NAME: { "position": self.position(&given, 0.0)? }, "model": { "source": given.source } }),
            ),
            _ => ("Entity", given.fields.take()),
        };
        let Value::Object(mut records) = records else {
            return Err(Error::invalid("`components` is not an object").with_hint("write it as {\"shape\": {}}"));
        };
        records.iter_mut().try_for_each(|(component, record)| self.check_fields(component, record))?;
        self.add(usual_name, &given, records)
    }

    /// The selected entities that an edit starts from; never empty.
    fn targets(&self) -> Result<Vec<EntityInfo>> {
        let targets = topmost(self.imports.document, &self.imports.selection.selected()?)?;
        if targets.is_empty() { Err(Error::unavailable(NOTHING_SELECTED)) } else { Ok(targets) }
    }

    /// The entity that was named, or else the selection; never empty.
    fn ids(&self, given: &Arguments) -> Result<Vec<String>> {
        let ids = given
            .id
            .as_ref()
            .map_or_else(|| self.imports.selection.selected(), |id| Ok(vec![self.imports.document.resolve(id)?]))?;
        if ids.is_empty() {
            Err(Error::unavailable(NOTHING_SELECTED).with_hint("select one, or give `id`"))
        } else {
            Ok(ids)
        }
    }

    fn last(&self, given: &Arguments) -> Result<String> {
        Ok(self.ids(given)?.pop().unwrap_or_default())
    }

    fn delete(&self) -> Result<()> {
        let doomed = self.targets()?;
        let (document, label) = (self.imports.document, format!("Delete {}", count_of(&doomed)));
        let mut ids = Vec::from_iter(doomed.into_iter().map(|entity| entity.id));
        let going = HashSet::<String>::from_iter(with_descendants(document, &ids)?);
        for schema in self.schemas.iter() {
            for field in schema.fields.iter().filter(|field| field.bound) {
                let is_bound = |record: &Value| record[&field.name].as_str().is_some_and(|id| going.contains(id));
                let records = document.all::<Value>(&schema.name)?.into_iter();
                ids.extend(records.filter(|(id, record)| is_bound(record) && !going.contains(id)).map(|(id, _)| id));
            }
        }
        let doomed = topmost(document, &ids)?;
        document.edit(&label, |edit| doomed.iter().try_for_each(|entity| edit.remove_entity(&entity.id)))
    }

    /// The commands that have nothing to answer.
    fn change(&mut self, name: &str, given: &Arguments) -> Result<()> {
        let Imports { document, selection, .. } = self.imports;
        match name {
            "entity.delete" => self.delete(),
            "entity.cut" => self.copy().and_then(|_| self.delete()),
            "entity.rename" => document.edit("Rename", |edit| {
                edit.rename_entity(&self.last(given)?, given.name.as_deref().unwrap_or_default())
            }),
            "entity.remove-component" => {
                let component = given.component.as_deref().unwrap_or_default();
                self.check_fields(component, &mut json!({}))?;
                document.edit(&format!("Remove {component}"), |edit| {
                    self.ids(given)?.iter().try_for_each(|id| edit.remove_record(id, component))
                })
            }
            "entity.hide" => Marks::change(document, "Hide", &self.ids(given)?, |marks| marks.hidden = true),
            "entity.lock" => Marks::change(document, "Lock", &self.ids(given)?, |marks| marks.locked = true),
            "entity.show-all" | "entity.unlock-all" => {
                let marked = Vec::from_iter(document.records(Marks::NAME)?.into_iter().map(|entry| entry.id));
                match name {
                    "entity.show-all" => Marks::change(document, "Show All", &marked, |marks| marks.hidden = false),
                    _ => Marks::change(document, "Unlock All", &marked, |marks| marks.locked = false),
                }
            }
            "select.id" => {
                let (id, mut ids) = (self.last(given)?, if given.add { selection.selected()? } else { Vec::new() });
                ids.retain(|selected| *selected != id);
                ids.push(id);
                selection.select(&ids)
            }
            "select.all" => {
                selection.select(&Vec::from_iter(document.children(SCENE_ROOT)?.into_iter().map(|entity| entity.id)))
            }
            "select.none" => selection.select(&[] as &[&str]),
            _ => Err(Error::not_found(format!("there is no command `{name}`"))),
        }
    }

    fn pose(&self, id: &str) -> Result<Value> {
        let world = self.imports.world;
        let mut entities = Vec::<u64>::new();
        world.find(&[id], &mut entities)?;
        if entities == [0] {
            return Err(Error::not_found(format!("the world has no entity with the id `{id}`")));
        }
        let mut pose = [Transform::IDENTITY];
        world.read(Transform::NAME, &entities, &mut pose)?;
        // By way of its shortest text, an f32 of 0.1 is answered as 0.1.
        let plain = |parts: &[f32]| Vec::from_iter(parts.iter().map(|part| part.to_string().parse::<f64>().ok()));
        let [Transform { position, rotation, scale }] = pose;
        Ok(json!({
            "id": id,
            "position": plain(position.as_ref()),
            "rotation": plain(&rotation),
            "scale": plain(scale.as_ref()),
        }))
    }
}

impl command::Provider for Editing {
    fn run(&mut self, name: &str, arguments: &str) -> Result<String> {
        let mut given: Arguments = serde_json::from_str(arguments)?;
        let component = given.component.clone();
        let answer = match name {
            "entity.duplicate" => self.duplicate(),
            "entity.copy" => self.copy(),
            "entity.paste" => self.paste(),
            "entity.move" | "entity.rotate" | "entity.scale" => self.transform(name, given.by),
            "entity.parent" => {
                self.reparent(&self.imports.document.resolve(given.parent.as_deref().unwrap_or(SCENE_ROOT))?)
            }
            "entity.group" => self.group(given.name.as_deref().unwrap_or_default()),
            "entity.fit-collider" => self.fit_colliders(),
            "entity.set" => self.set(&self.ids(&given)?, &component.unwrap_or_default(), given.fields.take()),
            "entity.get" => self.get(&self.last(&given)?),
            "entity.pose" => self.pose(&self.last(&given)?),
            "scene.list" => self.list(&given.search, component.as_deref(), given.first, given.count),
            "scene.schemas" => self.describe_schemas(component.as_deref()),
            "select.list" => Ok(json!({ "ids": self.imports.selection.selected()? })),
            _ if name.starts_with("entity.add") => self.add_any(name, given),
            _ => self.change(name, &given).map(|()| Value::Null),
        };
        Ok(answer?.to_string())
    }

    fn unavailable(&mut self, name: &str) -> Result<Option<String>> {
        let (preset, selection) = (Preset::of_command(name), self.imports.selection);
        let needed = preset.and_then(Preset::essential).or((name == "entity.fit-collider").then_some("collider"));
        self.schemas.refresh(self.imports.modules)?;
        if let Some(component) = needed.filter(|component| self.schemas.get(component).is_none()) {
            return Ok(Some(format!("no module of this project provides the `{component}` component")));
        }
        let usable =
            preset.is_some() || selection.selected()?.iter().any(|id| id != SCENE_ROOT || name == "select.none");
        Ok((!usable).then(|| NOTHING_SELECTED.to_owned()))
    }
}
