//! Shapes, and where a ball touches one.

use std::rc::Rc;

use mortise_sdk::glam::{Vec2, Vec3, Vec3Swizzles};

#[derive(Clone)]
pub enum Shape {
    /// Half its extent along each axis.
    Box(Vec3),
    /// Heights in rows of `columns`, and the size of one cell and one unit of height.
    Ground {
        columns: usize,
        scale: Vec3,
        heights: Rc<[f32]>,
    },
}

impl Shape {
    /// The largest ball that fits inside.
    pub fn radius(&self) -> f32 {
        match self {
            Self::Box(half) => half.min_element(),
            Self::Ground { .. } => 0.0,
        }
    }

    /// The way out of the shape from `point`, and how far outside it the point is.
    pub fn nearest(&self, point: Vec3) -> Option<(Vec3, f32)> {
        match self {
            Self::Box(half) => {
                let beyond = point.abs() - *half;
                let (outside, deepest) = (beyond.max(Vec3::ZERO), beyond.max_element());
                let way = outside.normalize_or(Vec3::AXES[beyond.max_position()]);
                Some((way * point.signum(), outside.length() + deepest.min(0.0)))
            }
            Self::Ground {
                columns,
                scale,
                heights,
            } => {
                let cell = point.xz() / scale.xz();
                let (x, z) = (cell.x as usize, cell.y as usize);
                let rows = heights.len() / columns;
                if cell.min_element() < 0.0 || x >= columns - 1 || z >= rows - 1 {
                    return None;
                }
                let height = |dx, dz| heights[(z + dz) * columns + x + dx] * scale.y;
                let within = cell.fract();
                let rise = if within.x > within.y {
                    Vec2::new(height(1, 0) - height(0, 0), height(1, 1) - height(1, 0))
                } else {
                    Vec2::new(height(1, 1) - height(0, 1), height(0, 1) - height(0, 0))
                };
                let up = Vec3::new(-rise.x / scale.x, 1.0, -rise.y / scale.z).normalize();
                Some((up, (point.y - height(0, 0) - rise.dot(within)) * up.y))
            }
        }
    }
}
