//! From a collider or a heightfield, at an entity's scale, to a backend's shape.

use std::f32::consts::{FRAC_PI_2, TAU};

use mortise_sdk::api::physics_backend::PhysicsBackend;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::records::{ColliderRecord, LARGEST, Shape};

/// The extents in metres that a shape may have once it is scaled.
const EXTENTS: std::ops::RangeInclusive<f32> = 1e-4..=1e6;
/// Extents that differ by less than this share are equal enough for an exact sphere, capsule or cylinder.
const ROUNDNESS: f32 = 1e-3;

/// A checked shape, with the scale worked into it.
pub enum Geometry<'a> {
    Box(Vec3),
    Sphere { radius: f32 },
    Capsule { radius: f32, length: f32 },
    Cylinder { radius: f32, height: f32 },
    Hull(Vec<Vec3>),
    Heightfield { ground: &'a Heightfield, scale: Vec3 },
}

impl Geometry<'_> {
    /// A round shape that is stretched out of round becomes a convex hull.
    pub fn of_collider(collider: &ColliderRecord, scale: Vec3) -> Result<Self> {
        let size = (collider.size * scale).abs();
        if !size.to_array().iter().all(|extent| EXTENTS.contains(extent)) {
            let message = format!("its collider's `size` of {} times its `scale` of {scale} is {size}", collider.size);
            return Err(Error::invalid(message).with_hint(extents_hint()));
        }
        let equal = |one: f32, other: f32| (one - other).abs() <= ROUNDNESS * one;
        let (round, radius) = (equal(size.x, size.z), size.x / 2.0);
        Ok(match collider.shape {
            Shape::Box => Self::Box(size),
            Shape::Sphere | Shape::Capsule if round && equal(size.x, size.y) => Self::Sphere { radius },
            Shape::Capsule if round && size.y > size.x => Self::Capsule { radius, length: size.y - size.x },
            Shape::Cylinder if round => Self::Cylinder { radius, height: size.y },
            Shape::Sphere => Self::Hull(rounded(size, size.y / 2.0)),
            Shape::Capsule => Self::Hull(rounded(size, size.y.min(size.x.max(size.z)) / 2.0)),
            Shape::Cylinder => Self::Hull(rounded(size, 0.0)),
            Shape::Wedge => Self::Hull(wedge(collider.size * scale)),
        })
    }

    pub fn create(&self, backend: PhysicsBackend) -> Result<u64> {
        match *self {
            Self::Box(size) => backend.create_box(size),
            Self::Sphere { radius } => backend.create_sphere(radius),
            Self::Capsule { radius, length } => backend.create_capsule(radius, length),
            Self::Cylinder { radius, height } => backend.create_cylinder(radius, height),
            Self::Hull(ref points) => backend.create_convex_hull(points),
            Self::Heightfield { ground, scale } => {
                backend.create_heightfield(ground.columns, ground.rows, scale, &ground.heights)
            }
        }
    }
}

fn extents_hint() -> String {
    format!("keep each part from {} to {} metres", EXTENTS.start(), EXTENTS.end())
}

/// The slope rises towards -Z. A negative part of `size` mirrors it.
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

/// Ground as `mortise:physics` was given it.
#[derive(Serialize, Deserialize)]
pub struct Heightfield {
    columns: u32,
    rows: u32,
    cell_size: f32,
    heights: Vec<f32>,
}

impl Heightfield {
    pub fn new(columns: u32, rows: u32, cell_size: f32, heights: &[f32]) -> Result<Self> {
        if columns < 2 || rows < 2 || u64::from(columns) * u64::from(rows) != heights.len() as u64 {
            return Err(Error::invalid(format!(
                "{} `heights` were given for {columns} x {rows} samples",
                heights.len()
            ))
            .with_hint("give one for each sample, with at least 2 `columns` and 2 `rows`"));
        }
        if !EXTENTS.contains(&cell_size) {
            return Err(Error::invalid(format!("its `cell-size` is {cell_size}")).with_hint(extents_hint()));
        }
        if let Some(index) = heights.iter().position(|height| !(-LARGEST..=LARGEST).contains(height)) {
            let (height, column, row) = (heights[index], index % columns as usize, index / columns as usize);
            return Err(Error::invalid(format!("its `heights` hold {height} in column {column} of row {row}"))
                .with_hint(format!("keep each a number within {LARGEST:e}")));
        }
        Ok(Self { columns, rows, cell_size, heights: heights.to_vec() })
    }

    pub fn geometry(&self, scale: Vec3) -> Result<Geometry<'_>> {
        let scaled = scale * Vec3::new(self.cell_size, 1.0, self.cell_size);
        if !scaled.to_array().iter().all(|extent| EXTENTS.contains(extent)) {
            return Err(Error::invalid(format!("its `scale` of {scale} makes a cell of its ground {scaled}"))
                .with_hint(extents_hint()));
        }
        Ok(Geometry::Heightfield { ground: self, scale: scaled })
    }
}
