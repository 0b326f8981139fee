//! Playing a game in the editor: real keys and mouse, overlays, single steps and the panels that change
//! the project while it runs.

use std::fs;

use anyhow::{Result, ensure};
use mortise_testing::desktop::Desktop;
use serde_json::json;
use tempfile::TempDir;

use crate::session::{Session, mortise_in};

/// The editor on a new game with a floor, a crate on a rope and a third-person player, whose id it gives.
fn game() -> Result<(TempDir, Session, String)> {
    let folder = tempfile::tempdir()?;
    let mortise = || mortise_in(&folder);
    ensure!(mortise().args(["new", ".", "--template", "game"]).output()?.status.success());
    let entity = |id: &str, components| json!({ "id": id, "name": id, "components": components });
    let floor = json!({ "transform": { "position": [0, -0.5, 0], "scale": [400, 1, 400] }, "shape": { "pattern": "checker" }, "collider": {} });
    let rope = json!({ "kind": "distance", "other-anchor": [1, 2, 0] });
    let hung = json!({ "transform": { "position": [3, 2, -2] }, "shape": {}, "collider": {}, "body": { "sleep": "never" }, "joint": rope });
    let player = json!({ "transform": {}, "character": {}, "motor": {} });
    let scene =
        json!({ "format": 1, "entities": [entity("floor", floor), entity("crate", hung), entity("player", player)] });
    fs::write(folder.path().join("assets/main.scene.json"), scene.to_string())?;
    let mut session = Session::of(Desktop::with_size(1100, 700)?.launch(&mut mortise())?)?;
    let camera = session.run("character.third-person")?["camera"].as_str().unwrap_or_default().to_owned();
    Ok((folder, session, camera))
}

/// Holds a key with the pointer over the game, for some frames.
fn hold(session: &mut Session, key: &str) -> Result<()> {
    let middle = session.in_viewport(0.5, 0.6)?;
    session.editor.move_to(middle.into())?;
    session.editor.key_down(key)?;
    pass_frames(session)?;
    Ok(session.editor.key_up(key)?)
}

fn pass_frames(session: &mut Session) -> Result<()> {
    let start = session.editor.frames()?;
    Ok(session.editor.wait_for("more frames", |editor| Ok(editor.frames()? > start + 8))?)
}

#[test]
fn keys_and_the_mouse_play_the_game_and_a_recording_plays_it_again() -> Result<()> {
    let (folder, mut session, camera) = game()?;
    session.editor.click("toolbar > Play")?;
    session.run("select.none")?;
    session.enter("entity.pose wwwww")?;
    assert!(session.position("player")?.z.abs() < 1e-4, "typing in the console is not for the game");

    session.run("select.id id=crate")?;
    session.editor.click("tabs > Viewport")?;
    hold(&mut session, "w")?;
    // This is the game's key now, so the crate is still there further on.
    session.editor.key("Delete")?;
    session.editor.press(mortise_testing::desktop::Button::Primary)?;
    session.editor.release(mortise_testing::desktop::Button::Primary)?;
    pass_frames(&mut session)?;
    session.editor.move_by([200, 0])?;
    session.editor.key("Escape")?;
    session.run("view.overlay name=colliders")?;
    session.run("view.overlay name=joints")?;
    session.editor.save_screenshot("playing-game-view")?;
    session.editor.click("toolbar > Pause")?;
    let (player, eye) = (session.position("player")?, session.position(&camera)?);
    assert!(player.z < -0.05 && player.x.abs() < 1e-3, "{player}");
    assert!(eye.x < -1.0, "the camera has swung round to look to the right: {eye}");

    let swinging = session.position("crate")?;
    assert_eq!(session.position("crate")?, swinging);
    session.editor.click("toolbar > Step")?;
    assert!((1e-6..0.1).contains(&session.position("crate")?.distance(swinging)));

    session.run("input.save-recording path=walk.json")?;
    assert!(fs::read_to_string(folder.path().join("walk.json"))?.contains("\"look-x\""));
    session.run("input.replay path=walk.json")?;
    for _ in 0..200 {
        if session.position("player")?.distance(player) < 1e-3 {
            return Ok(());
        }
    }
    anyhow::bail!("the replay never brought the player to {player}")
}

#[test]
fn the_panels_swap_the_backend_and_rebind_an_action_in_mid_game() -> Result<()> {
    let (folder, mut session, _) = game()?;
    let project = || fs::read_to_string(folder.path().join("mortise.toml"));
    session.editor.click("toolbar > Play")?;
    session.editor.click("tabs > Physics")?;
    session.editor.fill("physics > new-layer", "debris")?;
    session.editor.click("physics > debris > default")?;
    session.editor.wait_for("the matrix", |_| Ok(project()?.contains("ignore = { debris = [\"default\"] }")))?;
    if mortise_testing::is_bundled("mortise/physics-jolt") {
        session.editor.wait_for("the change to end", |editor| Ok(editor.widget("physics > backend")?.enabled))?;
        session.editor.click("physics > backend")?;
        session.editor.click("physics > Jolt")?;
        session.editor.wait_for_text("physics > backend", "Jolt")?;
        session.editor.wait_for_words("physics", "bodies 3  ·  awake 1  ·  joints 1")?;
    }
    session.editor.save_screenshot("panel-physics")?;

    session.editor.click("tabs > Input")?;
    session.editor.wait_for("the change to end", |editor| Ok(editor.widget("input > move-y > Bind")?.enabled))?;
    session.editor.click("input > move-y > Bind")?;
    session.editor.click("input > A key or gamepad button…")?;
    session.editor.key("i")?;
    session.editor.widget("input > move-y > KeyI")?;
    session.editor.save_screenshot("panel-input")?;
    assert!(project()?.contains("move-y = [\"KeyW\", \"-KeyS\", \"PadLeftY\", \"KeyI\"]"));
    hold(&mut session, "i")?;
    session.editor.click("tabs > Console")?;
    let (player, hung) = (session.position("player")?, session.position("crate")?);
    assert!(
        player.z < -0.05 && (hung.distance([4.0, 4.0, -2.0].into()) - 5_f64.sqrt()).abs() < 0.02,
        "{player} {hung}"
    );
    Ok(())
}

#[test]
fn the_inspector_shows_the_fields_that_apply_and_takes_an_entity_by_name() -> Result<()> {
    let (folder, mut session, _) = game()?;
    session.run("select.id id=crate")?;
    session.editor.reveal("inspector > joint > Max length")?;
    assert!(session.editor.find("inspector > joint > Stiffness")?.is_none());
    session.editor.reveal("inspector > joint > Other > other")?;
    session.editor.fill("inspector > joint > Other > other", "nobody")?;
    session.editor.wait_for_words("inspector", "no entity is called `nobody`")?;
    session.editor.fill("inspector > joint > Other > other", "Floor")?;
    session.editor.save_screenshot("inspector-joint")?;

    session.run("select.id id=floor add=true")?;
    let copies = session.run("entity.duplicate")?;
    session.run("scene.save")?;
    let scene: serde_json::Value =
        serde_json::from_str(&fs::read_to_string(folder.path().join("assets/main.scene.json"))?)?;
    let others: Vec<_> = scene["entities"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|it| it["components"]["joint"].get("other"))
        .collect();
    assert!(
        others.len() == 2
            && others[0] == "floor"
            && copies["ids"].as_array().is_some_and(|ids| ids.contains(others[1])),
        "{others:?}"
    );
    Ok(())
}
