//! Code from outside the bundle runs only once it is trusted.

use std::fs;

use mortise_manifest::{COMPONENT_TARGET, Manifest, NATIVE_TARGET};
use mortise_registry::Package;

use crate::{Desk, MORTISE, Outcome, checkout, ran};

const RUN: [&str; 6] = ["run", ".", "--headless", "--ticks", "2", "--json"];
const NOT_TRUSTED: &str = "`example/spin` is not trusted";

impl Desk {
    /// Makes a project whose scene uses the spin module, which it takes from `entry`.
    fn spinning(&self, project: &str, entry: &str) {
        self.mortise(&["new", project]).success();
        self.edit(
            &format!("{project}/mortise.toml"),
            "[modules]\n",
            &format!("[modules]\n\"example/spin\" = {entry}\n"),
        );
        self.edit(&format!("{project}/assets/main.scene.json"), r#""camera": {}"#, r#""camera": {}, "spin": {}"#);
        // So that it also plays with the module left out.
        self.edit(&format!("{project}/mortise.toml"), "\nstart =", "\nignore-records = [\"spin\"]\nstart =");
    }

    /// Puts a built spin module in the source folder `folder`.
    fn build_spin(&self, folder: &str) {
        self.copy(
            &checkout("examples/modules/spin").join(Manifest::BUILT_FOLDER),
            &format!("{folder}/{}", Manifest::BUILT_FOLDER),
        );
    }

    /// Changes its built manifest, which makes it another package.
    fn alter(&self, folder: &str, old: &str, new: &str) {
        self.edit(&format!("{folder}/{}/{}", Manifest::BUILT_FOLDER, Manifest::FILE), old, new);
    }

    fn run(&self, project: &str, flags: &[&str]) -> Outcome {
        self.mortise_in(project, &[&RUN[..5], flags].concat())
    }

    fn grant(&self, project: &str, flags: &[&str]) {
        self.mortise_in(project, &[&["trust", "grant", "example/spin"], flags].concat()).success();
    }

    fn with_spin(more: &str) -> Self {
        let desk = Self::new();
        desk.spinning("game", &format!("{{ path = \"spin\"{more} }}"));
        desk.build_spin("game/spin");
        desk
    }
}

#[test]
fn every_command_that_runs_modules_refuses_with_the_fix() {
    let desk = Desk::with_spin("");
    let scene = "assets/main.scene.json";
    for arguments in [&RUN[..5], &["info", scene], &["convert", scene, "copy.scene.json"]] {
        desk.mortise_in("game", arguments).refused(&[
            NOT_TRUSTED,
            "native code",
            "`mortise trust grant example/spin`",
            "`--trust example/spin`",
        ]);
    }
    for arguments in ["sync", "modules", "trust"] {
        desk.mortise_in("game", &[arguments]).success();
    }
    desk.run("game", &["--trust", "other/module"]).refused(&[NOT_TRUSTED]);
    desk.run("game", &["--trust", "example/spin"]).success();
    desk.run("game", &["--trust-all"]).success();
    assert!(!desk.path("home/trust.toml").exists(), "a flag stores nothing");
    desk.player(&["game", "--headless", "--ticks", "2"]).success();
}

/// The system's loader is the witness: it reports every library that is opened.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn an_untrusted_library_is_never_opened() {
    let desk = Desk::with_spin(", optional = true");
    let library = Package::open_path(&desk.path("game/spin")).unwrap().manifest.artifacts[NATIVE_TARGET].file.clone();
    let run = || Outcome::of(desk.command(MORTISE, "game", &RUN).env("LD_DEBUG", "files")).success();
    let untrusted = run();
    assert!(!untrusted.stderr.contains(&library) && untrusted.stderr.contains(NOT_TRUSTED));
    assert!(!ran(&untrusted.json(), "example/spin"));
    desk.run("game", &["--use", "example/spin"]).refused(&[NOT_TRUSTED]);
    desk.grant("game", &[]);
    assert!(run().stderr.contains(&library));
}

