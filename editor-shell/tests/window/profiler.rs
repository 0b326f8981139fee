//! The profiler panel while the playground plays.

use std::fs;
use std::path::Path;

use anyhow::Result;
use mortise_testing::desktop::Editor;
use serde_json::Value;

use crate::session::Session;

/// The cells of the rows in view.
fn rows(editor: &Editor) -> mortise_sdk::Result<Vec<Vec<String>>> {
    let rows = editor.widgets()?.into_iter().filter(|widget| widget.kind == "table-row");
    Ok(rows.map(|row| row.text.split(" | ").map(str::to_owned).collect()).collect())
}

fn column(editor: &Editor, index: usize) -> Result<Vec<f64>> {
    Ok(rows(editor)?.iter().map(|row| row[index].parse()).collect::<Result<_, _>>()?)
}

#[test]
fn a_recording_of_play_is_sorted_filtered_and_pinned() -> Result<()> {
    let scene = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/playground/assets/playground.scene.json");
    let mut scene: Value = serde_json::from_slice(&fs::read(scene)?)?;
    // A lone file has only the built-in modules, and Play refuses a record that none of them handles.
    for entity in scene["entities"].as_array_mut().unwrap() {
        if let Some(Value::Object(records)) = entity.get_mut("components") {
            records.remove("spin");
        }
    }
    let mut session = Session::with_scene(&scene.to_string())?;
    let editor = &mut session.editor;
    editor.click("tabs > Profiler")?;
    editor.wait_for_words("profiler", "Press Record")?;
    editor.key("F5")?;
    editor.click("profiler > Record")?;
    let started = editor.frames()?;
    editor.wait_for("some frames of Play", |editor| Ok(editor.frames()? > started + 6))?;
    editor.save_screenshot("profiler-modules")?;
    editor.click("profiler > Stop")?;
    editor.key("shift+F5")?;

    let own = column(editor, 1)?;
    assert!(own.len() > 3 && own[0] > 0.0 && own.is_sorted_by(|a, b| a >= b), "{own:?}");
    editor.click("profiler > Calls")?;
    let most = column(editor, 3)?;
    editor.click("profiler > Calls")?;
    let fewest = column(editor, 3)?;
    assert!(most.is_sorted_by(|a, b| a >= b) && fewest.is_sorted() && fewest[0] < most[0], "{most:?} {fewest:?}");

    editor.click("profiler > Stages")?;
    editor.widget("profiler > sync")?;
    let graph = editor.widget("profiler > graph")?;
    editor.click_at([graph.rect[2] - 30.0, graph.center()[1]])?;
    editor.wait_for_words("profiler", "Frame ")?;
    assert_eq!(column(editor, 1)?, column(editor, 2)?, "one frame's mean is its worst");
    editor.save_screenshot("profiler-stages")?;

    editor.click("profiler > Counters")?;
    editor.fill("profiler > filter", "TRIANGLES")?;
    editor.wait_for("one counter", |editor| Ok(rows(editor)?.len() == 1))?;
    assert!(column(editor, 1)?[0] > 1000.0);
    Ok(())
}
