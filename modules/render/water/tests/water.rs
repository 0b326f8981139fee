//! Pools and rivers, through the real kernel to pixels.

use mortise_sdk::Result;
use mortise_sdk::api::renderer::Camera;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Vec3, vec3};
use mortise_sdk::serde_json::json;
use mortise_studio::{Studio, camera};

const MODULES: [&str; 2] = ["mortise/water", "mortise/scene"];

#[test]
fn a_pool_is_a_clear_box_whose_waves_move_while_playing() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    let pool =
        json!({ "transform": { "position": [0, -1, 0] }, "water": { "size": [8, 2, 6], "surface-height": 1.5 } });
    studio.load(json!({}), json!({ "pool": pool }))?;
    let bounds = studio.renderer.bounds_of(&[0_u64; 0])?.unwrap();
    assert_eq!((bounds.min, bounds.max), (vec3(-4.0, -1.5, -3.0), vec3(4.0, 0.5, 3.0)));

    let stone = json!({ "transform": { "position": [0, -1, 0] }, "shape": { "color": [1, 0, 0, 1] } });
    studio.load(json!({}), json!({ "pool": pool, "stone": stone }))?;
    let (above, stone) = (camera(vec3(0.0, 9.0, 4.0), Vec3::ZERO), Vec3::Y * -0.5);
    let still = studio.photo("pool", above)?;
    assert_eq!((still.hue_at(Vec3::X * 2.0), studio.id_at(&still, stone)?.as_str()), ("blue", "pool"));
    assert!(still.color_at(stone).x > still.color_at(Vec3::X * 2.0).x + 40, "the stone shows through");

    studio.rig.frame()?;
    assert!(studio.photo("pool", above)?.pixels == still.pixels);
    let made = studio.figures(["resources-created"])?;
    studio.play(20)?;
    assert!(studio.photo("pool-playing", above)?.pixels != still.pixels);
    assert_eq!(studio.figures(["resources-created"])?, made);
    Ok(())
}

#[test]
fn a_river_follows_its_curve_and_a_bad_one_is_named() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    let river = json!({ "points": [[-6, 0, 0], [0, 0, 4], [6, 0, 0]], "widths": [1, 3], "depth": 1 });
    let entities = json!({
        "brook": { "transform": {}, "river": river },
        "puddle": { "transform": {}, "river": { "points": [[0, 0, 0]] } },
    });
    studio.load(json!({}), entities)?;
    let bounds = studio.renderer.bounds_of(&[0_u64; 0])?.unwrap();
    assert_eq!((bounds.min.y, bounds.max.y), (-1.0, -1.0));
    let photo = studio.photo("river", camera(Vec3::Y * 15.0, Vec3::ZERO))?;
    // Halfway along the first span, the curve is at (-3.375, 2.25).
    for (x, z, id) in [
        (0.0, 5.3, "brook"),
        (0.0, 5.8, ""),
        (-3.375, 2.25, "brook"),
        (0.0, 0.0, ""),
        (5.0, 2.0, "brook"),
        (-5.0, 2.0, ""),
    ] {
        assert_eq!(studio.id_at(&photo, vec3(x, -1.0, z))?, id, "at {x}, {z}");
    }
    assert_eq!(studio.mentions("\"puddle\" (`puddle`) is left out: it has fewer than two points")?, 1);
    Ok(())
}

fn place_of(studio: &Studio, id: &str) -> Result<Vec3> {
    let (world, mut entity, mut place) = (studio.rig.import::<World>()?, Vec::<u64>::new(), [Transform::IDENTITY]);
    world.find(&[id], &mut entity)?;
    world.read(Transform::NAME, &entity, &mut place).map(|()| place[0].position)
}

#[test]
fn a_cork_rides_the_waves_that_are_drawn_a_stone_sinks_and_a_log_drifts() -> Result<()> {
    let studio = Studio::new(&["mortise/water", "mortise/physics", "mortise/physics-rapier"])?;
    let body = |position: [f32; 3], density: f32| json!({ "transform": { "position": position, "scale": [0.2, 0.2, 0.2] }, "collider": {}, "body": {}, "buoyancy": { "density": density, "drag": 10 } });
    let waves = json!({ "size": [4, 6, 0.6], "surface-height": 0, "wave-amplitude": 1, "wave-length": 20, "wave-speed": 0.5, "color": [0, 0, 1, 1] });
    let entities = json!({
        "pool": { "transform": {}, "water": waves },
        "river": { "transform": { "position": [0, 0, -20] }, "river": { "points": [[0, 0, 0], [0, 0, -50]], "depth": 0, "flow-speed": 2 } },
        "cork": body([0.0; 3], 0.5), "stone": body([1.0, 0.0, 0.0], 3.0), "log": body([0.0, 0.0, -21.0], 0.5),
    });
    studio.load(json!({ "environment": { "sky": "plain", "sky-color": [1, 0, 0] } }), entities)?;
    let mut heights = Vec::new();
    for _ in 0..6 {
        studio.play(60)?;
        let (cork, side) =
            (place_of(&studio, "cork")?, Camera { height: Some(3.0), ..camera(Vec3::Z * 5.0, Vec3::ZERO) });
        let photo = studio.photo("waves", side)?;
        assert_eq!([0.15, -0.15].map(|above| photo.hue_at(cork + Vec3::Y * above)), ["red", "blue"], "at {cork}");
        heights.push(cork.y);
    }
    heights.sort_by(f32::total_cmp);
    assert!(heights[5] - heights[0] > 0.5, "{heights:?}");
    let (stone, log) = (place_of(&studio, "stone")?, place_of(&studio, "log")?);
    assert!(stone.y < -2.0 && log.abs_diff_eq(vec3(0.0, 0.0, -32.6), 0.3), "{stone} {log}");
    Ok(())
}
