//! Loading WIT files, and the subset of WIT that Mortise interfaces keep to.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use mortise_manifest::InterfaceVersion;
use wit_parser::{
    Function, FunctionKind, Handle, InterfaceId, PackageName, Resolve, Stability, Type, TypeDefKind, TypeId, TypeOwner,
    UnresolvedPackageGroup,
};

/// The built-in interfaces and a module's own.
pub struct Wit {
    pub resolve: Resolve,
    entries: Vec<Entry>,
}

/// One interface.
pub struct Entry {
    pub id: InterfaceId,
    pub package: PackageName,
    /// Its name within the package.
    pub name: String,
    pub version: InterfaceVersion,
    pub file: PathBuf,
    /// It comes from the module's own `wit` folder.
    pub local: bool,
}

impl Entry {
    /// The name that manifests use.
    pub fn manifest_name(&self) -> String {
        mortise_manifest::interface_name(&self.package.namespace, &self.package.name, &self.name)
    }
}

/// How a parameter lends buffers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lending {
    Source,
    Target,
    Sink,
}

/// A parameter, by how it travels.
#[derive(Clone, Copy)]
pub enum Passed {
    Value(Type),
    Buffer(Lending),
    Buffers(Lending),
}

/// A function that keeps to the rules.
pub struct Checked<'a> {
    pub wit: &'a Function,
    pub parameters: Vec<(&'a str, Passed)>,
    /// The `T` of its `result<T, error>`.
    pub returns: Option<Type>,
    /// The minor version that added it.
    pub since: u32,
}

impl Wit {
    /// Loads every `.wit` file below the folders. Each file is one package.
    pub fn load(built_in: &Path, local: Option<&Path>) -> Result<Self> {
        let mut waiting = Vec::new();
        for (folder, is_local) in [(Some(built_in), false), (local, true)] {
            for file in folder.map(wit_files).transpose()?.unwrap_or_default() {
                let text = std::fs::read_to_string(&file).with_context(|| file.display().to_string())?;
                let text = text.trim_start_matches('\u{feff}').to_owned();
                let group = UnresolvedPackageGroup::parse(&file, &text)
                    .map_err(|(map, error)| anyhow!("{}", error.render(&map)))?;
                let uses: Vec<_> = group.main.foreign_deps.keys().cloned().collect();
                waiting.push((file, text, uses, is_local));
            }
        }
        let mut wit = Self { resolve: Resolve::new(), entries: Vec::new() };
        while !waiting.is_empty() {
            // If none is ready, the parser names what the first one lacks.
            let loaded = |package| wit.resolve.package_names.contains_key(package);
            let ready = waiting.iter().position(|(_, _, uses, _)| uses.iter().all(loaded));
            let (file, text, _, local) = waiting.remove(ready.unwrap_or(0));
            wit.add(&file, &text, local)?;
        }
        Ok(wit)
    }

    fn add(&mut self, file: &Path, text: &str, local: bool) -> Result<()> {
        let id = self.resolve.push_str(file, text).map_err(|error| anyhow!("{}", self.resolve.render_error(&error)))?;
        let package = &self.resolve.packages[id];
        let Some(version) = &package.name.version else {
            bail!("{}: the package has no version; write `package {}@1.0.0;`", file.display(), package.name);
        };
        let version = InterfaceVersion { major: version.major.try_into()?, minor: version.minor.try_into()? };
        for (name, &id) in &package.interfaces {
            let (package, name, file) = (package.name.clone(), name.clone(), file.to_owned());
            self.entries.push(Entry { id, package, name, version, file, local });
        }
        Ok(())
    }

    pub fn interfaces(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter()
    }

    pub fn entry(&self, id: InterfaceId) -> Result<&Entry> {
        self.interfaces().find(|entry| entry.id == id).context("an interface outside any package is not supported")
    }

    /// The interface that a manifest names.
    pub fn find(&self, name: &str, version: InterfaceVersion) -> Result<&Entry> {
        let named = || self.interfaces().filter(|entry| entry.manifest_name() == name);
        if let Some(entry) = named().find(|entry| entry.version.serves(version)) {
            return Ok(entry);
        }
        match named().next() {
            Some(entry) => bail!("module.toml asks for `{name}` {version}, but its WIT is version {}", entry.version),
            None => bail!(
                "module.toml names the interface `{name}`, which is neither built in nor in this crate's `wit` \
                 folder; check the spelling, or add its WIT file there"
            ),
        }
    }

    /// The interface that defines a named type, and the name.
    pub fn definition(&self, id: TypeId) -> Option<(&Entry, &str)> {
        let definition = &self.resolve.types[id];
        let TypeOwner::Interface(owner) = definition.owner else { return None };
        Some((self.entry(owner).ok()?, definition.name.as_deref()?))
    }

