//! Makes the entities that were added in Mortise look as if Bloom had added them: with its ids, such as
//! `ent_0007`, and with no data of Mortise's that says only what the object does.

use std::collections::{HashMap, HashSet};

use mortise_scene_file::{Entity, References, Scene};
use mortise_sdk::Result;
use serde_json::{Value, json};

use crate::export::{Exporter, choose_form};
use crate::fields::leading_number;
use crate::import::Importer;
use crate::origin::Origin;
use crate::pose::Pose;
use crate::world::Form;

/// The numbers that one file's entities have been given, by entity id. The document keeps its own ids
/// until it is opened again, so this is what makes each save agree with the last.
#[derive(Default)]
pub struct Numbering(HashMap<(Form, String), u64>);

fn counter(form: Form) -> &'static str {
    match form {
        Form::Light => "nextLightId",
        Form::Water => "nextWaterId",
        Form::River => "nextRiverId",
        _ => "nextEntityId",
    }
}

fn numbered(form: Form, number: u64) -> String {
    match form {
        Form::Light => format!("light_{number}"),
        Form::Water => format!("water_{number}"),
        Form::River => format!("river_{number}"),
        _ => format!("ent_{number:04}"),
    }
}

impl Numbering {
    /// Renames the new entities and the copies, and moves on the counters in `metadata`.
    pub fn apply(&mut self, scene: &mut Scene, metadata: &mut Value, references: &References) {
        let origins = Vec::from_iter(scene.entities.iter().map(Origin::of));
        let remembered = origins.iter().flatten().filter_map(|origin| origin.id.clone());
        let mut taken: HashSet<_> = scene.entities.iter().map(|entity| entity.id.clone()).chain(remembered).collect();
        let mut next = HashMap::new();
        for ((form, _), number) in &self.0 {
            next.entry(*form).and_modify(|next: &mut u64| *next = (number + 1).max(*next)).or_insert(number + 1);
        }
        let stored = |form| {
            metadata[counter(form)].as_str().and_then(leading_number).map_or(1, |number| (number as u32).max(1).into())
        };
        next.iter_mut().for_each(|(form, next)| *next = stored(*form).max(*next));

        let mut ids = HashMap::new();
        for (entity, origin) in scene.entities.iter_mut().zip(origins) {
            let form = choose_form(entity, true);
            // One that an earlier save numbered has no origin when it is opened again.
            let number = entity.id.rsplit_once('_').and_then(|(_, number)| number.parse().ok());
            let is_numbered = number.is_some_and(|number| numbered(form, number) == entity.id);
            if form == Form::Terrain || origin.as_ref().map_or(is_numbered, |origin| origin.is_of(entity)) {
                continue;
            }
            let given = self
                .0
                .get(&(form, entity.id.clone()))
                .copied()
                .filter(|number| !taken.contains(&numbered(form, *number)));
            let number = given.unwrap_or_else(|| {
                let next = next.entry(form).or_insert_with(|| stored(form));
                let free = (*next..).find(|number| !taken.contains(&numbered(form, *number))).unwrap_or(*next);
                *next = free + 1;
                free
            });
            self.0.insert((form, entity.id.clone()), number);
            taken.insert(numbered(form, number));
            ids.insert(entity.id.clone(), numbered(form, number));
            if let Some(Value::Object(origin)) = entity.components.get_mut(Origin::COMPONENT) {
                origin.shift_remove("id");
            }
        }
        scene.entities.iter_mut().chain([&mut scene.root]).for_each(|entity| references.rename(entity, &ids));
        for form in Form::LISTED.into_iter().filter(|form| next.contains_key(form)) {
            if !metadata.is_object() {
                *metadata = json!({});
            }
            metadata[counter(form)] = next[&form].to_string().into();
        }
    }
}

/// Gives each new entity the records that its object would open with, where those mean the same.
pub fn adopt(scene: &mut Scene, importer: &mut Importer<'_>, exporter: &Exporter<'_>) -> Result<()> {
    for entity in scene.entities.iter_mut().filter(|entity| Origin::of(entity).is_none()) {
        let form = choose_form(entity, true);
        let is_plain = form != Form::Entity || entity.components.contains_key("model");
        if form == Form::Terrain || !is_plain {
            continue;
        }
        let object = exporter.export(entity, form, Pose::of(entity), &scene.tiles)?;
        let Entity { mut components, .. } = importer.import(object, &entity.id)?;
        for (component, record) in std::mem::take(&mut entity.components) {
            let implied = components.get(&component);
            let is_implied =
                |(field, value): (&String, &Value)| implied.is_some_and(|implied| is_same(&implied[field], value));
            if implied.is_none() || !record.as_object().is_some_and(|fields| fields.iter().all(is_implied)) {
                components.insert(component, record);
            }
        }
        entity.components = components;
    }
    Ok(())
}

/// `1` and `1.0` are the same.
fn is_same(left: &Value, right: &Value) -> bool {
    left == right || crate::carried::is_close(left, right)
}
