//! From a collider or ground, at an entity's scale, to a checked shape that a backend can make.

use std::cell::Cell;
use std::collections::HashMap;
use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::rc::{Rc, Weak};

use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::math::Bounds;
use mortise_sdk::api::physics_backend::PhysicsBackend;
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::backend::Capability;
use mortise_sdk::{Error, Optional, Result};

use crate::records::{ColliderRecord, Form};
use crate::surfaces::{Ground, Heightfield, Triangles};

/// The extents in metres that a shape may have once it is scaled.
pub const EXTENTS: std::ops::RangeInclusive<f32> = 1e-4..=1e6;
/// Extents that differ by less than this share are equal enough for an exact sphere, capsule or cylinder.
const ROUNDNESS: f32 = 1e-3;

/// A checked shape, with the scale worked into it.
pub enum Geometry {
    Box(Vec3),
    Sphere { radius: f32 },
    Capsule { radius: f32, length: f32 },
    Cylinder { radius: f32, height: f32 },
    Hull(Triangles),
    Mesh(Triangles),
    Heightfield { ground: Rc<Heightfield>, scale: Vec3 },
}

pub struct Shape {
    pub geometry: Geometry,
    /// The backend's, while it has the shape; else 0.
    pub handle: Cell<u64>,
}

impl From<Geometry> for Rc<Shape> {
    fn from(geometry: Geometry) -> Self {
        Self::new(Shape { geometry, handle: Cell::new(0) })
    }
}

/// The shapes in use, so that colliders which are alike share one.
pub struct Shapes {
    assets: Optional<Assets>,
    models: HashMap<String, Result<Rc<Triangles>>>,
    shapes: HashMap<(Form, [u32; 3], Option<String>), Weak<Shape>>,
    /// How many entries `shapes` may have before those that are out of use are dropped.
    room: usize,
}

impl Shapes {
    pub fn new(assets: Optional<Assets>) -> Self {
        Self { assets, models: HashMap::new(), shapes: HashMap::new(), room: 256 }
    }

    pub fn of_collider(&mut self, collider: &ColliderRecord, scale: Vec3) -> Result<Rc<Shape>> {
        let size = collider.size * scale;
        if !size.abs().to_array().iter().all(|extent| EXTENTS.contains(extent)) {
            let message = format!("its collider's `size` of {} times its `scale` of {scale} is {size}", collider.size);
            return Err(Error::invalid(message).with_hint(extents_hint()));
        }
        let source = collider.source.as_ref().filter(|_| collider.shape.is_from_model());
        let key = (collider.shape, size.to_array().map(f32::to_bits), source.cloned());
        if let Some(shape) = self.shapes.get(&key).and_then(Weak::upgrade) {
            return Ok(shape);
        }
        let shape = Rc::<Shape>::from(self.geometry(collider.shape, size, source)?);
        if self.shapes.len() >= self.room {
            self.shapes.retain(|_, shape| shape.strong_count() > 0);
            self.room = self.room.max(2 * self.shapes.len());
        }
        self.shapes.insert(key, Rc::downgrade(&shape));
        Ok(shape)
    }

    /// A round shape that is stretched out of round becomes a convex hull. A negative part of `signed` mirrors.
    fn geometry(&mut self, form: Form, signed: Vec3, source: Option<&String>) -> Result<Geometry> {
        let size = signed.abs();
        let equal = |one: f32, other: f32| (one - other).abs() <= ROUNDNESS * one;
        let (round, radius) = (equal(size.x, size.z), size.x / 2.0);
        Ok(match form {
            Form::Box => Geometry::Box(size),
            Form::Sphere | Form::Capsule if round && equal(size.x, size.y) => Geometry::Sphere { radius },
            Form::Capsule if round && size.y > size.x => Geometry::Capsule { radius, length: size.y - size.x },
            Form::Cylinder if round => Geometry::Cylinder { radius, height: size.y },
            Form::Sphere => hull(&rounded(size, size.y / 2.0))?,
            Form::Capsule => hull(&rounded(size, size.y.min(size.x.max(size.z)) / 2.0))?,
            Form::Cylinder => hull(&rounded(size, 0.0))?,
            Form::Wedge => hull(&wedge(signed))?,
            Form::Hull => hull(&self.model(source)?.scaled(signed).points)?,
            Form::Mesh => mesh(&*self.model(source)?, signed)?,
        })
    }

    fn model(&mut self, source: Option<&String>) -> Result<Rc<Triangles>> {
        let Some(path) = source.filter(|path| !path.is_empty()) else {
            return Err(Error::invalid("its collider's `shape` comes from a model, but it has no `source`")
                .with_hint("choose a file, or give the entity a model"));
        };
        let load = || Triangles::of_model(*self.assets, path).map(Rc::new);
        let model = self.models.entry(path.clone()).or_insert_with(load).clone();
        model.map_err(|error| error.within("its collider's `source`"))
    }
}

