//! What goes in a built game, and how it runs.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use mortise_registry::archive::Entry;
use serde_json::json;

use crate::{SCENE, Studio, has, program_of};

const PLAY: &str = "--headless --ticks 90";

#[test]
fn a_game_runs_from_its_zip_with_the_project_gone_and_reaches_the_same_state() -> Result<()> {
    let studio = Studio::new()?;
    studio.mortise("new game --template game")?;
    let played = studio.mortise(&format!("run game {PLAY}"))?;
    let build = studio.mortise("build game --out out")?;
    assert!(has(&build, "mortise/physics-rapier") && has(&build, "mortise/render-wgpu"));
    for idle in ["ui", "viewport", "selection", "build", "wasm-host", "process-host", "gltf"] {
        assert!(
            !has(&build, &format!("mortise/{idle}")) && !studio.path("out/lib/mortise/mortise").join(idle).exists()
        );
    }
    zip::ZipArchive::new(fs::File::open(studio.path("out.zip"))?)?.extract(studio.path("far away"))?;
    assert_eq!(studio.files("far away/game")?, studio.files("out")?);
    let program =
        studio.path("far away/game").join(program_of(&build).strip_prefix(build["folder"].as_str().unwrap())?);
    ["game", "out", "home"].iter().try_for_each(|folder| fs::remove_dir_all(studio.path(folder)))?;

    let output = studio.command(&program, PLAY).arg("--json").env("MORTISE_BUNDLE", "nowhere").output()?;
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&output.stdout)?["state_hash"], played["state_hash"]);
    assert_ne!(studio.run(&program, "--headless --ticks 1")?["state_hash"], played["state_hash"]);
    assert!(studio.read("home/logs/game.log")?.contains("ended normally"));

    // The renderer is no part of a headless run, and is checked all the same.
    let files = Entry::all_below(&studio.path("far away"))?;
    let library = files.iter().find(|file| file.name.contains("render-wgpu/") && !file.name.ends_with(".toml"));
    let library = &library.context("no renderer")?.path;
    let mut bytes = fs::read(library)?;
    bytes[1000] ^= 1;
    fs::write(library, bytes)?;
    studio.refused_by(&program, PLAY, &["mortise/render-wgpu", "altered", "install the game again"])?;
    assert!(studio.read("home/logs/game.log")?.contains("altered"));
    assert!(studio.read("home/logs/game.previous.log")?.contains("ended normally"));
    Ok(())
}

#[test]
fn only_the_files_in_use_are_shipped() -> Result<()> {
    let studio = Studio::with_modules(&["scene", "gltf", "images", "terrain", "storage", "selection"])?;
    studio.configure("[settings.\"mortise/game\"]\nicon = \"icon.png\"\ninclude = [\"assets/more\"]")?;
    let terrain = json!({ "width": 2, "depth": 2, "layers": [{ "id": "a", "texture": "assets/moss.png" }] });
    studio.scene(SCENE, json!({ "model": { "source": "assets\\models/./sail.gltf" }, "terrain": terrain }))?;
    studio.scene("game/assets/more/two.scene.json", json!({ "shape": { "texture": "assets/wall.png" } }))?;
    let model = json!({
        "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0] }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }], "buffers": [{ "uri": "../sail.bin", "byteLength": 36 }],
    });
    studio.write("game/assets/models/sail.gltf", model.to_string())?;
    studio.write("game/assets/sail.bin", [0., 0., 0., 1., 0., 0., 0., 1., 0.].map(f32::to_le_bytes).concat())?;
    ["icon", "assets/moss", "assets/wall", "assets/unused"]
        .iter()
        .try_for_each(|name| studio.picture(&format!("game/{name}.png")))?;
    for private in ["storage/mortise+scene.toml", "storage/mortise+selection.toml", "assets/more/.secret"] {
        studio.write(&format!("game/{private}"), "")?;
    }
    let build = studio.mortise("build game --out out")?;
    let expected = json!([
        "assets/main.scene.json",
        "assets/models/sail.gltf",
        "assets/more/two.scene.json",
        "assets/moss.png",
        "assets/sail.bin",
        "assets/wall.png",
        "icon.png",
        "storage/mortise+scene.toml",
    ]);
    assert_eq!(build["files"], expected);
    assert!(studio.files("out")?.iter().all(|name| !name.contains("unused") && !name.ends_with("mortise.toml")));
    assert!(has(&build, "mortise/gltf") && has(&build, "mortise/images"));
    Ok(())
}

