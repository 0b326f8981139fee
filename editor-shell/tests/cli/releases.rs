//! What was written against each release, and stored with it, still works. See docs/compatibility.md.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use mortise_manifest::Manifest;
use mortise_registry::archive::Entry;
use mortise_registry::publish::Contract;
use mortise_registry::{Bundle, Package};
use mortise_sdk::api::document::Document;
use mortise_testing::Rig;
use serde_json::{Value, json};

use crate::{Desk, checkout, text_of};

/// Where a contribution lists the things that others name.
const LISTS: [&str; 4] = ["arguments", "fields", "inputs", "settings"];

fn releases() -> Vec<PathBuf> {
    let all = Vec::from_iter(
        fs::read_dir(checkout("releases")).expect("a folder").map(|entry| entry.expect("an entry").path()),
    );
    assert!(!all.is_empty());
    all
}

/// The promises of a folder of WIT files, and the packages in it with their major versions.
fn contract(folder: &Path) -> (Contract, BTreeSet<String>) {
    let mut manifest = Manifest::parse("name = 'mortise/interfaces'\nversion = '1.0.0'").expect("a manifest");
    let files = Entry::all_below(folder).expect("a folder");
    manifest.files.extend(files.iter().map(|file| (file.name.clone(), String::new())));
    let name = |file: &Entry| Some(fs::read_to_string(&file.path).ok()?.split('.').next()?.to_owned());
    let package = Package { folder: folder.to_owned(), manifest, hash: String::new() };
    (Contract::of(&package).expect("WIT"), files.iter().filter_map(name).collect())
}

#[test]
fn every_released_interface_is_still_there_and_has_only_grown() {
    let (now, packages) = contract(&checkout("abi/wit"));
    for release in releases() {
        let (then, promised) = contract(&release.join("wit"));
        assert_eq!(Vec::from_iter(promised.difference(&packages)), [""; 0]);
        then.check_successor(&now).unwrap_or_else(|error| panic!("{error}"));
    }
}

/// A command's subcommands and flags, as its help lists them.
fn add_usage(desk: &Desk, words: &[&str], lines: &mut BTreeSet<String>) {
    let (help, name) =
        (desk.mortise(&[words, &["--help"]].concat()).success().stdout, [&["mortise"], words].concat().join(" "));
    let flags = help.lines().filter_map(|line| {
        line.split_whitespace().take(2).find(|word| word.starts_with("--") && line.trim_start().starts_with('-'))
    });
    lines.extend(flags.map(|flag| format!("{name} {flag}")));
    let commands =
        help.split_once("Commands:\n").map_or("", |(_, rest)| rest).lines().take_while(|line| !line.is_empty());
    for command in commands.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next()) {
        if command != "help" {
            add_usage(desk, &[words, &[command]].concat(), lines);
        }
    }
}

/// What scenes, scripts and other modules can name in a contribution, and the defaults that they rely on.
fn add_contribution(kind: &str, table: &Value, lines: &mut BTreeSet<String>) {
    lines.extend(table["extensions"].as_array().into_iter().flatten().map(|ending| format!("{kind} {ending}")));
    let Some(name) = table["name"].as_str() else { return };
    let items = Vec::from_iter(LISTS.iter().filter_map(|list| table[list].as_array()).flatten());
    for item in &items {
        let start = format!("{kind} {name} {}", item["name"].as_str().unwrap_or_default());
        lines.insert(format!("{start}: {} = {}", item["type"].as_str().unwrap_or_default(), item["default"]));
        lines.extend(item["options"].as_array().into_iter().flatten().map(|option| format!("{start} may be {option}")));
    }
    // A column's layout is fixed, and a command may not come to need more.
    let is_fixed = |item: &&&Value| {
        kind == "columns" || (kind == "commands" && item["default"].is_null() && item["optional"] != true)
    };
    let fixed = Vec::from_iter(items.iter().filter(is_fixed).filter_map(|item| item["name"].as_str()));
    lines.insert(format!("{kind} {name} ({})", fixed.join(", ")));
}

