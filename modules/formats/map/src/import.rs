//! From a [`Map`] to a scene.

use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;

use mortise_scene_file::{Entity, Scene, sort_as_tree};
use mortise_sdk::Result;
use mortise_sdk::glam::DVec3;
use mortise_sdk::serde_json::{Value, json, to_value};
use mortise_solids::records::{Level, MapEntity, Patch, Wire};
use mortise_solids::{Aabb, Brush, from_map};

use crate::{Map, Part};

/// The id of the file's entity with this number.
pub fn id(number: usize) -> String {
    format!("entity-{number}")
}

/// What the outliner calls an entity.
pub fn title(entity: &MapEntity) -> &str {
    entity.get("_tb_name").or(entity.get("targetname")).unwrap_or(&entity.class)
}

/// Where a point entity is, in the file's units, and its turn about Y.
pub fn pose(entity: &MapEntity) -> (DVec3, f64) {
    let place = <[f64; 3]>::try_from(entity.numbers("origin")).map_or(DVec3::ZERO, |place| from_map(place.into()));
    let angle =
        entity.numbers("angles").get(1).or(entity.numbers("angle").first().filter(|angle| **angle >= 0.0)).copied();
    // An angle of 0 is along +X, and entities look along -Z.
    (place, angle.map_or(0.0, |degrees| degrees.to_radians() - FRAC_PI_2))
}

/// A key's value as a wire, with its target's name.
pub fn wire(output: &str, value: &str) -> Option<(Wire, String)> {
    let fields = Vec::from_iter(value.split(if value.contains('\x1b') { '\x1b' } else { ',' }));
    let [target, input, parameter, delay, times] = <[&str; 5]>::try_from(fields).ok()?;
    let delay = delay.trim().parse().ok().filter(|delay| (0.0..1e6).contains(delay))?;
    let [output, input, parameter] = [output, input, parameter].map(str::to_owned);
    Some((
        Wire { output, input, parameter, delay, once: matches!(times.trim(), "1" | "true"), ..Wire::default() },
        target.to_owned(),
    ))
}

