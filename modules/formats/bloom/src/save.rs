//! From a scene to a world.

use std::collections::{BTreeSet, HashMap, HashSet};

use mortise_scene_file::{Entity, FIRST_VERSION, Scene, find_tile_keys};
use mortise_sdk::{Result, SCENE_ROOT};

use crate::carried::{self, Carried};
use crate::export::{Exporter, choose_form};
use crate::import::Importer;
use crate::order;
use crate::origin::Origin;
use crate::pose::Pose;
use crate::world::{Form, Item, World};

pub fn save(scene: &Scene, mut importer: Importer<'_>, exporter: &Exporter<'_>) -> Result<World> {
    let (positions, items): (Vec<_>, _) = export_entities(scene, exporter)?.into_iter().unzip();
    let entities: Vec<_> = positions.iter().map(|position| &scene.entities[*position]).collect();
    let mut world = World { head: exporter.export(&scene.root, Form::World, Pose::IDENTITY, &scene.tiles)?, items };

    let mut ids = world.entity_ids(Form::Terrain.key());
    let terrain = entities.first().filter(|_| world.items[0].form == Form::Terrain);
    let terrain_id = terrain.map(|terrain| &terrain.id).filter(|id| **id != ids[0]);
    if let Some(id) = terrain_id {
        ids = world.entity_ids(id);
    }
    let reopened_ids: HashMap<_, _> = entities.iter().map(|entity| &entity.id).zip(&ids).collect();

    let mut all_carried = Vec::new();
    for (index, after) in order::notes(&ids, &positions).into_iter().enumerate() {
        let (entity, item) = (entities[index], &world.items[index]);
        let mut carried = Carried::difference(entity, &importer.import(item.clone(), &ids[index])?);
        carried.id = terrain_id.filter(|_| item.form == Form::Terrain).cloned();
        carried.parent = entity.parent.as_ref().map(|parent| reopened_ids[parent].clone());
        carried.after = after;
        all_carried.push(carried);
    }

    let mut root = Carried::difference(&scene.root, &importer.import(world.head.clone(), SCENE_ROOT)?);
    root.schemas = scene.versions.clone().into_iter().filter(|(_, version)| *version != FIRST_VERSION).collect();
    // A tile that the terrain supplies is gone once that is sculpted in Bloom, so others may not rely on it.
    let mut tiles: BTreeSet<_> = scene.tiles.keys().filter(|key| importer.tiles.get(key).is_err()).collect();
    for entity in scene.entities.iter().chain([&scene.root]) {
        let is_terrain =
            |component: &str| component == "terrain" && terrain.is_some_and(|terrain| terrain.id == entity.id);
        let records = entity.components.iter().filter(|(component, _)| !is_terrain(component));
        records.chain(&entity.unknown).for_each(|(_, value)| find_tile_keys(value, &mut |key| tiles.extend([key])));
    }
    root.tiles = tiles.into_iter().filter_map(|key| Some((key.to_owned(), scene.tiles.encoded(key)?))).collect();

    let keys = carried::metadata_keys(&world.items);
    let metadata = world.head.strings().expect("a world has metadata");
    root.put(metadata)?;
    for ((item, carried), key) in world.items.iter_mut().zip(all_carried).zip(keys) {
        match item.strings() {
            Some(user_data) => carried.put(user_data)?,
            None => carried.put_whole(metadata, &key)?,
        }
    }
    Ok(world)
}

/// A world has one terrain. The one that it came with keeps that place.
pub fn terrain_id(scene: &Scene) -> Option<&String> {
    let terrains = scene.entities.iter().filter(|entity| choose_form(entity, true) == Form::Terrain);
    terrains.min_by_key(|entity| Origin::of(entity).is_none()).map(|entity| &entity.id)
}

/// Each entity's position in the scene and its object, sorted by form.
fn export_entities(scene: &Scene, exporter: &Exporter<'_>) -> Result<Vec<(usize, Item)>> {
    let terrain_id = terrain_id(scene);
    let mut poses = HashMap::<&String, Pose>::new();
    let mut items = Vec::new();
    for (position, entity) in scene.entities.iter().enumerate() {
        let local = Pose::of(entity);
        let pose = entity.parent.as_ref().map_or(local, |parent| poses[parent].then(local));
        poses.insert(&entity.id, pose);
        let form = choose_form(entity, terrain_id == Some(&entity.id));
        items.push((position, exporter.export(entity, form, pose, &scene.tiles)?));
    }
    make_ids_unique(&mut items, &scene.entities);
    items.sort_by_key(|(_, item)| item.form);
    Ok(items)
}

/// A copy of an entity remembers the same Bloom id as the original, and takes its own instead.
fn make_ids_unique(items: &mut [(usize, Item)], entities: &[Entity]) {
    let (own, remembered): (Vec<_>, Vec<_>) = items
        .iter_mut()
        .map(|(position, item)| (&entities[*position].id, item))
        .filter(|(_, item)| item.form.has_unique_ids())
        .partition(|(id, item)| item.id() == *id);
    let mut taken: HashSet<_> = own.into_iter().map(|(id, item)| (item.form, id.clone())).collect();
    for (id, item) in remembered {
        if item.id().is_empty() || !taken.insert((item.form, item.id().to_owned())) {
            item.object.insert("id".to_owned(), id.as_str().into());
        }
    }
}
