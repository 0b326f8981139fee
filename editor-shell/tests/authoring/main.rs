//! `mortise module`, as an author uses it: the real program, cargo and kernel, outside the checkout.

mod building;
mod checking;
mod scaffolding;
mod templates;
mod tutorial;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use tempfile::TempDir;

const MORTISE: &str = env!("CARGO_BIN_EXE_mortise");

/// An empty folder to work in, with no display.
struct Workshop {
    folder: PathBuf,
    home: TempDir,
    _turn: Option<MutexGuard<'static, ()>>,
}

/// How a command ended.
#[derive(Debug)]
struct Outcome {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Workshop {
    /// For tests that compile nothing. The space shows that paths are never split.
    fn new() -> Self {
        let home = tempfile::tempdir().expect("a temporary folder");
        let folder = home.path().join("my work");
        fs::create_dir(&folder).expect("a folder");
        Self { folder, home, _turn: None }
    }

    /// For tests that run cargo. They take turns, since they share its target folder.
    fn with_cargo() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        Self { _turn: Some(TURN.lock().unwrap_or_else(PoisonError::into_inner)), ..Self::new() }
    }

    fn path(&self, path: &str) -> PathBuf {
        self.folder.join(path)
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).expect("a text file")
    }

    fn write(&self, path: &str, text: &str) {
        let file = self.path(path);
        fs::create_dir_all(file.parent().expect("a folder")).and_then(|()| fs::write(file, text)).expect("a file");
    }

    /// Replaces the first `old` in a file.
    #[track_caller]
    fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "no `{old}` in {path}");
        self.write(path, &text.replacen(old, new, 1));
    }

    fn command(&self, program: &str, folder: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(line.split(' ')).current_dir(self.path(folder));
        command.env("MORTISE_HOME", self.home.path().join("home")).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        // It lasts between runs, so that only the first compiles the SDK.
        command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("templates"));
        command
    }

    /// Runs `mortise` in `folder`, with arguments that are parted by spaces.
    fn mortise(&self, folder: &str, line: &str) -> Outcome {
        Outcome::of(&mut self.command(MORTISE, folder, line))
    }

    /// Makes the project `game`, which uses the module `name` in `folder`.
    fn game_with(&self, name: &str, folder: &str) {
        self.mortise("", "new game").success();
        self.edit(
            "game/mortise.toml",
            "[modules]\n",
            &format!("[modules]\n\"{name}\" = {{ path = \"../{folder}\" }}\n"),
        );
    }
}

impl Outcome {
    fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the program is there");
        let text = |bytes| String::from_utf8(bytes).expect("UTF-8");
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    fn success(self) -> Self {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect("one JSON value")
    }

    /// Checks for exit code 1 and a message with a fix, which says each of `parts`.
    #[track_caller]
    fn refused(self, parts: &[&str]) {
        assert_eq!((self.code, self.stdout.as_str()), (Some(1), ""), "{}", self.stderr);
        for part in parts.iter().chain(&["\n  fix: "]) {
            assert!(self.stderr.contains(part), "no `{part}` in: {}", self.stderr);
        }
    }

    /// From `module test --json`: `STATUS: DETAIL` for each run of the check called `name`.
    #[track_caller]
    fn check(&self, name: &str) -> Vec<String> {
        let report = self.json();
        let rows = report["checks"].as_array().into_iter().flatten().filter(|row| row["name"] == name);
        let text = |value: &Value| value.as_str().expect("text").to_owned();
        let found: Vec<_> = rows.map(|row| format!("{}: {}", text(&row["status"]), text(&row["detail"]))).collect();
        assert!(!found.is_empty(), "no check `{name}` in {report:#}\n{}", self.stderr);
        found
    }
}
