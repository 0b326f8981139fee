//! Everything that the author of a Mortise module needs. One source builds as a native library and
//! as a sandboxed WebAssembly component, with no `unsafe` and no `cfg`.
//!
//! A module is a `cdylib` crate with a `module.toml` beside its `Cargo.toml`:
//!
//! ```toml
//! name = "acme/counter"
//! version = "0.1.0"
//!
//! [imports]
//! "mortise:ui" = "1.0"
//!
//! [exports]
//! "mortise:panel" = "1.0"
//!
//! [[contributes.panels]]
//! name = "counter"
//! title = "Counter"
//! ```
//!
//! [`module!`] reads that file. It defines `Imports`, with a field for each import, and expects the
//! type that it is given to have a `new` and to implement the `Provider` trait of each export:
//!
//! ```ignore
//! use mortise_sdk::Result;
//! use mortise_sdk::api::{panel, ui::Ui};
//!
//! mortise_sdk::module!(Counter);
//!
//! struct Counter { ui: Ui, clicks: u32 }
//!
//! impl Counter {
//!     fn new(imports: Imports) -> Result<Self> {
//!         Ok(Self { ui: imports.ui, clicks: 0 })
//!     }
//! }
//!
//! impl panel::Provider for Counter {
//!     fn draw(&mut self, _name: &str) -> Result<()> {
//!         self.clicks += u32::from(self.ui.button("Click")?);
//!         self.ui.label(&format!("{} clicks", self.clicks))
//!     }
//! }
//! ```
//!
//! `new` may call only `imports.host`, `imports.modules`, `mortise:monitor` and the [`log`] macros.
//! Keep state in the struct, never in statics: a module may be restarted or have several instances.
//!
//! # From WIT to Rust
//!
//! Each interface is a module of [`api`], holding its types, a `Copy` client named after it, and a
//! `Provider` trait. Interfaces in the crate's own `wit/` folder appear likewise under `crate::wit`.
//!
//! | WIT | The caller passes | The provider gets |
//! |---|---|---|
//! | `string`, `json` | `&str` | `&str` |
//! | `list<T>` | `&[T]` | `Vec<T>` |
//! | a record or variant | by value if `Copy`, else by reference | by value |
//! | `borrow<source>` | `&[impl Pod]` | `&[u8]`; see [`items`] |
//! | `borrow<target>` | `&mut [impl Pod]` | `&mut [u8]`; see [`items_mut`] |
//! | `borrow<sink>` | `&mut Vec<impl Pod>` or `&mut Sink` | `&mut` [`Sink`] |
//! | `list<borrow<source>>` | `&[&[u8]]` | `&[&[u8]]` |
//! | `list<borrow<target>>` | `&mut [&mut [u8]]` | `&mut [&mut [u8]]` |

pub mod assets;
pub mod blocks;
pub mod columns;
pub mod command_line;
pub mod contributions;
mod document;
mod handles;
mod math;
mod members;
mod motion;
mod overrides;
pub mod paths;
pub mod physics;
pub mod render;
mod services;

/// Bindings of the built-in interfaces, one module for each WIT file.
pub mod api {
    pub use mortise_runtime::api::*;

    include!(concat!(env!("OUT_DIR"), "/api.rs"));
}

/// What a loader needs to run modules of another kind. Ordinary modules use none of it.
pub mod loader {
    pub use mortise_runtime::abi::Access;
    pub use mortise_runtime::{
        Artifact, BUFFER_LIMIT, Connection, Description, Incoming, Instance, Lent, Link, Loan, Root, Scratch,
        Signature, decode_reply, fingerprint,
    };

    pub use crate::__export_root as export_root;
}

/// Stands for the fields that a description has yet to gain, so that no literal can name them all.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Later;

pub use document::{Dirty, Edit, Follower, SCENE_ROOT};
pub use handles::Handles;
pub use mortise_macros::{module, wit};
pub use mortise_runtime::{
    All, Batch, Client, Context, Error, ErrorKind, EventLog, Growable, Optional, Provided, Result, Sink, Text, items,
    items_mut,
};
pub use services::settings;
pub use {bytemuck, glam, log, serde_json};

#[doc(hidden)]
pub use mortise_runtime as __runtime;
#[cfg(target_family = "wasm")]
#[doc(hidden)]
pub use wit_bindgen as __wit_bindgen;

/// Makes the crate a native library that exports a [`loader::Root`].
#[doc(hidden)]
#[macro_export]
macro_rules! __export_root {
    ($root:ty) => {
        $crate::__runtime::abi::export_entry!($crate::__runtime::entry::<$root>());
    };
}
