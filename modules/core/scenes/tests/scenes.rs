//! Opening, saving and the commands, on real files.

use mortise_sdk::api::{command::Command, document::Document, scenes::Scenes};
use mortise_sdk::{Error, ErrorKind, Result};
use mortise_testing::Rig;
use serde_json::{Value, json};

const YARD: &str =
    r#"{"format": 1, "name": "Yard", "entities": [{"id": "a", "name": "Crate", "components": {"x": {}}}]}"#;

/// A project with the yard open, and its crate renamed.
fn edited() -> Result<(Rig, Scenes, Document)> {
    let rig = Rig::builder()
        .modules(&["mortise/scenes", "mortise/images"])
        .settings("mortise/scenes", "start = 'Yard.Scene.JSON'")
        .start()?;
    let (scenes, document) = (rig.import::<Scenes>()?, rig.import::<Document>()?);
    rig.write("Yard.Scene.JSON", YARD)?;
    scenes.open(&scenes.start_scene()?.unwrap_or_default())?;
    document.edit("Rename", |edit| edit.rename_entity("a", "Barrel"))?;
    Ok((rig, scenes, document))
}

fn run(rig: &Rig, name: &str, arguments: Value) -> Result<Value> {
    let answer = rig.import_all::<Command>()?.of("mortise/scenes")?.run(name, &arguments.to_string())?;
    Ok(serde_json::from_str(&answer)?)
}

#[test]
fn saving_writes_the_file_and_makes_it_the_documents() -> Result<()> {
    let (rig, scenes, document) = edited()?;
    run(&rig, "scene.save-as", json!({ "path": "levels/copy.scene.json" }))?;
    assert!(!document.status()?.modified);
    assert_eq!(run(&rig, "edit.undo", json!({}))?, json!({ "undone": "Rename" }));
    assert_eq!(run(&rig, "edit.undo", json!({})).unwrap_err().message, "there is nothing to undo");
    assert_eq!(run(&rig, "edit.redo", json!({}))?, json!({ "redone": "Rename" }));
    document.edit("Rename", |edit| edit.rename_entity("a", "Keg"))?;
    assert_eq!(run(&rig, "scene.save", json!({}))?, json!({ "path": "levels/copy.scene.json" }));

    assert_eq!(std::fs::read_to_string(rig.project().join("Yard.Scene.JSON"))?, YARD);
    scenes.open("levels/copy.scene.json")?;
    assert_eq!(document.entity("a")?.unwrap().name, "Keg");
    assert_eq!(scenes.facts("Yard.Scene.JSON")?, r#"{"name":"Yard","entities":1,"components":{"x":1}}"#);
    Ok(())
}

#[test]
fn a_failed_open_or_save_loses_nothing() -> Result<()> {
    let (rig, scenes, document) = edited()?;
    rig.write("bad.scene.json", "{\n  oops")?;
    rig.write("folder.scene.json/file", "")?;
    assert_eq!(
        scenes.open("bad.scene.json").unwrap_err().message,
        "bad.scene.json: line 2, column 3: key must be a string"
    );
    assert_eq!(scenes.open("gone.scene.json").unwrap_err().kind, ErrorKind::NotFound);
    assert!(scenes.open("level.json").unwrap_err().hint.contains(".scene.json, .png"));
    assert_eq!(scenes.save("picture.png").unwrap_err().hint, "end the name in one of .scene.json");
    assert!(scenes.save("folder.scene.json").is_err());

    assert_eq!(scenes.path()?.as_deref(), Some("Yard.Scene.JSON"));
    assert!(document.status()?.modified && document.entity("a")?.unwrap().name == "Barrel");
    Ok(())
}

#[test]
fn unsaved_edits_are_dropped_only_when_asked() -> Result<()> {
    let (rig, scenes, document) = edited()?;
    for (name, arguments) in [("scene.new", json!({})), ("scene.open", json!({ "path": "Yard.Scene.JSON" }))] {
        assert_eq!(run(&rig, name, arguments).unwrap_err().message, "the scene has unsaved edits");
    }
    run(&rig, "scene.open", json!({ "path": "Yard.Scene.JSON", "discard": true }))?;
    assert_eq!(document.entity("a")?.unwrap().name, "Crate");
    run(&rig, "scene.new", json!({}))?;
    assert_eq!((document.entities()?.len(), scenes.path()?), (1, None));
    assert_eq!(run(&rig, "scene.save", json!({})).unwrap_err().message, "the scene has no file yet; use Save As");
    Ok(())
}

#[test]
fn an_asset_opens_as_a_new_scene_that_shows_it() -> Result<()> {
    let (rig, scenes, document) = edited()?;
    image::RgbImage::new(6, 3).save(rig.project().join("sign.png")).map_err(Error::failed)?;
    assert_eq!(scenes.facts("sign.png")?, r#"{"width":6,"height":3}"#);
    assert!(document.status()?.modified);
    scenes.open("sign.png")?;
    assert_eq!(scenes.path()?, None);
    assert_eq!(document.get::<Value>("image", "shape")?.unwrap()["texture"], "sign.png");
    assert_eq!(document.get::<Value>("image", "transform")?.unwrap()["scale"], json!([4, 2, 0.02]));
    Ok(())
}
