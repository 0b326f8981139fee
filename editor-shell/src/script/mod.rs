//! The editor with no window, driven by commands: as lines of text, or as the tools of an MCP server.

pub mod lines;
pub mod mcp;
mod schema;

use std::time::Duration;

use mortise_manifest::Facility;
use mortise_player::paths;
use mortise_player::report::Failure;
use mortise_sdk::api::commands::Commands;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::files::Files;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::jobs::Jobs;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::contributions::{self, Command};
use mortise_sdk::{Error, Result};
use serde_json::{Map, Value, json};

use crate::cli::session::Session;
use crate::trail::Running;
use crate::trust::Consent;

const FRAME: f64 = 1.0 / 60.0;
/// The frames that may follow a command, for what it set going. No game time passes in them.
const SETTLING_FRAMES: usize = 4;
const WAIT: &str = "wait";
const LONGEST_WAIT: f64 = 3600.0;

pub struct Script {
    kernel: Running,
    /// Sorted by name.
    commands: Vec<Command>,
}

impl Script {
    /// Opens the session's file, or else its start scene. It draws only if there is a graphics device.
    pub fn start(session: &Session, consent: &Consent) -> Result<Self> {
        let kernel = session.start(&[Facility::Editor, Facility::Gpu], &[], consent, Level::Warning)?;
        if kernel.import::<Renderer>().is_ok_and(|renderer| renderer.epoch().is_err()) {
            drop(kernel);
            return Self::without_pictures(session, consent);
        }
        Self::on(kernel, session)
    }

    pub fn without_pictures(session: &Session, consent: &Consent) -> Result<Self> {
        Self::on(session.start(&[Facility::Editor], &[], consent, Level::Warning)?, session)
    }

    fn on(kernel: Running, session: &Session) -> Result<Self> {
        let scenes = kernel.import::<Scenes>()?;
        kernel.import::<Frame>()?.check()?;
        let start =
            session.file.as_deref().map_or_else(|| scenes.start_scene(), |file| paths::for_module(file).map(Some))?;
        start.map_or(Ok(()), |scene| scenes.open(&scene))?;
        let mut commands =
            Vec::from_iter(contributions::read::<Command>(kernel.import()?)?.into_iter().map(|it| it.value));
        commands.push(serde_json::from_value(json!({
            "name": WAIT,
            "title": "Wait",
            "description": "Lets game time pass, as fast as it can, and then waits for background jobs. No time passes otherwise.",
            "arguments": [{ "name": "seconds", "type": "number", "default": 0, "min": 0, "max": LONGEST_WAIT }],
        }))?);
        commands.sort_by(|a, b| a.name.cmp(&b.name));
        let script = Self { kernel, commands };
        script.settle().map(|()| script)
    }

    fn frame(&self, seconds: f64) -> Result<()> {
        self.kernel.import::<Frame>()?.run(seconds, u32::MAX).map(drop)
    }

    fn settle(&self) -> Result<()> {
        self.frame(0.0)?;
        (0..SETTLING_FRAMES).take_while(|_| self.kernel.take_wake()).try_for_each(|_| self.frame(0.0))
    }

    pub fn run(&self, name: &str, arguments: &Map<String, Value>) -> Result<Value> {
        if self.kernel.import::<Files>()?.look_for_changes()? {
            self.settle()?;
        }
        if name == WAIT {
            return self.wait(arguments);
        }
        let commands = self.kernel.import::<Commands>()?;
        let ticket = commands.post_with(name, arguments)?;
        self.settle()?;
        let answer = commands.outcome(ticket)?.ok_or_else(|| Error::failed(format!("`{name}` was not run")))?;
        Ok(serde_json::from_str(&answer)?)
    }

    /// For an error of [`Self::run`], which the log may have shown already.
    pub fn failure(&self, error: Error) -> Failure {
        Failure::of_run(error, &self.kernel)
    }

    fn wait(&self, arguments: &Map<String, Value>) -> Result<Value> {
        let seconds = arguments
            .get("seconds")
            .map_or(Some(0.0), Value::as_f64)
            .filter(|seconds| (0.0..=LONGEST_WAIT).contains(seconds));
        let seconds = seconds.filter(|_| arguments.keys().all(|key| key == "seconds")).ok_or_else(|| {
            Error::invalid(format!("`{WAIT}` takes `seconds` alone, from 0 to {LONGEST_WAIT}"))
                .with_hint("write `wait seconds=2`")
        })?;
        (0..(seconds / FRAME).round() as u32).try_for_each(|_| self.frame(FRAME))?;
        while self
            .kernel
            .import_optional::<Jobs>()?
            .get()
            .is_some_and(|jobs| jobs.active().is_ok_and(|active| !active.is_empty()))
        {
            std::thread::sleep(Duration::from_millis(5));
            self.frame(0.0)?;
        }
        self.settle().map(|()| Value::Null)
    }

    fn finish(&self) -> Result<()> {
        if self.kernel.import::<Document>()?.status()?.modified {
            eprintln!("warning: the scene had unsaved edits, which are dropped\n  fix: end with `scene.save`");
        }
        Ok(())
    }
}
