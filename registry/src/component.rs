//! From what a compiler gives to what the sandbox loads.

use mortise_manifest::COMPONENT_TARGET;
use mortise_runtime::{Error, Result};
use wit_component::ComponentEncoder;

use crate::Code;

/// Wraps a core WebAssembly module into a component, by the WIT world that its bindings embedded.
pub fn wrap_component(core_module: &[u8]) -> Result<Code> {
    let wrapped = ComponentEncoder::default().validate(true).module(core_module).and_then(|encoder| encoder.encode());
    let bytes = wrapped.map_err(|error| {
        Error::invalid(format!("it cannot be made into a component: {error:#}"))
            .with_hint("build it for wasm32-unknown-unknown, with no imports but those in its module.toml")
    })?;
    Ok(Code { target: COMPONENT_TARGET.to_owned(), extension: "wasm".to_owned(), bytes })
}
