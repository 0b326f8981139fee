//! `mortise.toml`: the modules that a project wants.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use mortise_manifest::{ModuleName, ParseError, Placement, parse_toml};
use mortise_runtime::{Context, Error, Result};
use semver::VersionReq;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::{Bundle, disk, mortise_version};

/// Where a wanted module comes from. Paths count from the project's folder and are written with `/`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// The bundled registry.
    #[default]
    Bundle,
    /// A built package, or a source folder that holds one.
    Path(String),
    /// A package file.
    File(String),
}

/// One entry of `[modules]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    /// The versions that will do; any, if absent.
    pub version: Option<VersionReq>,
    /// Where it comes from.
    pub origin: Origin,
    /// Where it runs, if the project says.
    pub placement: Option<Placement>,
    /// If it is broken, the project starts without it.
    pub optional: bool,
}

/// A project: its folder, and its `mortise.toml`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Project {
    /// The folder that its paths count from.
    pub folder: PathBuf,
    /// Its name for people.
    pub name: String,
    /// The modules that it asks for. Their dependencies come along.
    pub modules: BTreeMap<ModuleName, Wanted>,
    /// The chosen provider of each interface that has several.
    pub slots: BTreeMap<String, ModuleName>,
    /// Each module's settings.
    pub settings: BTreeMap<ModuleName, toml::Table>,
}

impl Project {
    /// The name of the file, in a project's folder.
    pub const FILE: &str = "mortise.toml";
    /// The latest format that this build reads, and the one it writes.
    pub const FORMAT: u32 = 1;

    /// The nearest project folder at or above `folder`, which has no `..` in it.
    pub fn find(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|folder| folder.join(Self::FILE).is_file())
    }

    /// Reads the project in `folder`, refusing one that does not accept this version of Mortise.
    pub fn read(folder: &Path) -> Result<Self> {
        let file = folder.join(Self::FILE);
        Self::parse(folder, &disk::read_text(&file)?).within(file.display())
    }

    /// A project, in memory only, that wants every bundled module.
    pub fn of_bundle(folder: &Path, bundle: &Bundle) -> Self {
        let modules = bundle.names().map(|name| (name.clone(), Wanted::default())).collect();
        Self { folder: folder.to_owned(), modules, ..Self::default() }
    }

    fn parse(folder: &Path, text: &str) -> Result<Self> {
        // The version comes first: another Mortise's project may have keys that this one lacks.
        if let Ok(VersionOnly { project: Accepts { mortise } }) = parse_toml(text, u32::MAX) {
            let this = mortise_version();
            if !mortise.matches(&this) {
                return Err(Error::unsupported(format!("the project needs Mortise {mortise}, and this is {this}"))
                    .with_hint(format!("install Mortise {mortise}, or change `mortise` under `[project]`")));
            }
        }
        let refusal = |error: ParseError| disk::refusal(error, "correct it there; docs/projects.md describes each key");
        let File { project, modules, slots, settings, .. } = parse_toml(text, Self::FORMAT).map_err(refusal)?;
        Ok(Self { folder: folder.to_owned(), name: project.name, modules, slots, settings })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default, rename = "format")]
    _format: u32,
    project: Header,
    #[serde(default)]
    modules: BTreeMap<ModuleName, Wanted>,
    #[serde(default)]
    slots: BTreeMap<String, ModuleName>,
    #[serde(default)]
    settings: BTreeMap<ModuleName, toml::Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a `[project]` table with `name` and `mortise`")]
struct Header {
    name: String,
    #[serde(rename = "mortise")]
    _mortise: VersionReq,
}

#[derive(Deserialize)]
struct VersionOnly {
    project: Accepts,
}

#[derive(Deserialize)]
struct Accepts {
    mortise: VersionReq,
}

/// The long form of an entry of `[modules]`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WantedTable {
    version: Option<VersionReq>,
    path: Option<String>,
    file: Option<String>,
    placement: Option<Placement>,
    #[serde(default)]
    optional: bool,
}

impl<'de> Deserialize<'de> for Wanted {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct EitherForm;

        impl<'de> Visitor<'de> for EitherForm {
            type Value = Wanted;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(r#"a version range in quotes, such as "0.1", or a table such as { path = "modules/x" }"#)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Wanted, E> {
                let version = text.parse().map_err(|_| E::invalid_value(de::Unexpected::Str(text), &self))?;
                Ok(Wanted { version: Some(version), ..Wanted::default() })
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Wanted, A::Error> {
                let WantedTable { version, path, file, placement, optional } =
                    WantedTable::deserialize(de::value::MapAccessDeserializer::new(map))?;
                let origin = match (path, file) {
                    (None, None) => Origin::Bundle,
                    (Some(path), None) => Origin::Path(portable(&path)),
                    (None, Some(file)) => Origin::File(portable(&file)),
                    (Some(_), Some(_)) => return Err(de::Error::custom("a module has a `path` or a `file`, not both")),
                };
                Ok(Wanted { version, origin, placement, optional })
            }
        }

        input.deserialize_any(EitherForm)
    }
}

/// One spelling for a path however it was typed, so that the lock is the same for everyone.
fn portable(path: &str) -> String {
    let path = path.replace('\\', "/");
    let root = &path[..path.len() - path.trim_start_matches('/').len()];
    let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if root.is_empty() && parts.is_empty() { ".".to_owned() } else { format!("{root}{}", parts.join("/")) }
}
