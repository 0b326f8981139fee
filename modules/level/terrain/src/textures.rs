//! The layers' textures, for a build: `layers` is opaque to the schema.

use mortise_sdk::Result;
use mortise_sdk::api::build_hook::{self, GameInfo};
use mortise_sdk::serde_json::{self, Value};

use crate::{COMPONENT, Terrain};

impl build_hook::Provider for Terrain {
    fn needed_files(&mut self, _: GameInfo) -> Result<Vec<String>> {
        let mut textures = Vec::new();
        for entry in self.imports.document.records(COMPONENT)? {
            let record: Value = serde_json::from_str(&entry.value)?;
            let layers = record["layers"].as_array().into_iter().flatten();
            textures.extend(layers.filter_map(|layer| layer["texture"].as_str()).map(str::to_owned));
        }
        Ok(textures)
    }

    fn game_settings(&mut self, _: GameInfo) -> Result<String> {
        Ok("{}".to_owned())
    }
}
