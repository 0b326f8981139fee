//! The Blocks panel and the Tiles tool, with the pointer.

use std::process::Command;

use anyhow::Result;
use mortise_sdk::glam::Vec2;
use mortise_testing::desktop::Button;

use crate::session::Session;

const SCENE: &str = r#"{"format": 1, "name": "Game", "entities": [{"id": "cube", "name": "Cube", "components": {"transform": {}, "shape": {}}}]}"#;

impl Session {
    /// Where some words are drawn: the first on the scripts, or else in the palette.
    fn word(&mut self, text: &str) -> Result<Vec2> {
        Ok(Vec2::from(self.editor.widget(&format!("blocks > {text}"))?.at(0.0, 0.5)) + Vec2::X * 2.0)
    }

    fn on_page(&mut self, right: f32, down: f32) -> Result<Vec2> {
        Ok(Vec2::from(self.editor.widget("blocks > scripts")?.at(0.0, 0.0)) + Vec2::new(400.0 + right, 60.0 + down))
    }

    /// Drags the palette's block that a search finds, by its first words.
    fn bring(&mut self, search: &str, words: &str, to: Vec2) -> Result<()> {
        self.editor.fill("blocks > search", search)?;
        let from = self.word(words)?;
        Ok(self.editor.drag(from.into(), to.into())?)
    }

    fn scripts(&mut self) -> Result<String> {
        Ok(self.run("blocks.get id=cube")?["text"].as_str().unwrap_or_default().to_owned())
    }
}

#[test]
fn blocks_are_dragged_together_and_played() -> Result<()> {
    let mut session = Session::with_scene(SCENE)?;
    session.run("select.id id=cube")?;
    session.editor.click("tabs > Blocks")?;
    let top = session.on_page(0.0, 0.0)?;
    session.editor.save_screenshot("blocks-empty")?;
    session.bring("when-start", "when the game starts", top)?;
    session.bring("motion.change", "change", top + Vec2::new(6.0, 40.0))?;

    // A loop that is put above a block closes around it.
    session.editor.fill("blocks > search", "control forever")?;
    let forever = session.word("forever")?;
    session.editor.move_to(forever.into())?;
    session.editor.press(Button::Primary)?;
    session.editor.move_to((top + Vec2::new(14.0, 44.0)).into())?;
    session.editor.save_screenshot("blocks-preview")?;
    session.editor.release(Button::Primary)?;
    assert_eq!(session.scripts()?, "when-start\nforever {\n    motion.change(\"x\", 1)\n}\n");

    let field = session.word("1")?;
    session.bring("operators times", "×", field + Vec2::X * 30.0)?;
    let times = session.word("×")?;
    session.editor.click_at((times - Vec2::X * 20.0).into())?;
    session.editor.type_text("0.5\n")?;
    let times = session.word("×")?;
    session.bring("delta", "seconds in a tick", times + Vec2::X * 20.0)?;
    let axis = session.word("x")?;
    session.editor.click_at(axis.into())?;
    session.editor.save_screenshot("blocks-menu")?;
    session.editor.click("choices > y")?;
    let whole = "when-start\nforever {\n    motion.change(\"y\", 0.5 * delta)\n}\n";
    assert_eq!(session.scripts()?, whole);

    let (change, palette) = (session.word("change")?, session.on_page(-200.0, 100.0)?);
    session.editor.drag(change.into(), palette.into())?;
    assert_eq!(session.scripts()?, "when-start\nforever {\n}\n");
    session.run("edit.undo")?;
    assert_eq!(session.scripts()?, whole);
    session.editor.click("toolbar > Play")?;
    for _ in 0..200 {
        if session.position("cube")?.y > 0.1 {
            return Ok(());
        }
    }
    anyhow::bail!("the cube never rose")
}