pub fn scene(map: Map, path: &str, usual_units: f64) -> Result<Scene> {
    let (folder, file) = path.split_at(path.rfind(['/', '\\']).map_or(0, |last| last + 1));
    let name = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let (mut records, parts): (Vec<_>, Vec<_>) =
        map.entities.into_iter().map(|it| (MapEntity { class: String::new(), keys: it.keys }, it.parts)).unzip();
    records.iter_mut().for_each(|record| record.class = record.get("classname").unwrap_or_default().to_owned());
    let world = records.first().filter(|first| first.class == "worldspawn").cloned();
    let stated = world
        .as_ref()
        .and_then(|world| world.numbers("_hf_units_per_metre").pop())
        .filter(|units| (1e-3..=1e6).contains(units));
    let units = stated.unwrap_or(usual_units);

    let (mut by_name, mut groups) = (HashMap::<String, Vec<usize>>::new(), HashMap::new());
    for (number, record) in records.iter().enumerate().skip(usize::from(world.is_some())) {
        record.get("targetname").into_iter().for_each(|name| by_name.entry(name.to_owned()).or_default().push(number));
        groups.extend(record.get("_tb_id").map(|group| (group, number)));
    }
    let parents =
        Vec::from_iter(records.iter().map(|it| groups.get(it.get("_tb_group").or(it.get("_tb_layer"))?).copied()));
    let ancestors = |number: usize| std::iter::successors(parents[number], |parent| parents[*parent]);

    let mut scene = Scene::new(name);
    for (number, (mut record, parts)) in records.into_iter().zip(parts).enumerate() {
        let is_world = number == 0 && world.is_some();
        let (own, place) = ((!is_world).then(|| id(number)), pose(&record));
        let mut below = parts
            .into_iter()
            .enumerate()
            .map(|(index, part)| part_entity(format!("brush-{number}-{index}"), part, units))
            .collect::<Result<Vec<_>>>()?;
        // Layers and groups stay at the origin, so that what is in them keeps its exact place.
        let (position, turn) = match &below[..] {
            _ if is_world || record.get("_tb_type").is_some() => (DVec3::ZERO, 0.0),
            [] => place,
            parts => (Aabb::around(parts.iter().map(|(_, middle)| *middle)).center().round(), 0.0),
        };
        for (entity, middle) in &mut below {
            entity.parent.clone_from(&own);
            entity.components.shift_insert(
                0,
                "transform".to_owned(),
                json!({ "position": (*middle - position) / units + 0.0 }),
            );
        }
        let mut entities = Vec::from_iter(below.into_iter().map(|(entity, _)| entity));
        if let Some(own) = own {
            let mut written = 0..;
            record.keys.retain(|(key, value)| {
                let at = written.next().unwrap_or_default();
                let found = wire(key, value)
                    .and_then(|(wire, name)| Some((wire, *by_name.get(&name).filter(|all| all.len() == 1)?.first()?)));
                let Some((wire, target)) = found else { return true };
                let mut entity = Entity {
                    id: format!("wire-{number}-{at}"),
                    name: key.clone(),
                    parent: Some(own.clone()),
                    ..Entity::default()
                };
                entity.components.insert(
                    Wire::NAME.to_owned(),
                    json!(Wire { target: Some(id(target)), written: Some((at, value.clone())), ..wire }),
                );
                entities.push(entity);
                false
            });
            // Groups that hold each other in a ring are put at the top.
            let parent = parents[number].filter(|_| ancestors(number).nth(200).is_none()).map(id);
            let mut entity = Entity { id: own, name: title(&record).to_owned(), parent, ..Entity::default() };
            entity.components.insert(
                "transform".to_owned(),
                json!({ "position": position / units + 0.0, "rotation": [0, turn, 0] }),
            );
            entity.components.extend(light(&record, units).map(|light| ("light".to_owned(), light)));
            entity.components.insert(MapEntity::NAME.to_owned(), to_value(record)?);
            scene.entities.push(entity);
        }
        scene.entities.extend(entities);
    }
    scene.entities = sort_as_tree(scene.entities)?;

    let world = world.unwrap_or_default();
    let wads = world
        .get("wad")
        .into_iter()
        .flat_map(|wads| wads.split(';'))
        .filter_map(|wad| wad.rsplit(['/', '\\']).next())
        .filter(|wad| !wad.is_empty());
    let beside = wads
        .map(str::to_owned)
        .chain([format!("{name}.wad"), "textures".to_owned()])
        .map(|name| format!("{folder}{name}"));
    let mut textures = Vec::from_iter(beside.chain(Level::default().textures));
    textures.dedup();
    let definitions = Vec::from_iter(
        world
            .get("_tb_def")
            .and_then(|file| file.rsplit([':', '/', '\\']).next())
            .map(|file| format!("{folder}{file}")),
    );
    let level = Level {
        units_per_metre: units,
        textures,
        definitions,
        favourites: Vec::new(),
        keys: world.keys,
        header: map.header,
        latin_1: map.latin_1,
    };
    scene.root.components.insert(Level::NAME.to_owned(), to_value(level)?);
    Ok(scene)
}

/// With its middle in the file's units.
fn part_entity(id: String, part: Part, units_per_metre: f64) -> Result<(Entity, DVec3)> {
    let (name, component, record, origin) = match part {
        Part::Brush(faces) => {
            let brush = Brush { faces, units_per_metre, ..Brush::default() };
            let origin = brush.middle();
            ("Brush", Brush::NAME, to_value(Brush { origin, ..brush })?, origin)
        }
        Part::Patch(patch) => {
            let origin = Aabb::around(patch.rows.iter().flatten().map(|(place, _)| *place)).center().round();
            ("Patch", Patch::NAME, to_value(Patch { origin, units_per_metre, ..patch })?, origin)
        }
    };
    let mut entity = Entity { id, name: name.to_owned(), ..Entity::default() };
    entity.components.insert(component.to_owned(), record);
    Ok((entity, origin))
}

/// What shows one of the game's lights. It is made from the keys, and is never saved.
pub fn light(entity: &MapEntity, units: f64) -> Option<Value> {
    let color = <[f64; 3]>::try_from(entity.numbers("_color")).map_or(DVec3::ONE, DVec3::from).max(DVec3::ZERO);
    let reach = entity.numbers("light").first().copied().unwrap_or(300.0).clamp(0.0, 2000.0);
    let record = json!({ "color": color / color.max_element().max(1.0), "intensity": 0.6, "range": reach / units, "shadows": false });
    (entity.class == "light" || entity.class.starts_with("light_")).then_some(record)
}
