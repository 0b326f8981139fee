//! Building a level by hand: terrain, prefabs, assets, gizmos and tools.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use mortise_registry::archive::Entry;
use mortise_sdk::glam::{DVec3, Vec2};
use mortise_testing::desktop::{Button, Desktop};
use serde_json::{Value, json};

use crate::session::{Session, YARD, entity};

const FIELD: &str = r#"{ "format": 1, "entities": [
    { "id": "eye", "components": { "transform": { "position": [0, 24, 24], "rotation": [-0.7854, 0, 0] }, "camera": {} } },
    { "id": "land", "components": { "transform": { "position": [-32, 0, -32] }, "terrain": { "width": 65, "depth": 65 } } }
] }"#;

/// Flat ground, seen from above its middle, beside the valley's assets.
fn field() -> Result<Session> {
    let folder = tempfile::tempdir()?;
    for file in Entry::all_below(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/valley/assets"))? {
        let copy = folder.path().join("assets").join(file.name);
        fs::create_dir_all(copy.with_file_name(""))?;
        fs::copy(file.path, copy)?;
    }
    fs::write(folder.path().join("level.scene.json"), FIELD)?;
    Session::open(folder, "level.scene.json")
}

fn drag_asset(session: &mut Session, search: &str, path: &str, to: Vec2) -> Result<()> {
    session.editor.click("tabs > Assets")?;
    session.editor.fill("assets > search", search)?;
    let tile = session.editor.widget(&format!("assets > {path}"))?;
    Ok(session.editor.drag(tile.center(), to.into())?)
}

#[test]
fn terrain_is_sculpted_and_painted_a_prefab_placed_and_all_undone_and_saved() -> Result<()> {
    let mut session = field()?;
    let (left, middle, right) =
        (session.in_viewport(0.3, 0.5)?, session.in_viewport(0.5, 0.5)?, session.in_viewport(0.72, 0.5)?);
    session.editor.click("viewport > Paint")?;
    session.editor.wait_for_words("viewport", "has no layer")?;
    session.editor.click("viewport > Sculpt")?;
    session.editor.drag(left.into(), (left + Vec2::Y * 40.0).into())?;
    drag_asset(&mut session, "sand", "assets/textures/sand.png", middle)?;
    session.editor.click("viewport > Paint")?;
    let bare = *session.editor.screenshot()?.get_pixel(right.x as u32, right.y as u32 + 4);
    session.editor.drag((right - Vec2::X * 20.0).into(), (right + Vec2::X * 20.0).into())?;
    let painted = *session.editor.screenshot()?.get_pixel(right.x as u32, right.y as u32 + 4);
    assert!(painted[0] > bare[0] + 20, "{bare:?} to {painted:?}");
    session.editor.click("viewport > Move")?;
    drag_asset(&mut session, "house", "assets/prefabs/house.scene.json", middle)?;
    session.editor.widget("outliner > house (8)")?;
    session.editor.save_screenshot("building-terrain")?;
    assert!(session.position("house")?.length() < 0.3);
    session.expect_steps(&["Sculpt", "Add Layer", "Paint", "Place house"])?;

    session.run("scene.save-as path=built.world.json overwrite=true")?;
    let terrain = serde_json::from_slice::<Value>(&fs::read(session.path("built.world.json"))?)?["terrain"].take();
    let greatest = |grid: &Value| {
        grid.as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_f64)
            .zip(0..)
            .fold((0.0, 0), |a, b| if b.0 > a.0 { b } else { a })
    };
    let ((height, peak), (weight, spot)) = (greatest(&terrain["heights"]), greatest(&terrain["layers"][0]["weights"]));
    assert!(height > 0.2 && peak % 65 < 30 && weight > 0.4 && spot % 65 > 34, "{height} at {peak}, {weight} at {spot}");

    session.editor.click("tabs > History")?;
    session.editor.click("history > Start")?;
    session.expect_history(false, true)?;
    let undone = session.save_as("undone.scene.json")?;
    assert_eq!(undone["entities"].as_array().map(Vec::len), Some(2));
    assert_eq!(entity(&undone, "land")?["components"]["terrain"], json!({ "width": 65, "depth": 65 }));
    Ok(())
}

