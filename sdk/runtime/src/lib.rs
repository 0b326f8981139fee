//! The call path that the SDK, the kernel and loaders share: errors, lent buffers, encoding, and
//! the safe side of the native ABI. It knows the kernel's own interfaces and no others.
//!
//! Module authors use `mortise_sdk`, which re-exports what they need from here. All of the SDK's
//! `unsafe` code is in this crate.

#![allow(unsafe_code, reason = "this crate wraps the native ABI; each block is argued")]

mod allocator;
mod buffer;
mod client;
#[doc(hidden)]
pub mod component;
mod description;
mod entry;
mod error;
mod event_log;
mod incoming;
mod logger;
mod wire;

/// Bindings of the interfaces that the kernel exports.
pub mod api {
    include!(concat!(env!("OUT_DIR"), "/api.rs"));
}

pub use allocator::CountingAllocator;
pub use api::types::{Error, ErrorKind};
pub use buffer::{BUFFER_LIMIT, Growable, Loan, Sink, items, items_mut};
pub use client::{All, Client, Connection, Link, Optional, Provided, Text};
pub use description::{Description, Function, Interface, Signature, fingerprint};
pub use entry::{Artifact, Instance, Root, entry};
pub use error::{Context, Result};
pub use event_log::{Batch, EventLog};
pub use incoming::{Incoming, Lent};
pub use mortise_abi as abi;
pub use wire::{Scratch, decode_reply};

#[doc(hidden)]
pub use {bytemuck, serde};
