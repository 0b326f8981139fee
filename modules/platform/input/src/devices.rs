//! The state of the keyboard, the mouse and the gamepads between two ticks.

use std::collections::{BTreeMap, HashMap};

use mortise_sdk::api::window::{Button, Input};

use crate::controls::{self, MOUSE_X, MOUSE_Y, WHEEL};

/// A touchpad's points for one notch of a wheel.
const POINTS_PER_NOTCH: f32 = 50.0;
/// A control counts as pushed from this value on.
pub const THRESHOLD: f32 = 0.5;

#[derive(Default)]
pub struct Devices {
    /// By control, then by gamepad; the keyboard and the mouse have none.
    levels: HashMap<String, BTreeMap<Option<u32>, f32>>,
    /// Keys and buttons that went down since the last tick, even if they are up again.
    taps: HashMap<String, f32>,
    travel: HashMap<&'static str, f32>,
    /// The binding that was pushed in this frame.
    pub pushed: Option<String>,
}

impl Devices {
    /// Takes in an event of the window. Unless it `is_meant` for the game, it can only release.
    pub fn take(&mut self, input: &Input, is_meant: bool) {
        let (control, down) = match input {
            Input::Key(key) if !key.repeat && controls::is_known(&key.code) => (key.code.as_str(), key.down),
            Input::Button(change) => (button(change.button), change.down),
            Input::WheelLines(lines) if is_meant => return self.travel(WHEEL, lines.y),
            Input::WheelPoints(points) if is_meant => return self.travel(WHEEL, points.y / POINTS_PER_NOTCH),
            Input::Focus(false) => return self.release_keys(),
            _ => return,
        };
        if is_meant || !down {
            self.set(None, control, down.into());
        } else {
            self.pushed = Some(control.to_owned());
        }
    }

    pub fn set(&mut self, pad: Option<u32>, control: &str, value: f32) {
        let before = self.levels.entry(control.to_owned()).or_default().insert(pad, value).unwrap_or_default();
        if value.abs() >= THRESHOLD && before.abs() < THRESHOLD {
            self.pushed = Some(format!("{}{control}", if value < 0.0 { "-" } else { "" }));
            self.taps.insert(control.to_owned(), value);
        }
    }

    pub fn travel(&mut self, control: &'static str, distance: f32) {
        *self.travel.entry(control).or_default() += distance;
    }

    pub fn release_keys(&mut self) {
        self.levels.values_mut().for_each(|levels| _ = levels.remove(&None));
    }

    /// The controls that have been used.
    pub fn touched(&self) -> impl Iterator<Item = &str> {
        self.levels.keys().map(String::as_str).chain([MOUSE_X, MOUSE_Y, WHEEL])
    }

    /// An action's value. Several gamepads act as one.
    pub fn value(&self, bindings: &[String]) -> f32 {
        let (mut level, mut travel) = (0.0_f32, 0.0);
        for (control, sign) in bindings.iter().map(|binding| controls::split(binding)) {
            if [MOUSE_X, MOUSE_Y, WHEEL].contains(&control) {
                travel += sign * self.travel.get(control).unwrap_or(&0.0);
                continue;
            }
            let held: f32 = self.levels.get(control).into_iter().flat_map(BTreeMap::values).sum();
            level += sign * self.taps.get(control).copied().filter(|_| held.abs() < THRESHOLD).unwrap_or(held);
        }
        // Adding zero turns -0 into 0.
        level.clamp(-1.0, 1.0) + travel + 0.0
    }

    /// Forgets what counts for one tick only.
    pub fn end_tick(&mut self) {
        self.taps.clear();
        self.travel.clear();
    }
}

fn button(button: Button) -> &'static str {
    match button {
        Button::Primary => "MouseLeft",
        Button::Secondary => "MouseRight",
        Button::Middle => "MouseMiddle",
        Button::Back => "MouseBack",
        Button::Forward => "MouseForward",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sticks_and_the_mouse_add_up() {
        let bindings = ["KeyD", "-KeyA", "PadLeftX", "MouseX"].map(str::to_owned);
        let mut devices = Devices::default();
        let mut tick = |changes: &[(Option<u32>, &str, f32)], mouse| {
            changes.iter().for_each(|&(pad, control, value)| devices.set(pad, control, value));
            devices.travel(MOUSE_X, mouse);
            let value = devices.value(&bindings);
            devices.end_tick();
            value
        };
        assert_eq!(tick(&[(None, "KeyA", 1.0), (None, "KeyA", 0.0)], 0.0), -1.0, "a tap lasts a tick");
        assert_eq!(tick(&[(Some(0), "PadLeftX", 0.25)], 0.0), 0.25);
        assert_eq!(tick(&[(Some(1), "PadLeftX", 0.125)], 0.0), 0.375, "two gamepads act as one");
        assert_eq!(tick(&[(None, "KeyD", 1.0)], 7.0), 8.0, "only the mouse passes 1");
        assert_eq!(tick(&[(None, "KeyD", 0.0), (Some(0), "PadLeftX", 0.0), (Some(1), "PadLeftX", 0.0)], 0.0), 0.0);
    }
}
