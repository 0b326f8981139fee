//! The command line. Outside scripts depend on its commands, flags, JSON and exit codes.

mod archive;
mod build;
mod check;
mod compare;
mod contributed;
mod files;
mod merge;
mod module;
mod modules;
pub mod new;
mod publish;
pub mod session;
mod target;
pub mod template;
mod test;
mod trust;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use mortise_manifest::ModuleName;
use mortise_player::RunFlags;
use mortise_player::report::{self, Failure, Report};
use mortise_sdk::Result;
use mortise_sdk::api::log::Level;

use self::session::Session;
use self::target::Target;
use crate::live::Live;
use crate::script::{self, Script};
use crate::trust::Consent;

/// A game engine and editor in which every subsystem is a module
#[derive(Parser)]
#[command(
    version,
    override_usage = "mortise [PATH]\n       mortise [--project FILE] [--world FILE]\n       mortise <COMMAND> [--json]"
)]
struct Arguments {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the result as one JSON value
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    limits: modules::Limits,
}

#[derive(Subcommand)]
enum Command {
    /// Make a project from a template
    New(new::Arguments),
    /// Make a game that runs without Mortise: a folder, and a zip of it
    Build(build::Arguments),
    /// Play a project or a scene, as a built game does
    Run {
        /// A project's folder, or a scene file
        path: PathBuf,
        #[command(flatten)]
        flags: RunFlags,
    },
    /// Load a project, a scene or an archive with no window, and list its problems
    Check {
        /// A project's folder, a scene file, an archive or a folder of archives
        path: PathBuf,
        /// Add a bundled or locked module and bind its slots, for this check only; may be repeated
        #[arg(long = "use", value_name = "MODULE")]
        uses: Vec<ModuleName>,
    },
    /// Run a project's or a scene's tests, or a Scratch project that checks itself
    Test {
        /// A project's folder, or a scene file
        path: PathBuf,
        /// Add a bundled or locked module and bind its slots, for this run only; may be repeated
        #[arg(long = "use", value_name = "MODULE")]
        uses: Vec<ModuleName>,
    },
    /// Play a game on two physics backends, and report their step times and where they part
    Compare(compare::Arguments),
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
    /// List, read or export what is in a game's archives
    #[command(subcommand)]
    Archive(archive::Command),
    /// Run the editor's commands from stdin, one on each line, with a line of JSON in reply to each
    Shell {
        #[command(flatten)]
        target: Target,
        /// Go on after a line fails; the exit code is still 1
        #[arg(long)]
        keep_going: bool,
    },
    /// Serve the editor's commands as the tools of an MCP server, on stdio
    Mcp(Target),
    /// Merge two versions of a scene by entity and field; git runs this
    Merge(merge::Arguments),
    #[command(flatten)]
    Manage(modules::Command),
    /// Make, build or test a module of your own
    #[command(subcommand)]
    Module(module::Command),
    /// List, grant or revoke your trust in modules from outside the bundle
    Trust {
        #[command(subcommand)]
        action: Option<trust::Action>,
    },
}

/// Carries out the program's arguments.
pub fn main() -> ExitCode {
    let Arguments { target, command, json, consent, limits } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => {
            let words = Vec::from_iter(std::env::args_os().skip(1));
            let is_other = |word: &std::ffi::OsString| {
                !word.as_encoded_bytes().starts_with(b"-") && Arguments::command().find_subcommand(word).is_none()
            };
            return words
                .first()
                .filter(|word| is_other(word))
                .and_then(|_| contributed::run(&words))
                .unwrap_or_else(|| error.exit());
        }
    };
    limits.impose();
    if command.is_some() && target.is_given() {
        let path =
            target.path.map_or("an option of the editor".to_owned(), |path| format!("the path '{}'", path.display()));
        Arguments::command()
            .error(ErrorKind::ArgumentConflict, format!("{path} comes before the command; put the command first"))
            .exit();
    }
    // These have printed their own lines.
    let json = json && !matches!(command, Some(Command::Shell { .. } | Command::Mcp(_)));
    let outcome = match command {
        Some(command) => perform(command, json, &consent),
        None => edit(&target, consent),
    };
    // A report of checks is printed whole, even if some failed.
    let has_failures = outcome.as_ref().is_ok_and(|report| report.json["passed"] == false);
    let code = report::finish(outcome, json);
    if has_failures { ExitCode::FAILURE } else { code }
}

fn perform(command: Command, json: bool, consent: &Consent) -> Result<Report, Failure> {
    Ok(match command {
        Command::New(arguments) => new::perform(&arguments)?,
        Command::Build(arguments) => build::perform(&arguments, consent)?,
        Command::Run { path, flags } => {
            let session = Session::open(&path)?;
            let kernel = session.start(&flags.facilities(), &flags.uses, consent, Level::Info)?;
            mortise_player::play_on(&kernel, session.file.as_deref(), &flags)?
        }
        Command::Check { path, uses } if Session::is_archives(&path)? => archive::check(&path, &uses, consent)?,
        Command::Check { path, uses } => check::perform(&path, &uses, consent)?,
        Command::Test { path, uses } => test::perform(&path, &uses, consent)?,
        Command::Compare(arguments) => compare::perform(&arguments, consent)?,
        Command::Info { file } => files::info(&file, consent)?,
        Command::Convert { input, output } => files::convert(&input, &output, consent)?,
        Command::Archive(command) => archive::perform(command, json, consent)?,
        Command::Shell { target, keep_going } => {
            let failures = script::lines::serve(&Script::start(&target.session()?, consent)?, keep_going)?;
            Report { json: serde_json::json!({ "passed": failures == 0 }), text: String::new() }
        }
        Command::Mcp(target) => script::mcp::serve(&Script::start(&target.session()?, consent)?).map(|()| silence())?,
        Command::Merge(arguments) => merge::perform(&arguments)?,
        Command::Manage(command) => modules::perform(command, consent)?,
        Command::Module(command) => module::perform(command)?,
        Command::Trust { action } => trust::perform(action)?,
    })
}

fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn silence() -> Report {
    Report { json: serde_json::json!({}), text: String::new() }
}

/// Opens the editor; or the start screen, if nothing is named and the working directory is in no project.
fn edit(target: &Target, consent: Consent) -> Result<Report, Failure> {
    target.path.as_deref().into_iter().for_each(refuse_mistyped_command);
    let session = target.session()?;
    if !target.is_given() && session.project.is_none() && session.marker().is_none() {
        return Ok(crate::start::run(&session.locations.project).map(|()| silence())?);
    }
    let file = session.file.clone();
    if let Some(project) = &session.project {
        // The list is a convenience: a home that cannot be written must not keep the editor shut.
        let _ = crate::start::recent::note(&session.locations.home, &project.folder);
    }
    let live = Live::start(session, consent, Some(Level::Info))?;
    let kernel = live.kernel().clone();
    crate::editor::run(live, file.as_deref()).map_err(|error| Failure::of_run(error, &kernel))?;
    Ok(silence())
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
