//! Running other programs.

use std::io;
use std::process::{Command, ExitCode, Stdio};

use mortise_runtime::{Context, Error, Result};

/// Runs a step of the build. All that it prints goes to stderr, which leaves stdout to the task.
pub fn step(command: &mut Command) -> Result<()> {
    let status = command.stdout(io::stderr()).status().within(cannot_run(command))?;
    if status.success() { Ok(()) } else { Err(Error::failed(format!("`{}` failed ({status})", line(command)))) }
}

/// Runs a program for what it prints.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stdin(Stdio::null()).output().within(cannot_run(command))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(Error::failed(format!("`{}` failed: {}", line(command), complaint.trim_end())));
    }
    Ok(output.stdout)
}

/// Runs the program that the task is for, whose exit code becomes the task's.
pub fn hand_over(command: &mut Command) -> Result<ExitCode> {
    let status = command.status().within(cannot_run(command))?;
    match status.code() {
        Some(code) => Ok(u8::try_from(code).map_or(ExitCode::FAILURE, ExitCode::from)),
        None => Err(Error::failed(format!("`{}` was ended ({status})", line(command)))),
    }
}

/// Whether a program of this name is on the `PATH`.
pub fn is_installed(program: &str) -> bool {
    let file = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(&file).is_file())
}

fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}

fn line(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
