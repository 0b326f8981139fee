//! The built-in kinds of `[[contributes.KIND]]` in a `module.toml`, as their readers see them.
//!
//! Unknown keys are passed over, so that a manifest written for a later Mortise still loads.

mod claims;

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::claims::{Clash, clashes, report_clashes};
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
    Overlay = "overlays",
    Tool = "tools",
    Action = "actions"
);

/// The shape of a component's record in the document. The inspector is generated from it.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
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
}

/// What a [`Field`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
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

/// The layout of a column of the world: its fields, packed in order with no padding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Column {
    /// The column's name.
    pub name: String,
    /// Its fields.
    pub fields: Vec<ColumnField>,
    /// Every entity with the record of the same name gets this column, filled from the record's
    /// fields of the same names. Other fields start at zero.
    #[serde(default)]
    pub from_record: bool,
    /// It serves drawing only, so it is no part of the state hash.
    #[serde(default)]
    pub cosmetic: bool,
}

impl Column {
    /// The bytes in one value.
    pub fn size(&self) -> usize {
        self.fields.iter().map(|field| field.kind.size()).sum()
    }

    /// Turns one value of an `earlier` layout into this one. Fields of the same name and type are
    /// kept, and the others are zero.
    pub fn convert(&self, earlier: &Self, value: &[u8]) -> Vec<u8> {
        let mut converted = Vec::with_capacity(self.size());
        for field in &self.fields {
            let ahead = earlier.fields.iter().take_while(|other| *other != field);
            let start: usize = ahead.map(|other| other.kind.size()).sum();
            match value.get(start..start + field.kind.size()) {
                Some(bytes) => converted.extend(bytes),
                None => converted.resize(converted.len() + field.kind.size(), 0),
            }
        }
        converted
    }
}

/// A field of a [`Column`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnField {
    /// Its name.
    pub name: String,
    /// What it holds.
    #[serde(rename = "type")]
    pub kind: ColumnType,
}

/// What a [`ColumnField`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ColumnType {
    /// From a record: a number.
    F32,
    /// From a record: a whole number, a bool as 0 or 1, or a choice's index.
    U32,
    /// From a record: a whole number.
    I32,
    /// An entity or a handle. It must start at a multiple of 8, in a column whose size is one.
    U64,
    /// Three `f32`. From a record: a `vec3` or an `rgb`.
    Vec3,
    /// Four `f32`. From a record: an `rgba`.
    Vec4,
    /// Four `f32` as x, y, z, w. From a record: a `rotation`.
    Quat,
}

impl ColumnType {
    /// In bytes.
    pub fn size(self) -> usize {
        match self {
            Self::F32 | Self::U32 | Self::I32 => 4,
            Self::U64 => 8,
            Self::Vec3 => 12,
            Self::Vec4 | Self::Quat => 16,
        }
    }
}

/// A stage of the frame, in running order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// Devices are read.
    Input,
    /// Queued commands run.
    Commands,
    /// Owners of records bring the world up to date with the document.
    Sync,
    /// Each tick, before the physics step.
    PrePhysics,
    /// Each tick: the physics step.
    Physics,
    /// Each tick, after the physics step.
    PostPhysics,
    /// Once a frame, after its ticks.
    Update,
    /// The world is copied to the renderer.
    Extract,
    /// The picture is drawn.
    Present,
}

/// When a hook or a system runs.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Schedule {
    /// Its name, unique among all hooks and systems.
    pub name: String,
    /// Its stage.
    pub stage: Stage,
    /// Hooks and systems of the same stage that it runs before. Absent ones are passed over.
    #[serde(default)]
    pub before: Vec<String>,
    /// Those that it runs after.
    #[serde(default)]
    pub after: Vec<String>,
}

/// Code that runs in a stage, through `mortise:hook`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Hook {
    /// When it runs.
    #[serde(flatten)]
    pub schedule: Schedule,
    /// If any are listed, it first runs once the document has a record of one of these components,
    /// so an unused module is never loaded. From then on it always runs.
    #[serde(default)]
    pub components: Vec<String>,
    /// It runs only while playing, as everything in the tick stages does.
    #[serde(default)]
    pub play_only: bool,
}

/// Code that runs over columns while playing, through `mortise:system`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct System {
    /// When it runs.
    #[serde(flatten)]
    pub schedule: Schedule,
    /// The columns that it reads. It runs on the entities that have these and all of `writes`.
    #[serde(default)]
    pub reads: Vec<String>,
    /// The columns that it changes.
    #[serde(default)]
    pub writes: Vec<String>,
    /// One of its `reads`. It then gets only the rows in which that was written since it last ran, also
    /// while editing, and may have no `writes`.
    pub follows: Option<String>,
    /// It is lent whole tables, so that it can spread them over threads.
    #[serde(default)]
    pub bulk: bool,
}

