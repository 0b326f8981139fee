//! Key chords, written as in `Ctrl+Shift+S`.

use egui::{Key, Modifiers};
use mortise_sdk::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Chord {
    pub command: bool,
    shift: bool,
    alt: bool,
    key: Key,
}

impl Chord {
    pub fn new(modifiers: Modifiers, key: Key) -> Self {
        Self { command: modifiers.command, shift: modifiers.shift, alt: modifiers.alt, key }
    }

    pub fn parse(text: &str) -> Result<Self> {
        let malformed = |part: &str| {
            Error::invalid(format!("`{text}` is not a key chord: `{part}` is unknown")).with_hint(
                "write any of `Ctrl+`, `Shift+` and `Alt+`, then a key such as `S`, `F5`, `Plus` or `Delete`",
            )
        };
        let mut parts = text.rsplit('+').map(str::trim);
        let name = parts.next().unwrap_or_default();
        let key = Key::from_name(name).ok_or_else(|| malformed(name))?;
        let mut chord = Self::new(Modifiers::NONE, key);
        for part in parts {
            match part.to_ascii_lowercase().as_str() {
                "ctrl" | "cmd" => chord.command = true,
                "shift" => chord.shift = true,
                "alt" => chord.alt = true,
                _ => return Err(malformed(part)),
            }
        }
        Ok(chord)
    }

    /// As `parse` reads it. None for a key that is only a modifier.
    pub fn text(self) -> Option<String> {
        let held = [(self.command, "Ctrl+"), (self.shift, "Shift+"), (self.alt, "Alt+")]
            .map(|(is_held, word)| if is_held { word } else { "" });
        let name = self.key.name();
        (!["Shift", "Control", "Alt", "Super"].iter().any(|stem| name.starts_with(stem))).then(|| held.concat() + name)
    }

    /// Whether a text field has a use for it.
    pub fn edits_text(self) -> bool {
        use Key::{A, ArrowDown, ArrowLeft, ArrowRight, ArrowUp, Backspace, C, Delete, End, Home, V, X, Y, Z};
        let is_function_key = self.key.name().strip_prefix('F').is_some_and(|rest| rest.parse::<u8>().is_ok());
        let moves = matches!(self.key, ArrowDown | ArrowLeft | ArrowRight | ArrowUp | Home | End | Backspace | Delete);
        if self.command { moves || matches!(self.key, A | C | V | X | Y | Z) } else { !is_function_key }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chords_are_read_in_any_order_and_case() {
        let expected = Chord::new(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
        assert_eq!(Chord::parse("Ctrl+Shift+S").unwrap(), expected);
        assert_eq!(Chord::parse("shift + ctrl + s").unwrap(), expected);
        for text in ["", "Ctrl+", "Hyper+S", "Ctrl+Sausage"] {
            assert!(Chord::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_text_field_keeps_only_what_edits() {
        for (text, kept) in [("F", true), ("Delete", true), ("Ctrl+Z", true), ("Ctrl+S", false), ("F5", false)] {
            assert_eq!(Chord::parse(text).unwrap().edits_text(), kept, "{text}");
        }
    }
}