#[test]
fn a_file_that_cannot_go_along_is_named_and_nothing_is_written() -> Result<()> {
    let studio = Studio::with_modules(&["scene", "images"])?;
    studio.picture("outside.png")?;
    studio.write("game/assets/broken.png", "no picture")?;
    let absolute = studio.path("outside.png").to_string_lossy().into_owned();
    for (path, cause) in [
        ("assets/absent.png", "does not exist"),
        ("../outside.png", "outside the project"),
        (&absolute, "absolute"),
        ("assets/broken.png", "broken.png"),
    ] {
        studio.scene(SCENE, json!({ "shape": { "texture": path } }))?;
        studio.refused("build game --out out", &["main.scene.json", "shape.texture", "Thing", cause])?;
    }
    assert!(studio.files("")?.iter().all(|name| !name.starts_with("out/") && !name.starts_with(".mortise-build")));
    assert!(!studio.path("out.zip").exists());
    Ok(())
}

#[test]
fn only_what_an_earlier_build_wrote_is_replaced() -> Result<()> {
    let studio = Studio::with_modules(&[])?;
    studio.write("mine/notes.txt", "precious")?;
    studio.write("other.zip", "precious")?;
    for (out, cause) in
        [("mine", "not an earlier build"), ("other", "other.zip"), ("game", "own files"), (".", "own files")]
    {
        studio.refused(&format!("build game --out {out}"), &[cause])?;
    }
    assert_eq!((studio.files("mine")?.len(), studio.read("other.zip")?.as_str()), (1, "precious"));

    studio.scene("game/assets/old/first.scene.json", json!({}))?;
    assert_eq!(
        studio.mortise("build game/assets/old/first.scene.json --out out")?["files"],
        json!(["assets/old/first.scene.json"])
    );
    studio.write("out/readme.txt", "precious")?;
    studio.mortise("build game --out out")?;
    assert!(studio.read("out/readme.txt")? == "precious" && !studio.path("out/assets/old").exists());
    let zip = fs::read(studio.path("out.zip"))?;
    studio.mortise("build game --out again")?;
    assert!(zip == fs::read(studio.path("again.zip"))?, "the same project gives the same zip");
    Ok(())
}

#[test]
fn a_placed_module_brings_its_loader_and_one_artifact_and_needs_trust_to_build() -> Result<()> {
    let spin = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("examples/modules/spin");
    for (placement, loader, other) in [("component", "wasm", "process"), ("process", "process", "wasm")] {
        let studio = Studio::with_modules(&["wasm-host", "process-host"])?;
        let path = toml::Value::from(spin.to_string_lossy().as_ref());
        studio.configure(&format!("\"example/spin\" = {{ path = {path}, placement = \"{placement}\" }}"))?;
        studio.scene(SCENE, json!({ "transform": {}, "spin": {} }))?;
        studio.refused("build game --out out", &["example/spin", "trust"])?;
        let build = studio.mortise("build game --out out --trust-all")?;
        assert!(has(&build, &format!("mortise/{loader}-host")) && !has(&build, &format!("mortise/{other}-host")));
        let files = studio.files("out")?;
        assert_eq!(files.iter().filter(|name| name.contains("example/spin/")).count(), 2, "{files:?}");
        let played = studio.mortise(&format!("run game --trust-all {PLAY}"))?;
        assert_eq!(studio.run(program_of(&build), PLAY)?["state_hash"], played["state_hash"]);
    }
    Ok(())
}
