//! Pools and rivers, through the real kernel to pixels.

use mortise_sdk::Result;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::glam::{Vec3, vec3};
use mortise_sdk::serde_json::json;
use mortise_studio::{Studio, camera};

const MODULES: [&str; 2] = ["mortise/water", "mortise/scene"];

#[test]
fn a_pool_is_a_clear_box_whose_ripples_move_while_playing() -> Result<()> {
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
    assert!(still.color_at(stone).y + 20 < still.color_at(Vec3::X * 2.0).y, "the stone shows through");

    studio.rig.frame()?;
    assert!(studio.photo("pool", above)?.pixels == still.pixels);
    let made = studio.figures(["resources-created"])?;
    studio.rig.import::<Clock>()?.play()?;
    (0..20).try_for_each(|_| studio.rig.frame())?;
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
