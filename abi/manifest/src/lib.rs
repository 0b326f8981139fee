//! The files that describe modules: `module.toml`, `mortise.lock` and a bundle's `index.toml`.
//!
//! The kernel, the registry and the SDK's generator all read them through these types. This crate
//! only parses and prints; it reads no file and resolves nothing.
//!
//! Hashes form a chain. A lock or a bundle's index pins the SHA-256 of a package's `module.toml`,
//! and that file pins the SHA-256 of each artifact and of every other file of the package.

mod bundle;
mod interface;
mod lock;
mod manifest;
mod parse;

pub use bundle::{BundleIndex, BundledModule};
pub use interface::{Import, InterfaceVersion, Take, interface_name};
pub use lock::{Lock, LockedModule, Pin, Placement, Source};
pub use manifest::{Artifact, Facility, Manifest, ModuleName};
pub use parse::{ParseError, parse_toml};

/// The target triple of this build: the key of its native artifact in a manifest.
pub const NATIVE_TARGET: &str = env!("TARGET");

/// The key of a program for this build's target among a manifest's artifacts. A module may ship one
/// beside its library, and start it itself.
pub const PROGRAM_TARGET: &str = concat!(env!("TARGET"), "-program");

/// The key of the WebAssembly component among a manifest's artifacts.
pub const COMPONENT_TARGET: &str = "component";
