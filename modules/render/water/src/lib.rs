//! Draws the document's `water` boxes and `river` ribbons with a surface shader, and floats bodies on them.

mod buoyancy;
mod pool;
mod river;
mod waves;

use std::rc::Rc;

use mortise_drawing::{Attached, Cache, Finish, FinishKey, Piece, Resource, Stage, with_record};
use mortise_sdk::api::document::Document;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::assets::{Alpha, Material};
use mortise_sdk::glam::UVec2;
use mortise_sdk::{Follower, Result, bytemuck};

use crate::buoyancy::Buoyancy;
use crate::pool::Pool;
use crate::river::River;
use crate::waves::Waves;

mortise_sdk::module!(Water);

/// The most metres of water that a ray is taken to pass through in a river, which has no bed of its own.
const RIVER_THICKNESS: f32 = 3.0;

struct Water {
    imports: Imports,
    show: Attached<Show>,
    buoyancy: Buoyancy,
}

/// What the renderer has been told.
struct Show {
    renderer: Renderer,
    document: Document,
    follower: Follower,
    stage: Stage,
    shader: Rc<Resource>,
    /// By their cells.
    basins: Cache<UVec2, Resource>,
    /// By the bits of their vertices.
    ribbons: Cache<Vec<u32>, Resource>,
    materials: Cache<FinishKey, Resource>,
}

impl Water {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { buoyancy: Buoyancy::new(imports.document, imports.world), imports, show: Attached::default() })
    }
}

impl hook::Provider for Water {
    fn run(&mut self, name: &str, time: Time) -> Result<()> {
        match (name, self.imports.renderer.get()) {
            ("buoyancy", _) => self.imports.physics.get().map_or(Ok(()), |physics| self.buoyancy.tick(physics, &time)),
            ("water-sync", Some(renderer)) => {
                self.show.attach(renderer, || Show::new(renderer, &self.imports))?.sync(&time)
            }
            _ => self.show.get().map_or(Ok(()), |show| show.stage.extract()),
        }
    }
}

impl Show {
    fn new(renderer: Renderer, imports: &Imports) -> Result<Self> {
        let (follower, basins, ribbons, materials) = Default::default();
        let shader = Resource::new(renderer, renderer.create_surface("water.wgsl", include_str!("water.wgsl"))?).into();
        Ok(Self {
            renderer,
            document: imports.document,
            follower,
            stage: Stage::new(renderer, imports.world),
            shader,
            basins,
            ribbons,
            materials,
        })
    }

    fn sync(&mut self, time: &Time) -> Result<()> {
        let (dirty, document) = (self.follower.poll(self.document, time, &["water", "river"])?, self.document);
        if dirty.reset {
            self.stage.clear();
        }
        for id in &dirty.ids {
            let pieces = [
                with_record(document, id, "water", |pool| self.pool(&pool)),
                with_record(document, id, "river", |river| self.river(&river)),
            ];
            self.stage.show(id, pieces.into_iter().flatten().collect());
        }
        if dirty.reset || !dirty.ids.is_empty() {
            self.basins.sweep();
            self.ribbons.sweep();
            self.materials.sweep();
        }
        Ok(())
    }

    fn pool(&mut self, pool: &Pool) -> Result<Piece> {
        let mesh = self.basins.get(pool.cells(), |cells| pool::basin(*cells).upload(self.renderer))?;
        let material = self.material(pool.waves(), [0.0, pool.wave_speed, 2.0 * pool.size().y, 0.0], false)?;
        Ok(Piece { local: pool.matrix(), tint: Color::from(pool.color).to_linear(), ..Piece::new(mesh, material) })
    }

    fn river(&mut self, river: &River) -> Result<Piece> {
        let ribbon = river.ribbon()?;
        let mesh =
            self.ribbons.get(bytemuck::cast_slice(&ribbon.vertices).to_vec(), |_| ribbon.upload(self.renderer))?;
        let material = self.material(Waves::new(0.0, 1.0, 0.0), [river.flow_speed, 1.0, RIVER_THICKNESS, 1.0], true)?;
        Ok(Piece { tint: Color::from(river.color).to_linear(), ..Piece::new(mesh, material) })
    }

    /// water.wgsl explains the settings.
    fn material(&mut self, waves: Waves, settings: [f32; 4], two_sided: bool) -> Result<Rc<Resource>> {
        let finish = Finish {
            values: Material { alpha: Alpha::Blend, two_sided, ..Material::default() },
            shader: Some(Rc::clone(&self.shader)),
            parameters: [bytemuck::cast_slice(&waves.0), &settings[..]].concat(),
            ..Finish::default()
        };
        self.materials.get(finish.key(), |_| finish.upload(self.renderer))
    }
}
