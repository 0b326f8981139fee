//! Columns of the world, and what runs in a frame.

use serde::{Deserialize, Serialize};

/// The layout of a column of the world: its fields, packed in order with no padding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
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
    /// A copy of an entity gets it too, as it does those that are `from_record`.
    #[serde(default)]
    pub copied: bool,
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
#[non_exhaustive]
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
#[non_exhaustive]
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
#[non_exhaustive]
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
#[non_exhaustive]
pub struct Hook {
    /// When it runs.
    #[serde(flatten)]
    pub schedule: Schedule,
    /// If any are listed, it first runs once the document has a record of one of these components,
    /// so an unused module is never loaded. From then on it always runs.
    #[serde(default)]
    pub components: Vec<String>,
    /// It first runs once `wake-hook` of `mortise:clock` has named it, or one of its `components` appears.
    #[serde(default)]
    pub on_demand: bool,
    /// It runs only while playing, as everything in the tick stages does.
    #[serde(default)]
    pub play_only: bool,
    /// In a tick's stage, it also runs while the game is frozen.
    #[serde(default)]
    pub while_frozen: bool,
}

/// Code that runs over columns while playing, through `mortise:system`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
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
