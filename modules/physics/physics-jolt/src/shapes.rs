//! Jolt's shapes, and the cooking of those that take time.

use mortise_backend_kit::ShapeCache;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Error, Result, items};
use oxijolt::{HeightFieldSettings, ShapeError};

use crate::{declined, vector};

/// Jolt rounds edges by this many metres, which is quicker for it. Its default of 0.05 shows.
const ROUNDING: f32 = 0.02;
/// The height that makes a hole in a heightfield.
const HOLE: f32 = f32::MAX;

pub struct Shape {
    pub jolt: oxijolt::Shape,
    /// No point of it is farther than this many metres from its origin.
    pub reach: f32,
    /// About where its centre of mass is.
    pub center: Vec3,
    pub is_heightfield: bool,
}

impl Shape {
    pub fn new(made: Result<oxijolt::Shape, ShapeError>, reach: f32) -> Result<Self> {
        Ok(Self { jolt: made.map_err(declined)?, reach, center: Vec3::ZERO, is_heightfield: false })
    }

    pub fn cuboid(size: Vec3) -> Result<Self> {
        Self::new(
            oxijolt::Shape::new_box_with_convex_radius(vector(size / 2.0), rounding(size.min_element())),
            size.length() / 2.0,
        )
    }

    pub fn cylinder(radius: f32, height: f32) -> Result<Self> {
        let made =
            oxijolt::Shape::new_cylinder_with_convex_radius(height / 2.0, radius, rounding(height.min(2.0 * radius)));
        Self::new(made, radius.hypot(height / 2.0))
    }

    pub fn convex_hull(cache: &ShapeCache, bytes: &[u8]) -> Result<Self> {
        let (points, reach) = points(bytes)?;
        let cook = || oxijolt::Shape::new_convex_hull_with_convex_radius(&points, rounding(reach / 4.0));
        let center = items::<Vec3>(bytes)?.iter().sum::<Vec3>() / points.len().max(1) as f32;
        Ok(Self { center, ..cached(cache, &[b"hull", bytes], reach, cook)? })
    }

    pub fn mesh(cache: &ShapeCache, bytes: &[u8], triangles: &[u8]) -> Result<Self> {
        let ((points, reach), indices) = (points(bytes)?, items(triangles)?);
        cached(cache, &[b"mesh", bytes, triangles], reach, || Ok(oxijolt::Shape::new_mesh(&points, indices)?.0))
    }

    pub fn heightfield(cache: &ShapeCache, columns: u32, rows: u32, scale: Vec3, bytes: &[u8]) -> Result<Self> {
        let heights = items::<f32>(bytes)?;
        if columns < 2 || rows < 2 || u64::from(columns) * u64::from(rows) != heights.len() as u64 {
            return Err(Error::invalid(format!("{} heights make no heightfield of {columns} x {rows}", heights.len())));
        }
        let tallest = heights.iter().fold(0.0, |most: f32, height| most.max(height.abs()));
        let reach = (scale * Vec3::new(columns as f32, tallest, rows as f32)).length();
        let cook = || {
            // Jolt's is a square of at least two blocks a side, so the rest is holes.
            let side = columns.max(rows).max(4) as usize;
            let mut samples = vec![HOLE; side * side];
            for (row, given) in samples.chunks_mut(side).zip(heights.chunks(columns as usize)) {
                row[..given.len()].copy_from_slice(given);
            }
            let settings = HeightFieldSettings::default().scale(vector(scale)).bits_per_sample(16);
            oxijolt::Shape::new_height_field(side as u32, &samples, &settings)
        };
        let source: [&[u8]; _] = [b"heightfield", &columns.to_le_bytes(), bytemuck::bytes_of(&scale), bytes];
        Ok(Self { is_heightfield: true, ..cached(cache, &source, reach, cook)? })
    }
}

fn rounding(thickness: f32) -> f32 {
    ROUNDING.min(thickness / 10.0)
}

/// The points of a buffer, and how far the farthest is from the origin.
fn points(bytes: &[u8]) -> Result<(Vec<oxijolt::Vec3>, f32)> {
    let points = items::<Vec3>(bytes)?;
    Ok((points.iter().copied().map(vector).collect(), points.iter().map(|point| point.length()).fold(0.0, f32::max)))
}

#[expect(unsafe_code, reason = "Jolt trusts the cooked bytes that it is given")]
fn cached(
    cache: &ShapeCache,
    source: &[&[u8]],
    reach: f32,
    cook: impl FnOnce() -> Result<oxijolt::Shape, ShapeError>,
) -> Result<Shape> {
    // SAFETY: the cache hands over only bytes that `save_binary_state` gave. They come from the user's
    // own folder and match the SHA-256 stored with them, and oxijolt refuses those of another build.
    let load = |bytes: &[u8]| unsafe { oxijolt::Shape::restore_binary_state(bytes) }.ok();
    let jolt = cache.get(source, || cook().map_err(declined), |shape| shape.save_binary_state().ok(), load)?;
    Shape::new(Ok(jolt), reach)
}
