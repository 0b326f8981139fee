//! Sprites, through the real kernel to pixels.

use mortise_sdk::Result;
use mortise_sdk::api::renderer::Camera;
use mortise_sdk::glam::{IVec3, Vec3, vec3};
use mortise_sdk::serde_json::{Value, json};
use mortise_studio::{Photo, Studio, camera};

/// Shows entities with `sheet.png`, whose pixels are red and green above blue and nothing.
fn start(entities: Value) -> Result<Studio> {
    let studio = Studio::new(&["mortise/sprites", "mortise/images"])?;
    studio.write_image("sheet.png", 2, &[[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [0; 4]])?;
    studio.load(json!({ "environment": { "sky": "plain", "sky-color": [0, 0, 0] } }), entities).map(|()| studio)
}

fn photo(studio: &Studio) -> Result<Photo> {
    studio.photo("sprites", Camera { height: Some(4.0), ..camera(Vec3::Z * 5.0, Vec3::ZERO) })
}

#[test]
fn pixels_are_exact_squares_in_their_own_colours_and_can_be_flipped() -> Result<()> {
    for (flip, left) in [(false, -0.02), (true, 0.02)] {
        let sprite = json!({ "texture": "sheet.png", "pixels-per-metre": 1, "flip-x": flip });
        let studio = start(json!({ "hero": { "transform": {}, "sprite": sprite } }))?;
        let (photo, corners) = (
            photo(&studio)?,
            [vec3(left, 0.98, 0.0), vec3(-left, 0.02, 0.0), vec3(left, -0.02, 0.0), vec3(-left, -0.5, 0.0)],
        );
        assert_eq!(corners.map(|corner| photo.color_at(corner) / 255), [IVec3::X, IVec3::Y, IVec3::Z, IVec3::ZERO]);
        assert!(photo.pixels.as_flattened().iter().all(|part| [0, 255].contains(part)), "an edge is blurred");
        assert_eq!([studio.id_at(&photo, corners[0])?, studio.id_at(&photo, corners[3])?], ["hero", ""]);
    }
    Ok(())
}

#[test]
fn a_higher_layer_is_in_front_wherever_it_is() -> Result<()> {
    let square = |z: i32, layer: i32, color: [u8; 4]| json!({ "transform": { "position": [0, 0, z] }, "sprite": { "layer": layer, "color": color } });
    for (layer, expected) in [(0, "red"), (1, "green")] {
        let studio = start(json!({ "near": square(1, 0, [1, 0, 0, 1]), "far": square(-1, layer, [0, 1, 0, 1]) }))?;
        assert_eq!(photo(&studio)?.hue_at(Vec3::ZERO), expected);
    }
    Ok(())
}

#[test]
fn a_flipbook_runs_through_its_cells_and_a_cell_past_the_sheet_is_named() -> Result<()> {
    let sprite =
        |cell: u32| json!({ "texture": "sheet.png", "pixels-per-metre": 1, "columns": 2, "rows": 2, "cell": cell });
    let studio = start(json!({
        "book": { "transform": {}, "sprite": sprite(0), "flipbook": { "cells": 3, "rate": 6 } },
        "lost": { "transform": {}, "sprite": sprite(4) },
    }))?;
    assert_eq!(studio.mentions("(`lost`) is left out: a sheet of 2 x 2 has no cell 4")?, 1);
    for (frames, expected) in [(5, "red"), (10, "green"), (10, "blue"), (10, "red")] {
        studio.play(frames)?;
        assert_eq!(photo(&studio)?.hue_at(Vec3::ZERO), expected);
    }
    Ok(())
}
