//! Which releases are chosen, which are refused, and what is read to decide.

use std::fs;

use mortise_registry::PublisherKey;

use crate::{LOCK, Studio, TOML, code, native, needs};

const BACKEND: &str = "[exports]\n\"mortise:physics-backend\" = \"1.0\"";

#[test]
fn pins_move_only_when_asked_or_forced() {
    let studio = Studio::new();
    studio.publish("acme/noise 1.0.0", "");
    studio.publish("acme/weather 1.0.0", &needs("acme/noise", "1"));
    studio.run("add acme/weather");
    studio.publish("acme/noise 1.1.0", "");
    studio.publish("acme/weather 1.1.0", &needs("acme/noise", "1"));
    studio.publish("acme/fog 1.0.0", &needs("acme/noise", "1"));
    studio.publish("acme/fog 1.1.0", &needs("acme/noise", "1.1"));
    studio.run("sync");
    studio.run("add acme/fog");
    assert_eq!(studio.locked(), "acme/fog 1.0.0, acme/noise 1.0.0, acme/weather 1.0.0");
    studio.run("update acme/fog");
    assert_eq!(studio.locked(), "acme/fog 1.1.0, acme/noise 1.1.0, acme/weather 1.0.0");
    studio.run("update");
    assert_eq!(studio.locked(), "acme/fog 1.1.0, acme/noise 1.1.0, acme/weather 1.1.0");
}

#[test]
fn a_yanked_release_stays_pinned_but_is_not_chosen() {
    let studio = Studio::new();
    studio.publish("acme/fog 1.0.0", "");
    studio.publish("acme/fog 1.1.0", "");
    studio.run("add acme/fog@1");
    studio.registry("registry").set_yanked(&"acme/fog".parse().unwrap(), &"1.1.0".parse().unwrap(), true).unwrap();
    studio.delete("home");
    studio.run("sync --locked");
    assert_eq!(studio.locked(), "acme/fog 1.1.0");
    studio.run("update");
    assert_eq!(studio.locked(), "acme/fog 1.0.0");
    studio.refuses("add acme/fog@1.1", &["1.1.0 is yanked"]);
}

#[test]
fn another_key_has_to_be_accepted() {
    let studio = Studio::new();
    studio.publish("acme/fog 1.0.0", "");
    studio.run("add acme/fog");
    studio.publish_with("acme/fog 1.1.0", "", &[], "registry", 2);
    let [key, other] = [2, 3].map(|seed| PublisherKey::from_seed([seed; 32]).public());
    studio.refuses("update", &[&format!("--accept-key {key}")]);
    studio.refuses("add acme/fog@1.1", &["--accept-key"]);
    studio.refuses(&format!("update --accept-key {other}"), &["--accept-key"]);
    assert_eq!(studio.stored(), 1);
    studio.run(&format!("update acme/fog --accept-key {key}"));
    assert!(studio.read(LOCK).contains(&key));
}

#[test]
fn a_demand_for_another_backend_fails_and_names_both_chains() {
    let studio = Studio::new();
    studio.publish_with("acme/bouncy 1.0.0", BACKEND, &[native()], "registry", 1);
    studio.publish("acme/wheels 1.0.0", "[slots]\n\"mortise:physics-backend\" = \"acme/bouncy\"");
    studio.publish("acme/cars 2.0.0", &needs("acme/wheels", "1"));
    studio.run("add mortise/physics");
    studio.run("add mortise/physics-rapier");
    studio.run("modules slot mortise:physics-backend mortise/physics-rapier");
    let chains = "the project needs `acme/cars`\n  \
        the project picks `mortise/physics-rapier` as the provider of `mortise:physics-backend`\n  \
        `acme/cars` 2.0.0 needs `acme/wheels` ^1\n  \
        `acme/wheels` 1.0.0 picks `acme/bouncy` as the provider of `mortise:physics-backend`";
    studio.refuses("add acme/cars", &[chains, "[slots]"]);
    assert_eq!(studio.stored(), 0);

    studio.run("rollback");
    assert_eq!(studio.json("add acme/cars")["slots"][0]["to"], "acme/bouncy");
    assert_eq!(studio.json("sync")["changed"], false);
}

