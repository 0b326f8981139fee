//! The light and air of the scene, and what shaders are told of them and of one view.

use std::rc::Rc;

use bytemuck::{Pod, Zeroable};
use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::{Environment, ToneCurve};
use mortise_sdk::glam::{Mat4, Vec2, Vec3, Vec4};

use super::cascades::{MAX_CASCADES, ShadowPlan};
use crate::camera::Eye;
use crate::check;
use crate::quality::Quality;
use crate::store::texture::Texture;

/// The brightness of a light of intensity 1, chosen so that sunlit colours come out about as authored.
pub const LIGHT_GAIN: f32 = 1.35;
/// The share of sunlight that the ground throws back up.
const BOUNCE: Vec3 = Vec3::new(0.11, 0.10, 0.08);

#[derive(Clone)]
pub struct SkyMap {
    pub texture: Rc<Texture>,
    pub intensity: f32,
    pub turn: f32,
    pub with_sun: bool,
}

impl PartialEq for SkyMap {
    fn eq(&self, other: &Self) -> bool {
        let values = |it: &Self| (Rc::as_ptr(&it.texture), it.intensity, it.turn, it.with_sun);
        values(self) == values(other)
    }
}

#[derive(Clone, PartialEq)]
pub enum Sky {
    Gradient,
    Plain,
    Map(SkyMap),
}

/// All that is set for the scene as a whole.
#[derive(Clone, PartialEq)]
pub struct Look {
    pub environment: Environment,
    pub sky: Sky,
    /// Density, height and falloff.
    pub height_fog: [f32; 3],
    pub exposure: (f32, ToneCurve),
    pub bloom: f32,
    /// Strength and radius.
    pub occlusion: [f32; 2],
}

/// A plain, clear day.
impl Default for Look {
    fn default() -> Self {
        let environment = Environment {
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
        let (height_fog, exposure) = ([0.0, 0.0, 1.0], (0.0, ToneCurve::Neutral));
        Self { environment, sky: Sky::Gradient, height_fog, exposure, bloom: 0.0, occlusion: [0.0, 1.0] }
    }
}

impl Look {
    /// For a view that is apart from the scene: even light, on dark grey.
    pub fn apart() -> Self {
        let day = Self::default();
        let environment = Environment {
            sky_color: Color::rgb(0.16, 0.17, 0.2),
            ambient_intensity: 0.6,
            sun_direction: Vec3::new(0.5, 0.9, 0.7),
            sun_intensity: 0.8,
            ..day.environment
        };
        Self { environment, sky: Sky::Plain, ..day }
    }

    /// Of unit length; straight up if the environment gives no direction.
    pub fn towards_sun(&self) -> Vec3 {
        self.environment.sun_direction.try_normalize().unwrap_or(Vec3::Y)
    }

    pub fn has_sun_shadows(&self) -> bool {
        self.environment.shadows && self.environment.sun_intensity > 0.0
    }

    pub fn sky_map(&self) -> Option<&SkyMap> {
        if let Sky::Map(map) = &self.sky { Some(map) } else { None }
    }

    /// The colour of a sky that has only one.
    pub fn flat_sky(&self) -> Option<Vec3> {
        (self.sky == Sky::Plain && self.height_fog[0] == 0.0).then(|| linear(self.environment.sky_color))
    }
}

pub fn check_environment(environment: &Environment) -> Result<()> {
    let Environment { sky_color, ambient_color, sun_color, fog_color, .. } = *environment;
    let Environment { ambient_intensity, sun_intensity, fog_start, fog_end, sun_direction, .. } = *environment;
    for color in [sky_color, ambient_color, sun_color, fog_color] {
        check::color("a colour of the environment", color)?;
    }
    check::finite("the environment", &[ambient_intensity, sun_intensity, fog_start, fog_end])?;
    check::finite("the sun's direction", &sun_direction.to_array())
}

fn linear(color: Color) -> Vec3 {
    color.to_linear().truncate().max(Vec3::ZERO)
}

/// Seconds of game time, and how many of them this frame took.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    pub time: f32,
    pub delta: f32,
}

