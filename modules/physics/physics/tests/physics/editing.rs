//! Changes made while the game plays.

use mortise_conformance::Level;
use mortise_sdk::Result;
use mortise_sdk::api::monitor::{Monitor, State};
use mortise_sdk::api::physics::QueryFilter;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::json;

use crate::{GRAVITY, assert_near, crate_asleep, dynamic, on_both};

#[test]
fn the_backend_is_not_loaded_until_a_body_is_dynamic() -> Result<()> {
    on_both(|rig| {
        let level = Level::play(
            rig,
            json!({ "floor": Level::floor(), "crate": { "transform": { "position": [0, 3, 0] }, "collider": {} } }),
        )?;
        level.tick(5)?;
        let statuses = rig.import::<Monitor>()?.statuses()?;
        assert!(
            statuses.iter().any(|status| status.module.starts_with("mortise/physics-") && status.state == State::Idle)
        );

        level.document.edit("Add", |edit| edit.set_record("crate", "body", "{}"))?;
        level.tick(120)?;
        assert_near(level.at("crate")?.y, 0.5, 0.01);
        Ok(())
    })
}

#[test]
fn an_edit_keeps_a_body_on_its_way() -> Result<()> {
    on_both(|rig| {
        let level = Level::play(rig, json!({ "crate": dynamic("box", [0.0; 3], [1.0; 3]) }))?;
        level.tick(30)?;
        level.set("crate", "body", "mass", json!(5))?;
        level.set("crate", "transform", "scale", json!([2, 2, 2]))?;
        level.tick(30)?;
        assert_near(level.at("crate")?.y, -GRAVITY / 2.0, 0.09);

        level.set("crate", "transform", "position", json!([7, 0, 0]))?;
        level.set("crate", "body", "velocity", json!([0, GRAVITY / 2.0, 1]))?;
        level.tick(60)?;
        assert!(level.at("crate")?.abs_diff_eq(Vec3::new(7.0, 0.0, 1.0), 0.09), "{}", level.at("crate")?);

        level.document.edit("Fix", |edit| edit.remove_record("crate", "body"))?;
        level.tick(30)?;
        assert_near(level.at("crate")?.y, 0.0, 0.09);
        Ok(())
    })
}

#[test]
fn a_sleeping_body_falls_when_its_floor_goes() -> Result<()> {
    on_both(|rig| {
        let removals: [fn(&Level) -> Result<()>; 5] = [
            |level| level.document.edit("Delete", |edit| edit.remove_entity("floor")),
            |level| level.document.edit("Delete", |edit| edit.remove_record("floor", "collider")),
            |level| level.world.despawn(&[level.entity("floor")?]),
            |level| level.set("floor", "transform", "position", json!([0, -50, 0])),
            |level| level.put("crate", Vec3::new(80.0, 0.5, 0.0)),
        ];
        for remove in removals {
            let level = crate_asleep(rig)?;
            remove(&level)?;
            level.tick(60)?;
            assert_near(level.at("crate")?.y, 0.5 - GRAVITY / 2.0, 0.3);
        }
        Ok(())
    })
}

#[test]
fn a_dynamic_body_carries_its_children_but_ignores_its_parent() -> Result<()> {
    on_both(|rig| {
        let falling = dynamic("box", [0.0; 3], [1.0; 3]);
        let level = Level::play(
            rig,
            json!({ "group": {}, "crate": falling, "lamp": { "transform": { "position": [0, 1, 0] } } }),
        )?;
        level.document.edit("Nest", |edit| {
            edit.move_entity("crate", "group", None)?;
            edit.move_entity("lamp", "crate", None)
        })?;
        level.tick(30)?;
        level.put("group", Vec3::X * 50.0)?;
        level.tick(30)?;
        assert!(level.at("lamp")?.abs_diff_eq(Vec3::Y * (1.0 - GRAVITY / 2.0), 0.09), "{}", level.at("lamp")?);
        Ok(())
    })
}

#[test]
fn loading_a_scene_replaces_the_bodies() -> Result<()> {
    on_both(|rig| {
        let level = crate_asleep(rig)?;
        let file = json!({ "format": 1, "entities": [{ "id": "crate", "name": "Other", "components": dynamic("box", [0.0; 3], [1.0; 3]) }] });
        level.document.load(file.to_string().as_bytes())?;
        level.tick(60)?;
        assert_near(level.at("crate")?.y, -GRAVITY / 2.0, 0.09);
        assert_eq!(level.physics.statistics()?.bodies, 1);
        Ok(())
    })
}

#[test]
fn a_collider_follows_the_nearest_body_above_it_through_edits() -> Result<()> {
    on_both(|rig| {
        let leg =
            json!({ "parent": "group", "transform": { "position": [0, -1, 0] }, "collider": { "size": [3, 1, 3] } });
        let scene = json!({ "floor": Level::floor(), "top": dynamic("box", [0.0, 3.0, 0.0], [1.0; 3]), "group": { "parent": "top" }, "leg": leg });
        let level = Level::play(rig, scene)?;
        let settled = || level.tick(90).and_then(|()| Ok((level.at("top")?.y * 10.0).round() / 10.0));
        assert_eq!((settled()?, level.physics.statistics()?.bodies), (1.5, 2));
        let hit = level.physics.cast_ray(Vec3::new(1.2, 9.0, 0.0), Vec3::Y * -20.0, QueryFilter::ALL)?;
        assert_eq!(hit.map(|hit| (hit.entity, hit.collider)), Some((level.entity("top")?, level.entity("leg")?)));

        level.set("leg", "transform", "position", json!([0, -0.5, 0]))?;
        assert_eq!(settled()?, 1.0);
        level.document.edit("Free", |edit| edit.set_record("group", "body", r#"{"kind": "static"}"#))?;
        level.tick(1)?;
        assert_eq!(level.physics.statistics()?.bodies, 3);
        level.document.edit("Delete", |edit| edit.remove_entity("group"))?;
        assert_eq!((settled()?, level.physics.statistics()?.bodies), (0.5, 2));
        Ok(())
    })
}

#[test]
fn a_module_gives_a_body_to_an_entity_that_it_spawned() -> Result<()> {
    on_both(|rig| {
        let (level, mut spawned) = (Level::play(rig, json!({ "floor": Level::floor() }))?, Vec::<u64>::new());
        let mut place = [Transform { position: Vec3::Y * 3.0, ..Transform::IDENTITY }];
        level.world.spawn(1, &[Transform::NAME], &[mortise_sdk::bytemuck::cast_slice(&place)], &mut spawned)?;
        let refused = level.physics.set_body(spawned[0], r#"{"sise": [1, 1, 1]}"#, None).unwrap_err();
        assert!(refused.message.contains("no field `sise`"), "{refused}");
        level.physics.set_body(spawned[0], r#"{"shape": "sphere", "size": [2, 2, 2]}"#, Some("{}"))?;
        level.tick(90)?;
        level.world.read(Transform::NAME, &spawned, &mut place)?;
        assert_near(place[0].position.y, 1.0, 0.01);
        level.physics.remove_body(spawned[0])?;
        level.tick(1)?;
        assert_eq!(level.physics.statistics()?.bodies, 1);
        Ok(())
    })
}
