//! Project templates. Each is data alone: a list of modules, a layout and starter content.

use std::fs;
use std::path::Path;

use mortise_registry::archive::Entry;
use mortise_sdk::{Context, Error, Result};
use serde::Deserialize;

/// The template of `mortise new` when none is named.
pub const DEFAULT: &str = "level";
/// The scene that a project starts with unless its template's settings name another.
pub const SCENE: &str = "assets/main.scene.json";
const FILE: &str = "template.toml";
const LAYOUT: &str = "layout.json";

macro_rules! built_in {
    ($($name:literal),*) => {[$((
        $name,
        include_str!(concat!("../../templates/", $name, "/template.toml")),
        include_str!(concat!("../../templates/", $name, "/layout.json")),
        include_str!(concat!("../../templates/", $name, "/assets/main.scene.json")),
    )),*]};
}

/// Each one's name, description, layout and scene, in the order shown.
const BUILT_IN: [(&str, &str, &str, &str); 6] = built_in!("level", "game", "blocks", "greybox", "viewer", "empty");

/// A parsed `template.toml`, and the files that go with it.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Template {
    pub title: String,
    #[serde(default)]
    pub description: String,
    /// Each is `NAME` or `NAME@VERSIONS`; `mortise/*` stands for every built-in one.
    pub modules: Vec<String>,
    #[serde(default)]
    pub settings: toml::Table,
    /// By their paths in the project.
    #[serde(skip)]
    pub files: Vec<(String, Vec<u8>)>,
}

impl Template {
    pub fn built_in_names() -> [&'static str; 6] {
        BUILT_IN.map(|(name, ..)| name)
    }

    pub fn built_in(name: &str) -> Result<Self> {
        let (_, text, layout, scene) = BUILT_IN.iter().find(|(known, ..)| *known == name).ok_or_else(|| {
            Error::not_found(format!("there is no template `{name}`")).with_hint(format!(
                "choose one of {}; or give a package as `publisher/name`, or a folder as `./folder`",
                Self::built_in_names().join(", ")
            ))
        })?;
        Self::new(
            text,
            [(LAYOUT, layout), (SCENE, scene)].map(|(name, text)| (name.to_owned(), text.as_bytes().into())).into(),
        )
    }

    pub fn in_folder(folder: &Path) -> Result<Self> {
        let file = folder.join(FILE);
        let text = fs::read_to_string(&file).within(file.display()).with_hint(format!("a template needs a {FILE}"))?;
        // A stranger's template may bring content, but nothing that another program would run.
        let is_content = |entry: &Entry| {
            let is_hidden = entry.name.split('/').any(|part| part.starts_with('.'));
            [LAYOUT, "README.md"].contains(&entry.name.as_str())
                || (["assets/", "storage/"].iter().any(|top| entry.name.starts_with(top)) && !is_hidden)
        };
        let read = |Entry { name, path, .. }| Ok((name, fs::read(&path).within(path.display())?));
        let files = Entry::all_below(folder)?.into_iter().filter(is_content).map(read).collect::<Result<_>>()?;
        Self::new(&text, files).within(file.display())
    }

    fn new(text: &str, mut files: Vec<(String, Vec<u8>)>) -> Result<Self> {
        let template = toml::from_str(text.trim_start_matches('\u{feff}'));
        let template = template.map_err(|error| Error::invalid(error).with_hint(format!("correct the {FILE}")))?;
        files.iter_mut().filter(|(name, _)| name == LAYOUT).for_each(|(name, _)| name.insert_str(0, ".mortise/"));
        Ok(Self { files, ..template })
    }

    pub fn scene(&self) -> Option<&[u8]> {
        self.files.iter().find(|(name, _)| name == SCENE).map(|(_, bytes)| bytes.as_slice())
    }
}
