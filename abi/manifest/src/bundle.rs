//! The index of the bundled registry: the packages that ship beside the program.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::{ModuleName, ParseError, parse_toml};

/// One package of a bundle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BundledModule {
    /// The module's version.
    pub version: Version,
    /// The SHA-256 of its `module.toml`.
    pub hash: String,
}

/// A parsed `index.toml`. The bytes of built-in modules differ by build, so their hashes are kept
/// here rather than in a project's lock.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BundleIndex {
    /// The version of this file's format.
    pub format: u32,
    /// The packages, by name.
    #[serde(default)]
    pub modules: BTreeMap<ModuleName, BundledModule>,
}

impl BundleIndex {
    /// The name of the file, in the bundle's folder.
    pub const FILE: &str = "index.toml";
    /// The latest format that this build reads, and the one it writes.
    pub const FORMAT: u32 = 1;

    /// Parses an index.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        parse_toml(text, Self::FORMAT)
    }

    /// The folder of a module's unpacked package in `bundle`.
    pub fn package_folder(bundle: &Path, name: &ModuleName) -> PathBuf {
        name.split('/').fold(bundle.to_owned(), |folder, part| folder.join(part))
    }
}
