//! `.map` files as scenes. A brush keeps the file's own numbers, so that one which is not edited is written as it was read.

mod export;
mod import;
mod print;
mod read;

use mortise_scene_file::Scene;
use mortise_sdk::api::scene_format::{ForeignProject, Provider};
use mortise_sdk::serde_json::json;
use mortise_sdk::{Error, Result, Sink};
use mortise_solids::Face;
use mortise_solids::records::Patch;
use serde::Deserialize;

mortise_sdk::module!(Maps);

/// A file, with Y up but in its own units.
#[derive(Default)]
struct Map {
    header: Vec<String>,
    latin_1: bool,
    entities: Vec<Entity>,
}

#[derive(Default)]
struct Entity {
    keys: Vec<(String, String)>,
    parts: Vec<Part>,
}

enum Part {
    Brush(Vec<Face>),
    Patch(Patch),
}

/// The table `[settings."mortise/map"]`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    units_per_metre: Option<f64>,
}

struct Maps {
    units_per_metre: f64,
}

impl Maps {
    fn new(imports: Imports) -> Result<Self> {
        let units_per_metre = mortise_sdk::settings::<Settings>(imports.host)?.units_per_metre.unwrap_or(32.0);
        if !(1e-3..=1e6).contains(&units_per_metre) {
            return Err(Error::invalid("the setting `units-per-metre` must be from 0.001 to 1000000")
                .with_hint("Quake's maps have 32"));
        }
        Ok(Self { units_per_metre })
    }
}

impl Provider for Maps {
    fn open(&mut self, path: &str, bytes: &[u8], scene: &mut Sink<'_>) -> Result<()> {
        scene.extend(&import::scene(read::map(bytes)?, path, self.units_per_metre)?.to_bytes())
    }

    fn save(&mut self, _path: &str, scene: &[u8], bytes: &mut Sink<'_>) -> Result<()> {
        bytes.extend(&print::map(&export::map(&Scene::parse(scene)?, self.units_per_metre)?.0))
    }

    fn facts(&mut self, _path: &str, bytes: &[u8]) -> Result<String> {
        let map = read::map(bytes)?;
        let parts = || map.entities.iter().flat_map(|entity| &entity.parts);
        let faces = Vec::from_iter(
            parts().filter_map(|part| if let Part::Brush(faces) = part { Some(faces.len()) } else { None }),
        );
        let (entities, patches) = (map.entities.len(), parts().count() - faces.len());
        Ok(json!({ "entities": entities, "brushes": faces.len(), "patches": patches, "faces": faces.iter().sum::<usize>() }).to_string())
    }

    fn limitations(&mut self, _path: &str, scene: &[u8]) -> Result<Vec<String>> {
        export::map(&Scene::parse(scene)?, self.units_per_metre).map(|(_, changes)| changes)
    }

    fn project(&mut self) -> Result<Option<ForeignProject>> {
        Ok(None)
    }
}
