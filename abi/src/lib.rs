//! The native ABI: four functions that a library exports, and one that its host gives it.
//!
//! Nothing here may ever change, not even by adding a field: a host with a longer table would
//! refuse every older module. Everything that grows is a WIT interface (see `abi/wit`), carried by
//! [`Call`]. Module authors use the SDK and never name this crate.
//!
//! No function here may unwind, and an instance is only ever used on the thread that created it.

#![allow(unsafe_code, reason = "this crate defines the foreign function boundary")]

#[cfg(not(target_family = "wasm"))]
mod library;
#[cfg(not(target_family = "wasm"))]
pub use library::*;

#[cfg(not(target_family = "wasm"))]
use abi_stable::StableAbi;

/// What the borrower of a [`Buffer`] may do with it. Each level includes those before it.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(not(target_family = "wasm"), derive(StableAbi))]
pub enum Access {
    /// Read the bytes.
    Read,
    /// Change the bytes in place.
    Write,
    /// Change the length too.
    Grow,
}

/// Bytes that one side owns and lends to the other until a call returns.
#[repr(C)]
#[derive(Debug)]
#[cfg_attr(not(target_family = "wasm"), derive(StableAbi))]
pub struct Buffer {
    /// The first byte. Never null, and aligned for the values that the owner keeps there.
    pub data: *mut u8,
    /// How many bytes are initialised. With [`Access::Grow`] the borrower may set it, up to `capacity`.
    pub length: usize,
    /// How many bytes `data` has room for.
    pub capacity: usize,
    /// What the borrower may do.
    pub access: Access,
    /// For the owner's use in `reserve`.
    pub owner: *mut (),
    /// Asks the owner for a `capacity` of at least the given size, keeping the first `length` bytes.
    /// It may move `data`. False if the owner refuses.
    pub reserve: unsafe extern "C" fn(*mut Buffer, usize) -> bool,
}

/// The value of [`Call::provider`] that means "the one bound to this import".
pub const BOUND_PROVIDER: u32 = u32::MAX;

/// One call of a WIT function. Every pointer in it is valid until the call returns.
#[repr(C)]
#[derive(Debug)]
#[cfg_attr(not(target_family = "wasm"), derive(StableAbi))]
pub struct Call {
    /// An index into the module's own description: its imports when it calls, its exports when it
    /// is called.
    pub interface: u16,
    /// An index into that interface's functions, in the same description.
    pub function: u16,
    /// Which provider an outgoing call is for, or [`BOUND_PROVIDER`].
    pub provider: u32,
    /// The parameters in order, encoded with postcard. A buffer takes no bytes here.
    pub arguments: *const u8,
    /// The length of `arguments`.
    pub arguments_length: usize,
    /// The lent buffers, in the order that the parameters name them. No writable one overlaps another.
    pub buffers: *const *mut Buffer,
    /// The length of `buffers`.
    pub buffer_count: usize,
    /// Empty and growable; receives the postcard encoding of the function's `result<T, error>`.
    pub output: *mut Buffer,
}

/// How a call into a module ended.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(target_family = "wasm"), derive(StableAbi))]
pub enum Outcome {
    /// The function returned, with a value or an error.
    Returned,
    /// The module panicked, trapped or died. The output holds an error that says how, and the
    /// instance may be in any state.
    Faulted,
}

/// The table that a host gives each instance.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(target_family = "wasm"), derive(StableAbi))]
pub struct Host {
    /// Tells the host which instance is calling. Valid for as long as the process lives.
    pub context: *const (),
    /// Calls an import. Every failure is reported as an error in the call's output. The host may
    /// change the call's indices.
    pub call: unsafe extern "C" fn(*const (), *mut Call),
}

/// What a root is asked to describe or create. Only a loader reads it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(target_family = "wasm"), derive(StableAbi))]
pub struct Request {
    /// A JSON object in UTF-8: the artifact's path and whatever else the loader may need.
    pub json: *const u8,
    /// The length of `json`.
    pub length: usize,
}

/// The functions that a library exports.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(target_family = "wasm"), derive(StableAbi))]
pub struct Entry {
    /// Writes the postcard encoding of `result<description, error>` to the growable buffer.
    pub describe: unsafe extern "C" fn(Request, *mut Buffer),
    /// Makes an instance. On failure it returns null and writes an encoded `result<_, error>`.
    pub create: unsafe extern "C" fn(Request, Host, *mut Buffer) -> *mut (),
    /// Calls an export. Never re-entered for one instance.
    pub call: unsafe extern "C" fn(*mut (), *mut Call) -> Outcome,
    /// Ends an instance that has no call running.
    pub destroy: unsafe extern "C" fn(*mut ()),
}
