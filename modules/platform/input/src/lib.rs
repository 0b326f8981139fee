//! Named actions. Devices are read every frame, and actions are sampled from them, or from a recording,
//! at the start of every tick. The game sees only the samples, which is what makes a replay exact.

mod actions;
mod blocks;
mod controls;
mod devices;
mod raw;
mod recording;

use std::collections::BTreeMap;

use mortise_sdk::api::clock::Time;
use mortise_sdk::api::input::{self, ActionInfo, ActionState, PointerState};
use mortise_sdk::api::window::{Input as Event, Window};
use mortise_sdk::api::{command, hook, reload};
use mortise_sdk::glam::Vec2;
use mortise_sdk::{Context, Error, Result, Sink, log, serde_json};
use serde::{Deserialize, Serialize};

use crate::actions::Actions;
use crate::controls::{MOUSE_X, MOUSE_Y};
use crate::devices::{Devices, THRESHOLD};
use crate::raw::Raw;
use crate::recording::Recording;

mortise_sdk::module!(Input);

/// An editor learns where a click fell from drawing it, and says so this many frames later.
const FOCUS_LAG: u8 = 2;

struct Input {
    imports: Imports,
    actions: Actions,
    devices: Devices,
    raw: Raw,
    cursor: u64,
    /// The window's total when it was last read; none while the pointer is free.
    travel: Option<(f64, f64)>,
    is_focused: bool,
    /// In how many frames a click takes the pointer, if the game still has the focus then.
    capture_in: Option<u8>,
    session: Session,
    /// For the next session.
    cued: Option<Recording>,
}

/// What belongs to one Play, and outlasts a reload.
#[derive(Default, Serialize, Deserialize)]
struct Session {
    number: u32,
    /// Each action's value in the tick before, and in this one.
    values: BTreeMap<String, [f32; 2]>,
    recording: Recording,
    /// With the index of its next change.
    replay: Option<(Recording, usize)>,
    captures_pointer: bool,
    is_used: bool,
    /// Single controls, the pointer and typing are sampled too.
    is_raw: bool,
    /// The actions that a test holds at a value.
    held: BTreeMap<String, f32>,
}

#[derive(Deserialize)]
struct Arguments {
    path: String,
}

impl Input {
    fn new(imports: Imports) -> Result<Self> {
        let (actions, (devices, raw, cursor, travel, session, cued)) = (Actions::new(&imports)?, Default::default());
        Ok(Self { imports, actions, devices, raw, cursor, travel, is_focused: true, capture_in: None, session, cued })
    }

    /// The present session's state; none while editing.
    fn session(&mut self) -> Result<Option<&mut Session>> {
        let Time { session: number, playing, .. } = self.imports.clock.now()?;
        if playing && self.session.number != number {
            let recording = Recording { tick_rate: self.tick_rate()?, ..Recording::default() };
            self.session =
                Session { number, recording, replay: self.cued.take().map(|replay| (replay, 0)), ..Session::default() };
        }
        Ok(playing.then_some(&mut self.session))
    }

    fn tick_rate(&self) -> Result<f32> {
        Ok((1000.0 / self.imports.clock.state()?.step).round() / 1000.0)
    }

    fn read_devices(&mut self) -> Result<()> {
        self.devices.pushed = None;
        let clock = self.imports.clock.state()?;
        let is_running = clock.playing && !clock.paused;
        let may_capture = self.session()?.is_some_and(|session| session.captures_pointer && session.replay.is_none());
        if let Some(window) = self.imports.window.get() {
            self.read_window(window, may_capture && is_running && !self.imports.clock.is_frozen()?)?;
        }
        for change in self.imports.gamepads.get().map_or(Ok(Vec::new()), |gamepads| gamepads.poll())? {
            self.devices.set(Some(change.pad), &change.control, change.value);
        }
        if !is_running {
            self.devices.end_tick();
            self.raw.typed.clear();
        }
        Ok(())
    }

