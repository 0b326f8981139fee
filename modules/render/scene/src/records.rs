//! The records whose schemas are in `module.toml`.

use mortise_drawing::shapes::Kind;
use mortise_sdk::api::math::Color;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Error, Result, render};
use serde::Deserialize;

use crate::patterns::Pattern;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Shape {
    pub kind: Kind,
    pub color: [f32; 4],
    pub roughness: f32,
    pub metallic: f32,
    pub glow: f32,
    pub pattern: Pattern,
    pub texture: Option<String>,
    pub texture_scale: f32,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Model {
    pub source: String,
    pub tint: Option<[f32; 4]>,
    pub variants: Option<Vec<String>>,
    pub placeholder_size: Vec3,
    pub placeholder_color: [f32; 3],
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Animation {
    pub clip: String,
    pub speed: f32,
    pub looping: bool,
    pub start: f32,
    pub fade: f32,
}

#[derive(Deserialize)]
pub struct Light {
    kind: LightKind,
    color: [f32; 3],
    intensity: f32,
    range: f32,
    cone: f32,
    softness: f32,
    shadows: bool,
}

#[derive(PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum LightKind {
    Point,
    Spot,
}

impl Light {
    /// All but its position and direction.
    pub fn unplaced(self) -> Result<render::Light> {
        let (Self { intensity, range, softness, .. }, color) = (&self, Color::from(self.color).to_linear().truncate());
        if !(color * intensity * range).is_finite() {
            return Err(Error::invalid("its colour, intensity or range is too large"));
        }
        Ok(render::Light {
            range: range.max(0.0),
            color,
            intensity: *intensity,
            cone: if self.kind == LightKind::Spot { self.cone / 2.0 } else { 0.0 },
            softness: *softness,
            shadows: self.shadows.into(),
            ..render::Light::default()
        })
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Camera {
    pub projection: Projection,
    pub field_of_view: f32,
    pub height: f32,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Projection {
    Perspective,
    Orthographic,
}
