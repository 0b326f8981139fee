//! What the renderer has been told of the terrains and their foliage.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use mortise_drawing::{Cache, Model, Piece, Resource, Stage, load_texture, report};
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::{MaterialLayer, Renderer};
use mortise_sdk::{Result, log};
use mortise_terrain_tiles::{COMPONENT, Layer};

use crate::foliage::{self, Foliage};
use crate::ground::Ground;
use crate::{Imports, chunks, colors};

/// Metres that one repeat of a layer's texture covers at a scale of 1.
const REPEAT: f32 = 4.0;

/// Each foliage record, with the id of its terrain, by its entity's id.
pub type Plantings = BTreeMap<String, (String, Foliage)>;

#[derive(Default)]
struct Drawn {
    chunks: Vec<Piece>,
    /// Held so that they stay loaded.
    textures: Vec<Rc<Option<Resource>>>,
}

struct Planted {
    planting: (String, Foliage),
    model: Rc<Option<Model>>,
    chunk_count: u32,
}

pub struct Show {
    renderer: Renderer,
    imports: Imports,
    pub stage: Stage,
    drawn: HashMap<String, Drawn>,
    planted: HashMap<String, Planted>,
    /// A file that could not be loaded is held as none, so that it is reported once.
    textures: Cache<String, Option<Resource>>,
    models: Cache<String, Option<Model>>,
    assets_cursor: u64,
}

impl Show {
    pub fn new(renderer: Renderer, imports: Imports) -> Self {
        let (drawn, planted, textures, models) = Default::default();
        Self {
            renderer,
            imports,
            stage: Stage::new(renderer, imports.world),
            drawn,
            planted,
            textures,
            models,
            assets_cursor: 0,
        }
    }

    /// With `reset`, the world's entities are new.
    pub fn update(&mut self, reset: bool, grounds: &mut BTreeMap<String, Ground>, plantings: &Plantings) -> Result<()> {
        let changed = self.imports.assets.changes(self.assets_cursor)?;
        self.assets_cursor = changed.cursor;
        if self.textures.forget(|path, _| changed.paths.contains(path))
            | self.models.forget(|path, _| changed.paths.contains(path))
        {
            grounds.values_mut().for_each(Ground::spoil_all);
        }
        if reset {
            self.stage.clear();
        }
        let chunk_count = |id: &str| grounds.get(id).map_or(0, |ground| ground.all_chunks().end);
        for (id, gone) in self.drawn.extract_if(|id, drawn| drawn.chunks.len() != chunk_count(id) as usize) {
            (0..gone.chunks.len() as u32).for_each(|part| self.stage.show_part(&id, 2 * part, Vec::new()));
        }
        let is_current = |id: &String, it: &Planted| {
            plantings.get(id) == Some(&it.planting) && it.chunk_count == chunk_count(&it.planting.0)
        };
        for (id, gone) in self.planted.extract_if(|id, planted| !is_current(id, planted)) {
            (0..gone.chunk_count).for_each(|part| self.stage.show_part(&id, 2 * part + 1, Vec::new()));
        }

        for (id, planting) in plantings {
            if let Some(Err(error)) = grounds.get(&planting.0).map(|ground| self.plant(id, planting, ground, reset)) {
                report(self.imports.document, id, foliage::COMPONENT, &error);
            }
        }
        for (id, ground) in grounds {
            self.draw(id, ground, reset).unwrap_or_else(|error| report(self.imports.document, id, COMPONENT, &error));
        }
        self.textures.sweep();
        self.models.sweep();
        Ok(())
    }

    /// A chunk is an even part of its entity, and its plants an odd one, so one entity can have both.
    fn draw(&mut self, id: &str, ground: &mut Ground, reset: bool) -> Result<()> {
        let stale = std::mem::take(&mut ground.stale);
        if stale.is_empty() && !reset {
            return Ok(());
        }
        let (renderer, assets, drawn) =
            (self.renderer, self.imports.assets, self.drawn.entry(id.to_owned()).or_default());
        let load = |path: &String| {
            let warn = |error: &_| log::warn!("the layer `{path}` is shown as a colour: {error}");
            Ok((!path.is_empty()).then(|| load_texture(assets, renderer, path).inspect_err(warn).ok()).flatten())
        };
        drawn.textures = ground
            .record
            .layers
            .iter()
            .map(|layer| self.textures.get(layer.texture.clone(), load))
            .collect::<Result<_>>()?;
        let describe = |((layer, texture), mask): ((&Layer, &Rc<Option<Resource>>), Color)| {
            let (texture, color) =
                Option::as_ref(texture).map_or((0, mask), |texture| (texture.handle(), Color::WHITE));
            MaterialLayer {
                texture,
                color,
                size: Some(REPEAT / layer.tile_scale.abs()).filter(|size| size.is_normal()).unwrap_or(REPEAT),
            }
        };
        let layers: Vec<_> =
            ground.record.layers.iter().zip(&drawn.textures).zip(colors::masks()).map(describe).collect();
        for &number in &stale {
            let piece = chunks::upload(renderer, ground, number, &layers)?;
            match drawn.chunks.get_mut(number as usize) {
                Some(old) => *old = piece,
                None => drawn.chunks.push(piece),
            }
        }
        let shown = if reset { Vec::from_iter(ground.all_chunks()) } else { Vec::from_iter(stale) };
        shown.into_iter().for_each(|number| {
            self.stage.show_part(id, 2 * number, Vec::from_iter(drawn.chunks.get(number as usize).cloned()))
        });
        Ok(())
    }

    fn plant(&mut self, id: &str, planting: &(String, Foliage), ground: &Ground, reset: bool) -> Result<()> {
        let is_new = reset || !self.planted.contains_key(id);
        if !is_new && ground.stale.is_empty() {
            return Ok(());
        }
        let load = |path: &String| {
            let warn = |error: &_| log::warn!("the foliage `{path}` is not shown: {error}");
            Ok((!path.is_empty())
                .then(|| Model::load(self.imports.assets, self.renderer, path).inspect_err(warn).ok())
                .flatten())
        };
        let (model, chunk_count) = (self.models.get(planting.1.source.clone(), load)?, ground.all_chunks().end);
        let model = &self
            .planted
            .entry(id.to_owned())
            .insert_entry(Planted { planting: planting.clone(), model, chunk_count })
            .into_mut()
            .model;
        let whole: Vec<_> = model.iter().flat_map(|model| &model.parts).map(|part| part.piece.clone()).collect();
        for number in
            if is_new { Vec::from_iter(ground.all_chunks()) } else { Vec::from_iter(ground.stale.iter().copied()) }
        {
            let places = planting.1.scatter(ground, number)?;
            let pieces = places.iter().flat_map(|place| {
                whole.iter().map(move |piece| Piece { local: *place * piece.local, ..piece.clone() })
            });
            self.stage.show_part(id, 2 * number + 1, pieces.collect());
        }
        Ok(())
    }
}