    fn read_window(&mut self, window: Window, may_capture: bool) -> Result<()> {
        let (batch, travel) = (window.events(self.cursor)?, window.captured_travel()?);
        self.cursor = batch.cursor;
        self.raw.follow_window(&window.state()?);
        let (is_meant, mut captures) = (self.is_focused || travel.is_some(), travel.is_some());
        if batch.reset || !is_meant {
            self.devices.release_keys();
        }
        self.capture_in = self.capture_in.filter(|_| is_meant).map(|frames| frames - 1);
        captures |= self.capture_in.take_if(|frames| *frames == 0).is_some();
        for event in &batch.events {
            self.raw.take(&event.input, is_meant);
            match &event.input {
                // The click that takes the pointer does nothing else.
                Event::Button(change) if change.down && is_meant && may_capture && !captures => {
                    self.capture_in = Some(FOCUS_LAG)
                }
                other => self.devices.take(other, is_meant),
            }
            captures &= !matches!(&event.input, Event::Key(key) if key.code == "Escape");
        }
        if let Some((now, before)) = travel.zip(self.travel) {
            self.devices.travel(MOUSE_X, (now.0 - before.0) as f32);
            self.devices.travel(MOUSE_Y, (before.1 - now.1) as f32);
        }
        if (captures && may_capture) != travel.is_some() {
            window.set_pointer_captured(travel.is_none()).unwrap_or_else(|error| log::warn!("{error}"));
        }
        self.travel = window.captured_travel()?;
        Ok(())
    }

    fn sample(&mut self, tick: u64) -> Result<()> {
        self.session()?;
        let Session { values, replay, recording, is_raw, held, .. } = &mut self.session;
        values.values_mut().for_each(|[before, now]| *before = *now);
        replay.take_if(|(replay, _)| tick >= replay.ticks);
        if let Some((replay, next)) = replay {
            while let Some((_, action, value)) = replay.changes.get(*next).filter(|(due, ..)| *due <= tick) {
                values.entry(action.clone()).or_default()[1] = *value;
                *next += 1;
            }
        } else {
            for action in self.actions.list(&self.imports)? {
                let value = self.devices.value(&action.bindings);
                match values.get_mut(&action.name) {
                    Some([_, now]) => *now = value,
                    None => _ = values.insert(action.name.clone(), [0.0, value]),
                }
            }
            if *is_raw {
                self.raw.sample(&self.devices, values);
            }
        }
        held.iter().for_each(|(action, value)| values.entry(action.clone()).or_default()[1] = *value);
        held.retain(|_, value| *value != 0.0);
        let changed = values.iter().filter(|(_, [before, now])| before != now);
        recording.add(tick, changed.map(|(action, [_, now])| (action.clone(), *now)));
        self.devices.end_tick();
        Ok(())
    }

    fn sampled(&mut self, name: &str, is_raw: bool) -> Result<ActionState> {
        let [before, value] = self.session()?.map_or([0.0; 2], |session| {
            (session.is_used, session.is_raw) = (true, session.is_raw || is_raw);
            session.values.get(name).copied().unwrap_or_default()
        });
        let (was_held, held) = (before >= THRESHOLD, value >= THRESHOLD);
        Ok(ActionState { value, held, pressed: held && !was_held, released: was_held && !held })
    }

    fn load(&mut self, path: &str) -> Result<Recording> {
        let mut bytes = Vec::<u8>::new();
        self.imports.files.read(path, &mut bytes)?;
        let (recording, rate) = (Recording::parse(&bytes).within(path)?, self.tick_rate()?);
        if (recording.tick_rate - rate).abs() > 0.01 {
            let message = format!(
                "{path}: it was recorded at {} ticks a second, but the game runs at {rate}",
                recording.tick_rate
            );
            return Err(
                Error::invalid(message).with_hint("record it again, or set `tick-rate` of `mortise/clock` back")
            );
        }
        recording
            .changes
            .iter()
            .filter(|(_, name, _)| !raw::is_name(name))
            .try_for_each(|(_, action, _)| self.actions.require(&self.imports, action))
            .within(path)?;
        Ok(recording)
    }
}