#[test]
fn a_changed_asset_is_redrawn_and_a_missing_one_is_a_problem_that_leads_to_its_entity() -> Result<()> {
    let mut session = field()?;
    let middle = session.in_viewport(0.5, 0.5)?;
    drag_asset(&mut session, "boulder", "assets/models/boulder.glb", middle)?;
    session.run("entity.scale by=6,6,6")?;
    session.run("select.none")?;
    let (file, at) = (session.path("assets/models/boulder.glb"), middle.as_uvec2());
    for is_there in [false, true] {
        if is_there {
            fs::copy(session.path("assets/models/oak.glb"), &file).map(drop)
        } else {
            fs::remove_file(&file)
        }?;
        session.editor.wait_for("the model to be drawn again", |editor| {
            let pixel = *editor.screenshot()?.get_pixel(at.x, at.y - 8);
            Ok((pixel[2] > pixel[1].saturating_add(60)) != is_there)
        })?;
        if !is_there {
            session.editor.click("tabs > Problems")?;
            session.editor.wait_for_words("problems", "boulder.glb` does not exist")?;
            session.editor.save_screenshot("building-problem")?;
            session.editor.click("problems > 0")?;
            session.editor.wait_for_text("inspector > name", "boulder")?;
            session.run("select.none")?;
            session.run("view.scene-camera")?;
        }
    }

    session.editor.click("tabs > Assets")?;
    session.editor.click("assets > assets/models/boulder.glb")?;
    session.editor.fill("assets > path", "assets/tree.glb")?;
    session.editor.right_click("assets > tiles > assets/tree.glb")?;
    session.editor.click("Find Uses")?;
    session.editor.wait_for_words("assets", "boulder: model")?;
    assert_eq!(session.field("boulder", "model", "source")?, "assets/tree.glb");
    Ok(())
}

#[test]
fn gizmos_take_typed_numbers_a_box_selects_and_nudges_merge() -> Result<()> {
    let mut session = Session::with_scene(YARD)?;
    let lamp = session.locate_entity("lamp")?;
    session.editor.drag((lamp - 24.0).into(), (lamp + 24.0).into())?;
    session.expect_selected(&["lamp"])?;
    ["Right", "Right", "Prior"].into_iter().try_for_each(|key| session.editor.key(key))?;
    assert_eq!(session.position("lamp")?, DVec3::new(5.0, 3.5, -1.0));

    session.editor.click("outliner > Crate")?;
    for (tool, keys, field, expected) in
        [("Rotate", "90", "rotation", std::f64::consts::FRAC_PI_2), ("Scale", "2.5", "scale", 2.5)]
    {
        session.editor.click(&format!("viewport > {tool}"))?;
        let [grip] = session.locate(["/handles/y"])?;
        session.editor.move_to(grip.into())?;
        session.editor.press(Button::Primary)?;
        session.editor.move_to((grip + 12.0).into())?;
        session.editor.type_text(keys)?;
        session.editor.save_screenshot(&format!("building-{field}"))?;
        session.editor.release(Button::Primary)?;
        assert_eq!(session.field("crate", "transform", field)?[1], expected);
    }
    session.expect_steps(&["Nudge Lamp", "Rotate Crate", "Scale Crate"])
}

