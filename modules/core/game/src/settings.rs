//! How the game presents itself, and what else a build of it holds.

use std::io::Cursor;

use image::ImageReader;
use image::imageops::FilterType;
use mortise_sdk::api::build_hook::{self, GameInfo};
use mortise_sdk::api::window::Window;
use mortise_sdk::{Context, Error, Result, serde_json};
use serde::Deserialize;

use crate::Game;

/// The side of a window's icon, in pixels.
const ICON_SIDE: u32 = 128;
const HINT: &str = "correct it under `[settings.\"mortise/game\"]` in mortise.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub title: Option<String>,
    icon: Option<String>,
    /// Width and height, in points.
    size: Option<[u32; 2]>,
    fullscreen: bool,
    /// Files and folders that a build holds although no record names them.
    include: Vec<String>,
}

impl Game {
    /// Call this before anything opens the window, so that it never shows at another size.
    pub(crate) fn shape(&self, window: Window) -> Result<()> {
        if let Some([width, height]) = self.settings.size {
            window.set_size(width, height)?;
        }
        window.set_fullscreen(self.settings.fullscreen)
    }

    /// The icon's pixels, as a square of `ICON_SIDE`.
    fn icon(&self) -> Result<Option<Vec<u8>>> {
        let read = |path: &String| -> Result<_> {
            let mut bytes = Vec::<u8>::new();
            self.imports.files.read(path, &mut bytes)?;
            let image = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.decode();
            let image = image.map_err(Error::invalid).within(path)?;
            Ok(image.resize_to_fill(ICON_SIDE, ICON_SIDE, FilterType::Triangle).into_rgba8().into_raw())
        };
        self.settings.icon.as_ref().map(read).transpose().within("the game's `icon`").with_hint(HINT)
    }

    pub(crate) fn show_icon(&self, window: Window) -> Result<()> {
        self.icon()?.map_or(Ok(()), |pixels| window.set_icon(ICON_SIDE, ICON_SIDE, &pixels))
    }
}

impl build_hook::Provider for Game {
    fn needed_files(&mut self, _: GameInfo) -> Result<Vec<String>> {
        for path in &self.settings.include {
            if self.imports.files.metadata(path)?.is_none() {
                return Err(Error::not_found(format!("`include` names `{path}`, which does not exist")).with_hint(HINT));
            }
        }
        Ok(self.settings.include.iter().chain(&self.settings.icon).cloned().collect())
    }

    fn game_settings(&mut self, game: GameInfo) -> Result<String> {
        self.icon()?;
        Ok(serde_json::json!({ "title": self.settings.title.as_ref().unwrap_or(&game.name) }).to_string())
    }
}