#[test]
fn a_grant_to_a_package_ends_with_a_rebuild_and_one_to_a_folder_does_not() {
    let desk = Desk::with_spin("");
    assert_eq!(desk.mortise_in("game", &["trust", "--json"]).json()["untrusted"][0]["access"], "full");
    desk.mortise_in("game", &["sync"]).success();
    let before = desk.files("game");
    desk.grant("game", &[]);
    assert_eq!(desk.files("game"), before, "nothing is kept in the project");
    desk.run("game", &[]).success();
    desk.alter("game/spin", "Turns", "Whirls");
    desk.run("game", &[]).refused(&[NOT_TRUSTED]);

    desk.grant("game", &["--folder"]);
    desk.alter("game/spin", "Whirls", "Twirls");
    desk.run("game", &[]).success();
    assert_eq!(desk.mortise(&["trust", "list", "--json"]).json()["grants"].as_array().unwrap().len(), 2);
    desk.mortise(&["trust", "revoke", "example/spin"]).success();
    desk.run("game", &[]).refused(&[NOT_TRUSTED]);

    desk.mortise(&["trust", "revoke", "example/spin"]).refused(&["has no grant"]);
    desk.mortise_in("game", &["trust", "grant", "example/spun"]).refused(&["`example/spun`"]);
    desk.mortise_in("game", &["trust", "grant", "example/spin", "--publisher"]).refused(&["no verified signature"]);
    desk.write("home/trust.toml", "[[grant");
    desk.run("game", &[]).refused(&["trust.toml"]);
}

