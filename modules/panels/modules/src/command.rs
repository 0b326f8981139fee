//! Running the `mortise` program, which does all the resolving, fetching and writing.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use mortise_sdk::api::host::Host;
use mortise_sdk::serde_json::{self, Value};
use mortise_sdk::{Context, Error, Result};
use serde::{Deserialize, Serialize};

/// The editor puts its own path here.
const PROGRAM: &str = "MORTISE_PROGRAM";
/// How soon a cancellation is noticed.
const PATIENCE: Duration = Duration::from_millis(200);

/// All that the panel can ask for. Nothing here grants trust or accepts a key.
#[derive(Clone, Serialize, Deserialize)]
pub enum Request {
    Show,
    Search,
    Preview(Change),
    Apply(Change),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Change {
    Install {
        module: String,
        registry: Option<String>,
    },
    /// To a version that its range leaves out.
    Upgrade {
        module: String,
        version: String,
    },
    /// With none, every module.
    Update(Option<String>),
    Remove(String),
    RollBack,
    Choose {
        interface: String,
        provider: String,
    },
    Set {
        module: String,
        key: String,
        toml: Option<String>,
    },
    ListRegistry(String),
}

impl Change {
    pub fn title(&self) -> String {
        match self {
            Self::Install { module, .. } => format!("Install {module}"),
            Self::Upgrade { module, .. } | Self::Update(Some(module)) => format!("Update {module}"),
            Self::Update(None) => "Update every module".to_owned(),
            Self::Remove(module) => format!("Remove {module}"),
            Self::RollBack => "Roll back".to_owned(),
            Self::Choose { provider, .. } => format!("Switch to {provider}"),
            Self::Set { module, key, .. } => format!("Set {key} of {module}"),
            Self::ListRegistry(_) => "Add a registry".to_owned(),
        }
    }

    /// The command with its flags, and its values. They are kept apart so that no value is taken for a flag.
    fn words(self) -> (Vec<String>, Vec<String>) {
        let words = |text: &str| text.split(' ').map(str::to_owned).collect::<Vec<_>>();
        match self {
            Self::Install { module, registry } => (
                words("add").into_iter().chain(registry.map(|name| format!("--registry={name}"))).collect(),
                vec![module],
            ),
            Self::Upgrade { module, version } => (words("add"), vec![format!("{module}@{version}")]),
            Self::Update(module) => (words("update"), module.into_iter().collect()),
            Self::Remove(module) => (words("remove"), vec![module]),
            Self::RollBack => (words("rollback"), Vec::new()),
            Self::Choose { interface, provider } => (words("modules slot"), vec![interface, provider]),
            Self::Set { module, key, toml } => (words("modules set"), [module, key].into_iter().chain(toml).collect()),
            Self::ListRegistry(address) => (words("modules registry"), vec!["default".to_owned(), address]),
        }
    }
}

impl Request {
    pub fn title(&self) -> String {
        match self {
            Self::Show => "Reading the project's modules".to_owned(),
            Self::Search => "Reading the registries".to_owned(),
            Self::Preview(change) => format!("Preparing: {}", change.title()),
            Self::Apply(change) => change.title(),
        }
    }
}

/// A job's input.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub project: PathBuf,
    pub request: Request,
}

/// A job's output.
#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub json: Value,
    pub warnings: Vec<String>,
}

impl Order {
    fn command(self) -> Result<Command> {
        let program = env::var_os(PROGRAM).ok_or_else(|| {
            Error::unavailable(format!("{PROGRAM} is not set")).with_hint("open the project with the `mortise` program")
        })?;
        let is_dry = matches!(self.request, Request::Preview(_));
        let (words, values) = match self.request {
            Request::Show => (vec!["modules".to_owned(), "show".to_owned()], Vec::new()),
            Request::Search => (vec!["search".to_owned()], Vec::new()),
            Request::Preview(change) | Request::Apply(change) => change.words(),
        };
        let mut command = Command::new(program);
        command.args(words).args(is_dry.then_some("--dry-run")).args(["--json", "--"]).args(values);
        command.current_dir(self.project).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(command)
    }

    /// Runs the command to its end. Cancelling kills it, which is safe: its change is made whole or not at all.
    pub fn carry_out(self, host: Host) -> Result<Answer> {
        let mut child = self.command()?.spawn().within("cannot start `mortise`").with_hint("restart the editor")?;
        let mut stdout = child.stdout.take();
        let reader = thread::spawn(move || {
            let mut bytes = Vec::new();
            stdout.iter_mut().try_for_each(|stdout| stdout.read_to_end(&mut bytes).map(drop)).map(|()| bytes)
        });
        let said = follow(&mut child, host);
        if said.is_err() {
            // It may have ended by itself just now.
            let _ = child.kill();
        }
        let (status, said) = (child.wait()?, said?);
        let bytes = reader.join().map_err(|_| Error::failed("its answer was lost"))??;
        let json: Value = serde_json::from_slice(&bytes)
            .map_err(|_| Error::failed(format!("`mortise` ended with {status}: {}", said.join(" "))))?;
        if let Some(error) = json.get("error") {
            let text = |key| error[key].as_str().unwrap_or_default();
            return Err(Error::failed(text("message")).with_hint(text("hint")));
        }
        let warnings = said.iter().filter_map(|line| line.strip_prefix("warning: ")).map(str::to_owned).collect();
        Ok(Answer { json, warnings })
    }
}

/// Reports each line of the command's stderr as progress, and returns them all.
fn follow(child: &mut Child, host: Host) -> Result<Vec<String>> {
    let (sender, lines) = mpsc::channel();
    let stderr = child.stderr.take();
    thread::spawn(move || {
        let lines =
            stderr.into_iter().flat_map(|stderr| BufReader::new(stderr).split(b'\n').map_while(std::io::Result::ok));
        lines.map(|line| String::from_utf8_lossy(&line).trim_end().to_owned()).try_for_each(|line| sender.send(line))
    });
    let mut said = Vec::new();
    loop {
        match lines.recv_timeout(PATIENCE) {
            Ok(line) => {
                // The number of steps is unknown, so each takes the bar part of the remaining way.
                host.report_progress(1.0 - 3.0 / (said.len() as f32 + 4.0), &line)?;
                said.push(line);
            }
            Err(RecvTimeoutError::Timeout) if host.cancelled()? => host.report_progress(1.0, "")?,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(said),
        }
    }
}
