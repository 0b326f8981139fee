//! winit's input events, translated and logged.

use mortise_sdk::EventLog;
use mortise_sdk::api::window::{Button, ButtonChange, Event, EventBatch, HeldModifiers, Input, KeyChange};
use mortise_sdk::glam::Vec2;
use winit::dpi::PhysicalPosition;
use winit::event::{Ime, KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{Key, PhysicalKey};
use winit::platform::modifier_supplement::KeyEventExtModifierSupplement;

/// Enough for several seconds of a fast mouse.
const CAPACITY: usize = 16_384;

pub struct InputLog {
    log: EventLog<Event>,
    serial: u64,
    /// What a reader who starts afresh is told.
    focused: bool,
    modifiers: HeldModifiers,
    pointer: Option<Vec2>,
    /// What the input method is composing.
    pub composition: String,
    pub dropped_files: Vec<String>,
}

impl InputLog {
    pub fn new(epoch: u32, focused: bool) -> Self {
        let modifiers = HeldModifiers { shift: false, control: false, alt: false, logo: false };
        Self {
            log: EventLog::new(epoch, CAPACITY),
            serial: 0,
            focused,
            modifiers,
            pointer: None,
            composition: String::new(),
            dropped_files: Vec::new(),
        }
    }

    pub fn since(&self, cursor: u64) -> EventBatch {
        let batch = self.log.since(cursor);
        let reset = batch.events.is_none();
        let events = batch.events.map_or_else(|| self.present_state(), |events| events.cloned().collect());
        EventBatch { cursor: batch.cursor, reset, events }
    }

    fn present_state(&self) -> Vec<Event> {
        let pointer = self.pointer.map_or(Input::PointerLeft, Input::PointerMoved);
        let inputs = [Input::Focus(self.focused), Input::Modifiers(self.modifiers), pointer];
        inputs.map(|input| Event { serial: self.serial, input }).into()
    }

    /// Logs the event if it is input, and says whether it was.
    pub fn record(&mut self, event: &WindowEvent, pixels_per_point: f64) -> bool {
        let points = |at: &PhysicalPosition<f64>| Vec2::new(at.x as f32, at.y as f32) / pixels_per_point as f32;
        match event {
            WindowEvent::CursorMoved { position, .. } => {
                self.pointer = Some(points(position));
                self.push(Input::PointerMoved(points(position)));
            }
            WindowEvent::CursorLeft { .. } => {
                self.pointer = None;
                self.push(Input::PointerLeft);
            }
            WindowEvent::MouseInput { state, button, .. } => {
                let Some(button) = named_button(*button) else { return false };
                self.push(Input::Button(ButtonChange { button, down: state.is_pressed() }));
            }
            WindowEvent::MouseWheel { delta, .. } => self.push(match delta {
                MouseScrollDelta::LineDelta(x, y) => Input::WheelLines(Vec2::new(*x, *y)),
                MouseScrollDelta::PixelDelta(delta) => Input::WheelPoints(points(delta)),
            }),
            // Keys found held on gaining the focus were pressed for another window.
            WindowEvent::KeyboardInput { event, is_synthetic: true, .. } if event.state.is_pressed() => return false,
            WindowEvent::KeyboardInput { event, .. } => self.record_key(event),
            WindowEvent::ModifiersChanged(modifiers) => {
                let held = modifiers.state();
                self.modifiers = HeldModifiers {
                    shift: held.shift_key(),
                    control: held.control_key(),
                    alt: held.alt_key(),
                    logo: held.super_key(),
                };
                self.push(Input::Modifiers(self.modifiers));
            }
            WindowEvent::Focused(focused) => {
                self.focused = *focused;
                self.push(Input::Focus(*focused));
            }
            WindowEvent::Ime(Ime::Preedit(text, _)) => self.composition.clone_from(text),
            WindowEvent::Ime(Ime::Commit(text)) => self.push(Input::Text(text.clone())),
            WindowEvent::Ime(Ime::Disabled) => self.composition.clear(),
            WindowEvent::DroppedFile(path) if self.dropped_files.len() < CAPACITY => {
                self.dropped_files.push(path.to_string_lossy().into_owned());
            }
            _ => return false,
        }
        true
    }

    fn record_key(&mut self, event: &KeyEvent) {
        let name = match event.key_without_modifiers() {
            Key::Named(key) => format!("{key:?}"),
            Key::Character(text) => text.to_uppercase(),
            Key::Unidentified(_) | Key::Dead(_) => String::new(),
        };
        let code = match event.physical_key {
            PhysicalKey::Code(code) => format!("{code:?}"),
            PhysicalKey::Unidentified(_) => String::new(),
        };
        let down = event.state.is_pressed();
        self.push(Input::Key(KeyChange { name, code, down, repeat: event.repeat }));

        let types = down && !self.modifiers.control && !self.modifiers.logo;
        if let Some(text) = event.text.as_ref().filter(|text| types && !text.contains(char::is_control)) {
            self.push(Input::Text(text.to_string()));
        }
    }

    fn push(&mut self, input: Input) {
        self.serial += 1;
        self.log.push(Event { serial: self.serial, input });
    }
}

fn named_button(button: MouseButton) -> Option<Button> {
    Some(match button {
        MouseButton::Left => Button::Primary,
        MouseButton::Right => Button::Secondary,
        MouseButton::Middle => Button::Middle,
        MouseButton::Back => Button::Back,
        MouseButton::Forward => Button::Forward,
        MouseButton::Other(_) => return None,
    })
}
