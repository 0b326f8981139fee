//! Making map entities, filling in their keys, and wiring them. A wire is an entity below its source that names its
//! target by id, so renaming, copying and prefabs need nothing of this module.

mod classes;
mod fgd;
mod form;

use std::rc::Rc;

use mortise_panel_kit::{Placement, nearest_with, stage_reparenting, topmost};
use mortise_sdk::api::{command, overlay};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{DVec3, Vec3};
use mortise_sdk::render::Line;
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Error, Result, SCENE_ROOT, Sink, items};
use mortise_solids::Aabb;
use mortise_solids::records::{Level, MapEntity, Wire};
use serde::Deserialize;

use crate::classes::Classes;

mortise_sdk::module!(EntityTools);

struct EntityTools {
    imports: Imports,
    /// With the files that they were read from, and the cursor of the files then.
    classes: Option<(Vec<String>, u64, Result<Rc<Classes>>)>,
}

/// The arguments of all commands.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Given {
    class: String,
    name: Option<String>,
    position: Option<DVec3>,
    key: String,
    value: Option<String>,
    from: String,
    to: String,
    #[serde(flatten)]
    wire: Wire,
}

impl EntityTools {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, classes: None })
    }

    fn classes(&mut self) -> Result<Rc<Classes>> {
        let Imports { document, files, .. } = self.imports;
        let (paths, cursor) =
            (document.get::<Level>(SCENE_ROOT, Level::NAME)?.unwrap_or_default().definitions, files.changes(0)?.cursor);
        self.classes.take_if(|(before, then, _)| (&*before, *then) != (&paths, cursor));
        self.classes.get_or_insert_with(|| (paths.clone(), cursor, classes::load(files, &paths).map(Rc::new))).2.clone()
    }

    /// The nearest map entity at or above the last selected entity.
    fn selected(&self) -> Result<(String, MapEntity)> {
        nearest_with(self.imports.document, self.imports.selection.selected()?.pop(), MapEntity::NAME)?
            .ok_or_else(|| Error::unavailable("no map entity is selected").with_hint("select one, or a brush of one"))
    }

    fn add_wire(&self, from: &str, wire: &Wire) -> Result<String> {
        self.imports.document.edit("Add Wire", |edit| {
            edit.create_entity(&wire.output, from).and_then(|id| edit.put(&id, Wire::NAME, wire).map(|()| id))
        })
    }

    /// Makes an entity at `position`, with some others as its body.
    fn create(&self, given: &Given, position: DVec3, body: &[String]) -> Result<String> {
        let (document, name) = (self.imports.document, given.name.as_ref().unwrap_or(&given.class));
        let id = document.edit(&format!("Add {name}"), |edit| {
            let id = edit.create_entity(name, SCENE_ROOT)?;
            edit.put(&id, Transform::NAME, &json!({ "position": position }))?;
            edit.put(&id, MapEntity::NAME, &MapEntity { class: given.class.clone(), keys: Vec::new() })?;
            stage_reparenting(edit, &topmost(document, body)?, &id, None, &Placement { position, ..Placement::ROOT })
                .map(|()| id)
        })?;
        self.imports.selection.select(&[&id]).map(|()| id)
    }
}

impl command::Provider for EntityTools {
    fn run(&mut self, name: &str, arguments: &str) -> Result<String> {
        let (given, Imports { document, selection, viewport, .. }) =
            (serde_json::from_str::<Given>(arguments)?, self.imports);
        let id = match name {
            "map-entity.classes" => return Ok(serde_json::to_string(&*self.classes()?)?),
            "map-entity.add" => {
                let focus = || {
                    viewport
                        .get()
                        .map_or(Ok(DVec3::ZERO), |viewport| viewport.focus().map(|focus| focus.as_dvec3().round()))
                };
                self.create(&given, given.position.map_or_else(focus, Ok)?, &[])?
            }
            "brush.tie" => {
                let body = selection.selected()?;
                let places = body
                    .iter()
                    .map(|id| Placement::of(document, id).map(|place| place.position))
                    .collect::<Result<Vec<_>>>()?;
                let middle = Some(Aabb::around(places).center()).filter(|middle| middle.is_finite());
                self.create(
                    &given,
                    middle.ok_or_else(|| {
                        Error::unavailable("no brush is selected").with_hint("select the entity's body first")
                    })?,
                    &body,
                )?
            }
            "map-entity.set" => {
                let (id, mut entity) = self.selected()?;
                match given.value {
                    Some(value) => entity.set(&given.key, value),
                    None => entity.keys.retain(|(key, _)| *key != given.key),
                }
                document.edit("Set Key", |edit| edit.put(&id, MapEntity::NAME, &entity)).map(|()| id)?
            }
            _ => self.add_wire(
                &document.resolve(&given.from)?,
                &Wire { target: Some(document.resolve(&given.to)?), ..given.wire },
            )?,
        };
        Ok(Value::from_iter([("id", id)]).to_string())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}

impl overlay::Provider for EntityTools {
    fn lines(&mut self, _name: &str, entities: &[u8], lines: &mut Sink<'_>) -> Result<()> {
        let Imports { document, world, .. } = self.imports;
        let selected = items::<u64>(entities)?
            .iter()
            .filter_map(|entity| world.id_of(*entity).transpose())
            .collect::<Result<Vec<_>>>()?;
        for (id, wire) in document.all::<Wire>(Wire::NAME)? {
            let (Some(source), Some(target)) = (document.entity(&id)?.and_then(|entity| entity.parent), wire.target)
            else {
                continue;
            };
            if document.entity(&target)?.is_some()
                && (selected.is_empty() || [&id, &source, &target].iter().any(|id| selected.contains(id)))
            {
                let (from, to) = (
                    Placement::of(document, &source)?.position.as_vec3(),
                    Placement::of(document, &target)?.position.as_vec3(),
                );
                // It arches, so that two between the same entities, one each way, can be told apart.
                let at = |share: f32| {
                    from.lerp(to, share)
                        + (Vec3::Y + (to - from).cross(Vec3::Y).normalize_or_zero() / 4.0)
                            * share
                            * (1.0 - share)
                            * from.distance(to)
                            / 2.0
                };
                let color = if wire.once { [255, 170, 60, 255] } else { [110, 235, 130, 255] };
                let (back, side) = (
                    to + (at(0.9) - to).clamp_length_max(0.4),
                    (to - from).cross(Vec3::Y).normalize_or(Vec3::X) * 0.12,
                );
                lines.extend(&Vec::from_iter(Line::through(
                    (0..=16_u8).map(|step| at(f32::from(step) / 16.0)).chain([back + side, back - side, to]),
                    color,
                )))?;
            }
        }
        Ok(())
    }
}
