//! Kinds of file, and places that files come from.

use serde::Deserialize;

/// Files that a module imports, through `mortise:importer`.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Importer {
    /// In lower case, without the dot.
    pub extensions: Vec<String>,
    /// What lists of files put them under, such as `Textures`.
    pub category: Option<String>,
    /// How the names of those files end that are only parts of another. `#` stands for a digit.
    #[serde(default)]
    pub parts: Vec<String>,
}

impl Importer {
    /// Whether a file has one of the extensions.
    pub fn reads(&self, path: &str) -> bool {
        self.extensions.iter().any(|extension| has_extension(path, extension))
    }

    /// Whether a file is imported only along with another.
    pub fn is_part(&self, path: &str) -> bool {
        let fits =
            |(wanted, byte): (u8, u8)| wanted == byte.to_ascii_lowercase() || (wanted == b'#' && byte.is_ascii_digit());
        self.parts
            .iter()
            .any(|ending| ending.len() <= path.len() && ending.bytes().rev().zip(path.bytes().rev()).all(fits))
    }
}

fn has_extension(path: &str, extension: &str) -> bool {
    let ending = path.len().checked_sub(extension.len() + 1).map(|start| &path.as_bytes()[start..]);
    ending.is_some_and(|ending| ending[0] == b'.' && ending[1..].eq_ignore_ascii_case(extension.as_bytes()))
}

/// Archives that a module reads, through `mortise:archive-format`.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Archive {
    /// In lower case, without the dot.
    pub extensions: Vec<String>,
}

impl Archive {
    /// Whether a file has one of the extensions.
    pub fn reads(&self, path: &str) -> bool {
        self.extensions.iter().any(|extension| has_extension(path, extension))
    }
}

/// Paths that a module serves, through `mortise:file-source`.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// Their scheme: two or more lower-case letters or hyphens.
    pub name: String,
}

/// Scene files that a module opens and saves, through `mortise:scene-format`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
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
