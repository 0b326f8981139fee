//! Documents, through the world and the renderer, to pixels.

mod animation;
mod looks;

use mortise_sdk::api::cameras::Cameras;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::profiler::Profiler;
use mortise_sdk::api::renderer::Camera;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Vec3, vec3};
use mortise_sdk::serde_json::{Value, json};
use mortise_sdk::{Result, SCENE_ROOT};
use mortise_studio::{Studio, camera};

const MODULES: [&str; 3] = ["mortise/scene", "mortise/gltf", "mortise/images"];
const RED: [f32; 4] = [0.9, 0.1, 0.1, 1.0];
const GREEN: [f32; 4] = [0.1, 0.9, 0.1, 1.0];

/// A grey sky, so that any hue in a picture is a surface's own.
fn grey_day() -> Value {
    json!({ "environment": { "sky-color": [0.5, 0.5, 0.5] } })
}

fn at(position: Vec3, component: &str, record: Value) -> Value {
    json!({ "transform": { "position": position }, component: record })
}

/// Writes `quad.gltf`: a green square of 2 m whose normals face +Z. Its top left half is wound the wrong way.
fn write_model(studio: &Studio) -> Result<()> {
    let corners = [[-1, -1], [1, -1], [1, 1], [-1, -1], [-1, 1], [1, 1]].map(|[x, y]| [x as f32, y as f32, 0.0]);
    studio.rig.write("quad.bin", mortise_sdk::bytemuck::bytes_of(&[corners, [[0.0, 0.0, 1.0]; 6]]))?;
    let model = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "NORMAL": 1 }, "material": 0 }] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorFactor": GREEN, "metallicFactor": 0 } }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 6, "type": "VEC3", "min": [-1, -1, 0], "max": [1, 1, 0] },
            { "bufferView": 1, "componentType": 5126, "count": 6, "type": "VEC3" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 72 }, { "buffer": 0, "byteOffset": 72, "byteLength": 72 }],
        "buffers": [{ "uri": "quad.bin", "byteLength": 144 }],
    });
    studio.rig.write("quad.gltf", model.to_string())
}

#[test]
fn every_shape_fills_the_unit_cube_and_faces_outwards() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    for kind in ["box", "sphere", "cylinder", "capsule", "wedge", "cone"] {
        // A small green ball inside is seen only if the near side is missing or inside out.
        let core = json!({ "transform": { "position": [0, -0.2, -0.1], "scale": [0.1, 0.1, 0.1] }, "shape": { "color": GREEN } });
        studio.load(
            grey_day(),
            json!({ "solid": at(Vec3::ZERO, "shape", json!({ "kind": kind, "color": RED })), "core": core }),
        )?;
        let bounds = studio.renderer.bounds_of(&[0_u64; 0])?.unwrap();
        assert!(
            bounds.min.abs_diff_eq(Vec3::splat(-0.5), 1e-5) && bounds.max.abs_diff_eq(Vec3::splat(0.5), 1e-5),
            "{kind}"
        );
        let core = vec3(0.0, -0.2, -0.1);
        for side in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z] {
            let photo = studio.photo(kind, camera(core + side * 2.0, core))?;
            assert_eq!(studio.id_at(&photo, core)?, "solid", "a {kind} from {side}");
        }
    }
    Ok(())
}

#[test]
fn a_wedge_rises_towards_negative_z() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    studio.load(grey_day(), json!({ "ramp": at(Vec3::ZERO, "shape", json!({ "kind": "wedge", "color": RED })) }))?;
    let photo = studio.photo("wedge-side", camera(Vec3::X * 5.0, Vec3::ZERO))?;
    assert_eq!([photo.hue_at(vec3(0.5, 0.2, -0.4)), photo.hue_at(vec3(0.5, 0.2, 0.4))], ["red", "none"]);
    Ok(())
}

