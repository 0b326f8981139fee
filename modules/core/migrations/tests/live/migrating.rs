//! Records of an older schema version: all are migrated, or none.

use std::path::Path;

use mortise_sdk::Result;
use mortise_sdk::api::game::Game;
use mortise_sdk::api::monitor::Monitor;
use mortise_sdk::serde_json::{Value, json};
use mortise_testing::Placement;

use crate::{Engine, PLACEMENTS, SCENE, core_modules, scene};

/// The `cargo` component and its column, with one field.
fn cargo(version: u32, field: &str) -> String {
    format!(
        r#"
        [[contributes.schemas]]
        name = "cargo"
        title = "Cargo"
        version = {version}
        fields = [{{ name = "{field}", type = "number", max = 50000 }}]

        [[contributes.columns]]
        name = "cargo"
        from-record = true
        fields = [{{ name = "{field}", type = "f32" }}]
        "#
    )
}

fn yard(second: Value) -> Value {
    scene(json!({ "box": { "cargo": { "kilograms": 2, "note": "kept" } }, "jar": { "cargo": second }, "lamp": {} }))
}

fn backups(folder: &Path) -> Result<Vec<String>> {
    let Ok(files) = std::fs::read_dir(folder.join("backups")) else { return Ok(Vec::new()) };
    files.map(|file| Ok(std::fs::read_to_string(file?.path())?)).collect()
}