#[test]
fn another_project_cannot_borrow_a_folder_grant() {
    let desk = Desk::with_spin("");
    desk.grant("game", &["--folder"]);
    desk.spinning("download", r#"{ path = "spin" }"#);
    desk.build_spin("download/spin");
    desk.run("download", &[]).refused(&[NOT_TRUSTED]);
    desk.edit("download/mortise.toml", r#""spin" }"#, r#""../game/spin" }"#);
    desk.run("download", &[]).refused(&[NOT_TRUSTED]);

    // Nor can a path that only passes through the trusted folder, or that lies inside it.
    desk.build_spin("game/spin/inner");
    desk.edit("game/mortise.toml", r#""spin" }"#, r#""spin/inner" }"#);
    desk.run("game", &[]).refused(&[NOT_TRUSTED]);
    desk.edit("game/mortise.toml", "spin/inner", "spin/../../download/spin");
    desk.run("game", &[]).refused(&[NOT_TRUSTED]);
    desk.edit("game/mortise.toml", "spin/../../download/spin", "assets/../spin");
    desk.run("game", &[]).success();
}

#[cfg(unix)]
#[test]
fn a_link_borrows_nothing() {
    let desk = Desk::with_spin("");
    desk.grant("game", &["--folder"]);
    desk.spinning("download", r#"{ path = "spin" }"#);
    std::os::unix::fs::symlink(desk.path("game/spin"), desk.path("download/spin")).unwrap();
    desk.run("download", &[]).refused(&[NOT_TRUSTED]);

    desk.build_spin("elsewhere");
    fs::remove_dir_all(desk.path("game/spin/.mortise")).unwrap();
    std::os::unix::fs::symlink(desk.path("elsewhere/.mortise"), desk.path("game/spin/.mortise")).unwrap();
    desk.run("game", &[]).refused(&[NOT_TRUSTED, "elsewhere"]);
}

#[test]
fn a_component_is_approved_for_its_imports_and_no_more() {
    let desk = Desk::with_spin(", placement = \"component\"");
    desk.run("game", &[]).refused(&[NOT_TRUSTED, "sandboxed", "read and change the open scene"]);
    desk.grant("game", &[]);
    desk.grant("game", &["--folder"]);
    desk.run("game", &[]).success();
    for placement in ["native", "process"] {
        desk.edit("game/mortise.toml", "\"component\"", &format!("\"{placement}\""));
        desk.run("game", &[]).refused(if placement == "native" { &[NOT_TRUSTED] } else { &["`example/spin`"] });
        desk.edit("game/mortise.toml", &format!("\"{placement}\" }}"), "\"component\" }");
    }
    desk.alter("game/spin", "[imports]", "[imports]\n\"mortise:files\" = \"1.0\"");
    desk.run("game", &[]).refused(&[NOT_TRUSTED, "the project's files"]);
}

#[test]
fn data_and_a_component_that_asks_for_nothing_need_no_grant() {
    let desk = Desk::with_game();
    desk.write("game/data/module.toml", "name = \"test/data\"\nversion = \"1.0.0\"\n");
    desk.want(r#""test/data" = { path = "data" }"#);
    desk.copy(&checkout("sdk/fixtures/probe").join(Manifest::BUILT_FOLDER), "game/probe");
    desk.edit("game/probe/module.toml", "\"fixture:probe\" = {", "\"mortise:log\" = \"1.0\" # {");
    desk.want(r#""fixture/probe" = { path = "probe", placement = "component" }"#);
    let report = desk.mortise_in("game", &RUN).json();
    assert!(ran(&report, "test/data") && ran(&report, "fixture/probe"));
}

#[test]
fn claims_in_a_manifest_or_a_lock_open_no_door() {
    let desk = Desk::with_spin("");
    for claim in ["pinned = true", "loads = \"component\""] {
        desk.build_spin("game/spin");
        desk.alter("game/spin", "version = \"0.1.0\"", &format!("version = \"0.1.0\"\n{claim}"));
        desk.run("game", &[]).refused(&[NOT_TRUSTED, "native code"]);
    }
    desk.build_spin("game/spin");
    desk.run("game", &[]).refused(&[NOT_TRUSTED]);
    desk.edit("game/mortise.lock", "[module.source]\npath = \"spin\"", "source = \"bundled\"");
    desk.run("game", &[]).refused(&[NOT_TRUSTED]);

    // The registry gives up on an optional module with an unknown dependency, though the kernel could load it.
    desk.edit("game/mortise.toml", "path = \"spin\"", "path = \"spin\", optional = true");
    desk.alter("game/spin", "[imports]", "[dependencies]\n\"test/absent\" = \"1\"\n\n[imports]");
    assert!(!ran(&desk.mortise_in("game", &RUN).json(), "example/spin"));
}

#[test]
fn a_hand_written_lock_cannot_start_a_package_in_the_store() {
    let desk = Desk::new();
    desk.spinning("game", r#"{ file = "spin.zip", optional = true }"#);
    let spin = Package::open_path(&checkout("examples/modules/spin")).unwrap();
    assert!(spin.manifest.artifacts.contains_key(COMPONENT_TARGET));
    spin.write_file(&desk.path("game/spin.zip")).unwrap();
    desk.mortise_in("game", &["sync"]).success();
    // The file cannot be read now, so the lock's entry is all that there is, and it leads to the store.
    desk.write("game/spin.zip", "no longer a package");
    assert!(!ran(&desk.mortise_in("game", &RUN).json(), "example/spin"));
}

#[cfg(unix)]
#[test]
fn a_run_that_is_going_on_or_was_interrupted_blames_nobody() {
    use std::process::{Command, Stdio};

    let desk = Desk::new();
    desk.copy(&checkout("examples/playground"), "game");
    let mut long = desk.command(MORTISE, "game", &["run", ".", "--headless", "--ticks", "100000000"]);
    let mut long = long.stdout(Stdio::null()).spawn().unwrap();
    let is_quiet = || !desk.run("game", &[]).success().stderr.contains("abruptly");
    while !(desk.path("home/runs").is_dir() && desk.files("home/runs").iter().any(|file| file.ends_with(".trail"))) {
        assert!(long.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    let beside = is_quiet();
    let signal = Command::new("sh").args(["-c", "kill -TERM $0"]).arg(long.id().to_string()).status().unwrap();
    assert!(signal.success() && !long.wait().unwrap().success());
    assert!(beside && is_quiet());
    assert_eq!(desk.files("home/runs"), [""; 0]);
}
