//! `mortise run` and `mortise-player`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::{Desk, Outcome, checkout, player_program, ran, text_of};

/// Plays headless for some ticks.
fn play(desk: &Desk, path: &str, ticks: &str, more: &[&str]) -> Value {
    desk.mortise(&[&["run", path, "--headless", "--json", "--ticks", ticks], more].concat()).json()
}

#[test]
fn the_playground_ends_in_the_same_state_every_time_and_in_both_programs() {
    // A copy, so that the checkout's own lock is never written.
    let desk = Desk::new();
    desk.copy(&checkout("examples/playground"), "examples/playground");
    let first = play(&desk, "examples/playground", "600", &[]);
    assert_eq!(first["ticks"], 600);
    assert!(first["tick_ms_p50"].as_f64().unwrap() > 0.0);
    assert_eq!(play(&desk, "examples/playground", "600", &[])["state_hash"], first["state_hash"]);
    assert_ne!(play(&desk, "examples/playground", "60", &[])["state_hash"], first["state_hash"]);

    let played = desk.player(&["examples/playground", "--headless", "--ticks", "600", "--json"]).json();
    assert_eq!((&played["state_hash"], &played["modules"]), (&first["state_hash"], &first["modules"]));
}

#[test]
fn a_game_has_no_editor_and_a_headless_one_has_a_gpu_only_for_a_screenshot() {
    let desk = Desk::with_game();
    let plain = play(&desk, "game", "90", &[]);
    let pictured = play(&desk, "game", "90", &["--screenshot", "shot.png"]);
    let has = |report| {
        ["mortise/world", "mortise/render-wgpu", "mortise/window", "mortise/inspector"].map(|name| ran(report, name))
    };
    assert_eq!((has(&plain), has(&pictured)), ([true, false, false, false], [true, true, false, false]));
    assert_eq!(pictured["state_hash"], plain["state_hash"]);

    let picture = image::open(desk.path("shot.png")).unwrap().into_rgb8();
    let colours: BTreeSet<_> = picture.pixels().map(|pixel| pixel.0).collect();
    let is_the_crate =
        |&[red, green, blue]: &[u8; 3]| red > green.saturating_add(30) && green > blue.saturating_add(20);
    assert!(colours.len() > 100 && colours.iter().any(is_the_crate));
}

#[test]
fn a_scene_file_plays_in_place_of_the_start_scene() {
    let desk = Desk::with_game();
    let higher = desk.read("game/assets/main.scene.json").replace("[0, 3, -4.5]", "[0, 9, -4.5]");
    desk.write("game/assets/higher.scene.json", &higher);
    desk.write("lone.scene.json", &higher);
    let hash = |path| play(&desk, path, "10", &[])["state_hash"].take();
    assert_eq!(hash("game/assets/main.scene.json"), hash("game"));
    assert_ne!(hash("game/assets/higher.scene.json"), hash("game"));
    assert_eq!(hash("lone.scene.json"), hash("game/assets/higher.scene.json"));
}

#[test]
fn use_adds_a_module_for_one_run() {
    let desk = Desk::with_game();
    let whole = play(&desk, "game", "10", &[]);
    desk.edit("game/mortise.toml", "\"mortise/game\"", "# \"mortise/game\"");
    desk.mortise(&["run", "game", "--headless", "--ticks", "10"]).refused(&["`mortise:game`"]);
    assert_eq!(play(&desk, "game", "10", &["--use", "mortise/game"])["state_hash"], whole["state_hash"]);
    assert!(ran(
        &desk.player(&["game", "--headless", "--ticks", "1", "--json", "--use", "mortise/game"]).json(),
        "mortise/game"
    ));
    assert!(!desk.read("game/mortise.lock").contains("\"mortise/game\""));
    desk.mortise(&["run", "game", "--headless", "--use", "acme/absent"]).refused(&["`acme/absent`"]);
}

#[test]
fn the_player_finds_its_game_beside_itself_or_in_the_working_directory() {
    let desk = Desk::with_game();
    let expected = play(&desk, "game", "10", &[])["state_hash"].take();
    fs::remove_file(desk.path("game/mortise.toml")).unwrap();
    let flags = ["--headless", "--ticks", "10", "--json"];
    assert_eq!(Outcome::of(&mut desk.command(player_program(), "game", &flags)).json()["state_hash"], expected);

    // Linux refuses to run a file that any process has open for writing, which a copy made by this
    // one may be while another test starts a child. A link avoids that wherever one can be made.
    let beside = desk.path("game").join(player_program().file_name().unwrap());
    fs::hard_link(player_program(), &beside).or_else(|_| fs::copy(player_program(), &beside).map(drop)).unwrap();
    let mut command = desk.command(&beside, "", &flags);
    command.env("MORTISE_BUNDLE", text_of(&mortise_testing::bundle()));
    assert_eq!(Outcome::of(&mut command).json()["state_hash"], expected);
}

#[test]
fn a_module_placed_as_a_component_brings_its_loader_and_plays_alike() {
    let desk = Desk::with_game();
    desk.copy(&checkout("examples/modules/spin"), "game/spin");
    desk.edit("game/assets/main.scene.json", r#""camera": {}"#, r#""camera": {}, "spin": {}"#);
    for module in ["wasm-host", "measure", "blp", "m2", "wmo", "adt"].map(|name| format!("\"mortise/{name}\"")) {
        desk.edit("game/mortise.toml", &module, &format!("# {module}"));
    }
    desk.want(r#""example/spin" = { path = "spin", placement = "native" }"#);
    let native = play(&desk, "game", "30", &["--trust-all"]);
    desk.edit("game/mortise.toml", "\"native\"", "\"component\"");
    let sandboxed = play(&desk, "game", "30", &["--trust-all"]);
    assert_eq!([&native, &sandboxed].map(|report| ran(report, "mortise/wasm-host")), [false, true]);
    assert_eq!(sandboxed["state_hash"], native["state_hash"]);
}

#[test]
fn a_lone_world_finds_its_models_from_the_folder_that_its_format_marks() {
    let Some(corpus) = mortise_testing::corpus() else { return };
    let desk = Desk::new();
    desk.copy(&corpus.join("bloom"), "bloom");
    let world = "bloom/assets/worlds/arena_02_v2.world.json";
    let log =
        || desk.mortise(&["run", world, "--headless", "--ticks", "1", "--screenshot", "shot.png"]).success().stderr;
    assert!(!log().contains("prop_tree.glb"));
    fs::remove_file(desk.path("bloom/editor.project.json")).unwrap();
    assert!(log().contains("prop_tree.glb"));
}
