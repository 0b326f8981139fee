//! The WIT that a module is built against: the built-in interfaces, its own, and its world.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use mortise_manifest::{InterfaceVersion, Manifest, interface_name};
use mortise_registry::archive::Entry;
use mortise_sdk::{Context, Error, Result};
use wit_parser::{PackageName, Resolve, UnresolvedPackageGroup};

use crate::languages::WORLD;

/// Each built-in WIT file: its path below `abi/wit`, and its text.
pub const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/wit.rs"));

/// The imports that need no declaring.
pub(crate) const STANDARD_IMPORTS: [&str; 3] = ["mortise:log", "mortise:host", "mortise:modules"];

/// One WIT file, which is one package.
struct File {
    /// What errors call it.
    place: String,
    text: String,
    interfaces: Vec<String>,
    uses: Vec<PackageName>,
}

/// A set of WIT packages.
pub struct Interfaces(BTreeMap<PackageName, File>);

impl Interfaces {
    /// Those that come with Mortise.
    pub fn built_in() -> Result<Self> {
        let mut all = Self(BTreeMap::new());
        BUILT_IN.iter().try_for_each(|(place, text)| all.add(place, text)).map(|()| all)
    }

    /// The same, and those in the `wit` folder of the module in `folder`.
    pub fn of_module(folder: &Path) -> Result<Self> {
        let (mut all, own) = (Self::built_in()?, folder.join("wit"));
        let files = if own.is_dir() { Entry::all_below(&own)? } else { Vec::new() };
        for Entry { name, path, .. } in files.into_iter().filter(|file| file.name.ends_with(".wit")) {
            all.add(&format!("wit/{name}"), &fs::read_to_string(&path).within(path.display())?)?;
        }
        Ok(all)
    }

    fn add(&mut self, place: &str, text: &str) -> Result<()> {
        let text = text.trim_start_matches('\u{feff}');
        let package =
            UnresolvedPackageGroup::parse(place, text).map_err(|(map, error)| Error::invalid(error.render(&map)))?.main;
        let name = package.name;
        if name.version.is_none() {
            return Err(Error::invalid(format!("{place}: the package has no version"))
                .with_hint(format!("write `package {name}@1.0.0;`")));
        }
        if let Some(other) = self.0.get(&name) {
            return Err(Error::invalid(format!("{place}: {} defines the package {name} too", other.place))
                .with_hint("keep each package in one file, and do not copy built-in interfaces"));
        }
        let interfaces = package.interfaces.iter().filter_map(|(_, interface)| interface.name.clone()).collect();
        let uses = package.foreign_deps.into_keys().collect();
        self.0.insert(name, File { place: place.to_owned(), text: text.to_owned(), interfaces, uses });
        Ok(())
    }

    /// Every package, parsed.
    pub fn resolve(&self) -> Result<Resolve> {
        let mut resolve = Resolve::new();
        for (_, file) in self.with_dependencies(self.0.keys()) {
            let pushed = resolve.push_str(&file.place, &file.text);
            pushed.map_err(|error| Error::invalid(resolve.render_error(&error)))?;
        }
        Ok(resolve)
    }

    /// The packages and all that they use, each after those that it uses. Unknown ones are passed over.
    fn with_dependencies<'a>(
        &'a self,
        names: impl Iterator<Item = &'a PackageName>,
    ) -> Vec<(&'a PackageName, &'a File)> {
        let (mut seen, mut ordered) = (BTreeSet::new(), Vec::new());
        let mut waiting: Vec<_> = names.map(|name| (name, false)).collect();
        while let Some((name, is_ready)) = waiting.pop() {
            let Some(file) = self.0.get(name) else { continue };
            if is_ready {
                ordered.push((name, file));
            } else if seen.insert(name) {
                waiting.push((name, true));
                waiting.extend(file.uses.iter().map(|used| (used, false)));
            }
        }
        ordered
    }

    /// Each interface: its name in manifests, its package, and its name there.
    fn named(&self) -> impl Iterator<Item = (String, &PackageName, &str)> {
        self.0.iter().flat_map(|(package, file)| {
            file.interfaces
                .iter()
                .map(move |name| (interface_name(&package.namespace, &package.name, name), package, &**name))
        })
    }

    /// The package and the interface that serve an entry of a manifest.
    fn find(&self, name: &str, wanted: InterfaceVersion) -> Result<(&PackageName, &str)> {
        let versions: Vec<_> = self.named().filter(|(known, ..)| known == name).collect();
        if let Some(&(_, package, interface)) = versions.iter().find(|(_, package, _)| version(package).serves(wanted))
        {
            return Ok((package, interface));
        }
        if let Some((_, package, _)) = versions.last() {
            let present = version(package);
            return Err(Error::invalid(format!("it asks for `{name}` {wanted}, but that interface is at {present}"))
                .with_hint(format!("write \"{present}\", or get the version of the interface that it needs")));
        }
        let hint = match crate::nearest(name, self.named().map(|(known, ..)| known)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "put its WIT file there; docs/reference lists the built-in interfaces".to_owned(),
        };
        Err(Error::not_found(format!("the interface `{name}` is neither built in nor in the module's `wit` folder"))
            .with_hint(hint))
    }

    /// Makes `out` hold the world of a module, and in `deps` each package that the world needs.
    pub fn write_world(&self, manifest: &Manifest, out: &Path) -> Result<()> {
        self.resolve()?;
        let mut imports = BTreeMap::from(STANDARD_IMPORTS.map(|name| (name, InterfaceVersion { major: 1, minor: 0 })));
        imports.extend(manifest.imports.iter().map(|(name, import)| (name.as_str(), import.version)));
        let imports = imports.into_iter().map(|(name, version)| ("import", name, version));
        let exports = manifest.exports.iter().map(|(name, version)| ("export", name.as_str(), *version));
        let (mut world, mut packages) = (format!("package mortise:component;\n\nworld {WORLD} {{\n"), Vec::new());
        for (verb, name, version) in imports.chain(exports) {
            let (package, interface) = self.find(name, version).within(Manifest::FILE)?;
            // Any part of the name may be a keyword.
            let escaped = package.interface_id(interface).replace(':', ":%").replace('/', "/%");
            world += &format!("    {verb} %{escaped};\n");
            packages.push(package);
        }
        let write = || {
            if out.exists() {
                fs::remove_dir_all(out)?;
            }
            fs::create_dir_all(out.join("deps"))?;
            for (name, file) in self.with_dependencies(packages.into_iter()) {
                let stem = name.to_string().replace([':', '@'], "-");
                fs::write(out.join("deps").join(format!("{stem}.wit")), &file.text)?;
            }
            fs::write(out.join("world.wit"), world + "}\n")
        };
        write().within(format_args!("cannot write {}", out.display()))
    }
}

/// A package's version, as manifests write it.
pub fn version(package: &PackageName) -> InterfaceVersion {
    let part = |number: u64| u32::try_from(number).unwrap_or(u32::MAX);
    let (major, minor) = package.version.as_ref().map_or((0, 0), |version| (part(version.major), part(version.minor)));
    InterfaceVersion { major, minor }
}

/// Whether the kernel itself provides the interface that manifests call `name`.
pub(crate) fn is_the_kernels(name: &str) -> bool {
    let file = name.strip_prefix("mortise:").map(|name| format!("kernel/{name}.wit"));
    BUILT_IN.iter().any(|(path, _)| Some(*path) == file.as_deref())
}
