//! The physics backend on Jolt, through oxijolt.
//!
//! The step runs on Jolt's own pool of threads, and gives the same motion on any number of them.

mod bodies;
mod contacts;
mod ground;
mod joints;
mod layers;
mod locks;
mod queries;
mod shapes;
mod simulation;

use mortise_backend_kit::{ShapeCache, not_begun};
use mortise_sdk::api::physics_backend::{self, Refusal};
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::backend::Body;
use mortise_sdk::{Error, ErrorKind, Result, Sink, items};
use oxijolt::{Quat, RVec3};
use serde::Deserialize;

use crate::shapes::Shape;
use crate::simulation::Simulation;

mortise_sdk::module!(Jolt);

const NAME: &str = "mortise/physics-jolt";

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    velocity_steps: u32,
    position_steps: u32,
    /// How many whole smaller steps it makes of each.
    collision_steps: u32,
    /// Jolt sizes its tables once.
    max_bodies: u32,
    max_contacts: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { velocity_steps: 10, position_steps: 2, collision_steps: 1, max_bodies: 1 << 17, max_contacts: 1 << 17 }
    }
}

struct Jolt {
    imports: Imports,
    settings: Settings,
    cache: ShapeCache,
    simulation: Option<Simulation>,
}

impl Jolt {
    fn new(imports: Imports) -> Result<Self> {
        // Jolt stamps its cooked bytes with its own build too, and declines any other's.
        let cache = ShapeCache::new(imports.monitor.home_folder()?, concat!("jolt-", env!("CARGO_PKG_VERSION")));
        Ok(Self { settings: mortise_sdk::settings(imports.host)?, imports, cache, simulation: None })
    }

    fn simulation(&mut self) -> Result<&mut Simulation> {
        self.simulation.as_mut().ok_or_else(not_begun)
    }

    fn keep(&mut self, shape: Result<Shape>) -> Result<u64> {
        self.simulation()?.shapes.insert(shape?.into())
    }
}

#[inline]
fn vector(Vec3 { x, y, z }: Vec3) -> oxijolt::Vec3 {
    oxijolt::Vec3::new(x, y, z)
}

#[inline]
fn point(Vec3 { x, y, z }: Vec3) -> RVec3 {
    RVec3::new(x, y, z)
}

#[inline]
fn turn([x, y, z, w]: [f32; 4]) -> Quat {
    Quat { x, y, z, w }
}

#[inline]
fn from_vector(oxijolt::Vec3 { x, y, z }: oxijolt::Vec3) -> Vec3 {
    Vec3::new(x, y, z)
}

#[inline]
fn from_point(RVec3 { x, y, z }: RVec3) -> Vec3 {
    Vec3::new(x, y, z)
}

#[inline]
fn from_turn(Quat { x, y, z, w }: Quat) -> [f32; 4] {
    [x, y, z, w]
}

/// Jolt would not take a value, which is the fault of one entity.
fn declined(error: impl std::fmt::Display) -> Error {
    Error::invalid(error).with_hint("keep within the limits of Jolt in docs/physics-backends.md")
}

impl physics_backend::Provider for Jolt {
    fn begin(&mut self, gravity: Vec3, layers: Vec<u32>) -> Result<()> {
        self.simulation = None;
        self.simulation = Some(Simulation::new(gravity, &layers, self.settings, self.imports.host)?);
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        self.simulation = None;
        Ok(())
    }

    fn create_box(&mut self, size: Vec3) -> Result<u64> {
        self.keep(Shape::cuboid(size))
    }

    fn create_sphere(&mut self, radius: f32) -> Result<u64> {
        self.keep(Shape::new(oxijolt::Shape::new_sphere(radius), radius))
    }

    fn create_capsule(&mut self, radius: f32, length: f32) -> Result<u64> {
        self.keep(Shape::new(oxijolt::Shape::new_capsule(length / 2.0, radius), length / 2.0 + radius))
    }

    fn create_cylinder(&mut self, radius: f32, height: f32) -> Result<u64> {
        self.keep(Shape::cylinder(radius, height))
    }

    fn create_convex_hull(&mut self, points: &[u8]) -> Result<u64> {
        self.keep(Shape::convex_hull(&self.cache, points))
    }

    fn create_mesh(&mut self, points: &[u8], triangles: &[u8]) -> Result<u64> {
        self.keep(Shape::mesh(&self.cache, points, triangles))
    }

    fn create_heightfield(&mut self, columns: u32, rows: u32, scale: Vec3, heights: &[u8]) -> Result<u64> {
        self.keep(Shape::heightfield(&self.cache, columns, rows, scale, heights))
    }

    fn destroy_shape(&mut self, shape: u64) -> Result<()> {
        self.simulation()?.shapes.remove(shape).map(drop)
    }

    fn add_bodies(&mut self, bodies: &[u8], parts: &[u8]) -> Result<Vec<Refusal>> {
        let (simulation, mut refusals) = (self.simulation()?, Vec::new());
        for (body, parts) in Body::with_parts(items(bodies)?, items(parts)?) {
            match simulation.add_body(body, parts) {
                Err(reason) if reason.kind == ErrorKind::Invalid => {
                    refusals.push(Refusal { body: body.number, reason })
                }
                other => other?,
            }
        }
        Ok(refusals)
    }

    fn remove_body(&mut self, body: u32) -> Result<()> {
        self.simulation()?.remove_body(body)
    }

    fn step(&mut self, seconds: f32, changes: &[u8], motions: &mut Sink<'_>) -> Result<f64> {
        self.simulation()?.step(seconds, items(changes)?, motions)
    }
}
