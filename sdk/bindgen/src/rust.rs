//! The Rust names and types of WIT's.

use anyhow::{Result, bail};
use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use wit_parser::{Docs, Type, TypeDefKind, TypeId};

use crate::wit::{Entry, Wit};

/// How the generated code reaches other crates from where it will stand.
pub struct Paths {
    pub runtime: TokenStream,
    /// The Rust module that holds the built-in interfaces.
    pub built_in: TokenStream,
    pub glam: TokenStream,
}

impl Paths {
    /// The Rust module of an interface.
    pub fn interface(&self, entry: &Entry) -> TokenStream {
        let (built_in, name) = (&self.built_in, snake(&entry.name));
        if entry.local { quote!(crate::wit::#name) } else { quote!(#built_in::#name) }
    }

    /// The attributes that make a type encodable, where the crate may not depend on serde itself.
    pub fn serde_attributes(&self) -> [TokenStream; 2] {
        let runtime = &self.runtime;
        let serde = quote!(#runtime::serde).to_string();
        [quote!(#[derive(#runtime::serde::Serialize, #runtime::serde::Deserialize)]), quote!(#[serde(crate = #serde)])]
    }
}

/// A name for a function, field, parameter or module. Like wit-bindgen, it puts `_` after a keyword.
pub fn snake(name: &str) -> Ident {
    const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern \
        false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static \
        struct super trait true try type typeof unsafe unsized use virtual where while yield";
    let name = name.to_snake_case();
    let suffix = if KEYWORDS.split(' ').any(|keyword| keyword == name) { "_" } else { "" };
    format_ident!("{name}{suffix}")
}

/// A name for a type or a case.
pub fn camel(name: &str) -> Ident {
    let name = name.to_upper_camel_case();
    format_ident!("{name}{}", if name == "Self" { "_" } else { "" })
}

/// The name of an interface's client: the interface's, unless one of its types has that.
pub fn client_name(wit: &Wit, entry: &Entry) -> Ident {
    let taken = wit.resolve.interfaces[entry.id].types.contains_key(&entry.name);
    camel(&format!("{}{}", entry.name, if taken { "-client" } else { "" }))
}

pub fn docs(docs: &Docs) -> TokenStream {
    let text = docs.contents.iter();
    quote!(#(#[doc = #text])*)
}

/// The glam type that stands for a type of `mortise:math`.
pub fn glam_type(wit: &Wit, paths: &Paths, ty: Type) -> Option<TokenStream> {
    let name = wit.built_in_name(ty, "math").filter(|name| ["vec2", "vec3", "vec4", "quat"].contains(name))?;
    let (glam, name) = (&paths.glam, camel(name));
    Some(quote!(#glam::#name))
}

/// The SDK's type for an owned value.
pub fn owned(wit: &Wit, paths: &Paths, ty: Type) -> Result<TokenStream> {
    spell(wit, ty, &|id| {
        let ty = wit.unalias(Type::Id(id));
        match (ty, wit.kind(ty)) {
            (Type::Id(id), Some(TypeDefKind::Record(_) | TypeDefKind::Variant(_) | TypeDefKind::Enum(_))) => {
                let (entry, name) = wit.definition(id)?;
                let (module, name) = (paths.interface(entry), camel(name));
                Some(glam_type(wit, paths, ty).unwrap_or_else(|| quote!(#module::#name)))
            }
            _ => None,
        }
    })
}

/// An owned type, in which `named` gives the path of each type that is not to be spelled out.
pub fn spell(wit: &Wit, ty: Type, named: &dyn Fn(TypeId) -> Option<TokenStream>) -> Result<TokenStream> {
    let inner = |ty: Option<Type>| ty.map_or(Ok(quote!(())), |ty| spell(wit, ty, named));
    let id = match ty {
        Type::Id(id) => id,
        Type::String => return Ok(quote!(::std::string::String)),
        Type::ErrorContext => bail!("`error-context` is not supported"),
        // The other variants are named as Rust names its primitives, but for `s` in place of `i`.
        primitive => {
            let name = format_ident!("{}", format!("{primitive:?}").to_lowercase().replace('s', "i"));
            return Ok(quote!(#name));
        }
    };
    if let Some(path) = named(id) {
        return Ok(path);
    }
    Ok(match &wit.resolve.types[id].kind {
        TypeDefKind::Type(ty) => inner(Some(*ty))?,
        TypeDefKind::List(item) => {
            let item = inner(Some(*item))?;
            quote!(::std::vec::Vec<#item>)
        }
        TypeDefKind::Option(value) => {
            let value = inner(Some(*value))?;
            quote!(::std::option::Option<#value>)
        }
        TypeDefKind::Result(result) => {
            let (value, error) = (inner(result.ok)?, inner(result.err)?);
            quote!(::std::result::Result<#value, #error>)
        }
        TypeDefKind::Tuple(tuple) => {
            let items = tuple.types.iter().map(|ty| inner(Some(*ty))).collect::<Result<Vec<_>>>()?;
            quote!((#(#items,)*))
        }
        TypeDefKind::Handle(_) | TypeDefKind::Resource => bail!(
            "the only resources supported are parameters of the types `borrow<source>`, `borrow<target>` and \
             `borrow<sink>`, and lists of the first two; use a u64 as a handle"
        ),
        other => bail!("`{}` is not supported; use a record, variant, enum, tuple, option or list", other.as_str()),
    })
}

/// The type that a provider gets a value as. Strings are borrowed from the call.
pub fn received(wit: &Wit, paths: &Paths, ty: Type) -> Result<TokenStream> {
    match wit.kind(ty) {
        None if wit.unalias(ty) == Type::String => Ok(quote!(&str)),
        Some(TypeDefKind::Option(value)) if wit.unalias(*value) == Type::String => {
            Ok(quote!(::std::option::Option<&str>))
        }
        _ => owned(wit, paths, ty),
    }
}

/// The type that a caller passes a value as.
pub fn lent(wit: &Wit, paths: &Paths, ty: Type) -> Result<TokenStream> {
    let runtime = &paths.runtime;
    if wit.is_copy(ty) {
        return owned(wit, paths, ty);
    }
    Ok(match wit.kind(ty) {
        None => quote!(&str),
        Some(TypeDefKind::List(item)) if wit.unalias(*item) == Type::String => quote!(&[impl #runtime::Text]),
        Some(TypeDefKind::List(item)) => {
            let item = owned(wit, paths, *item)?;
            quote!(&[#item])
        }
        Some(TypeDefKind::Option(value)) => {
            let value = lent(wit, paths, *value)?;
            quote!(::std::option::Option<#value>)
        }
        Some(_) => {
            let value = owned(wit, paths, ty)?;
            quote!(&#value)
        }
    })
}
