//! The `environment` record, and the sky that it asks for.

use std::rc::Rc;

use mortise_drawing::{Cache, Resource};
use mortise_drawing::{Files, Held};
use mortise_sdk::api::math::Color;
use mortise_sdk::api::modules::Modules;
use mortise_sdk::api::renderer::{self, Renderer, Sky, SkyMap, ToneCurve};
use mortise_sdk::contributions::{self, Schema};
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Result, serde_json};
use serde::Deserialize;

use crate::atmosphere::{Atmosphere, SIDE};

#[derive(Clone, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Environment {
    sky: SkyKind,
    sky_color: [f32; 3],
    panorama: String,
    sky_intensity: f32,
    sky_turn: f32,
    haze: f32,
    ambient_color: [f32; 3],
    ambient_intensity: f32,
    sun_direction: Vec3,
    sun_color: [f32; 3],
    sun_intensity: f32,
    shadows: bool,
    fog_color: [f32; 3],
    fog_start: f32,
    fog_end: f32,
    fog_density: f32,
    fog_height: f32,
    fog_falloff: f32,
    exposure: f32,
    tone_curve: Curve,
    bloom: f32,
    ambient_occlusion: f32,
    occlusion_radius: f32,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum SkyKind {
    Gradient,
    Plain,
    Physical,
    Panorama,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Curve {
    Neutral,
    Filmic,
    Reinhard,
    Clip,
}

impl Environment {
    /// The schema's defaults, so that adding the record to a scene changes nothing until it is edited.
    pub fn standard(modules: Modules) -> Result<Self> {
        let schemas = contributions::read::<Schema>(modules)?.into_iter();
        let own = schemas.filter(|schema| schema.module == "mortise/scene" && schema.value.name == "environment");
        let fields = own.flat_map(|schema| schema.value.fields);
        Ok(serde_json::from_value(fields.filter_map(|field| Some((field.name, field.default?))).collect())?)
    }

    /// Files disagree on whether the direction points at the sun or away from it.
    pub fn towards_sun(&self) -> Vec3 {
        if self.sun_direction.y < 0.0 { -self.sun_direction } else { self.sun_direction }
    }
}

/// What the present sky is made of.
#[derive(Default)]
pub struct Heavens {
    held: Held,
    /// By the bits of the sun's direction and the haze.
    computed: Cache<[u32; 4], Resource>,
    map: Option<Rc<Resource>>,
}

impl Heavens {
    pub fn show(&mut self, renderer: Renderer, files: &mut Files, it: &Environment) -> Result<()> {
        let (mut held, mut sun_color) = (Held::default(), Color::from(it.sun_color));
        self.map = match it.sky {
            SkyKind::Gradient | SkyKind::Plain => None,
            SkyKind::Panorama => files.panorama(&mut held, &it.panorama),
            SkyKind::Physical => {
                let air = Atmosphere { towards_sun: it.towards_sun().normalize_or(Vec3::Y), haze: it.haze };
                sun_color = Color::from_linear(sun_color.to_linear() * air.sunlight().extend(1.0));
                let compute =
                    |_: &_| Ok(Resource::new(renderer, renderer.create_light_texture(SIDE, SIDE, &air.panorama())?));
                Some(self.computed.get(air.towards_sun.extend(air.haze).to_array().map(f32::to_bits), compute)?)
            }
        };
        self.held = held;
        self.computed.sweep();
        let (intensity, texture) = (it.sky_intensity, self.map.as_ref().map(|map| map.handle()));
        renderer.set_sky(match (it.sky, texture) {
            (SkyKind::Physical, Some(texture)) => Sky::Map(SkyMap { texture, intensity, turn: 0.0, with_sun: true }),
            (_, Some(texture)) => Sky::Map(SkyMap { texture, intensity, turn: it.sky_turn, with_sun: false }),
            (SkyKind::Plain, None) => Sky::Plain,
            (_, None) => Sky::Gradient,
        })?;
        renderer.set_environment(renderer::Environment {
            sky_color: it.sky_color.into(),
            ambient_color: it.ambient_color.into(),
            ambient_intensity: it.ambient_intensity,
            sun_direction: it.towards_sun(),
            sun_color,
            sun_intensity: it.sun_intensity,
            shadows: it.shadows,
            fog_color: it.fog_color.into(),
            fog_start: it.fog_start,
            fog_end: it.fog_end,
        })?;
        let curve = match it.tone_curve {
            Curve::Neutral => ToneCurve::Neutral,
            Curve::Filmic => ToneCurve::Filmic,
            Curve::Reinhard => ToneCurve::Reinhard,
            Curve::Clip => ToneCurve::Clip,
        };
        renderer.set_exposure(it.exposure, curve)?;
        renderer.set_height_fog(it.fog_density, it.fog_height, it.fog_falloff)?;
        renderer.set_bloom(it.bloom)?;
        renderer.set_ambient_occlusion(it.ambient_occlusion, it.occlusion_radius)
    }
}
