//! Plain integer handles that notice when they are stale.

use crate::{Error, Result};

const INDEX_BITS: u32 = 24;
const GENERATION_BITS: u32 = 20;

/// Values that a provider names to its callers by `u64` handle.
///
/// A handle holds an index, a generation and the instance's epoch. It is never 0, and is refused
/// once its value is removed or the provider has been restarted.
#[derive(Debug)]
pub struct Handles<T> {
    /// Each place's latest handle, and its value unless that was removed.
    places: Vec<(u64, Option<T>)>,
    free: Vec<usize>,
    epoch: u64,
    noun: &'static str,
}

impl<T> Handles<T> {
    /// An empty table for the instance with this `host.epoch()`. `noun` names a value in errors.
    pub fn new(epoch: u32, noun: &'static str) -> Self {
        Self { places: Vec::new(), free: Vec::new(), epoch: u64::from(epoch) << (INDEX_BITS + GENERATION_BITS), noun }
    }

    /// Stores a value and returns its handle.
    pub fn insert(&mut self, value: T) -> Result<u64> {
        if let Some(index) = self.free.pop() {
            let handle = self.places[index].0 + (1 << INDEX_BITS);
            self.places[index] = (handle, Some(value));
            return Ok(handle);
        }
        let index = self.places.len() as u64;
        if index >> INDEX_BITS != 0 {
            return Err(Error::limit(format!("there are too many of the kind `{}`", self.noun)));
        }
        let handle = self.epoch | 1 << INDEX_BITS | index;
        self.places.push((handle, Some(value)));
        Ok(handle)
    }

    /// The value of a handle.
    pub fn get(&self, handle: u64) -> Result<&T> {
        match self.places.get(index(handle)) {
            Some((current, Some(value))) if *current == handle => Ok(value),
            _ => Err(stale(self.noun, handle)),
        }
    }

    /// The value of a handle, to change.
    pub fn get_mut(&mut self, handle: u64) -> Result<&mut T> {
        match self.places.get_mut(index(handle)) {
            Some((current, Some(value))) if *current == handle => Ok(value),
            _ => Err(stale(self.noun, handle)),
        }
    }

    /// Takes a value out.
    pub fn remove(&mut self, handle: u64) -> Result<T> {
        let place = self.places.get_mut(index(handle)).filter(|(current, _)| *current == handle);
        let value = place.and_then(|(_, value)| value.take()).ok_or_else(|| stale(self.noun, handle))?;
        // A place that has used up its generations is retired, so that no handle ever repeats.
        let last_generation = (1 << GENERATION_BITS) - 1;
        if handle >> INDEX_BITS & last_generation != last_generation {
            self.free.push(index(handle));
        }
        Ok(value)
    }

    /// Every handle and its value.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &T)> {
        self.places.iter().filter_map(|(handle, value)| Some((*handle, value.as_ref()?)))
    }

    /// Every handle and its value, to change.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (u64, &mut T)> {
        self.places.iter_mut().filter_map(|(handle, value)| Some((*handle, value.as_mut()?)))
    }
}

fn index(handle: u64) -> usize {
    (handle & ((1 << INDEX_BITS) - 1)) as usize
}

#[cold]
fn stale(noun: &str, handle: u64) -> Error {
    Error::not_found(format!("{handle:#x} is not a live {noun}"))
        .with_hint("it was destroyed, or its provider restarted; make it again")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stale_handles_are_refused() -> Result<()> {
        let mut handles = Handles::new(1, "mesh");
        let first = handles.insert('a')?;
        assert_eq!(handles.remove(first)?, 'a');
        let second = handles.insert('b')?;
        assert!(handles.get(first).is_err() && handles.remove(first).is_err() && handles.get(0).is_err());
        assert_eq!(handles.get(second)?, &'b');

        let mut restarted = Handles::new(2, "mesh");
        restarted.insert('c')?;
        assert!(restarted.get(first).is_err());
        Ok(())
    }
}
