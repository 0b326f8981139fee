//! Picking, the gizmo and the camera.

use anyhow::Result;
use mortise_sdk::glam::{DVec3, Vec2};
use mortise_testing::desktop::Button;

use crate::session::{Session, YARD, entity, stored_position};

#[test]
fn several_entities_are_picked_and_dragged_together() -> Result<()> {
    let mut session = Session::with_scene(YARD)?;
    let (ball, lamp) = (session.locate_entity("ball")?, session.locate_entity("lamp")?);
    session.editor.click_at(ball.into())?;
    session.editor.key_down("shift")?;
    session.editor.click_at(lamp.into())?;
    session.editor.key_up("shift")?;
    session.expect_selected(&["ball", "lamp"])?;

    let [grip] = session.locate(["/handles/x"])?;
    let target = grip + (grip - lamp) * 0.9;
    session.editor.move_to(grip.into())?;
    session.editor.press(Button::Primary)?;
    session.editor.move_to(target.into())?;
    session.expect_history(true, false)?;
    session.editor.key("Escape")?;
    session.editor.release(Button::Primary)?;
    session.expect_history(false, false)?;
    assert_eq!(session.position("lamp")?, DVec3::new(4.0, 3.0, -1.0));

    session.editor.key_down("ctrl")?;
    session.editor.drag(grip.into(), target.into())?;
    session.editor.key_up("ctrl")?;
    session.editor.save_screenshot("viewport-snapped")?;
    let distance = session.position("lamp")?.x - 4.0;
    assert!(distance > 0.0 && distance % 0.5 == 0.0, "{distance} is not on the grid");
    // The ball's parent is turned a quarter and doubled, so the world's X is half as far along its Z.
    let copy = session.save_as("copy.scene.json")?;
    assert_eq!(stored_position(&entity(&copy, "ball")?["components"])?, DVec3::new(0.1, 0.0, distance / 2.0));

    let sky = session.in_viewport(0.1, 0.12)?;
    session.editor.click_at(sky.into())?;
    session.expect_selected(&[])
}

#[test]
fn the_camera_frames_pans_flies_rests_and_orbits() -> Result<()> {
    let mut session = Session::with_scene(YARD)?;
    let middle = session.in_viewport(0.5, 0.5)?;
    session.editor.click("outliner > Crate")?;
    session.editor.key("f")?;
    assert!(session.locate(["/center"])?[0].distance(middle) < 2.0);

    let pan = Vec2::new(80.0, -40.0);
    session.editor.move_to(middle.into())?;
    session.editor.key_down("shift")?;
    session.editor.press(Button::Middle)?;
    session.editor.move_to((middle + pan).into())?;
    session.editor.release(Button::Middle)?;
    session.editor.key_up("shift")?;
    let [panned] = session.locate(["/center"])?;
    assert!(panned.distance(middle + pan) < 2.0, "{panned}");

    session.editor.move_to(middle.into())?;
    session.editor.press(Button::Secondary)?;
    session.editor.key_down("s")?;
    let first = session.editor.frames()?;
    session.editor.wait_for("the camera to fly on by itself", |editor| Ok(editor.frames()? > first + 5))?;
    session.editor.key_up("s")?;
    session.editor.release(Button::Secondary)?;
    let [farther] = session.locate(["/center"])?;
    assert!(farther.distance(middle) < pan.length() - 2.0, "{farther}");

    // With the prompt's blinking cursor gone, nothing is left that moves.
    session.editor.click("outliner > Eye")?;
    let mut last = 0;
    session.editor.wait_for("the frames to stop", |editor| {
        std::thread::sleep(std::time::Duration::from_millis(500));
        let now = editor.frames()?;
        Ok(std::mem::replace(&mut last, now) == now)
    })?;

    // Orbiting keeps what was framed in the middle, and shows its axes from another side.
    session.editor.key("f")?;
    let [before] = session.locate(["/handles/x"])?;
    session.editor.key_down("alt")?;
    session.editor.drag(middle.into(), (middle + Vec2::X * 150.0).into())?;
    session.editor.key_up("alt")?;
    let [center, after] = session.locate(["/center", "/handles/x"])?;
    assert!(center.distance(middle) < 2.0 && after.distance(before) > 10.0, "{center}, {before}, {after}");
    Ok(session.editor.save_screenshot("viewport-camera")?)
}
