//! `mortise.lock`: everything that the kernel needs to start a project.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Component, Path, PathBuf};

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::{ModuleName, ParseError, parse_toml};

/// Where a module's code runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Placement {
    /// A native library in the program's own process.
    #[default]
    Native,
    /// A WebAssembly component in a sandbox.
    Component,
    /// A native library in a child process.
    Process,
}

impl fmt::Display for Placement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Native => "native",
            Self::Component => "component",
            Self::Process => "process",
        })
    }
}

/// Where a locked module's package is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Source {
    /// In the bundle beside the program, whose index holds its hash.
    Bundled,
    /// In a folder, given from the project's with `/`: a built package, or a source folder that
    /// holds one. It changes as its author works, so it is not pinned.
    Path(String),
    /// In the per-user store, under its hash.
    Package {
        /// The package file that it was unpacked from, given from the project's folder.
        file: String,
        /// The SHA-256 of its `module.toml`.
        hash: String,
    },
    /// In the per-user store, under its hash, once it has been fetched from a registry.
    Registry(Pin),
    /// In the per-user store, in a checkout of one commit. It is built there, as a path package is
    /// in its folder, so the commit is all that pins it.
    Git {
        /// The repository.
        url: String,
        /// The branch, tag or commit that was asked for; the default branch if absent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rev: Option<String>,
        /// The commit's full hash.
        commit: String,
        /// The module's folder in the repository, written with `/`; its top if empty.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        folder: String,
    },
}

/// All that is needed to fetch one published package and to know that it is the right one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    /// The registry's address. A folder is given from the project's.
    pub address: String,
    /// The SHA-256 of the package's `module.toml`.
    pub hash: String,
    /// The SHA-256 of the package file.
    pub digest: String,
    /// The publisher's Ed25519 public key, in hex.
    pub key: String,
}

impl Source {
    /// The folder of the store that holds checkouts, each named by its commit.
    pub const CHECKOUTS: &str = "git";

    /// The hash that the lock pins the package's `module.toml` to, if it does.
    pub fn hash(&self) -> Option<&str> {
        match self {
            Self::Package { hash, .. } | Self::Registry(Pin { hash, .. }) => Some(hash),
            Self::Bundled | Self::Path(_) | Self::Git { .. } => None,
        }
    }

    /// The module's folder in `store`. None if it is kept elsewhere, or if what the lock says
    /// would lead out of the store.
    pub fn folder_in(&self, store: &Path) -> Option<PathBuf> {
        let is_hash = |text: &&str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let Self::Git { commit, folder, .. } = self else {
            return self.hash().filter(is_hash).map(|hash| store.join(hash));
        };
        let descends = Path::new(folder).components().all(|part| matches!(part, Component::Normal(_)));
        (is_hash(&commit.as_str()) && descends).then(|| store.join(Self::CHECKOUTS).join(commit).join(folder))
    }
}

/// One module of a lock.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct LockedModule {
    /// The module's name.
    pub name: ModuleName,
    /// Its exact version.
    pub version: Version,
    /// Where its package is.
    pub source: Source,
    /// Where it runs. When absent: natively if it has an artifact for this system, else as a component.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub placement: Option<Placement>,
    /// If it is broken, the project starts without it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

/// A parsed `mortise.lock`. It is sorted, and the same on every system.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Lock {
    /// The version of this file's format.
    pub format: u32,
    /// The modules, by name.
    #[serde(default, rename = "module")]
    pub modules: Vec<LockedModule>,
    /// The chosen provider of each interface that has several.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub slots: BTreeMap<String, ModuleName>,
    /// Each module's settings, copied from `mortise.toml` so that a game needs no other file.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<ModuleName, toml::Table>,
}

impl Lock {
    /// The name of the file, in a project's folder.
    pub const FILE: &str = "mortise.lock";
    /// The latest format that this build reads, and the one it writes.
    pub const FORMAT: u32 = 1;

    /// Parses a lock.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let mut lock: Self = parse_toml(text, Self::FORMAT)?;
        lock.modules.sort_by(|a, b| a.name.cmp(&b.name));
        match lock.modules.windows(2).find(|pair| pair[0].name == pair[1].name) {
            Some(pair) => {
                Err(ParseError::Malformed { place: None, cause: format!("`{}` is listed twice", pair[0].name) })
            }
            None => Ok(lock),
        }
    }
}

impl Default for Lock {
    fn default() -> Self {
        Self { format: Self::FORMAT, modules: Vec::new(), slots: BTreeMap::new(), settings: BTreeMap::new() }
    }
}
