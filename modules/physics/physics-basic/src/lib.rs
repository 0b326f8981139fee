//! The least that a physics backend can be: bodies fly and turn, and never meet.
//!
//! It declares one capability, `forces`, so it is never given a mesh, a lock or a sleeping body.
//! docs/physics-backends.md walks through it.

mod body;

use std::collections::BTreeMap;

use mortise_sdk::api::physics_backend::{self, Refusal};
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::backend::{Body, Change};
use mortise_sdk::{Error, Handles, Result, Sink, items};

use crate::body::Flying;

mortise_sdk::module!(Basic);

struct Basic {
    epoch: u32,
    simulation: Option<Simulation>,
}

struct Simulation {
    gravity: Vec3,
    /// All that matters of a shape here is how hard it is to turn: its moments of inertia for 1 kg.
    shapes: Handles<Vec3>,
    /// The dynamic bodies alone, in order, so that the same calls give the same motions.
    bodies: BTreeMap<u32, Flying>,
}

impl Basic {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { epoch: imports.host.epoch()?, simulation: None })
    }

    fn simulation(&mut self) -> Result<&mut Simulation> {
        self.simulation.as_mut().ok_or_else(|| Error::unavailable("there is no simulation"))
    }
}

impl physics_backend::Provider for Basic {
    fn begin(&mut self, gravity: Vec3, _layers: Vec<u32>) -> Result<()> {
        self.simulation =
            Some(Simulation { gravity, shapes: Handles::new(self.epoch, "shape"), bodies: BTreeMap::new() });
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        self.simulation = None;
        Ok(())
    }

    fn create_box(&mut self, size: Vec3) -> Result<u64> {
        self.simulation()?.shapes.insert((size.length_squared() - size * size) / 12.0)
    }

    fn create_sphere(&mut self, radius: f32) -> Result<u64> {
        self.simulation()?.shapes.insert(Vec3::splat(0.4 * radius * radius))
    }

    fn create_capsule(&mut self, radius: f32, length: f32) -> Result<u64> {
        // The cylinder of the same volume.
        self.create_cylinder(radius, length + radius * 4.0 / 3.0)
    }

    fn create_cylinder(&mut self, radius: f32, height: f32) -> Result<u64> {
        let across = (3.0 * radius * radius + height * height) / 12.0;
        self.simulation()?.shapes.insert(Vec3::new(across, radius * radius / 2.0, across))
    }

    fn create_convex_hull(&mut self, points: &[u8]) -> Result<u64> {
        self.create_box(2.0 * items::<Vec3>(points)?.iter().fold(Vec3::ZERO, |most, point| most.max(point.abs())))
    }

    fn create_mesh(&mut self, _points: &[u8], _triangles: &[u8]) -> Result<u64> {
        Err(Error::unsupported("this backend has no meshes"))
    }

    fn create_heightfield(&mut self, _columns: u32, _rows: u32, _scale: Vec3, _heights: &[u8]) -> Result<u64> {
        Err(Error::unsupported("this backend has no heightfields"))
    }

    fn destroy_shape(&mut self, shape: u64) -> Result<()> {
        self.simulation()?.shapes.remove(shape).map(drop)
    }

    fn add_bodies(&mut self, bodies: &[u8], parts: &[u8]) -> Result<Vec<Refusal>> {
        let simulation = self.simulation()?;
        for (body, parts) in
            Body::with_parts(items(bodies)?, items(parts)?).filter(|(body, _)| body.kind == Body::DYNAMIC)
        {
            simulation.bodies.insert(body.number, Flying::new(body, parts, &simulation.shapes)?);
        }
        Ok(Vec::new())
    }

    fn remove_body(&mut self, body: u32) -> Result<()> {
        self.simulation()?.bodies.remove(&body);
        Ok(())
    }

    fn step(&mut self, seconds: f32, changes: &[u8], motions: &mut Sink<'_>) -> Result<f64> {
        let Simulation { gravity, bodies, .. } = self.simulation()?;
        for change in items::<Change>(changes)? {
            bodies.entry(change.body).and_modify(|body| body.apply(change));
        }
        // One write, since each crosses the sandbox's wall.
        motions.extend(&Vec::from_iter(bodies.values_mut().map(|body| body.advance(seconds, *gravity))))?;
        Ok(0.0)
    }
}
