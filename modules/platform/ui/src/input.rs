//! The window's input, translated for egui and handed over a step at a time.
//!
//! A button, a chord, Enter, Tab and Escape each get a frame to themselves. What they start (a
//! focus change, a command, a dialog) has then happened before later input is looked at, so typing
//! ahead of a slow frame does just what it does on a fast one.

use std::collections::{HashSet, VecDeque};
use std::time::Instant;

use egui::{Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, PointerButton, Pos2, TouchPhase, pos2, vec2};
use mortise_sdk::Result;
use mortise_sdk::api::window::{Button, HeldModifiers, Input, KeyChange, Window};

use crate::chord::Chord;

/// Automation sends this key to learn when the input before it has been handled.
const MARK_KEY: Key = Key::Pause;

/// What has the keyboard.
#[derive(Clone, Copy, PartialEq)]
pub enum Attention {
    Free,
    TextField,
    /// A dialog, an open menu or a drag.
    Taken,
}

/// One frame's input.
pub struct Step {
    pub events: Vec<Event>,
    /// A bound chord that was pressed.
    pub chord: Option<Chord>,
    /// The last chord that went down, bound or not.
    pub pressed: Option<Chord>,
    /// When it arrived, in seconds; so slow frames do not part a double click.
    pub time: f64,
    /// Seconds since the step before.
    pub delta: f32,
}

pub struct InputQueue {
    /// The chords of the last pass.
    pub bound: HashSet<Chord>,
    pub focused: bool,
    /// The window's points for each of the interface's.
    pub scale: f32,
    /// How often the mark key has been taken; none unless automation is on.
    pub marks: Option<u64>,
    queue: VecDeque<(f64, Event)>,
    cursor: u64,
    /// The state at the back of the queue.
    pointer: Pos2,
    modifiers: Modifiers,
    buttons: Vec<PointerButton>,
    gesture: u64,
    start: Instant,
    last_step: Instant,
}

