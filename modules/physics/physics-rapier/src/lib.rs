//! The physics backend on Rapier.
//!
//! The step runs on a pool of `host.threads()` threads, and gives the same motion on any number of them.

mod contacts;
mod ground;
mod joints;
mod loads;
mod queries;
mod shapes;
mod simulation;

use mortise_backend_kit::{ShapeCache, bad_setting, not_begun};
use mortise_sdk::api::physics_backend::{self, Refusal};
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::backend::Body;
use mortise_sdk::{Result, Sink, items};
use rapier3d::prelude::{Pose, Rotation, SharedShape, Vector};
use serde::Deserialize;

use crate::shapes::Shape;
use crate::simulation::Simulation;

mortise_sdk::module!(Rapier);

const NAME: &str = "mortise/physics-rapier";

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    /// How many smaller steps the solver makes of each.
    substeps: u8,
    /// How many times it goes over the constraints in each of those.
    iterations: u8,
}

impl Default for Settings {
    fn default() -> Self {
        Self { substeps: 4, iterations: 1 }
    }
}

struct Rapier {
    imports: Imports,
    settings: Settings,
    cache: ShapeCache,
    simulation: Option<Simulation>,
}

impl Rapier {
    fn new(imports: Imports) -> Result<Self> {
        let settings: Settings = mortise_sdk::settings(imports.host)?;
        if let Some((key, _)) =
            [("substeps", settings.substeps), ("iterations", settings.iterations)].iter().find(|it| it.1 == 0)
        {
            return Err(bad_setting(NAME, key, "from 1 to 255"));
        }
        let format = format!("rapier-{}-{}", env!("CARGO_PKG_VERSION"), rapier3d::VERSION);
        Ok(Self {
            cache: ShapeCache::new(imports.monitor.home_folder()?, &format),
            imports,
            settings,
            simulation: None,
        })
    }

    fn simulation(&mut self) -> Result<&mut Simulation> {
        self.simulation.as_mut().ok_or_else(not_begun)
    }

    fn keep(&mut self, shape: impl Into<Shape>) -> Result<u64> {
        self.simulation()?.shapes.insert(shape.into())
    }
}

/// Rapier is free to use another version of glam than the SDK, so values cross as arrays.
#[inline]
fn vector(value: Vec3) -> Vector {
    Vector::from_array(value.to_array())
}

#[inline]
fn vec3(value: Vector) -> Vec3 {
    Vec3::from_array(value.to_array())
}

#[inline]
fn pose(position: Vec3, rotation: [f32; 4]) -> Pose {
    Pose::from_parts(vector(position), Rotation::from_array(rotation))
}

impl physics_backend::Provider for Rapier {
    fn begin(&mut self, gravity: Vec3, layers: Vec<u32>) -> Result<()> {
        self.simulation = Some(Simulation::new(vector(gravity), layers, self.settings, self.imports.host)?);
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        self.simulation = None;
        Ok(())
    }

    fn create_box(&mut self, size: Vec3) -> Result<u64> {
        self.keep(SharedShape::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0))
    }

    fn create_sphere(&mut self, radius: f32) -> Result<u64> {
        self.keep(SharedShape::ball(radius))
    }

    fn create_capsule(&mut self, radius: f32, length: f32) -> Result<u64> {
        self.keep(SharedShape::capsule_y(length / 2.0, radius))
    }

    fn create_cylinder(&mut self, radius: f32, height: f32) -> Result<u64> {
        self.keep(SharedShape::cylinder(height / 2.0, radius))
    }

    fn create_convex_hull(&mut self, points: &[u8]) -> Result<u64> {
        self.keep(shapes::convex_hull(&self.cache, points)?)
    }

    fn create_mesh(&mut self, points: &[u8], triangles: &[u8]) -> Result<u64> {
        self.keep(shapes::mesh(&self.cache, points, triangles)?)
    }

    fn create_heightfield(&mut self, columns: u32, rows: u32, scale: Vec3, heights: &[u8]) -> Result<u64> {
        self.keep(shapes::heightfield(columns as usize, rows as usize, vector(scale), items(heights)?)?)
    }

    fn destroy_shape(&mut self, shape: u64) -> Result<()> {
        self.simulation()?.shapes.remove(shape).map(drop)
    }

    fn add_bodies(&mut self, bodies: &[u8], parts: &[u8]) -> Result<Vec<Refusal>> {
        let simulation = self.simulation()?;
        Body::with_parts(items(bodies)?, items(parts)?)
            .try_for_each(|(body, parts)| simulation.add_body(body, parts))?;
        Ok(Vec::new())
    }

    fn remove_body(&mut self, body: u32) -> Result<()> {
        self.simulation()?.remove_body(body)
    }

    fn step(&mut self, seconds: f32, changes: &[u8], motions: &mut Sink<'_>) -> Result<f64> {
        self.simulation()?.step(seconds, items(changes)?, motions)
    }
}
