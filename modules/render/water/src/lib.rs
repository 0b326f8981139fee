//! Draws the document's `water` boxes and `river` ribbons. Water does nothing to bodies.

mod river;

use std::rc::Rc;

use mortise_drawing::{Attached, Cache, Geometry, Piece, Resource, Stage, report};
use mortise_sdk::api::document::Document;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::{AlphaMode, Renderer};
use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::glam::{Affine3A, Quat, Vec3};
use mortise_sdk::{Follower, Result, bytemuck};
use serde::Deserialize;

use crate::river::River;

mortise_sdk::module!(Water);

const ROUGHNESS: f32 = 0.09;
/// The height of a river's waves, in metres.
const RIVER_WAVES: f32 = 0.05;

struct Water {
    imports: Imports,
    show: Attached<Show>,
}

/// The `water` record.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Pool {
    size: Vec3,
    surface_height: f32,
    color: [f32; 4],
    wave_amplitude: f32,
    wave_speed: f32,
}

/// What the renderer has been told. Numbers in keys are `f32` bits.
struct Show {
    renderer: Renderer,
    document: Document,
    follower: Follower,
    stage: Stage,
    cube: Cache<(), Resource>,
    /// By their vertices.
    ribbons: Cache<Vec<u32>, Resource>,
    /// By wave height, wave speed and whether both sides are drawn.
    materials: Cache<(u32, u32, bool), Resource>,
}

impl Water {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, show: Attached::default() })
    }
}

impl hook::Provider for Water {
    fn run(&mut self, name: &str, time: Time) -> Result<()> {
        let Some(renderer) = self.imports.renderer.get() else { return Ok(()) };
        match name {
            "water-sync" => self.show.attach(renderer, || Ok(Show::new(renderer, &self.imports)))?.sync(&time),
            _ => self.show.get().map_or(Ok(()), |show| show.stage.extract(&time).map(drop)),
        }
    }
}

impl Show {
    fn new(renderer: Renderer, imports: &Imports) -> Self {
        let (follower, cube, ribbons, materials) = Default::default();
        let stage = Stage::new(renderer, imports.world);
        Self { renderer, document: imports.document, follower, stage, cube, ribbons, materials }
    }

    fn sync(&mut self, time: &Time) -> Result<()> {
        let dirty = self.follower.poll(self.document, time, &["water", "river"])?;
        if dirty.reset {
            self.stage.clear();
        }
        for id in &dirty.ids {
            let pieces =
                [("water", self.pool(id)), ("river", self.river(id))].into_iter().filter_map(|(component, piece)| {
                    piece.inspect_err(|error| report(self.document, id, component, error)).ok().flatten()
                });
            self.stage.show(id, pieces.collect());
        }
        if dirty.reset || !dirty.ids.is_empty() {
            self.cube.sweep();
            self.ribbons.sweep();
            self.materials.sweep();
        }
        Ok(())
    }

    fn pool(&mut self, id: &str) -> Result<Option<Piece>> {
        let Some(pool) = self.document.get::<Pool>(id, "water")? else { return Ok(None) };
        // A box of no height would have no normals to tell its top by.
        let size = pool.size.abs().max(Vec3::splat(1e-3));
        let center = Vec3::Y * (pool.surface_height - size.y / 2.0);
        Ok(Some(Piece {
            mesh: self.cube.get((), |()| Geometry::cube().upload(self.renderer))?,
            material: self.material(pool.wave_amplitude, pool.wave_speed, false)?,
            local: Affine3A::from_scale_rotation_translation(size, Quat::IDENTITY, center),
            tint: Color::from(pool.color).to_linear(),
        }))
    }

    fn river(&mut self, id: &str) -> Result<Option<Piece>> {
        let Some(river) = self.document.get::<River>(id, "river")? else { return Ok(None) };
        let ribbon = river.ribbon()?;
        let mesh =
            self.ribbons.get(bytemuck::cast_slice(&ribbon.vertices).to_vec(), |_| ribbon.upload(self.renderer))?;
        let material = self.material(RIVER_WAVES, river.flow_speed, true)?;
        Ok(Some(Piece { tint: Color::from(river.color).to_linear(), ..Piece::new(mesh, material) }))
    }

    fn material(&mut self, height: f32, speed: f32, two_sided: bool) -> Result<Rc<Resource>> {
        let renderer = self.renderer;
        self.materials.get((height.to_bits(), speed.to_bits(), two_sided), |_| {
            let material = Resource::new(renderer, renderer.create_material(Color::WHITE, ROUGHNESS, 0.0)?);
            renderer.set_material_alpha(material.handle(), AlphaMode::Blend, 0.0)?;
            renderer.set_material_two_sided(material.handle(), two_sided)?;
            renderer.set_material_ripples(material.handle(), height, speed)?;
            Ok(material)
        })
    }
}
