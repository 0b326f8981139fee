//! `mortise merge`: git's merge driver for scenes, and setting that up.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use mortise_player::paths;
use mortise_player::report::Report;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::{Context, Error, Result};
use serde_json::json;

use super::session::Session;
use crate::trust::Consent;

/// The lines of `.gitattributes`.
pub const ATTRIBUTES: [&str; 3] =
    ["*.scene.json merge=mortise", "*.world.json merge=mortise", "*.prefab.json merge=mortise"];

#[derive(clap::Args)]
pub struct Arguments {
    /// The common ancestor, our version (which gets the result) and theirs, then the path that names their format
    #[arg(value_names = ["BASE", "OURS", "THEIRS", "PATH"], num_args = 4, required_unless_present = "install")]
    files: Vec<PathBuf>,
    /// Tell the working directory's git repository of the driver, as each new clone needs
    #[arg(long, conflicts_with = "files")]
    install: bool,
}

pub fn perform(Arguments { files, .. }: &Arguments) -> Result<Report> {
    let here = paths::absolute(Path::new("."))?;
    let [base, ours, theirs, path] = files.as_slice() else {
        install(&here)?;
        add_lines(&here.join(".gitattributes"), &ATTRIBUTES)?;
        return Ok(Report {
            json: json!({}),
            text: "Scenes in this repository now merge by entity and field".to_owned(),
        });
    };
    // The project's own files may be in the middle of the same merge, so only built-in modules run.
    let kernel = Session::without_project(&here.join(path))?.start(&[], &[], &Consent::default(), Level::Warning)?;
    let (read, mut merged) = (|file: &PathBuf| fs::read(file).within(file.display()), Vec::<u8>::new());
    let conflicts = kernel.import::<Scenes>()?.merge(
        &paths::for_module(path)?,
        &read(base)?,
        &read(ours)?,
        &read(theirs)?,
        &mut merged,
    )?;
    fs::write(ours, merged).within(ours.display())?;
    let lines = conflicts.iter().map(|conflict| format!("{}: {conflict}", path.display()));
    let advice = (!conflicts.is_empty()).then(|| {
        "  fix: the file is whole, with our side of each; look at them in the editor, then `git add` it".to_owned()
    });
    Ok(Report {
        text: Vec::from_iter(lines.chain(advice)).join("\n"),
        json: json!({ "passed": conflicts.is_empty(), "conflicts": conflicts }),
    })
}

fn git(folder: &Path, arguments: &[&str]) -> Result<()> {
    let output = Command::new("git").arg("-C").arg(folder).args(arguments).stdin(Stdio::null()).output();
    let output = output.within("cannot run git").with_hint("install git")?;
    if !output.status.success() {
        return Err(
            Error::failed(String::from_utf8_lossy(&output.stderr).trim()).with_hint("run this in a git repository")
        );
    }
    Ok(())
}

/// Names this program as the driver. Git keeps that in each clone, and never takes it from a commit.
fn install(folder: &Path) -> Result<()> {
    let program = paths::for_module(&std::env::current_exe()?)?.replace('\'', r"'\''").replace('%', "%%");
    git(folder, &["config", "--local", "merge.mortise.name", "Mortise scenes, by entity and field"])?;
    git(folder, &["config", "--local", "merge.mortise.driver", &format!("'{program}' merge -- %O %A %B %P")])
}

/// Makes a new project a repository unless it is in one, and installs the driver.
pub fn set_up_repository(folder: &Path) -> Result<()> {
    git(folder, &["rev-parse", "--git-dir"]).or_else(|_| git(folder, &["init", "--quiet"]))?;
    install(folder)
}

/// Adds lines to a file that lacks them, keeping what is there.
pub fn add_lines(file: &Path, lines: &[&str]) -> std::io::Result<()> {
    let mut bytes = if file.exists() { fs::read(file)? } else { Vec::new() };
    for wanted in lines {
        if String::from_utf8_lossy(&bytes).lines().all(|line| line.trim() != *wanted) {
            bytes.extend(bytes.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
            bytes.extend(format!("{wanted}\n").bytes());
        }
    }
    fs::write(file, bytes)
}
