//! What a built game takes of the storage.

use mortise_sdk::api::build_hook::{self, GameInfo};
use mortise_sdk::{Result, serde_json};
use sha2::{Digest, Sha256};

use crate::Storage;
use crate::settings::LONGEST_GAME;

impl build_hook::Provider for Storage {
    /// The project data of the game's own modules. That of the editor's stays behind.
    fn needed_files(&mut self, game: GameInfo) -> Result<Vec<String>> {
        Ok(game.modules.iter().map(|module| format!("storage/{}.toml", module.replace('/', "+"))).collect())
    }

    /// Saves go by the game's name, so that they are found after it is moved or built again.
    fn game_settings(&mut self, game: GameInfo) -> Result<String> {
        let name = self.settings.game.clone().unwrap_or_else(|| {
            let plain = game.name.to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "");
            format!("{plain:.*}-{}", LONGEST_GAME / 2, hex::encode(&Sha256::digest(&game.name)[..4]))
        });
        Ok(serde_json::json!({ "game": name }).to_string())
    }
}
