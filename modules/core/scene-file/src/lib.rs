//! The native scene file, `*.scene.json`: its types, its reader and its writer.
//!
//! The document loads and saves through this, and scene formats translate to and from it. It checks
//! the file's structure and knows no component.

mod merge;
mod read;
mod references;
mod tiles;
mod transfer;
mod tree;
mod write;

use std::collections::BTreeMap;

pub use merge::{Conflict, merge};
pub use mortise_json::Object;
pub use references::References;
pub use tiles::{Tiles, find_tile_keys};
pub use tree::{TREE_DEPTH_LIMIT, sort_as_tree};
pub use write::{EntityView, LAYOUT, write};

/// The version of the file's layout that is written, and the latest that is read.
pub const FORMAT: u64 = 1;
/// How the names of native scene files end, after a dot.
pub const EXTENSION: &str = "scene.json";
/// The schema version of a component that a scene lists none for.
pub const FIRST_VERSION: u32 = 1;

/// A whole scene.
#[derive(Clone, Debug)]
pub struct Scene {
    /// The scene's name and scene-wide records. Its `unknown` holds the file's unknown top-level keys.
    pub root: Entity,
    /// Every other entity, each followed by all that are below it.
    pub entities: Vec<Entity>,
    /// The schema version of each component's records.
    pub versions: BTreeMap<String, u32>,
    /// The pieces of large arrays.
    pub tiles: Tiles,
}

/// An entity and its records.
#[derive(Clone, Debug, Default)]
pub struct Entity {
    /// Unique in the scene.
    pub id: String,
    /// For people; may be empty or repeated.
    pub name: String,
    /// None at the top level.
    pub parent: Option<String>,
    /// Records by component name. One that is not an object is kept like any other broken record.
    pub components: Object,
    /// Keys that this version does not know.
    pub unknown: Object,
}

impl Scene {
    /// A scene with nothing in it.
    pub fn new(name: &str) -> Self {
        let root = Entity { id: mortise_sdk::SCENE_ROOT.to_owned(), name: name.to_owned(), ..Entity::default() };
        Self { root, entities: Vec::new(), versions: BTreeMap::new(), tiles: Tiles::default() }
    }
}

impl Default for Scene {
    fn default() -> Self {
        Self::new("Untitled")
    }
}
