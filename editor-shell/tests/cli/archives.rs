//! `mortise archive`, `mortise check` on archives, and archives in projects.

use std::fs;

use mortise_samples::{Files, blp, game, pak};
use serde_json::{Value, json};

use crate::{Desk, MORTISE, Outcome};

fn desk_with(files: &Files) -> Desk {
    let desk = Desk::new();
    desk.write("Data/pak0.pak", pak(files));
    desk
}

fn failed(outcome: Outcome) -> Value {
    assert_eq!(outcome.code, Some(1), "{outcome:?}");
    serde_json::from_str(&outcome.stdout).expect("one JSON value")
}

/// A project from a template, with the sample game mounted from inside it.
fn project(template: &str, files: &Files) -> Desk {
    let desk = Desk::new();
    desk.mortise(&["new", "game", "--template", template]).success();
    desk.write("game/data/pak0.pak", pak(files));
    desk.write(
        "game/mortise.toml",
        desk.read("game/mortise.toml") + "\n[settings.\"mortise/archives\"]\nmounts = [\"data\"]\n",
    );
    desk
}

#[test]
fn ls_and_cat_take_an_archive_or_a_folder() {
    let desk = desk_with(&game());
    assert_eq!(desk.mortise(&["archive", "ls", "Data", "NOTES"]).success().stdout, "        31  Interface/Notes.txt\n");
    let listed = desk.mortise(&["archive", "ls", "Data/pak0.pak", "--json"]).json();
    assert_eq!(listed["files"].as_array().map(Vec::len), Some(game().len()));
    let read = desk.command(MORTISE, "", &["archive", "cat", "Data", "textures\\GRASS.blp"]).output().unwrap();
    assert!(read.status.success() && read.stdout == game()[0].1);

    desk.mortise(&["archive", "cat", "Data", "absent.txt"]).refused(&["absent.txt"]);
    desk.mortise(&["archive", "ls", "Nowhere"]).refused(&["Nowhere"]);
    desk.write("junk.mpq", "junk");
    desk.mortise(&["archive", "ls", "junk.mpq"]).refused(&["junk.mpq", "no MPQ header"]);
}

#[test]
fn check_loads_everything_and_names_what_fails() {
    let mut files = game();
    let whole = desk_with(&files).mortise(&["check", "Data", "--json"]).json();
    assert_eq!(
        (&whole["passed"], &whole["files"], &whole["imported"]),
        (&json!(true), &json!(files.len()), &json!(13))
    );

    files.retain(|(name, _)| !name.ends_with("Lamp.m2"));
    files.iter_mut().filter(|(name, _)| name.ends_with("Leaves.blp")).for_each(|(_, bytes)| bytes.truncate(1500));
    let desk = desk_with(&files);
    desk.write("Data/pak1.pak", "PACK");
    let report = failed(desk.mortise(&["check", "Data", "--json"]));
    let names = Vec::from_iter(
        report["problems"].as_array().unwrap().iter().filter_map(|it| it["file"].as_str()?.rsplit('/').next()),
    );
    assert_eq!(names, ["pak1.pak", "Leaves.blp", "Hut.wmo", "Tree.m2"]);
    desk.mortise(&["check", "Data", "--use", "acme/absent"]).refused(&["--use acme/absent"]);
}

#[test]
fn images_and_models_are_exported_as_png_and_glb() {
    let desk = desk_with(&game());
    assert_eq!(desk.mortise(&["archive", "export", "Data", "out", "--convert", "--json"]).json()["written"], 13);
    let facts = |file: &str| desk.mortise(&["info", &format!("out/{file}"), "--json"]).json();
    assert_eq!(facts("Textures/Leaves.png")["width"], 32);
    assert_eq!(
        (&facts("World/Buildings/Hut.glb")["triangles"], &facts("Character/Knight/Knight.glb")["nodes"]),
        (&json!(36), &json!(3))
    );
    assert_eq!(facts("World/Maps/Vale/Vale_30_40.glb")["nodes"], 256 + 48 + 2 + 1 + 3);

    desk.write("out/Textures/Grass.png", "mine");
    let again = ["archive", "export", "Data", "out", "textures", "--convert", "--json"];
    assert_eq!(
        (&failed(desk.mortise(&again))["written"], desk.read("out/Textures/Grass.png")),
        (&json!(0), "mine".to_owned())
    );
    assert_eq!(desk.mortise(&[&again[..], &["--replace"]].concat()).json()["written"], 7);
}

