//! The files that a C module is compiled with: wit-bindgen's `api.h`, and `mortise.h` on top of it.

use std::path::{Path, PathBuf};

use heck::ToSnakeCase;
use mortise_sdk::Result;
use wit_bindgen_core::Files;
use wit_bindgen_core::wit_parser::Resolve;

use crate::languages::WORLD;
use crate::languages::world::{Function, Interface, Parameter, World, tool_error, write};

/// Writes them in `folder`, and gives those to pass to the compiler.
pub fn write_all(world: &World, folder: &Path) -> Result<[PathBuf; 3]> {
    let mut resolve = Resolve::new();
    let (package, _) = resolve.push_dir(&world.folder).map_err(tool_error)?;
    let id = resolve.select_world(&[package], Some(WORLD)).map_err(tool_error)?;
    let all = world.imports.iter().chain(&world.exports);
    let options = wit_bindgen_c::Opts {
        rename: all.map(|interface| (interface.id.clone(), prefix(interface))).collect(),
        rename_world: Some("api".to_owned()),
        ..Default::default()
    };
    let mut files = Files::default();
    options.build().generate(&mut resolve, id, &mut files).map_err(tool_error)?;
    files.iter().try_for_each(|(name, bytes)| write(&folder.join(name), bytes))?;

    let wrappers = world.exports.iter().flat_map(|export| export.functions.iter().map(|each| wrapper(export, each)));
    write(&folder.join("glue.c"), include_str!("glue.c").replace("// WRAPPERS\n", &wrappers.collect::<String>()))?;
    write(&folder.join("mortise.h"), include_str!("mortise.h"))?;
    write(&folder.join("mortise.c"), include_str!("mortise.c"))?;
    Ok(["glue.c", "mortise.c", "api_component_type.o"].map(|name| folder.join(name)))
}

/// What the names of an interface's types and functions begin with.
fn prefix(interface: &Interface) -> String {
    if interface.id.starts_with("mortise:types/") { "mortise".to_owned() } else { interface.name.to_snake_case() }
}

/// A macro for the bindings' call of an exported function, which then gives back the lent buffers.
fn wrapper(export: &Interface, function: &Function) -> String {
    let name = format!("exports_{}_{}", prefix(export), function.name.to_snake_case());
    let (mut parameters, mut endings) = (String::new(), String::new());
    for (index, parameter) in function.parameters.iter().enumerate() {
        parameters += &format!("p{index}, ");
        match parameter {
            Parameter::Value => {}
            Parameter::Buffer => endings += &format!("mortise_buffer_drop_borrow(p{index}); "),
            Parameter::Buffers => endings += &format!("END_LOANS(p{index}); "),
        }
    }
    format!(
        "#define {name}({parameters}...) \
         ({{ bool succeeded = {name}({parameters}__VA_ARGS__); {endings}mortise_end_call(); succeeded; }})\n"
    )
}
