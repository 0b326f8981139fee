//! Clips that move nodes, joints and morph targets.

use mortise_sdk::api::animation::Animation;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::world::World;
use mortise_sdk::glam::{Vec3, vec3};
use mortise_sdk::serde_json::{Value, json};
use mortise_sdk::{Result, bytemuck};
use mortise_studio::{Studio, camera};

use crate::{GREEN, MODULES, grey_day};

/// Writes `flag.gltf`: two green squares of 1 m. The right one is rigid, and the left one's top follows a joint and
/// its bottom a morph target. Each of the clips `Slide`, `Stretch` and `Droop` moves its part by 2 m in a second.
fn write_flag(studio: &Studio) -> Result<()> {
    let arrays: [(&str, &[f32]); 8] = [
        ("VEC3", &[-1., 0., 0., 0., 0., 0., -1., 1., 0., 0., 1., 0.]),
        ("VEC4", &[0., 0., 0., 0., 0., 0., 0., 0., 1., 0., 0., 0., 1., 0., 0., 0.]),
        ("VEC4", &[1., 0., 0., 0., 1., 0., 0., 0., 1., 0., 0., 0., 1., 0., 0., 0.]),
        ("VEC3", &[0., -2., 0., 0., -2., 0., 0., 0., 0., 0., 0., 0.]),
        ("SCALAR", &[0., 1.]),
        ("VEC3", &[1., 0., 0., 3., 0., 0.]),
        ("VEC3", &[0., 0., 0., 0., 2., 0.]),
        ("SCALAR", &[0., 1.]),
    ];
    let (mut numbers, mut accessors) = (Vec::<f32>::new(), Vec::new());
    for (kind, values) in arrays {
        let count = values.len() / kind.strip_prefix("VEC").map_or(1, |width| width.parse().expect("a digit"));
        accessors.push(json!({ "bufferView": 0, "byteOffset": 4 * numbers.len(), "componentType": 5126, "count": count, "type": kind }));
        numbers.extend(values);
    }
    let clip = |name: &str, node: u32, path: &str, output: u32| json!({ "name": name, "samplers": [{ "input": 4, "output": output }], "channels": [{ "sampler": 0, "target": { "node": node, "path": path } }] });
    let bent = json!({ "attributes": { "POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2 }, "targets": [{ "POSITION": 3 }], "mode": 5, "material": 0 });
    let model = json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "mesh": 0, "translation": [1, 0, 0] }, { "mesh": 1, "skin": 0 }, { "children": [3] }, {}],
        "skins": [{ "joints": [2, 3] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5, "material": 0 }] }, { "primitives": [bent] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorFactor": GREEN, "metallicFactor": 0 } }],
        "animations": [clip("Slide", 0, "translation", 5), clip("Stretch", 3, "translation", 6), clip("Droop", 1, "weights", 7)],
        "accessors": accessors,
        "bufferViews": [{ "buffer": 0, "byteLength": 4 * numbers.len() }],
        "buffers": [{ "uri": "flag.bin", "byteLength": 4 * numbers.len() }],
    });
    studio.rig.write("flag.bin", bytemuck::cast_slice::<_, u8>(&numbers))?;
    studio.rig.write("flag.gltf", model.to_string())
}

fn show(studio: &Studio, animation: &Value) -> Result<()> {
    studio.load(
        grey_day(),
        json!({ "flag": { "transform": {}, "model": { "source": "flag.gltf" }, "animation": animation } }),
    )
}

/// How far the green reaches to the right, up and down from where it is at rest, in tenths of a metre.
fn reach(studio: &Studio) -> Result<[u8; 3]> {
    let photo = studio.photo("flag", camera(Vec3::Z * 8.0, Vec3::ZERO))?;
    let edges = [(vec3(1.0, 0.5, 0.0), Vec3::X), (vec3(-0.5, 1.0, 0.0), Vec3::Y), (Vec3::X * -0.5, Vec3::NEG_Y)];
    let is_green =
        |(edge, way): (Vec3, Vec3), tenths: u8| photo.hue_at(edge + way * (f32::from(tenths) / 10.0 - 0.05)) == "green";
    Ok(edges.map(|edge| (0..25).rfind(|tenths| is_green(edge, *tenths)).unwrap_or(0)))
}

#[test]
fn nodes_joints_and_morph_targets_follow_their_clips() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    write_flag(&studio)?;
    for (clip, expected) in [("", [10, 0, 0]), ("stretch", [0, 10, 0]), ("Droop", [0, 0, 10])] {
        show(&studio, &json!({ "clip": clip, "start": 2.5 }))?;
        assert_eq!(reach(&studio)?, expected, "{clip}");
    }
    show(&studio, &json!({ "clip": "Dance" }))?;
    assert_eq!((reach(&studio)?, studio.mentions("has no clip `Dance`")?), ([0; 3], 1));
    Ok(())
}

#[test]
fn a_game_fades_from_clip_to_clip_and_stop_puts_the_pose_back() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    write_flag(&studio)?;
    show(&studio, &json!({ "clip": "Stretch", "looping": false }))?;
    studio.play(70)?;
    assert_eq!(reach(&studio)?, [0, 20, 0]);
    let mut flag = Vec::<u64>::new();
    studio.rig.import::<World>()?.find(&["flag"], &mut flag)?;
    studio.rig.import::<Animation>()?.play(flag[0], "Droop", 1.0, false)?;
    studio.play(30)?;
    assert_eq!(reach(&studio)?, [0, 10, 5]);
    studio.play(40)?;
    assert_eq!(reach(&studio)?, [0, 0, 20]);
    studio.rig.import::<Clock>()?.stop()?;
    studio.rig.frame()?;
    assert_eq!(reach(&studio)?, [0; 3]);
    Ok(())
}

#[test]
fn the_fox_runs() -> Result<()> {
    let Some(corpus) = mortise_testing::corpus() else { return Ok(()) };
    let studio = Studio::new(&MODULES)?;
    studio.rig.write("fox.glb", std::fs::read(corpus.join("gltf/Fox.glb"))?)?;
    let fox = json!({ "transform": { "scale": [0.01, 0.01, 0.01] }, "model": { "source": "fox.glb" }, "animation": { "clip": "Run" } });
    studio.load(grey_day(), json!({ "fox": fox }))?;
    let mut outlines = Vec::new();
    for stride in 0..4 {
        studio.play(10)?;
        let photo = studio.photo(&format!("fox-{stride}"), camera(vec3(2.2, 0.4, 0.0), Vec3::Y * 0.4))?;
        outlines.push(Vec::from_iter(photo.pixels.iter().map(|[red, _, blue, _]| red.saturating_sub(*blue) > 30)));
    }
    for [one, next] in outlines.array_windows() {
        let (area, moved) = (
            one.iter().filter(|is_fox| **is_fox).count(),
            one.iter().zip(next).filter(|(one, next)| one != next).count(),
        );
        assert!(area > 1000 && (area / 10..area).contains(&moved), "{moved} of {area} pixels moved");
    }
    Ok(())
}
