//! Reading little-endian files. Every read is checked, and an error says which bytes were wanted.

use mortise_sdk::bytemuck::{self, AnyBitPattern};
use mortise_sdk::{Error, Result};

const _: () = assert!(cfg!(target_endian = "little"), "values are read as they lie in memory");

/// The error for a file whose content makes no sense.
pub fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::invalid(cause).with_hint("the file is damaged or cut short: get a whole copy")
}

/// Some of a file.
pub trait Bytes {
    /// `length` bytes from `start`.
    fn part(&self, start: usize, length: usize) -> Result<&[u8]>;
    /// All from `start`.
    fn rest(&self, start: usize) -> Result<&[u8]>;

    /// The value at `start`, however it is aligned.
    fn value<T: AnyBitPattern>(&self, start: usize) -> Result<T> {
        self.part(start, size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    /// `count` values from `start`.
    fn values<T: AnyBitPattern>(&self, start: usize, count: usize) -> Result<Vec<T>> {
        let bytes = self.part(start, count.saturating_mul(size_of::<T>()))?;
        Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }

    /// The `u32` at `start`, as an offset or a count.
    fn word(&self, start: usize) -> Result<usize> {
        self.value::<u32>(start).map(|word| word as usize)
    }

    /// The `u16` at `start`, as an index or a count.
    fn short(&self, start: usize) -> Result<usize> {
        self.value::<u16>(start).map(usize::from)
    }

    /// The text from `start` to a zero byte or the end.
    fn text(&self, start: usize) -> Result<String> {
        self.rest(start).map(|rest| decode_text(rest.split(|byte| *byte == 0).next().unwrap_or(rest)).into_owned())
    }
}

impl Bytes for [u8] {
    fn part(&self, start: usize, length: usize) -> Result<&[u8]> {
        self.get(start..).and_then(|rest| rest.get(..length)).ok_or_else(|| {
            damaged(format!("it claims data up to byte {}, but ends at {}", start.saturating_add(length), self.len()))
        })
    }

    fn rest(&self, start: usize) -> Result<&[u8]> {
        self.part(start, self.len().saturating_sub(start))
    }
}

/// UTF-8, or else Latin-1.
pub fn decode_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().copied().map(char::from).collect(), Into::into)
}

/// What an index in a file refers to.
pub fn item<'a, T>(items: &'a [T], index: usize, noun: &str) -> Result<&'a T> {
    items.get(index).ok_or_else(|| damaged(format!("it uses {noun} {index}, but has only {}", items.len())))
}
