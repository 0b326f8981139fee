//! The entries of `[modules]` and `[registries]`. Each has a short form and a long one.

use std::fmt;

use mortise_manifest::Placement;
use semver::VersionReq;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Where a wanted module comes from. Paths count from the project's folder and are written with `/`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// Wherever its name is bound: to the bundle, or to one of the project's registries.
    #[default]
    Bundle,
    /// The project's registry of this name.
    Registry(String),
    /// A built package, or a source folder that holds one.
    Path(String),
    /// A package file.
    File(String),
    /// A git repository.
    Git {
        /// Its address.
        url: String,
        /// A branch, tag or commit; the default branch if absent.
        rev: Option<String>,
        /// The module's folder in it; its top if empty.
        folder: String,
    },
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

/// One entry of `[registries]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct Registration {
    /// A folder, counted from the project's, or an `https://` or `oci://` address.
    pub address: String,
    /// The publishers whose names are bound to it. With none, it serves the names that no other claims.
    #[serde(default)]
    pub publishers: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WantedTable {
    version: Option<VersionReq>,
    registry: Option<String>,
    path: Option<String>,
    file: Option<String>,
    git: Option<String>,
    rev: Option<String>,
    folder: Option<String>,
    placement: Option<Placement>,
    #[serde(default)]
    optional: bool,
}

impl WantedTable {
    fn into_wanted(self) -> Result<Wanted, &'static str> {
        let Self { version, registry, path, file, git, rev, folder, placement, optional } = self;
        if git.is_none() && (rev.is_some() || folder.is_some()) {
            return Err("`rev` and `folder` go with `git`");
        }
        let folder = folder.map(|folder| portable(&folder)).filter(|folder| folder != ".").unwrap_or_default();
        if folder.starts_with('/') || folder.contains(':') || folder.split('/').any(|part| part == "..") {
            return Err("`folder` has to be inside the repository");
        }
        let origin = match (registry, path, file, git) {
            (None, None, None, None) => Origin::Bundle,
            (Some(registry), None, None, None) => Origin::Registry(registry),
            (None, Some(path), None, None) => Origin::Path(portable(&path)),
            (None, None, Some(file), None) => Origin::File(portable(&file)),
            (None, None, None, Some(url)) => Origin::Git { url, rev, folder },
            _ => return Err("a module has one of `registry`, `path`, `file` and `git`, not both of any two"),
        };
        Ok(Wanted { version, origin, placement, optional })
    }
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
                let table = WantedTable::deserialize(de::value::MapAccessDeserializer::new(map))?;
                table.into_wanted().map_err(de::Error::custom)
            }
        }

        input.deserialize_any(EitherForm)
    }
}

impl<'de> Deserialize<'de> for Registration {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct EitherForm;

        impl<'de> Visitor<'de> for EitherForm {
            type Value = Registration;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(r#"an address in quotes, or { address = "...", publishers = ["..."] }"#)
            }

            fn visit_str<E: de::Error>(self, address: &str) -> Result<Registration, E> {
                Ok(Registration { address: address.to_owned(), publishers: Vec::new() })
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Registration, A::Error> {
                Registration::deserialize(de::value::MapAccessDeserializer::new(map))
            }
        }

        let Self { address, publishers } = input.deserialize_any(EitherForm)?;
        Ok(Self { address: if address.contains("://") { address } else { portable(&address) }, publishers })
    }
}

/// One spelling for a path however it was typed, so that the lock is the same for everyone.
fn portable(path: &str) -> String {
    let path = path.replace('\\', "/");
    let root = &path[..path.len() - path.trim_start_matches('/').len()];
    let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if root.is_empty() && parts.is_empty() { ".".to_owned() } else { format!("{root}{}", parts.join("/")) }
}
