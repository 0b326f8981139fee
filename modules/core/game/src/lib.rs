//! The main loop of a game: it opens the scene, plays it, and reports how it went.
//!
//! The window and the renderer are optional, so the same module serves a desktop game, a server and
//! a scripted run.

mod picture;
mod settings;
mod timings;

use std::time::{Duration, Instant};

use mortise_sdk::api::frame::Report;
use mortise_sdk::api::game;
use mortise_sdk::api::window::Window;
use mortise_sdk::{Context, Error, Result, SCENE_ROOT, serde_json};

use crate::picture::Picture;
use crate::settings::Settings;
use crate::timings::Timings;

mortise_sdk::module!(Game);

struct Game {
    imports: Imports,
    settings: Settings,
    scene: Option<String>,
    tick_limit: Option<u64>,
    screenshot: Option<String>,
}

impl Game {
    fn new(imports: Imports) -> Result<Self> {
        let settings = mortise_sdk::settings(imports.host)?;
        Ok(Self { imports, settings, scene: None, tick_limit: None, screenshot: None })
    }

    fn open_scene(&self) -> Result<String> {
        let scene = match &self.scene {
            Some(scene) => scene.clone(),
            None => self.imports.scenes.start_scene()?.ok_or_else(|| {
                Error::not_found("the project names no scene to start with")
                    .with_hint("set `start` under `[settings.\"mortise/scenes\"]` in mortise.toml, or run a scene file")
            })?,
        };
        self.imports.scenes.open(&scene)?;
        Ok(scene)
    }

    /// How many more ticks may run.
    fn ticks_left(&self, timings: &Timings) -> u32 {
        self.tick_limit.and_then(|limit| u32::try_from(limit - timings.count()).ok()).unwrap_or(u32::MAX)
    }

    fn is_over(&self, timings: &Timings) -> Result<bool> {
        Ok(self.ticks_left(timings) == 0 || !self.imports.clock.state()?.playing)
    }

    fn play_in_window(&self, window: Window, picture: Option<&mut Picture>, timings: &mut Timings) -> Result<()> {
        let Imports { clock, frame, .. } = self.imports;
        let (mut picture, mut last, mut wait) = (picture, None, 0.0);
        loop {
            let state = window.pump(wait)?;
            let now = Instant::now();
            let seconds = last.replace(now).map_or(0.0, |last| (now - last).as_secs_f64());
            note(frame.prepare(seconds, self.ticks_left(timings))?, timings)?;
            // Presenting waits for the display. With nothing to present, wait for input instead.
            wait = match picture.as_mut().filter(|_| state.width > 0 && state.height > 0) {
                Some(picture) => picture.show(state.width, state.height).map(|()| 0.0)?,
                None => f64::from(clock.state()?.step),
            };
            note(frame.present()?, timings)?;
            if state.close_requested || self.is_over(timings)? {
                return Ok(());
            }
        }
    }

    /// One tick a frame, as fast as they go.
    fn play_to_limit(&self, timings: &mut Timings) -> Result<()> {
        let Imports { clock, frame, .. } = self.imports;
        loop {
            let state = clock.state()?;
            if state.paused || state.time_scale == 0.0 {
                let message = format!("the game paused itself at tick {}, short of its limit", timings.count());
                return Err(Error::failed(message).with_hint("run it in a window, or for fewer ticks"));
            }
            let seconds = f64::from(state.step) / f64::from(state.time_scale);
            note(frame.run(seconds, self.ticks_left(timings).min(1))?, timings)?;
            if self.is_over(timings)? {
                return Ok(());
            }
        }
    }

    /// In real time, until the game stops itself.
    fn play_unseen(&self, timings: &mut Timings) -> Result<()> {
        let step = Duration::from_secs_f32(self.imports.clock.state()?.step);
        let mut last = Instant::now();
        while !self.is_over(timings)? {
            std::thread::sleep(step.saturating_sub(last.elapsed()));
            let now = Instant::now();
            note(self.imports.frame.run((now - last).as_secs_f64(), u32::MAX)?, timings)?;
            last = now;
        }
        Ok(())
    }

    fn play(&self) -> Result<String> {
        let Imports { clock, document, files, frame, window, world, .. } = self.imports;
        let mut picture = Picture::new(&self.imports);
        if self.screenshot.is_some() && picture.is_none() {
            return Err(Error::unavailable("a screenshot needs a renderer and cameras, and this run lacks them")
                .with_hint("add `mortise/scene` and a renderer to mortise.toml"));
        }
        frame.check()?;
        window.get().map_or(Ok(()), |window| self.shape(window))?;
        let scene = self.open_scene()?;
        if let Some(picture) = &mut picture {
            // Without a device, this gives one message in place of one from every hook that draws.
            picture.view()?;
        }
        clock.play()?;

        let mut timings = Timings::default();
        match window.get() {
            Some(window) => {
                let name = document.entity(SCENE_ROOT)?.map(|root| root.name).filter(|name| !name.is_empty());
                window.set_title(&self.settings.title.clone().or(name).unwrap_or(scene))?;
                self.show_icon(window)?;
                self.play_in_window(window, picture.as_mut(), &mut timings)
            }
            None if self.tick_limit.is_some() => self.play_to_limit(&mut timings),
            None => self.play_unseen(&mut timings),
        }?;

        if let (Some(path), Some(picture)) = (&self.screenshot, &mut picture) {
            picture.png().and_then(|png| files.write(path, &png)).within("the screenshot")?;
        }
        let (ticks, hash, median) = (timings.count(), world.state_hash()?, timings.median_milliseconds());
        Ok(serde_json::json!({ "ticks": ticks, "state_hash": hash, "tick_ms_p50": median }).to_string())
    }
}

/// Counts a frame's ticks, and fails with its first failure.
fn note(report: Report, timings: &mut Timings) -> Result<()> {
    report.tick_seconds.into_iter().for_each(|seconds| timings.push(seconds));
    report.failures.into_iter().next().map_or(Ok(()), Err)
}

impl game::Provider for Game {
    fn set_scene(&mut self, path: &str) -> Result<()> {
        self.scene = Some(path.to_owned());
        Ok(())
    }

    fn set_tick_limit(&mut self, ticks: u64) -> Result<()> {
        self.tick_limit = Some(ticks);
        Ok(())
    }

    fn set_screenshot(&mut self, path: &str) -> Result<()> {
        self.screenshot = Some(path.to_owned());
        Ok(())
    }

    fn run(&mut self) -> Result<String> {
        self.imports.clock.stop()?;
        let answer = self.play();
        // The world keeps its last state, since only a further frame would empty it.
        self.imports.clock.stop().and(answer)
    }
}
