//! What a game reads with no action: single controls, the pointer and typing. Each is sampled, and so recorded, under a
//! name of its own.

use std::collections::{BTreeMap, VecDeque};

use mortise_sdk::api::window::{Input, WindowState};
use mortise_sdk::glam::{UVec2, Vec2};

use crate::controls;
use crate::devices::Devices;

pub const POINTER_X: &str = "PointerX";
pub const POINTER_Y: &str = "PointerY";
pub const ASPECT: &str = "Aspect";
/// A character's code for one tick, and then 0 for one.
pub const TYPED: &str = "Typed";
const MOST_TYPED: usize = 64;

pub fn is_name(name: &str) -> bool {
    [POINTER_X, POINTER_Y, ASPECT, TYPED].contains(&name) || controls::is_known(name)
}

#[derive(Default)]
pub struct Raw {
    /// Of the game's picture, in pixels.
    pub size: UVec2,
    /// In those pixels, from its top left.
    pointer: Option<Vec2>,
    pixels_per_point: f32,
    /// An editor says where the picture is, so the window's own size does not count.
    pub is_in_editor: bool,
    pub typed: VecDeque<char>,
}

impl Raw {
    pub fn set_picture(&mut self, size: UVec2, pointer: Option<Vec2>) {
        (self.size, self.pointer, self.is_in_editor) =
            (size, pointer.filter(|it| it.is_finite()).or(self.pointer), true);
    }

    pub fn follow_window(&mut self, window: &WindowState) {
        if !self.is_in_editor {
            (self.size, self.pixels_per_point) = (UVec2::new(window.width, window.height), window.pixels_per_point);
        }
    }

    pub fn take(&mut self, input: &Input, is_meant: bool) {
        match input {
            Input::PointerMoved(place) if !self.is_in_editor => self.pointer = Some(place * self.pixels_per_point),
            Input::Text(text) if is_meant => self.typed.extend(text.chars().filter(|it| !it.is_control())),
            Input::Key(key) if is_meant && key.down && key.name == "Backspace" => self.typed.push_back('\u{8}'),
            Input::Key(key) if is_meant && key.down && key.name == "Enter" => self.typed.push_back('\n'),
            _ => {}
        }
        self.typed.drain(..self.typed.len().saturating_sub(MOST_TYPED));
    }

    /// Sets this tick's values.
    pub fn sample(&mut self, devices: &Devices, values: &mut BTreeMap<String, [f32; 2]>) {
        let was_typing = values.get(TYPED).is_some_and(|[before, _]| *before != 0.0);
        let mut set = |name: &str, value| values.entry(name.to_owned()).or_default()[1] = value;
        devices.touched().for_each(|control| set(control, devices.value(&[control.to_owned()])));
        set(TYPED, self.typed.pop_front_if(|_| !was_typing).map_or(0.0, |character| u32::from(character) as f32));
        if self.size.min_element() > 0 {
            let size = self.size.as_vec2();
            let place = self.pointer.map_or(Vec2::ZERO, |pointer| (2.0 * pointer - size) / size.y);
            [(POINTER_X, place.x), (POINTER_Y, 0.0 - place.y), (ASPECT, size.x / size.y)]
                .into_iter()
                .for_each(|(name, value)| set(name, value));
        }
    }
}
