//! `new`, `sync` and `modules`, and the lock as a project changes.

use std::fs;

use mortise_registry::{Bundle, Package, Plan, Project, Store};
use serde_json::json;

use crate::{Desk, checkout, ran};

#[test]
fn a_new_project_has_every_built_in_module_and_a_current_lock() {
    let desk = Desk::with_game();
    assert_eq!(
        Vec::from_iter(desk.files("game").into_iter().filter(|file| !file.starts_with(".git/"))),
        [
            ".gitattributes",
            ".gitignore",
            ".mortise/layout.json",
            "assets/main.scene.json",
            "mortise.lock",
            "mortise.toml"
        ]
    );
    let listed = desk.mortise_in("game/assets", &["modules", "--json"]).json();
    let names: Vec<_> = listed.as_array().unwrap().iter().map(|module| module["name"].as_str().unwrap()).collect();
    let bundle = Bundle::open(&mortise_testing::bundle()).unwrap();
    let others = ["mortise/blocks-vm", "mortise/physics-basic", "mortise/physics-jolt", "mortise/render-none"];
    assert_eq!(
        names,
        bundle
            .names()
            .map(|name| &**name)
            .filter(|name| name.starts_with("mortise/") && !others.contains(name))
            .collect::<Vec<_>>()
    );
    assert_eq!(desk.mortise_in("game", &["sync", "--json"]).json()["changed"], false);
    assert_eq!(desk.mortise(&["modules", "--json"]).json(), listed, "outside a project, the bundle is listed");
}

#[test]
fn new_replaces_nothing_and_takes_any_name() {
    let desk = Desk::new();
    let name = if cfg!(windows) { "Zoë's game #1" } else { r#"Zoë's "game" \ #1"# };
    desk.write(&format!("{name}/.gitignore"), "*.blend1");
    assert_eq!(desk.mortise(&["new", name, "--json"]).json()["name"], name);
    assert_eq!(desk.read(&format!("{name}/.gitignore")), "*.blend1\n.mortise/\nmortise.local.toml\n");
    assert_eq!(Project::read(&desk.path(name)).unwrap().name, name);

    desk.write("other/assets/main.scene.json", "mine");
    desk.mortise(&["new", "other"]).refused(&["assets/main.scene.json"]);
    desk.mortise(&["new", name]).refused(&["mortise.toml"]);
    assert_eq!((desk.files("other").len(), desk.read("other/assets/main.scene.json").as_str()), (1, "mine"));
}

#[test]
fn a_panel_taken_out_of_the_project_leaves_the_lock_at_the_next_start() {
    let desk = Desk::with_game();
    let whole = desk.read("game/mortise.lock");
    desk.edit("game/mortise.toml", "\"mortise/console\"", "# \"mortise/console\"");
    desk.mortise(&["info", "game/assets/main.scene.json"]).success();
    assert!(!desk.read("game/mortise.lock").contains("mortise/console"));

    desk.edit("game/mortise.toml", "# \"mortise/console\"", "\"mortise/console\"");
    let report = desk.mortise_in("game", &["sync", "--json"]).json();
    let changes = json!([report["changed"], report["added"], report["removed"]]);
    assert_eq!(changes, json!([true, ["mortise/console 0.1.0"], []]));
    assert_eq!(desk.read("game/mortise.lock"), whole);
}

#[test]
fn a_package_file_is_installed_and_runs_after_the_project_moves() {
    let desk = Desk::with_game();
    let spin = Package::open_path(&checkout("examples/modules/spin")).unwrap();
    spin.write_file(&desk.path("game/spin.zip")).unwrap();
    desk.want(r#""example/spin" = { file = "spin.zip" }"#);
    desk.edit("game/assets/main.scene.json", r#""camera": {}"#, r#""camera": {}, "spin": {}"#);
    let play = |project| desk.mortise(&["run", project, "--headless", "--ticks", "3", "--json", "--trust-all"]).json();
    let first = play("game");
    assert!(ran(&first, "example/spin") && desk.path("home/store").join(&spin.hash).is_dir());

    let lock = desk.read("game/mortise.lock");
    fs::rename(desk.path("game"), desk.path("moved")).unwrap();
    fs::remove_dir_all(desk.path("home")).unwrap();
    assert_eq!(play("moved")["state_hash"], first["state_hash"]);
    assert_eq!(desk.read("moved/mortise.lock"), lock);
}

#[test]
fn the_example_projects_have_current_locks() {
    let desk = Desk::new();
    let examples = fs::read_dir(checkout("examples")).unwrap().map(|entry| entry.unwrap().path());
    let projects: Vec<_> = examples.filter(|folder| folder.join("mortise.toml").is_file()).collect();
    assert!(!projects.is_empty());
    for folder in projects {
        let (project, bundle) = (Project::read(&folder).unwrap(), Bundle::open(&mortise_testing::bundle()).unwrap());
        let plan = Plan::new(&project, &bundle, &Store::new(desk.path("store"))).unwrap();
        assert!(!plan.changed, "run `mortise sync` in {}", folder.display());
    }
}

#[test]
fn the_first_user_of_a_slot_brings_its_usual_provider() {
    let desk = Desk::new();
    desk.mortise(&["new", "game", "--template", "empty"]).success();
    let added = |module| desk.mortise_in("game", &["add", module, "--json"]).json()["added"].to_string();
    assert!(added("mortise/block-canvas").contains("mortise/blocks-jit"));
    assert!(added("mortise/physics-basic").contains("mortise/physics-basic"));
    assert!(!added("mortise/character").contains("rapier"));
}
