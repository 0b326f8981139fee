//! Templates, the start screen and built games, through the real programs and the built bundle.

mod building;
mod records;
mod targets;
mod templates;
#[cfg(target_os = "linux")]
mod windows;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use mortise_registry::archive::Entry;
use serde_json::{Value, json};
use tempfile::TempDir;

const MORTISE: &str = env!("CARGO_BIN_EXE_mortise");
const SCENE: &str = "game/assets/main.scene.json";

/// A temporary folder to work in, with its own per-user state and no display.
struct Studio(TempDir);

impl Studio {
    fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir()?))
    }

    /// With a project in `game` that has only these built-in modules, which keeps its builds small.
    fn with_modules(modules: &[&str]) -> Result<Self> {
        let studio = Self::new()?;
        let lines: String =
            ["game"].iter().chain(modules).map(|name| format!("\"mortise/{name}\" = \"0.1\"\n")).collect();
        let project = "format = 1\n[project]\nname = \"Rock & Roll\"\nmortise = \"0.1\"\n\
            [settings.\"mortise/scenes\"]\nstart = \"assets/main.scene.json\"\n[modules]\n";
        studio.write("game/mortise.toml", format!("{project}{lines}"))?;
        studio.scene(SCENE, json!({ "transform": {} }))?;
        Ok(studio)
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        Ok(fs::write(path, bytes)?)
    }

    fn read(&self, path: &str) -> Result<String> {
        Ok(fs::read_to_string(self.path(path))?)
    }

    /// Adds lines to the end of the project's mortise.toml, which is `[modules]` at first.
    fn configure(&self, lines: &str) -> Result<()> {
        self.write("game/mortise.toml", format!("{}{lines}\n", self.read("game/mortise.toml")?))
    }

    /// Writes a scene with one entity, "Thing".
    fn scene(&self, path: &str, components: Value) -> Result<()> {
        let entities = json!([{ "id": "thing", "name": "Thing", "components": components }]);
        self.write(path, json!({ "format": 1, "name": "Main", "entities": entities }).to_string())
    }

    fn picture(&self, path: &str) -> Result<()> {
        self.write(path, "")?;
        Ok(image::RgbImage::from_pixel(4, 4, image::Rgb([200, 40, 40])).save(self.path(path))?)
    }

    fn files(&self, path: &str) -> Result<Vec<String>> {
        Ok(Entry::all_below(&self.path(path))?.into_iter().map(|entry| entry.name).collect())
    }

    fn command(&self, program: impl AsRef<Path>, line: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(line.split_whitespace()).current_dir(self.0.path()).env("MORTISE_HOME", self.path("home"));
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        command
    }

    /// The JSON of a run that must succeed.
    fn run(&self, program: impl AsRef<Path>, line: &str) -> Result<Value> {
        let output = self.command(program, line).arg("--json").output()?;
        ensure!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    fn mortise(&self, line: &str) -> Result<Value> {
        self.run(MORTISE, line)
    }

    /// Checks for exit code 1, with a fix and each of `parts` in the message.
    fn refused_by(&self, program: impl AsRef<Path>, line: &str, parts: &[&str]) -> Result<()> {
        let output = self.command(program, line).output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.code() == Some(1) && said.contains("fix: "), "{line}: {}: {said}", output.status);
        ensure!(parts.iter().all(|part| said.contains(part)), "{line}: not all of {parts:?} in: {said}");
        Ok(())
    }

    fn refused(&self, line: &str, parts: &[&str]) -> Result<()> {
        self.refused_by(MORTISE, line, parts)
    }
}

fn program_of(build: &Value) -> PathBuf {
    build["program"].as_str().unwrap_or_default().into()
}

fn has(report: &Value, module: &str) -> bool {
    report["modules"].as_array().is_some_and(|modules| modules.contains(&module.into()))
}
