//! The `terrain` and `foliage` components: ground that is drawn if there is a renderer, and solid if
//! there is physics. It reads heights and layers, and never edits them.
//!
//! An edit costs the tiles that it changed, whatever the terrain's size.

mod chunks;
mod colors;
mod foliage;
mod ground;
mod levels;
mod show;
mod textures;

use std::collections::BTreeMap;

use mortise_drawing::{Attached, report};
use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::{Follower, Result};
use mortise_terrain_tiles::{COMPONENT, Record};

use crate::ground::Ground;
use crate::show::{Plantings, Show};

mortise_sdk::module!(Terrain);

struct Terrain {
    imports: Imports,
    follower: Follower,
    /// By entity id.
    grounds: BTreeMap<String, Ground>,
    plantings: Plantings,
    plantings_cursor: u64,
    show: Attached<Show>,
}

impl Terrain {
    fn new(imports: Imports) -> Result<Self> {
        let (follower, grounds, plantings, plantings_cursor, show) = Default::default();
        Ok(Self { imports, follower, grounds, plantings, plantings_cursor, show })
    }

    fn sync(&mut self, time: &Time) -> Result<()> {
        let document = self.imports.document;
        let dirty = self.follower.poll(document, time, &[COMPONENT])?;
        self.grounds.retain(|id, _| !dirty.reset || dirty.ids.contains(id));
        for id in &dirty.ids {
            let loaded = self.load(id);
            // Physics takes the whole ground, so strokes reach it only when something can stand there.
            if let Err(error) = loaded.and(if dirty.reset || time.playing { self.make_solid(id) } else { Ok(()) }) {
                report(document, id, COMPONENT, &error);
            }
        }
        let Some(renderer) = self.imports.renderer.get() else { return Ok(()) };
        self.follow_foliage()?;
        let show = self.show.attach(renderer, || {
            self.grounds.values_mut().for_each(Ground::spoil_all);
            Ok(Show::new(renderer, self.imports))
        })?;
        show.update(dirty.reset, &mut self.grounds, &self.plantings)
    }

    fn load(&mut self, id: &str) -> Result<()> {
        let (document, before) = (self.imports.document, self.grounds.remove(id));
        if let Some(record) = document.record(id, COMPONENT)? {
            self.grounds.insert(id.to_owned(), Ground::update(before, document, Record::parse(&record)?)?);
        }
        Ok(())
    }

    fn follow_foliage(&mut self) -> Result<()> {
        let document = self.imports.document;
        let batch = document.changes(self.plantings_cursor)?;
        self.plantings_cursor = batch.cursor;
        if batch.reset
            || batch.changes.iter().any(|change| change.component.as_ref().is_none_or(|it| it == foliage::COMPONENT))
        {
            self.plantings.clear();
            for (id, foliage) in document.all(foliage::COMPONENT)? {
                let parent =
                    document.entity(&id)?.and_then(|entity| entity.parent).filter(|_| !self.grounds.contains_key(&id));
                self.plantings.insert(id.clone(), (parent.unwrap_or(id), foliage));
            }
        }
        Ok(())
    }

    fn make_solid(&self, id: &str) -> Result<()> {
        let Some(physics) = self.imports.physics.get() else { return Ok(()) };
        let mut entities = Vec::<u64>::new();
        self.imports.world.find(&[id], &mut entities)?;
        let Some(&entity) = entities.first().filter(|entity| **entity != 0) else { return Ok(()) };
        let Some(ground) = self.grounds.get(id) else { return physics.remove_ground(entity) };
        let Record { width, depth, cell_size, .. } = ground.record;
        physics.set_heightfield(entity, width as u32, depth as u32, cell_size, ground.heights())
    }
}

impl hook::Provider for Terrain {
    fn run(&mut self, name: &str, time: Time) -> Result<()> {
        match name {
            "terrain-sync" => self.sync(&time),
            _ if self.imports.renderer.get().is_none() => Ok(()),
            _ => self.show.get().map_or(Ok(()), |show| show.stage.extract()),
        }
    }
}