#[test]
fn edits_and_moves_are_followed_at_the_cost_of_what_changed() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    let (document, world) = (studio.rig.import::<Document>()?, studio.rig.import::<World>()?);
    let cube = |index: usize| {
        at(Vec3::X * 2.0 * index as f32, "shape", json!({ "color": if index == 99 { GREEN } else { RED } }))
    };
    studio.load(grey_day(), (0..100).map(|index| (format!("cube{index}"), cube(index))).collect())?;
    let (front, up, down) = (camera(Vec3::Z * 8.0, Vec3::ZERO), Vec3::Y * 2.0, Vec3::Y * -2.0);
    studio.photo("row", front)?;
    assert_eq!(studio.figures(["batches", "instances-uploaded"])?, [1, 100]);
    let [placed] = studio.figures(["owners-placed"])?;

    document.edit("Move", |edit| edit.set("cube99", "transform", "position", &up))?;
    studio.rig.frame()?;
    let photo = studio.photo("moved", front)?;
    assert_eq!((photo.hue_at(up), studio.id_at(&photo, up)?.as_str()), ("green", "cube99"));
    assert_eq!(studio.figures(["instances-uploaded", "owners-placed"])?, [100, placed + 1]);

    document.edit("Remove", |edit| edit.remove_entity("cube0"))?;
    studio.rig.frame()?;
    let photo = studio.photo("removed", front)?;
    assert_eq!([photo.hue_at(Vec3::ZERO), photo.hue_at(up)], ["none", "green"]);
    document.undo()?;
    studio.rig.frame()?;
    assert_eq!(studio.id_at(&photo, Vec3::ZERO)?, "cube0");

    // A game moves one entity, destroys another and blows up a third.
    let mut entities = Vec::<u64>::new();
    world.find(&["cube99", "cube0", "cube1"], &mut entities)?;
    world.write(Transform::NAME, &entities[..1], &[Transform { position: down, ..Transform::IDENTITY }])?;
    world.despawn(&entities[1..2])?;
    world.write(Transform::NAME, &entities[2..], &[Transform { position: Vec3::NAN, ..Transform::IDENTITY }])?;
    studio.rig.frame()?;
    let photo = studio.photo("played", front)?;
    assert_eq!(
        [down, up, Vec3::ZERO, Vec3::X * 2.0].map(|place| photo.hue_at(place)),
        ["green", "none", "none", "none"]
    );
    Ok(())
}

#[test]
fn a_pattern_keeps_its_size_on_a_stretched_box() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    let floor =
        json!({ "transform": { "scale": [30, 0.1, 7] }, "shape": { "pattern": "checker", "texture-scale": 2 } });
    studio.load(grey_day(), json!({ "floor": floor }))?;
    let photo = studio.photo("checker", camera(Vec3::Y * 10.0, Vec3::ZERO))?;
    let light = photo.brightness_at(vec3(1.0, 0.0, 1.0));
    let is_dark = |[x, z]: [f32; 2]| photo.brightness_at(vec3(x, 0.0, z)) < light - 15;
    assert_eq!(
        [[1.8, 1.8], [2.2, 1.0], [1.0, 2.2], [3.0, 3.0], [-1.0, 1.0]].map(is_dark),
        [false, true, true, false, true]
    );
    Ok(())
}

#[test]
fn models_are_shown_and_a_missing_one_is_a_box_with_one_warning() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    write_model(&studio)?;
    let missing = json!({ "source": "gone.gltf", "placeholder-size": [1, 4, 1], "placeholder-color": [0.9, 0.1, 0.1] });
    let entities = json!({
        "real": at(Vec3::ZERO, "model", json!({ "source": "quad.gltf" })),
        "left": at(Vec3::X * -3.0, "model", missing.clone()),
        "right": at(Vec3::X * 3.0, "model", missing),
        "bare": at(Vec3::Y * 3.0, "shape", json!({ "texture": "gone.png", "color": RED })),
    });
    studio.load(grey_day(), entities.clone())?;
    let photo = studio.photo("models", camera(Vec3::Z * 10.0, Vec3::ZERO))?;
    let places =
        [vec3(0.7, -0.7, 0.0), vec3(-0.7, 0.7, 0.0), vec3(-3.0, 1.8, 0.5), vec3(3.0, -1.8, 0.5), Vec3::Y * 3.0];
    assert_eq!(places.map(|place| photo.hue_at(place)), ["green", "green", "red", "red", "red"]);
    studio.rig.import::<Clock>()?.play()?;
    studio.rig.frame()?;
    assert_eq!([studio.mentions("gone.gltf")?, studio.mentions("gone.png")?], [1, 1]);

    std::fs::copy(studio.rig.project().join("quad.gltf"), studio.rig.project().join("gone.gltf"))?;
    studio.load(grey_day(), entities)?;
    assert_eq!(studio.photo("models-found", camera(Vec3::Z * 10.0, Vec3::ZERO))?.hue_at(Vec3::X * 3.0), "green");
    Ok(())
}

