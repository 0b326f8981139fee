//! The records whose schemas are in `module.toml`.

use mortise_drawing::shapes::Kind;
use mortise_sdk::api::modules::Modules;
use mortise_sdk::api::renderer;
use mortise_sdk::contributions::{self, Schema};
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Result, serde_json};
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
    pub placeholder_size: Vec3,
    pub placeholder_color: [f32; 3],
}

#[derive(Deserialize)]
pub struct Light {
    pub color: [f32; 3],
    pub intensity: f32,
    pub range: f32,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Camera {
    pub field_of_view: f32,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Environment {
    sky_color: [f32; 3],
    ambient_color: [f32; 3],
    ambient_intensity: f32,
    sun_direction: Vec3,
    sun_color: [f32; 3],
    sun_intensity: f32,
    shadows: bool,
    fog_color: [f32; 3],
    fog_start: f32,
    fog_end: f32,
}

impl Environment {
    /// The schema's defaults, so that adding the record to a scene changes nothing until it is edited.
    pub fn standard(modules: Modules) -> Result<Self> {
        let schemas = contributions::read::<Schema>(modules)?.into_iter();
        let own = schemas.filter(|schema| schema.module == "mortise/scene" && schema.value.name == "environment");
        let fields = own.flat_map(|schema| schema.value.fields);
        Ok(serde_json::from_value(fields.filter_map(|field| Some((field.name, field.default?))).collect())?)
    }
}

impl From<Environment> for renderer::Environment {
    fn from(record: Environment) -> Self {
        Self {
            sky_color: record.sky_color.into(),
            ambient_color: record.ambient_color.into(),
            ambient_intensity: record.ambient_intensity,
            // Files disagree on whether this points at the sun or away from it.
            sun_direction: if record.sun_direction.y < 0.0 { -record.sun_direction } else { record.sun_direction },
            sun_color: record.sun_color.into(),
            sun_intensity: record.sun_intensity,
            shadows: record.shadows,
            fog_color: record.fog_color.into(),
            fog_start: record.fog_start,
            fog_end: record.fog_end,
        }
    }
}