#[test]
fn no_name_leads_outside_the_export_folder() {
    let names =
        ["../up.txt", "a/../../up.txt", "..\\up.txt", "/root.txt", "C:/drive.txt", "link/through.txt", "fine/ok.txt"];
    let desk = desk_with(&names.map(|name| (name.to_owned(), b"x".to_vec())).into());
    ["deep/out", "elsewhere"].iter().for_each(|folder| fs::create_dir_all(desk.path(folder)).unwrap());
    #[cfg(unix)]
    std::os::unix::fs::symlink(desk.path("elsewhere"), desk.path("deep/out/link")).unwrap();
    let report = failed(desk.mortise(&["archive", "export", "Data", "deep/out", "--json"]));
    assert_eq!(report["written"], if cfg!(unix) { 1 } else { 2 });
    assert!(
        desk.path("deep/out/fine/ok.txt").exists()
            && !desk.path("deep/up.txt").exists()
            && desk.files("elsewhere").is_empty()
    );
}

#[test]
fn the_viewer_has_no_game_in_it_and_previews_only_the_newest_file() {
    let desk = project("viewer", &game());
    let mut shell = desk.shell("game", &[]);
    assert_eq!(
        shell.run(r"archive.search text='WORLD\ .m2'")["paths"],
        json!(["archive://World/Plants/Tree.m2", "archive://World/Things/Lamp.m2"])
    );
    assert_eq!(shell.run("archive.search text=hut")["count"], 1);
    let lock = desk.read("game/mortise.lock");
    assert!(["physics", "blocks", "brush", "terrain", "viewport"].iter().all(|word| !lock.contains(word)), "{lock}");

    shell.run(
        "preview.show path=archive://World/Plants/Tree.m2\npreview.show path=archive://World/Maps/Vale/Vale_30_40.adt",
    );
    let shown = shell.run("wait\nwait\nwait\npreview.describe");
    assert_eq!((&shown["parts"], &shown["waiting"], &shown["problems"]), (&json!(310), &json!(0), &json!([])));
    assert_eq!(shell.run("preview.choose variant=-models\npreview.describe")["parts"], 262);
    shell.run("preview.show path=archive://Textures/Absent.blp\nwait");
    shell.refuses("preview.describe", "no mounted archive has it");
    shell.run("asset.export path=archive://character\nwait");
    assert_eq!(desk.files("game/exports"), ["Character/Knight/Knight.glb"]);
}

#[test]
fn a_built_game_has_the_archives_that_it_uses_and_no_reader_that_it_does_not() {
    let desk = project("empty", &game());
    desk.write("game/data/pak1.pak", pak(&vec![("unused.blp".to_owned(), blp::raw(1, 1, |_, _| [0; 4]))]));
    ["archives", "pak", "mpq", "m2", "wmo", "adt"]
        .iter()
        .for_each(|name| desk.want(&format!("\"mortise/{name}\" = \"0.1\"")));
    desk.shell("game", &[]).run("entity.add-model source=archive://World/Buildings/Hut.wmo\nscene.save");
    desk.mortise(&["build", "game", "--out", "built"]).success();
    let files = desk.files("built");
    let has = |part: &str| files.iter().any(|file| file.contains(part));
    assert_eq!(
        ["pak0.pak", "/m2/", "/pak/", "pak1.pak", "/adt/", "/mpq/"].map(has),
        [true, true, true, false, false, false]
    );
}

#[test]
fn a_map_takes_its_textures_and_their_palette_from_a_pak() {
    let words = |values: &[u32]| Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
    let texture = [b"Slate\0\0\0\0\0\0\0\0\0\0\0".to_vec(), words(&[16, 16, 40, 0, 0, 0]), vec![5; 256]].concat();
    let level = [words(&[29, 0, 0, 0, 0, 28, 8 + texture.len() as u32, 1, 8]), texture].concat();
    let palette = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 10, 200, 30].into_iter().chain([0; 750]).collect();
    let desk = project("greybox", &vec![("maps/e1.bsp".to_owned(), level), ("gfx/palette.lmp".to_owned(), palette)]);
    let sides = [
        "0 0 0 ) ( 0 1 0 ) ( 0 0 1",
        "64 0 0 ) ( 64 0 1 ) ( 64 1 0",
        "0 0 0 ) ( 0 0 1 ) ( 1 0 0",
        "0 64 0 ) ( 1 64 0 ) ( 0 64 1",
        "0 0 0 ) ( 1 0 0 ) ( 0 1 0",
        "0 0 64 ) ( 0 1 64 ) ( 1 0 64",
    ];
    let faces = String::from_iter(sides.map(|side| format!("( {side} ) slate 0 0 0 1 1\n")));
    desk.write("game/assets/box.map", format!("{{\n\"classname\" \"worldspawn\"\n{{\n{faces}}}\n}}\n"));
    desk.mortise(&["bake", "game/assets/box.map", "box.glb"]).success();
    let baked = fs::read(desk.path("box.glb")).unwrap();
    let start = baked.windows(4).position(|window| window == b"\x89PNG").unwrap();
    let image = image::load_from_memory(&baked[start..]).unwrap().into_rgba8();
    assert_eq!((image.width(), image.get_pixel(3, 3).0), (16, [10, 200, 30, 255]));
}
