//! `mortise:physics-backend` on Rapier.
//!
//! The step runs on a pool of `host.threads()` threads, and gives the same poses on any number of them.

mod ground;
mod shapes;
mod simulation;

use mortise_sdk::api::host::Host;
use mortise_sdk::api::physics_backend::{self, BodyKind, BodyVelocity, Surface};
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::{Error, Result, Sink, items};
use rapier3d::prelude::{SharedShape, Vector};

use crate::shapes::Shape;
use crate::simulation::Simulation;

mortise_sdk::module!(Rapier);

struct Rapier {
    host: Host,
    simulation: Option<Simulation>,
}

impl Rapier {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { host: imports.host, simulation: None })
    }

    fn simulation(&mut self) -> Result<&mut Simulation> {
        self.simulation
            .as_mut()
            .ok_or_else(|| Error::unavailable("there is no simulation").with_hint("call `begin` first"))
    }

    fn keep(&mut self, shape: impl Into<Shape>) -> Result<u64> {
        self.simulation()?.shapes.insert(shape.into())
    }
}

/// Rapier is free to use another version of glam than the SDK.
fn vector(value: Vec3) -> Vector {
    Vector::from_array(value.to_array())
}

impl physics_backend::Provider for Rapier {
    fn begin(&mut self, gravity: Vec3) -> Result<()> {
        self.simulation = Some(Simulation::new(vector(gravity), self.host.threads()?, self.host.epoch()?)?);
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
        self.keep(shapes::convex_hull(items(points)?)?)
    }

    fn create_heightfield(&mut self, columns: u32, rows: u32, scale: Vec3, heights: &[u8]) -> Result<u64> {
        self.keep(shapes::heightfield(columns as usize, rows as usize, vector(scale), items(heights)?)?)
    }

    fn destroy_shape(&mut self, shape: u64) -> Result<()> {
        self.simulation()?.shapes.remove(shape).map(drop)
    }

    fn add_body(&mut self, body: u32, kind: BodyKind, position: Vec3, rotation: Quat) -> Result<()> {
        self.simulation()?.add_body(body, kind, position, rotation)
    }

    fn remove_body(&mut self, body: u32) -> Result<()> {
        self.simulation()?.remove_body(body)
    }

    fn attach(&mut self, body: u32, shape: u64, offset: Vec3, surface: Surface, mass: f32) -> Result<()> {
        self.simulation()?.attach(body, shape, vector(offset), surface, mass)
    }

    fn velocity(&mut self, body: u32) -> Result<BodyVelocity> {
        let body = self.simulation()?.body(body)?;
        Ok(BodyVelocity { linear: body.linvel().to_array().into(), angular: body.angvel().to_array().into() })
    }

    fn set_velocity(&mut self, body: u32, velocity: BodyVelocity) -> Result<()> {
        let body = self.simulation()?.body(body)?;
        body.set_linvel(vector(velocity.linear), true);
        body.set_angvel(vector(velocity.angular), true);
        Ok(())
    }

    fn set_damping(&mut self, body: u32, linear: f32, angular: f32) -> Result<()> {
        let body = self.simulation()?.body(body)?;
        body.set_linear_damping(linear);
        body.set_angular_damping(angular);
        Ok(())
    }

    fn set_gravity_scale(&mut self, body: u32, scale: f32) -> Result<()> {
        self.simulation()?.body(body)?.set_gravity_scale(scale, true);
        Ok(())
    }

    fn step(&mut self, seconds: f32, moves: &[u8], moved: &mut Sink<'_>) -> Result<f64> {
        self.simulation()?.step(seconds, items(moves)?, moved)
    }
}
