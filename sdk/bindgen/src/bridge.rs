//! The part of a module that exists only in a component. wit-bindgen gives the component real WIT
//! imports and exports; the bridge encodes their values as the calls that the SDK's bindings use.

use anyhow::Result;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use wit_parser::{Type, TypeDefKind};

use crate::module::Used;
use crate::rust::{self, Paths, camel, snake};
use crate::wit::{Checked, Entry, Lending, Passed, Wit};

pub fn generate(wit: &Wit, paths: &Paths, imports: &[Used<'_>], exports: &[Used<'_>]) -> Result<TokenStream> {
    let runtime = &paths.runtime;
    let component = quote!(#runtime::component);
    let bindings = crate::typed::generate(wit, paths, imports, exports)?;
    let served = exports.iter().map(|used| export(wit, runtime, used)).collect::<Result<Vec<_>>>()?;
    let mut arms = Vec::new();
    for used in imports {
        for (index, function) in
            (0..).zip(wit.functions(used.entry)?).filter(|(_, function)| function.since <= used.minor)
        {
            arms.push(import(wit, runtime, used, index, &function)?);
        }
    }
    let usage = u16::try_from(exports.len())?;
    let names = imports.iter().map(|used| used.entry.manifest_name());
    Ok(quote! {
        #bindings

        type Buffer = mortise::types::types::Buffer;

        impl #component::HostBuffer for Buffer {
            fn holding(bytes: &[u8]) -> Self { Self::new(bytes) }
            fn read_all(&self) -> Vec<u8> { self.read(0, self.size()) }
            fn overwrite(&self, bytes: &[u8]) { self.write(0, bytes) }
            fn extend(&self, bytes: &[u8]) { self.append(bytes) }
        }

        struct Bridge;

        impl #component::Bridge for Bridge {
            type Root = super::__MortiseModule;
            type Buffer = Buffer;

            fn select(interface: u16, provider: u32) -> bool {
                mortise::modules::modules::select([#(#names),*][usize::from(interface)], provider).is_ok()
            }

            fn forward(__call: &mut #runtime::Incoming<'_>) -> #runtime::Result<()> {
                match (__call.interface(), __call.function()) {
                    #(#arms)*
                    _ => Err(__call.unknown()),
                }
            }
        }

        impl Guest for Bridge {
            // Any call creates the instance. This one is of `mortise:usage`, which follows the declared exports.
            fn start() -> Result<(), Error> {
                #component::serve::<Bridge, _, Result<u64, Error>>(#usage, 0, &(), &[]).map(drop)
            }
        }

        #(#served)*
        export!(Bridge);
    })
}

/// The Rust module that wit-bindgen makes for an imported interface.
fn module_path(entry: &Entry) -> TokenStream {
    let parts = [&entry.package.namespace, &entry.package.name, &entry.name].map(|part| snake(part));
    quote!(#(#parts)::*)
}

/// wit-bindgen's type. Every name in a function's signature is declared in that function's module.
fn owned(wit: &Wit, module: &TokenStream, ty: Type) -> Result<TokenStream> {
    rust::spell(wit, ty, &|id| {
        let name = camel(wit.resolve.types[id].name.as_ref()?);
        Some(quote!(#module::#name))
    })
}

fn access(runtime: &TokenStream, lending: Lending) -> TokenStream {
    match lending {
        Lending::Source => quote!(#runtime::abi::Access::Read),
        Lending::Target => quote!(#runtime::abi::Access::Write),
        Lending::Sink => quote!(#runtime::abi::Access::Grow),
    }
}

fn export(wit: &Wit, runtime: &TokenStream, used: &Used<'_>) -> Result<TokenStream> {
    let (module, interface) = (module_path(used.entry), used.index);
    let module = quote!(exports::#module);
    let mut methods = Vec::new();
    for (index, function) in (0_u16..).zip(wit.functions(used.entry)?) {
        let (mut parameters, mut values, mut buffers) = (Vec::new(), Vec::new(), Vec::new());
        for (name, passed) in &function.parameters {
            let name = snake(name);
            match *passed {
                Passed::Value(ty) => {
                    let ty = owned(wit, &module, ty)?;
                    parameters.push(quote!(#name: #ty));
                    values.push(quote!(#name));
                }
                Passed::Buffer(lending) => {
                    let access = access(runtime, lending);
                    parameters.push(quote!(#name: &Buffer));
                    buffers.push(quote!((&[#name][..], #access)));
                }
                Passed::Buffers(lending) => {
                    let access = access(runtime, lending);
                    parameters.push(quote!(#name: Vec<&Buffer>));
                    values.push(quote!(#name.len()));
                    buffers.push(quote!((&#name[..], #access)));
                }
            }
        }
        let name = snake(&function.wit.name);
        let returned = function.wit.result.map(|ty| owned(wit, &module, ty)).transpose()?;
        methods.push(quote! {
            fn #name(#(#parameters),*) -> #returned {
                #runtime::component::serve::<Bridge, _, _>(#interface, #index, &(#(#values,)*), &[#(#buffers),*])
            }
        });
    }
    Ok(quote!(impl #module::Guest for Bridge { #(#methods)* }))
}

fn import(
    wit: &Wit,
    runtime: &TokenStream,
    used: &Used<'_>,
    index: u16,
    function: &Checked<'_>,
) -> Result<TokenStream> {
    let (module, interface) = (module_path(used.entry), used.index);
    let (mut decoded, mut decoded_types, mut arguments) = (Vec::<Ident>::new(), Vec::new(), Vec::new());
    let (mut copied, mut copies) = (Vec::new(), Vec::new());
    for (name, passed) in &function.parameters {
        let name = snake(name);
        let (count, lending) = match *passed {
            Passed::Value(ty) => {
                decoded_types.push(owned(wit, &module, ty)?);
                arguments.push(borrowed(wit, ty, &quote!((&#name))));
                decoded.push(name);
                continue;
            }
            Passed::Buffer(lending) => {
                arguments.push(quote!(#name.handles()[0]));
                (quote!(1), lending)
            }
            Passed::Buffers(lending) => {
                decoded.push(name.clone());
                decoded_types.push(quote!(u32));
                arguments.push(quote!(&#name.handles()));
                (quote!(#name), lending)
            }
        };
        let access = access(runtime, lending);
        copies.push(quote!(#runtime::component::Copies::<Buffer>::take(__call, #count, #access)?));
        copied.push(name);
    }
    let name = snake(&function.wit.name);
    Ok(quote! {
        (#interface, #index) => {
            let (#(#decoded,)*): (#(#decoded_types,)*) = __call.arguments()?;
            #(let #copied = #copies;)*
            let __result = #module::#name(#(#arguments),*);
            #(#copied.copy_back()?;)*
            __call.output().encode(&__result)
        }
    })
}

/// An argument of an import as wit-bindgen takes it, from a reference to the owned value.
fn borrowed(wit: &Wit, ty: Type, reference: &TokenStream) -> TokenStream {
    let inner = |ty: Option<Type>| ty.map_or_else(|| quote!(()), |ty| borrowed(wit, ty, &quote!(__inner)));
    let is_named = |ty: Type| matches!(wit.unalias(ty), Type::Id(id) if wit.resolve.types[id].name.is_some());
    match wit.kind(ty) {
        _ if wit.is_copy(ty) => quote!(*#reference),
        None => quote!(#reference.as_str()),
        Some(_) if is_named(ty) => reference.clone(),
        Some(TypeDefKind::List(_)) => quote!(#reference.as_slice()),
        Some(TypeDefKind::Option(value)) => {
            let value = inner(Some(*value));
            quote!(#reference.as_ref().map(|__inner| #value))
        }
        Some(TypeDefKind::Result(result)) => {
            let (value, error) = (inner(result.ok), inner(result.err));
            quote!(#reference.as_ref().map(|__inner| #value).map_err(|__inner| #error))
        }
        Some(TypeDefKind::Tuple(tuple)) => {
            let items = tuple.types.iter().enumerate().map(|(index, ty)| {
                let index = proc_macro2::Literal::usize_unsuffixed(index);
                borrowed(wit, *ty, &quote!((&#reference.#index)))
            });
            quote!((#(#items,)*))
        }
        Some(_) => reference.clone(),
    }
}
