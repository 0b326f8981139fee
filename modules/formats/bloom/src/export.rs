//! From an entity to a Bloom object that is valid whatever the entity holds.

use std::collections::HashMap;

use mortise_json::{Object, number};
use mortise_scene_file::{Entity, Tiles};
use mortise_sdk::api::modules::Modules;
use mortise_sdk::contributions::{self, Schema};
use mortise_sdk::{Context, Result};
use serde_json::{Value, json};

use crate::baking::{self, Direction};
use crate::fields::{self, Field, vector_value, within};
use crate::library::Library;
use crate::origin::Origin;
use crate::pose::Pose;
use crate::validate::is_named;
use crate::world::{Form, Item};
use crate::{carried, prefab, terrain};

/// By Bloom's convention no such file exists, so an entity that names it is shown as a box.
const MARKER_MODEL: &str = "assets/models/_gizmo_box.glb";

/// The forms other than a plain entity, each with the component that it needs.
const SPECIAL_FORMS: [(Form, &str); 4] =
    [(Form::Terrain, "terrain"), (Form::Light, "light"), (Form::Water, "water"), (Form::River, "river")];

/// The form that an entity came as, while it still fits that, and otherwise the one that fits best.
pub fn choose_form(entity: &Entity, terrain_is_free: bool) -> Form {
    let has = |component: &str| entity.components.get(component).is_some_and(Value::is_object);
    let mut fitting = SPECIAL_FORMS
        .into_iter()
        .filter(|(form, component)| has(component) && (*form != Form::Terrain || terrain_is_free))
        .map(|(form, _)| form);
    match Origin::of(entity).map(|origin| origin.form) {
        Some(came_as) if came_as == Form::Entity || fitting.clone().any(|form| form == came_as) => came_as,
        _ if has("model") || has("shape") => Form::Entity,
        _ => fitting.next().unwrap_or(Form::Entity),
    }
}

pub struct Exporter<'a> {
    library: &'a Library,
    /// A record of defaults for each component, since Bloom wants every field written out.
    defaults: HashMap<String, Object>,
}

impl<'a> Exporter<'a> {
    pub fn new(modules: Modules, library: &'a Library) -> Result<Self> {
        let mut defaults = HashMap::new();
        for schema in contributions::read::<Schema>(modules)? {
            let fields =
                schema.value.fields.iter().map(|field| (field.name.clone(), mortise_fields::default_of(field)));
            defaults.entry(schema.value.name.clone()).or_insert_with(|| fields.collect());
        }
        Ok(Self { library, defaults })
    }

    /// The object for an entity that is at `pose` in the world. Only a terrain can fail.
    pub fn export(&self, entity: &Entity, form: Form, pose: Pose, tiles: &Tiles) -> Result<Item> {
        let origin = Origin::of(entity).unwrap_or_else(|| Origin::new(form));
        let (records, mut object) = (Records { entity, pose, defaults: &self.defaults }, origin.fields);
        if Form::LISTED.contains(&form) && (form.has_unique_ids() || !object.contains_key("id")) {
            object.insert("id".to_owned(), origin.id.as_ref().unwrap_or(&entity.id).as_str().into());
        }
        if matches!(form, Form::Entity | Form::Light) {
            fields::NAME.put(&mut object, Some(&entity.name.as_str().into()));
        }
        let position = vector_value(pose.position);
        match form {
            Form::World => records.world(&mut object),
            Form::Terrain => {
                fields::TERRAIN_ORIGIN.put(&mut object, Some(&position));
                records.put_all("terrain", &fields::TERRAIN, &mut object);
                terrain::put(&mut object, entity.components.get("terrain").unwrap_or(&Value::Null), tiles)
                    .within(format_args!("the terrain `{}`", entity.name))?;
            }
            Form::Entity => records.entity(&mut object, self.library),
            Form::Light => {
                object.insert("kind".to_owned(), "point".into());
                fields::POSITION.put(&mut object, Some(&position));
                records.put_all("light", &fields::LIGHT, &mut object);
            }
            Form::Water => {
                object.entry("kind").or_insert("box".into());
                let surface =
                    records.get("water", fields::WATER_SURFACE.name).and_then(|above| above.as_f64()).map(|above| {
                        let unrounded = origin.surface_height.filter(|height| height - pose.position.y == above);
                        number(unrounded.unwrap_or(pose.position.y + above))
                    });
                fields::WATER_CENTER.put(&mut object, Some(&position));
                fields::WATER_SURFACE.put(&mut object, surface.as_ref());
                records.put_all("water", &fields::WATER, &mut object);
            }
            Form::River => records.put_all("river", &fields::RIVER, &mut object),
        }
        let mut item = Item { form, object };
        if let Some(strings) = item.strings() {
            strings.retain(|key, _| !carried::is_reserved(key));
        }
        Ok(item)
    }
}

/// An entity's records, with their defaults.
struct Records<'a> {
    entity: &'a Entity,
    /// Where the entity is in the world.
    pose: Pose,
    defaults: &'a HashMap<String, Object>,
}

impl Records<'_> {
    fn stored(&self, component: &str, field: &str) -> Option<&Value> {
        self.entity.components.get(component)?.get(field)
    }

    /// A field or its default, as measured in the world.
    fn get(&self, component: &str, field: &str) -> Option<Value> {
        let value = self.stored(component, field).or_else(|| self.defaults.get(component)?.get(field))?;
        Some(baking::convert(component, field, value, self.pose, Direction::ToWorld))
    }

    fn put_all(&self, component: &str, fields: &[Field], object: &mut Object) {
        fields.iter().for_each(|field| field.put(object, self.get(component, field.name).as_ref()));
    }

    fn world(&self, object: &mut Object) {
        let name = if self.entity.name.is_empty() { "Untitled World" } else { &self.entity.name };
        object.insert("name".to_owned(), name.into());
        object.entry("id").or_insert_with(|| slug(name).into());
        object.entry("bounds").or_insert_with(|| json!({ "min": [-50, -10, -50], "max": [50, 50, 50] }));
        within(object, "environment", |inner| self.put_all("environment", &fields::ENVIRONMENT, inner));
    }

    fn entity(&self, object: &mut Object, library: &Library) {
        let (marker, transform) = (MARKER_MODEL.into(), self.pose.record());
        let source = self.stored("model", fields::MODEL_REF.name).filter(|source| is_named(source));
        let known = object.get("prefabRef").and_then(Value::as_str).filter(|id| !id.is_empty());
        let prefab = source
            .and_then(Value::as_str)
            .filter(|path| prefab::is_prefab(path))
            .map(|path| library.id_of(path, known));
        fields::MODEL_REF.put(object, prefab.is_none().then(|| source.unwrap_or(&marker)));
        if prefab.is_some() || object.get("prefabRef").is_none_or(is_named) {
            object.insert("prefabRef".to_owned(), prefab.into());
        }
        within(object, "transform", |inner| {
            fields::TRANSFORM.iter().for_each(|field| field.put(inner, transform.get(field.name)));
        });
        // Bloom's marker is a unit cube, as a shape is, so with this it looks much the same.
        let has_model = self.entity.components.contains_key("model");
        fields::TINT.put(object, if has_model { self.stored("model", "tint") } else { self.stored("shape", "color") });
        fields::TAGS.put(object, self.stored("tags", "values"));
        object.insert("userData".to_owned(), self.stored("user-data", "values").cloned().unwrap_or_default());
    }
}

/// A world's id, made from its name.
fn slug(name: &str) -> String {
    let words: Vec<_> = name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "untitled".to_owned() } else { words.join("_").to_lowercase() }
}
