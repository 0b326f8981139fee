//! What the tools share: the pointer's ray in f64, the grid, and what they draw.

use mortise_sdk::api::tool::{PointerRay, ToolLabel, ToolReply};
use mortise_sdk::glam::DVec3;
use mortise_sdk::render::Line;
use mortise_sdk::{Error, Result, Sink};

pub const WHITE: [u8; 4] = [255; 4];
pub const ORANGE: [u8; 4] = [255, 158, 46, 255];
pub const BLUE: [u8; 4] = [120, 220, 255, 255];
pub const RED: [u8; 4] = [255, 90, 90, 255];

#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
}

impl Ray {
    pub fn of(pointer: &PointerRay) -> Self {
        Self { origin: pointer.origin.as_dvec3(), direction: pointer.direction.as_dvec3() }
    }

    /// None if it points away from the plane, or along it.
    pub fn meet(self, point: DVec3, normal: DVec3) -> Option<DVec3> {
        let reach = (point - self.origin).dot(normal) / self.direction.dot(normal);
        (0.0..1e5).contains(&reach).then(|| self.origin + self.direction * reach)
    }

    /// How far along a line from `point` it passes.
    pub fn slide(self, point: DVec3, way: DVec3) -> Option<f64> {
        self.meet(point, self.direction.reject_from_normalized(way)).map(|met| (met - point).dot(way))
    }
}

pub fn snap(point: DVec3, grid: f64) -> DVec3 {
    ((point / grid).round() * grid * 1e9).round() / 1e9 + 0.0
}

/// What a tool shows in one pass.
#[derive(Default)]
pub struct Sketch {
    lines: Vec<Line>,
    labels: Vec<ToolLabel>,
}

impl Sketch {
    pub fn line(&mut self, (from, to): (DVec3, DVec3), color: [u8; 4]) {
        self.lines.push(Line { ends: [from.as_vec3(), to.as_vec3()], color });
    }

    pub fn outline(&mut self, corners: &[DVec3], color: [u8; 4]) {
        self.lines.extend(Line::through(corners.iter().chain(corners.first()).map(|corner| corner.as_vec3()), color));
    }

    /// A patch of level grid that fades towards its rim.
    pub fn grid(&mut self, middle: DVec3, spacing: f64) {
        for offset in (-6..=6).map(f64::from) {
            let (half, color) =
                ((49.0 - offset * offset).sqrt() * spacing, [255, 255, 255, 110 - 14 * offset.abs() as u8]);
            for (along, across) in [(DVec3::X, DVec3::Z), (DVec3::Z, DVec3::X)] {
                self.line(
                    (
                        middle + across * offset * spacing - along * half,
                        middle + across * offset * spacing + along * half,
                    ),
                    color,
                );
            }
        }
    }

    pub fn circle(&mut self, center: DVec3, normal: DVec3, radius: f64, color: [u8; 4]) {
        self.lines.extend(Line::circle(center.as_vec3(), normal.as_vec3(), radius as f32, color));
    }

    /// A disc of a fixed size on the screen.
    pub fn handle(&mut self, place: DVec3, pointer: &PointerRay, color: [u8; 4]) {
        let (center, towards) = (place.as_vec3(), pointer.origin - place.as_vec3());
        let rings = [1.5, 3.0, 4.5]
            .map(|points| Line::circle(center, -pointer.direction, points * pointer.spread * towards.length(), color));
        self.lines.extend(rings.into_iter().flatten());
    }

    pub fn label(&mut self, place: DVec3, text: String) {
        self.labels.push(ToolLabel { position: place.as_vec3(), text });
    }

    /// The reason that something was refused takes the place of the usual hint.
    pub fn finish(self, lines: &mut Sink<'_>, hint: &str, refusal: Option<&Error>) -> Result<ToolReply> {
        lines.extend(&self.lines)?;
        Ok(ToolReply {
            hint: refusal.map_or(hint.to_owned(), |it| format!("Not done: {}. To fix it, {}.", it.message, it.hint)),
            labels: self.labels,
        })
    }
}
