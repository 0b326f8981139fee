//! `editor.project.json`, which Bloom's editor reads and nothing writes.

use mortise_json::Repeats;
use mortise_sdk::api::files::Files;
use mortise_sdk::api::scene_format::ForeignProject;
use mortise_sdk::{Context, Error, Result};
use serde_json::Value;

const FILE: &str = "editor.project.json";

/// A project's settings. The default is a project with none.
#[derive(Default)]
pub struct Project {
    /// Empty if there is no file.
    pub path: String,
    keys: Value,
}

impl Project {
    /// The file `chosen`, or else the nearest one above the file at `path`.
    pub fn find(files: Files, chosen: Option<&str>, path: &str) -> Result<Self> {
        let is_relative = !std::path::Path::new(path).has_root();
        let folders = path.rmatch_indices(['/', '\\']).map(|(end, _)| &path[..=end]);
        let mut candidates = folders.chain(is_relative.then_some("")).map(|folder| format!("{folder}{FILE}"));
        let nearest = || candidates.find(|path| matches!(files.metadata(path), Ok(Some(_))));
        let Some(path) = chosen.map(str::to_owned).or_else(nearest) else { return Ok(Self::default()) };
        let mut bytes = Vec::<u8>::new();
        files.read(&path, &mut bytes)?;
        let keys = mortise_json::parse_file(&bytes, Repeats::KeepLast).within(&path)?;
        if !keys.is_object() {
            return Err(Error::invalid(format!("{path}: a project must be a JSON object"))
                .with_hint("write `{}` for the defaults"));
        }
        Ok(Self { path, keys })
    }

    /// An empty text counts as none.
    fn text(&self, key: &str) -> Option<&str> {
        self.keys[key].as_str().filter(|text| !text.is_empty())
    }

    fn folder(&self, key: &str, usual: &str) -> String {
        let folder = self.text(key).unwrap_or(usual).replace('\\', "/");
        folder.trim_start_matches("./").trim_end_matches('/').to_owned()
    }

    pub fn prefabs(&self) -> String {
        self.folder("prefabsDir", "assets/prefabs")
    }

    pub fn worlds(&self) -> String {
        self.folder("worldsDir", "assets/worlds")
    }

    pub fn play_command(&self) -> Option<&str> {
        self.text("playCommand")
    }

    pub fn kind_colors(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.keys["kindColors"].as_object().into_iter().flatten()
    }

    /// None if there is no file.
    pub fn describe(&self) -> Option<ForeignProject> {
        let name = self.text("name").unwrap_or("Untitled Project");
        let folders = [
            ("model", self.folder("modelsDir", "assets/models")),
            ("image", self.folder("texturesDir", "assets/textures")),
            ("prefab", self.prefabs()),
            ("scene", self.worlds()),
        ];
        (!self.path.is_empty()).then(|| ForeignProject {
            title: self.text("gameId").map_or_else(|| name.to_owned(), |game| format!("{name} ({game})")),
            start_scene: self.text("defaultWorld").map(|world| format!("{}/{world}", self.worlds())),
            folders: folders.map(|(kind, folder)| (kind.to_owned(), folder)).into(),
        })
    }
}
