//! Whether the game is playing, and how real time becomes fixed ticks.
//!
//! The clock reads no time of its own: the frame driver says how much has passed.

mod blocks;

use mortise_sdk::api::clock::{self, ClockState, FramePlan, Requests, Time};
use mortise_sdk::api::host::Host;
use mortise_sdk::api::{command, reload};
use mortise_sdk::{Error, Result, Sink};
use serde::Deserialize;

mortise_sdk::module!(Clock);

/// A slow frame drops time beyond this many ticks, or catching up would make the next one slower still.
const MOST_TICKS: u32 = 5;
/// The share of a tick within which time counts as whole ticks. It covers a step that went through `f32`.
const TOLERANCE: f64 = 1e-6;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    /// Ticks a second.
    tick_rate: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { tick_rate: 60.0 }
    }
}

struct Clock {
    host: Host,
    tick_rate: f64,
    /// What was last asked for.
    state: ClockState,
    session: u32,
    /// The share of a tick that has passed since the last one.
    owed: f64,
    /// Single steps that were asked for and have yet to run.
    steps: u32,
    frames: u64,
    /// The time after the latest frame's ticks.
    latest: Time,
    is_frozen: bool,
    requests: Requests,
}

impl Clock {
    fn new(imports: Imports) -> Result<Self> {
        let Settings { tick_rate } = mortise_sdk::settings(imports.host)?;
        if !(1.0..=1000.0).contains(&tick_rate) {
            return Err(Error::invalid(format!("its setting `tick-rate` is {tick_rate}"))
                .with_hint("give 1 to 1000 ticks a second under `[settings.\"mortise/clock\"]` in mortise.toml"));
        }
        let state =
            ClockState { playing: false, paused: false, time_scale: 1.0, step: tick_rate.recip() as f32, tick: 0 };
        let latest =
            Time { delta: 0.0, tick: 0, frame: 0, interpolation: 0.0, elapsed: 0.0, playing: false, session: 0 };
        let (is_frozen, requests) = (false, Requests { sync: false, hooks: Vec::new() });
        Ok(Self {
            is_frozen,
            requests,
            host: imports.host,
            tick_rate,
            state,
            session: 0,
            owed: 0.0,
            steps: 0,
            frames: 0,
            latest,
        })
    }

    fn set_playing(&mut self, playing: bool) -> Result<()> {
        if self.state.playing == playing {
            return Ok(());
        }
        self.is_frozen = false;
        self.state = ClockState { playing, paused: false, tick: 0, ..self.state };
        if !playing {
            self.state.time_scale = 1.0;
        }
        (self.session, self.owed, self.steps) = (self.session.wrapping_add(1), 0.0, 0);
        self.host.wake()
    }

    fn time(&self, seconds: f64) -> Time {
        Time {
            delta: seconds as f32,
            tick: self.state.tick,
            frame: self.frames,
            interpolation: if self.state.paused { 0.0 } else { self.owed as f32 },
            elapsed: (self.state.tick as f64 + self.owed) / self.tick_rate,
            playing: self.state.playing,
            session: self.session,
        }
    }

    /// Lets real time pass, and returns how many ticks fell due.
    fn pass(&mut self, seconds: f64, tick_limit: u32) -> u32 {
        let passed = seconds * f64::from(self.state.time_scale) * self.tick_rate;
        let owed = snap(self.owed + snap(passed.min(f64::from(MOST_TICKS))));
        let ticks = (owed as u32).min(tick_limit);
        self.owed = owed.fract();
        ticks
    }
}

fn snap(ticks: f64) -> f64 {
    if (ticks - ticks.round()).abs() < TOLERANCE { ticks.round() } else { ticks }
}

impl clock::Provider for Clock {
    fn state(&mut self) -> Result<ClockState> {
        Ok(self.state)
    }

    fn now(&mut self) -> Result<Time> {
        Ok(self.latest)
    }

    fn play(&mut self) -> Result<()> {
        self.set_playing(true)
    }

    fn stop(&mut self) -> Result<()> {
        self.set_playing(false)
    }

    fn set_paused(&mut self, paused: bool) -> Result<()> {
        self.state.paused = paused && self.state.playing;
        self.host.wake()
    }

    fn single_step(&mut self) -> Result<()> {
        self.steps = self.steps.saturating_add(self.state.playing.into());
        self.set_paused(true)
    }

    fn set_time_scale(&mut self, scale: f32) -> Result<()> {
        if !(scale.is_finite() && scale >= 0.0) {
            return Err(Error::invalid(format!("the time scale cannot be {scale}")).with_hint("give 0 or more"));
        }
        self.state.time_scale = scale;
        Ok(())
    }

    fn set_frozen(&mut self, frozen: bool) -> Result<()> {
        self.is_frozen = frozen && self.state.playing;
        Ok(())
    }

    fn is_frozen(&mut self) -> Result<bool> {
        Ok(self.is_frozen)
    }

    fn ask_for_sync(&mut self) -> Result<()> {
        self.requests.sync = true;
        Ok(())
    }

    fn wake_hook(&mut self, name: &str) -> Result<()> {
        let hooks = &mut self.requests.hooks;
        hooks.extend(hooks.iter().all(|known| known != name).then(|| name.to_owned()));
        self.host.wake()
    }

    fn take_requests(&mut self) -> Result<Requests> {
        Ok(std::mem::replace(&mut self.requests, Requests { sync: false, hooks: Vec::new() }))
    }

    fn advance(&mut self, seconds: f64, tick_limit: u32) -> Result<FramePlan> {
        if !((seconds as f32).is_finite() && seconds >= 0.0) {
            return Err(Error::invalid(format!("a frame cannot last {seconds} seconds")).with_hint("give 0 or more"));
        }
        let before = self.time(seconds);
        let stepped = std::mem::take(&mut self.steps).min(tick_limit).min(MOST_TICKS);
        let ticks = if self.state.playing && !self.state.paused { self.pass(seconds, tick_limit) } else { stepped };
        self.state.tick += u64::from(ticks);
        self.latest = self.time(seconds);
        self.frames += 1;
        Ok(FramePlan { before, ticks, after: self.latest })
    }
}

impl command::Provider for Clock {
    fn run(&mut self, name: &str, _arguments: &str) -> Result<String> {
        match name {
            "play.start" => self.set_playing(true),
            "play.stop" => self.set_playing(false),
            "play.pause" => clock::Provider::set_paused(self, !self.state.paused),
            "play.step" => clock::Provider::single_step(self),
            _ => Err(Error::not_found(format!("the clock has no command `{name}`"))),
        }?;
        Ok("null".to_owned())
    }

    fn unavailable(&mut self, name: &str) -> Result<Option<String>> {
        Ok(match (name, self.state.playing) {
            ("play.start", true) => Some("the game is already playing".to_owned()),
            ("play.stop" | "play.pause" | "play.step", false) => Some("the game is not playing".to_owned()),
            _ => None,
        })
    }
}

impl reload::Provider for Clock {
    fn save(&mut self, state: &mut Sink<'_>) -> Result<()> {
        let saved = (self.state, self.session, self.owed, self.frames, self.latest, self.is_frozen);
        state.extend(&postcard::to_allocvec(&saved).map_err(Error::failed)?)
    }

    fn restore(&mut self, state: &[u8]) -> Result<()> {
        // The tick rate is a setting, which may be what changed.
        let step = self.state.step;
        (self.state, self.session, self.owed, self.frames, self.latest, self.is_frozen) =
            postcard::from_bytes(state).map_err(Error::invalid)?;
        self.state.step = step;
        Ok(())
    }
}
