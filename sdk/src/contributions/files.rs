//! Kinds of file, and places that files come from.

use serde::Deserialize;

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
