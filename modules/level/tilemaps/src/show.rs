//! Draws tilemaps, as sprites are drawn.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use mortise_drawing::{Cache, Finish, Geometry, Piece, Resource, Stage, Texture, Usage};
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::glam::{Affine3A, Vec3};
use mortise_sdk::{Result, log};

use crate::grid::Tilemap;
use crate::{Imports, Live};

pub struct Show {
    imports: Imports,
    renderer: Renderer,
    assets_cursor: u64,
    stage: Stage,
    square: Rc<Resource>,
    /// By sheet, columns and rows.
    materials: Cache<(String, [u32; 2]), Resource>,
    /// The edition that each entity is shown at.
    shown: HashMap<String, u64>,
}

impl Show {
    pub fn new(renderer: Renderer, imports: Imports) -> Result<Self> {
        let (stage, square) = (Stage::new(renderer, imports.world), Geometry::square().upload(renderer)?.into());
        Ok(Self {
            imports,
            renderer,
            assets_cursor: 0,
            stage,
            square,
            materials: Cache::default(),
            shown: HashMap::new(),
        })
    }

    pub fn clear(&mut self) {
        self.stage.clear();
        self.shown.clear();
    }

    fn pieces(&mut self, map: &Tilemap) -> Result<Vec<Piece>> {
        let material = self.materials.get((map.texture.clone(), [map.columns, map.rows]), |(path, sheet)| {
            let loaded =
                (!path.is_empty()).then(|| Texture::load(self.imports.assets, self.renderer, path, Usage::Color));
            let warn = |error: &_| log::warn!("the tiles of `{path}` are shown as squares: {error}");
            let mut finish = Finish::of_sheet(*sheet, true);
            finish.textures[0] = loaded.and_then(|loaded| loaded.inspect_err(warn).ok()).map(Rc::new);
            finish.upload(self.renderer)
        })?;
        let base = Piece {
            tint: Color::from(map.color).to_linear(),
            layer: map.layer,
            ..Piece::new(self.square.clone(), material)
        };
        let scale = Affine3A::from_scale(Vec3::splat(map.size));
        let pieces = map.cells.iter().map(|(cell, tile)| {
            let local = scale * Affine3A::from_translation((cell.as_vec2() + 0.5).extend(0.0));
            Piece { local, cell: map.shown(cell, tile), ..base.clone() }
        });
        Ok(pieces.collect())
    }

    pub fn extract(&mut self, maps: &BTreeMap<String, Live>) -> Result<()> {
        let files = self.imports.assets.changes(self.assets_cursor)?;
        self.assets_cursor = files.cursor;
        let is_stale = self.materials.forget(|(path, _), _| files.paths.contains(path));
        for (gone, _) in self.shown.extract_if(|id, _| is_stale || !maps.contains_key(id)) {
            self.stage.show(&gone, Vec::new());
        }
        for (id, live) in maps {
            if self.shown.get(id) != Some(&live.edition) {
                self.shown.insert(id.clone(), live.edition);
                let pieces = self.pieces(&live.map)?;
                self.stage.show(id, pieces);
                self.materials.sweep();
            }
        }
        self.stage.extract()
    }
}