#[test]
fn a_ball_has_fewer_triangles_only_when_it_looks_small() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    let ball = at(Vec3::ZERO, "shape", json!({ "kind": "sphere" }));
    studio.load(json!({ "environment": { "shadows": false } }), json!({ "ball": ball }))?;
    let profiler = studio.rig.import::<Profiler>()?;
    profiler.set_recording(true)?;
    studio.rig.frame()?;
    let triangles = |camera: Camera| -> Result<f64> {
        // The figures of a frame come back in the next.
        for side in [64, 65] {
            studio.renderer.draw_view(studio.view, camera, side, side)?;
            studio.rig.frame().and_then(|()| studio.renderer.finish())?;
        }
        Ok(profiler.counters()?.iter().find(|it| it.name == "triangles").map_or(0.0, |it| it.value))
    };
    let [near, middle, far] = [10.0, 40.0, 200.0].map(|metres| camera(Vec3::Z * metres, Vec3::ZERO));
    assert_eq!([triangles(near)?, triangles(middle)?, triangles(far)?], [1024.0, 256.0, 64.0]);
    assert_eq!(triangles(Camera { field_of_view: 0.05, ..far })?, 1024.0);
    assert_eq!(triangles(Camera { height: Some(10.0), ..far })?, 1024.0);
    assert_eq!(triangles(Camera { height: Some(150.0), ..far })?, 64.0);
    Ok(())
}

#[test]
fn play_and_stop_reload_nothing_a_lost_device_everything_and_nothing_leaks() -> Result<()> {
    let mut studio = Studio::new(&[&MODULES[..], &["mortise/particles", "mortise/sprites", "mortise/water"]].concat())?;
    write_model(&studio)?;
    let entities = json!({
        "model": at(Vec3::ZERO, "model", json!({ "source": "quad.gltf" })),
        "ball": at(Vec3::X * 2.0, "shape", json!({ "kind": "sphere", "pattern": "grid" })),
        "lamp": at(Vec3::Z, "light", json!({})),
        "sparks": at(Vec3::X * -2.0, "particles", json!({})),
        "sprite": at(Vec3::Y * 2.0, "sprite", json!({})),
        "pool": at(Vec3::Y * -3.0, "water", json!({})),
        "unseen": at(Vec3::Z * 50.0, "shape", json!({ "color": [1, 1, 1, 0.5], "pattern": "checker" })),
    });
    studio.load(json!({ "environment": { "sky": "physical" } }), entities)?;
    let live = |studio: &Studio| studio.figures(["meshes", "textures", "materials", "batches", "instances", "effects"]);
    let (front, clock) = (camera(Vec3::Z * 8.0, Vec3::ZERO), studio.rig.import::<Clock>()?);
    let (before, held) = (studio.photo("before-play", front)?, live(&studio)?);
    let made = studio.figures(["resources-created", "pipelines-compiled"])?;
    // Each frame in flight holds a buffer for its uploads, so the figure is exact only if no two overlap.
    let whole_frame = || studio.rig.frame().and_then(|()| studio.renderer.finish());
    let mut bytes = Vec::new();
    for round in 0..100 {
        clock.play()?;
        (0..2).try_for_each(|_| whole_frame())?;
        if round % 20 == 0 {
            studio.photo("behind", camera(Vec3::Z * 45.0, Vec3::Z * 50.0))?;
        }
        clock.stop()?;
        whole_frame()?;
        bytes.extend(studio.figures(["bytes"])?);
    }
    assert!(bytes[0] > 0 && bytes.iter().all(|after| *after == bytes[0]), "{bytes:?}");
    assert_eq!((live(&studio)?, studio.figures(["resources-created", "pipelines-compiled"])?), (held, made));
    let after = studio.photo("after-stop", front)?;
    assert!(after.pixels == before.pixels);
    assert_eq!(studio.id_at(&after, Vec3::X * 2.0)?, "ball");

    studio.lose_device()?;
    assert!(studio.photo("after-loss", front)?.pixels == before.pixels);
    assert_eq!(live(&studio)?, held);

    studio.load(json!({}), json!({}))?;
    assert_eq!(live(&studio)?, [0; 6]);
    Ok(())
}

