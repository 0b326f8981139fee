//! The command line, through the real `mortise` and `mortise-player` and the built bundle.

mod archives;
mod bad_input;
mod block_vms;
mod blocks;
mod bloom;
mod brushes;
mod examples;
mod files;
mod library;
mod limits;
mod losses;
mod maps;
mod mcp;
mod physics;
mod playing;
mod prefabs;
mod projects;
mod releases;
mod scratch;
mod script;
mod sound;
mod trust;

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mortise_registry::archive::Entry;
use serde_json::Value;
use tempfile::TempDir;

const MORTISE: &str = env!("CARGO_BIN_EXE_mortise");

/// A temporary folder to work in, with its own per-user state and no display.
struct Desk(TempDir);

/// How a program ended.
#[derive(Debug)]
struct Outcome {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder"))
    }

    /// A desk with a new project in `game`.
    fn with_game() -> Self {
        let desk = Self::new();
        desk.mortise(&["new", "game"]).success();
        desk
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().expect("a folder")).and_then(|()| fs::write(path, bytes)).expect("a file");
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).expect("a text file")
    }

    /// Replaces the first `old` in a file.
    fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "no `{old}` in {path}");
        self.write(path, text.replacen(old, new, 1));
    }

    /// Adds a line under `[modules]` in the project `game`.
    fn want(&self, line: &str) {
        self.edit("game/mortise.toml", "[modules]\n", &format!("[modules]\n{line}\n"));
    }

    /// Copies a folder to `path`.
    fn copy(&self, folder: &Path, path: &str) {
        for entry in Entry::all_below(folder).expect("a folder") {
            self.write(&format!("{path}/{}", entry.name), fs::read(entry.path).expect("a file"));
        }
    }

    /// The names of all the files below `path`.
    fn files(&self, path: &str) -> Vec<String> {
        Entry::all_below(&self.path(path)).expect("a folder").into_iter().map(|entry| entry.name).collect()
    }

    fn command(&self, program: impl AsRef<Path>, folder: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments).current_dir(self.path(folder)).env("MORTISE_HOME", self.path("home"));
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        command
    }

    fn mortise(&self, arguments: &[&str]) -> Outcome {
        self.mortise_in("", arguments)
    }

    fn mortise_in(&self, folder: &str, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(MORTISE, folder, arguments))
    }

    fn player(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(player_program(), "", arguments))
    }
}

impl Outcome {
    fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the program is built");
        let text = |bytes| String::from_utf8(bytes).expect("UTF-8");
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    fn success(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }

    /// The one JSON value that a successful run printed.
    #[track_caller]
    fn json(self) -> Value {
        serde_json::from_str(&self.success().stdout).expect("one JSON value")
    }

    /// Checks for exit code 1 and one message, which has a fix and says each of `parts`.
    #[track_caller]
    fn refused(self, parts: &[&str]) {
        let Self { code, stdout, stderr } = &self;
        // Graphics drivers write lines of their own.
        let ours = || stderr.lines().filter(|line| !line.contains("XDG_RUNTIME_DIR"));
        let count = |start: &str| ours().filter(|line| line.starts_with(start)).count();
        assert_eq!((*code, stdout.as_str(), count("error"), count("  fix: ")), (Some(1), "", 1, 1), "{stderr}");
        assert!(!stderr.contains("panicked"), "{stderr}");
        for part in parts {
            assert!(stderr.contains(part), "no `{part}` in: {stderr}");
        }
    }
}

fn player_program() -> PathBuf {
    Path::new(MORTISE).with_file_name(format!("mortise-player{EXE_SUFFIX}"))
}

/// A path in the checkout.
fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

fn text_of(path: &Path) -> &str {
    path.to_str().expect("a Unicode path")
}

/// Whether a run's JSON lists a module.
fn ran(report: &Value, module: &str) -> bool {
    report["modules"].as_array().expect("a list of modules").contains(&module.into())
}

#[test]
fn wrong_usage_exits_with_2() {
    let desk = Desk::new();
    for arguments in [
        &["run"][..],
        &["run", ".", "--ticks", "many"],
        &["--frobnicate"],
        &["game", "sync"],
        &["run", ".", "--use", "X"],
    ] {
        let outcome = desk.mortise(arguments);
        assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(2), ""), "{arguments:?}");
    }
    let mistyped = desk.mortise(&["synk"]);
    assert!(mistyped.code == Some(2) && mistyped.stderr.contains("did you mean 'sync'"), "{mistyped:?}");
    assert_eq!(desk.player(&["--ticks"]).code, Some(2));
}

#[test]
fn a_failure_is_one_json_value_too() {
    let outcome = Desk::new().mortise(&["--json", "info", "absent.scene.json"]);
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(outcome.code, Some(1));
    assert!(report["error"]["message"].as_str().unwrap().contains("absent.scene.json"), "{report}");
}
