//! A game that `mortise build` made: its folder holds all that it needs, and names nothing outside.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use mortise_kernel::{Kernel, Locations, Options};
use mortise_manifest::{BundleIndex, COMPONENT_TARGET, Lock, LockedModule, Manifest, NATIVE_TARGET, Placement};
use mortise_sdk::api::log::Level;
use mortise_sdk::{Context, Error, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::report::{Failure, Report};
use crate::{RunFlags, play_on, use_module};

/// The game's modules, as a bundle, from its data folder.
pub const MODULES_FOLDER: &str = "lib/mortise";
const REINSTALL: &str = "install the game again";

/// The file that marks a data folder as a built game's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stamp {
    /// The game's name, fit to name a file on every system.
    pub name: String,
    /// The system that it is for.
    pub target: String,
    /// The version of Mortise that built it.
    pub mortise: String,
    /// Every file that the build wrote, from the output folder. The next build replaces only these.
    pub files: Vec<String>,
}

impl Stamp {
    /// The name of the file.
    pub const FILE: &str = "mortise-game.json";

    /// Reads the stamp in a data folder.
    pub fn read(folder: &Path) -> Result<Self> {
        let file = folder.join(Self::FILE);
        serde_json::from_slice(&fs::read(&file).within(file.display())?).within(file.display())
    }
}

/// The keys of the artifacts that a module needs on `target`: its code, and any program that it starts.
pub fn artifact_keys(placement: Option<Placement>, target: &str) -> Vec<String> {
    match placement {
        Some(Placement::Component) => vec![COMPONENT_TARGET.to_owned()],
        _ => vec![target.to_owned(), format!("{target}-program")],
    }
}

/// Plays the built game whose data is in `folder`, keeping a log in the user's folder.
pub fn play(folder: &Path, flags: &RunFlags) -> Result<Report, Failure> {
    let stamp = Stamp::read(folder).with_hint(REINSTALL)?;
    let locations = Locations { bundle: folder.join(MODULES_FOLDER), ..Locations::discover(folder)? };
    let log = open_log(&locations.home, &stamp).inspect_err(|error| eprintln!("warning: no log is kept: {error}")).ok();
    let outcome = start(&locations, flags).map_err(Failure::from).and_then(|kernel| {
        log.iter().filter_map(|log| log.try_clone().ok()).for_each(|log| kernel.log_to(log));
        play_on(&kernel, None, flags)
    });
    if let Some(mut log) = log {
        // A full disk does not change how the game ended.
        let _ = match &outcome {
            Ok(_) => writeln!(log, "The game ended normally."),
            Err(failure) => writeln!(log, "The game failed: {}", failure.error()),
        };
    }
    outcome
}

fn start(locations: &Locations, flags: &RunFlags) -> Result<Kernel> {
    let mut lock = mortise_kernel::read_lock(&locations.project).with_hint(REINSTALL)?;
    for name in &flags.uses {
        use_module(&mut lock, locations, name)
            .within(format_args!("--use {name}"))
            .with_hint("name a module that the game was built with")?;
    }
    let options = Options { facilities: flags.facilities(), echo: Some(Level::Info) };
    let kernel = Kernel::start(&lock, locations, &options).with_hint(REINSTALL)?;
    verify(&lock, locations).with_hint(REINSTALL)?;
    Ok(kernel)
}

/// The kernel has checked the manifests, but hashes code only at its first use, which could be an
/// hour into the game.
fn verify(lock: &Lock, locations: &Locations) -> Result<()> {
    let check = |module: &LockedModule| -> Result<()> {
        let folder = BundleIndex::package_folder(&locations.bundle, &module.name);
        let manifest = Manifest::parse(&fs::read_to_string(folder.join(Manifest::FILE))?).map_err(Error::invalid)?;
        let keys = artifact_keys(module.placement, NATIVE_TARGET);
        for artifact in keys.iter().filter_map(|key| manifest.artifacts.get(key)) {
            let file = folder.join(&artifact.file);
            if hex::encode(Sha256::digest(fs::read(&file).within(file.display())?)) != artifact.sha256 {
                let message = format!("{} was altered: its SHA-256 is not the one recorded for it", file.display());
                return Err(Error::invalid(message));
            }
        }
        Ok(())
    };
    let mut modules = lock.modules.iter();
    modules.try_for_each(|module| check(module).within(format_args!("the module `{}` cannot be used", module.name)))
}

/// Starts `logs/NAME.log`. The last run's is kept beside it, since a crash is usually followed by another try.
fn open_log(home: &Path, stamp: &Stamp) -> Result<File> {
    let folder = home.join("logs");
    let name = stamp.name.replace(['/', '\\'], "-");
    let [path, previous]: [PathBuf; 2] = ["log", "previous.log"].map(|ending| folder.join(format!("{name}.{ending}")));
    let open = || {
        fs::create_dir_all(&folder)?;
        if path.exists() {
            fs::rename(&path, &previous)?;
        }
        let mut file = File::options().create(true).append(true).open(&path)?;
        writeln!(file, "{name}, built with Mortise {} for {}", stamp.mortise, stamp.target).map(|()| file)
    };
    open().within(path.display())
}
