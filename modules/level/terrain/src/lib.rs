//! The `terrain` component: ground that is drawn if there is a renderer, and solid if there is physics.
//!
//! It reads heights and layers, and never edits them.

mod chunks;
mod colors;
mod ground;
mod textures;

use std::collections::HashMap;
use std::rc::Rc;

use mortise_drawing::{Attached, Cache, Piece, Stage, report};
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::{Dirty, Follower, Result};

use crate::ground::Ground;

mortise_sdk::module!(Terrain);

const COMPONENT: &str = "terrain";

struct Terrain {
    imports: Imports,
    follower: Follower,
    /// By the text of their records. Tiles are named by their hashes, so equal text is equal ground.
    loaded: Cache<String, Ground>,
    /// By entity id.
    grounds: HashMap<String, Rc<Ground>>,
    show: Attached<Show>,
}

/// What the renderer has been told.
struct Show {
    stage: Stage,
    /// By entity id: the ground that is drawn, and its chunks.
    drawn: HashMap<String, (Rc<Ground>, Vec<Piece>)>,
}

impl Terrain {
    fn new(imports: Imports) -> Result<Self> {
        let (follower, loaded, grounds, show) = Default::default();
        Ok(Self { imports, follower, loaded, grounds, show })
    }

    fn sync(&mut self, time: &Time) -> Result<()> {
        let document = self.imports.document;
        let mut dirty = self.follower.poll(document, time, &[COMPONENT])?;
        if dirty.reset {
            self.grounds.clear();
        }
        for id in &dirty.ids {
            let loaded = self.load(id);
            if let Err(error) = loaded.and(self.make_solid(id)) {
                report(document, id, COMPONENT, &error);
            }
        }
        if let Some(renderer) = self.imports.renderer.get() {
            let show = self.show.attach(renderer, || {
                dirty.ids = self.grounds.keys().cloned().collect();
                Ok(Show { stage: Stage::new(renderer, self.imports.world), drawn: HashMap::new() })
            })?;
            show.update(renderer, &self.imports, &dirty, &self.grounds);
        }
        self.loaded.sweep();
        Ok(())
    }

    fn load(&mut self, id: &str) -> Result<()> {
        let document = self.imports.document;
        self.grounds.remove(id);
        if let Some(record) = document.record(id, COMPONENT)? {
            self.grounds.insert(id.to_owned(), self.loaded.get(record, |record| Ground::load(document, record))?);
        }
        Ok(())
    }

    fn make_solid(&self, id: &str) -> Result<()> {
        let Some(physics) = self.imports.physics.get() else { return Ok(()) };
        let mut entities = Vec::<u64>::new();
        self.imports.world.find(&[id], &mut entities)?;
        let Some(&entity) = entities.first().filter(|entity| **entity != 0) else { return Ok(()) };
        match self.grounds.get(id) {
            Some(ground) => physics.set_heightfield(
                entity,
                ground.width as u32,
                ground.depth as u32,
                ground.cell_size,
                &ground.heights,
            ),
            None => physics.remove_ground(entity),
        }
    }
}

impl Show {
    fn update(&mut self, renderer: Renderer, imports: &Imports, dirty: &Dirty, grounds: &HashMap<String, Rc<Ground>>) {
        if dirty.reset {
            self.stage.clear();
        }
        self.drawn.retain(|id, (drawn, _)| grounds.get(id).is_some_and(|ground| Rc::ptr_eq(ground, drawn)));
        for id in &dirty.ids {
            if let Some(ground) = grounds.get(id).filter(|_| !self.drawn.contains_key(id)) {
                match chunks::upload(renderer, ground) {
                    Ok(pieces) => _ = self.drawn.insert(id.clone(), (Rc::clone(ground), pieces)),
                    Err(error) => report(imports.document, id, COMPONENT, &error),
                }
            }
            self.stage.show(id, self.drawn.get(id).map(|(_, pieces)| pieces.clone()).unwrap_or_default());
        }
    }
}

impl hook::Provider for Terrain {
    fn run(&mut self, name: &str, time: Time) -> Result<()> {
        match name {
            "terrain-sync" => self.sync(&time),
            _ if self.imports.renderer.get().is_none() => Ok(()),
            _ => self.show.get().map_or(Ok(()), |show| show.stage.extract(&time).map(drop)),
        }
    }
}
