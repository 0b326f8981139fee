//! A small physics backend. A dynamic body collides as a ball that does not turn, and only with
//! bodies that are not dynamic. Those collide as boxes, or as ground.

mod body;
mod shape;

use std::collections::BTreeMap;

use mortise_sdk::api::physics_backend::{self, Refusal};
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::backend::{self, Change, Motion};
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
    fn begin(&mut self, gravity: Vec3, _layers: Vec<u32>) -> Result<()> {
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

    fn create_mesh(&mut self, _points: &[u8], _triangles: &[u8]) -> Result<u64> {
        Err(Error::unsupported("this backend has no meshes"))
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

    fn add_bodies(&mut self, bodies: &[u8], parts: &[u8]) -> Result<Vec<Refusal>> {
        let simulation = self.simulation()?;
        for (row, parts) in backend::Body::with_parts(items(bodies)?, items(parts)?) {
            let mut body = Body {
                row: *row,
                parts: Vec::new(),
            };
            for part in parts {
                let shape = simulation.shapes.get(part.shape)?;
                body.parts.push((shape.clone(), *part));
            }
            simulation.bodies.insert(row.number, body);
        }
        Ok(Vec::new())
    }

    fn remove_body(&mut self, body: u32) -> Result<()> {
        self.simulation()?.bodies.remove(&body);
        Ok(())
    }

    fn step(&mut self, seconds: f32, changes: &[u8], motions: &mut Sink<'_>) -> Result<f64> {
        for change in items::<Change>(changes)? {
            let row = &mut self.body(change.body)?.row;
            // The other kinds come only to a backend that declares `forces`.
            match change.kind {
                Change::POSE => (row.position, row.rotation) = (change.first, change.second),
                _ => row.velocity.linear = change.first,
            }
        }
        let Simulation {
            gravity, bodies, ..
        } = self.simulation()?;
        let (dynamic, obstacles): (Vec<_>, Vec<_>) = bodies
            .values_mut()
            .partition(|body| body.row.kind == backend::Body::DYNAMIC);
        for body in dynamic {
            body.advance(seconds, *gravity, &obstacles);
            motions.extend(&[Motion {
                body: body.row.number,
                position: body.row.position,
                rotation: body.row.rotation,
                velocity: body.row.velocity,
            }])?;
        }
        // The time taken is not measured: a component has no clock.
        Ok(0.0)
    }
}
