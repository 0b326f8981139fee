//! Editing a world in Mortise.

use mortise_sdk::{Result, SCENE_ROOT};
use serde_json::{Value, json};

use crate::{Editor, cove};

#[test]
fn edits_change_blooms_own_fields_and_nothing_else() -> Result<()> {
    let editor = Editor::new()?;
    editor.open_world(&cove())?;
    let heights = mortise_terrain_tiles::store(editor.document, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.5], 3, 2)?;
    editor.document.edit("Edit", |edit| {
        edit.set("palm", "transform", "position", &[0.1, -0.0, 7.0])?;
        edit.set("palm", "model", "tint", &Value::Null)?;
        edit.set("palm", "user-data", "values", &json!({ "kind": "player_spawn" }))?;
        edit.rename_entity("lights:palm", "Torch")?;
        edit.set("lights:palm", "light", "range", &9)?;
        edit.set("sea", "transform", "position", &[1.0, 2.3, 6.0])?;
        edit.remove_entity("water:sea")?;
        edit.set("brook", "river", "widths", &[3])?;
        edit.set("terrain", "terrain", "heights", &heights)?;
        edit.set(SCENE_ROOT, "environment", "fog-end", &50)
    })?;
    let mut expected: Value = serde_json::from_str(&cove())?;
    let changes = [
        ("/entities/0/transform/position", json!([0.1, 0, 7])),
        ("/entities/0/tint", json!(null)),
        ("/entities/0/userData", json!({ "kind": "player_spawn" })),
        ("/lights/0/name", json!("Torch")),
        ("/lights/0/range", json!(9)),
        ("/water/0/center", json!([1, 2.3, 6])),
        ("/water/0/surfaceHeight", json!(2.3 + 0.55)),
        ("/rivers/0/widths", json!([3])),
        ("/terrain/heights", json!([1, 2, 3, 4, 5, 6.5])),
        ("/environment/fogEnd", json!(50)),
    ];
    changes.into_iter().for_each(|(pointer, value)| *expected.pointer_mut(pointer).unwrap() = value);
    expected["water"].as_array_mut().unwrap().pop();
    assert_eq!(editor.world()?, expected);
    Ok(())
}

#[test]
fn mortises_own_components_travel_as_text() -> Result<()> {
    let editor = Editor::new()?;
    editor.open_world(&cove())?;
    editor.document.edit("Add", |edit| {
        edit.put("palm", "body", &json!({ "kind": "dynamic" }))?;
        edit.put("lights:palm", "flicker", &json!({ "rate": 2 }))?;
        edit.put(SCENE_ROOT, "gravity", &json!({ "y": -3 }))
    })?;
    let mut expected: Value = serde_json::from_str(&cove())?;
    expected["entities"][0]["userData"]["mortise:body"] = r#"{"kind":"dynamic"}"#.into();
    expected["metadata"]["mortise:gravity"] = r#"{"y":-3}"#.into();
    expected["metadata"]["mortise/lights/palm"] = r#"{"records":{"flicker":{"rate":2}}}"#.into();
    assert_eq!(editor.world()?, expected);
    editor.assert_survives()
}

#[test]
fn new_entities_and_copies_get_ids_of_their_own() -> Result<()> {
    let editor = Editor::new()?;
    editor.open_world(&cove())?;
    editor.document.edit("Add", |edit| {
        let (_, copy) = (edit.create_entity("Empty", "brook")?, edit.create_entity("Copy", SCENE_ROOT)?);
        for component in edit.components("lights:palm")? {
            edit.put(&copy, &component, &editor.record("lights:palm", &component)?)?;
        }
        Ok(())
    })?;
    let world = editor.world()?;
    assert_eq!((&world["entities"][2]["id"], &world["lights"][0]["id"]), (&json!("ent_0007"), &json!("palm")));
    assert_eq!(world["lights"][1]["id"], "light_1");
    editor.scenes.open("out.world.json")?;
    assert_eq!(editor.document.entity("ent_0007")?.unwrap().parent.as_deref(), Some("brook"));
    editor.assert_survives()
}

#[test]
fn a_terrain_that_bloom_cannot_hold_fails_the_save_and_keeps_the_file() -> Result<()> {
    let editor = Editor::new()?;
    editor.open_world(&cove())?;
    editor.document.edit("Resize", |edit| edit.set("terrain", "terrain", "width", &4))?;
    let error = editor.scenes.save("levels/in.world.json").unwrap_err();
    assert!(error.message.contains("the terrain `Terrain`: the tiles do not fit the terrain's size"), "{error}");
    assert_eq!(std::fs::read_to_string(editor.rig.project().join("levels/in.world.json"))?, cove());
    Ok(())
}