/// `View` in view.wgsl, where the fields are explained.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Uniform {
    clip_from_world: Mat4,
    sun_from_world: Mat4,
    cascades: [Vec4; MAX_CASCADES],
    eye: Vec3,
    time: f32,
    right: Vec3,
    delta: f32,
    up: Vec3,
    near: f32,
    forward: Vec3,
    far: f32,
    spread: Vec2,
    size: Vec2,
    towards_sun: Vec3,
    shadow_size: f32,
    sun: Vec3,
    last_cascade: u32,
    zenith: Vec3,
    sun_disc: f32,
    horizon: Vec3,
    fog_start: f32,
    nadir: Vec3,
    fog_scale: f32,
    ambient_above: Vec3,
    pub lamp_count: u32,
    ambient_below: Vec3,
    pub slices_per_octave: f32,
    fog_color: Vec3,
    fog_density: f32,
    fog_height: f32,
    fog_falloff: f32,
    sky_intensity: f32,
    sky_turn: f32,
    exposure: f32,
    pub bloom: f32,
    pub occlusion: f32,
    occlusion_radius: f32,
    curve: u32,
    padding: [u32; 3],
}

impl Uniform {
    pub fn new(look: &Look, quality: &Quality, Moment { time, delta }: Moment) -> Self {
        let (environment, map, towards_sun) = (&look.environment, look.sky_map(), look.towards_sun());
        let foggy = environment.fog_end > 0.0;
        let sky = linear(environment.sky_color);
        let brightest = sky.max_element().max(1e-4);
        let horizon = if foggy { linear(environment.fog_color) } else { sky.lerp(Vec3::splat(brightest), 0.65) };
        // Overhead the sky is deeper than its colour, so that it passes through that on the way up.
        let gradient = [sky * (sky / brightest).powf(0.2) * 0.92, horizon, horizon * 0.5];
        let [zenith, horizon, nadir] = if look.sky == Sky::Plain { [sky; 3] } else { gradient };
        let sun = linear(environment.sun_color) * environment.sun_intensity.max(0.0) * LIGHT_GAIN;
        let ambient = linear(environment.ambient_color) * environment.ambient_intensity.max(0.0);
        let outdoors = [
            ambient * Vec3::ONE.lerp(sky / brightest, 0.3) * 1.3,
            ambient * 0.5 + sun * BOUNCE * towards_sun.y.max(0.0),
        ];
        let [ambient_above, ambient_below] = if look.sky == Sky::Plain { [ambient; 2] } else { outdoors };
        let (fog_start, [fog_density, fog_height, fog_falloff]) =
            (environment.fog_start.min(environment.fog_end), look.height_fog);
        Self {
            time,
            delta,
            towards_sun,
            sun,
            sun_disc: f32::from(map.map_or(look.sky == Sky::Gradient, |map| map.with_sun)),
            zenith,
            horizon,
            nadir,
            ambient_above,
            ambient_below,
            fog_start,
            fog_scale: if foggy { 1.0 / (environment.fog_end - fog_start).max(1e-3) } else { 0.0 },
            fog_color: linear(environment.fog_color),
            fog_density,
            fog_height,
            fog_falloff,
            sky_intensity: map.map_or(0.0, |map| map.intensity.max(1e-9)),
            sky_turn: map.map_or(0.0, |map| map.turn / std::f32::consts::TAU),
            exposure: look.exposure.0.exp2(),
            curve: look.exposure.1 as u32,
            bloom: if quality.bloom { look.bloom } else { 0.0 },
            occlusion: if quality.ambient_occlusion { look.occlusion[0] } else { 0.0 },
            occlusion_radius: look.occlusion[1],
            ..Self::zeroed()
        }
    }

    pub fn set_eye(&mut self, eye: &Eye) {
        (self.clip_from_world, self.eye, self.spread) = (eye.clip_from_world(), eye.position, eye.spread);
        (self.right, self.up, self.forward) = (eye.rotation * Vec3::X, eye.rotation * Vec3::Y, eye.forward());
        (self.near, self.far, self.size) =
            (eye.near, eye.far.unwrap_or(0.0), Vec2::new(eye.size.0 as f32, eye.size.1 as f32));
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
}
