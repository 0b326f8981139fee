//! A component's typed imports and exports, which wit-bindgen writes.

use anyhow::{Context, Result, anyhow};
use proc_macro2::TokenStream;
use quote::quote;
use wit_bindgen_core::{Files, WorldGenerator};
use wit_parser::{InterfaceId, TypeDefKind};

use crate::module::Used;
use crate::rust::Paths;
use crate::wit::{Entry, Wit};

/// The loader calls this first, so that a module whose `new` fails does not start.
const START: &str = "use mortise:types/types@1.0.0.{error}; export start: func() -> result<_, error>;";

/// The bindings of a world of just this module's interfaces, with every type encodable.
pub fn generate(wit: &Wit, paths: &Paths, imports: &[Used<'_>], exports: &[Used<'_>]) -> Result<TokenStream> {
    let mut resolve = wit.resolve.clone();
    let items = [("import", imports), ("export", exports)].into_iter();
    let items = items.flat_map(|(verb, list)| list.iter().map(move |used| format!("{verb} {};", escaped(used.entry))));
    let source = format!("package mortise:component; world module {{ {START} {} }}", items.collect::<String>());
    let package = resolve.push_str("module.toml", &source)?;
    let world = resolve.select_world(&[package], None)?;

    let mut attributes = Vec::new();
    for id in reached(wit, imports.iter().chain(exports).map(|used| used.entry.id).collect()) {
        for (name, ty) in &wit.resolve.interfaces[id].types {
            if let TypeDefKind::Record(_) | TypeDefKind::Variant(_) | TypeDefKind::Enum(_) = resolve.types[*ty].kind {
                let selector = format!("{}/{name}", qualified(wit.entry(id)?));
                attributes.extend(paths.serde_attributes().map(|attribute| (selector.clone(), attribute.to_string())));
            }
        }
    }
    let options = wit_bindgen_rust::Opts {
        generate_all: true,
        generate_unused_types: true,
        runtime_path: Some("::mortise_sdk::__wit_bindgen::rt".to_owned()),
        additional_type_attributes: attributes,
        ..Default::default()
    };
    let mut files = Files::default();
    options.build().generate(&mut resolve, world, &mut files)?;
    let (_, code) = files.iter().next().context("wit-bindgen wrote nothing")?;
    free_replies_later(&keep_borrows(std::str::from_utf8(code)?, paths))
        .parse()
        .map_err(|error| anyhow!("wit-bindgen's code: {error}"))
}

fn qualified(entry: &Entry) -> String {
    entry.package.interface_id(&entry.name)
}

/// An interface's name as WIT source, where any part of it may be a keyword.
fn escaped(entry: &Entry) -> String {
    format!("%{}", qualified(entry).replace(':', ":%").replace('/', "/%"))
}

/// The interfaces, and all whose types they use.
fn reached(wit: &Wit, mut waiting: Vec<InterfaceId>) -> Vec<InterfaceId> {
    let mut reached = Vec::new();
    while let Some(id) = waiting.pop() {
        if !reached.contains(&id) {
            reached.push(id);
            waiting.extend(wit.resolve.interface_direct_deps(id));
        }
    }
    reached
}

/// wit-bindgen holds each borrowed handle of an export in a variable, `let handle0;`, which it sets
/// with `handle0 = VALUE; &handle0`. For a list of them it does so in a loop, which does not compile.
/// This gives each such variable room for any number.
fn keep_borrows(code: &str, paths: &Paths) -> String {
    let declared = code.split("let ").filter_map(|rest| rest.split_once(';')).map(|(name, _)| name);
    let is_handle = |name: &&str| name.strip_prefix("handle").is_some_and(|number| number.parse::<u32>().is_ok());
    let names: std::collections::BTreeSet<_> = declared.filter(is_handle).collect();
    let mut code = code.to_owned();
    for name in names {
        let (assignment, reference) = (format!("{name} = "), format!("&{name}"));
        let mut from = 0;
        while let Some(start) = code[from..].find(&assignment).map(|offset| from + offset) {
            from = start + assignment.len();
            if let Some((value, after)) = code[from..].split_once(';')
                && let Some(rest) = after.trim_start().strip_prefix(&reference)
            {
                code.replace_range(start..code.len() - rest.len(), &format!("{name}.keep({value})"));
            }
        }
        let holder = format!("let {name} = {}::component::Borrows::default();", paths.runtime);
        code = code.replace(&format!("let {name};"), &holder);
    }
    code
}

/// wit-bindgen frees each reply in a second export, `cabi_post_NAME`, and entering the component
/// again for it takes a quarter of a small call. This makes the next call free it instead.
fn free_replies_later(code: &str) -> String {
    let (mut patched, mut unexported, mut wrapped) = (String::new(), 0, 0);
    for line in code.lines() {
        let called = line.split_once("::_export_").and_then(|(_, rest)| rest.split_once("_cabi::<"));
        if line.contains("export_name") && line.contains("\"cabi_post_") {
            unexported += 1;
        } else if let Some((name, _)) = called {
            wrapped += 1;
            patched += &format!(
                "free_last_reply(); let reply = {line}; LAST_REPLY.set(Some((_post_return_{name}, reply))); reply\n"
            );
        } else {
            patched += &format!("{line}\n");
        }
    }
    let support = quote! {
        ::std::thread_local! {
            static LAST_REPLY: ::std::cell::Cell<Option<(unsafe extern "C" fn(*mut u8), *mut u8)>> = const { ::std::cell::Cell::new(None) };
        }

        // The host has read the reply by now, and only the export that is about to run overwrites it.
        fn free_last_reply() {
            LAST_REPLY.take().into_iter().for_each(|(free, reply)| unsafe { free(reply) });
        }
    };
    // Code of another shape is correct as it is, only slower.
    if unexported >= wrapped && wrapped == code.matches("fn _post_return_").count() {
        format!("{patched}{support}")
    } else {
        code.to_owned()
    }
}
