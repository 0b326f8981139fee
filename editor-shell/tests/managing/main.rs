//! Managing a project's modules with the real `mortise`, against a folder registry and git.

mod changes;
mod choosing;
mod panel;
mod sources;
mod teammates;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use mortise_manifest::NATIVE_TARGET;
use mortise_registry::publish::{KeyChange, publish};
use mortise_registry::sources::{Access, Registry};
use mortise_registry::{Code, Package, Plan, PublisherKey, Store};
use serde_json::Value;
use tempfile::TempDir;

const MORTISE: &str = env!("CARGO_BIN_EXE_mortise");
const TOML: &str = "game/mortise.toml";
const LOCK: &str = "game/mortise.lock";

const PROJECT: &str = r#"# Our game.
[project]
name = "Game"
mortise = "0.1"

[registries]
studio = "../registry"  # on the shared drive

[modules]
# The core
"mortise/world" = "0.1"     # needed by everything
"mortise/document" = "0.1"
"#;

/// A project in `game`, a registry in `registry` and a user's state in `home`.
struct Studio(TempDir);

impl Studio {
    fn new() -> Self {
        let studio = Self(tempfile::tempdir().expect("a temporary folder"));
        studio.write("registry/registry.json", r#"{"format": 1}"#);
        studio.write(TOML, PROJECT);
        studio.run("sync");
        studio
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().expect("a folder")).and_then(|()| fs::write(path, text)).expect("a file");
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).expect("a text file")
    }

    #[track_caller]
    fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "no `{old}` in {text}");
        self.write(path, &text.replace(old, new));
    }

    fn delete(&self, folder: &str) {
        fs::remove_dir_all(self.path(folder)).expect("a folder");
    }

    fn files(&self) -> [String; 2] {
        [TOML, LOCK].map(|file| self.read(file))
    }

    fn registry(&self, folder: &str) -> Registry {
        Registry::open(folder, self.0.path(), &Access::new(&self.path("author"))).expect("a registry")
    }

    /// Makes a module's source folder, from `NAME VERSION` and the rest of its manifest.
    fn source(&self, folder: &str, release: &str, rest: &str) {
        let (name, version) = release.split_once(' ').expect("a name and a version");
        self.write(&format!("{folder}/module.toml"), &format!("name = \"{name}\"\nversion = \"{version}\"\n{rest}\n"));
    }

    fn publish(&self, release: &str, rest: &str) {
        self.publish_with(release, rest, &[], "registry", 1);
    }

    fn publish_with(&self, release: &str, rest: &str, code: &[Code], registry: &str, key: u8) {
        self.source("author/source", release, rest);
        let package = Package::build(&self.path("author/source"), code, &self.path("author/built")).expect("a package");
        let (key, store) = (PublisherKey::from_seed([key; 32]), Store::new(self.path("author/store")));
        publish(&package, &self.registry(registry), &key, &store, KeyChange::Allow).expect("a release");
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(MORTISE);
        command.args(line.split(' ')).current_dir(self.path("game")).env("MORTISE_HOME", self.path("home"));
        command
    }

    fn output(&self, line: &str) -> Output {
        self.command(line).output().expect("the program is built")
    }

    /// What a command that has to succeed printed.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        let output = self.output(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).expect("UTF-8")
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"))).expect("one JSON value")
    }

    /// Checks that a command fails with a fix, says each of `parts`, and leaves the project alone.
    #[track_caller]
    fn refuses(&self, line: &str, parts: &[&str]) {
        let (before, output) = (self.files(), self.output(line));
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{line}: {said}");
        for part in parts.iter().chain(&["fix: "]) {
            assert!(said.contains(part), "no `{part}` in: {said}");
        }
        assert_eq!(self.files(), before);
    }

    /// The lock's modules that are not built in, as `NAME VERSION, ...`.
    fn locked(&self) -> String {
        let lock = Plan::parse_lock(&self.read(LOCK)).expect("a lock");
        let others = lock.modules.iter().filter(|locked| !locked.name.starts_with("mortise/"));
        others.map(|locked| format!("{} {}", locked.name, locked.version)).collect::<Vec<_>>().join(", ")
    }

    /// How many packages the user's store has.
    fn stored(&self) -> usize {
        let entries = fs::read_dir(self.path("home/store")).into_iter().flatten().flatten();
        entries.filter(|entry| entry.file_name().len() == 64).count()
    }
}

/// An artifact that is never loaded.
fn code(target: &str) -> Code {
    Code { target: target.to_owned(), extension: "so".to_owned(), bytes: target.into() }
}

fn native() -> Code {
    code(NATIVE_TARGET)
}

fn needs(module: &str, range: &str) -> String {
    format!("[dependencies]\n\"{module}\" = \"{range}\"")
}
