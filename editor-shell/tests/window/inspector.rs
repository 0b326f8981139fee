//! The form that is generated from schemas.

use std::f64::consts::FRAC_PI_2;
use std::fs;
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::session::{Session, YARD, entity};

#[test]
fn a_component_that_the_inspector_has_never_heard_of_is_edited() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let scene = json!({ "format": 1, "entities": [{ "id": "a", "name": "Thing" }] });
    fs::create_dir(folder.path().join("gadget"))?;
    fs::write(folder.path().join("gadget/module.toml"), include_str!("fixtures/gadget.module.toml"))?;
    let mut new = Command::new(env!("CARGO_BIN_EXE_mortise"));
    let made = new.arg("new").arg(folder.path()).env("MORTISE_HOME", folder.path().join("home")).output()?;
    assert!(made.status.success(), "{made:?}");
    let project = folder.path().join("mortise.toml");
    let with_gadget = "[modules]\n\"test/gadget\" = { path = \"gadget\" }\n";
    fs::write(&project, fs::read_to_string(&project)?.replace("[modules]\n", with_gadget))?;
    fs::write(folder.path().join("level.scene.json"), scene.to_string())?;
    let mut session = Session::open(folder, "level.scene.json")?;
    let editor = &mut session.editor;
    editor.click("outliner > Thing")?;
    editor.click("inspector > Add Component")?;
    editor.click("Add Component > Gadget")?;

    editor.click("inspector > armed")?;
    editor.click("inspector > Fuse > set")?;
    editor.click("inspector > mode")?;
    editor.click("mode > loud")?;
    let typed = [
        ("charges", "50"),
        ("fuse", "1.5"),
        ("spread", "90"),
        ("motto", "007"),
        ("sound", "assets/bang.wav"),
        ("Aim > y", "90"),
        ("Owners > add", "Ann"),
        ("Notes > add", "made"),
        ("notes > value", "today"),
        ("Notes > add", "made"),
    ];
    for (path, text) in typed {
        editor.fill(&format!("inspector > {path}"), text)?;
    }
    editor.wait_for_words("inspector", "there is already a key `made`")?;
    editor.save_screenshot("inspector-every-type")?;
    editor.reveal("inspector > extra")?;
    editor.fill("inspector > extra", "[true]")?;

    let copy = session.save_as("copy.scene.json")?;
    let expected = json!({
        "armed": true, "charges": 9, "fuse": 1.5, "spread": FRAC_PI_2, "motto": "007", "mode": "loud",
        "sound": "assets/bang.wav", "aim": [0.1, FRAC_PI_2, 0.3], "owners": ["Ann"], "notes": { "made": "today" },
        "extra": [true],
    });
    assert_eq!(entity(&copy, "a")?["components"]["gadget"], expected);
    Ok(())
}

#[test]
fn drags_are_one_step_and_nothing_typed_or_unknown_is_lost() -> Result<()> {
    let odd = r#""light": {"range": "far"}, "mystery": {"depth": 3}"#;
    let mut session = Session::with_scene(&YARD.replace(r#""light": {}"#, odd))?;
    session.editor.save_screenshot("inspector-empty")?;
    session.editor.click("outliner > Crate")?;
    let [x, y] = session.editor.widget("inspector > Position > y")?.center();
    session.editor.drag([x, y], [x + 60.0, y])?;
    assert!(session.position("crate")?.y > 2.6);
    session.editor.click("toolbar > Undo")?;
    session.expect_history(false, true)?;

    session.editor.click("inspector > name")?;
    session.editor.key("ctrl+a")?;
    session.editor.type_text("Chest")?;
    session.editor.click("outliner > Lamp")?;
    session.editor.wait_for_text("outliner > crate", "Chest")?;
    session.editor.wait_for_text("inspector > name", "Lamp")?;
    session.editor.wait_for_words("inspector", "`range`")?;
    session.editor.wait_for_words("inspector", "no module of this project provides")?;
    session.editor.save_screenshot("inspector-kept")?;
    session.editor.fill("inspector > light > record", r#"{"range": 12}"#)?;
    session.editor.wait_for_text("inspector > Range > range", "12")?;

    session.editor.click("outliner > Yard")?;
    session.editor.click("inspector > Add Component")?;
    session.editor.save_screenshot("inspector-add")?;
    session.editor.click("Add Component > Environment")?;
    session.editor.save_screenshot("inspector-environment")?;
    let copy = session.save_as("copy.scene.json")?;
    assert!(copy["components"]["environment"].is_object());
    assert_eq!(entity(&copy, "lamp")?["components"]["mystery"], json!({ "depth": 3 }));
    Ok(())
}
