//! From a world to a scene.
//!
//! The world may have been edited in Bloom since Mortise saved it. To find out, each restored entity
//! is exported and imported again: wherever that differs from the file, the file wins.

use std::collections::{HashMap, HashSet};

use mortise_scene_file::{Entity, Scene, sort_as_tree};
use mortise_sdk::{Context, Result, SCENE_ROOT, log};
use serde_json::{Value, json};

use crate::baking::{self, Direction};
use crate::carried::{self, Carried, differing_fields, is_close};
use crate::export::Exporter;
use crate::fields::vector;
use crate::import::Importer;
use crate::order;
use crate::pose::Pose;
use crate::world::{Form, World};

pub fn open(mut world: World, mut importer: Importer<'_>, exporter: &Exporter<'_>) -> Result<Scene> {
    let (mut root_carried, mut all_carried) = take_carried(&mut world)?;
    let versions = std::mem::take(&mut root_carried.schemas);
    root_carried.tiles.iter().try_for_each(|(key, content)| importer.tiles.put_encoded(key, content))?;

    let terrain_id = all_carried.first().and_then(|first| first.id.as_deref());
    let ids = world.entity_ids(terrain_id.unwrap_or(Form::Terrain.key()));
    let notes: Vec<_> = all_carried.iter_mut().map(|carried| carried.after.take()).collect();
    let present: HashSet<_> = ids.iter().collect();

    // The form and the plain import of each entity that carried anything.
    let mut in_file = HashMap::new();
    let mut restored = Vec::new();
    for ((item, carried), id) in world.items.into_iter().zip(all_carried).zip(&ids) {
        let form = item.form;
        let mut entity = importer.import(item, id)?;
        if carried != Carried::default() {
            let imported = std::mem::take(&mut entity);
            entity = carried.restore(&imported);
            entity.parent.take_if(|parent| !present.contains(parent));
            in_file.insert(id, (form, imported));
        }
        restored.push(Some(entity));
    }
    let ordered = order::restore(&ids, &notes).into_iter().filter_map(|index| restored[index].take());
    let mut entities = sort_as_tree(ordered.collect()).within("Mortise's data in the world")?;

    let mut merger = Merger { importer, exporter };
    let mut poses = HashMap::<String, Pose>::new();
    for entity in &mut entities {
        let parent = entity.parent.as_ref().map_or(Pose::IDENTITY, |parent| poses[parent]);
        if let Some((form, imported)) = in_file.get(&entity.id) {
            merger.take_up_edits(entity, *form, imported, parent)?;
        }
        poses.insert(entity.id.clone(), parent.then(Pose::of(entity)));
    }
    let imported = merger.importer.import(world.head, SCENE_ROOT)?;
    let mut root = root_carried.restore(&imported);
    merger.take_up_edits(&mut root, Form::World, &imported, Pose::IDENTITY)?;
    Ok(Scene { root, entities, versions, tiles: merger.importer.tiles })
}

/// Moves Mortise's data out of the world: the root's, and each item's.
fn take_carried(world: &mut World) -> Result<(Carried, Vec<Carried>)> {
    let keys = carried::metadata_keys(&world.items);
    let metadata = world.head.strings().expect("a world has metadata");
    let root = Carried::take(metadata).within("`metadata`")?;
    let mut all = Vec::new();
    for (item, key) in world.items.iter_mut().zip(keys) {
        all.push(match item.strings() {
            Some(user_data) => Carried::take(user_data).within(format_args!("the `userData` of `{}`", item.id()))?,
            None => Carried::take_whole(metadata, &key).within("`metadata`")?,
        });
    }
    for key in metadata.keys().filter(|key| carried::is_reserved(key)) {
        log::info!("the object that `{key}` belonged to is no longer in the world, so that key is dropped");
    }
    metadata.retain(|key, _| !carried::is_reserved(key));
    Ok((root, all))
}

struct Merger<'a> {
    importer: Importer<'a>,
    exporter: &'a Exporter<'a>,
}

impl Merger<'_> {
    /// Gives `entity` whatever was changed in its object, which imports as `now`, since it was saved.
    fn take_up_edits(&mut self, entity: &mut Entity, form: Form, now: &Entity, parent: Pose) -> Result<()> {
        let saved = match self.exporter.export(entity, form, parent.then(Pose::of(entity)), &self.importer.tiles) {
            Ok(item) => self.importer.import(item, &entity.id)?,
            // The terrain was sculpted or resized, so the tiles that its record names are gone.
            Err(_) => {
                let mut saved = now.clone();
                saved.components["terrain"] = json!({});
                saved.components[Pose::COMPONENT]["position"] = Value::Null;
                saved
            }
        };
        if saved.name != now.name {
            entity.name.clone_from(&now.name);
        }
        for (component, new) in &now.components {
            let old = &saved.components[component];
            for name in differing_fields(component, old, new).unwrap_or_default() {
                let value = match (component.as_str(), new.get(name)) {
                    (Pose::COMPONENT | "river", Some(value)) if is_close(&old[name], value) => continue,
                    (Pose::COMPONENT, _) => match parent.localize(Pose::of(now)).record()[name].take() {
                        local if vector(&local).is_some() => Some(local),
                        _ => continue,
                    },
                    (_, value) => {
                        let pose = parent.then(Pose::of(entity));
                        value.map(|value| baking::convert(component, name, value, pose, Direction::ToEntity))
                    }
                };
                let blank = if component == Pose::COMPONENT { Pose::of(entity).record() } else { new.clone() };
                set_field(entity.components.entry(component).or_insert(Value::Null), blank, name, value);
            }
        }
        Ok(())
    }
}

/// Sets or removes a field. A record that is absent or no object starts as `blank`.
fn set_field(record: &mut Value, blank: Value, name: &str, value: Option<Value>) {
    if !record.is_object() {
        *record = blank;
    }
    match (record.as_object_mut(), value) {
        (Some(fields), Some(value)) => drop(fields.insert(name.to_owned(), value)),
        (Some(fields), None) => drop(fields.shift_remove(name)),
        (None, _) => {}
    }
}
