//! Opening worlds.

use mortise_sdk::{ErrorKind, Result, SCENE_ROOT};
use serde_json::{Value, json};

use crate::{Editor, cove};

#[test]
fn a_world_comes_back_byte_for_byte_however_it_was_laid_out() -> Result<()> {
    let mut shuffled: Value = serde_json::from_str(&cove())?;
    shuffled["schemaVersion"] = 2.0.into();
    shuffled["terrain"]["heights"][0] = (-0.0).into();
    for pointer in ["", "/bounds", "/environment", "/terrain", "/entities/0", "/entities/0/transform", "/water/0"] {
        shuffled.pointer_mut(pointer).and_then(Value::as_object_mut).unwrap().sort_keys();
    }
    for editor in [Editor::new()?, Editor::with(&[])?] {
        for file in [cove(), format!("\u{feff}{}", cove().replace('\n', "\r\n")), shuffled.to_string()] {
            editor.open_world(&file)?;
            assert_eq!(editor.save("out.WORLD.json")?, cove());
            editor.assert_survives()?;
        }
    }
    Ok(())
}

#[test]
fn objects_become_records_that_their_modules_accept() -> Result<()> {
    let editor = Editor::new()?;
    editor.open_world(&cove())?;
    assert_eq!(editor.document.problems()?, []);
    let ids: Vec<_> = editor.document.entities()?.into_iter().map(|entity| entity.id).collect();
    assert_eq!(ids, ["scene", "terrain", "palm", "entities:scene", "lights:palm", "sea", "water:sea", "brook"]);
    assert_eq!(editor.record("palm", "transform")?["rotation"], json!([0, 5.4165, 0]));
    assert_eq!(editor.record("palm", "tags")?, json!({ "values": ["prop", "tree"] }));
    assert_eq!(editor.record("entities:scene", "model")?["source"], "assets/prefabs/hut.prefab.json");
    assert_eq!(editor.record("lights:palm", "light")?, json!({ "color": [1, 0.5, 0], "intensity": 2, "range": 6 }));
    assert_eq!(editor.record("sea", "water")?["surface-height"], 0.55);
    assert_eq!(editor.record("brook", "river")?["points"], json!([[0, 0, 0], [4, 0.1, 1]]));
    assert_eq!(editor.record(SCENE_ROOT, "environment")?["fog-end"], 120);
    let warning = "the `fogEnd` of `cove` has the wrong type";
    assert!(editor.rig.messages()?.iter().any(|message| message.text.contains(warning)));
    assert_eq!(editor.record("terrain", "transform")?["position"], json!([-1, 0.25, -1]));
    let keys: Vec<String> = serde_json::from_value(editor.record("terrain", "terrain")?["heights"].take())?;
    assert_eq!(mortise_terrain_tiles::load(editor.document, &keys, 3, 2)?, [0.0, 0.1, 0.2, 0.1 + 0.2, -4.0, 5.0]);
    Ok(())
}

