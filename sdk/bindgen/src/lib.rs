//! Turns WIT into Rust: the SDK's bindings, and the glue that `module!` puts in a module's crate.
//!
//! Bindings are the same for every target and always speak postcard. For a component, a bridge in
//! the module's crate carries those calls to and from the typed functions that wit-bindgen makes.

#[cfg(feature = "component")]
mod bridge;
mod interface;
mod module;
mod rust;
mod shape;
#[cfg(feature = "component")]
mod typed;
mod wit;

use std::path::{Path, PathBuf};

use anyhow::Context;
pub use anyhow::Result;
use proc_macro2::TokenStream;
use quote::quote;

use crate::rust::Paths;
use crate::wit::Wit;

/// Which of the built-in interfaces a crate holds the bindings of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    /// Those that the kernel exports.
    Kernel,
    /// All the others.
    Engine,
}

/// The folder of the built-in interfaces, which lies beside the SDK wherever that is installed.
fn built_in_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../abi/wit")
}

/// For a build script: writes a layer's bindings to `api.rs` in `OUT_DIR`.
pub fn write_api(layer: Layer) -> Result<()> {
    let kernel = built_in_folder().join("kernel");
    let (folder, runtime) = match layer {
        Layer::Kernel => (kernel.clone(), quote!(crate)),
        Layer::Engine => (built_in_folder(), quote!(::mortise_runtime)),
    };
    println!("cargo::rerun-if-changed={}", folder.display());
    let wit = Wit::load(&folder, None)?;
    let paths = Paths { runtime, built_in: quote!(crate::api), glam: quote!(::glam) };
    let mut source = String::new();
    for entry in wit.interfaces().filter(|entry| layer == Layer::Kernel || !entry.file.starts_with(&kernel)) {
        source += &format!("{}\n", interface::generate(&wit, &paths, entry)?);
    }
    let output = PathBuf::from(std::env::var_os("OUT_DIR").context("OUT_DIR is not set")?);
    Ok(std::fs::write(output.join("api.rs"), source)?)
}

/// For `module!`: the glue for the crate that is being compiled, or a `compile_error!`.
pub fn expand_module(instance: impl Into<TokenStream>) -> TokenStream {
    expand(|folder| module::generate(folder, &instance.into()))
}

/// For `wit!`: the bindings of the folder that a string literal names, or a `compile_error!`.
pub fn expand_wit(literal: impl Into<TokenStream>) -> TokenStream {
    expand(|folder| {
        let literal = literal.into().to_string();
        let path = literal.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let local = folder.join(path.context("give the folder of WIT files as a string")?);
        module::own_interfaces(&Wit::load(&built_in_folder(), Some(&local))?)
    })
}

fn expand(generate: impl FnOnce(&Path) -> Result<TokenStream>) -> TokenStream {
    generate(Path::new(&std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default())).unwrap_or_else(|error| {
        let message = format!("{error:#}");
        quote!(::core::compile_error!(#message);)
    })
}