#[test]
fn names_are_made_and_changed_and_an_error_points_at_its_block() -> Result<()> {
    let mut session = Session::with_scene(SCENE)?;
    session.run("select.id id=cube")?;
    let text = r#"variable("speed", 2); when-start; forever { $speed += 1; if ($speed = 9) { broadcast("go") } }"#;
    std::fs::write(session.path("it.txt"), format!("{text}\n\nwhen-message(\"go\"); fail(\"too fast\")"))?;
    session.run("blocks.set id=cube path=it.txt")?;
    session.editor.click("tabs > Blocks")?;
    session.editor.fill("blocks > search", "variables speed")?;
    let variable = session.on_page(-275.0, -16.0)?;
    session.editor.click_at(variable.into())?;
    session.editor.fill("blocks > name", "pace")?;
    session.editor.save_screenshot("blocks-variable")?;
    session.editor.click("blocks > OK")?;
    assert_eq!(session.scripts()?.matches("pace").count(), 3);

    session.editor.fill("blocks > search", "")?;
    let category = session.word("My Blocks")?;
    session.editor.click_at(category.into())?;
    let maker = session.word("Make a Block")?;
    session.editor.click_at(maker.into())?;
    session.editor.fill("blocks > label", "hop {height} high {twice?}")?;
    session.editor.click("blocks > OK")?;
    assert!(session.scripts()?.ends_with("define(\"hop %s high %b\", \"height\", \"twice?\")\n"));
    session.editor.right_click("blocks > define")?;
    session.editor.click("blocks > Duplicate")?;
    session.expect_steps(&["Set Blocks", "Set Variable", "Make a Block", "Duplicate"])?;

    session.run("play.start")?;
    session.editor.click("tabs > Blocks")?;
    session.editor.click("blocks > Show Error")?;
    session.word("too fast")?;
    Ok(session.editor.save_screenshot("blocks-playing")?)
}

#[test]
fn a_colour_is_picked_in_one_step() -> Result<()> {
    let mut session = Session::with_scene(SCENE)?;
    session.run("select.id id=cube")?;
    session.run(r##"blocks.set id=cube text='looks.set-color("#ff8844")'"##)?;
    session.editor.click("tabs > Blocks")?;
    let swatch = Vec2::from(session.editor.widget("blocks > set colour to")?.at(1.0, 0.5)) + Vec2::X * 24.0;
    session.editor.click_at(swatch.into())?;
    let button = Vec2::from(session.editor.widget("blocks > colour")?.at(0.0, 1.0));
    session.editor.click("blocks > colour")?;
    session.editor.drag((button + Vec2::new(40.0, 120.0)).into(), (button + Vec2::new(90.0, 150.0)).into())?;
    session.editor.save_screenshot("blocks-colour")?;
    session.editor.key("Escape")?;
    assert!(!session.scripts()?.contains("#ff8844"));
    session.expect_steps(&["Set Blocks", "Set Input"])
}

#[test]
fn the_template_opens_on_its_scripts_and_a_menu_is_clicked_in_play() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut making = Command::new(env!("CARGO_BIN_EXE_mortise"));
    making
        .args(["new", ".", "--template", "blocks"])
        .current_dir(&folder)
        .env("MORTISE_HOME", folder.path().join(".home"));
    assert!(making.output()?.status.success());
    let mut session = Session::open(folder, "assets/main.scene.json")?;
    session.word("Walk into the coin with W, A, S and D")?;
    let menu = r#"when-start; game.pause; hud.button("go", "Go", "center", 0, 0)"#;
    std::fs::write(session.path("it.txt"), format!("{menu}\n\nhud.when-used(\"go\"); motion.set(\"y\", 7)"))?;
    session.run("blocks.set id=Coin path=it.txt")?;
    session.editor.click("toolbar > Play")?;
    let middle = session.in_viewport(0.5, 0.5)?;
    session.editor.save_screenshot("blocks-template")?;
    for _ in 0..20 {
        session.editor.click_at(middle.into())?;
        if session.position("Coin")?.y == 7.0 {
            return Ok(());
        }
    }
    anyhow::bail!("the button did nothing")
}

#[test]
fn tiles_are_painted_in_one_step() -> Result<()> {
    let mut session = Session::with_scene(&SCENE.replace("shape", "tilemap"))?;
    session.editor.click("viewport > Tiles")?;
    let (from, to) = (session.in_viewport(0.45, 0.4)?, session.in_viewport(0.6, 0.4)?);
    session.editor.drag(from.into(), to.into())?;
    session.editor.save_screenshot("blocks-tiles")?;
    let runs = session.field("cube", "tilemap", "runs")?;
    assert!(runs.as_array().into_iter().flatten().filter_map(|run| run[2].as_u64()).sum::<u64>() > 1, "{runs}");
    session.expect_steps(&["Paint Tiles"])
}
