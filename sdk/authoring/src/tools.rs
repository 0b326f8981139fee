//! Finding and running other programs.

use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use mortise_sdk::{Context, Error, Result};

/// The program of this name on the `PATH`. On Windows it may be a script, as npm's are.
pub fn find(program: &str) -> Option<PathBuf> {
    let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd", ".bat"] } else { &[""] };
    std::env::split_paths(&std::env::var_os("PATH")?)
        .filter(|folder| folder.is_absolute())
        .flat_map(|folder| endings.iter().map(move |ending| folder.join(format!("{program}{ending}"))))
        .find(|file| file.is_file())
}

/// The same, or an error whose hint is `how_to_install`.
pub fn require(program: &str, how_to_install: &str) -> Result<PathBuf> {
    find(program).ok_or_else(|| {
        Error::not_found(format!("`{program}` is not installed, or is not on the PATH")).with_hint(how_to_install)
    })
}

/// Runs a step of a build. All that it prints goes to stderr, which leaves stdout to the result.
pub fn step(command: &mut Command) -> Result<()> {
    let status = command.stdout(io::stderr()).status().within(cannot_run(command))?;
    if status.success() { Ok(()) } else { Err(Error::failed(format!("`{}` failed ({status})", line(command)))) }
}

/// Runs a program for what it prints on stdout. If it fails, the error holds what it printed on
/// stderr, unless the command sends that elsewhere.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stdin(Stdio::null()).output().within(cannot_run(command))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let failed = format!("`{}` failed ({})\n{complaint}", line(command), output.status);
        return Err(Error::failed(failed.trim_end()));
    }
    Ok(output.stdout)
}

/// A command as people would read it. It is not quoted for a shell.
pub fn line(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}
