//! The SDK's macros. `mortise-bindgen` does their work.

use proc_macro::TokenStream;

/// Makes the crate a Mortise module whose instances are of the given type. Use it once, at the
/// crate's root.
///
/// It reads the `module.toml` beside `Cargo.toml`, and any interfaces of your own in `wit/*.wit`.
/// It defines the struct `Imports`, and a module `wit` for those interfaces. The type needs a
/// `fn new(imports: Imports) -> Result<Self>` and the `Provider` trait of each export.
///
/// In a native library it also sets the global allocator, to one that counts bytes for the profiler.
#[proc_macro]
pub fn module(instance: TokenStream) -> TokenStream {
    mortise_bindgen::expand_module(instance).into()
}

/// For a test or a program that is no module: defines the module `wit`, with the bindings of the WIT
/// files in a folder, given from the crate's. Use it at the crate's root.
#[proc_macro]
pub fn wit(folder: TokenStream) -> TokenStream {
    mortise_bindgen::expand_wit(folder).into()
}