#[test]
fn an_old_scene_is_backed_up_once_and_migrated_as_it_opens() -> Result<()> {
    for placement in PLACEMENTS {
        let engine = Engine::start(placement, &cargo(2, "grams"))?;
        for _ in 0..2 {
            engine.open(&yard(json!({ "kilograms": 0.5 })))?;
            assert_eq!(engine.document.record("box", "cargo")?.unwrap(), r#"{"note":"kept","grams":2000}"#);
        }
        let status = engine.document.status()?;
        assert!(status.modified && status.undo.is_none() && engine.saved()?.contains(r#""cargo": 2"#));
        let backups = backups(&engine.rig.project().join(".mortise"))?;
        assert!(backups.len() == 1 && backups[0].contains(r#""kilograms": 0.5"#), "{backups:?}");
        assert_eq!(engine.mentions(&["Migrated the `cargo`", ".mortise/backups/the-yard-"])?, 2);
    }
    Ok(())
}

#[test]
fn a_game_migrates_a_lone_file_and_writes_nothing_beside_it() -> Result<()> {
    let engine = Engine::start_with(core_modules().modules(&["mortise/game"]), Placement::Native, &cargo(2, "grams"))?;
    std::fs::remove_file(engine.rig.project().join("mortise.toml"))?;
    engine.rig.write(SCENE, yard(json!({})).to_string())?;
    let game = engine.rig.import::<Game>()?;
    game.set_scene(SCENE)?;
    game.set_tick_limit(1)?;
    game.run()?;
    assert_eq!(engine.column("cargo", "box")?, [2000.0]);
    assert!(!engine.rig.project().join(".mortise").exists());
    assert_eq!(backups(Path::new(&engine.rig.import::<Monitor>()?.home_folder()?))?.len(), 1);
    Ok(())
}

#[test]
fn a_failed_migration_changes_nothing_and_is_reported_once() -> Result<()> {
    for placement in PLACEMENTS {
        let engine = Engine::start(placement, &cargo(2, "grams"))?;
        for (record, cause) in [
            (json!({ "vice": "refuse" }), "refused on purpose"),
            (json!({ "vice": "panic" }), "failed in"),
            (json!({ "kilograms": 99 }), "must be at most 50000"),
        ] {
            engine.open(&yard(record))?;
            engine.frames(2)?;
            assert!(engine.saved()?.contains(r#""kilograms": 2"#) && !engine.saved()?.contains("\"grams"));
            assert!(!engine.document.status()?.modified && engine.column::<1>("cargo", "box").is_err());
            engine.document.edit("Rename", |edit| edit.rename_entity("lamp", "Torch"))?;
            engine.frames(1)?;
            assert_eq!(
                engine.mentions(&["were not migrated", "`JAR` (jar)", cause])?,
                1,
                "{:?}",
                engine.rig.messages()
            );
        }
        engine.document.edit("Remove", |edit| edit.remove_record("jar", "cargo"))?;
        engine.frames(1)?;
        assert_eq!(engine.column("cargo", "box")?, [2000.0]);
    }
    Ok(())
}

#[test]
fn nothing_is_migrated_without_a_backup_or_from_a_later_version() -> Result<()> {
    let engine = Engine::start(Placement::Native, &cargo(2, "grams"))?;
    let mut later = yard(json!({}));
    later["schemas"] = json!({ "cargo": 3 });
    engine.open(&later)?;
    engine.frames(1)?;
    assert!(engine.saved()?.contains(r#""cargo": 3"#) && engine.saved()?.contains(r#""kilograms": 2"#));

    engine.rig.write(".mortise/backups", "in the way")?;
    engine.rig.write(&format!("{}/backups", engine.rig.import::<Monitor>()?.home_folder()?), "in the way")?;
    engine.open(&yard(json!({})))?;
    engine.frames(2)?;
    assert!(engine.saved()?.contains(r#""kilograms": 2"#));
    assert_eq!(engine.mentions(&["could not be backed up"])?, 1);
    Ok(())
}

#[test]
fn a_module_with_no_migration_has_its_records_adopted_if_all_fit() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let manifest = format!("name = \"test/cargo\"\nversion = \"2.0.0\"\n{}", cargo(2, "kilograms"));
    std::fs::write(folder.path().join("module.toml"), manifest)?;
    let engine = Engine::start_with(core_modules().path_module(folder.path()), Placement::Native, "")?;
    engine.open(&yard(json!({ "kilograms": "heavy" })))?;
    assert!(engine.document.records("cargo")?.is_empty());
    assert_eq!(engine.mentions(&["`JAR` (jar)", "has to export `mortise:migration`"])?, 1);
    engine.open(&yard(json!({})))?;
    assert_eq!(engine.document.records("cargo")?.len(), 2);
    Ok(())
}

#[test]
fn a_reload_migrates_during_play_and_undo_stops_short_of_old_records() -> Result<()> {
    for placement in PLACEMENTS {
        let engine = Engine::start(placement, &cargo(1, "kilograms"))?;
        let document = engine.document;
        engine.open(&yard(json!({})))?;
        engine.command("play.start", &json!({}))?;
        document.edit("Remove", |edit| edit.remove_entity("jar"))?;
        document.edit("Load", |edit| edit.set("box", "cargo", "kilograms", &3))?;
        document.edit("Rename", |edit| edit.rename_entity("lamp", "Torch"))?;
        document.mark_saved()?;
        document.edit("Unload", |edit| edit.set("box", "cargo", "kilograms", &0))?;
        document.undo()?;
        engine.frames(1)?;

        engine.rebuild(&cargo(2, "grams"))?;
        engine.frames(1)?;
        assert_eq!(engine.column("cargo", "box")?, [3000.0]);
        assert!(document.status()?.modified && !document.redo()?);
        assert!(document.undo()? && !document.undo()? && document.status()?.modified);
        assert_eq!((document.entity("lamp")?.unwrap().name.as_str(), document.problems()?), ("LAMP", vec![]));
    }
    Ok(())
}

#[test]
fn a_scene_that_a_sandboxed_module_opens_is_migrated_in_the_same_frame() -> Result<()> {
    let engine = Engine::start(Placement::Component, &cargo(2, "grams"))?;
    engine.rig.write(SCENE, yard(json!({})).to_string())?;
    engine.answer(engine.act("post", "scene.open", &json!({ "path": SCENE }).to_string())?.as_u64().unwrap())?;
    assert_eq!((engine.column("cargo", "box")?, engine.mentions(&["not migrated"])?), ([2000.0], 0));
    Ok(())
}
