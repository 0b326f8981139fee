//! Playing a game from a lock: the flags and the logic that `mortise-player` and `mortise run` share.
//!
//! Nothing here resolves versions or reads `mortise.toml`, and the game itself is whichever module
//! provides `mortise:game`.

pub mod built;
mod override_lock;
pub mod paths;
pub mod report;

use std::path::{Path, PathBuf};

use mortise_kernel::{Kernel, Locations, Options};
use mortise_manifest::{Facility, Lock, ModuleName};
use mortise_sdk::api::game::Game;
use mortise_sdk::api::input::Input;
use mortise_sdk::api::log::Level;
use mortise_sdk::{Context, Error, Result};
use serde_json::{Map, Value};

pub use crate::override_lock::use_module;
use crate::report::{Failure, Report};

/// How to play.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct RunFlags {
    /// Play with no window, as fast as the ticks can run
    #[arg(long)]
    pub headless: bool,
    /// End after exactly this many ticks
    #[arg(long, value_name = "N")]
    pub ticks: Option<u64>,
    /// Add a bundled or locked module and bind its slots, for this run only; may be repeated
    #[arg(long = "use", value_name = "MODULE")]
    pub uses: Vec<ModuleName>,
    /// Take the player's actions from a recording; with --headless, end when it does
    #[arg(long, value_name = "FILE")]
    pub replay: Option<PathBuf>,
    /// Save the player's actions as a recording
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Save the last frame as a PNG file
    #[arg(long, value_name = "FILE.png")]
    pub screenshot: Option<PathBuf>,
}

impl RunFlags {
    /// What the run offers its modules. It is never the editor.
    pub fn facilities(&self) -> Vec<Facility> {
        match (self.headless, &self.screenshot) {
            (false, _) => vec![Facility::Display, Facility::Gpu],
            (true, Some(_)) => vec![Facility::Gpu],
            (true, None) => Vec::new(),
        }
    }
}

/// Plays the game of a lock. A game is a program of its own, so all that its lock names is trusted.
pub fn play(mut lock: Lock, locations: &Locations, flags: &RunFlags) -> Result<Report, Failure> {
    for name in &flags.uses {
        use_module(&mut lock, locations, name).within(format_args!("--use {name}"))?;
    }
    let kernel = Kernel::start(&lock, locations, &Options { facilities: flags.facilities(), echo: Some(Level::Info) })?;
    play_on(&kernel, None, flags)
}

/// Plays `scene`, or else the project's start scene, to its end, on a kernel that was started for `flags`.
///
/// The report has what the game answered (`ticks`, `state_hash`, `tick_ms_p50`) and the run's `modules`.
pub fn play_on(kernel: &Kernel, scene: Option<&Path>, flags: &RunFlags) -> Result<Report, Failure> {
    let game = kernel.import::<Game>()?;
    if let Some(scene) = scene {
        game.set_scene(&paths::for_module(scene)?)?;
    }
    let length = flags.replay.as_deref().map(|file| replay(kernel, file)).transpose()?;
    let recorder =
        flags.record.as_deref().map(|file| Ok::<_, Error>((input(kernel)?, paths::for_module(file)?))).transpose()?;
    if let Some(ticks) = flags.ticks.or(length.filter(|_| flags.headless)) {
        game.set_tick_limit(ticks)?;
    }
    if let Some(file) = &flags.screenshot {
        game.set_screenshot(&paths::for_module(file)?)?;
    }
    let answer = game.run();
    // The recording of a run that failed is the one most worth having.
    let saved = recorder.map_or(Ok(()), |(input, path)| input.save_recording(&path));
    let answer = answer.map_err(|error| Failure::of_run(error, kernel))?;
    saved?;
    let mut figures: Map<String, Value> = serde_json::from_str(&answer).within("the game's answer")?;
    figures.insert("modules".to_owned(), kernel.module_names().into());
    Ok(Report::of_figures(figures))
}

/// Has the next Play take its actions from a recording, and gives that one's length in ticks.
pub fn replay(kernel: &Kernel, file: &Path) -> Result<u64> {
    input(kernel)?.replay(&paths::for_module(file)?)
}

fn input(kernel: &Kernel) -> Result<Input> {
    kernel.import().within("a recording needs the player's actions").with_hint("add `mortise/input` to mortise.toml")
}
