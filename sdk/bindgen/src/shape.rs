//! A function's shape: the text that its fingerprint is the hash of. The format is given at
//! `mortise_runtime::fingerprint`, and a loader derives the same text from a component's own types.

use wit_parser::{Function, Type, TypeDefKind};

use crate::wit::Wit;

pub fn of_function(wit: &Wit, function: &Function) -> String {
    let parameters = joined(function.params.iter().map(|parameter| of(wit, parameter.ty)));
    format!("({parameters})->{}", of_optional(wit, function.result))
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(",")
}

fn of_optional(wit: &Wit, ty: Option<Type>) -> String {
    ty.map_or_else(|| "_".to_owned(), |ty| of(wit, ty))
}

fn of(wit: &Wit, ty: Type) -> String {
    let member =
        |name: &str, ty: Option<Type>| ty.map_or_else(|| name.to_owned(), |ty| format!("{name}:{}", of(wit, ty)));
    match wit.kind(ty) {
        // The variants of `Type` are named as WIT names its primitives.
        None => format!("{:?}", wit.unalias(ty)).to_lowercase(),
        Some(TypeDefKind::Record(record)) => {
            format!("record{{{}}}", joined(record.fields.iter().map(|field| member(&field.name, Some(field.ty)))))
        }
        Some(TypeDefKind::Variant(variant)) => {
            format!("variant{{{}}}", joined(variant.cases.iter().map(|case| member(&case.name, case.ty))))
        }
        Some(TypeDefKind::Enum(cases)) => {
            format!("variant{{{}}}", joined(cases.cases.iter().map(|case| case.name.clone())))
        }
        Some(TypeDefKind::Tuple(tuple)) => format!("tuple<{}>", joined(tuple.types.iter().map(|ty| of(wit, *ty)))),
        Some(TypeDefKind::Result(result)) => {
            format!("result<{},{}>", of_optional(wit, result.ok), of_optional(wit, result.err))
        }
        Some(TypeDefKind::Option(inner)) => format!("option<{}>", of(wit, *inner)),
        Some(TypeDefKind::List(inner)) => format!("list<{}>", of(wit, *inner)),
        Some(TypeDefKind::Handle(_)) => "buffer".to_owned(),
        Some(other) => other.as_str().to_owned(),
    }
}
