//! Whether a package's interfaces keep the promise of their version numbers.
//!
//! Within one major version of a WIT package nothing changes or goes, and anything new takes a new
//! minor. Each file is read alone: a type from another package counts by its name and that
//! package's major, since a published type never changes.

use std::collections::{BTreeMap, BTreeSet};

use mortise_manifest::{InterfaceVersion, Manifest, ModuleName};
use mortise_runtime::{Context, Error, Result};
use semver::{Version, VersionReq};
use wit_parser::{AstItem, Handle, Type, TypeDefKind, TypeOwner, UnresolvedPackage, UnresolvedPackageGroup};

use crate::{Package, disk};

/// What one version of a module promises.
pub struct Contract {
    name: ModuleName,
    version: Version,
    exports: BTreeMap<String, InterfaceVersion>,
    /// By name and major.
    packages: BTreeMap<(String, u64), WitPackage>,
}

struct WitPackage {
    minor: u64,
    /// The shape of each function and type, by what a message calls it.
    items: BTreeMap<String, String>,
    /// Those that are only names brought in by `use`, which may come and go.
    borrowed: BTreeSet<String>,
}

impl Contract {
    /// Reads the WIT files that its manifest lists.
    pub fn of(package: &Package) -> Result<Self> {
        let Manifest { name, version, exports, files, .. } = package.manifest.clone();
        let mut packages = BTreeMap::new();
        for file in files.keys().filter(|file| file.ends_with(".wit")) {
            let text = disk::read_text(&package.folder.join(file))?;
            let group = UnresolvedPackageGroup::parse(file, &text)
                .map_err(|(map, error)| Error::invalid(error.render(&map)))
                .with_hint("correct the file, and build the module again")?;
            for wit in [&group.main].into_iter().chain(&group.nested) {
                let (major, minor) = wit.name.version.as_ref().map_or((0, 0), |version| (version.major, version.minor));
                packages
                    .insert((format!("{}:{}", wit.name.namespace, wit.name.name), major), WitPackage::of(wit, minor));
            }
        }
        Ok(Self { name, version, exports, packages })
    }

    /// Refuses a later version of the module that would break the users of this one.
    pub fn check_successor(&self, later: &Self) -> Result<()> {
        let (mut faults, mut fixes) = (Vec::new(), Vec::new());
        for (key @ (name, major), old) in &self.packages {
            let Some(new) = later.packages.get(key) else { continue };
            let (smaller, larger) = if new.minor < old.minor { (new, old) } else { (old, new) };
            let broken: Vec<_> = smaller.broken_in(larger).collect();
            let added: Vec<_> =
                new.own_items().filter(|item| new.minor == old.minor && !old.items.contains_key(*item)).collect();
            if !broken.is_empty() {
                fixes.push(format!("undo that, or make it `package {name}@{}.0.0`", major + 1));
            } else if !added.is_empty() {
                fixes.push(format!("make it `package {name}@{major}.{}.0`", old.minor + 1));
            }
            faults.extend(broken.into_iter().map(|fault| format!("{name}: {fault}")));
            faults.extend(
                added
                    .into_iter()
                    .map(|item| format!("{name}: {item} is new, but the version is still {major}.{}", old.minor)),
            );
        }
        let Version { major, minor, patch, .. } = self.version;
        let promised = VersionReq::parse(&format!("^{major}.{minor}.{patch}")).map_err(Error::failed)?;
        if promised.matches(&Version::new(later.version.major, later.version.minor, later.version.patch)) {
            let is_kept = |name: &String, old| later.exports.get(name).is_some_and(|new| new.serves(old));
            let lost: Vec<_> = self.exports.iter().filter(|(name, old)| !is_kept(name, **old)).collect();
            if !lost.is_empty() {
                let next = if major == 0 { Version::new(0, minor + 1, 0) } else { Version::new(major + 1, 0, 0) };
                fixes.push(format!("export it still, or publish the module as {next}"));
            }
            faults.extend(lost.into_iter().map(|(name, old)| format!("`{name}` {old} is no longer exported")));
        }
        if faults.is_empty() {
            return Ok(());
        }
        let Self { name, version, .. } = self;
        let message =
            format!("`{name}` {} would break the users of {version}:\n  {}", later.version, faults.join("\n  "));
        Err(Error::invalid(message).with_hint(fixes.join("; ")))
    }
}

