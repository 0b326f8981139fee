//! A module's world, cut down to the functions that its manifest asks for.
//!
//! The Python and JavaScript tools import every function that they are shown. An interface that is
//! there only for its types, as `mortise:clock` is for a system, would become an undeclared import.

use std::fs;
use std::path::{Path, PathBuf};

use mortise_manifest::{Manifest, interface_name};
use mortise_sdk::{Context, Error, Result};
use wit_component::WitPrinter;
use wit_parser::{FunctionKind, Handle, InterfaceId, Resolve, Stability, Type, TypeDefKind, TypeOwner, WorldItem};

use super::{Job, WORLD};
use crate::interfaces::STANDARD_IMPORTS;

pub struct World {
    /// A WIT package laid out as [`Job::wit`] is.
    pub folder: PathBuf,
    pub imports: Vec<Interface>,
    pub exports: Vec<Interface>,
}

pub struct Interface {
    /// As a component names it: `mortise:ui/ui@1.0.0`.
    pub id: String,
    /// For generated code: `ui`, with its namespace and package in front if another has that name.
    pub name: String,
    pub functions: Vec<Function>,
}

pub struct Function {
    pub name: String,
    pub parameters: Vec<Parameter>,
}

/// What a parameter lends.
pub enum Parameter {
    Value,
    Buffer,
    Buffers,
}

/// How the exports take their buffers. The loader accepts both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Handles {
    Borrowed,
    Owned,
}

impl World {
    /// Writes the world in the job's scratch folder.
    pub fn write(job: &Job, handles: Handles) -> Result<Self> {
        let mut resolve = Resolve::new();
        let (package, _) = resolve.push_dir(&job.wit).map_err(tool_error)?;
        let world = resolve.select_world(&[package], Some(WORLD)).map_err(tool_error)?;
        keep_declared(&mut resolve, &job.manifest);
        let world = &resolve.worlds[world];
        let (imports, exports) = (interfaces(world.imports.values()), interfaces(world.exports.values()));
        if handles == Handles::Owned {
            own_buffers(&mut resolve, &exports);
        }

        let folder = job.scratch.join("wit");
        if folder.exists() {
            fs::remove_dir_all(&folder).within(folder.display())?;
        }
        for (id, other) in &resolve.packages {
            let mut printer = WitPrinter::default();
            printer.print(&resolve, id, &[]).map_err(tool_error)?;
            let stem = other.name.to_string().replace([':', '@'], "-");
            let file = if id == package { "world.wit".to_owned() } else { format!("deps/{stem}.wit") };
            write(&folder.join(file), printer.output.to_string())?;
        }

        let describe = |ids: &[InterfaceId]| ids.iter().map(|id| describe(&resolve, *id, ids)).collect();
        Ok(Self { folder, imports: describe(&imports), exports: describe(&exports) })
    }
}

/// Writes a generated file, making folders as needed.
pub fn write(file: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let written = fs::create_dir_all(file.parent().unwrap_or(file)).and_then(|()| fs::write(file, bytes));
    written.within(format_args!("cannot write {}", file.display()))
}

/// An error of the WebAssembly libraries, with its causes.
pub fn tool_error(error: impl std::fmt::Display) -> Error {
    Error::failed(format!("{error:#}"))
}

/// Drops the functions of undeclared interfaces, and those newer than the declared version.
fn keep_declared(resolve: &mut Resolve, manifest: &Manifest) {
    for (_, interface) in &mut resolve.interfaces {
        let (Some(package), Some(name)) = (interface.package, &interface.name) else { continue };
        let package = &resolve.packages[package].name;
        let name = interface_name(&package.namespace, &package.name, name);
        let declared = [manifest.imports.get(&name).map(|import| &import.version), manifest.exports.get(&name)];
        let standard = STANDARD_IMPORTS.contains(&name.as_str()).then_some(u32::MAX);
        let minor = declared.into_iter().flatten().map(|version| version.minor).max().or(standard);
        interface.functions.retain(|_, function| {
            let since = if let Stability::Stable { since, .. } = &function.stability { since.minor } else { 0 };
            function.kind != FunctionKind::Freestanding || minor.is_some_and(|minor| since <= minor.into())
        });
    }
}

/// Makes the functions of these interfaces take owned handles in place of borrowed ones.
fn own_buffers(resolve: &mut Resolve, interfaces: &[InterfaceId]) {
    // Each interface has its own alias of `source`, `target` or `sink`, which tells whose a handle is.
    let is_theirs = |alias| matches!(resolve.types[alias].owner, TypeOwner::Interface(id) if interfaces.contains(&id));
    let borrows = resolve.types.iter().filter_map(|(id, definition)| match definition.kind {
        TypeDefKind::Handle(Handle::Borrow(alias)) if is_theirs(alias) => Some((id, alias)),
        _ => None,
    });
    for (id, alias) in borrows.collect::<Vec<_>>() {
        resolve.types[id].kind = TypeDefKind::Handle(Handle::Own(alias));
    }
}

fn interfaces<'a>(items: impl Iterator<Item = &'a WorldItem>) -> Vec<InterfaceId> {
    items.filter_map(|item| if let WorldItem::Interface { id, .. } = item { Some(*id) } else { None }).collect()
}

fn describe(resolve: &Resolve, id: InterfaceId, all: &[InterfaceId]) -> Interface {
    let interface = &resolve.interfaces[id];
    let mut name = interface.name.clone().unwrap_or_default();
    let is_shared = all.iter().any(|other| *other != id && resolve.interfaces[*other].name == interface.name);
    if let Some(package) = interface.package.map(|package| &resolve.packages[package].name)
        && is_shared
        && package.namespace != "mortise"
    {
        name = format!("{}-{}-{name}", package.namespace, package.name);
    }
    let functions = interface.functions.values().map(|function| Function {
        name: function.name.clone(),
        parameters: function.params.iter().map(|parameter| lending(resolve, parameter.ty)).collect(),
    });
    Interface { id: resolve.id_of(id).unwrap_or_default(), name, functions: functions.collect() }
}

fn lending(resolve: &Resolve, ty: Type) -> Parameter {
    let Type::Id(id) = ty else { return Parameter::Value };
    match resolve.types[id].kind {
        TypeDefKind::Type(aliased) => lending(resolve, aliased),
        TypeDefKind::Handle(_) => Parameter::Buffer,
        TypeDefKind::List(item) if matches!(lending(resolve, item), Parameter::Buffer) => Parameter::Buffers,
        _ => Parameter::Value,
    }
}
