//! Files and commands reach no further than a sandboxed caller may.

use std::fmt::Debug;

use mortise_kernel::{Kernel, Locations, Options};
use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::command::Command;
use mortise_sdk::api::commands::Commands;
use mortise_sdk::api::files::Files;
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::serde_json::{Value, json};
use mortise_sdk::{ErrorKind, Result};
use mortise_testing::Placement;

use crate::{CHANGELING, Engine, SCENE, core_modules, scene};

const IMPORTER: &str = "[[contributes.importers]]\nextensions = ['note']";

#[track_caller]
fn denied<T: Debug>(result: Result<T>, case: &str) {
    assert!(result.as_ref().is_err_and(|error| error.kind == ErrorKind::Denied), "{case}: {result:?}");
}

/// Has the changeling post a command, and gives that command's answer.
fn relay(engine: &Engine, name: &str, arguments: Value) -> Result<Value> {
    engine.answer(engine.act("post", name, &arguments.to_string())?.as_u64().expect("a ticket"))
}

#[test]
fn reads_stay_in_the_project_and_writes_in_its_assets() -> Result<()> {
    let engine = Engine::start(Placement::Component, "")?;
    for path in ["../secret.txt", "notes.txt", ".git/config", "storage/a+b.toml", "assets/tool/module.toml"] {
        engine.rig.write(path, "text")?;
    }
    let absolute = |path| engine.rig.project().join(path).display().to_string();
    engine.act("write", "assets/new/../made/a.txt", "made")?;
    assert_eq!(engine.act("read", &absolute("assets/made/a.txt"), "")?, "made");
    assert_eq!(engine.act("read", "assets\\..\\notes.txt", "")?, "text");

    let private =
        ["../secret.txt", "assets/none/../../../secret.txt", "..\\secret.txt", "..", ".git/config", "Storage/a+b.toml"];
    for path in private.into_iter().chain([absolute("../secret.txt").as_str()]) {
        ["read", "list", "exists", "write"].into_iter().for_each(|verb| denied(engine.act(verb, path, ""), path));
    }
    for path in [
        "notes.txt",
        "mortise.toml",
        "assets",
        "assets-old/a.txt",
        "assets/mortise.lock",
        "assets/a/Module.TOML",
        "assets/module.toml.",
        "assets/.cargo/config.toml",
        "assets/tool/src/lib.rs",
        "assets/tool-1.0.0.zip",
    ] {
        denied(engine.act("write", path, ""), path);
    }

    let native = Engine::start(Placement::Native, "")?;
    native.act("write", "../beside.txt", "").map(drop)
}

#[cfg(unix)]
#[test]
fn links_are_followed_before_a_path_is_judged() -> Result<()> {
    let engine = Engine::start(Placement::Component, "")?;
    engine.rig.write("../secret.txt", "secret")?;
    engine.rig.write("assets/a.txt", "a")?;
    for (name, destination) in [
        ("out", "../.."),
        ("new", "../../new.txt"),
        ("loop", "loop"),
        ("config", "../mortise.toml"),
        ("b.txt", "a.txt"),
    ] {
        std::os::unix::fs::symlink(destination, engine.rig.project().join("assets").join(name))?;
    }
    assert_eq!(engine.act("read", "assets/b.txt", "")?, "a");
    for path in ["assets/out/secret.txt", "assets/none/../out/secret.txt", "assets/loop"] {
        denied(engine.act("read", path, ""), path);
    }
    ["assets/new", "assets/config"].into_iter().for_each(|path| denied(engine.act("write", path, ""), path));
    Ok(())
}

#[test]
fn the_per_user_folder_is_closed_even_inside_the_assets() -> Result<()> {
    let engine = Engine::start(Placement::Component, "")?;
    let (project, bundle) = (engine.rig.project().to_owned(), mortise_testing::bundle());
    let lock = engine.wanted.lock(&bundle)?;
    let kernel =
        Kernel::start(&lock, &Locations { home: project.join("assets/me"), project, bundle }, &Options::default())?;
    let changeling = kernel.import_all::<Command>()?.of(CHANGELING)?;
    for verb in ["read", "write"] {
        denied(changeling.run("", &json!({ "verb": verb, "what": "assets/me/trust.toml" }).to_string()), verb);
    }
    Ok(())
}

#[test]
fn the_limits_hold_through_assets_and_their_cache() -> Result<()> {
    let engine = Engine::start_with(core_modules().modules(&["mortise/gltf"]), Placement::Component, IMPORTER)?;
    let (assets, mut data) = (engine.rig.import::<Assets>()?, Vec::<u8>::new());
    let model = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "../../points.bin", "byteLength": 36 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "nodes": [{ "mesh": 0 }],
        "scenes": [{ "nodes": [0] }],
    });
    engine.rig.write("assets/a.gltf", model.to_string())?;
    engine
        .rig
        .write("../points.bin", [0.0_f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes).concat())?;
    assets.load("assets/a.gltf", &mut data)?;
    assert!(engine.act("load", "assets/a.gltf", "").unwrap_err().message.contains("is sandboxed"));

    engine.rig.write("assets/a.note", "see ../points.bin")?;
    denied(assets.load("assets/a.note", &mut data), "a sandboxed importer's side file");
    engine.rig.write("../secret.note", "secret")?;
    denied(assets.load("../secret.note", &mut data), "a path from a record");
    engine.rig.import::<Scenes>()?.facts("../secret.note").map(drop)
}

#[test]
fn a_posted_command_lends_its_poster_nothing() -> Result<()> {
    let engine = Engine::start(Placement::Component, "")?;
    let (commands, outside) = (engine.rig.import::<Commands>()?, "../out.scene.json");
    assert_eq!(relay(&engine, "changeling.do", json!({ "verb": "hooks" }))?, json!([]));
    assert!(relay(&engine, "play.start", json!({})).unwrap_err().message.contains("uses `mortise:clock`"));
    relay(&engine, "scene.save-as", json!({ "path": SCENE }))?;
    denied(relay(&engine, "scene.save-as", json!({ "path": outside })), "save as");
    assert!(!engine.rig.project().join(outside).exists());

    // The user's own commands are not held back, even in the same frame.
    let theirs = engine.act("post", "scene.save-as", &json!({ "path": outside }).to_string())?.as_u64().unwrap();
    let ours = commands.post_with("scene.save-as", &json!({ "path": outside }))?;
    engine.answer(ours)?;
    denied(commands.outcome(theirs), "beside the user's");
    denied(relay(&engine, "scene.save", json!({})), "save to the user's path");
    denied(relay(&engine, "scene.open", json!({ "path": outside })), "open");
    denied(engine.act("outcome", &ours.to_string(), ""), "another's answer");
    denied(engine.act("take", "", ""), "the queue");
    engine.rig.import::<Files>()?.write("../after.txt", b"")
}

#[test]
fn a_queued_command_keeps_its_limits_over_a_reload_of_the_queue() -> Result<()> {
    let mut engine = Engine::start(Placement::Component, "")?;
    engine.open(&scene(json!({})))?;
    let ticket = engine.act("post", "scene.save-as", r#"{"path": "../out.scene.json"}"#)?.as_u64().unwrap();
    engine.restart("mortise/commands")?;
    denied(engine.answer(ticket), "save as");
    Ok(())
}