#[test]
fn rows_are_hidden_locked_and_dragged_and_several_entities_are_inspected_and_pasted() -> Result<()> {
    let mut session = Session::with_scene(YARD)?;
    let (place, before) = (session.locate_entity("crate")?, session.position("crate")?);
    for switch in ["Hide", "Lock"] {
        for picked in [false, true] {
            let row = session.editor.widget("outliner > Crate")?;
            session.editor.move_to(row.center())?;
            session.editor.click(&format!("outliner > crate > {switch}"))?;
            session.editor.click_at(place.into())?;
            assert_eq!(session.run("select.list")?["ids"] == json!(["crate"]), picked, "{switch}");
        }
        session.run("select.none")?;
    }
    let [from, to] = [session.editor.widget("outliner > Crate")?, session.editor.widget("outliner > Shelf")?];
    session.editor.drag(from.center(), to.center())?;
    assert_eq!(session.run("entity.get id=crate")?["parent"], "shelf");
    assert!(session.position("crate")?.abs_diff_eq(before, 1e-5));

    session.run("select.id id=crate")?;
    session.run("select.id id=lamp add=true")?;
    session.editor.fill("inspector > Transform > Position * > y", "7")?;
    session.editor.save_screenshot("building-several")?;
    assert_eq!(
        [&session.field("crate", "transform", "position")?[1], &session.field("lamp", "transform", "position")?[1]],
        [7, 7]
    );
    session.editor.click("outliner > Lamp")?;
    session.editor.key("ctrl+c")?;
    session.run("scene.new discard=true")?;
    session.editor.menu("Edit", "Paste")?;
    assert_eq!(session.position("Lamp")?, DVec3::new(4.0, 7.0, -1.0));
    Ok(())
}

#[test]
fn a_river_is_shaped_by_its_handles() -> Result<()> {
    let mut session = field()?;
    session.run(r#"entity.add name=Brook components={"transform":{},"river":{"points":[[0,0,0],[12,0,0]],"widths":[4],"depth":-0.1}}"#)?;
    let (middle, beyond) = (session.in_viewport(0.5, 0.5)?, session.in_viewport(0.3, 0.6)?);
    session.editor.click("viewport > River")?;
    session.editor.drag(middle.into(), beyond.into())?;
    session.editor.save_screenshot("building-river")?;
    let points: Vec<DVec3> = serde_json::from_value(session.field("Brook", "river", "points")?)?;
    assert!(points[0].x < -3.0 && points[0].z > 1.0 && points[1] == DVec3::X * 12.0, "{points:?}");
    Ok(())
}

#[test]
fn sandboxed_tools_measure_and_build_with_blocks_that_can_be_picked() -> Result<()> {
    let (folder, desktop) = (tempfile::tempdir()?, Desktop::new()?);
    let mortise = || Command::new(env!("CARGO_BIN_EXE_mortise"));
    for arguments in [&["new", "."][..], &["add", "example/voxels"]] {
        assert!(desktop.prepare(mortise().args(arguments).current_dir(&folder)).output()?.status.success());
    }
    fs::write(folder.path().join("assets/main.scene.json"), FIELD)?;
    let mut session = Session::of(desktop.launch(mortise().arg(folder.path()))?)?;
    session.run("entity.add-light name=Mark position=10,0,0")?;
    let (middle, ten_across) = (session.in_viewport(0.5, 0.5)?, session.locate_entity("Mark")?);
    session.editor.click("viewport > Measure")?;
    session.editor.drag(middle.into(), ten_across.into())?;
    session.editor.save_screenshot("building-measure")?;
    let is_ten = |text: &str| {
        text.strip_suffix(" m")
            .and_then(|metres| metres.parse::<f32>().ok())
            .is_some_and(|metres| (metres - 10.0).abs() < 0.2)
    };
    session
        .editor
        .wait_for("a length of 10 m", |editor| Ok(editor.widgets()?.iter().any(|widget| is_ten(&widget.text))))?;

    session.run("voxels.fill from=-3,0,-3 to=3,2,3")?;
    assert_eq!(session.run("scene.list component=voxels")?["total"], 4);
    session.editor.click("viewport > Voxels")?;
    session.editor.click_at(middle.into())?;
    session.editor.save_screenshot("building-voxels")?;
    session.editor.click("viewport > Move")?;
    session.editor.click_at((middle + 9.0).into())?;
    session.editor.wait_for_text("inspector > name", "Voxels")?;
    session.expect_steps(&["Add Mark", "Voxels", "Voxels"])
}
