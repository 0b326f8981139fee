//! Panels in each language, in the real editor.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use mortise_testing::desktop::{Desktop, Editor};
use tempfile::TempDir;

use crate::workshop;

const SCENE: &str = r#"{"format": 1, "name": "Yard", "components": {}, "entities": [
    {"id": "ground", "name": "Ground", "components": {
        "transform": {"position": [0, -0.5, 0], "scale": [8, 1, 8]}, "shape": {}, "collider": {}}},
    {"id": "crate", "name": "Crate", "components": {"transform": {"position": [0, 0.5, 0]}, "shape": {}}},
    {"id": "lamp", "name": "Lamp", "components": {"transform": {"position": [2, 2, 2]}, "light": {}, "flicker": {}}}
]}"#;

/// Opens a new project that has these modules.
fn open(modules: &[PathBuf]) -> Result<(Editor, TempDir)> {
    let folder = tempfile::tempdir()?;
    let project = folder.path().join("game");
    workshop::run(workshop::mortise().arg("new").arg(&project))?;
    fs::write(project.join("assets/main.scene.json"), SCENE)?;
    let mut entries = "[modules]\n".to_owned();
    for module in modules {
        let name = mortise_registry::Package::open(module)?.manifest.name;
        entries += &format!("\"{name}\" = {{ path = {} }}\n", toml::Value::from(module.display().to_string()));
    }
    let settings = project.join("mortise.toml");
    fs::write(&settings, fs::read_to_string(&settings)?.replace("[modules]\n", &entries))?;

    // Through `env`, since the desktop would give the editor an empty home, and so an empty compile cache.
    let mut command = Command::new("env");
    command.arg(format!("MORTISE_HOME={}", workshop::home().display())).arg(env!("CARGO_BIN_EXE_mortise"));
    Ok((Desktop::new()?.launch(command.arg("--trust-all").arg(&project))?, folder))
}

#[test]
fn the_python_panel_counts_selects_and_follows_edits() -> Result<()> {
    if !workshop::has("python") {
        return Ok(());
    }
    let (mut editor, _project) = open(&[workshop::example("statistics")?])?;
    editor.click("tabs > Statistics")?;
    for path in ["Entities: 3", "transform > 3", "shape > 2", "light > 1"] {
        editor.widget(&format!("statistics > {path}"))?;
    }
    editor.wait_for_words("statistics", "`flicker`")?;

    editor.click("statistics > shape > Select")?;
    editor.wait_for("the shapes to be selected", |editor| {
        let rows = editor.widgets()?.into_iter().filter(|row| row.is_in("outliner") && row.selected);
        Ok(rows.map(|row| row.id).eq(["ground", "crate"]))
    })?;
    editor.save_screenshot("python-panel")?;

    editor.key("Delete")?;
    editor.widget("statistics > Entities: 1")?;
    assert!(editor.find("statistics > shape > Select")?.is_none());
    editor.key("ctrl+z")?;
    editor.widget("statistics > shape > 2")?;
    Ok(())
}

/// Python's template is left to `.ci/languages`, which builds and starts it: the example above covers the same calls.
#[test]
fn the_panel_templates_draw_and_keep_their_state() -> Result<()> {
    if !(workshop::has("c") && workshop::has("javascript")) {
        return Ok(());
    }
    let (mut editor, _project) =
        open(&[workshop::scaffold("c", "panel")?, workshop::scaffold("javascript", "panel")?])?;
    for (title, panel) in [("C Panel", "c-panel"), ("Javascript Panel", "javascript-panel")] {
        editor.click(&format!("tabs > {title}"))?;
        editor.widget(&format!("{panel} > Entities with a transform: 3"))?;
        editor.click(&format!("{panel} > Click me"))?;
        editor.widget(&format!("{panel} > Clicks: 1"))?;
    }
    Ok(())
}
