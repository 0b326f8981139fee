//! A small physics backend. A dynamic body collides as a ball that does not turn, and only with
//! bodies that are not dynamic. Those collide as boxes, or as ground.

mod body;
mod shape;

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use mortise_sdk::api::physics_backend::{self, BodyKind, BodyVelocity, Surface};
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::{Error, Handles, Result, Sink, items};

use crate::body::Body;
use crate::shape::Shape;

mortise_sdk::module!(Backend);

struct Backend {
    epoch: u32,
    simulation: Option<Simulation>,
}

struct Simulation {
    gravity: Vec3,
    shapes: Handles<Shape>,
    /// Ordered, so that the same calls always give the same poses.
    bodies: BTreeMap<u32, Body>,
}

/// A pose as the buffers of `step` hold it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Pose {
    body: u32,
    position: Vec3,
    rotation: [f32; 4],
}

impl Backend {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self {
            epoch: imports.host.epoch()?,
            simulation: None,
        })
    }

    fn simulation(&mut self) -> Result<&mut Simulation> {
        self.simulation
            .as_mut()
            .ok_or_else(|| Error::unavailable("no simulation has begun"))
    }

    fn body(&mut self, number: u32) -> Result<&mut Body> {
        let found = self.simulation()?.bodies.get_mut(&number);
        found.ok_or_else(|| Error::not_found(format!("there is no body {number}")))
    }
}

impl physics_backend::Provider for Backend {
    fn begin(&mut self, gravity: Vec3) -> Result<()> {
        let shapes = Handles::new(self.epoch, "shape");
        self.simulation = Some(Simulation {
            gravity,
            shapes,
            bodies: BTreeMap::new(),
        });
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        self.simulation = None;
        Ok(())
    }

    fn create_box(&mut self, size: Vec3) -> Result<u64> {
        self.simulation()?.shapes.insert(Shape::Box(size / 2.0))
    }

    fn create_sphere(&mut self, radius: f32) -> Result<u64> {
        self.create_cylinder(radius, 2.0 * radius)
    }

    fn create_capsule(&mut self, radius: f32, length: f32) -> Result<u64> {
        self.create_cylinder(radius, length + 2.0 * radius)
    }

    fn create_cylinder(&mut self, radius: f32, height: f32) -> Result<u64> {
        self.create_box(Vec3::new(2.0 * radius, height, 2.0 * radius))
    }

    fn create_convex_hull(&mut self, points: &[u8]) -> Result<u64> {
        let reaches = items::<Vec3>(points)?.iter().map(|point| point.abs());
        self.create_box(2.0 * reaches.fold(Vec3::ZERO, Vec3::max))
    }

    fn create_heightfield(
        &mut self,
        columns: u32,
        rows: u32,
        scale: Vec3,
        heights: &[u8],
    ) -> Result<u64> {
        let (columns, rows, heights) = (columns as usize, rows as usize, items::<f32>(heights)?);
        if columns.min(rows) < 2 || columns.checked_mul(rows) != Some(heights.len()) {
            return Err(Error::invalid(
                "the heights do not fill a grid of 2 x 2 or more",
            ));
        }
        let ground = Shape::Ground {
            columns,
            scale,
            heights: heights.into(),
        };
        self.simulation()?.shapes.insert(ground)
    }

    fn destroy_shape(&mut self, shape: u64) -> Result<()> {
        self.simulation()?.shapes.remove(shape).map(drop)
    }

    fn add_body(
        &mut self,
        body: u32,
        kind: BodyKind,
        position: Vec3,
        rotation: Quat,
    ) -> Result<()> {
        let added = Body {
            kind,
            position,
            rotation,
            velocity: Vec3::ZERO,
            damping: 0.0,
            gravity_scale: 1.0,
            parts: Vec::new(),
        };
        self.simulation()?.bodies.insert(body, added);
        Ok(())
    }

    fn remove_body(&mut self, body: u32) -> Result<()> {
        self.simulation()?.bodies.remove(&body);
        Ok(())
    }

    fn attach(
        &mut self,
        body: u32,
        shape: u64,
        offset: Vec3,
        surface: Surface,
        _mass: f32,
    ) -> Result<()> {
        let shape = self.simulation()?.shapes.get(shape)?.clone();
        self.body(body)?.parts.push((shape, offset, surface));
        Ok(())
    }

    fn velocity(&mut self, body: u32) -> Result<BodyVelocity> {
        Ok(BodyVelocity {
            linear: self.body(body)?.velocity,
            angular: Vec3::ZERO,
        })
    }

    fn set_velocity(&mut self, body: u32, velocity: BodyVelocity) -> Result<()> {
        self.body(body)?.velocity = velocity.linear;
        Ok(())
    }

    fn set_damping(&mut self, body: u32, linear: f32, _angular: f32) -> Result<()> {
        self.body(body)?.damping = linear;
        Ok(())
    }

    fn set_gravity_scale(&mut self, body: u32, scale: f32) -> Result<()> {
        self.body(body)?.gravity_scale = scale;
        Ok(())
    }

    fn step(&mut self, seconds: f32, moves: &[u8], moved: &mut Sink<'_>) -> Result<f64> {
        for pose in items::<Pose>(moves)? {
            let body = self.body(pose.body)?;
            (body.position, body.rotation) = (pose.position, Quat::from_array(pose.rotation));
        }
        let Simulation {
            gravity, bodies, ..
        } = self.simulation()?;
        let (mut dynamic, mut obstacles) = (Vec::new(), Vec::new());
        for (&number, body) in bodies {
            match body.kind {
                BodyKind::Dynamic => dynamic.push((number, body)),
                BodyKind::Fixed | BodyKind::Kinematic => obstacles.push(body),
            }
        }
        for (number, body) in dynamic {
            body.advance(seconds, *gravity, &obstacles);
            moved.extend(&[Pose {
                body: number,
                position: body.position,
                rotation: body.rotation.to_array(),
            }])?;
        }
        // The time taken is not measured: a component has no clock.
        Ok(0.0)
    }
}
