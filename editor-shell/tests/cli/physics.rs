//! Choosing, checking and comparing physics backends.

use std::collections::BTreeSet;

use mortise_testing::is_bundled;
use serde_json::{Value, json};

use crate::{Desk, checkout};

const RAPIER: &str = "mortise/physics-rapier";
const JOLT: &str = "mortise/physics-jolt";
const BASIC: &str = "mortise/physics-basic";
const COURSE: &str = "game/recordings/course.json";

fn playground() -> Desk {
    let desk = Desk::new();
    desk.copy(&checkout("examples/playground"), "game");
    desk
}

fn hash(desk: &Desk, more: &[&str]) -> String {
    desk.mortise(&[&["run", "game", "--headless", "--json"], more].concat()).json()["state_hash"].to_string()
}

#[test]
fn each_backend_repeats_its_own_state() {
    let (desk, mut hashes) = (playground(), BTreeSet::new());
    for backend in [RAPIER, JOLT, BASIC].into_iter().filter(|backend| is_bundled(backend)) {
        let [first, second] = [(); 2].map(|()| hash(&desk, &["--ticks", "600", "--use", backend]));
        assert!(first == second && hashes.insert(first), "{backend}");
    }
}

#[test]
fn one_line_changes_the_backend() {
    let desk = playground();
    let used = hash(&desk, &["--ticks", "30", "--use", BASIC]);
    desk.edit("game/mortise.toml", RAPIER, BASIC);
    assert_eq!(hash(&desk, &["--ticks", "30"]), used);
}

#[test]
fn a_replay_ends_with_its_recording_and_can_be_recorded_again() {
    let desk = playground();
    let replayed = hash(&desk, &["--replay", COURSE, "--ticks", "120", "--record", "start.json"]);
    assert_eq!(hash(&desk, &["--replay", "start.json"]), replayed);
    assert_ne!(hash(&desk, &["--ticks", "120"]), replayed);
    desk.mortise(&["run", "game", "--headless", "--replay", "absent.json"]).refused(&["absent.json"]);
}

#[test]
fn check_lists_what_a_backend_lacks() {
    let desk = playground();
    for backend in [RAPIER, JOLT].into_iter().filter(|backend| is_bundled(backend)) {
        assert_eq!(
            desk.mortise(&["check", "game", "--use", backend]).success().stdout,
            "Checked 1 scene: 0 problems\n"
        );
    }
    let outcome = desk.mortise(&["check", "game", "--use", BASIC, "--json"]);
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let lacks = |name: &str, capability: &str| {
        let says = |problem: &Value| {
            problem["message"].as_str().is_some_and(|it| it.contains(&format!("needs `{capability}`")))
        };
        report["problems"].as_array().unwrap().iter().any(|problem| problem["name"] == name && says(problem))
    };
    assert!(
        outcome.code == Some(1) && lacks("Door", "joints") && lacks("Goal", "queries") && lacks("Player", "queries"),
        "{report:#}"
    );
}

#[test]
fn check_names_each_scenes_faults() {
    let desk = Desk::with_game();
    let entity = |id: &str, components| json!({ "id": id, "name": id.to_uppercase(), "components": components });
    let entities = [
        entity("a", json!({ "transform": { "scale": [1, 0, 1] }, "collider": {} })),
        entity("b", json!({ "collider": {}, "body": {}, "joint": { "other": "gone" } })),
        entity("c", json!({ "model": { "source": "assets/absent.glb" } })),
        entity("d", json!({ "collider": {}, "body": { "mass": -1 } })),
    ];
    desk.write("game/assets/faulty.scene.json", json!({ "format": 1, "entities": entities }).to_string());
    desk.write("game/assets/torn.scene.json", "{\"format\": 1,");
    let outcome = desk.mortise(&["check", "game"]);
    for words in [
        "`A` (a): its collider's `size`",
        "`B` (b): the `other`",
        "`C` (c): the `source`",
        "`mass`",
        "torn.scene.json",
        "3 scenes: 5 problems",
    ] {
        assert!(outcome.code == Some(1) && outcome.stdout.contains(words), "no `{words}` in {}", outcome.stdout);
    }
}

#[test]
fn compare_tells_where_two_backends_part() {
    let desk = playground();
    let compare = |other| {
        desk.mortise(&["compare", "game", RAPIER, other, "--replay", COURSE, "--ticks", "200", "--json"]).json()
    };
    let same = compare(RAPIER);
    assert!(
        same["parted"] == 0 && same["differing_events"] == 0 && same["step_ms"][1]["median"].as_f64() > Some(0.0),
        "{same:#}"
    );
    let apart = compare(BASIC);
    assert!(apart["parted"].as_u64() > Some(250) && apart["first_parted"][0]["tick"].as_u64() < Some(10), "{apart:#}");
    assert!(
        apart["first_differing_events"][0]["kind"] == "contact-begin"
            && apart["first_differing_events"][0]["ticks"][1].is_null()
    );
    desk.mortise(&["compare", "game", RAPIER, "mortise/water"]).refused(&["not a physics backend"]);
}
