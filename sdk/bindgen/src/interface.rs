//! The Rust module of one interface: its types, its client, its `Provider` trait and its dispatch.

use anyhow::{Context, Result};
use proc_macro2::TokenStream;
use quote::quote;
use wit_parser::{Type, TypeDefKind, TypeId};

use crate::rust::{self, Paths, camel, docs, snake};
use crate::shape;
use crate::wit::{Checked, Entry, Lending, Passed, Wit};

pub fn generate(wit: &Wit, paths: &Paths, entry: &Entry) -> Result<TokenStream> {
    let interface = &wit.resolve.interfaces[entry.id];
    let place = |item: &str| format!("{}: `{item}`", entry.file.display());
    let types = interface.types.iter().map(|(name, id)| definition(wit, paths, name, *id).with_context(|| place(name)));
    let types = types.collect::<Result<Vec<_>>>()?;
    let functions = wit.functions(entry)?;
    let calls = if functions.is_empty() { quote!() } else { both_sides(wit, paths, entry, &functions)? };
    let (name, docs) = (snake(&entry.name), docs(&interface.docs));
    Ok(quote! {
        #docs
        #[allow(missing_docs, dead_code, clippy::all, reason = "generated from WIT")]
        pub mod #name {
            #(#types)*
            #calls
        }
    })
}

