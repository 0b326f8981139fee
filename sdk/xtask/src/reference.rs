//! docs/reference: one page for each folder of `abi/wit`, and an index.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use mortise_authoring::interfaces::{BUILT_IN, Interfaces, version};
use mortise_manifest::interface_name;
use mortise_runtime::{Context, Result};
use wit_parser::{Docs, Function, Handle, Interface, Resolve, Stability, Type, TypeDefKind, TypeId};

const FOLDER: &str = "docs/reference";
const NOTICE: &str = "<!-- Written by `cargo xtask docs` from abi/wit. Edit the WIT, not this page. -->";
const READING: &str = "Every function returns `result<T, error>`; only the `T` is shown, after `->`. \
                       [Interfaces](../interfaces.md) explains buffers, errors and versions.";

/// Replaces the reference in the checkout at `root`.
pub fn write(root: &Path) -> Result<()> {
    let (folder, pages) = (root.join(FOLDER), pages()?);
    if folder.exists() {
        fs::remove_dir_all(&folder).within(folder.display())?;
    }
    fs::create_dir_all(&folder).within(folder.display())?;
    pages.into_iter().try_for_each(|(name, text)| fs::write(folder.join(&name), text).within(name))
}

/// Each page's text, by its file's name.
fn pages() -> Result<BTreeMap<String, String>> {
    let resolve = Interfaces::built_in()?.resolve()?;
    let mut index = format!(
        "# Interface reference\n\n{NOTICE}\n\nA manifest names these under `[imports]` and `[exports]`.\n\n\
         | Interface | Version | Area | What it is |\n|---|---|---|---|\n"
    );
    let mut pages = BTreeMap::new();
    for (path, text) in BUILT_IN {
        let (area, source) = (path.split('/').next().unwrap_or_default(), text.replace('%', ""));
        let page = pages.entry(format!("{area}.md"));
        let page = page.or_insert_with(|| format!("# Interfaces: {area}\n\n{NOTICE}\n\n{READING}\n"));
        let packages = resolve.packages.iter().map(|(_, package)| package);
        for package in packages.filter(|package| source.contains(&format!("package {};", package.name))) {
            for (name, &id) in &package.interfaces {
                let (interface, version) = (&resolve.interfaces[id], version(&package.name));
                let name = interface_name(&package.name.namespace, &package.name.name, name);
                let (anchor, about) = (name.replace([':', '/'], ""), one_line(&interface.docs));
                let summary = about.split_once(". ").map_or(about.trim_end_matches('.'), |(first, _)| first);
                index += &format!("| [`{name}`]({area}.md#{anchor}) | {version} | {area} | {summary} |\n");
                *page += &format!("\n## {name}\n\nVersion {version}. {}", Printer(&resolve).interface(interface));
            }
        }
    }
    pages.insert("README.md".to_owned(), index);
    Ok(pages)
}

fn one_line(docs: &Docs) -> String {
    docs.contents.iter().flat_map(|text| text.split_whitespace()).collect::<Vec<_>>().join(" ")
}

/// An item of a list: some code, then any prose.
fn item(indent: &str, code: &str, prose: &str) -> String {
    if prose.is_empty() { format!("{indent}- `{code}`\n") } else { format!("{indent}- `{code}`: {prose}\n") }
}

struct Printer<'a>(&'a Resolve);

