//! Nothing is lost: not to a kill, a failed save, another program or a merge.

use std::time::Duration;

use serde_json::json;

use crate::{Desk, Outcome};

const SCENE: &str = "game/assets/main.scene.json";

#[test]
fn a_kill_at_any_moment_leaves_a_whole_file_and_the_last_edit() {
    let desk = Desk::with_game();
    let mut expected = desk.shell("game", &[]).names();
    for round in 0..8_u64 {
        let mut shell = desk.shell("game", &[]);
        if shell.names() != expected {
            shell.run("scene.recover");
        }
        assert_eq!(shell.names(), expected);
        expected.push(format!("Hill {round}"));
        shell.run(&format!(
            "terrain.create\nterrain.sculpt points=[[{round},0]] radius=60\nentity.rename name='Hill {round}'"
        ));
        shell.send("scene.save");
        std::thread::sleep(Duration::from_micros(round * round * 500));
        drop(shell);
        desk.mortise(&["info", SCENE]).success();
    }
}

#[test]
fn recovery_gives_the_bytes_that_a_save_would_have_and_is_offered_once() {
    let desk = Desk::with_game();
    let edits = "terrain.create\nterrain.sculpt points=[[0,0]]\nterrain.sculpt points=[[3,0]]\nedit.undo\nentity.add-box\nentity.group\nentity.duplicate";
    let mut shell = desk.shell("game", &[]);
    let listed = shell.run(&format!("{edits}\nscene.list"));
    let heights = shell.field("Terrain", "terrain", "heights");
    drop(shell);
    let mut shell = desk.shell("game", &[]);
    assert_eq!(
        (shell.run("scene.recover\nscene.list"), shell.field("Terrain", "terrain", "heights")),
        (listed, heights)
    );
    shell.run("scene.save");
    drop(shell);
    desk.mortise(&["check", "game"]).success();
    desk.shell("game", &[]).refuses("scene.recover", "no editor has left any");
}

#[test]
fn a_second_editor_never_overwrites_silently_and_a_failed_save_keeps_the_edits() {
    let desk = Desk::with_game();
    let mut first = desk.shell("game", &[]);
    first.run("entity.add-box name=Mine");
    let second = desk.pipe("game", &["shell"], "entity.add-box name=Theirs\nscene.save").success();
    assert!(second.stderr.contains("another editor has this project open"), "{second:?}");
    first.refuses("scene.save", "changed by another program");
    first.refuses("scene.save-as path=./assets/main.scene.json", "changed by another program");
    first.refuses("scene.save-as path=assets/main.scene.json/inner.scene.json", "inner.scene.json");
    first.refuses("scene.new", "unsaved edits");
    assert!(desk.read(SCENE).contains("Theirs"));
    first.run("scene.save overwrite=true");
    assert!(desk.read(SCENE).contains("Mine"));
}

#[test]
fn branches_merge_by_entity_and_field_and_a_clash_is_named() {
    let desk = Desk::with_game();
    let git = |arguments: &[&str]| {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
        Outcome::of(&mut desk.command("git", "game", &[&identity, arguments].concat()))
    };
    let commit = |branch: &[&str], script: &str| {
        git(&[&["checkout", "-q"], branch].concat()).success();
        desk.pipe("game", &["shell"], format!("{script}\nscene.save")).success();
        git(&["add", "."]).success();
        git(&["commit", "-qm", "Edit"]).success();
    };
    commit(
        &["-b", "base"],
        "entity.add-box name=A position=0,0,0\nentity.add-box name=B position=0,0,0\nterrain.create\nterrain.sculpt points=[[0,0]]",
    );
    commit(
        &["-b", "left", "base"],
        "entity.add-box name=L\nselect.id id=A\nentity.move by=1,0,0\nterrain.sculpt points=[[-40,-40]]",
    );
    let left = desk.shell("game", &[]).field("Terrain", "terrain", "heights");
    commit(
        &["-b", "right", "base"],
        "entity.add-box name=R\nselect.id id=B\nentity.move by=0,0,2\nselect.id id=A\nentity.scale by=3,3,3\nterrain.sculpt points=[[40,40]]",
    );
    let right = desk.shell("game", &[]).field("Terrain", "terrain", "heights");
    git(&["merge", "-m", "Merge", "left"]).success();
    let mut shell = desk.shell("game", &[]);
    let merged = [("A", "position"), ("A", "scale"), ("B", "position")]
        .map(|(entity, field)| shell.field(entity, "transform", field));
    assert_eq!(merged, [json!([1, 0, 0]), json!([3, 3, 3]), json!([0, 0, 2])]);
    assert!(["L", "R"].iter().all(|name| shell.names().contains(&(*name).to_owned())));
    let heights = shell.field("Terrain", "terrain", "heights");
    assert_eq!([&heights[0], &heights[4]], [&left[0], &right[4]]);
    drop(shell);

    commit(&["-b", "clash", "base"], "select.id id=A\nentity.move by=5,0,0");
    let clash = git(&["merge", "-m", "Merge", "left"]);
    assert!(clash.code == Some(1) && clash.stdout.contains("has two new values for `transform.position`"), "{clash:?}");
    assert_eq!(desk.shell("game", &[]).field("A", "transform", "position"), json!([5, 0, 0]));
}
