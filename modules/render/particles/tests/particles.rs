//! Emitters, through the real kernel to pixels.

use mortise_sdk::Result;
use mortise_sdk::api::document::Document;
use mortise_sdk::glam::{Vec3, vec3};
use mortise_sdk::serde_json::{Value, json};
use mortise_studio::{Studio, camera};

/// A red jet that rises 2 m in a second and lasts 1.5, with some fields changed.
fn jet(changes: &Value) -> Result<Studio> {
    let studio = Studio::new(&["mortise/particles", "mortise/scene"])?;
    let red = [1, 0, 0, 1];
    let mut jet = json!({
        "speed": 2, "lifetime": 1.5, "spread": 0, "variation": 0, "gravity": [0, 0, 0], "drag": 0,
        "size": 0.3, "end-size": 0.3, "color": red, "end-color": red, "glow": 1,
    });
    changes.as_object().into_iter().flatten().for_each(|(field, value)| jet[field] = value.clone());
    let day = json!({ "environment": { "sky-color": [0.5, 0.5, 0.5] } });
    studio.load(day, json!({ "jet": { "transform": {}, "particles": jet } })).map(|()| studio)
}

/// Whether there are particles half a metre above each whole one, from the ground at `x`.
fn column(studio: &Studio, x: f32) -> Result<[bool; 4]> {
    let photo = studio.photo("particles", camera(vec3(0.0, 2.0, 6.0), Vec3::Y * 2.0))?;
    Ok([0.5, 1.5, 2.5, 3.5].map(|y| photo.hue_at(vec3(x, y, 0.0)) == "red"))
}

#[test]
fn the_editor_shows_a_full_jet_that_follows_edits_and_then_rests() -> Result<()> {
    let studio = jet(&json!({}))?;
    let document = studio.rig.import::<Document>()?;
    assert_eq!(column(&studio, 0.0)?, [true, true, true, false]);
    document.edit("Move", |edit| {
        edit.set("jet", "transform", "position", &[1, 0, 0]).and(edit.set("jet", "particles", "lifetime", &1))
    })?;
    studio.rig.frame()?;
    assert_eq!([column(&studio, 0.0)?, column(&studio, 1.0)?], [[false; 4], [true, true, false, false]]);
    let drawn = studio.figures(["views-drawn"])?;
    studio.rig.frame()?;
    column(&studio, 0.0)?;
    studio.rig.frame()?;
    column(&studio, 0.0)?;
    assert!(studio.figures(["views-drawn"])?[0] <= drawn[0] + 1);
    document.edit("Remove", |edit| edit.remove_entity("jet"))?;
    studio.rig.frame()?;
    assert_eq!((column(&studio, 1.0)?, studio.figures(["effects"])?), ([false; 4], [0]));
    Ok(())
}

#[test]
fn in_a_game_a_jet_grows_and_goes_on_and_a_burst_passes() -> Result<()> {
    let studio = jet(&json!({}))?;
    for (frames, expected) in
        [(30, [true, false, false, false]), (30, [true, true, false, false]), (200, [true, true, true, false])]
    {
        studio.play(frames)?;
        assert_eq!(column(&studio, 0.0)?, expected);
    }
    // Thrown at 4 m/s against 3.2 m/s², it turns at 2.5 m after 1.25 s.
    let studio = jet(&json!({ "rate": 0, "burst": 20, "speed": 4, "gravity": [0, -3.2, 0] }))?;
    for (frames, expected) in [(75, [false, false, true, false]), (17, [false; 4])] {
        studio.play(frames)?;
        assert_eq!(column(&studio, 0.0)?, expected);
    }
    Ok(())
}

#[test]
fn too_many_particles_are_refused_by_name() -> Result<()> {
    let studio = jet(&json!({ "rate": 1e7 }))?;
    assert_eq!(studio.mentions("(`jet`) is left out: 15000000 particles would be alive")?, 1);
    Ok(())
}