impl InputQueue {
    pub fn new(epoch: u32, counts_marks: bool) -> Self {
        Self {
            bound: HashSet::new(),
            focused: true,
            scale: 1.0,
            marks: counts_marks.then_some(0),
            queue: VecDeque::new(),
            cursor: 0,
            pointer: Pos2::ZERO,
            modifiers: Modifiers::NONE,
            buttons: Vec::new(),
            gesture: u64::from(epoch) << 32,
            start: Instant::now(),
            last_step: Instant::now(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn gesture(&self) -> u64 {
        self.gesture
    }

    pub fn end_gesture(&mut self) {
        self.gesture += 1;
    }

    pub fn read(&mut self, window: Window) -> Result<()> {
        let batch = window.events(self.cursor)?;
        self.cursor = batch.cursor;
        if batch.reset {
            for button in self.buttons.clone() {
                self.push_button(button, false);
            }
            self.push(Event::WindowFocused(false));
        }
        batch.events.into_iter().for_each(|event| self.translate(event.input));
        Ok(())
    }

    pub fn step(&mut self, attention: Attention) -> Step {
        let ordinary = self.queue.iter().take_while(|(_, event)| !self.stands_alone(event)).count();
        let count = ordinary.max(1).min(self.queue.len());
        let now = Instant::now();
        let delta = (now - std::mem::replace(&mut self.last_step, now)).as_secs_f32();
        let mut step =
            Step { events: Vec::new(), chord: None, pressed: None, time: (now - self.start).as_secs_f64(), delta };
        for (time, event) in self.queue.drain(..count) {
            step.time = time;
            step.events.push(event);
        }
        for event in &step.events {
            if let Event::WindowFocused(focused) = event {
                self.focused = *focused;
            }
        }
        if let [Event::Key { key, pressed: true, repeat, modifiers, .. }] = step.events[..] {
            let chord = Chord::new(modifiers, key);
            let free = attention == Attention::Free || attention == Attention::TextField && !chord.edits_text();
            if let (MARK_KEY, Some(marks)) = (key, &mut self.marks) {
                *marks += 1;
                step.events.clear();
            } else if free && self.bound.contains(&chord) && (chord.command || !repeat) {
                step.chord = Some(chord);
                self.queue.pop_front_if(|(_, event)| matches!(event, Event::Text(_)));
                // A plain key may also mean something to a canvas.
                step.events.retain(|_| !chord.command);
            }
        }
        for event in &step.events {
            if let Event::Key { key, pressed: true, modifiers, .. } = *event {
                step.pressed = Some(Chord::new(modifiers, key));
            }
        }
        step
    }

    fn stands_alone(&self, event: &Event) -> bool {
        match *event {
            Event::PointerButton { .. } => true,
            Event::Key { key, pressed: true, modifiers, .. } => {
                modifiers.command
                    || matches!(key, Key::Enter | Key::Tab | Key::Escape | Key::ArrowUp | Key::ArrowDown | MARK_KEY)
                    || self.bound.contains(&Chord::new(modifiers, key))
            }
            _ => false,
        }
    }

    fn translate(&mut self, input: Input) {
        match input {
            Input::PointerMoved(to) => {
                self.pointer = pos2(to.x, to.y) / self.scale;
                self.push(Event::PointerMoved(self.pointer));
            }
            // A drag goes on outside the window.
            Input::PointerLeft if !self.buttons.is_empty() => {}
            Input::PointerLeft => self.push(Event::PointerGone),
            Input::Button(change) => self.push_button(pointer_button(change.button), change.down),
            Input::WheelLines(by) => self.push_wheel(MouseWheelUnit::Line, vec2(by.x, by.y)),
            Input::WheelPoints(by) => self.push_wheel(MouseWheelUnit::Point, vec2(by.x, by.y)),
            Input::Key(change) => self.push_key(&change),
            Input::Text(text) => self.push(Event::Text(text)),
            Input::Modifiers(held) => {
                self.modifiers = modifiers(held);
                self.push(Event::ModifiersChanged(self.modifiers));
            }
            Input::Focus(focused) => self.push(Event::WindowFocused(focused)),
        }
    }

    fn push_button(&mut self, button: PointerButton, pressed: bool) {
        self.buttons.retain(|held| *held != button);
        self.buttons.extend(pressed.then_some(button));
        self.push(Event::PointerButton { pos: self.pointer, button, pressed, modifiers: self.modifiers });
    }

    fn push_wheel(&mut self, unit: MouseWheelUnit, delta: egui::Vec2) {
        let (phase, source) = (TouchPhase::Move, MouseWheelSource::Unknown);
        self.push(Event::MouseWheel { unit, delta, phase, source, modifiers: self.modifiers });
    }

    fn push_key(&mut self, change: &KeyChange) {
        // In a layout without Latin letters, chords go by the key's place.
        let by_place = || Key::from_name(&change.code).filter(|_| change.name.chars().count() <= 1);
        let Some(key) = Key::from_name(&change.name).or_else(by_place) else { return };
        let KeyChange { down: pressed, repeat, .. } = *change;
        let event = Event::Key { key, physical_key: None, pressed, repeat, modifiers: self.modifiers };
        // Repeats that outran the frames would go on acting after the key is let go.
        if !(repeat && self.stands_alone(&event) && self.queue.iter().any(|(_, queued)| *queued == event)) {
            self.push(event);
        }
    }

    fn push(&mut self, event: Event) {
        self.queue.push_back((self.start.elapsed().as_secs_f64(), event));
    }
}

fn modifiers(held: HeldModifiers) -> Modifiers {
    let mac = cfg!(target_os = "macos");
    let command = if mac { held.logo } else { held.control };
    Modifiers { alt: held.alt, ctrl: held.control, shift: held.shift, mac_cmd: mac && held.logo, command }
}

fn pointer_button(button: Button) -> PointerButton {
    match button {
        Button::Primary => PointerButton::Primary,
        Button::Secondary => PointerButton::Secondary,
        Button::Middle => PointerButton::Middle,
        Button::Back => PointerButton::Extra1,
        Button::Forward => PointerButton::Extra2,
    }
}
