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
    /// Places in the middle of the surface, along a Catmull-Rom curve through the points, each with its width.
    pub fn course(&self) -> Result<Vec<(Vec3, f32)>> {
        if self.points.len() < 2 {
            return Err(Error::invalid("it has fewer than two points").with_hint("add points to its `points`"));
        }
        let samples = (0..=STEPS * (self.points.len() - 1))
            .map(|index| self.sample(index / STEPS, (index % STEPS) as f32 / STEPS as f32));
        Ok(samples.map(|(place, width)| (place - Vec3::Y * self.depth, width.abs())).collect())
    }

    /// A strip that is level from bank to bank. Its texture coordinates are metres along it and across it.
    pub fn ribbon(&self) -> Result<Geometry> {
        let (course, mut ribbon) = (self.course()?, Geometry::default());
        let (mut heading, mut along) = (Vec2::X, 0.0);
        for (index, &(middle, width)) in course.iter().enumerate() {
            // Where the curve ends or stands still, it keeps the heading that it had.
            let step = course.get(index + 1).map_or(Vec3::ZERO, |(next, _)| next - middle);
            heading = step.xz().normalize_or(heading);
            let across = Vec3::new(-heading.y, 0.0, heading.x);
            for offset in [width / 2.0, -width / 2.0] {
                ribbon.vertex(middle + across * offset, Vec3::Y, Vec2::new(along, offset));
            }
            along += step.length();
        }
        let corners = (0..2 * (course.len() as u32 - 1)).step_by(2);
        ribbon.indices.extend(corners.flat_map(|at| [at, at + 2, at + 1, at + 1, at + 2, at + 3]));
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
