//! Reading a source, with the copies inside it brought up to date.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use mortise_panel_kit::paths;
use mortise_scene_file::{References, Scene, Tiles};
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::serde_json::json;
use mortise_sdk::{Context, Error, ErrorKind, Result};
use serde::Deserialize;

use crate::parts::Parts;
use crate::{COPY, Record};

const DEEPEST: usize = 32;
/// Prefabs that hold each other several times multiply.
const MOST_ENTITIES: usize = 100_000;

/// A prefab as it is now.
pub struct Source {
    /// Its file's content.
    pub parts: Parts,
    /// What a copy holds; and the same as the tile that a copy keeps as its `base`, with that tile's key.
    pub flat: Scene,
    pub tile: Vec<u8>,
    pub key: String,
}

/// Reads each source once. It is for one command or one round of updates.
pub struct Sources {
    scenes: Scenes,
    pub references: References,
    read: HashMap<String, Rc<Source>>,
    /// The scenes that are being read, outermost first. None of them may be inside the next.
    chain: Vec<String>,
}

impl Sources {
    /// For the copies in the scene at `path`.
    pub fn new(scenes: Scenes, references: References, path: Option<String>) -> Self {
        Self { scenes, references, read: HashMap::new(), chain: Vec::from_iter(path) }
    }

    pub fn get(&mut self, path: &str) -> Result<Rc<Source>> {
        let path = paths::plain(path);
        if let Some(source) = self.read.get(&path) {
            return Ok(Rc::clone(source));
        }
        if let Some(start) = self.chain.iter().position(|above| *above == path) {
            let chain = self.chain[start..].join("` holds `");
            return Err(Error::new(
                ErrorKind::Denied,
                format!("a prefab cannot be inside itself: `{chain}` holds `{path}`"),
            )
            .with_hint("delete or unpack one of these copies"));
        }
        let mut bytes = Vec::<u8>::new();
        self.scenes.read(&path, &mut bytes)?;
        self.take(&path, Scene::parse(&bytes).within(&path)?)
    }

    /// Treats `scene` as what the file holds.
    pub fn take(&mut self, path: &str, mut scene: Scene) -> Result<Rc<Source>> {
        if self.chain.len() > DEEPEST {
            return Err(
                Error::limit(format!("prefabs nest more than {DEEPEST} deep at `{path}`")).with_hint("unpack some")
            );
        }
        self.chain.push(path.to_owned());
        let outcome = self.update_copies(&mut scene);
        self.chain.pop();
        outcome?;
        let parts = Parts::of(scene, false, &self.references);
        let flat = parts.flattened();
        let tile = flat.to_bytes();
        let source = Rc::new(Source { key: Tiles::default().put(&tile), parts, flat, tile });
        self.read.insert(path.to_owned(), Rc::clone(&source));
        Ok(source)
    }

    /// The last first, so that a copy is updated before any that it is inside, and no index moves.
    fn update_copies(&mut self, scene: &mut Scene) -> Result<()> {
        for at in (0..scene.entities.len()).rev() {
            let Some(record) =
                scene.entities[at].components.get(COPY).and_then(|record| Record::deserialize(record).ok())
            else {
                continue;
            };
            let source = match self.get(&record.source) {
                Ok(source) => source,
                Err(error) if matches!(error.kind, ErrorKind::Denied | ErrorKind::Limit) => return Err(error),
                // What the copy holds is still good.
                Err(_) => continue,
            };
            if source.key == record.base {
                continue;
            }
            let copy = scene.entities[at].id.clone();
            let mut inside = HashSet::from([copy.clone()]);
            let below = scene.entities[at + 1..].iter().take_while(|it| {
                it.parent.as_ref().is_some_and(|above| inside.contains(above)) && inside.insert(it.id.clone())
            });
            let mut content = Scene { entities: below.cloned().collect(), ..Scene::default() };
            let count = content.entities.len();
            content.entities.iter_mut().for_each(|entity| _ = entity.parent.take_if(|parent| *parent == copy));
            let base = scene.tiles.get(&record.base).and_then(Scene::parse).unwrap_or_default();
            let mut updated =
                Parts::of(content, true, &self.references).updated(&copy, &base, &source.flat, &self.references)?;
            updated.entities.iter_mut().for_each(|entity| _ = entity.parent.get_or_insert_with(|| copy.clone()));
            scene.entities.splice(at + 1..=at + count, updated.entities);
            scene.tiles.take_in(&updated.tiles);
            scene.entities[at].components[COPY]["base"] = json!(scene.tiles.put(&source.tile));
            if scene.entities.len() > MOST_ENTITIES {
                return Err(Error::limit(format!("a prefab may have {MOST_ENTITIES} entities"))
                    .with_hint("nest fewer copies in it"));
            }
        }
        Ok(())
    }
}
