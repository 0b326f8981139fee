//! Modules written in Python: componentize-py runs `module.py` and takes a snapshot of the interpreter.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mortise_sdk::{Context, Error, Result};

use super::pinned::Pinned;
use super::world::{Handles, World, write};
use super::{Job, Language, WORLD, reuse};
use crate::tools;

const TOOL: Pinned = Pinned { program: "componentize-py", version: "0.25.1" };
const HOW_TO_INSTALL: &str =
    "install Python 3.9 or newer with its `venv` module; on Debian or Ubuntu, run `sudo apt install python3-venv`";

const HELPER: &str = include_str!("python/mortise.py");
const ENTRY: &str = include_str!("python/mortise_entry.py");
/// The Python package that the bindings are in.
const BINDINGS: &str = "mortise_api";
/// Where a module keeps what `pip install --target` gave it.
const PACKAGES: &str = "packages";

pub struct Python;

impl Language for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn claims(&self, folder: &Path) -> bool {
        folder.join("module.py").is_file()
    }

    fn build_component(&self, job: &Job) -> Result<Vec<u8>> {
        let world = &World::write(job, Handles::Borrowed)?;
        reuse::unless_unchanged(job, world, &[TOOL.version, HELPER, ENTRY], |component| {
            let program = TOOL.on_path().map_or_else(|| install(&job.cache), Ok)?;
            write_stubs(&program, world, &job.scratch.join("stubs"))?;

            let support = job.scratch.join("python");
            write(&support.join("mortise.py"), HELPER)?;
            write(&support.join("mortise_entry.py"), ENTRY)?;
            // The tool adds the packages of the present environment, or else the system's. This one has none.
            let environment = job.scratch.join("environment");
            fs::create_dir_all(environment.join("lib/site-packages")).within(environment.display())?;
            let mut build = command(&program, world);
            build.current_dir(&job.folder).env("VIRTUAL_ENV", environment).env_remove("RUST_BACKTRACE");
            build.args(["componentize", "mortise_entry", "--python-path", ".", "--python-path"]).arg(support);
            if job.folder.join(PACKAGES).is_dir() {
                build.args(["--python-path", PACKAGES]);
            }
            tools::output(build.arg("--output").arg(component)).map(drop).map_err(explain)
        })
    }
}

fn command(program: &Path, world: &World) -> Command {
    let mut command = Command::new(program);
    command.args(["--quiet", "--world", WORLD, "--world-module", BINDINGS, "--wit-path"]).arg(&world.folder);
    command
}

/// Writes what editors and type checkers read. The tool makes the bindings that run by itself.
fn write_stubs(program: &Path, world: &World, folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).within(folder.display())?;
    }
    tools::output(command(program, world).arg("bindings").arg(folder))?;
    write(&folder.join("mortise.py"), HELPER)
}

/// The entry script words the module's own failures, between two marks in the tool's long report.
fn explain(error: Error) -> Error {
    let worded = error.message.split_once("<mortise>").and_then(|(_, rest)| rest.split_once("</mortise>"));
    match worded {
        Some((message, _)) => Error::invalid(message).with_hint(
            "top-level code and each exported class's `__init__` run during the build, and cannot call imports",
        ),
        None => error,
    }
}

fn install(cache: &Path) -> Result<PathBuf> {
    let programs = if cfg!(windows) { "Scripts" } else { "bin" };
    let folder = TOOL.folder(cache, |folder| {
        let names = if cfg!(windows) { ["py", "python"] } else { ["python3", "python"] };
        let python = tools::require(names[0], HOW_TO_INSTALL).or_else(|error| tools::find(names[1]).ok_or(error))?;
        tools::output(Command::new(python).args(["-m", "venv"]).arg(folder)).with_hint(HOW_TO_INSTALL)?;
        let mut pip = Command::new(folder.join(programs).join("python"));
        pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--only-binary", ":all:"]);
        tools::output(pip.arg(format!("{}=={}", TOOL.program, TOOL.version)))
            .with_hint("check the connection, and that Python is 3.9 or newer")
            .map(drop)
    })?;
    Ok(folder.join(programs).join(TOOL.program))
}
