//! Where a name comes from: registries, folders and git.

use std::fs::File;
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::{LOCK, Studio, TOML, needs};

#[test]
fn each_name_is_bound_to_one_registry() {
    let studio = Studio::new();
    studio.publish("acme/fog 1.0.0", &needs("other/noise", "1"));
    studio.publish("other/noise 1.9.0", "");
    studio.publish_with("other/noise 1.0.0", "", &[], "second", 2);
    studio.publish_with("acme/fog 1.9.0", "", &[], "second", 2);
    studio.run("add other/noise --registry ../second");
    assert!(studio.read(TOML).contains(r#"other = { address = "../second", publishers = ["other"] }"#));
    studio.run("add acme/fog");
    studio.run("update");
    assert_eq!(studio.locked(), "acme/fog 1.0.0, other/noise 1.0.0");
    assert_eq!(studio.json("search acme/fog").as_array().unwrap().len(), 1);

    studio.refuses("modules registry third ../second", &["could come from the registry `studio` or from `third`"]);
    studio.refuses("modules registry third ../second --publisher other", &["both claim `other`"]);
    studio.refuses("modules registry third ../second --publisher mortise", &["built-in"]);
    studio.refuses("modules registry third ../nowhere", &["no folder"]);
    studio.refuses("add acme/fog --registry nowhere", &["neither a folder nor a name"]);
}

#[test]
fn a_built_in_name_comes_from_a_registry_only_by_its_own_entry() {
    let studio = Studio::new();
    studio.publish("mortise/world 0.1.9", "");
    studio.publish("mortise/extra 0.1.0", "");
    studio.publish("acme/fog 1.0.0", &needs("mortise/extra", "0.1"));
    assert_eq!(studio.json("update")["changed"], false);
    studio.refuses("add acme/fog", &["`mortise/extra` ^0.1, but there is no such module"]);
    assert_eq!(studio.json("add mortise/world --registry studio")["added"], json!(["mortise/world 0.1.9"]));
    assert!(studio.read(TOML).contains(r#""mortise/world" = { version = "0.1", registry = "studio" }     # needed"#));
}

fn commit(studio: &Studio) {
    for line in [
        "init -q -b main",
        "add .",
        "-c user.name=Test -c user.email=test@example.com -c commit.gpgsign=false commit -q -m Change",
    ] {
        assert!(
            Command::new("git").args(line.split(' ')).current_dir(studio.path("repo")).status().expect("git").success()
        );
    }
}

#[test]
fn a_git_module_is_pinned_to_its_commit() {
    let studio = Studio::new();
    studio.source("repo/fog", "acme/fog 1.0.0", "");
    commit(&studio);
    studio.refuses("add acme/fog --git ../repo --folder ../fog", &["inside the repository"]);
    studio.run("add acme/fog --git ../repo --rev main --folder fog");
    assert!(studio.read(TOML).ends_with("\"acme/fog\" = { git = \"../repo\", rev = \"main\", folder = \"fog\" }\n"));
    studio.source("repo/fog", "acme/fog 1.1.0", "");
    commit(&studio);
    studio.delete("home");
    studio.run("sync --locked");
    assert_eq!(studio.locked(), "acme/fog 1.0.0");
    studio.run("update acme/fog");
    assert_eq!(studio.locked(), "acme/fog 1.1.0");

    studio.source("repo/fog", "acme/fog 1.2.0", "[exports]\n\"mortise:panel\" = \"1.0\"");
    commit(&studio);
    studio.refuses("update", &["runs its build scripts", "--trust acme/fog"]);
    // Trusted, it gets as far as the builder.
    studio.refuses("update --trust acme/fog", &["cannot build `acme/fog`", "holds no code"]);
}

#[test]
fn sync_builds_a_path_module_whose_source_changed() {
    let studio = Studio::new();
    studio.source("fog", "acme/fog 1.0.0", "");
    assert!(studio.command("module build").current_dir(studio.path("fog")).output().unwrap().status.success());
    studio.run("add ../fog");
    assert!(studio.read(TOML).ends_with("\"acme/fog\" = { path = \"../fog\" }\n"));
    assert_eq!(studio.json("sync")["built"], json!([]));

    studio.source("fog", "acme/fog 1.1.0", "");
    let built = File::options().write(true).open(studio.path("fog/.mortise/package/module.toml")).unwrap();
    built.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    assert_eq!(studio.json("sync --dry-run")["built"], json!(["acme/fog"]));
    assert_eq!(studio.json("sync")["added"], json!(["acme/fog 1.1.0"]));
    assert_eq!(studio.json("sync")["built"], json!([]));
}

#[test]
fn only_full_trust_in_its_folder_lets_a_module_be_built() {
    let studio = Studio::new();
    studio.source("game/fog", "acme/fog 1.0.0", "[exports]\n\"mortise:panel\" = \"1.0\"");
    studio.refuses("add --path fog", &["runs its build scripts"]);
    studio.edit(TOML, "[modules]\n", "[modules]\n\"acme/fog\" = { path = \"fog\" }\n");
    studio.run("trust grant acme/fog");
    studio.refuses("sync", &["runs its build scripts"]);
    studio.run("trust grant acme/fog --folder");
    studio.refuses("sync", &["cannot build `acme/fog`"]);
    assert!(!studio.read(LOCK).contains("acme/fog"));
}
