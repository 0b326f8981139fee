//! Telling scenes from assets by how their names end.

use mortise_sdk::Result;
use mortise_sdk::api::modules::Modules;
use mortise_sdk::contributions::{self, Format, Importer};

#[derive(Default)]
pub struct Kinds {
    scenes: Vec<String>,
    assets: Vec<String>,
}

fn ends_in(path: &str, endings: &[String]) -> bool {
    let path = path.to_lowercase();
    endings.iter().any(|ending| path.strip_suffix(ending).is_some_and(|rest| rest.ends_with('.')))
}

pub fn is_native(path: &str) -> bool {
    ends_in(path, &[mortise_scene_file::EXTENSION.to_owned()])
}

impl Kinds {
    pub fn read(modules: Modules) -> Result<Self> {
        let scenes =
            contributions::read::<Format>(modules)?.into_iter().flat_map(|format| format.value.extensions).collect();
        Ok(Self {
            scenes,
            assets: contributions::read::<Importer>(modules)?
                .into_iter()
                .flat_map(|importer| importer.value.extensions)
                .collect(),
        })
    }

    pub fn is_scene(&self, path: &str) -> bool {
        is_native(path) || ends_in(path, &self.scenes)
    }

    /// A Bloom prefab is both.
    pub fn is_asset(&self, path: &str) -> bool {
        ends_in(path, &self.assets)
    }
}
