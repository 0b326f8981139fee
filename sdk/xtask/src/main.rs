//! `cargo xtask`: builds, packs, runs, tests and ships Mortise from a checkout, doing all set-up.
//!
//! Every task builds the whole workspace in the dev profile, so they share one feature set and
//! dependencies compile once.

mod dist;
mod guests;
#[cfg(test)]
mod layering;
mod notices;
mod pack;
mod reference;
mod sdk_sources;
mod system;
mod workspace;

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use clap::Parser;
use mortise_authoring::toolchain::Toolchain;
use mortise_authoring::tools;
use mortise_manifest::Placement;
use mortise_registry::Project;
use mortise_runtime::{Context, Error, Result};

use crate::pack::Guests;
use crate::workspace::Workspace;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, runs, tests and packs Mortise")]
enum Task {
    /// Builds everything and runs `mortise`: the editor on examples/playground, unless arguments are given
    #[command(disable_help_flag = true)]
    Run {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Builds everything and runs `cargo test --workspace` with any arguments
    Test {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Measures the speed targets, each beside its baseline
    Bench {
        /// Runs only the benchmarks with this name
        name: Option<String>,
        /// Prints the figures as JSON
        #[arg(long)]
        json: bool,
    },
    /// Feeds the parsers damaged input, and reports any panic, crash or hang
    #[command(disable_help_flag = true)]
    Fuzz {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Leaves a relocatable install in target/dist, and a zip of it in target
    Dist {
        /// For the installer's build: a folder of its own, in place of target
        #[arg(long, hide = true)]
        out: Option<std::path::PathBuf>,
    },
    /// Builds everything and packs the bundled modules, the examples and the test fixtures
    Bundle,
    /// Builds only the sandboxed forms of the examples and fixtures, and packs those again
    Components,
    /// Writes docs/reference from the WIT files
    Docs,
}

fn main() -> ExitCode {
    let task = Task::parse();
    Workspace::find().and_then(|workspace| perform(task, &workspace)).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn perform(task: Task, workspace: &Workspace) -> Result<ExitCode> {
    match task {
        Task::Run { mut arguments } => {
            if arguments.is_empty() {
                arguments.push(workspace.root.join("examples").join("playground").into());
            }
            let needed = arguments.iter().any(|argument| wants_components(Path::new(argument)));
            bundle(workspace, &[], needed.then(|| guests::toolchain_or_note(workspace)).flatten())?;
            hand_over(Command::new(workspace.program("mortise")).args(arguments))
        }
        Task::Test { arguments } => {
            let missing = system::missing_for_tests();
            missing.iter().for_each(|note| eprintln!("{note}"));
            bundle(workspace, &[], Some(Toolchain::obtain(&workspace.root)?))?;
            let status = hand_over(workspace.cargo_for_all("test")?.args(arguments));
            // Said again, since the first telling has long scrolled away.
            missing.iter().for_each(|note| eprintln!("{note}"));
            status
        }
        Task::Bench { name, json } => {
            bundle(workspace, &["mortise-bench", "bare-window"], Some(Toolchain::obtain(&workspace.root)?))?;
            let mut bench = Command::new(workspace.program("mortise-bench"));
            hand_over(bench.current_dir(&workspace.root).args(name).args(json.then_some("--json")))
        }
        Task::Fuzz { arguments } => {
            bundle(workspace, &["mortise-fuzz"], Some(Toolchain::obtain(&workspace.root)?))?;
            hand_over(Command::new(workspace.program("mortise-fuzz")).args(arguments))
        }
        Task::Dist { out } => {
            workspace.build(&[])?;
            let guests = guests::build_if(workspace, guests::toolchain_or_note(workspace))?;
            dist::assemble(workspace, guests, out).map(|()| ExitCode::SUCCESS)
        }
        Task::Bundle => bundle(workspace, &[], guests::toolchain_or_note(workspace)).map(|()| ExitCode::SUCCESS),
        Task::Docs => reference::write(&workspace.root).map(|()| ExitCode::SUCCESS),
        Task::Components => {
            guests::build(workspace, &Toolchain::obtain(&workspace.root)?)?;
            pack::samples(workspace, Guests::Built).map(|()| ExitCode::SUCCESS)
        }
    }
}

/// Builds and packs every module: the samples as components too, if there is a toolchain.
fn bundle(workspace: &Workspace, other_programs: &[&str], toolchain: Option<Toolchain>) -> Result<()> {
    workspace.build(other_programs)?;
    let guests = guests::build_if(workspace, toolchain)?;
    pack::bundle(workspace, &workspace.bundle_folder(), guests, pack::read)?;
    pack::samples(workspace, guests)
}

/// Runs the program that the task is for, whose exit code becomes the task's.
fn hand_over(command: &mut Command) -> Result<ExitCode> {
    let status = command.status().within(format_args!("cannot run {}", command.get_program().display()))?;
    match status.code() {
        Some(code) => Ok(u8::try_from(code).map_or(ExitCode::FAILURE, ExitCode::from)),
        None => Err(Error::failed(format!("`{}` was ended ({status})", tools::line(command)))),
    }
}

/// Whether `path` is in a project that places some module as a component.
fn wants_components(path: &Path) -> bool {
    let project = path.canonicalize().ok().and_then(|path| Project::read(Project::find(&path)?).ok());
    project.is_some_and(|project| project.modules.values().any(|wanted| wanted.placement == Some(Placement::Component)))
}