#[test]
fn every_released_command_flag_component_and_block_is_still_there() {
    let (desk, mut lines) = (Desk::new(), BTreeSet::new());
    add_usage(&desk, &[], &mut lines);
    // These two are left out where a machine cannot build them.
    let is_always_built =
        |package: &Package| !["mortise/physics-jolt", "mortise/gamepad"].contains(&&*package.manifest.name);
    for Package { manifest, .. } in
        Bundle::open(&mortise_testing::bundle()).unwrap().packages().unwrap().into_iter().filter(is_always_built)
    {
        lines.insert(format!("module {}", manifest.name));
        lines.extend(manifest.exports.keys().map(|name| format!("module {} exports {name}", manifest.name)));
        for (kind, tables) in &manifest.contributes {
            tables.iter().for_each(|table| add_contribution(kind, &json!(table), &mut lines));
        }
    }
    if let Some(file) = std::env::var_os("MORTISE_WRITE_NAMES") {
        fs::write(file, String::from_iter(lines.iter().map(|line| format!("{line}\n")))).unwrap();
    }
    for release in releases() {
        let promised = fs::read_to_string(release.join("names.txt")).unwrap();
        assert_eq!(Vec::from_iter(promised.lines().filter(|line| !lines.contains(*line))), [""; 0]);
    }
}

/// A release's project, registry and per-user folder. `update` moves the lock's built-in modules to this Mortise.
fn restored(release: &Path) -> Desk {
    let desk = Desk::new();
    desk.copy(&release.join("stored"), ".");
    desk.mortise_in("game", &["update"]).success();
    desk
}

/// Plays a second with the sampler, which finds two earlier visits in the player's save.
fn try_sampler(desk: &Desk, flags: &[&str]) {
    let mut shell = desk.shell("game", flags);
    assert_eq!(shell.run("sampler.visit faster=1"), json!({ "lifts": 1, "visits": 3, "ticks": 0, "is_number": true }));
    let height =
        shell.run("play.start\nwait seconds=1\nentity.pose id=Lift")["position"][1].as_f64().expect("a height");
    assert!((2.8..3.3).contains(&height), "{height}");
    assert_eq!(
        desk.mortise(&[&["info", "game/assets/sail.triangle", "--json"], flags].concat()).json()["triangles"],
        1
    );
}

/// Whether all that one value holds is in another.
fn holds(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => {
            part.iter().all(|(key, part)| whole.get(key).is_some_and(|whole| holds(whole, part)))
        }
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len() && whole.iter().zip(part).all(|(whole, part)| holds(whole, part))
        }
        _ => whole == part,
    }
}

#[test]
fn a_stored_project_opens_whole_with_the_package_and_the_save_of_its_day() {
    for release in releases() {
        let desk = restored(&release);
        assert_eq!(desk.mortise(&["check", "game", "--json"]).json()["problems"], json!([]));
        for scene in desk.files("game/assets").iter().filter(|name| name.ends_with(".scene.json")) {
            let stored = format!("game/assets/{scene}");
            desk.mortise(&["convert", &stored, "again.scene.json"]).success();
            assert!(holds(&desk.scene("again.scene.json"), &desk.scene(&stored)), "{scene}");
        }
        assert_eq!(
            desk.mortise(&["run", "game", "--headless", "--replay", "game/walk.json", "--json"]).json()["ticks"],
            30
        );
        try_sampler(&desk, &[]);
    }
}

#[test]
fn the_source_of_a_released_module_still_runs_natively_and_in_the_sandbox() {
    for (release, placement) in
        releases().iter().flat_map(|release| [(release.clone(), "native"), (release.clone(), "component")])
    {
        let (desk, version) = (restored(&release), release.file_name().unwrap().to_string_lossy());
        let source = checkout(&format!("sdk/fixtures/sampler-{version}"));
        desk.edit("game/mortise.toml", "\"fixture/sampler\" =", "#");
        desk.want(&format!("\"fixture/sampler\" = {{ path = {:?}, placement = \"{placement}\" }}", text_of(&source)));
        try_sampler(&desk, &["--trust-all"]);
    }
}

#[test]
fn a_stored_journal_is_recovered() {
    for release in releases() {
        let rig = Rig::new(&["mortise/document"]).unwrap();
        let (document, mut scene) = (rig.import::<Document>().unwrap(), Vec::<u8>::new());
        document.recover(&fs::read(release.join("journal")).unwrap()).and_then(|()| document.save(&mut scene)).unwrap();
        let expected: Value = serde_json::from_slice(&fs::read(release.join("recovered.scene.json")).unwrap()).unwrap();
        assert!(holds(&serde_json::from_slice(&scene).unwrap(), &expected));
    }
}
