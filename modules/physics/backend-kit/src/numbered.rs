//! Values under the small numbers that a backend's caller chooses.

use mortise_sdk::{Error, Result};

/// Numbers index an array, so a wild one must not size it.
const LIMIT: u32 = 1 << 24;

/// Bodies or joints, by number.
pub struct Numbered<T> {
    values: Vec<Option<T>>,
    noun: &'static str,
}

impl<T> Numbered<T> {
    /// An empty table. `noun` names a value in errors.
    pub fn new(noun: &'static str) -> Self {
        Self { values: Vec::new(), noun }
    }

    /// The empty place for a number that is not in use.
    #[inline]
    pub fn vacancy(&mut self, number: u32) -> Result<&mut Option<T>> {
        if number >= LIMIT || self.values.get(number as usize).is_some_and(Option::is_some) {
            return Err(Error::failed(format!("the number {number} is not free for a {}", self.noun))
                .with_hint(format!("give an unused one below {LIMIT}")));
        }
        self.values.resize_with(self.values.len().max(number as usize + 1), || None);
        Ok(&mut self.values[number as usize])
    }

    /// The value of a number.
    #[inline]
    pub fn get(&self, number: u32) -> Result<&T> {
        self.values.get(number as usize).and_then(Option::as_ref).ok_or_else(|| absent(self.noun, number))
    }

    /// The value of a number, to change.
    #[inline]
    pub fn get_mut(&mut self, number: u32) -> Result<&mut T> {
        self.values.get_mut(number as usize).and_then(Option::as_mut).ok_or_else(|| absent(self.noun, number))
    }

    /// Takes a value out.
    pub fn remove(&mut self, number: u32) -> Result<T> {
        self.values.get_mut(number as usize).and_then(Option::take).ok_or_else(|| absent(self.noun, number))
    }
}

#[cold]
fn absent(noun: &str, number: u32) -> Error {
    Error::not_found(format!("there is no {noun} {number}"))
}
