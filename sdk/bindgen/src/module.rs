//! What `module!` expands to: `Imports`, the module's own interfaces, and its root.

use std::path::Path;

use anyhow::{Context, Result};
use mortise_manifest::{InterfaceVersion, Manifest, Take};
use proc_macro2::TokenStream;
use quote::quote;

use crate::rust::{self, Paths, snake};
use crate::wit::{Entry, Wit};
use crate::{built_in_folder, interface};

/// The imports that need no declaring, in the order of `Connection::standard_imports`.
const STANDARD_IMPORTS: [&str; 3] = ["mortise:log", "mortise:host", "mortise:modules"];

/// An interface at its place in the module's description.
pub struct Used<'a> {
    pub index: u16,
    pub entry: &'a Entry,
    /// The minor version that the manifest declares.
    pub minor: u32,
}

fn through_sdk() -> Paths {
    let sdk = quote!(::mortise_sdk);
    Paths { runtime: quote!(#sdk::__runtime), built_in: quote!(#sdk::api), glam: quote!(#sdk::glam) }
}

/// The Rust module `wit`. Including each file makes cargo rebuild the crate when one changes.
pub fn own_interfaces(wit: &Wit) -> Result<TokenStream> {
    let own = || wit.interfaces().filter(|entry| entry.local);
    let modules = own().map(|entry| interface::generate(wit, &through_sdk(), entry)).collect::<Result<Vec<_>>>()?;
    let files = own().map(|entry| entry.file.to_string_lossy());
    Ok(quote! {
        /// Interfaces that are not built in.
        pub(crate) mod wit {
            #(const _: &[u8] = ::core::include_bytes!(#files);)*
            #(#modules)*
        }
    })
}

pub fn generate(folder: &Path, instance: &TokenStream) -> Result<TokenStream> {
    let file = folder.join(Manifest::FILE);
    let text = std::fs::read_to_string(&file).with_context(|| format!("a module needs {}", file.display()))?;
    let manifest = Manifest::parse(&text).with_context(|| file.display().to_string())?;
    let local = folder.join("wit");
    let wit = Wit::load(&built_in_folder(), local.is_dir().then_some(&local))?;
    let (sdk, paths) = (quote!(::mortise_sdk), through_sdk());
    let runtime = &paths.runtime;

    let declared = || manifest.imports.iter().filter(|(name, _)| !STANDARD_IMPORTS.contains(&name.as_str()));
    let standard = STANDARD_IMPORTS.map(|name| (name, InterfaceVersion { major: 1, minor: 0 }));
    let mut imports =
        place(&wit, standard.into_iter().chain(declared().map(|(name, import)| (name.as_str(), import.version))))?;
    imports[..STANDARD_IMPORTS.len()].iter_mut().for_each(|used| used.minor = used.entry.version.minor);
    let exports = place(&wit, manifest.exports.iter().map(|(name, version)| (name.as_str(), *version)))?;
    let own_imports = &imports[STANDARD_IMPORTS.len()..];

    let client = |used: &Used<'_>| {
        let (module, name) = (paths.interface(used.entry), rust::client_name(&wit, used.entry));
        quote!(#module::#name)
    };
    let signature = |used: &Used<'_>| {
        let (client, minor) = (client(used), used.minor);
        quote!(<#client as #runtime::Client>::INTERFACE.signature(#minor))
    };
    let (mut fields, mut values) = (Vec::new(), Vec::new());
    for (used, (_, import)) in own_imports.iter().zip(declared()) {
        let (name, client, index) = (field_name(used, &imports), client(used), used.index);
        let (ty, make) = match import.take {
            Take::One => (client, quote!(client)),
            Take::Optional => (quote!(#runtime::Optional<#client>), quote!(optional)),
            Take::All => (quote!(#runtime::All<#client>), quote!(all)),
        };
        fields.push(quote!(pub #name: #ty));
        values.push(quote!(#name: connection.#make(#index)));
    }
    let (import_signatures, export_signatures) = (own_imports.iter().map(signature), exports.iter().map(signature));
    let usage_index = u16::try_from(exports.len())?;
    let arms = exports.iter().map(|used| {
        let (index, module) = (used.index, paths.interface(used.entry));
        quote!(#index => #module::dispatch(&mut self.0, call),)
    });
    let (own_interfaces, file) = (own_interfaces(&wit)?, file.to_string_lossy());
    #[cfg(feature = "component")]
    let bridge = crate::bridge::generate(&wit, &paths, &imports, &exports)?;
    #[cfg(not(feature = "component"))]
    let bridge = quote!();

    Ok(quote! {
        const _: &[u8] = ::core::include_bytes!(#file);

        #own_interfaces

        /// The imports that `module.toml` declares, and the two that every module has.
        #[derive(Clone, Copy)]
        #[allow(dead_code, reason = "a module need not use them all")]
        pub(crate) struct Imports {
            pub host: #sdk::api::host::Host,
            pub modules: #sdk::api::modules::Modules,
            #(#fields,)*
        }

        struct __MortiseModule(#instance);

        impl #runtime::Root for __MortiseModule {
            type Instance = Self;

            fn describe(_: &#runtime::Artifact) -> #runtime::Result<#runtime::Description> {
                let usage = <#sdk::api::usage::Usage as #runtime::Client>::INTERFACE.latest();
                let standard = #runtime::Connection::standard_imports().into_iter();
                let imports = standard.chain([#(#import_signatures),*]).collect();
                Ok(#runtime::Description { imports, exports: ::std::vec![#(#export_signatures,)* usage] })
            }

            fn create(_: &#runtime::Artifact, connection: #runtime::Connection) -> #runtime::Result<Self> {
                <#instance>::new(Imports { host: connection.host(), modules: connection.modules(), #(#values,)* }).map(Self)
            }
        }

        impl #runtime::Instance for __MortiseModule {
            #[inline]
            fn call(&mut self, call: &mut #runtime::Incoming<'_>) -> #runtime::Result<()> {
                match call.interface() {
                    #(#arms)*
                    #usage_index => #sdk::api::usage::dispatch(&mut #runtime::CountingAllocator, call),
                    _ => Err(call.unknown()),
                }
            }
        }

        #[cfg(not(target_family = "wasm"))]
        #sdk::loader::export_root!(__MortiseModule);

        #[cfg(not(target_family = "wasm"))]
        #[global_allocator]
        static __MORTISE_ALLOCATOR: #runtime::CountingAllocator = #runtime::CountingAllocator;

        #[cfg(target_family = "wasm")]
        #[allow(unsafe_code, warnings, clippy::all, reason = "generated from WIT")]
        mod __mortise_component { #bridge }
    })
}

fn place<'a, 'n>(wit: &'a Wit, wanted: impl Iterator<Item = (&'n str, InterfaceVersion)>) -> Result<Vec<Used<'a>>> {
    let found = |(index, (name, version)): (u16, (&str, InterfaceVersion))| {
        Ok(Used { index, entry: wit.find(name, version)?, minor: version.minor })
    };
    (0..).zip(wanted).map(found).collect()
}

/// The interface's name, after its namespace if it is the module's own and another has that name.
fn field_name(used: &Used<'_>, all: &[Used<'_>]) -> proc_macro2::Ident {
    let Entry { name, package, local, .. } = used.entry;
    let shared = all.iter().filter(|other| other.entry.name == *name).count() > 1;
    if shared && *local { snake(&format!("{}-{name}", package.namespace)) } else { snake(name) }
}
