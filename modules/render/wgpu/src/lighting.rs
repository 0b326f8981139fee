//! The environment and the lights, as the shader takes them for one view.

use bytemuck::{Pod, Zeroable};
use mortise_sdk::api::math::{Bounds, Color};
use mortise_sdk::api::renderer::Environment;
use mortise_sdk::glam::{Mat4, Vec3, Vec4};
use mortise_sdk::render::PointLight;
use mortise_sdk::{Error, Result};

use crate::camera::{Eye, Frustum};
use crate::check;
use crate::shadows::{MAX_CASCADES, ShadowPlan};

/// The most point lights in one view; the nearest are taken. It matches lighting.wgsl.
const MAX_LIGHTS: usize = 64;
/// The brightness of a light of intensity 1, chosen so that sunlit colours come out about as authored.
const LIGHT_GAIN: f32 = 1.35;
/// The share of sunlight that the ground throws back up.
const BOUNCE: Vec3 = Vec3::new(0.11, 0.10, 0.08);

/// The environment until one is set: a plain, clear day.
pub const DAYLIGHT: Environment = Environment {
    sky_color: Color::rgb(0.45, 0.65, 0.9),
    ambient_color: Color::WHITE,
    ambient_intensity: 0.35,
    sun_direction: Vec3::new(0.5, 1.0, 0.3),
    sun_color: Color::WHITE,
    sun_intensity: 1.0,
    shadows: true,
    fog_color: Color::WHITE,
    fog_start: 0.0,
    fog_end: 0.0,
};

pub fn check_environment(environment: &Environment) -> Result<()> {
    let Environment { sky_color, ambient_color, sun_color, fog_color, .. } = *environment;
    let Environment { ambient_intensity, sun_intensity, fog_start, fog_end, sun_direction, .. } = *environment;
    for color in [sky_color, ambient_color, sun_color, fog_color] {
        check::color("a colour of the environment", color)?;
    }
    check::finite("the environment", &[ambient_intensity, sun_intensity, fog_start, fog_end])?;
    check::finite("the sun's direction", &sun_direction.to_array())
}

pub fn check_lights(lights: &[PointLight]) -> Result<()> {
    check::finite("a point light", bytemuck::cast_slice(lights))?;
    match lights.iter().position(|light| light.range < 0.0) {
        Some(at) => Err(Error::invalid(format!("point light {at} has a negative range"))),
        None => Ok(()),
    }
}

/// Of unit length; straight up if the environment gives no direction.
pub fn towards_sun(environment: &Environment) -> Vec3 {
    environment.sun_direction.try_normalize().unwrap_or(Vec3::Y)
}

/// `Lighting` in lighting.wgsl, where the fields are explained.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Lighting {
    sun_from_world: Mat4,
    cascades: [Vec4; MAX_CASCADES],
    eye: Vec3,
    time: f32,
    right: Vec3,
    fog_start: f32,
    up: Vec3,
    fog_scale: f32,
    forward: Vec3,
    shadow_size: f32,
    towards_sun: Vec3,
    light_count: u32,
    sun: Vec3,
    last_cascade: u32,
    zenith: Vec4,
    horizon: Vec4,
    nadir: Vec4,
    ambient_above: Vec4,
    ambient_below: Vec4,
    lights: [[Vec4; 2]; MAX_LIGHTS],
}

impl Lighting {
    pub fn new(eye: &Eye, environment: &Environment, time: f32) -> Self {
        let linear = |color: Color| color.to_linear().truncate().max(Vec3::ZERO);
        let foggy = environment.fog_end > 0.0;
        let sky = linear(environment.sky_color);
        let brightest = sky.max_element().max(1e-4);
        let horizon = if foggy { linear(environment.fog_color) } else { sky.lerp(Vec3::splat(brightest), 0.65) };
        let towards_sun = towards_sun(environment);
        let sun = linear(environment.sun_color) * environment.sun_intensity.max(0.0) * LIGHT_GAIN;
        let ambient = linear(environment.ambient_color) * environment.ambient_intensity.max(0.0);
        let fog_start = environment.fog_start.min(environment.fog_end);
        Self {
            eye: eye.position,
            time,
            right: eye.rotation * Vec3::X * eye.spread.x,
            up: eye.rotation * Vec3::Y * eye.spread.y,
            forward: eye.forward(),
            fog_start,
            fog_scale: if foggy { 1.0 / (environment.fog_end - fog_start).max(1e-3) } else { 0.0 },
            towards_sun,
            sun,
            // Overhead the sky is deeper than its colour, so that it passes through that on the way up.
            zenith: (sky * (sky / brightest).powf(0.2) * 0.92).extend(0.0),
            horizon: horizon.extend(0.0),
            nadir: (horizon * 0.5).extend(0.0),
            ambient_above: (ambient * Vec3::ONE.lerp(sky / brightest, 0.3) * 1.3).extend(0.0),
            ambient_below: (ambient * 0.5 + sun * BOUNCE * towards_sun.y.max(0.0)).extend(0.0),
            ..Self::zeroed()
        }
    }

    pub fn set_shadows(&mut self, plan: &ShadowPlan, size: u32) {
        self.sun_from_world = plan.sun_from_world;
        self.shadow_size = size as f32;
        self.last_cascade = plan.cascades.len() as u32 - 1;
        for (packed, cascade) in self.cascades.iter_mut().zip(&plan.cascades) {
            *packed =
                Vec4::new(cascade.center.x, cascade.center.y, 1.0 / cascade.half, 2.0 * cascade.half / size as f32);
        }
    }

    pub fn set_lights(&mut self, lights: &[PointLight], frustum: &Frustum) {
        let reaches = |light: &&PointLight| {
            let bounds = Bounds { min: light.position - light.range, max: light.position + light.range };
            light.range > 0.0 && light.intensity > 0.0 && frustum.may_show(bounds)
        };
        let mut seen: Vec<_> = lights.iter().filter(reaches).collect();
        if seen.len() > MAX_LIGHTS {
            let gap = |light: &PointLight| light.position.distance(self.eye) - light.range;
            seen.select_nth_unstable_by(MAX_LIGHTS, |a, b| gap(a).total_cmp(&gap(b)));
        }
        self.light_count = seen.len().min(MAX_LIGHTS) as u32;
        for (packed, light) in self.lights.iter_mut().zip(seen) {
            let color = light.color.max(Vec3::ZERO) * light.intensity * LIGHT_GAIN;
            *packed = [light.position.extend(1.0 / light.range), color.extend(0.0)];
        }
    }
}
