//! What a game that reads the saved file would not see as Mortise shows it.

use std::collections::HashMap;

use mortise_scene_file::Scene;
use mortise_sdk::glam::DVec3;

use crate::export::choose_form;
use crate::pose::Pose;
use crate::save::terrain_id;
use crate::world::Form;

pub fn of(scene: &Scene, is_prefab: bool) -> Vec<String> {
    let (mut poses, mut found, terrain) = (HashMap::<&String, Pose>::new(), Vec::new(), terrain_id(scene));
    for entity in &scene.entities {
        let pose = entity.parent.as_ref().map_or(Pose::IDENTITY, |parent| poses[parent]).then(Pose::of(entity));
        poses.insert(&entity.id, pose);
        let (form, has) =
            (choose_form(entity, terrain == Some(&entity.id)), |component| entity.components.contains_key(component));
        let is_turned = pose.rotation != DVec3::ZERO;
        let cases = [
            (is_prefab && form != Form::Entity, "is left out, since a Bloom prefab holds models alone"),
            (has("terrain") && form != Form::Terrain, "has a terrain, and a Bloom world has only one"),
            (
                form == Form::Terrain && (is_turned || pose.scale != DVec3::ONE),
                "is turned or scaled, which Bloom's terrain cannot be",
            ),
            (form == Form::Water && is_turned, "is turned, which Bloom's water cannot be"),
            (has("light") && form != Form::Light, "has a light, which in Bloom must be an entity of its own"),
            (has("water") && form != Form::Water, "has water, which in Bloom must be an entity of its own"),
            (has("river") && form != Form::River, "has a river, which in Bloom must be an entity of its own"),
            (has("shape") && !has("model"), "is a shape, which Bloom shows as a marker box"),
            (has("foliage"), "has foliage, which Bloom does not draw"),
        ];
        found.extend(cases.iter().filter(|(holds, _)| *holds).map(|(_, what)| format!("`{}` {what}.", entity.name)));
    }
    found
}
