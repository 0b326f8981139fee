//! Broken projects, locks and packages: one message each, and nothing overwritten.

use std::fs;
use std::path::PathBuf;

use mortise_manifest::{BundleIndex, NATIVE_TARGET};
use mortise_registry::{Code, Package};

use crate::{Desk, MORTISE, Outcome, checkout, ran};

const PLAY: [&str; 6] = ["run", "game", "--headless", "--ticks", "1", "--trust-all"];

impl Desk {
    /// Checks that playing and syncing are both refused, and leave the project's files as they were.
    #[track_caller]
    fn assert_game_refused(&self, parts: &[&str]) {
        let files = || ["game/mortise.toml", "game/mortise.lock"].map(|file| fs::read(self.path(file)).ok());
        let before = files();
        self.mortise(&PLAY).refused(parts);
        self.mortise_in("game", &["sync"]).refused(parts);
        assert!(files() == before, "a file was changed");
    }

    /// Adds the path module `acme/NAME`, whose library is never opened.
    fn add_module(&self, name: &str, manifest: &str) {
        self.write("source/module.toml", format!("name = \"acme/{name}\"\nversion = \"1.0.0\"\n{manifest}"));
        let code = Code { target: NATIVE_TARGET.to_owned(), extension: "so".to_owned(), bytes: name.into() };
        Package::build(&self.path("source"), &[code], &self.path(&format!("game/{name}"))).expect("a package");
        self.want(&format!("\"acme/{name}\" = {{ path = \"{name}\" }}"));
    }

    /// Takes the clock from a copy in the project, and gives the path of its library.
    fn own_clock(&self) -> PathBuf {
        let bundled =
            BundleIndex::package_folder(&mortise_testing::bundle(), &"mortise/clock".parse().expect("a name"));
        self.copy(&bundled, "game/clock");
        self.edit("game/mortise.toml", "\"mortise/clock\" = \"0.1\"", "\"mortise/clock\" = { path = \"clock\" }");
        self.mortise(&PLAY).success();
        let package = Package::open(&self.path("game/clock")).expect("a package");
        package.folder.join(&package.manifest.artifacts[NATIVE_TARGET].file)
    }
}

#[test]
fn a_missing_altered_or_truncated_module() {
    let desk = Desk::with_game();
    let library = desk.own_clock();
    let mut bytes = fs::read(&library).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(&library, &bytes).unwrap();
    // Or the good copy that the first run made would serve.
    fs::remove_dir_all(desk.path("home/cache/builds")).unwrap();
    desk.assert_game_refused(&["`mortise/clock`", "was altered"]);
    fs::write(&library, &bytes[..middle]).unwrap();
    desk.assert_game_refused(&["`mortise/clock`", "truncated"]);
    fs::remove_file(&library).unwrap();
    desk.assert_game_refused(&["`mortise/clock`", library.file_name().unwrap().to_str().unwrap()]);
    fs::remove_dir_all(desk.path("game/clock")).unwrap();
    desk.assert_game_refused(&["`mortise/clock`", "no module.toml"]);
}

#[test]
fn a_library_that_is_no_module() {
    let desk = Desk::with_game();
    desk.add_module("game", "[exports]\n\"mortise:game\" = \"1.0\"");
    desk.mortise(&[&PLAY[..], &["--use", "acme/game"]].concat()).refused(&["`acme/game`"]);
}

#[test]
fn an_unmet_import() {
    let desk = Desk::with_game();
    desk.add_module("storm", "[imports]\n\"acme:weather\" = \"1.0\"");
    desk.assert_game_refused(&["`acme/storm`", "`acme:weather`"]);
}

#[test]
fn a_dependency_cycle() {
    let desk = Desk::with_game();
    desk.add_module("hen", "[imports]\n\"acme:egg\" = \"1.0\"\n[exports]\n\"acme:hen\" = \"1.0\"");
    desk.add_module("egg", "[imports]\n\"acme:hen\" = \"1.0\"\n[exports]\n\"acme:egg\" = \"1.0\"");
    desk.assert_game_refused(&["cycle", "`acme/hen`", "`acme/egg`"]);
}

#[test]
fn two_providers_of_a_slot_until_one_is_chosen() {
    let desk = Desk::with_game();
    desk.add_module("sundial", "[exports]\n\"mortise:clock\" = \"1.0\"");
    desk.assert_game_refused(&["`mortise:clock`", "`acme/sundial`", "`mortise/clock`", "[slots]"]);
    desk.edit("game/mortise.toml", "[modules]", "[slots]\n\"mortise:clock\" = \"mortise/clock\"\n[modules]");
    desk.mortise(&PLAY).success();
}

