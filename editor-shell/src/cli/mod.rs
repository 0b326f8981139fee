//! The command line. Outside scripts depend on its commands, flags, JSON and exit codes.

mod files;
mod modules;
mod new;
mod session;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use mortise_manifest::Facility;
use mortise_player::RunFlags;
use mortise_player::report::{self, Failure, Report};
use mortise_sdk::Result;
use mortise_sdk::api::log::Level;

use self::session::Session;

/// A game engine and editor in which every subsystem is a module
#[derive(Parser)]
#[command(version, override_usage = "mortise [PATH]\n       mortise <COMMAND> [--json]")]
struct Arguments {
    /// A project's folder, or a scene or model, to open in the editor [default: the working directory's project]
    path: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the result as one JSON value
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Make a project with every bundled module and a starter scene
    New {
        /// The project's folder
        dir: PathBuf,
    },
    /// Play a project or a scene, as a built game does
    Run {
        /// A project's folder, or a scene file
        path: PathBuf,
        #[command(flatten)]
        flags: RunFlags,
    },
    /// Print figures about a scene, a model or an image
    Info {
        /// The file
        file: PathBuf,
    },
    /// Open a scene and save it in the format that the new name's ending stands for
    Convert {
        /// The file to open
        #[arg(value_name = "IN")]
        input: PathBuf,
        /// The file to write
        #[arg(value_name = "OUT")]
        output: PathBuf,
    },
    /// Bring mortise.lock up to date with mortise.toml, and check every module's files
    Sync,
    /// List the project's modules; outside a project, the bundled ones
    Modules,
}

/// Carries out the program's arguments.
pub fn main() -> ExitCode {
    let Arguments { path, command, json } = Arguments::parse();
    let outcome = match (path, command) {
        (path, None) => edit(path.as_deref().unwrap_or(Path::new("."))),
        (None, Some(command)) => perform(command),
        (Some(path), Some(_)) => {
            let message = format!("the path '{}' comes before the command; put the command first", path.display());
            Arguments::command().error(ErrorKind::ArgumentConflict, message).exit()
        }
    };
    report::finish(outcome, json)
}

fn perform(command: Command) -> Result<Report, Failure> {
    Ok(match command {
        Command::New { dir } => new::create(&dir)?,
        Command::Run { path, flags } => {
            let Session { plan, locations, file } = Session::open(&path)?;
            mortise_player::play(plan.lock, &locations, file.as_deref(), &flags)?
        }
        Command::Info { file } => files::info(&file)?,
        Command::Convert { input, output } => files::convert(&input, &output)?,
        Command::Sync => modules::sync()?,
        Command::Modules => modules::list()?,
    })
}

fn edit(path: &Path) -> Result<Report, Failure> {
    refuse_mistyped_command(path);
    let session = Session::open(path)?;
    let kernel = session.start(&[Facility::Editor, Facility::Display, Facility::Gpu], Some(Level::Info))?;
    crate::editor::run(&kernel, session.file.as_deref()).map_err(|error| Failure::of_run(error, &kernel))?;
    Ok(Report { json: serde_json::json!({}), text: String::new() })
}

/// Any word parses as a path, so the parser itself never suggests a command.
fn refuse_mistyped_command(path: &Path) {
    let mut usage = Arguments::command();
    let word = path.to_string_lossy();
    let near = usage.get_subcommands().find(|known| strsim::damerau_levenshtein(known.get_name(), &word) <= 1);
    if let Some(near) = near.filter(|_| !path.exists()) {
        let message = format!("'{word}' is neither a command nor a file; did you mean '{}'?", near.get_name());
        usage.error(ErrorKind::InvalidSubcommand, message).exit();
    }
}
