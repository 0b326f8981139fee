//! How a manifest names the interfaces that it imports and exports.

use std::fmt;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// The name that manifests use for the WIT interface `namespace:package/interface`. The last part
/// is left out where it repeats the package's name.
pub fn interface_name(namespace: &str, package: &str, interface: &str) -> String {
    if package == interface { format!("{namespace}:{package}") } else { format!("{namespace}:{package}/{interface}") }
}

/// An interface's version, written `"1.2"`. A minor version only adds functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct InterfaceVersion {
    /// Versions with different majors are different interfaces.
    pub major: u32,
    /// How many rounds of functions were added.
    pub minor: u32,
}

impl InterfaceVersion {
    /// Whether an export of this version has every function of the `wanted` one.
    pub fn serves(self, wanted: Self) -> bool {
        self.major == wanted.major && self.minor >= wanted.minor
    }
}

impl TryFrom<String> for InterfaceVersion {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let parse =
            |(major, minor): (&str, &str)| Some(Self { major: major.parse().ok()?, minor: minor.parse().ok()? });
        text.split_once('.')
            .and_then(parse)
            .ok_or_else(|| format!("`{text}` is not an interface version; write major and minor, such as \"1.0\""))
    }
}

impl From<InterfaceVersion> for String {
    fn from(version: InterfaceVersion) -> Self {
        version.to_string()
    }
}

impl fmt::Display for InterfaceVersion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.major, self.minor)
    }
}

/// How many providers an import takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Take {
    /// Exactly one, which starts before the importer does.
    #[default]
    One,
    /// One if there is any; otherwise calls return `unavailable`.
    Optional,
    /// Every provider.
    All,
}

/// One entry of `[imports]`: `"1.0"`, or `{ version = "1.0", take = "all" }`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct Import {
    /// The least version that has every function that the module calls.
    pub version: InterfaceVersion,
    /// How many providers it takes.
    #[serde(default)]
    pub take: Take,
}

impl Serialize for Import {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.take {
            Take::One => self.version.serialize(out),
            _ => Self::serialize(self, out),
        }
    }
}

impl<'de> Deserialize<'de> for Import {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct EitherForm;

        impl<'de> Visitor<'de> for EitherForm {
            type Value = Import;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(r#"a version such as "1.0", or { version = "1.0", take = "all" }"#)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Import, E> {
                let version = text.to_owned().try_into().map_err(E::custom)?;
                Ok(Import { version, take: Take::One })
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Import, A::Error> {
                Import::deserialize(de::value::MapAccessDeserializer::new(map))
            }
        }

        input.deserialize_any(EitherForm)
    }
}