#[test]
fn lights_follow_their_entities_and_the_sun_is_always_up() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    let document = studio.rig.import::<Document>()?;
    let floor = json!({ "transform": { "position": [0, -0.5, 0], "scale": [20, 1, 20] }, "shape": { "color": [0.5, 0.5, 0.5, 1] } });
    let lamp = at(vec3(-3.0, 1.0, 0.0), "light", json!({ "color": [1, 0, 0], "range": 4, "intensity": 2 }));
    studio.load(json!({ "environment": { "sun-direction": [1, 2, 0] } }), json!({ "floor": floor, "lamp": lamp }))?;
    let above = camera(Vec3::Y * 12.0, Vec3::ZERO);
    let first = studio.photo("lamp", above)?;
    assert_eq!([first.hue_at(Vec3::X * -3.0), first.hue_at(Vec3::X * 3.0)], ["red", "none"]);

    document.edit("Flip", |edit| edit.set(SCENE_ROOT, "environment", "sun-direction", &[-1, -2, 0]))?;
    studio.rig.frame()?;
    assert!(studio.photo("lamp", above)?.pixels == first.pixels);

    document.edit("Move", |edit| edit.set("lamp", "transform", "position", &[3, 1, 0]))?;
    studio.rig.frame()?;
    let moved = studio.photo("lamp-moved", above)?;
    assert_eq!([moved.hue_at(Vec3::X * -3.0), moved.hue_at(Vec3::X * 3.0)], ["none", "red"]);

    document.edit("Remove", |edit| edit.remove_record("lamp", "light"))?;
    studio.rig.frame()?;
    assert_eq!(studio.photo("lamp-removed", above)?.hue_at(Vec3::X * 3.0), "none");
    Ok(())
}

#[test]
fn cameras_give_the_first_one_and_an_overview_of_everything() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    let (cameras, document) = (studio.rig.import::<Cameras>()?, studio.rig.import::<Document>()?);
    let ends = [vec3(100.0, 0.0, 20.0), vec3(103.0, 6.0, 21.0)];
    let entities = json!({
        "low": at(ends[0], "shape", json!({})),
        "high": at(ends[1], "shape", json!({})),
        "first": at(Vec3::Y, "camera", json!({ "field-of-view": 0.5 })),
        "second": at(Vec3::Z, "camera", json!({})),
    });
    studio.load(grey_day(), entities)?;
    assert_eq!(cameras.active()?.map(|camera| (camera.position, camera.field_of_view)), Some((Vec3::Y, 0.5)));
    document.edit("Reorder", |edit| edit.move_entity("second", SCENE_ROOT, Some("first")))?;
    assert_eq!(cameras.active()?.map(|camera| camera.position), Some(Vec3::Z));
    document.edit("Remove", |edit| edit.remove_entity("first").and(edit.remove_entity("second")))?;
    assert_eq!(cameras.active()?, None);

    let photo = studio.photo("overview", cameras.overview()?)?;
    assert_eq!([studio.id_at(&photo, ends[0])?, studio.id_at(&photo, ends[1])?], ["low", "high"]);
    Ok(())
}
