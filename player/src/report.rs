//! How a command ends: one result on stdout, or one message on stderr, and the exit code.

use std::io::{self, Write};
use std::process::ExitCode;

use mortise_kernel::Kernel;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::monitor::Monitor;
use mortise_sdk::{Error, Result};
use serde_json::{Map, Value, json};

/// A command's result, for programs and for people.
#[derive(Clone, Debug)]
pub struct Report {
    /// What `--json` prints.
    pub json: Value,
    /// What is printed otherwise, without the last line's end.
    pub text: String,
}

impl Report {
    /// An object of figures, which people get as one aligned line each.
    pub fn of_figures(figures: Map<String, Value>) -> Self {
        let width = figures.keys().map(|key| key.chars().count()).max().unwrap_or(0);
        let lines: Vec<_> = figures.iter().map(|(key, value)| format!("{key:width$}  {}", plain(value))).collect();
        Self { text: lines.join("\n"), json: figures.into() }
    }
}

/// Why a command failed.
#[derive(Clone, Debug)]
pub struct Failure {
    error: Error,
    /// It has reached stderr already, through the log.
    told: bool,
}

impl Failure {
    /// The cause.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// An error from a module of a kernel that echoes its log. A module may log an error as well as
    /// return it, and the user should read it once.
    pub fn of_run(error: Error, kernel: &Kernel) -> Self {
        let log = kernel.import::<Monitor>().and_then(|monitor| monitor.messages(0));
        let mut messages = log.into_iter().flat_map(|batch| batch.messages);
        let told = messages.any(|message| message.level == Level::Error && message.text.ends_with(&error.to_string()));
        Self { error, told }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, told: false }
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => "none".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

/// Prints the outcome and gives the exit code: 0, or 1 for a failure. With `json`, stdout gets one
/// JSON value either way.
pub fn finish(outcome: Result<Report, Failure>, json: bool) -> ExitCode {
    let (report, code) = match outcome {
        Ok(report) => (report, ExitCode::SUCCESS),
        Err(Failure { error, told }) => {
            if !told {
                eprintln!("error: {error}");
            }
            let json = json!({ "error": { "message": error.message, "hint": error.hint } });
            (Report { json, text: String::new() }, ExitCode::FAILURE)
        }
    };
    let output = if json { format!("{:#}", report.json) } else { report.text };
    match if output.is_empty() { Ok(()) } else { writeln!(io::stdout(), "{output}") } {
        // A reader such as `head` may stop early.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("error: cannot print the result: {error}");
            ExitCode::FAILURE
        }
        _ => code,
    }
}
