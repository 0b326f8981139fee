//! The parts of the commands' JSON that the panel shows.

use mortise_sdk::serde_json::Value;
use semver::{Version, VersionReq};
use serde::Deserialize;

/// From `mortise modules show`.
#[derive(Deserialize)]
pub struct Overview {
    pub modules: Vec<Member>,
    pub slots: Vec<Slot>,
    pub registries: Vec<Registry>,
    pub latest_change: Option<String>,
}

impl Overview {
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.modules.iter().find(|member| member.details.name == name)
    }
}

#[derive(Deserialize)]
pub struct Member {
    #[serde(flatten)]
    pub details: Details,
    pub listed: bool,
    pub range: Option<VersionReq>,
    pub needed_by: Vec<String>,
    pub settings: Vec<Setting>,
}

#[derive(Deserialize)]
pub struct Details {
    pub name: String,
    pub version: Version,
    pub description: String,
    pub source: String,
    pub location: Option<String>,
    pub overridden: bool,
    pub license: String,
    pub key: Option<String>,
    pub provides: Vec<String>,
    pub access: Access,
    pub may: Vec<String>,
    pub trusted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    BuiltIn,
    Data,
    Sandboxed,
    Full,
}

#[derive(Deserialize)]
pub struct Setting {
    pub key: String,
    pub value: Value,
    pub toml: String,
}

#[derive(Deserialize)]
pub struct Slot {
    pub interface: String,
    pub providers: Vec<String>,
    pub chosen: Option<String>,
}

#[derive(PartialEq, Deserialize)]
pub struct Registry {
    pub name: String,
    pub address: String,
}

/// From `mortise search`.
#[derive(Deserialize)]
pub struct Found {
    pub name: String,
    pub version: Version,
    pub description: String,
    pub registry: Option<String>,
}

/// From any command that changes the project.
#[derive(Deserialize)]
pub struct Preview {
    pub changed: bool,
    pub modules: Vec<Move>,
    pub slots: Vec<Rebinding>,
    pub undone: Option<String>,
    pub breaks_editor: bool,
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
pub struct Move {
    pub name: String,
    pub from: Option<String>,
    pub to: Option<String>,
    pub details: Option<Details>,
}

#[derive(Deserialize)]
pub struct Rebinding {
    pub interface: String,
    pub to: Option<String>,
}
