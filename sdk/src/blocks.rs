//! For the modules that carry out blocks through `mortise:block-provider`.

use glam::Vec3;

use crate::api::block_provider::{Outcome, Value};
use crate::api::math::Color;
use crate::{Error, Result};

/// A block's inputs, by their places in its label. Each was cast to its declared type, so one that is read as
/// another type gives that type's zero.
#[derive(Clone, Copy)]
pub struct Inputs<'a>(pub &'a [Value]);

impl<'a> Inputs<'a> {
    /// It is never NaN, but may be infinite.
    pub fn number(self, index: usize) -> f64 {
        if let Some(Value::Number(number)) = self.0.get(index) { *number } else { 0.0 }
    }

    /// A number, cut to what the engine's columns hold well.
    pub fn float(self, index: usize) -> f32 {
        self.number(index).clamp(-1e9, 1e9) as f32
    }

    /// Three such numbers in a row.
    pub fn vector(self, first: usize) -> Vec3 {
        Vec3::new(self.float(first), self.float(first + 1), self.float(first + 2))
    }

    /// Also the choice of a menu, or a file's path.
    pub fn text(self, index: usize) -> &'a str {
        if let Some(Value::Text(text)) = self.0.get(index) { text } else { "" }
    }

    /// A condition.
    pub fn boolean(self, index: usize) -> bool {
        self.0.get(index) == Some(&Value::Boolean(true))
    }

    /// 0 if there is no such entity.
    pub fn entity(self, index: usize) -> u64 {
        if let Some(Value::Entity(entity)) = self.0.get(index) { *entity } else { 0 }
    }

    /// A text that is written as `#rrggbb` or `#rrggbbaa`.
    pub fn color(self, index: usize) -> Result<Color> {
        Color::from_hex(self.text(index))
    }
}

impl Color {
    /// From `#rrggbb` or `#rrggbbaa`.
    pub fn from_hex(text: &str) -> Result<Self> {
        let digits = text.strip_prefix('#').filter(|it| it.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let bits = digits.and_then(|digits| match digits.len() {
            6 => u32::from_str_radix(digits, 16).ok().map(|bits| bits << 8 | 0xff),
            8 => u32::from_str_radix(digits, 16).ok(),
            _ => None,
        });
        let bits =
            bits.ok_or_else(|| Error::invalid(format!("`{text}` is no colour")).with_hint("write one as #ff8800"))?;
        Ok(bits.to_be_bytes().map(|part| f32::from(part) / 255.0).into())
    }
}

impl Outcome {
    /// Of a statement.
    pub const DONE: Self = Self::Done(None);

    /// Of a reporter.
    pub fn of(value: impl Into<Value>) -> Self {
        Self::Done(Some(value.into()))
    }
}

/// The error for a block that a module does not have.
pub fn unknown(block: &str) -> Error {
    Error::not_found(format!("the module has no code for the block `{block}`")).with_hint("give it a `body`, or code")
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<f32> for Value {
    fn from(number: f32) -> Self {
        Self::Number(number.into())
    }
}

impl From<bool> for Value {
    fn from(boolean: bool) -> Self {
        Self::Boolean(boolean)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

/// Implements `listen` and `events` for a provider that has no hats.
#[macro_export]
macro_rules! no_hats {
    () => {
        fn listen(&mut self, hat: &str, _entity: u64) -> $crate::Result<()> {
            Err($crate::blocks::unknown(hat))
        }

        fn events(&mut self) -> $crate::Result<Vec<$crate::api::block_provider::Event>> {
            Ok(Vec::new())
        }
    };
}