#[test]
fn placeholders_have_blooms_sizes_and_colours() -> Result<()> {
    let editor = Editor::new()?;
    editor.rig.write("editor.project.json", r#"{"kindColors": {"wave_config": "1, 2, 3", "player_spawn": "red"}}"#)?;
    let cases = [
        ("prop_tree", [86, 117, 216]),
        ("", [255, 0, 255]),
        ("static_mesh", [165, 122, 82]),
        ("wave_config", [1, 2, 3]),
        ("player_spawn", [90, 220, 120]),
    ];
    for (kind, color) in cases {
        let world = cove().replace("prop_tree", kind);
        editor.open_world(&world)?;
        let model = editor.record("palm", "model")?;
        let channels: [f64; 3] = serde_json::from_value(model["placeholder-color"].clone())?;
        assert_eq!(channels.map(|channel| (channel * 255.0).round() as u8), color, "{kind}");
        assert_eq!(model["placeholder-size"], json!([1, 4, 1]));
        assert_eq!(editor.save("out.world.json")?, world);
    }
    assert!(editor.rig.messages()?.iter().any(|message| message.text.contains("the colour of `player_spawn`")));
    Ok(())
}

#[test]
fn version_1_lights_are_migrated() -> Result<()> {
    let editor = Editor::new()?;
    let mut world: Value = serde_json::from_str(&cove())?;
    world["entities"][0]["userData"] = json!({ "kind": "point_light", "color": "1, .5x, 1e-1", "range": " 2.5m" });
    world["entities"][1]["userData"] = json!({ "kind": "point_light", "color": "1, 0", "intensity": "bright" });
    editor.open_world(&world.to_string())?;
    assert_eq!(editor.document.count("light")?, 1, "version 2 keeps such entities");

    world.as_object_mut().unwrap().retain(|key, _| key != "schemaVersion" && key != "lights");
    editor.open_world(&world.to_string())?;
    assert_eq!(editor.scenes.facts("levels/in.world.json")?, r#"{"entities":0,"lights":2,"water":2,"rivers":1}"#);
    let expected = json!([
        { "id": "palm", "name": "Palm", "kind": "point", "position": [1, 2.5, 3], "color": [1, 0.5, 0.1], "intensity": 1, "range": 2.5 },
        { "id": "scene", "name": "Hut", "kind": "point", "position": [0, 0, 0], "color": [1, 1, 1], "intensity": 1, "range": 12 },
    ]);
    assert_eq!(editor.world()?["lights"], expected);
    Ok(())
}

#[test]
fn an_invalid_world_is_refused_with_every_fault() -> Result<()> {
    let editor = Editor::new()?;
    let refusal = |changes: &[(&str, Value)]| {
        let mut world: Value = serde_json::from_str(&cove()).unwrap();
        changes.iter().for_each(|(pointer, value)| *world.pointer_mut(pointer).unwrap() = value.clone());
        editor.open_world(&world.to_string()).unwrap_err()
    };
    let changes = [
        ("/name", json!("")),
        ("/terrain/depth", json!(3)),
        ("/terrain/layers", json!([])),
        ("/entities/1/id", json!("palm")),
        ("/entities/1/modelRef", json!("hut.glb")),
        ("/lights/0/position", json!([1, 2])),
        ("/rivers/0", json!(null)),
    ];
    assert_eq!(
        refusal(&changes).message,
        "levels/in.world.json: not a valid Bloom world: `name` must be text that is not empty; \
         `terrain.heights` must be width times depth, or 9, numbers, not 6; \
         in `entities[1]` (palm), `id` must be unique in its list; \
         in `entities[1]` (palm), `modelRef` must be given, or else `prefabRef`, but not both; \
         in `lights[0]` (palm), `position` must be three numbers; `rivers[0]` must be an object"
    );
    assert_eq!(refusal(&[("/schemaVersion", json!(3))]).kind, ErrorKind::Unsupported);
    let damaged = refusal(&[("/entities/0/userData", json!({ "mortise:body": "{" }))]).message;
    assert!(damaged.contains("the `userData` of `palm`: Mortise's data under `mortise:body`"), "{damaged}");
    Ok(())
}

/// The JSON pointer of every value within a value.
fn pointers(value: &Value, here: &str) -> Vec<String> {
    let inner: Vec<_> = match value {
        Value::Array(items) => {
            items.iter().enumerate().take(1).map(|(index, item)| (index.to_string(), item)).collect()
        }
        Value::Object(members) => members.iter().map(|(key, member)| (key.clone(), member)).collect(),
        _ => Vec::new(),
    };
    inner
        .into_iter()
        .flat_map(|(key, value)| pointers(value, &format!("{here}/{key}")))
        .chain([here.to_owned()])
        .collect()
}

#[test]
fn any_wrong_value_is_either_refused_or_kept() -> Result<()> {
    let editor = Editor::new()?;
    let whole: Value = serde_json::from_str(&cove())?;
    for pointer in pointers(&whole, "") {
        for value in [json!("odd"), json!(-7), json!([true])] {
            let mut world = whole.clone();
            *world.pointer_mut(&pointer).unwrap() = value;
            match editor.open_world(&world.to_string()) {
                Ok(()) if pointer == "/schemaVersion" => {}
                Ok(()) => assert_eq!(editor.world()?, world, "{pointer}"),
                Err(error) => assert_eq!(error.kind, ErrorKind::Invalid, "{pointer}: {error}"),
            }
        }
    }
    Ok(())
}