impl WitPackage {
    fn of(wit: &UnresolvedPackage, minor: u64) -> Self {
        let (mut items, mut borrowed) = (BTreeMap::new(), BTreeSet::new());
        for (_, interface) in &wit.interfaces {
            let Some(owner) = &interface.name else { continue };
            for (name, id) in &interface.types {
                let (item, kind) = (format!("the type `{name}` of `{owner}`"), &wit.types[*id].kind);
                if matches!(kind, TypeDefKind::Type(Type::Id(other)) if wit.types[*other].name.is_some() && wit.types[*other].owner != wit.types[*id].owner)
                {
                    borrowed.insert(item.clone());
                    items.insert(item, origin(wit, *id));
                } else {
                    items.insert(item, shape(wit, kind));
                }
            }
            for (name, function) in &interface.functions {
                let parameters = listed(function.params.iter().map(|it| format!("{}: {}", it.name, spelt(wit, it.ty))));
                let result = function.result.map(|result| format!(" -> {}", spelt(wit, result))).unwrap_or_default();
                items.insert(format!("the function `{name}` of `{owner}`"), format!("func({parameters}){result}"));
            }
        }
        Self { minor, items, borrowed }
    }

    fn own_items(&self) -> impl Iterator<Item = &String> {
        self.items.keys().filter(|item| !self.borrowed.contains(*item))
    }

    /// What `later` lacks or has changed.
    fn broken_in<'a>(&'a self, later: &'a Self) -> impl Iterator<Item = String> + 'a {
        self.items.iter().filter_map(|(item, old)| match later.items.get(item) {
            Some(new) if new != old => Some(format!("{item} changed from `{old}` to `{new}`")),
            None if !self.borrowed.contains(item) => Some(format!("{item} was removed")),
            _ => None,
        })
    }
}

/// Where a name brought in by `use` comes from.
fn origin(wit: &UnresolvedPackage, id: wit_parser::TypeId) -> String {
    let TypeDefKind::Type(Type::Id(used)) = wit.types[id].kind else { return String::new() };
    let name = wit.types[used].name.as_deref().unwrap_or_default();
    let TypeOwner::Interface(owner) = wit.types[used].owner else { return name.to_owned() };
    let foreign = wit.foreign_deps.iter().find_map(|(package, items)| {
        let (interface, _) =
            items.iter().find(|(_, (item, _))| matches!(item, AstItem::Interface(id) if *id == owner))?;
        let major = package.version.as_ref().map_or(0, |version| version.major);
        Some(format!("{}:{}/{interface}@{major}", package.namespace, package.name))
    });
    format!("{}.{name}", foreign.or_else(|| wit.interfaces[owner].name.clone()).unwrap_or_default())
}

/// A type as WIT writes it where it is used.
fn spelt(wit: &UnresolvedPackage, of: Type) -> String {
    match of {
        Type::Id(id) => wit.types[id].name.clone().unwrap_or_else(|| shape(wit, &wit.types[id].kind)),
        primitive => format!("{primitive:?}").to_lowercase(),
    }
}

/// A type's definition. The order of fields and cases counts, as it does in a call's encoding.
fn shape(wit: &UnresolvedPackage, kind: &TypeDefKind) -> String {
    let of = |inner: &Type| spelt(wit, *inner);
    let maybe = |inner: &Option<Type>| inner.as_ref().map_or_else(|| "_".to_owned(), of);
    match kind {
        TypeDefKind::Record(it) => {
            format!(
                "record {{ {} }}",
                listed(it.fields.iter().map(|field| format!("{}: {}", field.name, of(&field.ty))))
            )
        }
        TypeDefKind::Variant(it) => {
            format!(
                "variant {{ {} }}",
                listed(it.cases.iter().map(|case| format!("{}({})", case.name, maybe(&case.ty))))
            )
        }
        TypeDefKind::Enum(it) => format!("enum {{ {} }}", listed(it.cases.iter().map(|case| case.name.clone()))),
        TypeDefKind::Flags(it) => format!("flags {{ {} }}", listed(it.flags.iter().map(|flag| flag.name.clone()))),
        TypeDefKind::Tuple(it) => format!("tuple<{}>", listed(it.types.iter().map(of))),
        TypeDefKind::Result(it) => format!("result<{}, {}>", maybe(&it.ok), maybe(&it.err)),
        TypeDefKind::Option(inner) => format!("option<{}>", of(inner)),
        TypeDefKind::List(inner) => format!("list<{}>", of(inner)),
        TypeDefKind::FixedLengthList(inner, length) => format!("list<{}, {length}>", of(inner)),
        TypeDefKind::Map(key, value) => format!("map<{}, {}>", of(key), of(value)),
        TypeDefKind::Future(inner) => format!("future<{}>", maybe(inner)),
        TypeDefKind::Stream(inner) => format!("stream<{}>", maybe(inner)),
        TypeDefKind::Handle(Handle::Own(id)) => of(&Type::Id(*id)),
        TypeDefKind::Handle(Handle::Borrow(id)) => format!("borrow<{}>", of(&Type::Id(*id))),
        TypeDefKind::Type(inner) => of(inner),
        TypeDefKind::Resource | TypeDefKind::Unknown => "resource".to_owned(),
    }
}

fn listed(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}
