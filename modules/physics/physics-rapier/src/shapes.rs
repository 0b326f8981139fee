//! The shapes that take more than a call to Rapier.

use mortise_backend_kit::ShapeCache;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Error, Result, items};
use parry3d::shape::{ConvexPolyhedron, HeightField, HeightFieldCellStatus, HeightFieldFlags, TriMesh, TriMeshFlags};
use parry3d::utils::Array2;
use rapier3d::prelude::{SharedShape, Vector};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::vector;

pub struct Shape {
    pub geometry: SharedShape,
    /// From the origin that the interface gives the shape to the one that Rapier gives it.
    pub offset: Vector,
}

impl From<SharedShape> for Shape {
    fn from(geometry: SharedShape) -> Self {
        Self { geometry, offset: Vector::ZERO }
    }
}

pub fn convex_hull(cache: &ShapeCache, points: &[u8]) -> Result<SharedShape> {
    let cook = || {
        let points = vectors(points)?;
        (points.len() >= 4).then(|| ConvexPolyhedron::from_convex_hull(&points)).flatten().ok_or_else(|| {
            Error::invalid(format!("the {} points of a convex hull enclose nothing", points.len()))
                .with_hint("make the shape thicker")
        })
    };
    cached(cache, &[b"hull", points], cook)
}

pub fn mesh(cache: &ShapeCache, points: &[u8], triangles: &[u8]) -> Result<SharedShape> {
    let cook = || {
        let flags = TriMeshFlags::FIX_INTERNAL_EDGES | TriMeshFlags::DELETE_DEGENERATE_TRIANGLES;
        TriMesh::with_flags(vectors(points)?, items(triangles)?.to_vec(), flags).map_err(Error::invalid)
    };
    cached(cache, &[b"mesh", points, triangles], cook)
}

fn vectors(points: &[u8]) -> Result<Vec<Vector>> {
    Ok(items::<Vec3>(points)?.iter().copied().map(vector).collect())
}

fn cached<S>(cache: &ShapeCache, source: &[&[u8]], cook: impl FnOnce() -> Result<S>) -> Result<SharedShape>
where
    S: parry3d::shape::Shape + Serialize + DeserializeOwned,
{
    let shape =
        cache.get(source, cook, |shape| postcard::to_allocvec(shape).ok(), |bytes| postcard::from_bytes(bytes).ok());
    shape.map(SharedShape::new)
}

pub fn heightfield(columns: usize, rows: usize, scale: Vector, heights: &[f32]) -> Result<Shape> {
    if columns < 2 || rows < 2 || columns.checked_mul(rows) != Some(heights.len()) {
        return Err(Error::invalid(format!("{} heights make no heightfield of {columns} x {rows}", heights.len())));
    }
    // Rapier stores Z fastest, centres the field, and by default splits cells along the other diagonal.
    let transposed = (0..columns).flat_map(|column| heights[column..].iter().step_by(columns).copied()).collect();
    let extent = scale * Vector::new((columns - 1) as f32, 1.0, (rows - 1) as f32);
    let mut field =
        HeightField::with_flags(Array2::new(rows, columns, transposed), extent, HeightFieldFlags::FIX_INTERNAL_EDGES);
    for (row, column) in (0..columns - 1).flat_map(|column| (0..rows - 1).map(move |row| (row, column))) {
        field.set_cell_status(row, column, HeightFieldCellStatus::ZIGZAG_SUBDIVISION);
    }
    Ok(Shape { geometry: SharedShape::new(field), offset: extent.with_y(0.0) / 2.0 })
}
