//! Blocking out a level with the pointer.

use anyhow::Result;
use mortise_sdk::glam::Vec2;

use crate::session::Session;

fn volume(session: &mut Session) -> Result<f64> {
    Ok(session.run("level.bake out=unused.glb dry-run=true")?["volume"].as_f64().unwrap_or_default())
}

#[test]
fn a_brush_is_drawn_picked_pulled_textured_and_made_a_door() -> Result<()> {
    let mut session = Session::with_scene(r#"{"format": 1, "name": "Level", "entities": []}"#)?;
    session.editor.click("viewport > Draw Brush")?;
    let (from, to) = (session.in_viewport(0.4, 0.65)?, session.in_viewport(0.6, 0.65)?);
    session.editor.drag(from.into(), to.into())?;
    session.editor.move_to((to - Vec2::Y * 80.0).into())?;
    session.editor.save_screenshot("brushes-drawing")?;
    session.editor.type_text("4,2,3\n")?;
    session.editor.wait_for_text("inspector > name", "Box")?;
    assert!((volume(&mut session)? - 24.0).abs() < 1e-6);

    session.editor.click("viewport > Face")?;
    let middle = session.locate_entity("Box")?;
    session.editor.drag(middle.into(), (middle + Vec2::new(-30.0, 20.0)).into())?;
    session.editor.save_screenshot("brushes-face")?;
    session.editor.wait_for_text("inspector > name", "Box")?;
    assert!((volume(&mut session)? - 24.0).abs() > 1.0);
    session.editor.click("tabs > Faces")?;
    session.editor.fill("faces > search", "bricks red")?;
    session.editor.click("faces > proto/bricks-red")?;
    session.editor.save_screenshot("brushes-faces")?;
    assert_eq!(session.run("brush.faces")?.to_string().matches("proto/bricks-red").count(), 1);
    session.expect_steps(&["Add Box", "Move Face", "Texture"])?;

    session.run("brush.tie name=Door")?;
    session.editor.click("tabs > Inspector")?;
    session.editor.reveal("inspector > StartDisabled")?;
    session.editor.click("inspector > StartDisabled")?;
    session.editor.reveal("inspector > Add Wire")?;
    session.editor.click("inspector > Add Wire")?;
    session.editor.save_screenshot("brushes-entity")?;
    assert_eq!(session.field("Door", "map-entity", "keys")?, serde_json::json!([["StartDisabled", "1"]]));
    assert_eq!(session.field("OnOpen", "wire", "input")?, "Trigger");
    Ok(())
}

#[test]
fn a_floor_is_painted_and_then_a_block_coated_and_cut() -> Result<()> {
    let mut session = Session::with_scene(r#"{"format": 1, "name": "Level", "entities": []}"#)?;
    session.run("floor.add-layer wall-height=0 thickness=1")?;
    session.editor.click("viewport > Floor")?;
    let (from, to) = (session.in_viewport(0.35, 0.6)?, session.in_viewport(0.65, 0.6)?);
    session.editor.drag(from.into(), to.into())?;
    assert!(volume(&mut session)? >= 5.0);
    session.expect_steps(&["Add Floor Layer", "Paint Floor"])?;

    session.run("brush.add name=Block size=3,3,3 position=0,0,0 texture=proto/bricks-red")?;
    session.editor.click("viewport > Paint Faces")?;
    let middle = session.locate_entity("Block")?;
    session.editor.drag(middle.into(), (middle + Vec2::X * 30.0).into())?;
    session.run("select.id id=Block")?;
    session.editor.click("viewport > Clip")?;
    session.editor.drag((middle - Vec2::X * 15.0).into(), (middle + Vec2::new(-15.0, 40.0)).into())?;
    session.editor.click("viewport > Corner")?;
    session.editor.move_to(middle.into())?;
    session.editor.save_screenshot("brushes-corners")?;
    session.expect_steps(&["Add Floor Layer", "Paint Floor", "Add Block", "Paint", "Clip"])
}

#[test]
fn a_ramp_joins_two_floors_a_decal_is_put_and_a_problem_fixed() -> Result<()> {
    let mut session = Session::with_scene(r#"{"format": 1, "name": "Level", "entities": []}"#)?;
    session.run("floor.add-layer name=Upper height=1.5 wall-height=0")?;
    session.editor.click("viewport > Floor")?;
    let (upper, lower) = (session.in_viewport(0.35, 0.55)?, session.in_viewport(0.65, 0.6)?);
    session.editor.click_at(upper.into())?;
    session.run("floor.add-layer name=Lower wall-height=0")?;
    session.editor.click_at(lower.into())?;
    let floors = volume(&mut session)?;
    session.editor.click("viewport > mode")?;
    session.editor.click("mode > ramp")?;
    session.editor.drag(lower.into(), upper.into())?;
    assert!(volume(&mut session)? > floors);

    session.editor.click("viewport > Paint Faces")?;
    session.editor.click("viewport > mode")?;
    session.editor.click("mode > decal")?;
    session.editor.click_at(lower.into())?;
    session.editor.save_screenshot("brushes-ramp")?;
    assert_eq!(session.run("scene.list component=decal")?["entities"].as_array().map(Vec::len), Some(1));

    session.run("brush.add name=Block position=9,0,0 texture=lost")?;
    session.editor.click("tabs > Problems")?;
    session.editor.click("problems > Fix")?;
    session.editor.widget("problems > No problems.")?;
    Ok(())
}

#[test]
fn a_corner_is_dragged_a_face_extruded_and_a_texture_taken_and_kept() -> Result<()> {
    let mut session = Session::with_scene(r#"{"format": 1, "name": "Level", "entities": []}"#)?;
    session.run("entity.add name=Mark components={\"transform\": {\"position\": [1, 2, 1]}}")?;
    session.run("brush.add name=Block position=0,0,0 texture=proto/bricks-red")?;
    session.editor.click("viewport > Face")?;
    let (corner, middle) = (session.locate_entity("Mark")?, session.locate_entity("Block")?);
    session.run("select.id id=Block")?;
    session.editor.click("viewport > Corner")?;
    session.editor.key_down("shift")?;
    session.editor.drag(corner.into(), (corner - Vec2::Y * 30.0).into())?;
    session.editor.key_up("shift")?;
    let bent = volume(&mut session)?;
    assert!(bent > 8.5, "{bent}");

    let side = middle + Vec2::new(-12.0, 12.0);
    session.editor.click("viewport > Face")?;
    session.editor.key_down("shift")?;
    session.editor.drag(side.into(), (side + Vec2::new(-30.0, 20.0)).into())?;
    session.editor.key_up("shift")?;
    assert!(volume(&mut session)? > bent + 1.0);
    session.editor.click_at(side.into())?;
    session.editor.key("t")?;
    session.editor.click("tabs > Faces")?;
    session.editor.fill("faces > search", "bricks red")?;
    assert!(session.editor.widget("faces > proto/bricks-red")?.selected);
    session.editor.right_click("faces > proto/bricks-red")?;
    session.editor.click("Add to Favourites")?;
    session.expect_steps(&["Add Mark", "Add Block", "Move Corners", "Extrude", "Favourite"])
}
