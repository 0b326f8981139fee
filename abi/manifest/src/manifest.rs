//! `module.toml`: what a module is, needs and offers.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;

use semver::{Version, VersionReq};
use serde::{Deserialize, Serialize};

use crate::{Import, InterfaceVersion, ParseError, Placement, parse_toml};

/// A module's name, `publisher/name`, in lower-case letters, digits and `-`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ModuleName(String);

impl TryFrom<String> for ModuleName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_word = |part: &str| {
            part.starts_with(|first: char| first.is_ascii_lowercase())
                && part.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        };
        match name.split_once('/') {
            Some((publisher, module)) if is_word(publisher) && is_word(module) => Ok(Self(name)),
            _ => Err(format!(
                "`{name}` is not a module name; write `publisher/name` in lower-case letters, digits and `-`"
            )),
        }
    }
}

impl std::str::FromStr for ModuleName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        name.to_owned().try_into()
    }
}

impl Deref for ModuleName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for ModuleName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for ModuleName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.0)
    }
}

/// Something that a run may lack. A module that needs it is then left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Facility {
    /// The editor, as opposed to a game.
    Editor,
    /// A screen to open a window on.
    Display,
    /// A graphics device.
    Gpu,
}

/// A file of code in a built package.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Artifact {
    /// The file's name, beside the manifest. It holds the hash, because a system's loader answers
    /// with the library that it already has for a path.
    pub file: String,
    /// In bytes.
    pub size: u64,
    /// In lower-case hex.
    pub sha256: String,
}

/// A parsed `module.toml`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Manifest {
    /// The version of this file's format.
    #[serde(default = "first_format")]
    pub format: u32,
    /// The module's name.
    pub name: ModuleName,
    /// The module's own version.
    pub version: Version,
    /// One sentence for people choosing modules.
    #[serde(default)]
    pub description: String,
    /// An SPDX expression.
    #[serde(default)]
    pub license: String,
    /// The versions of Mortise that it works with; any, if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mortise: Option<VersionReq>,
    /// The module is left out of any run that lacks one of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Facility>,
    /// It holds state that nobody can send again, so it is never restarted and is stopped last.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    /// It stands in for another bundled module, so it joins only the projects that name it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub alternative: bool,
    /// It is the loader for modules with this placement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loads: Option<Placement>,
    /// Modules that are installed along with this one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dependencies: BTreeMap<ModuleName, VersionReq>,
    /// The provider that it demands for an interface. That module is installed along with this one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub slots: BTreeMap<String, ModuleName>,
    /// The interfaces that it may call. `ns:name` stands for the WIT interface `ns:name/name`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub imports: BTreeMap<String, Import>,
    /// The interfaces that it provides.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub exports: BTreeMap<String, InterfaceVersion>,
    /// Data for other modules, by kind. The kernel passes it on unread.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub contributes: BTreeMap<String, Vec<toml::Table>>,
    /// Its code, by target triple or `component`. Filled in when the package is built.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub artifacts: BTreeMap<String, Artifact>,
    /// The SHA-256 of each other file of the package, by its path there. Filled in likewise.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
}

fn first_format() -> u32 {
    1
}

impl Manifest {
    /// The name of the file, in a module's source folder and in its package.
    pub const FILE: &str = "module.toml";
    /// The latest format that this build reads.
    pub const FORMAT: u32 = 1;
    /// Where a source folder keeps its built package.
    pub const BUILT_FOLDER: &str = ".mortise/package";

    /// Parses a manifest.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let manifest: Self = parse_toml(text, Self::FORMAT)?;
        let is_plain = |file: &str| {
            !file.starts_with('.') && file.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        };
        match manifest.artifacts.values().find(|artifact| !is_plain(&artifact.file)) {
            Some(Artifact { file, .. }) => Err(ParseError::Malformed {
                place: None,
                cause: format!("the artifact `{file}` is not a plain file name"),
            }),
            None => Ok(manifest),
        }
    }

    /// Whether the module has code, as opposed to contributions alone.
    pub fn has_code(&self) -> bool {
        !self.exports.is_empty() || self.loads.is_some()
    }
}
