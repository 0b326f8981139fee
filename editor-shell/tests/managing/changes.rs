//! `add`, `remove`, `update`, `rollback` and their kin, and what they do to the project's files.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::{LOCK, PROJECT, Studio, TOML, needs};

fn with_weather() -> Studio {
    let studio = Studio::new();
    studio.publish("acme/noise 1.0.0", "description = \"Perlin noise\"");
    studio.publish("acme/weather 1.2.0", &needs("acme/noise", "1"));
    studio
}

#[test]
fn a_module_is_found_previewed_added_explained_and_removed() {
    let studio = with_weather();
    let (before, found) = (studio.files(), studio.json("search PERLIN"));
    assert_eq!(
        (found.as_array().unwrap().len(), &found[0]["name"], &found[0]["registry"]),
        (1, &json!("acme/noise"), &json!("studio"))
    );
    assert_eq!(studio.json("add acme/weather --dry-run")["added"], json!(["acme/noise 1.0.0", "acme/weather 1.2.0"]));
    studio.refuses("add acme/weather --locked", &["--locked"]);
    assert_eq!(studio.files(), before);

    assert!(studio.run("add acme/weather").starts_with("+ acme/noise 1.0.0\n+ acme/weather 1.2.0\n"));
    assert_eq!(studio.read(TOML), format!("{PROJECT}\"acme/weather\" = \"1.2\"\n"));
    assert_eq!(studio.json("add acme/weather")["changed"], false);
    let chain = "the project needs `acme/weather` ^1.2, which needs `acme/noise` ^1";
    assert_eq!(studio.run("why acme/noise"), format!("acme/noise 1.0.0\n  {chain}\n"));
    assert_eq!(studio.json("modules")[0]["location"], "../registry");

    studio.refuses("remove acme/noise", &[chain]);
    studio.refuses("remove acme/wether", &["did you mean `acme/weather`"]);
    studio.refuses("add acme/rain", &["`acme/rain`", "not in the registry `studio`"]);
    studio.refuses("add acme/weather@3", &["there is only 1.2.0"]);
    studio.refuses("add Weather", &["not a module name"]);
    studio.run("remove acme/weather");
    assert_eq!(studio.files(), before);
}

#[test]
fn comments_order_and_line_endings_are_kept() {
    let studio = with_weather();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    studio.write(TOML, &windows(PROJECT));
    studio.run("add mortise/world --optional");
    let optional = PROJECT.replace(r#"world" = "0.1""#, r#"world" = { version = "0.1", optional = true }"#);
    assert_eq!(studio.read(TOML), windows(&optional));
    studio.run("remove mortise/world");
    let without = PROJECT.replace("\"mortise/world\" = \"0.1\"     # needed by everything\n", "");
    assert_eq!(studio.read(TOML), windows(&without));

    studio.run("modules set mortise/document depth -2.5");
    studio.run("modules set mortise/document title It's");
    let settings = "\n[settings.\"mortise/document\"]\ndepth = -2.5\ntitle = \"It's\"\n";
    assert_eq!(studio.read(TOML), windows(&(without.clone() + settings)));
    assert!(studio.read(LOCK).contains("depth = -2.5"));
    studio.run("modules set mortise/document depth");
    studio.run("modules set mortise/document title");
    assert_eq!(studio.read(TOML), windows(&without));
}

#[test]
fn changes_are_rolled_back_in_turn_around_edits_by_hand() {
    let studio = with_weather();
    studio.refuses("rollback", &["no change to roll back"]);
    let empty = studio.files();
    studio.run("add acme/weather");
    let added = studio.files();
    studio.publish("acme/weather 1.3.0", "");
    studio.run("update");
    assert_eq!(studio.locked(), "acme/weather 1.3.0");
    assert_eq!(studio.json("rollback --dry-run")["undone"], "update");
    studio.run("rollback");
    assert_eq!(studio.files(), added);

    studio.edit(TOML, "Our game", "Our great game");
    studio.run("rollback");
    assert_eq!(studio.files(), [empty[0].replace("Our game", "Our great game"), empty[1].clone()]);
    studio.refuses("rollback", &["no change to roll back"]);
}

#[test]
fn a_change_that_is_cut_short_is_finished_or_dropped() {
    let studio = with_weather();
    studio.run("add acme/noise");
    let before = studio.files();
    studio.publish("acme/noise 1.1.0", "");
    studio.run("add acme/noise@1.1");
    let after = studio.files();
    // A fresh resolution would now end elsewhere.
    studio.publish("acme/noise 1.2.0", "");
    let history: Value = serde_json::from_str(&studio.read("game/.mortise/changes.json")).unwrap();
    let journal = json!({ "change": history[1], "history": history }).to_string();

    // What is on disk after each step of writing, and what has to come of it.
    for (toml, lock, expected) in [(&before, &before, &before), (&after, &before, &after), (&after, &after, &after)] {
        studio.write("game/.mortise/pending-change.json", &journal);
        studio.write(TOML, &toml[0]);
        studio.write(LOCK, &lock[1]);
        studio.run("modules --locked");
        assert_eq!(&studio.files(), expected);
        assert!(!studio.path("game/.mortise/pending-change.json").exists());
    }
}

#[test]
fn commands_at_once_lose_no_change() {
    let studio = Studio::new();
    let names = ["acme/a", "acme/b", "acme/c", "acme/d"];
    names.iter().for_each(|name| studio.publish(&format!("{name} 1.0.0"), ""));
    let children = names.map(|name| {
        studio.command(&format!("add {name}")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    });
    assert_eq!(children.map(|mut child| child.wait().unwrap().success()), [true; 4]);
    assert_eq!(studio.locked(), "acme/a 1.0.0, acme/b 1.0.0, acme/c 1.0.0, acme/d 1.0.0");
    studio.run("sync --locked");
}

#[test]
fn cleaning_keeps_what_any_known_project_pins() {
    let studio = with_weather();
    studio.run("add acme/weather");
    studio.publish("acme/weather 1.3.0", &needs("acme/noise", "1"));
    studio.run("update");
    studio.write("home/cache/components/old", "compiled");
    studio.write("home/cache/registries/kept", "for use offline");
    assert_eq!((studio.json("clean --dry-run")["removed"].as_array().unwrap().len(), studio.stored()), (2, 3));

    assert!(studio.command("clean").current_dir(studio.path("")).output().unwrap().status.success());
    assert_eq!((studio.stored(), fs::read_dir(studio.path("home/cache")).unwrap().count()), (2, 1));
    studio.run("clean --all");
    assert_eq!((studio.stored(), fs::read_dir(studio.path("home/cache")).unwrap().count()), (0, 0));
    studio.run("sync --locked");
    assert_eq!(studio.stored(), 2);
}
