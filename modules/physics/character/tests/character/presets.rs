//! The commands that add a player, and where each camera then is.

use mortise_conformance::Level;
use mortise_sdk::Result;
use mortise_sdk::api::commands::Commands;
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::{self, Value, json};

use crate::{BACKENDS, assert_near, block, with};

#[test]
fn each_preset_is_one_undo_step_and_places_its_camera() -> Result<()> {
    let rig = with(BACKENDS[0]).start()?;
    let (level, commands) = (Level::play(&rig, json!({ "floor": Level::floor() }))?, rig.import::<Commands>()?);
    let eye = Vec3::Y * (0.01 + 1.8 * 0.92);
    let apply = |view: &str| -> Result<Vec3> {
        let ticket = commands.post(&format!("character.{view}"), "{}")?;
        level.tick(40)?;
        let answer: Value = serde_json::from_str(&commands.outcome(ticket)?.unwrap_or_default())?;
        let camera = level.place(answer["camera"].as_str().unwrap_or_default())?;
        let ahead = camera.position + camera.rotation() * Vec3::NEG_Z * camera.position.distance(eye);
        assert!(ahead.abs_diff_eq(eye, 0.04) && level.document.entities()?.len() >= 5, "{view}: {camera:?}");
        Ok(camera.position)
    };
    for (view, distance) in [("first-person", 0.0), ("third-person", 5.0), ("top-down", 16.0)] {
        assert_near(apply(view)?.distance(eye), distance, 0.03);
    }
    assert_eq!(level.document.entities()?.len(), 5, "the later presets reuse the player and the camera");
    assert_eq!(
        [level.document.undo()?, level.document.undo()?, level.document.undo()?, level.document.undo()?],
        [true, true, true, false]
    );
    assert_eq!(level.document.entities()?.len(), 2);

    level.document.edit("Wall", |edit| {
        let (id, wall) = (edit.create_entity("Wall", "scene")?, block([-5.0, 0.0, 2.0], [5.0, 9.0, 3.0]));
        ["transform", "collider"].iter().try_for_each(|component| edit.put(&id, component, &wall[component]))
    })?;
    assert_near(apply("third-person")?.z, 1.8, 0.02);
    Ok(())
}
