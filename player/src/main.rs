//! `mortise-player`: the kernel and a lock, and nothing else.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use mortise_kernel::Locations;
use mortise_manifest::Lock;
use mortise_player::built::{self, Stamp};
use mortise_player::report::{self, Failure, Report};
use mortise_player::{RunFlags, paths};
use mortise_sdk::{Error, Result};

/// Plays a Mortise game
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The folder with the game's mortise.lock [default: this program's folder, else the working directory]
    folder: Option<PathBuf>,
    #[command(flatten)]
    flags: RunFlags,
    /// Print the result as one JSON value
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    let Arguments { folder, flags, json } = Arguments::parse();
    report::finish(play(folder, &flags), json)
}

fn play(folder: Option<PathBuf>, flags: &RunFlags) -> Result<Report, Failure> {
    let has_lock = |folder: &Path| folder.join(Lock::FILE).is_file();
    let is_built = |folder: &Path| folder.join(Stamp::FILE).is_file();
    let own_folder = || {
        let program = std::env::current_exe().ok()?;
        // It may have been started through a link. A macOS application keeps its data in `Resources`.
        let beside = if cfg!(windows) { program } else { program.canonicalize().ok()? }.parent()?.to_owned();
        let resources = Some(beside.with_file_name("Resources")).filter(|folder| is_built(folder));
        resources.or(Some(beside).filter(|folder| is_built(folder) || has_lock(folder)))
    };
    let folder = paths::absolute(&folder.or_else(own_folder).unwrap_or_else(|| ".".into()))?;
    if is_built(&folder) {
        return built::play(&folder, flags);
    }
    if !has_lock(&folder) {
        return Err(Error::not_found(format!("there is no {} in {}", Lock::FILE, folder.display()))
            .with_hint("give the game's folder; for a project, run `mortise sync` in it first")
            .into());
    }
    let locations = Locations::discover(&folder)?;
    mortise_player::play(mortise_kernel::read_lock(&locations.project)?, &locations, flags)
}