/// Something that a user can ask for, carried out through `mortise:command`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Command {
    /// Its name, such as `scene.save`.
    pub name: String,
    /// Its name for people.
    pub title: String,
    /// One sentence on what it does.
    #[serde(default)]
    pub description: String,
    /// The menu that lists it, such as `File`. The editor asks for any arguments that must be given.
    pub menu: Option<String>,
    /// Its place in the menu. A change of hundred draws a separator.
    #[serde(default)]
    pub order: i32,
    /// Its key bindings, such as `Ctrl+Shift+S`. `Ctrl` is Cmd on macOS.
    #[serde(default)]
    pub keys: Vec<String>,
    /// It also has a button on the toolbar.
    #[serde(default)]
    pub toolbar: bool,
    /// The picture on that button, named as for `next-icon` of `mortise:ui`.
    pub icon: Option<String>,
    /// It replaces the document, so the editor first asks about unsaved changes.
    #[serde(default)]
    pub discards_changes: bool,
    /// It is sometimes unavailable, and its module says when.
    #[serde(default)]
    pub conditional: bool,
    /// An editor's dialog asks for its arguments that have defaults too.
    #[serde(default)]
    pub asks_all: bool,
    /// The interfaces that a sandboxed module must import to post it. If absent, all that its own
    /// module imports.
    pub uses: Option<Vec<String>>,
    /// Makes it `mortise WORD SCENE`, followed by the arguments that have to be given, and the rest as flags.
    pub subcommand: Option<String>,
    /// Its arguments.
    #[serde(default)]
    pub arguments: Vec<Field>,
}

/// A panel of the editor, drawn through `mortise:panel`.
#[derive(Clone, Debug, Deserialize)]
pub struct Panel {
    /// Its name, unique within its module.
    pub name: String,
    /// The text of its tab.
    pub title: String,
    /// Where it first appears.
    #[serde(default)]
    pub dock: Dock,
    /// Its place among the tabs there.
    #[serde(default)]
    pub order: i32,
}

/// A region of the editor's window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dock {
    /// The middle.
    Center,
    /// The left side.
    Left,
    /// The right side.
    Right,
    /// Below the middle.
    #[default]
    Bottom,
}

/// Files that a module imports, through `mortise:importer`.
#[derive(Clone, Debug, Deserialize)]
pub struct Importer {
    /// In lower case, without the dot.
    pub extensions: Vec<String>,
}

/// Scene files that a module opens and saves, through `mortise:scene-format`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Format {
    /// The format's name for people.
    pub title: String,
    /// How its files' names end, in lower case, without the first dot: `world.json`.
    pub extensions: Vec<String>,
    /// For a file outside any Mortise project: the nearest folder above it that holds a file of one
    /// of these names serves as the project's folder, which asset paths start from.
    #[serde(default)]
    pub root_markers: Vec<String>,
}

/// Lines over the viewport, which a module gives through `mortise:overlay`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Overlay {
    /// Its name, unique among all overlays.
    pub name: String,
    /// Its name for people.
    pub title: String,
    /// While it is off, it is still drawn for the selection if that has one of these components.
    #[serde(default)]
    pub components: Vec<String>,
}

/// Something that a player can ask for, read through `mortise:input`.
#[derive(Clone, Debug, Deserialize)]
pub struct Action {
    /// Its name. Modules that declare the same one share it, with the first one's bindings.
    pub name: String,
    /// Its name for people.
    pub title: String,
    /// The controls that it is bound to unless the project or the player says otherwise.
    #[serde(default)]
    pub bindings: Vec<String>,
}

/// A way of working in the viewport, which a module carries out through `mortise:tool`.
#[derive(Clone, Debug, Deserialize)]
pub struct Tool {
    /// Its name, unique among all tools.
    pub name: String,
    /// Its name for people.
    pub title: String,
    /// One sentence on what it does.
    #[serde(default)]
    pub description: String,
    /// One of the pictures of `ui.next-icon`. Without one, its button shows its title.
    pub icon: Option<String>,
    /// Its place among the tools. Each new hundred starts a group.
    #[serde(default)]
    pub order: i32,
    /// What the user can adjust.
    #[serde(default)]
    pub settings: Vec<Field>,
}
