//! The outliner, the Edit commands and the console.

use anyhow::Result;
use serde_json::{Value, json};

use crate::session::{Session, YARD};

/// The yard with a group of 2,000 stones.
fn stony_yard() -> Result<String> {
    let mut scene: Value = serde_json::from_str(YARD)?;
    let stone = |number| json!({ "id": format!("s{number}"), "name": format!("Stone {number}"), "parent": "heap" });
    if let Some(entities) = scene["entities"].as_array_mut() {
        entities.push(json!({ "id": "heap", "name": "Heap" }));
        entities.extend((0..2000).map(stone));
    }
    Ok(scene.to_string())
}

#[test]
fn rows_are_selected_revealed_searched_and_follow_edits() -> Result<()> {
    let mut session = Session::with_scene(&stony_yard()?)?;
    session.editor.wait_for_text("outliner > heap", "Heap (2000)")?;
    session.editor.click("outliner > Crate")?;
    for (key, row) in [("shift", "outliner > Lamp"), ("ctrl", "outliner > Shelf")] {
        session.editor.key_down(key)?;
        session.editor.click(row)?;
        session.editor.key_up(key)?;
    }
    session.expect_selected(&["crate", "ball", "lamp"])?;

    session.editor.key("ctrl+d")?;
    session.editor.widget("outliner > Ball 2")?;
    session.editor.save_screenshot("outliner-duplicated")?;
    session.editor.key("Delete")?;
    session.editor.wait_for("the copies to go", |editor| Ok(editor.find("outliner > Ball 2")?.is_none()))?;
    session.editor.menu("Add", "Ramp")?;
    session.editor.wait_for_text("inspector > name", "Ramp")?;

    session.run("select.id id=s1500")?;
    session.expect_selected(&["s1500"])?;
    session.editor.fill("outliner > search", "stone 1999")?;
    session.editor.wait_for("only the match and its ancestors", |editor| {
        let rows = editor.widgets()?.into_iter().filter(|widget| widget.kind == "tree-row");
        Ok(rows.map(|row| row.text).eq(["Yard", "Heap", "Stone 1999"]))
    })?;

    session.enter("select.id id=nobody")?;
    session.editor.wait_for_words("console", "fix: give a name")?;
    session.editor.save_screenshot("console-error")?;
    session.editor.widget("console > Errors 1")?;
    session.editor.click("console > Clear")?;
    session.editor.widget("console > Errors 0")?;
    Ok(())
}
