//! One lock on several machines.

use std::fs;

use mortise_manifest::{BundleIndex, NATIVE_TARGET};
use mortise_registry::{Bundle, Code, Package, Plan, Project, Store};
use serde_json::json;

use crate::{LOCK, Studio, TOML, code, native, needs};

const SCENE: &str = r#"{"format": 1, "name": "Empty", "entities": []}"#;
const BACKEND: &str = "[exports]\n\"mortise:physics-backend\" = \"1.0\"";

#[test]
fn a_fresh_clone_fetches_its_pins_and_later_starts_read_no_registry() {
    let studio = Studio::new();
    studio.publish("acme/fog 1.0.0", "");
    studio.run("add acme/fog");
    studio.run("add mortise/game");
    studio.run("add mortise/scenes");
    studio.write("game/empty.scene.json", SCENE);
    studio.publish("acme/fog 1.1.0", "");
    let files = studio.files();
    studio.delete("home");
    studio.delete("game/.mortise");
    let play = "run empty.scene.json --headless --ticks 1";
    assert!(studio.json(play)["modules"].as_array().unwrap().contains(&json!("acme/fog")));

    studio.delete("registry");
    studio.run(&format!("{play} --locked --offline"));
    let (project, bundle) =
        (Project::read(&studio.path("game")).unwrap(), Bundle::open(&mortise_testing::bundle()).unwrap());
    assert!(!Plan::new(&project, &bundle, &Store::new(studio.path("home/store"))).unwrap().resolved);
    assert_eq!(studio.files(), files);
    studio.edit(TOML, "\"acme/fog\"", "# \"acme/fog\"");
    studio.refuses(&format!("{play} --locked"), &["mortise.lock would have to change"]);
    studio.refuses(". --locked", &["mortise.lock would have to change"]);
}

#[test]
fn offline_nothing_is_asked_of_a_server() {
    let studio = Studio::new();
    studio.publish("acme/fog 1.0.0", "");
    studio.run("add acme/fog");
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    studio.edit(TOML, "../registry", &format!("http://{}", server.local_addr().unwrap()));
    studio.run("sync");
    studio.refuses("update --offline", &["offline"]);
    studio.delete("home");
    studio.refuses("sync --offline", &["offline"]);
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());
}

#[test]
fn the_lock_is_the_same_after_a_move_and_with_a_bundle_built_elsewhere() {
    let studio = Studio::new();
    let targets = [native(), code("aarch64-apple-darwin"), code("x86_64-pc-windows-msvc")];
    let targets: Vec<_> = targets
        .into_iter()
        .enumerate()
        .filter(|(at, it)| *at == 0 || it.target != NATIVE_TARGET)
        .map(|(_, it)| it)
        .collect();
    studio.publish_with("acme/bouncy 1.0.0", BACKEND, &targets, "registry", 1);
    studio.source("game/fog", "acme/fog 1.0.0", "");
    studio.run("add acme/bouncy");
    studio.run("add ./fog");
    let lock = studio.read(LOCK);
    assert!(!lock.contains(NATIVE_TARGET) && !lock.contains(studio.path("").to_str().unwrap()));
    let hash = Plan::parse_lock(&lock).unwrap().modules[0].source.hash().unwrap().to_owned();
    let pinned = Store::new(studio.path("home/store")).get(&hash).unwrap().unwrap();
    assert_eq!(pinned.manifest.artifacts.len(), targets.len(), "the pin covers every system's artifact");
    pinned.verify().unwrap();

    let elsewhere = Studio::new();
    for folder in ["game", "registry"] {
        elsewhere.delete(folder);
        fs::rename(studio.path(folder), elsewhere.path(folder)).unwrap();
    }
    let rebuilt = ["mortise/world", "mortise/document"].map(|name| {
        let name = name.parse().unwrap();
        let text =
            fs::read_to_string(BundleIndex::package_folder(&mortise_testing::bundle(), &name).join("module.toml"))
                .unwrap();
        elsewhere.write("source/module.toml", text.split("[artifacts").next().unwrap());
        let code = Code { bytes: b"from another compiler".into(), ..native() };
        Package::build(
            &elsewhere.path("source"),
            &[code],
            &BundleIndex::package_folder(&elsewhere.path("bundle"), &name),
        )
        .unwrap()
    });
    Bundle::write(&elsewhere.path("bundle"), &rebuilt).unwrap();
    for has_lock in [true, false] {
        if !has_lock {
            fs::remove_file(elsewhere.path(LOCK)).unwrap();
        }
        let output = elsewhere.command("sync").env("MORTISE_BUNDLE", elsewhere.path("bundle")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_eq!(elsewhere.read(LOCK), lock);
    }
}

#[test]
fn a_teammate_with_another_mortise_is_told_which_to_install() {
    let studio = Studio::new();
    let ours = studio.read(LOCK);
    studio.edit(LOCK, "0.1.0", "0.1.7");
    studio.refuses("sync", &["install Mortise 0.1.7", "mortise update"]);
    studio.run("update");
    assert_eq!(studio.read(LOCK), ours);
    studio.edit(TOML, "mortise = \"0.1\"", "mortise = \"0.9\"");
    studio.refuses("update", &["install Mortise ^0.9"]);
}

#[test]
fn a_pin_that_cannot_run_here_is_not_downloaded_and_does_not_move() {
    let studio = Studio::new();
    studio.publish("acme/noise 1.0.0", "");
    studio.publish_with(
        "acme/bouncy 1.0.0",
        &format!("{}\n{BACKEND}", needs("acme/noise", "1")),
        &[native()],
        "registry",
        1,
    );
    studio.run("add acme/bouncy");
    studio.delete("home");
    studio.edit("registry/index/acme/bouncy.json", NATIVE_TARGET, "sparc-sun-solaris");
    studio.refuses("sync", &["the pinned 1.0.0 has no build for"]);
    assert_eq!(studio.stored(), 0);
}

#[test]
fn an_optional_module_that_cannot_be_fetched_stays_in_the_lock_with_its_dependencies() {
    let studio = Studio::new();
    studio.publish("acme/noise 1.0.0", "");
    studio.publish("acme/fog 1.0.0", &needs("acme/noise", "1"));
    studio.run("add acme/fog --optional");
    studio.delete("home");
    studio.delete("registry");
    studio.run("sync --locked");
    studio.refuses("add acme/rain --optional", &["acme/rain"]);
}

#[test]
fn a_local_override_runs_but_never_reaches_the_lock() {
    let studio = Studio::new();
    studio.publish("acme/noise 1.0.0", "");
    studio.publish("acme/fog 1.0.0", "");
    studio.run("add acme/fog");
    let files = studio.files();
    studio.source("fog", "acme/fog 2.0.0-dev", &needs("acme/noise", "1"));
    studio.write("game/mortise.local.toml", "[modules]\n\"acme/fog\" = { path = \"../fog\" }");
    studio.run("sync --locked");
    let listed = studio.json("modules");
    assert_eq!(
        json!([listed[0]["version"], listed[0]["overridden"], listed[1]["name"]]),
        json!(["2.0.0-dev", true, "acme/noise"])
    );
    assert_eq!(studio.files(), files);

    studio.publish("acme/fog 1.1.0", "");
    studio.run("update");
    assert_eq!(studio.locked(), "acme/fog 1.1.0");
    studio.write("game/mortise.local.toml", "[slots]");
    studio.refuses("sync", &["mortise.local.toml: line 1"]);
}