    /// Follows aliases to the type that they stand for.
    pub fn unalias(&self, mut ty: Type) -> Type {
        while let Type::Id(id) = ty
            && let TypeDefKind::Type(inner) = self.resolve.types[id].kind
        {
            ty = inner;
        }
        ty
    }

    /// What a type is, through aliases; none for a primitive.
    pub fn kind(&self, ty: Type) -> Option<&TypeDefKind> {
        match self.unalias(ty) {
            Type::Id(id) => Some(&self.resolve.types[id].kind),
            _ => None,
        }
    }

    /// The name of a type of the built-in interface `mortise:PACKAGE`, through aliases.
    pub fn built_in_name(&self, ty: Type, package: &str) -> Option<&str> {
        let Type::Id(id) = self.unalias(ty) else { return None };
        let (entry, name) = self.definition(id)?;
        (!entry.local && entry.name == package).then_some(name)
    }

    /// The types directly inside a type.
    pub fn parts(&self, ty: Type) -> Vec<Type> {
        match self.kind(ty) {
            Some(TypeDefKind::Record(record)) => record.fields.iter().map(|field| field.ty).collect(),
            Some(TypeDefKind::Variant(variant)) => variant.cases.iter().filter_map(|case| case.ty).collect(),
            Some(TypeDefKind::Tuple(tuple)) => tuple.types.clone(),
            Some(TypeDefKind::Result(result)) => result.ok.into_iter().chain(result.err).collect(),
            Some(TypeDefKind::Option(inner) | TypeDefKind::List(inner)) => vec![*inner],
            _ => Vec::new(),
        }
    }

    /// Whether a value of the type holds no string and no list.
    pub fn is_copy(&self, ty: Type) -> bool {
        self.unalias(ty) != Type::String
            && !matches!(self.kind(ty), Some(TypeDefKind::List(_)))
            && self.parts(ty).into_iter().all(|part| self.is_copy(part))
    }

    fn lending(&self, ty: Type) -> Option<Lending> {
        let TypeDefKind::Handle(Handle::Borrow(resource)) = self.kind(ty)? else { return None };
        self.built_in_name(Type::Id(*resource), "types")?;
        // All three are aliases of `buffer`, so only the name on the way there tells them apart.
        let aliased = |id: &TypeId| match self.resolve.types[*id].kind {
            TypeDefKind::Type(Type::Id(inner)) => Some(inner),
            _ => None,
        };
        let lending = |id| match self.definition(id)?.1 {
            "source" => Some(Lending::Source),
            "target" => Some(Lending::Target),
            "sink" => Some(Lending::Sink),
            _ => None,
        };
        std::iter::successors(Some(*resource), aliased).filter_map(lending).last()
    }

    /// An interface's functions, those of earlier minor versions first.
    pub fn functions(&self, entry: &Entry) -> Result<Vec<Checked<'_>>> {
        if !entry.local && entry.name == "types" {
            return Ok(Vec::new());
        }
        let all = self.resolve.interfaces[entry.id].functions.values();
        let mut checked = all
            .map(|function| {
                self.check(function).with_context(|| format!("{}: `{}`", entry.file.display(), function.name))
            })
            .collect::<Result<Vec<_>>>()?;
        checked.sort_by_key(|function| function.since);
        Ok(checked)
    }

    fn check<'a>(&self, function: &'a Function) -> Result<Checked<'a>> {
        ensure!(
            function.kind == FunctionKind::Freestanding,
            "resources and async functions are not supported; use plain functions and a u64 as the handle"
        );
        let returns = match function.result.and_then(|ty| self.kind(ty)) {
            Some(TypeDefKind::Result(result))
                if result.err.and_then(|error| self.built_in_name(error, "types")) == Some("error") =>
            {
                result.ok
            }
            _ => bail!("every function must return `result<T, error>`, with `error` from `mortise:types/types@1.0.0`"),
        };
        let passed = |ty: Type| match (self.lending(ty), self.kind(ty)) {
            (Some(lending), _) => Passed::Buffer(lending),
            (_, Some(TypeDefKind::List(item))) => match self.lending(*item) {
                Some(lending @ (Lending::Source | Lending::Target)) => Passed::Buffers(lending),
                _ => Passed::Value(ty),
            },
            _ => Passed::Value(ty),
        };
        let since = match &function.stability {
            Stability::Stable { since, .. } => since.minor.try_into()?,
            _ => 0,
        };
        let parameters =
            function.params.iter().map(|parameter| (parameter.name.as_str(), passed(parameter.ty))).collect();
        Ok(Checked { wit: function, parameters, returns, since })
    }
}

fn wit_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).with_context(|| folder.display().to_string())? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(wit_files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "wit") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
