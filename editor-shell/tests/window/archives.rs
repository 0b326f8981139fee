//! A modder's visit to a game's data folder.

use std::fs;
use std::process::Command;

use anyhow::Result;
use mortise_samples::{blp, game, pak};
use mortise_testing::desktop::{Desktop, Editor};

use crate::session::{Session, mortise_in};

fn find(editor: &mut Editor, words: &str, name: &str) -> Result<String> {
    editor.fill("archives > search", words)?;
    let row = format!("archives > {name}");
    editor.click(&row)?;
    Ok(row)
}

/// How many pixels of the preview are mostly this channel.
fn coloured(editor: &mut Editor, channel: usize) -> Result<usize> {
    let ([left, top, right, bottom], picture) =
        (editor.widget("preview > preview")?.rect.map(|it| it as u32), editor.screenshot()?);
    let pixels = (left..right)
        .flat_map(|x| (top..bottom).map(move |y| (x, y)))
        .map(|(x, y)| picture.get_pixel(x, y).0.map(i32::from));
    Ok(pixels.filter(|pixel| (0..3).all(|other| other == channel || pixel[channel] > pixel[other] + 40)).count())
}

#[test]
fn a_data_folder_is_browsed_previewed_and_exported() -> Result<()> {
    let (folder, mut files) = (tempfile::tempdir()?, game());
    files.push(("Textures/Broken.blp".to_owned(), b"BLP2".to_vec()));
    fs::create_dir(folder.path().join("Data"))?;
    fs::write(folder.path().join("Data/pak0.pak"), pak(&files))?;
    let editor =
        &mut Desktop::new()?.launch(Command::new(env!("CARGO_BIN_EXE_mortise")).arg("Data").current_dir(&folder))?;
    for row in ["Models", "Models:character", "Models:character/knight", "character/knight/knight.m2"] {
        editor.click(&format!("archives > {row}"))?;
    }
    editor.wait_for_words("details", "Knight.m2")?;
    let bare = coloured(editor, 0)?;
    editor.click("details > Hair > Hair")?;
    editor.click("2")?;
    editor.click("details > 1802")?;
    editor.click("details > 1803")?;
    assert!(editor.widget("details > 1802")?.selected && coloured(editor, 0)? > bare + 300);
    editor.save_screenshot("archives-geosets")?;
    editor.click("details > Images")?;
    editor.wait_for_words("details", "repeat × repeat")?;
    editor.save_screenshot("archives-images")?;

    find(editor, "vale adt", "world/maps/vale/vale_30_40.adt")?;
    editor.click("details > Materials")?;
    editor.wait_for_words("details", "Chunk 0, 0")?;
    editor.save_screenshot("archives-materials")?;
    editor.click("details > Variants")?;
    assert!(coloured(editor, 2)? > 200);
    editor.move_to([600.0, 330.0])?;
    editor.scroll(4)?;
    editor.save_screenshot("archives-terrain")?;
    editor.click("details > 3")?;
    assert!(coloured(editor, 2)? < 20);

    find(editor, "hut", "world/buildings/hut.wmo")?;
    editor.wait_for_words("details", "Hut.wmo")?;
    editor.save_screenshot("archives-building")?;
    let broken = find(editor, "blp", "textures/broken.blp")?;
    editor.click("preview > Retry")?;
    editor.wait_for_words("preview", "damaged")?;
    editor.save_screenshot("archives-failed")?;
    let mended = vec![("Textures/Broken.blp".to_owned(), blp::raw(64, 32, |x, _| [0, 200, 0, 255 - 4 * x as u8]))];
    fs::write(folder.path().join("Data/pak1.pak"), pak(&mended))?;
    editor.wait_for_words("details", "Broken.blp")?;
    assert!(coloured(editor, 1)? > 10_000);
    editor.save_screenshot("archives-texture")?;
    editor.right_click(&broken)?;
    editor.click("Export as PNG or GLB")?;
    Ok(editor.wait_for("the export", |_| Ok(folder.path().join("exports/Textures/Broken.png").exists()))?)
}

#[test]
fn a_project_mounts_a_folder_and_places_a_model_from_it() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mortise = || mortise_in(&folder);
    assert!(mortise().args(["new", "."]).output()?.status.success());
    mortise_samples::write(folder.path(), &vec![("Data/pak0.pak".to_owned(), pak(&game()))])?;
    let mut session = Session::of(Desktop::new()?.launch(&mut mortise())?)?;
    let editor = &mut session.editor;
    for panel in ["Archives", "Details", "Preview"] {
        editor.menu("Window", panel)?;
    }
    editor.fill("archives > mount", "Data")?;
    let knight = find(editor, "knight.m2", "character/knight/knight.m2")?;
    editor.click("details > 1802")?;
    // The courtyard's grass is no part of the preview.
    assert_eq!(coloured(editor, 1)?, 0);
    editor.click("details > Add to Scene")?;
    editor.click("tabs > Viewport")?;
    assert_eq!(session.field("Knight", "model", "variants")?, serde_json::json!(["1802"]));

    let (row, ground) = (session.editor.widget(&knight)?.center(), session.in_viewport(0.4, 0.8)?);
    session.editor.drag(row, ground.into())?;
    let uses = session.run("asset.uses path=archive://Character/Knight/Knight.m2")?;
    assert_eq!(uses["uses"].as_array().map(Vec::len), Some(2));
    assert!(fs::read_to_string(folder.path().join("mortise.toml"))?.contains(r#"mounts = ["Data"]"#));
    Ok(session.editor.save_screenshot("archives-placed")?)
}