#[test]
fn a_malformed_or_newer_manifest() {
    let desk = Desk::with_game();
    desk.add_module("tool", "");
    desk.write("game/tool/module.toml", "name = \"acme/tool\"\nversion = 1.0\n");
    desk.assert_game_refused(&["`acme/tool`", "module.toml: line 2"]);
    desk.write("game/tool/module.toml", "format = 9\n");
    desk.assert_game_refused(&["`acme/tool`", "newer Mortise"]);
}

#[test]
fn a_malformed_or_newer_lock() {
    let desk = Desk::with_game();
    let good = desk.read("game/mortise.lock");
    for (lock, cause) in [
        (good.replacen("\n[[module]]", "\n<<<<<<< HEAD\n[[module]]", 1), "line 4"),
        (good[..good.find("\nversion").unwrap()].to_owned(), "`version`"),
        (String::new(), "`format`"),
        (good.replace("format = 1", "format = 2"), "newer Mortise"),
    ] {
        desk.write("game/mortise.lock", lock);
        desk.assert_game_refused(&["mortise.lock", cause]);
        desk.player(&PLAY[1..5]).refused(&["mortise.lock", cause]);
    }
}

#[test]
fn a_malformed_or_newer_project() {
    let desk = Desk::with_game();
    let good = desk.read("game/mortise.toml");
    for (old, new, cause) in [
        ("[project]", "[project", "line 3"),
        ("format = 1", "format = 2", "newer Mortise"),
        ("mortise = \"0.1\"", "mortise = \"3\"", "needs Mortise ^3"),
        ("mortise/console", "mortise/consloe", "did you mean `mortise/console`"),
        ("\"mortise/clock\" = \"0.1\"", "\"mortise/clock\" = \"9\"", "only 0.1.0"),
    ] {
        desk.write("game/mortise.toml", good.replacen(old, new, 1));
        desk.assert_game_refused(&["mortise.toml", cause]);
    }
}

#[test]
fn a_truncated_package_file() {
    let desk = Desk::with_game();
    Package::open_path(&checkout("examples/modules/spin")).unwrap().write_file(&desk.path("spin.zip")).unwrap();
    desk.write("game/spin.zip", &fs::read(desk.path("spin.zip")).unwrap()[..2000]);
    desk.want(r#""example/spin" = { file = "spin.zip" }"#);
    desk.assert_game_refused(&["`example/spin`", "spin.zip", "not a whole zip"]);
}

#[test]
fn a_broken_optional_module_is_named_and_left_out() {
    let desk = Desk::with_game();
    desk.add_module("tool", "");
    desk.edit("game/mortise.toml", "path = \"tool\"", "path = \"tool\", optional = true");
    let play = || desk.mortise(&[&PLAY[..], &["--json"]].concat());
    assert!(ran(&play().json(), "acme/tool"));
    let lock = desk.read("game/mortise.lock");

    fs::remove_dir_all(desk.path("game/tool")).unwrap();
    let outcome = play();
    assert!(outcome.stderr.contains("acme/tool"), "{outcome:?}");
    assert!(!ran(&outcome.json(), "acme/tool"));
    assert_eq!(desk.read("game/mortise.lock"), lock);
}

#[test]
fn no_project_no_lock_or_no_bundle() {
    let desk = Desk::new();
    desk.mortise(&[]).refused(&["no mortise.toml", "mortise new"]);
    desk.mortise(&["sync"]).refused(&["no mortise.toml"]);
    desk.mortise(&["run", "absent"]).refused(&["absent"]);
    desk.player(&[]).refused(&["no mortise.lock"]);
    let mut without_bundle = desk.command(MORTISE, "", &["new", "game"]);
    Outcome::of(without_bundle.env("MORTISE_BUNDLE", "nowhere")).refused(&["nowhere", "install Mortise again"]);
    assert_eq!(desk.files(""), [""; 0]);
}

/// Only on Linux does the environment say whether there is a display or a GPU.
#[cfg(target_os = "linux")]
#[test]
fn no_display_or_no_gpu() {
    let desk = Desk::with_game();
    desk.mortise(&["game"]).refused(&["display"]);
    desk.mortise(&["run", "game", "--ticks", "1"]).refused(&["display"]);
    let mut shot = desk.command(MORTISE, "", &[&PLAY[..], &["--screenshot", "shot.png"]].concat());
    Outcome::of(shot.env("VK_DRIVER_FILES", "none.json").env("VK_ICD_FILENAMES", "none.json")).refused(&["Vulkan"]);
    assert!(!desk.path("shot.png").exists());
}
