//! The contract of `mortise:ui`, through the panels of `sdk/fixtures/gallery`.

use std::fs;
use std::path::Path;

use anyhow::Result;
use mortise_testing::desktop::Editor;

use super::{Project, quit};

fn with_gallery() -> Result<Project> {
    let project = Project::new()?;
    let gallery = Path::new(env!("CARGO_MANIFEST_DIR")).join("../sdk/fixtures/gallery");
    project.add_module(&format!("\"fixture/gallery\" = {{ path = {} }}", serde_json::to_string(&gallery)?))?;
    project.remove_module("mortise/inspector")?;
    Ok(project)
}

fn open_trusting_gallery(project: &Project) -> Result<Editor> {
    project.open_with(&["--trust", "fixture/gallery"])
}

fn reports(editor: &Editor) -> Result<String> {
    let mut texts = editor.widgets()?.into_iter().map(|widget| widget.text);
    Ok(texts.find_map(|text| text.strip_prefix("Reports: ").map(str::to_owned)).unwrap_or_default())
}

#[test]
fn each_thing_that_the_user_does_is_reported_once() -> Result<()> {
    let project = with_gallery()?;
    let mut editor = open_trusting_gallery(&project)?;
    let twins: Vec<_> = editor.widgets()?.into_iter().filter(|widget| widget.is("Twin")).collect();
    editor.click_at(twins[1].center())?;
    editor.click_at(twins[0].center())?;
    assert_eq!(reports(&editor)?, "second first");

    // A visit that changes nothing, that is cancelled or that is no number reports nothing.
    for (typed, last_key) in [("", "Return"), ("7", "Escape"), ("seven", "Return")] {
        editor.click("widgets > number")?;
        editor.type_text(typed)?;
        editor.key(last_key)?;
    }
    assert_eq!(reports(&editor)?, "second first");

    editor.click("widgets > number")?;
    editor.type_text("99\tgg\n")?;
    assert_eq!(reports(&editor)?, "second first 10 gg");
    editor.widget("status-bar > Ready")?;
    editor.click("widgets > text")?;
    for chord in ["ctrl+a", "ctrl+x", "ctrl+v", "ctrl+v"] {
        editor.key(chord)?;
    }
    editor.click_at(twins[0].center())?;
    assert_eq!(reports(&editor)?, "second first 10 gg gggg first");

    let [x, y] = editor.widget("widgets > number")?.center();
    editor.drag([x, y], [x - 100.0, y])?;
    editor.wait_for_text("widgets > number", "9")?;

    editor.click("widgets > color")?;
    let swatch = editor.widget("widgets > color")?;
    assert_eq!(swatch.text, "#E68033");
    editor.click_at([swatch.rect[0] + 60.0, swatch.rect[3] + 160.0])?;
    editor.save_screenshot("widgets-color")?;
    assert_ne!(editor.widget("widgets > color")?.text, swatch.text);
    editor.key("Escape")?;

    editor.click("widgets > Form")?;
    assert!(editor.find("widgets > number")?.is_none());
    editor.widget("rows > Row 0")?;
    editor.reveal("rows > Row 40")?;
    editor.click("rows > Last")?;
    editor.widget("rows > Row 99999")?;
    Ok(())
}

#[test]
fn a_dialog_asks_for_arguments_and_failures_reach_the_status_bar() -> Result<()> {
    let project = with_gallery()?;
    fs::create_dir(project.path("needy"))?;
    let needy = "name = \"test/needy\"\nversion = \"0.1.0\"\n[exports]\n\"mortise:panel\" = \"1.0\"\n";
    fs::write(project.path("needy/module.toml"), needy)?;
    project.add_module("\"test/needy\" = { path = \"needy\", optional = true }")?;
    let mut editor = project.open_with(&["--trust", "fixture/gallery", "--trust", "test/needy"])?;
    editor.widget("status-bar > Left out: test/needy")?;
    assert!(editor.output().contains("`Hyper+E` is not a key chord"));
    editor.key("g")?;
    editor.widget("status-bar > Fail: it never works. Fix: leave it be")?;

    editor.key("ctrl+e")?;
    editor.type_text("hello\t3\t\t180\t")?;
    editor.click("dialog > mood")?;
    editor.save_screenshot("widgets-arguments")?;
    editor.click("mood > wild")?;
    editor.click("dialog > loud")?;
    editor.fill("dialog > names", "[\"a\"")?;
    editor.wait_for_words("dialog", "write it as JSON")?;
    editor.fill("dialog > names", "[\"a\"]")?;
    let expected = serde_json::json!({
        "word": "hello", "times": 3, "turn": [0.0, std::f64::consts::PI, 0.0], "mood": "wild", "loud": true, "names": ["a"],
    });
    assert_eq!(serde_json::from_str::<serde_json::Value>(&reports(&editor)?)?, expected);
    Ok(())
}

#[test]
fn a_panel_that_misbehaves_shows_why_and_the_editor_lives() -> Result<()> {
    let project = with_gallery()?;
    let mut editor = open_trusting_gallery(&project)?;
    for (misdeed, shown) in [
        ("Leave open", "a `begin-row` was never closed"),
        ("End twice", "nothing open"),
        ("Nest", "nested more than"),
        ("Flood", "may hold 50000 widgets"),
        ("Absurd values", "Still standing"),
        ("Behave", "Row 0"),
        ("Panic", "the gallery fell down"),
    ] {
        editor.click("widgets > Misbehave")?;
        editor.click(&format!("Misbehave > {misdeed}"))?;
        editor.wait_for_words("rows", shown)?;
        editor.save_screenshot(&format!("widgets-{misdeed}"))?;
    }
    editor.click("outliner > Crate")?;
    assert!(editor.widget("outliner > Crate")?.selected);
    editor.click("rows > Try Again")?;
    editor.widget("rows > Row 0")?;
    quit(editor)
}
