//! The postcard encoding of arguments and replies, kept on the stack while it is small.

use std::mem::MaybeUninit;
use std::ptr;

use mortise_abi::{Access, Buffer};
use serde::{Deserialize, Serialize};

use crate::{BUFFER_LIMIT, Error, ErrorKind, Result, Sink};

const INLINE_BYTES: usize = 256;

/// The first byte of a reply that holds a value; postcard's tag for `Ok`.
pub(crate) const SUCCESS: u8 = 0;
/// The first byte of a reply that holds an error.
pub(crate) const FAILURE: u8 = 1;

/// A short-lived growable buffer that allocates only once it is large.
pub struct Scratch;

impl Scratch {
    /// Runs `work` with an empty sink.
    #[inline(always)]
    pub fn with<R>(work: impl FnOnce(&mut Sink<'_>) -> R) -> R {
        let mut inline = [MaybeUninit::<u8>::uninit(); INLINE_BYTES];
        let mut spill = Vec::<u8>::new();
        let mut buffer = Buffer {
            data: inline.as_mut_ptr().cast(),
            length: 0,
            capacity: INLINE_BYTES,
            access: Access::Grow,
            owner: ptr::from_mut(&mut spill).cast(),
            reserve: spill_to_heap,
        };
        // SAFETY: the buffer and its storage outlive `work`, and are used through this sink alone.
        work(&mut unsafe { Sink::from_raw(&raw mut buffer) })
    }
}

unsafe extern "C" fn spill_to_heap(buffer: *mut Buffer, wanted: usize) -> bool {
    // SAFETY: only `Scratch::with` installs this function, with `owner` pointing at its live vector.
    // The first `length` bytes are initialised, and the new storage has room for them.
    unsafe {
        let buffer = &mut *buffer;
        let mut larger = Vec::<u8>::new();
        if wanted > BUFFER_LIMIT || larger.try_reserve(wanted.max(buffer.capacity.saturating_mul(2))).is_err() {
            return false;
        }
        ptr::copy_nonoverlapping(buffer.data, larger.as_mut_ptr(), buffer.length);
        (buffer.data, buffer.capacity) = (larger.as_mut_ptr(), larger.capacity());
        *buffer.owner.cast::<Vec<u8>>() = larger;
        true
    }
}

struct IntoSink<'a, 'b>(&'a mut Sink<'b>);

impl postcard::ser_flavors::Flavor for IntoSink<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        // Most values are a few bytes, which a call to `memcpy` would take longer over than all the rest.
        let fits = match *bytes {
            [a] => self.0.try_append(&[a]),
            [a, b] => self.0.try_append(&[a, b]),
            [a, b, c] => self.0.try_append(&[a, b, c]),
            [a, b, c, d] => self.0.try_append(&[a, b, c, d]),
            _ => self.0.try_append(bytes),
        };
        fits.then_some(()).ok_or(postcard::Error::SerializeBufferFull)
    }

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

impl Sink<'_> {
    /// Adds a value in the encoding that calls use.
    #[inline]
    pub fn encode<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        postcard::serialize_with_flavor(value, IntoSink(self)).map_err(|_| too_large())
    }

    /// Replaces the content with the reply for `result`.
    #[inline]
    pub fn reply<T: Serialize + ?Sized>(&mut self, result: Result<&T, &Error>) {
        self.clear();
        match result {
            Ok(value) => {
                if let Err(error) = self.encode(&(SUCCESS, value)) {
                    self.fail(&error);
                }
            }
            Err(error) => self.fail(error),
        }
    }

    /// Replaces the content with the reply for an error.
    #[cold]
    pub fn fail(&mut self, error: &Error) {
        self.clear();
        if self.encode(&(FAILURE, error)).is_err() {
            // Nothing fits. The caller reports an empty reply as malformed.
            self.clear();
        }
    }
}

#[cold]
fn too_large() -> Error {
    Error::limit("a call's values are too large to encode").with_hint("pass bulk data in a buffer")
}

/// Decodes values that fill `bytes` exactly.
#[inline]
pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Some(value),
        _ => None,
    }
}

/// Decodes the output of a call.
#[inline]
pub fn decode_reply<'a, T: Deserialize<'a>>(reply: &'a [u8]) -> Result<T> {
    if let [SUCCESS, value @ ..] = reply
        && let Some(value) = decode(value)
    {
        return Ok(value);
    }
    Err(decode_failure(reply))
}

#[cold]
fn decode_failure(reply: &[u8]) -> Error {
    if let [FAILURE, error @ ..] = reply
        && let Some(error) = decode(error)
    {
        return error;
    }
    Error::new(ErrorKind::Fault, "the provider's reply is malformed")
        .with_hint("rebuild the provider against the interface that it declares")
}
