//! Commands that add, duplicate, delete and select entities. Each edit is one undo step.

mod duplicate;
mod names;
mod presets;

use mortise_panel_kit::{Schemas, count_of, topmost};
use mortise_sdk::api::command;
use mortise_sdk::api::document::EntityInfo;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::DVec3;
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Error, Result, SCENE_ROOT};
use serde::Deserialize;

use crate::names::SiblingNames;
use crate::presets::Preset;

mortise_sdk::module!(Editing);

const NOTHING_SELECTED: &str = "no entity is selected";

struct Editing {
    imports: Imports,
    schemas: Schemas,
}

#[derive(Deserialize)]
struct AddArguments {
    name: Option<String>,
    position: Option<DVec3>,
}

#[derive(Deserialize)]
struct SelectArguments {
    id: String,
    add: bool,
}

#[derive(Deserialize)]
struct PoseArguments {
    id: Option<String>,
}

impl Editing {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, schemas: Schemas::default() })
    }

    fn add(&mut self, preset: &Preset, arguments: AddArguments) -> Result<Value> {
        let Imports { document, selection, viewport, modules, .. } = &self.imports;
        self.schemas.refresh(*modules)?;
        let position = match (arguments.position, viewport.get()) {
            (Some(position), _) => position,
            (None, Some(viewport)) => (viewport.focus()?.as_dvec3() * 2.0).round() / 2.0 + DVec3::Y * preset.lift,
            (None, None) => DVec3::Y * preset.lift,
        };
        let name = match arguments.name {
            Some(name) => name,
            None => SiblingNames::of(&document.children(SCENE_ROOT)?).claim(preset.name),
        };
        let id = document.edit(&format!("Add {name}"), |edit| {
            let id = edit.create_entity(&name, SCENE_ROOT)?;
            for (component, record) in preset.records(position) {
                if self.schemas.get(component).is_some() {
                    edit.put(&id, component, &record)?;
                }
            }
            Ok(id)
        })?;
        selection.select(&[&id])?;
        Ok(json!({ "id": id }))
    }

    /// The selected entities that an edit starts from; never empty.
    fn targets(&self) -> Result<Vec<EntityInfo>> {
        let targets = topmost(self.imports.document, &self.imports.selection.selected()?)?;
        if targets.is_empty() { Err(Error::unavailable(NOTHING_SELECTED)) } else { Ok(targets) }
    }

    fn duplicate(&mut self) -> Result<Value> {
        self.schemas.refresh(self.imports.modules)?;
        let originals = self.targets()?;
        let label = format!("Duplicate {}", count_of(&originals));
        let copies = self.imports.document.edit(&label, |edit| duplicate::stage(edit, &self.schemas, &originals))?;
        self.imports.selection.select(&copies)?;
        Ok(json!({ "ids": copies }))
    }

    fn delete(&self) -> Result<Value> {
        let doomed = self.targets()?;
        let label = format!("Delete {}", count_of(&doomed));
        self.imports
            .document
            .edit(&label, |edit| doomed.iter().try_for_each(|entity| edit.remove_entity(&entity.id)))?;
        Ok(Value::Null)
    }

    fn select(&self, SelectArguments { id, add }: SelectArguments) -> Result<Value> {
        let mut ids = if add { self.imports.selection.selected()? } else { Vec::new() };
        ids.retain(|selected| *selected != id);
        ids.push(id);
        self.imports.selection.select(&ids)?;
        Ok(Value::Null)
    }

    fn pose(&self, PoseArguments { id }: PoseArguments) -> Result<Value> {
        let Imports { selection, world, .. } = &self.imports;
        let id = id.or(selection.selected()?.pop());
        let id = id.ok_or_else(|| Error::unavailable(NOTHING_SELECTED).with_hint("select one, or give `id`"))?;
        let mut entities = Vec::<u64>::new();
        world.find(&[&id], &mut entities)?;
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
        let answer = match name {
            "entity.duplicate" => self.duplicate()?,
            "entity.delete" => self.delete()?,
            "entity.pose" => self.pose(serde_json::from_str(arguments)?)?,
            "select.id" => self.select(serde_json::from_str(arguments)?)?,
            "select.none" => self.imports.selection.select(&[] as &[&str]).map(|()| Value::Null)?,
            _ => {
                let preset = Preset::of_command(name);
                let preset = preset.ok_or_else(|| Error::not_found(format!("there is no command `{name}`")))?;
                self.add(preset, serde_json::from_str(arguments)?)?
            }
        };
        Ok(answer.to_string())
    }

    fn unavailable(&mut self, name: &str) -> Result<Option<String>> {
        if let Some(preset) = Preset::of_command(name) {
            self.schemas.refresh(self.imports.modules)?;
            let missing = preset.essential().filter(|component| self.schemas.get(component).is_none());
            return Ok(
                missing.map(|component| format!("no module of this project provides the `{component}` component"))
            );
        }
        let selected = self.imports.selection.selected()?;
        let usable = selected.iter().any(|id| id != SCENE_ROOT || name == "select.none");
        Ok((!usable).then(|| NOTHING_SELECTED.to_owned()))
    }
}
