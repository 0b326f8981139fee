//! The messages between the process loader and its child. It knows no interface: calls are bytes.
//!
//! Both directions are alike. A message begins with its [`Kind`]; numbers are little-endian, and a
//! *blob* is a `u32` length and that many bytes.
//!
//! | Message | After the kind |
//! |---|---|
//! | request | the [`Address`], a `u32` count of buffers, the arguments' blob, then each buffer's access and blob |
//! | reply | a blob for each buffer of the request that was writable, then the output's blob |
//!
//! The two sides ship in one package, so the format has no version. Neither trusts a length: memory
//! is taken as bytes arrive. An `io::Error` leaves the stream out of step, and it is of the kind
//! `InvalidData` if the other side sent nonsense.

#![allow(unsafe_code, reason = "rebuilds the ABI's buffers on the receiving side")]

mod receive;
mod send;
#[cfg(test)]
mod tests;

use mortise_runtime::{BUFFER_LIMIT, Error, Lent, Result};

pub use receive::{Receiver, Request, Storage};
pub use send::Sender;

/// The most buffers in one request.
const BUFFER_COUNT_LIMIT: usize = 1 << 16;
/// What a pipe usually holds.
const PIPE_BYTES: usize = 1 << 16;

/// What a message is. The values are not text, so that stray writes are recognised.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A request to load a library and describe it. The arguments are an `Artifact` as JSON.
    Describe = 0xf5,
    /// A request to make the child's one instance, with the same arguments.
    Create,
    /// A request to call an export or, from the child, an import.
    Call,
    /// A request to end the instance.
    Destroy,
    /// The reply to the latest request.
    Returned,
    /// The same, but its output is an error after which the instance is unusable.
    Faulted,
    /// Has no body. A child that is busy with a job sends it, so that the parent's thread wakes and
    /// sees whether the job was cancelled.
    Beat,
}

/// The function that a [`Kind::Call`] is for, as in the ABI's `Call`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    /// An index into the module's description.
    pub interface: u16,
    /// An index into that interface's functions.
    pub function: u16,
    /// Which provider a call of an import is for.
    pub provider: u32,
}

/// Refuses a request that the other side would take for nonsense, while nothing has been sent.
#[inline]
pub fn check_size(arguments: &[u8], buffers: &[Lent<'_>]) -> Result<()> {
    let bytes = buffers.iter().map(|buffer| buffer.bytes().len()).fold(arguments.len(), usize::saturating_add);
    if bytes <= BUFFER_LIMIT && buffers.len() <= BUFFER_COUNT_LIMIT {
        return Ok(());
    }
    Err(Error::limit(format!("{bytes} bytes in {} buffers are too much to pass to another process", buffers.len()))
        .with_hint("split the work into several calls, or give the module the placement `native`"))
}
