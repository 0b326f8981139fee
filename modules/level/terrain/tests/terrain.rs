//! Terrain through the real kernel: as pixels, and as ground for a body.

use mortise_sdk::Result;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Vec3, vec3};
use mortise_sdk::serde_json::{Value, json};
use mortise_studio::{Studio, camera, load};
use mortise_testing::Rig;

/// More than one chunk each way, and not square.
const WIDTH: usize = 81;
const DEPTH: usize = 71;

fn tiles(rig: &Rig, sample: impl Fn(usize, usize) -> f64) -> Result<Vec<String>> {
    let samples: Vec<_> = (0..WIDTH * DEPTH).map(|index| sample(index % WIDTH, index / WIDTH)).collect();
    mortise_terrain_tiles::store(rig.import::<Document>()?, &samples, WIDTH, DEPTH)
}

/// Gives the entity `land` a plain from (-20, 1, -20), with a cliff 3 m high at X = 10.
fn set_land(rig: &Rig, layers: Value) -> Result<()> {
    let heights = tiles(rig, |x, _| 0.75 * (x as f64 - 58.0).clamp(0.0, 4.0))?;
    let record = json!({ "width": WIDTH, "depth": DEPTH, "cell-size": 0.5, "heights": heights, "layers": layers });
    rig.import::<Document>()?.edit("Set terrain", |edit| edit.put("land", "terrain", &record))?;
    rig.frame()
}

fn land() -> Value {
    json!({ "transform": { "position": [-20, 1, -20] } })
}

#[test]
fn it_is_drawn_with_grass_and_rock_or_with_its_layers() -> Result<()> {
    let mut studio = Studio::new(&["mortise/terrain"])?;
    studio.load(json!({}), json!({ "land": land() }))?;
    set_land(&studio.rig, json!([]))?;
    let bounds = studio.renderer.bounds_of(&[0_u64; 0])?.unwrap();
    assert!(
        bounds.min.abs_diff_eq(vec3(-20.0, 1.0, -20.0), 0.02) && bounds.max.abs_diff_eq(vec3(20.0, 4.0, 15.0), 0.02)
    );
    let above = camera(vec3(-10.0, 50.0, 0.0), Vec3::ZERO);
    let photo = studio.photo("terrain", above)?;
    let (grass, rock) = (photo.color_at(Vec3::Y), photo.color_at(vec3(10.0, 2.5, 0.0)));
    assert!(grass.y > grass.x + 15 && grass.y > grass.z + 40, "{grass}");
    assert!(rock.max_element() - rock.min_element() < 25, "{rock}");
    // The second point is where four chunks meet.
    for (place, id) in [(Vec3::Y, "land"), (vec3(12.0, 4.0, 12.0), "land"), (vec3(0.0, 1.0, 16.0), "")] {
        assert_eq!(studio.id_at(&photo, place)?, id);
    }

    let made = studio.figures(["resources-created"])?;
    studio.rig.import::<Clock>()?.play()?;
    studio.rig.frame()?;
    assert!(studio.photo("terrain", above)?.pixels == photo.pixels);
    assert_eq!(studio.figures(["resources-created"])?, made);
    studio.lose_device()?;
    assert!(studio.photo("terrain", above)?.pixels == photo.pixels);

    let (everywhere, south) = (tiles(&studio.rig, |_, _| 1.0)?, tiles(&studio.rig, |_, z| f64::from(z > 40))?);
    set_land(&studio.rig, json!([{ "weights": everywhere }, { "weights": [] }, { "weights": south }]))?;
    let photo = studio.photo("terrain-layers", above)?;
    assert_eq!([photo.hue_at(vec3(0.0, 1.0, -5.0)), photo.hue_at(vec3(0.0, 1.0, 5.0))], ["green", "red"]);
    assert_eq!(studio.figures(["meshes", "batches"])?, [4, 4]);

    studio.rig.import::<Document>()?.edit("Remove", |edit| edit.remove_record("land", "terrain"))?;
    studio.rig.frame()?;
    assert_eq!(studio.figures(["meshes", "materials", "batches"])?, [0; 3]);
    Ok(())
}

#[test]
fn a_floor_laid_right_on_it_covers_it() -> Result<()> {
    let studio = Studio::new(&["mortise/terrain", "mortise/scene"])?;
    let floor =
        json!({ "transform": { "position": [0, 0.5, 0], "scale": [10, 1, 10] }, "shape": { "color": [1, 0, 0, 1] } });
    studio.load(json!({}), json!({ "land": land(), "floor": floor }))?;
    set_land(&studio.rig, json!([]))?;
    let photo = studio.photo("terrain-floor", camera(vec3(3.0, 9.0, 14.0), Vec3::ZERO))?;
    assert!((-40..40).all(|step| photo.hue_at(vec3(0.1 * step as f32, 1.0, 0.07 * step as f32)) == "red"));
    Ok(())
}

#[test]
fn a_body_lands_on_it_in_every_session_with_no_renderer() -> Result<()> {
    let rig = Rig::new(&["mortise/terrain", "mortise/physics", "mortise/physics-rapier"])?;
    let falling = json!({ "transform": { "position": [15, 5, -15] }, "body": {}, "collider": {} });
    load(&rig, json!({}), json!({ "land": land(), "crate": falling }))?;
    set_land(&rig, json!([]))?;
    let (clock, world) = (rig.import::<Clock>()?, rig.import::<World>()?);
    let height_after_a_fall = || -> Result<f32> {
        clock.play()?;
        (0..90).try_for_each(|_| rig.frame())?;
        let (mut entities, mut transform) = (Vec::<u64>::new(), [Transform::IDENTITY]);
        world.find(&["crate"], &mut entities)?;
        world.read(Transform::NAME, &entities, &mut transform)?;
        clock.stop()?;
        rig.frame().map(|()| transform[0].position.y)
    };
    for _ in 0..2 {
        let height = height_after_a_fall()?;
        assert!((height - 4.5).abs() < 0.05, "it rests at {height}");
    }
    rig.import::<Document>()?.edit("Remove", |edit| edit.remove_record("land", "terrain"))?;
    assert!(height_after_a_fall()? < 0.0);
    Ok(())
}

#[test]
fn a_bad_record_is_reported_with_its_entity() -> Result<()> {
    let rig = Rig::new(&["mortise/terrain"])?;
    let cases = [
        ("thin", json!({ "width": 1 }), "at least 2"),
        ("flat", json!({ "cell-size": 0 }), "cell size is 0"),
        ("vast", json!({ "width": 100_000, "depth": 100_000 }), "over the limit"),
        ("torn", json!({ "heights": ["a"] }), "1 in place of 4"),
        ("loose", json!({ "heights": [0.5] }), "tile keys"),
    ];
    load(&rig, json!({}), cases.iter().map(|(id, record, _)| (*id, json!({ "terrain": record }))).collect())?;
    let messages = rig.messages()?;
    for (id, _, words) in cases {
        let found =
            messages.iter().any(|message| message.text.contains(&format!("\"{id}\"")) && message.text.contains(words));
        assert!(found, "no message on `{id}` says {words:?}: {messages:?}");
    }
    Ok(())
}
