//! The commands, with a folder as the registry.

use std::fs;

use crate::{Desk, fails, releases, succeeds};

#[test]
fn a_new_module_is_built_published_and_yanked() {
    let desk = Desk::new();
    succeeds(&mut desk.mortise(&["module", "new", "tool", "--template", "data", "--name", "acme/tool"]));
    let publishing = || desk.mortise(&["module", "publish", "tool", "--to", "our modules"]);
    let published = succeeds(&mut publishing());
    assert_eq!(published["key"], succeeds(&mut desk.mortise(&["module", "key"]))["key"]);
    assert_eq!(published["hash"], succeeds(&mut desk.mortise(&["module", "build", "tool"]))["hash"]);
    fails(&mut publishing(), &["published already", "raise `version`"]);

    let registry = desk.registry("our modules", "");
    assert_eq!(published["hash"], desk.fetch(&registry, &releases(&registry)[0]).hash);
    let yank = ["module", "yank", "acme/tool", "0.1.0", "--from", "our modules"];
    succeeds(&mut desk.mortise(&yank));
    assert!(releases(&registry)[0].yanked);
    succeeds(desk.mortise(&yank).arg("--undo"));
    assert!(!releases(&registry)[0].yanked);
}

#[test]
fn a_registry_goes_by_the_projects_name_for_it_and_a_host_is_not_made_a_folder() {
    let desk = Desk::new();
    desk.write(
        "mortise.toml",
        "[project]\nname = \"Game\"\nmortise = \"*\"\n[registries]\nstudio = \"shared/modules\"\n",
    );
    desk.built("tool", "1.0.0", "component");
    succeeds(desk.publishing(".", "studio").current_dir(desk.path("tool")));
    assert_eq!(releases(&desk.registry("shared/modules", "")).len(), 1);
    fails(&mut desk.publishing("tool", "127.0.0.1:1/studio"), &["put `oci://` in front"]);
}

#[test]
fn folders_and_files_from_other_machines_are_merged() {
    let desk = Desk::new();
    desk.built("linux", "1.0.0", "x86_64-unknown-linux-gnu");
    desk.built("any", "1.0.0", "component").write_file(&desk.path("any.zip")).unwrap();
    fails(&mut desk.publishing("nowhere", "registry"), &["nowhere", "mortise module build"]);
    let published = succeeds(desk.publishing("linux", "registry").args(["--built", "any.zip"]));
    assert_eq!(published["targets"], serde_json::json!(["component", "x86_64-unknown-linux-gnu"]));
}

#[test]
fn the_key_is_private_and_serves_another_machine_through_the_environment() {
    let desk = Desk::new();
    for version in ["1.0.0", "1.1.0", "1.2.0"] {
        desk.built(version, version, "component");
    }
    let key = succeeds(&mut desk.publishing("1.0.0", "registry"))["key"].clone();
    let file = desk.path("home/keys/publisher.key");
    let secret = fs::read_to_string(&file).unwrap();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o077, 0);
    fs::remove_dir_all(desk.path("home")).unwrap();

    let with_key = |text: &str| {
        let mut command = desk.publishing("1.1.0", "registry");
        command.env("MORTISE_SIGNING_KEY", text);
        command
    };
    let cut_short = &secret[..secret.len() - 4];
    assert!(!fails(&mut with_key(cut_short), &["MORTISE_SIGNING_KEY", "not a secret key"]).contains(cut_short));
    fails(&mut with_key(""), &["not a secret key"]);
    assert_eq!(succeeds(&mut with_key(&secret))["key"], key);
    assert!(!file.exists());

    fails(&mut desk.publishing("1.2.0", "registry"), &["was signed by the key", "--new-key"]);
    assert_ne!(succeeds(desk.publishing("1.2.0", "registry").arg("--new-key"))["key"], key);
}