#[test]
fn a_second_provider_leaves_the_first_in_use() {
    let studio = Studio::new();
    studio.publish_with("acme/bouncy 1.0.0", BACKEND, &[native()], "registry", 1);
    studio.run("add mortise/physics");
    studio.run("add mortise/physics-rapier");
    let before = studio.files();
    assert!(studio.run("add acme/bouncy").contains("may do anything that you can"));
    assert!(studio.read(TOML).ends_with("[slots]\n\"mortise:physics-backend\" = \"mortise/physics-rapier\"\n"));
    studio.refuses("modules slot mortise:physics-backend mortise/world", &["does not export it"]);
    studio.run("modules slot mortise:physics-backend acme/bouncy");
    studio.run("remove acme/bouncy");
    assert_eq!(studio.files(), before);
}

#[test]
fn what_cannot_run_here_is_refused_before_download() {
    let studio = Studio::new();
    for (name, lack, said) in [
        ("abi", (r#""abi": 1"#, r#""abi": 2"#), "1.0.0 was built for ABI 2, and this Mortise has ABI 1"),
        (
            "major",
            (r#""mortise:world": "1.0""#, r#""mortise:world": "9.0""#),
            "`mortise:world` 9.0, and this Mortise has 1.",
        ),
        ("minor", (r#""mortise:world": "1.0""#, r#""mortise:world": "1.99""#), "`mortise:world` 1.99"),
        (
            "novel",
            ("mortise:world", "mortise:teleport"),
            "`mortise:teleport` 1.0, and this Mortise has no such interface",
        ),
        ("later", ("^0.1", "^7"), "needs Mortise ^7, and this is 0.1"),
        ("foreign", (mortise_manifest::NATIVE_TARGET, "sparc-sun-solaris"), "only for sparc-sun-solaris"),
    ] {
        let manifest = format!("mortise = \"0.1\"\n[imports]\n\"mortise:world\" = \"1.0\"\n{BACKEND}");
        studio.publish_with(&format!("acme/{name} 1.0.0"), &manifest, &[native()], "registry", 1);
        studio.edit(&format!("registry/index/acme/{name}.json"), lack.0, lack.1);
        studio.refuses(&format!("add acme/{name}"), &[said]);
    }
    assert_eq!(studio.stored(), 0);

    studio.publish_with("acme/bouncy 1.0.0", BACKEND, &[native()], "registry", 1);
    studio.publish_with("acme/bouncy 1.1.0", BACKEND, &[code("sparc-sun-solaris")], "registry", 1);
    studio.run("add acme/bouncy");
    assert_eq!((studio.locked().as_str(), studio.stored()), ("acme/bouncy 1.0.0", 1));
}

#[test]
fn only_the_index_entries_that_are_needed_are_read() {
    let studio = Studio::new();
    for name in ["noise", "legacy", "unrelated", "pinned"] {
        studio.publish(&format!("acme/{name} 1.0.0"), "");
    }
    studio.publish("acme/fog 1.0.0", &needs("acme/legacy", "1"));
    studio.publish("acme/fog 1.1.0", &needs("acme/noise", "1"));
    studio.run("add acme/pinned");
    // Reading any of these would now fail the command.
    for file in ["index/acme/legacy.json", "index/acme/unrelated.json", "index/acme/pinned.json", "modules.json"] {
        fs::write(studio.path("registry").join(file), "{").unwrap();
    }
    studio.run("add acme/fog");
    assert_eq!(studio.locked(), "acme/fog 1.1.0, acme/noise 1.0.0, acme/pinned 1.0.0");
    studio.refuses("add acme/unrelated", &["unrelated.json"]);
}
