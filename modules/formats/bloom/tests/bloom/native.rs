//! A scene that was made in Mortise goes to Bloom and comes back.

use std::f64::consts::FRAC_PI_2;

use mortise_sdk::Result;
use mortise_sdk::glam::DVec3;
use serde_json::{Value, json};

use crate::Editor;

/// A scene with nesting, sparse and broken records, and much that Bloom has no form for.
fn open_workshop(editor: &Editor) -> Result<()> {
    let scene = json!({
        "format": 1,
        "name": "",
        "schemas": { "voxels": 4 },
        "components": { "gravity": { "y": -3 } },
        "author": "someone",
        "entities": [
            { "id": "sun", "name": "Lamp", "components": { "light": { "range": 3 } } },
            { "id": "cart", "name": "Cart", "locked": true, "components": {
                "transform": { "position": [10, 0, 0], "rotation": [0, FRAC_PI_2, 0], "scale": [2, 2, 2] },
            } },
            { "id": "crate", "name": "Crate", "parent": "cart", "components": {
                "shape": { "color": [1, 0, 0, 1] },
                "transform": { "position": [1, 0.5, 0] },
                "body": { "mass": 0.30000000000000004 },
                "user-data": { "values": { "mortise:body": "mine", "hp": "3" } },
            } },
            { "id": "pool", "name": "Pool", "parent": "crate", "components": { "water": { "size": [1, 2, 3], "surface-height": 1 } } },
            { "id": "creek", "name": "Creek", "parent": "cart", "components": { "river": { "points": [[0, 0, 0], [1, 0, 0]] } } },
            { "id": "ground", "name": "Ground", "components": { "terrain": { "width": 2, "depth": 2 } } },
            { "id": "island", "name": "Island", "components": { "terrain": { "width": 2, "depth": 2 } } },
            { "id": "terrain", "name": "Odd", "components": { "model": { "source": 5 }, "light": 7, "transform": [] } },
        ],
    });
    editor.open("workshop.scene.json", &scene.to_string())?;
    let heights = mortise_terrain_tiles::store(editor.document, &[0.0, 1.0, 2.0, 3.0], 2, 2)?;
    editor.document.edit("Fill", |edit| {
        edit.set("ground", "terrain", "heights", &heights)?;
        edit.set("island", "terrain", "heights", &heights)?;
        edit.put("cart", "voxels", &json!({ "chunks": [edit.put_tile(b"stone")?] }))
    })
}

fn assert_near(value: &Value, expected: [f64; 3]) {
    let found: DVec3 = serde_json::from_value(value.clone()).expect("three numbers");
    assert!(found.abs_diff_eq(expected.into(), 1e-9), "{found} is not {expected:?}");
}

#[test]
fn a_native_scene_becomes_a_valid_world_and_comes_back_whole() -> Result<()> {
    for editor in [Editor::new()?, Editor::with(&[])?] {
        open_workshop(&editor)?;
        let world = editor.world()?;
        assert_eq!(editor.scenes.facts("out.world.json")?, r#"{"entities":4,"lights":1,"water":1,"rivers":1}"#);
        assert_eq!(world["terrain"]["heights"], json!([0, 1, 2, 3]));
        assert_eq!((&world["water"][0]["size"], &world["water"][0]["surfaceHeight"]), (&json!([2, 4, 6]), &json!(3)));
        let placed = &world["entities"][1];
        assert_near(&placed["transform"]["position"], [10.0, 1.0, -2.0]);
        assert_eq!((&placed["transform"]["scale"], &placed["tint"]), (&json!([2, 2, 2]), &json!([1, 0, 0, 1])));
        assert_near(&world["rivers"][0]["controlPoints"][1], [10.0, 0.0, -2.0]);
        for strings in [&placed["userData"], &world["metadata"]] {
            assert!(strings.as_object().unwrap().values().all(Value::is_string));
        }
        editor.assert_survives()?;
    }
    Ok(())
}

#[test]
fn the_playground_comes_back_whole() -> Result<()> {
    let editor = Editor::new()?;
    let assets = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../examples/playground/assets");
    editor.scenes.open(&format!("{assets}/playground.scene.json"))?;
    assert!(editor.document.count("body")? > 100);
    editor.assert_survives()
}

#[test]
fn edits_made_in_bloom_win_over_what_was_carried() -> Result<()> {
    let editor = Editor::new()?;
    open_workshop(&editor)?;
    let mut world = editor.world()?;
    world["entities"][0]["transform"]["position"] = json!([20, 0, 0]);
    world["entities"][1]["transform"]["position"] = json!([20, 4, 0]);
    world["lights"][0]["intensity"] = 5.into();
    world["rivers"][0]["controlPoints"][1] = json!([0, 0, 9]);
    world["water"][0]["size"][0] = 8.into();
    world["terrain"]["heights"][0] = 8.into();
    world["metadata"]["nextEntityId"] = "2".into();
    editor.open_world(&world.to_string())?;

    assert_near(&editor.record("crate", "transform")?["position"], [0.0, 2.0, 0.0]);
    assert_eq!(editor.record("crate", "body")?, json!({ "mass": 0.1 + 0.2 }));
    assert_eq!(editor.record("sun", "light")?, json!({ "range": 3, "intensity": 5 }));
    let keys: Vec<String> = serde_json::from_value(editor.record("island", "terrain")?["heights"].take())?;
    assert_eq!(mortise_terrain_tiles::load(editor.document, &keys, 2, 2)?, [0.0, 1.0, 2.0, 3.0]);
    assert_eq!(editor.record("pool", "water")?["size"], json!([4, 2, 3]));
    let again = editor.world()?;
    assert_near(&again["water"][0]["center"], [10.0, 1.0, -2.0]);
    assert_near(&again["rivers"][0]["controlPoints"][0], [10.0, 0.0, 0.0]);
    assert_near(&again["rivers"][0]["controlPoints"][1], [0.0, 0.0, 9.0]);
    assert_eq!(again["terrain"], world["terrain"]);
    assert_eq!(again["metadata"]["nextEntityId"], "5", "a counter is not wound back past the ids that it gave");
    Ok(())
}

#[test]
fn a_child_stays_where_it_is_when_bloom_deletes_its_parent() -> Result<()> {
    let editor = Editor::new()?;
    open_workshop(&editor)?;
    let mut world = editor.world()?;
    world["entities"].as_array_mut().unwrap().remove(0);
    world["lights"] = json!([]);
    editor.open_world(&world.to_string())?;
    assert_eq!(editor.document.entities()?.len(), 7);
    assert_eq!(editor.document.entity("crate")?.unwrap().parent.as_deref(), Some("scene"));
    assert_near(&editor.record("crate", "transform")?["position"], [10.0, 1.0, -2.0]);
    assert_near(&editor.world()?["water"][0]["center"], [10.0, 1.0, -2.0]);
    Ok(())
}
