//! Records and their fields.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

/// The shape of a component's record in the document. The inspector is generated from it.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Schema {
    /// The component's name.
    pub name: String,
    /// Its name for people.
    pub title: String,
    /// One sentence on what it does.
    #[serde(default)]
    pub description: String,
    /// Raised when stored records have to be migrated.
    #[serde(default = "first_version")]
    pub version: u32,
    /// It belongs on the scene's root rather than on an entity.
    #[serde(default)]
    pub scene_wide: bool,
    /// Editors neither show nor offer it.
    #[serde(default)]
    pub hidden: bool,
    /// Nothing reads it while the game plays, so a game does without its module.
    #[serde(default)]
    pub inert: bool,
    /// Components that an editor adds along with this one.
    #[serde(default)]
    pub requires: Vec<String>,
    /// Its fields, in the order shown.
    #[serde(default)]
    pub fields: Vec<Field>,
}

fn first_version() -> u32 {
    1
}

/// A field of a record, or an argument of a command.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Field {
    /// Its key in the JSON object.
    pub name: String,
    /// What it holds.
    #[serde(rename = "type")]
    pub kind: FieldType,
    /// Its name for people; made from `name` if absent.
    pub title: Option<String>,
    /// A sentence for its tooltip.
    #[serde(default)]
    pub description: String,
    /// Its value when absent. A command's argument with none must be given, unless `optional`.
    pub default: Option<Value>,
    /// It may be `null`, which is then also its default if none is given.
    #[serde(default)]
    pub optional: bool,
    /// The least value of a number, or of each part of a vector.
    pub min: Option<f64>,
    /// The greatest.
    pub max: Option<f64>,
    /// Shown after a number, such as `kg`.
    #[serde(default)]
    pub unit: String,
    /// The values that a `choice` may have.
    #[serde(default)]
    pub options: Vec<String>,
    /// Editors do not show it.
    #[serde(default)]
    pub hidden: bool,
    /// Editors show it only while each of these other fields has one of the listed values.
    #[serde(default)]
    pub when: BTreeMap<String, Vec<Value>>,
    /// A heading, under which editors show it and the fields of that group that follow it.
    #[serde(default)]
    pub group: String,
    /// Of an `entity` field: deleting the entity that it names deletes the record's own too.
    #[serde(default)]
    pub bound: bool,
}

/// What a [`Field`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FieldType {
    /// `true` or `false`.
    Bool,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// A number of radians, shown in degrees.
    Angle,
    /// A string.
    Text,
    /// One of the field's `options`.
    Choice,
    /// A file's path from the project's folder.
    Asset,
    /// The id of another entity of the scene.
    Entity,
    /// Three numbers.
    Vec3,
    /// Three angles in radians, about the fixed X, then Y, then Z axis; shown in degrees.
    Rotation,
    /// sRGB red, green and blue, normally 0 to 1.
    Rgb,
    /// The same, then alpha.
    Rgba,
    /// An array of strings.
    TextList,
    /// An object of strings.
    TextMap,
    /// Any JSON, which only the owning module understands.
    Any,
}

impl Field {
    /// Whether editors show it for a record.
    pub fn is_shown(&self, record: &Value) -> bool {
        !self.hidden && self.when.iter().all(|(other, values)| values.contains(&record[other]))
    }

    /// Its name for people.
    pub fn label(&self) -> String {
        self.title.clone().unwrap_or_else(|| {
            let mut words = self.name.replace(['-', '_'], " ");
            if let Some(first) = words.get_mut(..1) {
                first.make_ascii_uppercase();
            }
            words
        })
    }
}
