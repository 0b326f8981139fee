//! What a registry says of its modules. None of it is signed, so it only guides a choice: a package
//! is checked against its own signed manifest.

use std::collections::{BTreeMap, BTreeSet};

use mortise_manifest::{Facility, Import, InterfaceVersion, Manifest, ModuleName, Placement};
use mortise_runtime::{Error, ErrorKind, Result};
use semver::{Version, VersionReq};
use serde::{Deserialize, Serialize};

use crate::Package;

/// The major version of the native ABI.
const ABI: u32 = 1;

/// Every published version of one module.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The module's name.
    pub name: ModuleName,
    /// In ascending order of version.
    pub releases: Vec<Release>,
}

/// One published version. Fields that a manifest has too mean the same here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Release {
    /// The module's version.
    pub version: Version,
    /// Its publisher has withdrawn it: a lock that pins it still works, but it is not to be chosen anew.
    #[serde(default)]
    pub yanked: bool,
    /// One sentence for people choosing modules.
    #[serde(default)]
    pub description: String,
    /// An SPDX expression.
    #[serde(default)]
    pub license: String,
    /// The format of its manifest.
    pub format: u32,
    /// The major version of the ABI that it was built for.
    pub abi: u32,
    /// The versions of Mortise that it works with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mortise: Option<VersionReq>,
    /// What a run must have for it to take part.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Facility>,
    /// It is the loader for modules with this placement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loads: Option<Placement>,
    /// Modules that are installed along with it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dependencies: BTreeMap<ModuleName, VersionReq>,
    /// The interfaces that it may call.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub imports: BTreeMap<String, Import>,
    /// The interfaces that it provides.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub exports: BTreeMap<String, InterfaceVersion>,
    /// The provider that it demands for each of these interfaces.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub slots: BTreeMap<String, ModuleName>,
    /// The target triples that it has code for, and `component` if it has one.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub targets: BTreeSet<String>,
    /// Of the package file, in bytes.
    pub size: u64,
    /// The SHA-256 of its `module.toml`.
    pub hash: String,
    /// The SHA-256 of the package file.
    pub digest: String,
    /// The publisher's public key, in hex.
    pub key: String,
}

/// One module, as a search lists it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The module's name.
    pub name: ModuleName,
    /// Its latest version that is not yanked; a pre-release only if there is no other.
    pub version: Version,
    /// That version's description.
    pub description: String,
    /// The interfaces that it provides.
    pub exports: Vec<String>,
}

impl Entry {
    /// The release of this version. Build metadata does not make a version another one.
    pub fn release(&self, version: &Version) -> Option<&Release> {
        self.releases.iter().find(|release| release.version.cmp_precedence(version).is_eq())
    }

    /// None if every version is yanked.
    pub fn summary(&self) -> Option<Summary> {
        let offered = self.releases.iter().filter(|release| !release.yanked);
        let latest = offered.max_by_key(|release| (release.version.pre.is_empty(), &release.version))?;
        Some(Summary {
            name: self.name.clone(),
            version: latest.version.clone(),
            description: latest.description.clone(),
            exports: latest.exports.keys().cloned().collect(),
        })
    }

    pub(super) fn sorted(mut self) -> Self {
        self.releases.sort_by(|a, b| a.version.cmp(&b.version));
        self
    }
}

impl Release {
    /// Describes a package, given its file's digest and size and its publisher's key.
    pub fn of(package: &Package, digest: String, size: u64, key: String) -> Self {
        let manifest = package.manifest.clone();
        Self {
            version: manifest.version,
            yanked: false,
            description: manifest.description,
            license: manifest.license,
            format: manifest.format,
            abi: ABI,
            mortise: manifest.mortise,
            slots: manifest.slots,
            needs: manifest.needs,
            loads: manifest.loads,
            dependencies: manifest.dependencies,
            imports: manifest.imports,
            exports: manifest.exports,
            targets: manifest.artifacts.into_keys().collect(),
            size,
            hash: package.hash.clone(),
            digest,
            key,
        }
    }

    /// Refuses a release whose manifest or ABI this Mortise does not know. Nothing is downloaded.
    pub fn check_supported(&self, name: &ModuleName) -> Result<()> {
        let lack = if self.abi != ABI {
            format!("was built for ABI {}, and this Mortise has ABI {ABI}", self.abi)
        } else if self.format > Manifest::FORMAT {
            format!("has a manifest of format {}, and this Mortise reads up to {}", self.format, Manifest::FORMAT)
        } else {
            return Ok(());
        };
        Err(Error::unsupported(format!("`{name}` {} {lack}", self.version))
            .with_hint("install a newer Mortise, or ask for an earlier version of the module"))
    }

    /// Refuses a release under another key than the one that the project has come to rely on.
    pub fn check_key(&self, name: &ModuleName, pinned: &str) -> Result<()> {
        let Self { version, key, .. } = self;
        if key == pinned {
            return Ok(());
        }
        let message = format!("`{name}` {version} is signed by the key {key}, but mortise.lock pins {pinned}");
        Err(Error::new(ErrorKind::Denied, message).with_hint(format!(
            "ask its publisher whether they changed keys; if so, run `mortise update {name} --accept-key {key}`"
        )))
    }

    /// Refuses a package that is not as the registry described it, with imports left out, say.
    pub fn check_describes(&self, package: &Package) -> Result<()> {
        let actual = Self::of(package, self.digest.clone(), self.size, self.key.clone());
        if *self == (Self { yanked: self.yanked, ..actual }) {
            return Ok(());
        }
        let message = format!("`{}` {} is not as the registry describes it", package.manifest.name, self.version);
        Err(Error::invalid(message).with_hint("tell the registry's owner that its index was altered"))
    }
}
