//! `mortise.toml`: the modules that a project wants.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mortise_manifest::{ModuleName, ParseError, parse_toml};
use mortise_runtime::{Context, Error, Result};
use semver::VersionReq;
use serde::Deserialize;

use crate::{Bundle, Origin, Registration, Wanted, disk, history, mortise_version};

/// The publisher of the built-in modules.
const BUILT_IN: &str = "mortise";

/// A project: its folder, and its `mortise.toml`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Project {
    /// The folder that its paths count from.
    pub folder: PathBuf,
    /// Its name for people.
    pub name: String,
    /// The registries that it takes modules from, by the names that it gives them.
    pub registries: BTreeMap<String, Registration>,
    /// The modules that it asks for. Their dependencies come along.
    pub modules: BTreeMap<ModuleName, Wanted>,
    /// This developer's own entries, from [`Self::LOCAL_FILE`]. They run, but never reach the lock on disk.
    pub overrides: BTreeMap<ModuleName, Wanted>,
    /// The chosen provider of each interface that has several.
    pub slots: BTreeMap<String, ModuleName>,
    /// Each module's settings.
    pub settings: BTreeMap<ModuleName, toml::Table>,
}

impl Project {
    /// The name of the file, in a project's folder.
    pub const FILE: &str = "mortise.toml";
    /// The name of the file beside it that is not committed.
    pub const LOCAL_FILE: &str = "mortise.local.toml";
    /// The latest format that this build reads, and the one it writes.
    pub const FORMAT: u32 = 1;

    /// The nearest project folder at or above `folder`, which has no `..` in it.
    pub fn find(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|folder| folder.join(Self::FILE).is_file())
    }

    /// Reads the project in `folder`, refusing one that does not accept this version of Mortise. A
    /// change that was cut short is finished first.
    pub fn read(folder: &Path) -> Result<Self> {
        history::settle(folder)?;
        Self::with_text(folder, &disk::read_text(&folder.join(Self::FILE))?)
    }

    /// The project in `folder` as it would be if `text` were its `mortise.toml`.
    pub fn with_text(folder: &Path, text: &str) -> Result<Self> {
        let mut project = Self::parse(folder, text).within(folder.join(Self::FILE).display())?;
        let local = folder.join(Self::LOCAL_FILE);
        if local.is_file() {
            let parsed = parse_toml(&disk::read_text(&local)?, Self::FORMAT).map_err(refusal);
            let LocalFile { modules } = parsed.within(local.display())?;
            project.check_entries(&modules).within(local.display())?;
            project.overrides = modules;
        }
        Ok(project)
    }

    /// A project, in memory only, that wants every bundled module.
    pub fn of_bundle(folder: &Path, bundle: &Bundle) -> Self {
        let modules = bundle.names().map(|name| (name.clone(), Wanted::default())).collect();
        Self { folder: folder.to_owned(), modules, ..Self::default() }
    }

    /// The project as this developer runs it.
    #[must_use]
    pub fn overridden(&self) -> Self {
        let mut project = self.clone();
        project.modules.extend(std::mem::take(&mut project.overrides));
        project
    }

    /// The one registry that a name is bound to, with its own name. None for a module that comes
    /// from the bundle, a path, a file or git, and where no registry serves the name.
    ///
    /// Only the project decides this. What the registries hold plays no part, so that publishing a
    /// name in one can never capture it from another.
    pub fn registry_of(&self, name: &ModuleName, bundle: &Bundle) -> Result<Option<(&String, &Registration)>> {
        match self.modules.get(name).map(|wanted| &wanted.origin) {
            Some(Origin::Registry(registry)) => return Ok(self.registries.get_key_value(registry)),
            Some(Origin::Bundle) | None => {}
            Some(_) => return Ok(None),
        }
        let publisher = name.split('/').next().unwrap_or_default();
        let claimed =
            self.registries.iter().find(|(_, registry)| registry.publishers.iter().any(|its| its == publisher));
        if claimed.is_some() || publisher == BUILT_IN || bundle.names().any(|bundled| bundled == name) {
            return Ok(claimed);
        }
        let mut general = self.registries.iter().filter(|(_, registry)| registry.publishers.is_empty());
        match (general.next(), general.next()) {
            (Some((one, _)), Some((other, _))) => {
                Err(Error::invalid(format!("`{name}` could come from the registry `{one}` or from `{other}`"))
                    .with_hint(format!(
                        "give one of them `publishers = [\"{publisher}\"]` under `[registries]` in mortise.toml"
                    )))
            }
            (only, _) => Ok(only),
        }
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
        let File { project, registries, modules, slots, settings, .. } =
            parse_toml(text, Self::FORMAT).map_err(refusal)?;
        let (folder, name, overrides) = (folder.to_owned(), project.name, BTreeMap::new());
        let project = Self { folder, name, registries, modules, overrides, slots, settings };
        project.check_claims()?;
        project.check_entries(&project.modules)?;
        Ok(project)
    }

    fn check_claims(&self) -> Result<()> {
        let mut claims = BTreeMap::new();
        for (name, registry) in &self.registries {
            for publisher in &registry.publishers {
                if publisher == BUILT_IN {
                    return Err(Error::invalid(format!("the registry `{name}` claims the built-in modules' names"))
                        .with_hint(format!("to replace one, give its own entry `registry = \"{name}\"`")));
                }
                if let Some(other) = claims.insert(publisher, name).filter(|other| *other != name) {
                    return Err(Error::invalid(format!(
                        "the registries `{other}` and `{name}` both claim `{publisher}`"
                    ))
                    .with_hint("take it out of the `publishers` of one"));
                }
            }
        }
        Ok(())
    }

    fn check_entries(&self, modules: &BTreeMap<ModuleName, Wanted>) -> Result<()> {
        modules.iter().try_for_each(|(name, wanted)| match &wanted.origin {
            Origin::Registry(registry) if !self.registries.contains_key(registry) => Err(Error::not_found(format!(
                "`{name}` is to come from the registry `{registry}`, which is not listed"
            ))
            .with_hint(format!("add a line under `[registries]` in mortise.toml: {registry} = \"ADDRESS\""))),
            _ => Ok(()),
        })
    }
}

pub(crate) fn refusal(error: ParseError) -> Error {
    disk::refusal(error, "correct it there; docs/projects.md describes each key")
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default, rename = "format")]
    _format: u32,
    project: Header,
    #[serde(default)]
    registries: BTreeMap<String, Registration>,
    #[serde(default)]
    modules: BTreeMap<ModuleName, Wanted>,
    #[serde(default)]
    slots: BTreeMap<String, ModuleName>,
    #[serde(default)]
    settings: BTreeMap<ModuleName, toml::Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LocalFile {
    #[serde(default)]
    modules: BTreeMap<ModuleName, Wanted>,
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
