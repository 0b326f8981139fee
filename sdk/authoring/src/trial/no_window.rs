//! A provider of the window's interface that has no window, so that panels can be described on a
//! machine with no display.
//!
//! It is a component made from the interface itself. Every function points its caller at zeroed
//! memory, which reads as success with an empty value: no size, no events, nothing on the clipboard.

use std::fs;
use std::path::Path;

use mortise_manifest::Manifest;
use mortise_registry::{Package, wrap_component};
use mortise_sdk::{Error, Result};
use wit_component::StringEncoding;
use wit_parser::Resolve;
use wit_parser::abi::{AbiVariant, WasmType};

use crate::interfaces::{Interfaces, version};

pub const INTERFACE: &str = "mortise:window";

/// Arguments are never read, so they may all land in one place, clear of the zeroes.
const PRELUDE: &str = r#"(memory (export "memory") 64)
    (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) i32.const 4096)"#;

/// Makes its package in `folder`.
pub fn package(folder: &Path) -> Result<Package> {
    let mut resolve = Interfaces::built_in()?.resolve()?;
    let name = resolve.package_names.keys().find(|name| format!("{}:{}", name.namespace, name.name) == INTERFACE);
    let name = name.ok_or_else(|| Error::not_found(format!("`{INTERFACE}` is not built in")))?;
    let manifest = format!(
        "name = \"mortise/no-window\"\nversion = \"0.1.0\"\nexports = {{ \"{INTERFACE}\" = \"{}\" }}\n",
        version(name)
    );
    let qualified = name.interface_id(&name.name);
    let core_module = core_module(&mut resolve, &qualified).map_err(|error| Error::failed(format!("{error:#}")))?;
    fs::create_dir_all(folder)?;
    fs::write(folder.join(Manifest::FILE), manifest)?;
    Package::build(folder, &[wrap_component(&core_module)?], &folder.join(Manifest::BUILT_FOLDER))
}

fn core_module(resolve: &mut Resolve, qualified: &str) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let package =
        resolve.push_str("no-window", &format!("package mortise:no-window; world it {{ export {qualified}; }}"))?;
    let world = resolve.select_world(&[package], None)?;
    let mut text = format!("(module {PRELUDE}");
    let exported = resolve.interfaces.iter().filter(|(id, _)| resolve.id_of(*id).as_deref() == Some(qualified));
    for (name, function) in exported.flat_map(|(_, interface)| &interface.functions) {
        let parameters = resolve.wasm_signature(world, AbiVariant::GuestExport, function).params;
        let parameters = parameters.into_iter().map(core_type).collect::<Vec<_>>().join(" ");
        text += &format!("(func (export \"{qualified}#{name}\") (param {parameters}) (result i32) i32.const 0)");
    }
    let mut bytes = wat::parse_str(text + ")")?;
    wit_component::embed_component_metadata(&mut bytes, resolve, world, StringEncoding::UTF8, false)?;
    Ok(bytes)
}

fn core_type(flat: WasmType) -> &'static str {
    match flat {
        WasmType::I32 | WasmType::Pointer | WasmType::Length => "i32",
        WasmType::I64 | WasmType::PointerOrI64 => "i64",
        WasmType::F32 => "f32",
        WasmType::F64 => "f64",
    }
}
