//! The profiler: a panel and commands over the spans that the kernel records.
//!
//! It has no hook. The kernel keeps the spans until the panel is drawn or a command asks, so the module
//! is not even loaded before then.

mod frames;
mod graph;
mod panel;
mod recording;
mod spans;
mod tables;
mod trace;

use mortise_sdk::api::command;
use mortise_sdk::serde_json::{self, json};
use mortise_sdk::{Error, Result, log};
use serde::Deserialize;

use crate::panel::PanelState;
use crate::recording::Recording;
use crate::tables::View;

mortise_sdk::module!(Profiler);

const NOTHING_RECORDED: &str = "nothing has been recorded yet";

struct Profiler {
    imports: Imports,
    /// The latest one, running or not.
    recording: Option<Recording>,
    panel: PanelState,
}

#[derive(Deserialize)]
struct ExportArguments {
    path: String,
}

impl Profiler {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, recording: None, panel: PanelState::default() })
    }

    fn is_recording(&self) -> bool {
        self.recording.as_ref().is_some_and(Recording::is_running)
    }

    fn start(&mut self) -> Result<()> {
        self.recording = None;
        self.recording = Some(Recording::start(self.imports.profiler)?);
        self.panel.pinned = None;
        self.imports.host.wake()
    }

    /// The recording, brought up to date.
    fn recording(&mut self) -> Result<&mut Recording> {
        let absent = || Error::unavailable(NOTHING_RECORDED).with_hint("run `profiler.start` first");
        let recording = self.recording.as_mut().ok_or_else(absent)?;
        recording.collect()?;
        recording.sample()?;
        Ok(recording)
    }

    /// Gives the number of spans written.
    fn export(&mut self, path: &str) -> Result<usize> {
        let (text, spans) = self.recording()?.trace()?;
        self.imports.files.write(path, text.as_bytes())?;
        log::info!("wrote {spans} spans to {path}");
        Ok(spans)
    }
}

impl command::Provider for Profiler {
    fn run(&mut self, name: &str, arguments: &str) -> Result<String> {
        let answer = match name {
            "profiler.start" => self.start().map(|()| json!(null))?,
            "profiler.stop" => self.recording()?.stop().map(|()| json!(null))?,
            "profiler.export" => {
                let ExportArguments { path } = serde_json::from_str(arguments)?;
                json!({ "spans": self.export(&path)?, "path": path })
            }
            "profiler.report" => {
                let recording = &*self.recording()?;
                let frames = recording.frames.latest();
                let tables = View::ALL.map(|view| (view.title().to_lowercase(), view.table(recording, &frames).json()));
                [("frames".to_owned(), frames.len().into())].into_iter().chain(tables).collect()
            }
            _ => return Err(Error::not_found(format!("there is no command `{name}`"))),
        };
        Ok(answer.to_string())
    }

    fn unavailable(&mut self, name: &str) -> Result<Option<String>> {
        let reason = match name {
            "profiler.start" => self.is_recording().then_some("the profiler is recording already"),
            "profiler.stop" => (!self.is_recording()).then_some("the profiler is not recording"),
            _ => self.recording.is_none().then_some(NOTHING_RECORDED),
        };
        Ok(reason.map(str::to_owned))
    }
}