fn definition(wit: &Wit, paths: &Paths, name: &str, id: TypeId) -> Result<TokenStream> {
    let ty = Type::Id(id);
    let (name, about, serde) = (camel(name), docs(&wit.resolve.types[id].docs), paths.serde_attributes());
    let copy = wit.is_copy(ty).then(|| quote!(Copy,));
    let common = quote!(#about #[derive(Clone, #copy Debug, PartialEq)] #(#serde)*);
    Ok(match &wit.resolve.types[id].kind {
        _ if wit.built_in_name(ty, "types") == Some("buffer") => quote!(),
        TypeDefKind::Record(record) if rust::glam_type(wit, paths, ty).is_none() => {
            let fields = record.fields.iter().map(|field| {
                let (docs, name, ty) = (docs(&field.docs), snake(&field.name), rust::owned(wit, paths, field.ty)?);
                Ok(quote!(#docs pub #name: #ty))
            });
            let fields = fields.collect::<Result<Vec<_>>>()?;
            let default = has_default(wit, ty).then(|| quote!(#[derive(Default)]));
            quote!(#common #default pub struct #name { #(#fields,)* })
        }
        TypeDefKind::Variant(variant) => {
            let cases = variant.cases.iter().map(|case| {
                let (docs, name) = (docs(&case.docs), camel(&case.name));
                let payload = case.ty.map(|ty| rust::owned(wit, paths, ty)).transpose()?.into_iter();
                Ok(quote!(#docs #name #((#payload))*))
            });
            let cases = cases.collect::<Result<Vec<_>>>()?;
            quote!(#common pub enum #name { #(#cases,)* })
        }
        TypeDefKind::Enum(cases) => {
            let (docs, names): (Vec<_>, Vec<_>) =
                cases.cases.iter().map(|case| (docs(&case.docs), camel(&case.name))).unzip();
            quote!(#common #[derive(Eq, Hash, PartialOrd, Ord)] pub enum #name { #(#docs #names,)* })
        }
        _ => {
            let meaning = rust::owned(wit, paths, ty)?;
            quote!(#about pub type #name = #meaning;)
        }
    })
}

fn has_default(wit: &Wit, ty: Type) -> bool {
    match wit.kind(ty) {
        Some(TypeDefKind::Record(_) | TypeDefKind::Tuple(_)) => {
            wit.parts(ty).into_iter().all(|part| has_default(wit, part))
        }
        None | Some(TypeDefKind::Option(_) | TypeDefKind::List(_)) => true,
        Some(_) => false,
    }
}

fn both_sides(wit: &Wit, paths: &Paths, entry: &Entry, functions: &[Checked<'_>]) -> Result<TokenStream> {
    let runtime = &paths.runtime;
    let (mut table, mut callers, mut methods, mut arms) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (index, function) in (0_u16..).zip(functions) {
        let (name, shape, since) = (&function.wit.name, shape::of_function(wit, function.wit), function.since);
        let place = || format!("{}: `{name}`", entry.file.display());
        table.push(
            quote!(#runtime::Function { name: #name, fingerprint: #runtime::fingerprint(#shape), since: #since }),
        );
        callers.push(caller(wit, paths, function, index).with_context(place)?);
        let (method, arm) = provider(wit, paths, function, index).with_context(place)?;
        methods.push(method);
        arms.push(arm);
    }
    let (client, name) = (rust::client_name(wit, entry), entry.manifest_name());
    let (major, minor) = (entry.version.major, entry.version.minor);
    let (client_docs, provider_docs) =
        (format!("Calls `{name}`."), format!("What a module implements to export `{name}`."));
    Ok(quote! {
        #[doc = #client_docs]
        #[derive(Clone, Copy, Debug)]
        pub struct #client(#runtime::Link);

        impl #runtime::Client for #client {
            const INTERFACE: &'static #runtime::Interface =
                &#runtime::Interface { name: #name, major: #major, minor: #minor, functions: &[#(#table),*] };

            fn from_link(link: #runtime::Link) -> Self {
                Self(link)
            }
        }

        impl #client { #(#callers)* }

        #[doc = #provider_docs]
        pub trait Provider { #(#methods)* }

        #[doc(hidden)]
        #[inline]
        pub fn dispatch<P: Provider>(__provider: &mut P, __call: &mut #runtime::Incoming<'_>) -> #runtime::Result<()> {
            match __call.function() {
                #(#arms)*
                _ => Err(__call.unknown()),
            }
        }
    })
}

fn returned(wit: &Wit, paths: &Paths, function: &Checked<'_>) -> Result<TokenStream> {
    let (runtime, value) = (&paths.runtime, function.returns.map_or(Ok(quote!(())), |ty| rust::owned(wit, paths, ty))?);
    Ok(quote!(#runtime::Result<#value>))
}

fn caller(wit: &Wit, paths: &Paths, function: &Checked<'_>, index: u16) -> Result<TokenStream> {
    let runtime = &paths.runtime;
    let (mut parameters, mut values, mut loans, mut has_list) = (Vec::new(), Vec::new(), Vec::new(), false);
    for (name, passed) in &function.parameters {
        let name = snake(name);
        let (ty, loan) = match *passed {
            Passed::Value(ty) => {
                values.push(quote!(#name));
                (rust::lent(wit, paths, ty)?, None)
            }
            Passed::Buffer(Lending::Source) => {
                (quote!(&[impl #runtime::bytemuck::Pod]), Some(quote!(#runtime::Loan::source(#name))))
            }
            Passed::Buffer(Lending::Target) => {
                (quote!(&mut [impl #runtime::bytemuck::Pod]), Some(quote!(#runtime::Loan::target(#name))))
            }
            Passed::Buffer(Lending::Sink) => (quote!(&mut impl #runtime::Growable), Some(quote!(#name.lend()))),
            Passed::Buffers(lending) => {
                has_list = true;
                values.push(quote!(#name.len()));
                match lending {
                    Lending::Source => {
                        (quote!(&[&[u8]]), Some(quote!(#name.iter().map(|bytes| #runtime::Loan::source(bytes)))))
                    }
                    _ => (
                        quote!(&mut [&mut [u8]]),
                        Some(quote!(#name.iter_mut().map(|bytes| #runtime::Loan::target(bytes)))),
                    ),
                }
            }
        };
        parameters.push(quote!(#name: #ty));
        loans.extend(loan.map(|loan| (loan, matches!(passed, Passed::Buffers(_)))));
    }
    let loans = if has_list {
        let runs = loans.iter().map(|(loan, is_list)| if *is_list { quote!(#loan) } else { quote!([#loan]) });
        quote!(::std::iter::empty() #(.chain(#runs))* .collect::<::std::vec::Vec<_>>())
    } else {
        let loans = loans.iter().map(|(loan, _)| loan);
        quote!([#(#loans),*])
    };
    let (docs, name, returned) = (docs(&function.wit.docs), snake(&function.wit.name), returned(wit, paths, function)?);
    Ok(quote! {
        #docs
        #[inline]
        pub fn #name(&self, #(#parameters),*) -> #returned {
            self.0.call(#index, &(#(#values,)*), &mut #loans)
        }
    })
}

/// The trait's method, and the arm of `dispatch` that calls it.
fn provider(wit: &Wit, paths: &Paths, function: &Checked<'_>, index: u16) -> Result<(TokenStream, TokenStream)> {
    let runtime = &paths.runtime;
    let (mut parameters, mut arguments, mut takes) = (Vec::new(), Vec::new(), Vec::new());
    let (mut decoded, mut decoded_types) = (Vec::new(), Vec::new());
    for (name, passed) in &function.parameters {
        let name = snake(name);
        let (ty, argument) = match *passed {
            Passed::Value(ty) => {
                let ty = rust::received(wit, paths, ty)?;
                decoded.push(name.clone());
                decoded_types.push(ty.clone());
                (ty, quote!(#name))
            }
            Passed::Buffer(lending) => {
                let (view, ty, argument) = match lending {
                    Lending::Source => (quote!(source), quote!(&[u8]), quote!(#name)),
                    Lending::Target => (quote!(target), quote!(&mut [u8]), quote!(#name)),
                    Lending::Sink => (quote!(sink), quote!(&mut #runtime::Sink<'_>), quote!(&mut { #name })),
                };
                takes.push(quote!(let #name = __call.buffer()?.#view()?;));
                (ty, argument)
            }
            Passed::Buffers(lending) => {
                let (view, ty, argument) = match lending {
                    Lending::Source => (quote!(source), quote!(&[&[u8]]), quote!(&#name)),
                    _ => (quote!(target), quote!(&mut [&mut [u8]]), quote!(&mut { #name })),
                };
                decoded.push(name.clone());
                decoded_types.push(quote!(u32));
                takes.push(quote!(let #name = __call.buffers(#name, #runtime::Lent::#view)?;));
                (ty, argument)
            }
        };
        parameters.push(quote!(#name: #ty));
        arguments.push(argument);
    }
    let (docs, name, returned) = (docs(&function.wit.docs), snake(&function.wit.name), returned(wit, paths, function)?);
    // A default keeps the source of a provider of an earlier minor version compiling.
    let method = if function.since == 0 {
        quote!(#docs fn #name(&mut self, #(#parameters),*) -> #returned;)
    } else {
        let message = format!("`{}` is not implemented", function.wit.name);
        quote! {
            #docs
            #[allow(unused_variables, reason = "a default that only refuses")]
            fn #name(&mut self, #(#parameters),*) -> #returned { Err(#runtime::Error::unsupported(#message)) }
        }
    };
    let arm = quote! {
        #index => {
            let (#(#decoded,)*): (#(#decoded_types,)*) = __call.arguments()?;
            #(#takes)*
            let __value = P::#name(__provider, #(#arguments),*)?;
            __call.reply(&__value)
        }
    };
    Ok((method, arm))
}
