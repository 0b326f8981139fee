//! Follows docs/first-module.md: runs its `sh` blocks, and makes the changes of its `diff` blocks.

use anyhow::Result;
use mortise_testing::desktop::{Desktop, Editor};

use crate::{MORTISE, Workshop};

const PAGE: &str = include_str!("../../../docs/first-module.md");

/// Applies a diff of one hunk, whose first line is `--- PATH`.
fn apply(shop: &Workshop, folder: &str, diff: &str) {
    let (header, hunk) = diff.split_once('\n').expect("a hunk");
    let side = |left_out: char| -> String {
        let kept = hunk.lines().filter(|line| !line.starts_with(left_out));
        kept.map(|line| format!("{}\n", line.get(1..).unwrap_or_default())).collect()
    };
    shop.edit(&format!("{folder}{}", header.strip_prefix("--- ").expect("a path")), &side('+'), &side('-'));
}

/// Opens the editor, and does what the page says to do there.
fn open_and_play(shop: &Workshop, folder: &str) -> Result<Editor> {
    let mut editor = Desktop::new()?.launch(&mut shop.command(MORTISE, folder, "game"))?;
    editor.key("F5")?;
    editor.click("outliner > Ramp")?;
    editor.reveal("inspector > turn-after")?;
    Ok(editor)
}

#[test]
fn the_tutorial_works_as_written() -> Result<()> {
    let (shop, page) = (Workshop::with_cargo(), PAGE.replace("\r\n", "\n"));
    let (mut folder, mut printed, mut hashes, mut editor) = (String::new(), String::new(), Vec::new(), None);
    for (language, body) in page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        match language {
            "diff" => apply(&shop, &folder, body),
            "text" => assert_eq!(printed, body),
            "sh" => {
                for line in body.lines() {
                    match line.split_once(' ').unwrap() {
                        ("cd", inner) => folder += &format!("{inner}/"),
                        ("mortise", "game") => editor = Some(open_and_play(&shop, &folder)?),
                        ("mortise", arguments) => printed = shop.mortise(&folder, arguments).success().stdout,
                        _ => panic!("this test cannot run `{line}`"),
                    }
                    if line == "mortise module build"
                        && let Some(mut editor) = editor.take()
                    {
                        editor.wait_for_words("status-bar", "Reloaded acme/hello")?;
                        editor.reveal("inspector > spin")?;
                        editor.save_screenshot("tutorial-reloaded")?;
                    }
                    hashes.extend(printed.lines().filter(|line| line.starts_with("state_hash")).map(str::to_owned));
                }
            }
            other => panic!("this test cannot check a block of {other}"),
        }
    }
    assert!(editor.is_none(), "the page rebuilds the module while the editor is open");
    assert!(matches!(&hashes[..], [before, after] if before != after), "the new code changes the game: {hashes:?}");
    Ok(())
}
