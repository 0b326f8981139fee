//! Changes made while the game plays.

use mortise_sdk::Result;
use mortise_sdk::api::monitor::{Monitor, State};
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::json;

use crate::{GRAVITY, Level, assert_near, dynamic, floor};

fn crate_asleep() -> Result<Level> {
    let level = Level::play(json!({ "floor": floor(), "crate": dynamic("box", [0.0, 0.5, 0.0], [1.0; 3]) }))?;
    level.tick(240)?;
    let statistics = level.physics.statistics()?;
    assert_eq!((statistics.bodies, statistics.moving), (2, 0));
    Ok(level)
}

#[test]
fn the_backend_is_not_loaded_until_a_body_is_dynamic() -> Result<()> {
    let level =
        Level::play(json!({ "floor": floor(), "crate": { "transform": { "position": [0, 3, 0] }, "collider": {} } }))?;
    level.tick(5)?;
    let statuses = level.rig.import::<Monitor>()?.statuses()?;
    assert!(statuses.iter().any(|status| status.module == "mortise/physics-rapier" && status.state == State::Idle));

    level.document.edit("Add", |edit| edit.set_record("crate", "body", "{}"))?;
    level.tick(120)?;
    assert_near(level.at("crate").y, 0.5, 0.01);
    Ok(())
}

#[test]
fn an_edit_keeps_a_body_on_its_way() -> Result<()> {
    let level = Level::play(json!({ "crate": dynamic("box", [0.0; 3], [1.0; 3]) }))?;
    level.tick(30)?;
    level.set("crate", "body", "mass", json!(5))?;
    level.set("crate", "transform", "scale", json!([2, 2, 2]))?;
    level.tick(30)?;
    assert_near(level.at("crate").y, -GRAVITY / 2.0, 0.03);

    level.set("crate", "transform", "position", json!([7, 0, 0]))?;
    level.set("crate", "body", "velocity", json!([0, GRAVITY / 2.0, 1]))?;
    level.tick(60)?;
    assert!(level.at("crate").abs_diff_eq(Vec3::new(7.0, 0.0, 1.0), 0.03), "{}", level.at("crate"));

    level.document.edit("Fix", |edit| edit.remove_record("crate", "body"))?;
    level.tick(30)?;
    assert_near(level.at("crate").y, 0.0, 0.03);
    Ok(())
}

#[test]
fn a_sleeping_body_falls_when_its_floor_goes() -> Result<()> {
    let removals: [fn(&Level) -> Result<()>; 5] = [
        |level| level.document.edit("Delete", |edit| edit.remove_entity("floor")),
        |level| level.document.edit("Delete", |edit| edit.remove_record("floor", "collider")),
        |level| level.world.despawn(&[level.entity("floor")]),
        |level| level.set("floor", "transform", "position", json!([0, -50, 0])),
        |level| level.push("crate", Vec3::new(80.0, 0.5, 0.0)),
    ];
    for remove in removals {
        let level = crate_asleep()?;
        remove(&level)?;
        level.tick(60)?;
        assert_near(level.at("crate").y, 0.5 - GRAVITY / 2.0, 0.3);
    }
    Ok(())
}

#[test]
fn a_kinematic_body_carries_what_stands_on_it() -> Result<()> {
    let level = crate_asleep()?;
    level.document.edit("Add", |edit| edit.put("floor", "body", &json!({ "kind": "kinematic" })))?;
    for tick in 0..120_u8 {
        level.push("floor", Vec3::new(f32::from(tick) / 60.0, -0.5, 0.0))?;
        level.tick(1)?;
    }
    // It slips a little before friction has it up to speed.
    assert_near(level.at("crate").x, 1.9, 0.1);
    Ok(())
}

#[test]
fn a_dynamic_body_carries_its_children_but_ignores_its_parent() -> Result<()> {
    let falling = dynamic("box", [0.0; 3], [1.0; 3]);
    let level =
        Level::play(json!({ "group": {}, "crate": falling, "lamp": { "transform": { "position": [0, 1, 0] } } }))?;
    level.document.edit("Nest", |edit| {
        edit.move_entity("crate", "group", None)?;
        edit.move_entity("lamp", "crate", None)
    })?;
    level.tick(30)?;
    level.push("group", Vec3::X * 50.0)?;
    level.tick(30)?;
    assert!(level.at("lamp").abs_diff_eq(Vec3::Y * (1.0 - GRAVITY / 2.0), 0.03), "{}", level.at("lamp"));
    Ok(())
}

#[test]
fn loading_a_scene_replaces_the_bodies() -> Result<()> {
    let level = crate_asleep()?;
    let file = json!({ "format": 1, "entities": [{ "id": "crate", "name": "Other", "components": dynamic("box", [0.0; 3], [1.0; 3]) }] });
    level.document.load(file.to_string().as_bytes())?;
    level.tick(60)?;
    assert_near(level.at("crate").y, -GRAVITY / 2.0, 0.03);
    assert_eq!(level.physics.statistics()?.bodies, 1);
    Ok(())
}
