//! The commands that manage a project's modules.

mod add;
mod building;
mod clean;
mod describe;
mod limits;
mod list;
mod preview;
mod search;
mod why;
mod work;

use std::path::{Path, PathBuf};

use mortise_manifest::ModuleName;
use mortise_player::paths;
use mortise_player::report::Report;
use mortise_registry::Project;
use mortise_sdk::Result;

pub use self::limits::Limits;
use self::work::Work;
use super::session::no_project;
use crate::trust::Consent;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the project's modules (outside a project, the bundled ones), or change slots, settings and registries
    Modules {
        #[command(subcommand)]
        action: Option<Action>,
    },
    /// Add a module to the project, or change its entry
    Add {
        #[command(flatten)]
        entry: add::Entry,
        #[command(flatten)]
        keys: Keys,
        #[command(flatten)]
        trial: Trial,
    },
    /// Take modules out of the project, with all that only they needed
    Remove {
        /// The modules
        #[arg(value_name = "MODULE", required = true)]
        modules: Vec<ModuleName>,
        #[command(flatten)]
        trial: Trial,
    },
    /// Move pins to the newest releases that mortise.toml accepts
    Update {
        /// The modules [default: all]
        #[arg(value_name = "MODULE")]
        modules: Vec<ModuleName>,
        #[command(flatten)]
        keys: Keys,
        #[command(flatten)]
        trial: Trial,
    },
    /// Bring mortise.lock up to date with mortise.toml; fetch, build and check every module
    Sync(Trial),
    /// Undo the latest change that a command or the Modules panel made
    Rollback(Trial),
    /// Look for modules in the bundle and in the project's registries
    Search {
        /// Words of a name, a description or an interface [default: list everything]
        words: Vec<String>,
    },
    /// Show what brings a module into the project
    Why {
        /// The module
        module: ModuleName,
    },
    /// Remove the packages that no project pins, and compiled caches
    Clean {
        /// Remove every package and every cache
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        trial: Trial,
    },
}

#[derive(clap::Subcommand)]
pub enum Action {
    /// Show what modules provide and may do, with their settings, and the project's slots and registries
    Show {
        /// Only this module
        module: Option<ModuleName>,
    },
    /// Choose the provider of an interface
    Slot {
        /// Such as mortise:physics-backend
        interface: String,
        /// The provider; leave it out to remove the choice
        module: Option<ModuleName>,
        #[command(flatten)]
        trial: Trial,
    },
    /// Change one of a module's settings
    Set {
        /// The module
        module: ModuleName,
        /// The setting
        key: String,
        /// A TOML value, or else text; leave it out to remove the setting
        #[arg(allow_negative_numbers = true)]
        value: Option<String>,
        #[command(flatten)]
        trial: Trial,
    },
    /// Add a registry to the project, or move one
    Registry {
        /// What mortise.toml is to call it
        name: String,
        /// A folder, or an https:// or oci:// address; leave it out to remove the registry
        address: Option<String>,
        /// Bind this publisher's names to it, and no others; may be repeated
        #[arg(long = "publisher", value_name = "PUBLISHER", requires = "address")]
        publishers: Vec<String>,
        #[command(flatten)]
        trial: Trial,
    },
}

#[derive(Clone, Copy, clap::Args)]
pub struct Trial {
    /// Show what would change, and leave the project as it is
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Keys {
    /// Let this publisher's key replace the one in the lock; may be repeated
    #[arg(long = "accept-key", value_name = "KEY")]
    accepted: Vec<String>,
}

pub fn perform(command: Command, consent: &Consent) -> Result<Report> {
    let work = |trial: Trial| Work::begin(&project_folder()?, trial.dry_run, consent);
    match command {
        Command::Modules { action: None } => list::list(),
        Command::Modules { action: Some(Action::Show { module }) } => list::show(&project_folder()?, module, consent),
        Command::Modules { action: Some(Action::Slot { interface, module, trial }) } => {
            work(trial)?.choose(&interface, module)
        }
        Command::Modules { action: Some(Action::Set { module, key, value, trial }) } => {
            work(trial)?.set(&module, &key, value)
        }
        Command::Modules { action: Some(Action::Registry { name, address, publishers, trial }) } => {
            add::registry(work(trial)?, &name, address, publishers)
        }
        Command::Add { entry, keys, trial } => add::module(work(trial)?.accepting(keys.accepted), entry),
        Command::Remove { modules, trial } => work(trial)?.remove(&modules),
        Command::Update { modules, keys, trial } => work(trial)?.accepting(keys.accepted).update(&modules),
        Command::Sync(trial) => work(trial)?.sync(),
        Command::Rollback(trial) => work(trial)?.roll_back(),
        Command::Search { words } => search::search(&words.join(" ")),
        Command::Why { module } => why::why(&project_folder()?, &module),
        Command::Clean { all, trial } => clean::clean(all, trial.dry_run),
    }
}

fn working_folder() -> Result<PathBuf> {
    paths::absolute(Path::new("."))
}

fn project_folder() -> Result<PathBuf> {
    let here = working_folder()?;
    Project::find(&here).map(Path::to_owned).ok_or_else(|| no_project(&here))
}

/// Rows of cells, each column as wide as its widest.
fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let width = |column: usize| rows.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |cells: &[String; N]| {
        let padded: Vec<_> = cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        padded.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
