//! The loader for WebAssembly components.
//!
//! It knows no interface but `mortise:types` and WASI. A WIT type fully determines its encoding, so
//! every other call is translated by walking the types that the component itself declares, and a
//! third party's new interface needs no change here.

mod buffers;
mod compile;
mod imports;
mod interfaces;
mod limits;
mod sandbox;
mod shape;
mod values;
mod wasi;

use std::cell::Cell;

use mortise_sdk::Result;
use mortise_sdk::loader::{Artifact, Connection, Description, Root};
use wasmtime::component::Component;

use crate::interfaces::Interfaces;
use crate::sandbox::Sandbox;

mortise_sdk::loader::export_root!(Loader);

struct Loader;

thread_local! {
    /// The kernel creates an artifact straight after describing it, so it is loaded once for both.
    static DESCRIBED: Cell<Option<(String, Component)>> = const { Cell::new(None) };
}

impl Root for Loader {
    type Instance = Sandbox;

    fn describe(artifact: &Artifact) -> Result<Description> {
        let component = compile::component(artifact)?;
        let description = Interfaces::of(&component)?.description();
        DESCRIBED.set(Some((artifact.sha256.clone(), component)));
        Ok(description)
    }

    fn create(artifact: &Artifact, connection: Connection) -> Result<Sandbox> {
        let described = DESCRIBED.take().filter(|(hash, _)| *hash == artifact.sha256);
        let component = described.map_or_else(|| compile::component(artifact), |(_, component)| Ok(component))?;
        Sandbox::new(&component, limits::Limits::of(artifact)?, connection)
    }
}
