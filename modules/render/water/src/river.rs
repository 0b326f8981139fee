//! The `river` record and its ribbon.

use mortise_drawing::Geometry;
use mortise_sdk::glam::{Vec2, Vec3, Vec3Swizzles};
use mortise_sdk::{Error, Result};
use serde::Deserialize;

/// Samples from one point of the curve to the next.
const STEPS: usize = 8;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct River {
    points: Vec<Vec3>,
    widths: Vec<f32>,
    depth: f32,
    pub flow_speed: f32,
    pub color: [f32; 4],
}

impl River {
    /// A strip along a Catmull-Rom curve through the points, level from bank to bank.
    pub fn ribbon(&self) -> Result<Geometry> {
        if self.points.len() < 2 {
            return Err(Error::invalid("it has fewer than two points").with_hint("add points to its `points`"));
        }
        let last = STEPS * (self.points.len() - 1);
        let samples: Vec<_> =
            (0..=last).map(|index| self.sample(index / STEPS, (index % STEPS) as f32 / STEPS as f32)).collect();
        let mut ribbon = Geometry::default();
        let mut heading = Vec2::X;
        for (index, (place, width)) in samples.iter().enumerate() {
            // Where the curve ends or stands still, it keeps the heading that it had.
            if let Some((next, _)) = samples.get(index + 1) {
                heading = (next - place).xz().normalize_or(heading);
            }
            let half = Vec3::new(-heading.y, 0.0, heading.x) * width.abs() / 2.0;
            let (middle, along) = (place - Vec3::Y * self.depth, index as f32 / last as f32);
            ribbon.vertex(middle + half, Vec3::Y, Vec2::new(along, 0.0));
            ribbon.vertex(middle - half, Vec3::Y, Vec2::new(along, 1.0));
        }
        ribbon
            .indices
            .extend((0..2 * last as u32).step_by(2).flat_map(|at| [at, at + 2, at + 1, at + 1, at + 2, at + 3]));
        Ok(ribbon)
    }

    /// The place and width a share `t` of the way from one point to the next.
    fn sample(&self, span: usize, t: f32) -> (Vec3, f32) {
        let indices = [span.saturating_sub(1), span, span + 1, span + 2];
        let [a, b, c, d] = indices.map(|index| self.points[index.min(self.points.len() - 1)]);
        let place = b + t / 2.0 * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)));
        let width = |index: usize| self.widths.get(index).or(self.widths.last()).copied().unwrap_or(1.0);
        (place, width(span) + t * (width(span + 1) - width(span)))
    }
}
