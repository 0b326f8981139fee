//! Draws the document's sprites. Those that share a picture are drawn together.

mod records;

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use mortise_drawing::{
    Attached, Cache, Finish, FinishKey, Geometry, Piece, Resource, Stage, Texture, Usage, with_record,
};
use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::{Follower, Result, log};

use crate::records::{Flipbook, Sprite};

mortise_sdk::module!(Sprites);

struct Sprites {
    imports: Imports,
    show: Attached<Show>,
}

/// What the renderer has been told.
struct Show {
    renderer: Renderer,
    document: Document,
    assets: Assets,
    assets_cursor: u64,
    follower: Follower,
    stage: Stage,
    square: Cache<(), Resource>,
    /// By path; none for a file that cannot be loaded.
    textures: Cache<String, Option<Rc<Texture>>>,
    materials: Cache<FinishKey, Resource>,
    /// Each sprite's entry of `textures`.
    pictures: HashMap<String, Rc<Option<Rc<Texture>>>>,
    /// With the cells that each may show, and the game time when it began.
    flipbooks: HashMap<String, (Flipbook, Range<u32>, f64)>,
}

impl Sprites {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, show: Attached::default() })
    }
}

impl hook::Provider for Sprites {
    fn run(&mut self, name: &str, time: Time) -> Result<()> {
        let Some(renderer) = self.imports.renderer.get() else { return Ok(()) };
        match name {
            "sprites-sync" => self.show.attach(renderer, || Ok(Show::new(renderer, &self.imports)))?.sync(&time),
            _ => self.show.get().map_or(Ok(()), |show| show.extract(&time)),
        }
    }
}

impl Show {
    fn new(renderer: Renderer, &Imports { document, assets, world, .. }: &Imports) -> Self {
        let (assets_cursor, follower, square, textures, materials, pictures, flipbooks) = Default::default();
        let stage = Stage::new(renderer, world);
        Self {
            renderer,
            document,
            assets,
            assets_cursor,
            follower,
            stage,
            square,
            textures,
            materials,
            pictures,
            flipbooks,
        }
    }

    fn sync(&mut self, time: &Time) -> Result<()> {
        let (mut dirty, files) = (
            self.follower.poll(self.document, time, &["sprite", "flipbook"])?,
            self.assets.changes(self.assets_cursor)?,
        );
        self.assets_cursor = files.cursor;
        if self.textures.forget(|path, _| files.paths.contains(path)) {
            dirty.ids.extend(self.pictures.keys().cloned());
        }
        if dirty.reset {
            self.stage.clear();
            self.pictures.clear();
            self.flipbooks.clear();
        }
        for id in &dirty.ids {
            self.pictures.remove(id);
            self.flipbooks.remove(id);
            let piece = with_record(self.document, id, "sprite", |sprite| self.piece(id, &sprite, time));
            self.stage.show(id, Vec::from_iter(piece));
        }
        if dirty.reset || !dirty.ids.is_empty() {
            self.square.sweep();
            self.textures.sweep();
            self.materials.sweep();
        }
        Ok(())
    }

    fn piece(&mut self, id: &str, sprite: &Sprite, time: &Time) -> Result<Piece> {
        let (renderer, cells) = (self.renderer, sprite.cells()?);
        let picture = self.textures.get(sprite.texture.clone(), |path| {
            let loaded = (!path.is_empty()).then(|| Texture::load(self.assets, renderer, path, Usage::Color));
            let warn = |error: &_| log::warn!("the sprite `{path}` is shown as a square: {error}");
            Ok(loaded.and_then(|loaded| loaded.inspect_err(warn).ok()).map(Rc::new))
        })?;
        let mut finish = Finish::of_sheet([sprite.columns, sprite.rows], sprite.pixelated);
        finish.values.unlit = !sprite.lit;
        finish.textures[0].clone_from(&picture);
        let piece = Piece {
            is_hidden: false,
            mesh: self.square.get((), |()| Geometry::square().upload(renderer))?,
            material: self.materials.get(finish.key(), |_| finish.upload(renderer))?,
            local: sprite.matrix(picture.as_deref().map(|texture| texture.size)),
            tint: Color::from(sprite.color).to_linear(),
            cell: cells.start,
            layer: sprite.layer,
        };
        self.pictures.insert(id.to_owned(), picture);
        self.flipbooks.extend(with_record(self.document, id, "flipbook", |flipbook| {
            Ok((id.to_owned(), (flipbook, cells, time.elapsed)))
        }));
        Ok(piece)
    }

    fn extract(&mut self, time: &Time) -> Result<()> {
        for (id, (flipbook, cells, began)) in self.flipbooks.iter().filter(|_| time.playing) {
            self.stage.adjust(id, 0, |piece| piece.cell = flipbook.cell(cells, time.elapsed - began));
        }
        self.stage.extract()
    }
}
