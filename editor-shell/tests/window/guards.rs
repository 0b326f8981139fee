//! The questions that stand between the user and a loss, or a stranger's program.

use std::fs;

use anyhow::Result;
use serde_json::json;

use crate::session::{Session, YARD};

#[test]
fn a_killed_editor_offers_its_last_edit_and_a_change_on_disk_asks() -> Result<()> {
    let mut session = Session::with_scene(YARD)?;
    session.editor.menu("Add", "Sphere")?;
    session.editor.widget("outliner > Sphere")?;
    session.editor.relaunch()?;
    session.editor.wait_for_words("dialog", "ended without closing")?;
    session.editor.save_screenshot("guards-recover")?;
    session.editor.click("dialog > Recover")?;
    session.editor.widget("outliner > Sphere")?;

    fs::write(&session.file, YARD.replace("\"Crate\"", "\"Theirs\""))?;
    session.editor.click("dialog > Keep Mine")?;
    session.editor.key("ctrl+s")?;
    session.editor.wait_for_words("dialog", "changed by another program")?;
    session.editor.key("Return")?;
    assert!(fs::read_to_string(&session.file)?.contains("Theirs"));
    session.editor.click("dialog > Save Anyway")?;
    session.editor.wait_for("the save", |_| Ok(fs::read_to_string(&session.file)?.contains("Sphere")))?;

    fs::write(&session.file, YARD.replace("\"Crate\"", "\"Newer\""))?;
    session.editor.click("dialog > Reload")?;
    Ok(session.editor.widget("outliner > Newer").map(drop)?)
}

#[cfg(unix)]
#[test]
fn a_bloom_projects_game_runs_on_the_unsaved_world_once_it_is_approved() -> Result<()> {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir()?;
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text);
    let project = json!({ "name": "Cove", "gameId": "cove", "worldsDir": ".", "defaultWorld": "a.world.json", "playCommand": "run game; true" });
    write("editor.project.json", &project.to_string())?;
    write("a.world.json", include_str!("../../../modules/formats/bloom/tests/fixtures/cove.world.json"))?;
    write("run game; true", "#!/bin/sh\n[ \"$1\" = --world ] && cp \"$2\" part && mv part played.json\n")?;
    fs::set_permissions(folder.path().join("run game; true"), fs::Permissions::from_mode(0o755))?;
    let mut session = Session::open(folder, "editor.project.json")?;
    assert!(session.editor.title()?.ends_with("Cove (cove) - Mortise"));
    let (played, saved) = (session.path("played.json"), fs::read(session.path("a.world.json"))?);
    session.editor.menu("Add", "Light")?;
    session.editor.key("ctrl+F5")?;
    session.editor.wait_for_words("dialog", "run game; true")?;
    session.editor.save_screenshot("guards-program")?;
    session.editor.key("Escape")?;
    session.editor.key("ctrl+F5")?;
    assert!(!played.exists());
    session.editor.click("dialog > Run")?;
    session.editor.wait_for("the game", |_| Ok(played.exists()))?;
    assert!(fs::read_to_string(&played)?.contains("light_1") && fs::read(session.path("a.world.json"))? == saved);

    fs::remove_file(&played)?;
    session.editor.key("ctrl+F5")?;
    Ok(session.editor.wait_for("the game, with no question", |_| Ok(played.exists()))?)
}