impl Geometry {
    pub fn of_ground(ground: &Ground, scale: Vec3) -> Result<Self> {
        let (scaled, extents) = match ground {
            Ground::Heights(field) => {
                let cell = scale * Vec3::new(field.cell_size, 1.0, field.cell_size);
                (cell, cell)
            }
            Ground::Mesh(_) => (scale, scale.abs()),
        };
        if !extents.to_array().iter().all(|extent| EXTENTS.contains(extent)) {
            return Err(Error::invalid(format!("its `scale` of {scale} makes a unit of its ground {scaled}"))
                .with_hint(extents_hint()));
        }
        match ground {
            Ground::Heights(field) => Ok(Self::Heightfield { ground: Rc::clone(field), scale: scaled }),
            Ground::Mesh(triangles) => mesh(triangles, scaled),
        }
    }

    /// In cubic metres; none for a surface, which has no inside.
    pub fn volume(&self) -> Option<f32> {
        match *self {
            Self::Box(size) => Some(size.element_product()),
            Self::Sphere { radius } => Some(4.0 / 3.0 * PI * radius.powi(3)),
            Self::Capsule { radius, length } => Some(PI * radius * radius * (length + 4.0 / 3.0 * radius)),
            Self::Cylinder { radius, height } => Some(PI * radius * radius * height),
            Self::Hull(ref hull) => Some(enclosed(hull)),
            Self::Mesh(_) | Self::Heightfield { .. } => None,
        }
    }

    /// What a backend must be able to do to make it.
    pub fn need(&self) -> Option<Capability> {
        match self {
            Self::Mesh(_) => Some(Capability::Meshes),
            Self::Heightfield { .. } => Some(Capability::Heightfields),
            _ => None,
        }
    }

    pub fn create(&self, backend: PhysicsBackend) -> Result<u64> {
        match *self {
            Self::Box(size) => backend.create_box(size),
            Self::Sphere { radius } => backend.create_sphere(radius),
            Self::Capsule { radius, length } => backend.create_capsule(radius, length),
            Self::Cylinder { radius, height } => backend.create_cylinder(radius, height),
            Self::Hull(ref hull) => backend.create_convex_hull(&hull.points),
            Self::Mesh(ref mesh) => backend.create_mesh(&mesh.points, &mesh.indices),
            Self::Heightfield { ref ground, scale } => {
                backend.create_heightfield(ground.columns, ground.rows, scale, &ground.heights)
            }
        }
    }
}

pub fn extents_hint() -> String {
    format!("keep each part from {} to {} metres", EXTENTS.start(), EXTENTS.end())
}

fn mesh(triangles: &Triangles, scale: Vec3) -> Result<Geometry> {
    let Triangles { points, indices } = triangles.scaled(scale);
    Triangles::new(points, indices).map(Geometry::Mesh).map_err(|error| error.within("its mesh at its `scale`"))
}

fn hull(points: &[Vec3]) -> Result<Geometry> {
    let size = Bounds::around(points.iter().copied()).map_or(Vec3::ZERO, Bounds::size);
    let given: Vec<_> = points.iter().map(|point| point.to_array().into()).collect();
    let is_sized = points.len() >= 4 && size.to_array().iter().all(|extent| EXTENTS.contains(extent));
    let found = is_sized.then(|| parry3d::transformation::try_convex_hull(&given).ok()).flatten();
    let found = found.map(|(points, indices)| Triangles {
        points: points.iter().map(|point| point.to_array().into()).collect(),
        indices,
    });
    // A flat hull that is tilted has a box of some size, and next to no volume in it.
    let solid = found.filter(|hull| !hull.points.is_empty() && enclosed(hull) > 1e-4 * size.element_product());
    solid.map(Geometry::Hull).ok_or_else(|| {
        Error::invalid(format!("its collider's `shape` is a hull that encloses nothing, within {size} m"))
            .with_hint("use a model that is not flat, or a thin box")
    })
}

fn enclosed(hull: &Triangles) -> f32 {
    let apex = hull.points[0];
    hull.corners().map(|[a, b, c]| (a - apex).cross(b - apex).dot(c - apex)).sum::<f32>().abs() / 6.0
}

/// The slope rises towards -Z.
fn wedge(size: Vec3) -> Vec<Vec3> {
    let side = |x| [(-0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)].map(|(y, z)| Vec3::new(x, y, z) * size);
    [side(-0.5), side(0.5)].concat()
}

/// Points on an upright elliptical cylinder whose ends are domes `dome` metres high.
fn rounded(size: Vec3, dome: f32) -> Vec<Vec3> {
    const SIDES: u8 = 24;
    const RINGS: u8 = 5;
    let half = size / 2.0;
    let mut upper = Vec::new();
    for ring in 0..if dome > 0.0 { RINGS } else { 1 } {
        let (rise, width) = (FRAC_PI_2 * f32::from(ring) / f32::from(RINGS)).sin_cos();
        upper.extend((0..SIDES).map(|side| {
            let (z, x) = (TAU * f32::from(side) / f32::from(SIDES)).sin_cos();
            Vec3::new(x * width * half.x, half.y - dome + rise * dome, z * width * half.z)
        }));
    }
    upper.extend((dome > 0.0).then_some(Vec3::Y * half.y));
    let lower = upper.iter().filter(|point| point.y > 0.0).map(|point| point.with_y(-point.y));
    upper.iter().copied().chain(lower).collect()
}
