//! Colliders that take their shape from a model, and the cache of cooked shapes.

use std::fs;
use std::path::PathBuf;

use mortise_conformance::Level;
use mortise_sdk::api::monitor::Monitor;
use mortise_sdk::api::physics::QueryFilter;
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::json;
use mortise_sdk::{Result, bytemuck};
use mortise_testing::Rig;

use crate::{JOLT, RAPIER, assert_near, logged, with};

/// Writes a model of a square surface 2 m across, with `cells` a side, at the heights that `height` gives.
fn write_model(rig: &Rig, name: &str, cells: u16, height: fn(f32, f32) -> f32) -> Result<()> {
    let at = |x: u16, z: u16| [x, z].map(|step| f32::from(step) / f32::from(cells) * 2.0 - 1.0);
    let corners = |(x, z)| [(x, z), (x, z + 1), (x + 1, z), (x + 1, z), (x, z + 1), (x + 1, z + 1)];
    let cells = (0..cells).flat_map(|x| (0..cells).map(move |z| (x, z)));
    let points: Vec<_> =
        cells.flat_map(corners).map(|(x, z)| at(x, z)).map(|[x, z]| Vec3::new(x, height(x, z), z)).collect();
    let bytes: &[u8] = bytemuck::cast_slice(&points);
    let model = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": points.len(), "type": "VEC3", "min": [-1, -9, -1], "max": [1, 9, 1] }],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
        "buffers": [{ "uri": format!("{name}.bin"), "byteLength": bytes.len() }],
    });
    rig.write(&format!("{name}.bin"), bytes).and_then(|()| rig.write(&format!("{name}.gltf"), model.to_string()))
}

fn on_both(test: impl Fn(&Rig) -> Result<()>) -> Result<()> {
    for backend in [RAPIER, JOLT].into_iter().filter(|backend| mortise_testing::is_bundled(backend)) {
        println!("on {backend}");
        let rig = with(backend).modules(&["mortise/gltf", "mortise/scene"]).start()?;
        write_model(&rig, "bowl", 24, |x, z| (x * x + z * z) / 4.0)?;
        write_model(&rig, "sheet", 2, |x, z| x / 2.0 + z / 3.0)?;
        test(&rig)?;
    }
    Ok(())
}

#[test]
fn a_mesh_is_hollow_where_a_hull_is_full_and_both_take_the_scale() -> Result<()> {
    on_both(|rig| {
        let mut scene = json!({});
        for (x, shape, mirror) in [(0.0, "mesh", 4), (20.0, "hull", 4), (40.0, "mesh", -4)] {
            let transform = json!({ "position": [x, 0, 0], "scale": [mirror, 2, 4] });
            scene[format!("bowl{x}")] =
                json!({ "transform": transform, "model": { "source": "bowl.gltf" }, "collider": { "shape": shape } });
            scene[format!("ball{x}")] = Level::body("sphere", [x, 3.0, 0.0], json!({}));
        }
        let level = Level::play(rig, scene)?;
        level.tick(120)?;
        for (id, height) in [("ball0", 0.5), ("ball20", 1.5), ("ball40", 0.5)] {
            assert_near(level.at(id)?.y, height, 0.02);
        }
        Ok(())
    })
}

#[test]
fn a_shape_that_no_backend_should_see_is_refused() -> Result<()> {
    on_both(|rig| {
        let from = |shape, source| json!({ "shape": shape, "source": source });
        let scene = json!({
            "concave": { "collider": from("mesh", "bowl.gltf"), "body": {} },
            "flat": { "collider": from("hull", "sheet.gltf") },
            "absent": { "collider": from("hull", "absent.gltf") },
            "sound": { "collider": from("hull", "bowl.gltf"), "body": {} },
        });
        let level = Level::play(rig, scene)?;
        level.tick(5)?;
        for words in [
            ["(concave)", "`shape` is a mesh"],
            ["(flat)", "`shape` is a hull that encloses nothing"],
            ["(absent)", "`source`"],
        ] {
            assert_eq!(logged(rig, &words)?, 1, "{words:?}: {:#?}", rig.messages()?);
        }
        assert_eq!(level.physics.statistics()?.bodies, 1);
        Ok(())
    })
}

#[test]
fn a_mesh_is_cooked_once_and_again_if_its_file_is_damaged() -> Result<()> {
    on_both(|rig| {
        let folder = PathBuf::from(rig.import::<Monitor>()?.home_folder()?).join("cache/shapes");
        let cooked = || -> Result<_> {
            let level =
                Level::play(rig, json!({ "bowl": { "collider": { "shape": "mesh", "source": "bowl.gltf" } } }))?;
            let hit = level.physics.cast_ray(Vec3::new(0.5, 1.0, 0.5), Vec3::Y * -2.0, QueryFilter::ALL)?;
            assert_near(hit.map_or(0.0, |hit| hit.point.y), 0.125, 0.002);
            let files: Vec<_> = fs::read_dir(&folder)?
                .flatten()
                .flat_map(|backend| fs::read_dir(backend.path()))
                .flatten()
                .flatten()
                .collect();
            assert_eq!(files.len(), 1);
            Ok((files[0].path(), files[0].metadata()?.modified()?, fs::read(files[0].path())?))
        };
        let first = cooked()?;
        assert!(cooked()? == first);
        fs::write(&first.0, &first.2[..first.2.len() / 2])?;
        assert_eq!(cooked()?.2.len(), first.2.len());
        Ok(())
    })
}
