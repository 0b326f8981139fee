//! The start screen, Play in the editor, and a built game, each in a real window.

use anyhow::Result;
use mortise_testing::desktop::Desktop;
use serde_json::json;

use crate::{MORTISE, SCENE, Studio, program_of};

/// Has the desktop's environment, but the studio's home, which lasts from one launch to the next.
fn launch(studio: &Studio, line: &str) -> Result<mortise_testing::desktop::Editor> {
    let mut command = studio.command("env", "");
    command.arg(format!("MORTISE_HOME={}", studio.path("home").display())).arg(MORTISE).args(line.split_whitespace());
    Ok(Desktop::new()?.launch(&mut command)?)
}

#[test]
fn the_start_screen_makes_a_project_and_lists_it_the_next_time() -> Result<()> {
    let studio = Studio::new()?;
    studio.write("taken/mortise.toml", "")?;
    let mut editor = launch(&studio, "")?;
    editor.save_screenshot("start-first")?;
    let gallery = editor.widget("gallery")?;
    editor.click_at(gallery.at(0.86, 0.35))?;
    editor.wait_for_text("template", "Empty")?;
    editor.fill("folder", "taken")?;
    editor.click("Create Project")?;
    editor.wait_for("the refusal", |editor| Ok(editor.widgets()?.iter().any(|it| it.text.contains("already has"))))?;
    editor.fill("folder", "Moon Base")?;
    let create = editor.widget("Create Project")?.center();
    editor.click_to_reopen(create)?;
    editor.widget("outliner > Cube")?;
    editor.save_screenshot("template-empty")?;
    drop(editor);

    let mut editor = launch(&studio, "")?;
    editor.save_screenshot("start-recent")?;
    editor.click_to_reopen(gallery.at(0.2, 0.76))?;
    editor.widget("outliner > Cube")?;
    Ok(())
}

#[test]
fn play_in_the_editor_is_refused_until_the_module_is_there() -> Result<()> {
    let studio = Studio::with_modules(&["render-wgpu", "console"])?;
    studio.scene(SCENE, json!({ "water": {} }))?;
    let mut editor = launch(&studio, "game")?;
    editor.click("toolbar > Play")?;
    editor.wait_for("the refusal", |editor| Ok(editor.output().contains("mortise add mortise/water")))?;
    editor.wait_for("Play to be offered again", |editor| {
        Ok(editor.find("toolbar > Play")?.is_some_and(|play| play.enabled))
    })?;
    Ok(())
}

#[test]
fn a_built_game_opens_with_its_title_and_size() -> Result<()> {
    let studio = Studio::with_modules(&["window"])?;
    studio.picture("game/icon.png")?;
    studio.configure("[settings.\"mortise/game\"]\nicon = \"icon.png\"\nsize = [640, 360]")?;
    let desktop = Desktop::new()?;
    for (setting, size) in [("", "640x360"), ("fullscreen = true", "1280x800")] {
        studio.configure(setting)?;
        let program = program_of(&studio.mortise("build game --out out")?);
        let mut game = desktop.prepare(&mut studio.command(program, "--ticks 3600")).spawn()?;
        let mut find = studio.command("timeout", "60 xdotool search --sync --onlyvisible --name");
        let found = desktop.prepare(find.args(["^Rock & Roll$", "getwindowgeometry"])).output();
        game.kill().and_then(|()| game.wait())?;
        let geometry = String::from_utf8(found?.stdout)?;
        assert!(geometry.contains(size), "{geometry}");
    }
    Ok(())
}
