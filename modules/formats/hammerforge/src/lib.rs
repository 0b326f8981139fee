//! HammerForge's levels and prefabs as scenes of brushes. They are only read.

mod file;
mod import;

use mortise_sdk::api::scene_format::{ForeignProject, Provider};
use mortise_sdk::serde_json::json;
use mortise_sdk::{Error, Result, Sink, log};

mortise_sdk::module!(HammerForge);

struct HammerForge;

impl HammerForge {
    fn new(_imports: Imports) -> Result<Self> {
        Ok(Self)
    }
}

impl Provider for HammerForge {
    fn open(&mut self, path: &str, bytes: &[u8], scene: &mut Sink<'_>) -> Result<()> {
        let name = std::path::Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
        let (read, changes) = import::scene(&file::read(bytes)?, &name)?;
        changes.iter().for_each(|change| log::warn!("{path}: {change}"));
        scene.extend(&read.to_bytes())
    }

    fn save(&mut self, _path: &str, _scene: &[u8], _bytes: &mut Sink<'_>) -> Result<()> {
        Err(Error::unsupported("HammerForge's files are only read").with_hint("save it as .scene.json or .map"))
    }

    fn facts(&mut self, _path: &str, bytes: &[u8]) -> Result<String> {
        file::read(bytes).map(|level| {
            json!({ "brushes": level.brushes.len() + level.committed.len(), "entities": level.entities.len() })
                .to_string()
        })
    }

    fn limitations(&mut self, _path: &str, _scene: &[u8]) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn project(&mut self) -> Result<Option<ForeignProject>> {
        Ok(None)
    }
}
