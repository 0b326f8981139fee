//! The interfaces that a component imports and exports, read from its own types.

use std::sync::Arc;

use mortise_sdk::api::usage::Usage;
use mortise_sdk::loader::{Connection, Description, Signature, fingerprint};
use mortise_sdk::{Client, Context, Error, Result};
use wasmtime::Engine;
use wasmtime::component::Component;
use wasmtime::component::types::{ComponentExtern, ComponentItem};

use crate::shape::Shapes;
use crate::{buffers, wasi};

/// All but those that the loader itself provides.
pub struct Interfaces {
    pub imports: Vec<Interface>,
    pub exports: Vec<Interface>,
}

pub struct Interface {
    /// As the component names it: `namespace:package/interface@1.0.0`.
    pub full_name: String,
    pub signature: Signature,
    /// In the order of the signature's functions.
    pub shapes: Vec<Arc<Shapes>>,
}

impl Interfaces {
    pub fn of(component: &Component) -> Result<Self> {
        let (engine, ty) = (component.engine(), component.component_type());
        let is_own = |name: &str| name.starts_with(wasi::NAMESPACE) || name.starts_with(buffers::INTERFACE);
        let imports = ty.imports(engine).filter(|(name, _)| !is_own(name));
        // Some toolchains add exports of their own, outside any package.
        let exports = ty.exports(engine).filter(|(name, _)| name.contains(':') && !is_own(name));
        Ok(Self { imports: read_all(engine, imports)?, exports: read_all(engine, exports)? })
    }

    pub fn description(&self) -> Description {
        let signatures =
            |list: &[Interface]| list.iter().map(|interface| interface.signature.clone()).collect::<Vec<_>>();
        let imports = [Connection::standard_imports(), signatures(&self.imports)].concat();
        // The loader answers for the component's memory, ahead of anything that the component claims.
        Description { imports, exports: [vec![Usage::INTERFACE.latest()], signatures(&self.exports)].concat() }
    }
}

/// Those that have functions; the others only lend their types.
fn read_all<'a>(
    engine: &Engine,
    items: impl Iterator<Item = (&'a str, ComponentExtern<'a>)>,
) -> Result<Vec<Interface>> {
    let mut found = Vec::new();
    for (name, item) in items.filter(|(_, item)| !matches!(item.ty, ComponentItem::Type(_))) {
        let interface = read(engine, name, item.ty).within(format_args!("the component's `{name}`"));
        found.push(interface.with_hint("build it from interfaces that keep to the rules in docs/interfaces.md")?);
    }
    found.retain(|interface| !interface.shapes.is_empty());
    Ok(found)
}

fn read(engine: &Engine, full_name: &str, item: ComponentItem) -> Result<Interface> {
    let (ComponentItem::ComponentInstance(instance), Some(mut signature)) = (item, parse_name(full_name)) else {
        return Err(Error::unsupported("it is not an interface of a package with a version"));
    };
    let mut shapes = Vec::new();
    for (name, item) in instance.exports(engine) {
        if let ComponentItem::ComponentFunc(function) = item.ty {
            let shape = Shapes::of(&function).within(format_args!("`{name}`"))?;
            signature.functions.push((name.to_owned(), fingerprint(&shape.to_string())));
            shapes.push(Arc::new(shape));
        }
    }
    Ok(Interface { full_name: full_name.to_owned(), signature, shapes })
}

fn parse_name(full_name: &str) -> Option<Signature> {
    let (path, version) = full_name.split_once('@')?;
    let (namespace, rest) = path.split_once(':')?;
    let (package, interface) = rest.split_once('/')?;
    let version = semver::Version::parse(version).ok()?;
    Some(Signature {
        name: mortise_manifest::interface_name(namespace, package, interface),
        major: version.major.try_into().ok()?,
        minor: version.minor.try_into().ok()?,
        functions: Vec::new(),
    })
}
