//! Bad numbers are reported, and leave the rest of the scene playing.

use mortise_sdk::Result;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::document::Document;
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::json;
use mortise_testing::Rig;

use crate::{Level, dynamic};

/// How many messages name both the entity and the field.
fn reports(level: &Level, id: &str, field: &str) -> Result<usize> {
    let (name, field) = (format!("`{}` ({id}) is not simulated", id.to_uppercase()), format!("`{field}`"));
    Ok(level
        .rig
        .messages()?
        .iter()
        .filter(|message| message.text.contains(&name) && message.text.contains(&field))
        .count())
}

#[test]
fn a_bad_record_is_reported_once_and_left_out() -> Result<()> {
    let level = Level::play(json!({
        "good": { "collider": {}, "body": {} },
        "flat": { "collider": { "size": [1, 0, 1] }, "body": {} },
        "negative": { "collider": { "size": [1, -2, 1] } },
        "huge": { "collider": { "size": [1, 1e300, 1] } },
        "squashed": dynamic("wedge", [0.0; 3], [1.0, 0.0, 1.0]),
        "weightless": { "collider": {}, "body": { "mass": 0 } },
        "shapeless": { "body": {} },
    }))?;
    level.tick(10)?;
    for (id, field) in [
        ("flat", "size"),
        ("negative", "size"),
        ("huge", "size"),
        ("squashed", "scale"),
        ("weightless", "mass"),
        ("shapeless", "collider"),
    ] {
        assert_eq!(reports(&level, id, field)?, 1, "{id}: {:#?}", level.rig.messages()?);
    }
    assert!(level.physics.statistics()?.bodies == 1 && level.at("good").y < 0.0);

    level.set("squashed", "transform", "scale", json!([1, 1, 1]))?;
    level.tick(1)?;
    assert_eq!(level.physics.statistics()?.bodies, 2);
    Ok(())
}

#[test]
fn a_body_is_out_while_its_transform_is_not_a_number() -> Result<()> {
    let level = Level::play(json!({ "crate": dynamic("box", [0.0; 3], [1.0; 3]) }))?;
    level.tick(1)?;
    for y in [1.0, 2.0] {
        level.push("crate", Vec3::new(f32::NAN, y, 0.0))?;
        level.tick(2)?;
    }
    assert_eq!((reports(&level, "crate", "position")?, level.physics.statistics()?.bodies), (1, 0));
    level.push("crate", Vec3::ZERO)?;
    level.tick(2)?;
    assert!(level.at("crate").y < 0.0);
    Ok(())
}

#[test]
fn a_missing_backend_is_named() -> Result<()> {
    let rig = Rig::new(&["mortise/physics"])?;
    let entity = json!({ "id": "a", "name": "Crate", "components": dynamic("box", [0.0; 3], [1.0; 3]) });
    rig.import::<Document>()?.load(json!({ "format": 1, "entities": [entity] }).to_string().as_bytes())?;
    rig.import::<Clock>()?.play()?;
    assert!(rig.frame().unwrap_err().hint.contains("mortise/physics-rapier"));
    Ok(())
}

#[test]
fn a_bad_heightfield_is_refused() -> Result<()> {
    let level = Level::play(json!({ "ground": {} }))?;
    for (columns, cell_size, last, words) in [
        (3, 1.0, 0.0, "3 x 2 samples"),
        (2, 0.0, 0.0, "`cell-size` is 0"),
        (2, 1.0, f32::NAN, "NaN in column 1 of row 1"),
    ] {
        let refused =
            level.physics.set_heightfield(level.entity("ground"), columns, 2, cell_size, &[0.0, 0.0, 0.0, last]);
        let message = refused.unwrap_err().message;
        assert!(message.contains("`GROUND`") && message.contains(words), "{message}");
    }
    Ok(())
}
