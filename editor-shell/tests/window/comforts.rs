//! The palette, key bindings, preferences, toasts and the file dialog.

use std::fs;

use anyhow::Result;

use crate::session::{Session, YARD};

#[test]
fn commands_are_found_rebound_and_themed_and_that_is_remembered() -> Result<()> {
    let mut session = Session::with_scene(YARD)?;
    session.editor.key("ctrl+k")?;
    session.editor.type_text("add c")?;
    session.editor.save_screenshot("comforts-palette")?;
    session.editor.type_text("yl\n")?;
    session.editor.wait_for_text("inspector > name", "Cylinder")?;
    session.editor.key("ctrl+k")?;
    session.editor.type_text("archives panel\n")?;
    session.editor.wait_for_words("archives", "No archive is mounted")?;
    session.editor.key("ctrl+k")?;
    session.editor.type_text("outliner panel\n")?;

    session.editor.menu("Edit", "Keyboard Shortcuts")?;
    session.editor.type_text("add cone\n")?;
    session.editor.wait_for_words("dialog", "Press the new keys")?;
    session.editor.key("ctrl+d")?;
    session.editor.key("Escape")?;
    session.editor.key("ctrl+d")?;
    session.editor.wait_for_text("inspector > name", "Cone")?;

    let (dark, height) =
        (session.editor.screenshot()?.get_pixel(2, 2)[0], session.editor.widget("outliner > Cone")?.rect[3]);
    session.editor.key("ctrl+comma")?;
    for (choice, item) in [("theme", "Light"), ("scale", "125%")] {
        session.editor.click(&format!("dialog > {choice}"))?;
        session.editor.click(item)?;
    }
    session.editor.click("dialog > Close")?;
    session.editor.save_screenshot("comforts-light")?;
    assert!(dark < 60 && session.editor.screenshot()?.get_pixel(2, 2)[0] > 180);
    assert!((session.editor.widget("outliner > Cone")?.rect[3] / height - 1.25).abs() < 0.03);

    session.editor.relaunch()?;
    session.editor.key("ctrl+d")?;
    session.editor.click("dialog > Not Now")?;
    session.editor.key("ctrl+d")?;
    session.editor.wait_for_text("inspector > name", "Cone")?;
    assert!(session.editor.screenshot()?.get_pixel(2, 2)[0] > 180);
    Ok(())
}

#[test]
fn a_file_is_chosen_from_a_list_and_news_comes_as_a_toast() -> Result<()> {
    let mut session = Session::with_scene(YARD)?;
    fs::create_dir(session.path("more"))?;
    fs::write(session.path("more/Двор.scene.json"), YARD.replace("\"Crate\"", "\"Ящик\""))?;
    session.editor.key("ctrl+o")?;
    session.editor.click("dialog > more/")?;
    session.editor.widget("dialog > Двор.scene.json")?;
    session.editor.save_screenshot("comforts-files")?;
    session.editor.double_click("dialog > Двор.scene.json")?;
    session.editor.click("outliner > Ящик")?;
    session.editor.add_keyboard_layout("gr")?;
    session.editor.fill("inspector > name", "Φως")?;
    session.editor.key("ctrl+s")?;
    session.editor.wait_for_words("toasts", "Saved more/Двор.scene.json")?;
    session.editor.save_screenshot("comforts-toast")?;
    assert!(fs::read_to_string(session.path("more/Двор.scene.json"))?.contains("Φως"));
    Ok(session
        .editor
        .wait_for("the toast to go", |editor| Ok(editor.widgets()?.iter().all(|widget| !widget.is_in("toasts"))))?)
}
