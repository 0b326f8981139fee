//! The shapes that take more than a call to Rapier.

use mortise_sdk::glam::Vec3;
use mortise_sdk::{Error, Result};
use rapier3d::parry::shape::{HeightField, HeightFieldCellStatus, HeightFieldFlags};
use rapier3d::parry::utils::Array2;
use rapier3d::prelude::{SharedShape, Vector};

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

pub fn convex_hull(points: &[Vec3]) -> Result<SharedShape> {
    let points: Vec<Vector> = points.iter().copied().map(vector).collect();
    (points.len() >= 4).then(|| SharedShape::convex_hull(&points)).flatten().ok_or_else(|| {
        Error::invalid(format!("the {} points of a convex hull enclose nothing", points.len()))
            .with_hint("make the shape thicker")
    })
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