impl hook::Provider for Input {
    fn run(&mut self, name: &str, time: Time) -> Result<()> {
        if name == "input-devices" { self.read_devices() } else { self.sample(time.tick) }
    }
}

impl input::Provider for Input {
    fn state(&mut self, action: &str) -> Result<ActionState> {
        self.actions.require(&self.imports, action)?;
        self.sampled(action, false)
    }

    fn control(&mut self, name: &str) -> Result<ActionState> {
        controls::require(name).and_then(|()| self.sampled(name, true))
    }

    fn pointer(&mut self) -> Result<PointerState> {
        let [x, y, aspect] =
            [raw::POINTER_X, raw::POINTER_Y, raw::ASPECT].map(|name| self.sampled(name, true).map(|it| it.value));
        Ok(PointerState {
            position: Vec2::new(x?, y?),
            aspect: Some(aspect?).filter(|it| *it > 0.0).unwrap_or(16.0 / 9.0),
        })
    }

    fn typed(&mut self) -> Result<Option<char>> {
        let state = self.sampled(raw::TYPED, true)?;
        Ok(char::from_u32(state.value as u32).filter(|_| state.pressed))
    }

    fn picture_size(&mut self) -> Result<(u32, u32)> {
        Ok(self.raw.size.into())
    }

    fn set_picture(&mut self, width: u32, height: u32, pointer: Option<Vec2>) -> Result<()> {
        self.raw.set_picture([width, height].into(), pointer);
        Ok(())
    }

    fn actions(&mut self) -> Result<Vec<ActionInfo>> {
        self.actions.list(&self.imports).map(<[_]>::to_vec)
    }

    fn rebind(&mut self, action: &str, bindings: Option<Vec<String>>) -> Result<()> {
        self.actions.rebind(&self.imports, action, bindings)
    }

    fn pushed(&mut self) -> Result<Option<String>> {
        Ok(self.devices.pushed.clone())
    }

    fn set_captures_pointer(&mut self, captures: bool) -> Result<()> {
        self.session()?.into_iter().for_each(|session| session.captures_pointer = captures);
        Ok(())
    }

    fn set_focused(&mut self, focused: bool) -> Result<()> {
        self.is_focused = focused;
        Ok(())
    }

    fn is_used(&mut self) -> Result<bool> {
        Ok(self.session()?.is_some_and(|session| session.is_used))
    }

    fn replay(&mut self, path: &str) -> Result<u64> {
        let recording = self.load(path)?;
        let (ticks, goes_on) = (recording.ticks, self.imports.clock.state()?.playing);
        match self.session()?.filter(|_| goes_on) {
            Some(session) => session.replay = Some((recording, 0)),
            None => self.cued = Some(recording),
        }
        Ok(ticks)
    }

    fn save_recording(&mut self, path: &str) -> Result<()> {
        self.imports.files.write(path, self.session.recording.text()?.as_bytes())
    }
}

impl command::Provider for Input {
    fn run(&mut self, name: &str, arguments: &str) -> Result<String> {
        let Arguments { path } = serde_json::from_str(arguments)?;
        if name == "input.replay" {
            self.cued = Some(self.load(&path)?);
            self.imports.clock.stop()?;
            self.imports.clock.play()?;
        } else {
            input::Provider::save_recording(self, &path)?;
            log::info!("saved {} ticks of input as {path}", self.session.recording.ticks);
        }
        Ok("null".to_owned())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok((self.session.recording.ticks == 0).then(|| "nothing has been played yet".to_owned()))
    }
}

impl reload::Provider for Input {
    fn save(&mut self, state: &mut Sink<'_>) -> Result<()> {
        state.extend(&postcard::to_allocvec(&(&self.session, &self.cued, self.is_focused)).map_err(Error::failed)?)
    }

    fn restore(&mut self, state: &[u8]) -> Result<()> {
        (self.session, self.cued, self.is_focused) = postcard::from_bytes(state).map_err(Error::invalid)?;
        Ok(())
    }
}
