//! The names of keys, buttons and sticks, and bindings to them.

use mortise_sdk::{Error, Result};

/// Controls whose value is how far they moved since the last tick.
pub const MOUSE_X: &str = "MouseX";
pub const MOUSE_Y: &str = "MouseY";
pub const WHEEL: &str = "Wheel";

/// Those that are not a letter, a digit or a numbered key.
const NAMED: &str = "Space Enter Escape Tab Backspace Delete Insert Home End PageUp PageDown CapsLock \
    ArrowUp ArrowDown ArrowLeft ArrowRight ShiftLeft ShiftRight ControlLeft ControlRight AltLeft AltRight \
    SuperLeft SuperRight ContextMenu Minus Equal BracketLeft BracketRight Backslash IntlBackslash Semicolon Quote \
    Backquote Comma Period Slash NumpadAdd NumpadSubtract NumpadMultiply NumpadDivide NumpadDecimal NumpadEnter \
    MouseLeft MouseRight MouseMiddle MouseBack MouseForward MouseX MouseY Wheel \
    PadSouth PadEast PadWest PadNorth PadLeftBumper PadRightBumper PadLeftTrigger PadRightTrigger PadLeftStick \
    PadRightStick PadSelect PadStart PadUp PadDown PadLeft PadRight PadLeftX PadLeftY PadRightX PadRightY";

const NUMBERED: [(&str, std::ops::Range<u8>); 3] = [("Digit", 0..10), ("Numpad", 0..10), ("F", 1..25)];

fn names() -> impl Iterator<Item = String> {
    let numbered =
        NUMBERED.into_iter().flat_map(|(stem, numbers)| numbers.map(move |number| format!("{stem}{number}")));
    NAMED.split(' ').map(str::to_owned).chain(('A'..='Z').map(|letter| format!("Key{letter}"))).chain(numbered)
}

pub fn is_known(control: &str) -> bool {
    let numbered = |stem: &str, numbers: std::ops::Range<u8>| {
        control
            .strip_prefix(stem)
            .is_some_and(|rest| rest.parse().is_ok_and(|it: u8| numbers.contains(&it) && it.to_string() == rest))
    };
    matches!(control.as_bytes(), [b'K', b'e', b'y', b'A'..=b'Z'])
        || NAMED.split(' ').any(|name| name == control)
        || NUMBERED.into_iter().any(|(stem, numbers)| numbered(stem, numbers))
}

pub fn require(control: &str) -> Result<()> {
    if is_known(control) {
        Ok(())
    } else {
        Err(Error::not_found(format!("`{control}` is no control")).with_hint(hint(control)))
    }
}

fn hint(unknown: &str) -> String {
    let meant = [unknown.to_owned(), format!("Key{unknown}"), format!("Digit{unknown}")];
    let found = names().find(|name| meant.iter().any(|it| it.eq_ignore_ascii_case(name)));
    found.map_or("docs/input.md lists them".to_owned(), |name| format!("write `{name}`"))
}

/// A binding's control, and which way it counts.
pub fn split(binding: &str) -> (&str, f32) {
    binding.strip_prefix('-').map_or((binding, 1.0), |control| (control, -1.0))
}

pub fn check(action: &str, bindings: &[String]) -> Result<()> {
    let Some((unknown, _)) = bindings.iter().map(|binding| split(binding)).find(|(control, _)| !is_known(control))
    else {
        return Ok(());
    };
    Err(Error::invalid(format!("the action `{action}` is bound to `{unknown}`, which is no control"))
        .with_hint(hint(unknown)))
}
