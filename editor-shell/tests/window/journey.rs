//! One whole piece of work: select, move, undo, add a body, play, stop and save.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use mortise_sdk::glam::DVec3;
use mortise_testing::desktop::Button;
use serde_json::{Value, json};

use crate::session::{Session, YARD, entity, stored_position};

/// Clicks an entity, drags it along Z, undoes and redoes that. Gives where it then is.
fn select_and_move(session: &mut Session, id: &str, pictures: &str) -> Result<DVec3> {
    let start = session.position(id)?;
    let center = session.locate_entity(id)?;
    session.editor.click_at(center.into())?;
    session.expect_selected(&[id])?;
    session.editor.save_screenshot(&format!("{pictures}-1-selected"))?;

    let [center, grip] = session.locate(["/center", "/handles/z"])?;
    session.editor.move_to(grip.into())?;
    session.editor.press(Button::Primary)?;
    for reach in [1.0, 1.8] {
        session.editor.move_to((grip + (grip - center) * reach).into())?;
    }
    session.editor.save_screenshot(&format!("{pictures}-2-dragging"))?;
    session.editor.release(Button::Primary)?;

    session.editor.key("ctrl+z")?;
    session.expect_history(false, true)?;
    ensure!(session.position(id)? == start, "one undo did not take the whole drag back");
    session.editor.click("toolbar > Redo")?;
    let moved = session.position(id)?;
    ensure!(moved.z > start.z + 0.5 && moved.with_z(start.z) == start, "it went from {start} to {moved}");
    Ok(moved)
}

fn add_body(session: &mut Session) -> Result<()> {
    session.editor.click("inspector > Add Component")?;
    session.editor.click("Add Component > Body")?;
    session.editor.reveal("inspector > Body > Mass > mass")?;
    Ok(())
}

/// Plays until the entity has fallen and lies still, then stops. Gives where it lay.
fn play_until_it_rests(session: &mut Session, id: &str, pictures: &str) -> Result<DVec3> {
    let start = session.position(id)?;
    session.editor.save_screenshot(&format!("{pictures}-3-body"))?;
    session.editor.click("toolbar > Play")?;
    let mut before = start;
    let mut rest = None;
    for _ in 0..100 {
        let now = session.position(id)?;
        if now.y < start.y - 1.0 && now.distance(before) < 0.002 {
            rest = Some(now);
            break;
        }
        ensure!(now.y > -10.0, "it fell through the ground");
        before = now;
    }
    session.editor.save_screenshot(&format!("{pictures}-4-landed"))?;
    session.editor.click("toolbar > Stop")?;
    ensure!(session.position(id)? == start, "Stop did not put it back");
    session.editor.save_screenshot(&format!("{pictures}-5-stopped"))?;
    rest.with_context(|| format!("it never came to rest, and was last at {before}"))
}

#[test]
fn a_crate_is_moved_given_a_body_dropped_and_saved() -> Result<()> {
    let mut session = Session::with_scene(YARD)?;
    let moved = select_and_move(&mut session, "crate", "yard")?;
    add_body(&mut session)?;
    let rest = play_until_it_rests(&mut session, "crate", "yard")?;
    assert!(rest.abs_diff_eq(moved.with_y(0.5), 0.05), "it lies at {rest}");

    let copy = session.save_as("copy.scene.json")?;
    let records = &entity(&copy, "crate")?["components"];
    assert_eq!(stored_position(records)?, DVec3::new(0.1 + 0.2, 2.5, moved.z));
    assert!(records["body"].is_object() && records["collider"].is_object(), "{records}");
    assert_eq!(fs::read_to_string(&session.file)?, YARD);
    Ok(())
}

#[test]
fn a_crate_of_a_bloom_world_lands_on_its_terrain() -> Result<()> {
    const WORLD: &str = "assets/worlds/arena_02_v2.world.json";
    const ON_THE_ROOF: &str = "furniture_crate_r2";
    let Some(corpus) = mortise_testing::corpus() else { return Ok(()) };
    let folder = tempfile::tempdir()?;
    copy_folder(&corpus.join("bloom"), folder.path())?;
    let bytes = fs::read(folder.path().join(WORLD))?;
    let original: Value = serde_json::from_slice(&bytes)?;

    let mut session = Session::open(folder, WORLD)?;
    session.editor.save_screenshot("arena-0-opened")?;
    session.run(&format!("select.id id={ON_THE_ROOF}"))?;
    session.run("view.frame-selection")?;
    let middle = session.in_viewport(0.5, 0.5)?;
    session.editor.move_to(middle.into())?;
    session.editor.scroll(-6)?;
    let moved = select_and_move(&mut session, ON_THE_ROOF, "arena")?;
    add_body(&mut session)?;
    // The model stands on its origin, so its collider belongs half a metre higher.
    session.editor.reveal("inspector > Collider > Offset > y")?;
    session.editor.fill("inspector > Collider > Offset > y", "0.5")?;
    let rest = play_until_it_rests(&mut session, ON_THE_ROOF, "arena")?;
    let ground = terrain_height(&original["terrain"], rest)?;
    assert!((rest.y - ground).abs() < 0.1, "it lies at {rest}, where the terrain is at {ground}");

    let mut copy = session.save_as("assets/worlds/copy.world.json")?;
    let (saved, authored) = (entity(&copy, ON_THE_ROOF)?.clone(), entity(&original, ON_THE_ROOF)?);
    assert_eq!(stored_position(&saved)?, DVec3::new(-11.0, 7.6, moved.z));
    let user_data = saved["userData"].to_string();
    assert!(user_data.contains("body") && user_data.contains("[0,0.5,0]"), "{user_data}");
    assert_eq!(saved["userData"]["halfExtents"], authored["userData"]["halfExtents"]);
    let entities = copy["entities"].as_array_mut().context("no entities")?;
    entities.iter_mut().filter(|entity| **entity == saved).for_each(|entity| *entity = authored.clone());
    for part in ["entities", "lights", "water"] {
        assert!(as_floats(&copy[part]) == as_floats(&original[part]), "other `{part}` changed too");
    }
    assert!(as_floats(&copy["terrain"]["heights"]) == as_floats(&original["terrain"]["heights"]));
    assert!(fs::read(&session.file)? == bytes, "the original was changed");
    Ok(())
}

/// The height of a Bloom terrain's sample nearest to a point.
fn terrain_height(terrain: &Value, point: DVec3) -> Result<f64> {
    let origin: DVec3 = serde_json::from_value(terrain["origin"].clone())?;
    let number = |value: &Value| value.as_f64().context("the terrain lacks a number");
    let sample = ((point - origin) / number(&terrain["cellSize"])?).round();
    Ok(origin.y + number(&terrain["heights"][(sample.z * number(&terrain["width"])? + sample.x) as usize])?)
}

/// The same value, in which `1` and `1.0` are equal.
fn as_floats(value: &Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64()),
        Value::Array(items) => items.iter().map(as_floats).collect(),
        Value::Object(entries) => entries.iter().map(|(key, value)| (key.clone(), as_floats(value))).collect(),
        other => other.clone(),
    }
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()))?;
        } else {
            fs::write(to.join(entry.file_name()), fs::read(entry.path())?)?;
        }
    }
    Ok(())
}
