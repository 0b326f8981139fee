//! The built-in kinds of `[[contributes.KIND]]` in a `module.toml`, as their readers see them.
//!
//! Unknown keys are passed over, so that a manifest written for a later Mortise still loads.

mod claims;
mod editor;
mod files;
mod frame;
mod schemas;

use serde::de::DeserializeOwned;

pub use self::claims::{Clash, clashes, report_clashes};
pub use self::editor::{Action, Command, Dock, Inspection, Overlay, Panel, Tool};
pub use self::files::{Archive, Format, Importer, Source};
pub use self::frame::{Column, ColumnField, ColumnType, Hook, Schedule, Stage, System};
pub use self::schemas::{Field, FieldType, Schema};
use crate::Result;
use crate::api::modules::Modules;

/// A kind of contribution.
pub trait Kind: DeserializeOwned {
    /// Its key under `contributes`.
    const KEY: &str;
}

/// One module's contribution.
#[derive(Clone, Debug)]
pub struct Contributed<T> {
    /// The module's name.
    pub module: String,
    /// What it declared.
    pub value: T,
}

/// Every contribution of a kind, sorted by module. A malformed one is logged and left out. So,
/// silently, is whatever claims a name that belongs to another module: see [`clashes`].
pub fn read<T: Kind>(modules: Modules) -> Result<Vec<Contributed<T>>> {
    let mut found = Vec::new();
    for entry in claims::settle(modules, T::KEY)?.0 {
        match serde_json::from_value(entry.value) {
            Ok(value) => found.push(Contributed { module: entry.module, value }),
            Err(error) => log::error!(
                "`{}`: an entry of `[[contributes.{}]]` is left out: {error}; correct its module.toml",
                entry.module,
                T::KEY
            ),
        }
    }
    Ok(found)
}

macro_rules! kinds {
    ($($kind:ty = $key:literal),*) => {$(impl Kind for $kind { const KEY: &str = $key; })*};
}

kinds!(
    Schema = "schemas",
    Column = "columns",
    Hook = "hooks",
    System = "systems",
    Command = "commands",
    Panel = "panels",
    Importer = "importers",
    Format = "formats",
    Archive = "archives",
    Source = "sources",
    Overlay = "overlays",
    Tool = "tools",
    Action = "actions",
    Inspection = "inspections"
);