impl Printer<'_> {
    fn interface(&self, interface: &Interface) -> String {
        let about = interface.docs.contents.iter().flat_map(|text| text.lines()).map(str::trim);
        let mut text = about.collect::<Vec<_>>().join("\n") + "\n";
        let (mut borrowed, mut types) = (BTreeMap::<_, Vec<_>>::new(), String::new());
        for (name, &id) in &interface.types {
            match self.origin(id) {
                Some(origin) => borrowed.entry(origin).or_default().push(format!("`{name}`")),
                None => types += &self.definition(name, id),
            }
        }
        if !borrowed.is_empty() {
            let uses = borrowed.into_iter().map(|(origin, names)| format!("{} from `{origin}`", names.join(", ")));
            text += &format!("\nIt uses {}.\n", uses.collect::<Vec<_>>().join("; "));
        }
        let functions: String = interface.functions.values().map(|function| self.function(function)).collect();
        for (title, list) in [("Types", types), ("Functions", functions)] {
            if !list.is_empty() {
                text += &format!("\n**{title}**\n\n{list}");
            }
        }
        text
    }

    /// The interface that a type comes from, if it is brought in by `use`.
    fn origin(&self, id: TypeId) -> Option<String> {
        let owner = self.0.type_interface_dep(id)?;
        let interface = &self.0.interfaces[owner];
        let package = &self.0.packages[interface.package?].name;
        Some(interface_name(&package.namespace, &package.name, interface.name.as_deref()?))
    }

    fn definition(&self, name: &str, id: TypeId) -> String {
        let part = |code: String, docs: &Docs| item("  ", &code, &one_line(docs));
        let definition = &self.0.types[id];
        let (heading, parts): (_, String) = match &definition.kind {
            TypeDefKind::Record(record) => {
                let fields =
                    record.fields.iter().map(|it| part(format!("{}: {}", it.name, self.name(it.ty)), &it.docs));
                (format!("record {name}"), fields.collect())
            }
            TypeDefKind::Variant(variant) => {
                let payload = |ty: Option<Type>| ty.map(|ty| format!("({})", self.name(ty))).unwrap_or_default();
                let cases = variant.cases.iter().map(|case| part(case.name.clone() + &payload(case.ty), &case.docs));
                (format!("variant {name}"), cases.collect())
            }
            TypeDefKind::Enum(choice) => {
                (format!("enum {name}"), choice.cases.iter().map(|case| part(case.name.clone(), &case.docs)).collect())
            }
            TypeDefKind::Resource => (format!("resource {name}"), String::new()),
            other => (format!("type {name} = {}", self.spelling(other)), String::new()),
        };
        item("", &heading, &one_line(&definition.docs)) + &parts
    }

    fn function(&self, function: &Function) -> String {
        let parameters =
            function.params.iter().map(|parameter| format!("{}: {}", parameter.name, self.name(parameter.ty)));
        let returns = function.result.and_then(|ty| match ty {
            Type::Id(id) if let TypeDefKind::Result(result) = &self.0.types[id].kind => result.ok,
            plain => Some(plain),
        });
        let returns = returns.map(|ty| format!(" -> {}", self.name(ty))).unwrap_or_default();
        let mut prose = one_line(&function.docs);
        if let Stability::Stable { since, .. } = &function.stability {
            prose = format!("Since {}.{}. {prose}", since.major, since.minor);
        }
        let name = function.name.replace("[method]", "").replace("[constructor]", "new ");
        item("", &format!("{name}({}){returns}", parameters.collect::<Vec<_>>().join(", ")), prose.trim_end())
    }

    /// A type as WIT writes it.
    fn name(&self, ty: Type) -> String {
        match ty {
            Type::Id(id) => self.0.types[id].name.clone().unwrap_or_else(|| self.spelling(&self.0.types[id].kind)),
            primitive => format!("{primitive:?}").to_lowercase(),
        }
    }

    fn spelling(&self, kind: &TypeDefKind) -> String {
        let optional = |ty: Option<Type>| ty.map_or("_".to_owned(), |ty| self.name(ty));
        match kind {
            TypeDefKind::Type(inner) => self.name(*inner),
            TypeDefKind::List(item) => format!("list<{}>", self.name(*item)),
            TypeDefKind::Option(inner) => format!("option<{}>", self.name(*inner)),
            TypeDefKind::Result(result) => format!("result<{}, {}>", optional(result.ok), optional(result.err)),
            TypeDefKind::Handle(Handle::Borrow(id)) => format!("borrow<{}>", self.name(Type::Id(*id))),
            TypeDefKind::Handle(Handle::Own(id)) => self.name(Type::Id(*id)),
            TypeDefKind::Tuple(tuple) => {
                format!("tuple<{}>", tuple.types.iter().map(|ty| self.name(*ty)).collect::<Vec<_>>().join(", "))
            }
            other => other.as_str().to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use mortise_registry::archive::Entry;

    use super::*;

    #[test]
    fn the_reference_is_current() {
        let files = Entry::all_below(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(FOLDER)).unwrap();
        let read = |file: Entry| (file.name, fs::read_to_string(file.path).unwrap().replace("\r\n", "\n"));
        let written: BTreeMap<_, _> = files.into_iter().map(read).collect();
        assert!(written == pages().unwrap(), "{FOLDER} is behind the WIT; run `cargo xtask docs`");
    }

    #[test]
    fn every_interface_is_listed_with_its_functions() {
        let pages = pages().unwrap();
        assert!(pages["README.md"].matches("| [`").count() >= BUILT_IN.len());
        assert!(pages["platform.md"].contains("- `button(text: string) -> bool`: True when clicked.\n"));
    }
}
