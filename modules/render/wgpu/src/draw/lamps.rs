//! Choosing the point and spot lights of a view, and the nearest of them to cast shadows.

use bytemuck::{Pod, Zeroable};
use mortise_sdk::api::math::Bounds;
use mortise_sdk::glam::{Mat3, Mat4, Vec3, Vec4};
use mortise_sdk::render::Light;
use mortise_sdk::{Error, Result};

use super::uniform::LIGHT_GAIN;
use crate::camera::{Eye, Frustum};
use crate::check;

/// The most in one view; the nearest are taken.
pub const MOST_LAMPS: usize = 1024;
// As in view.wgsl.
pub const CLUSTERS: usize = 16 * 8 * SLICES;
const SLICES: usize = 24;
const FIRST_SLICE: f32 = 0.5;
/// Radians. A wider cone would not fit one shadow map.
const WIDEST_CONE: f32 = 1.4;
/// Metres around a lamp in which nothing casts a shadow.
const CLEARANCE: f32 = 0.05;

/// `Lamp` in view.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Lamp {
    position: Vec3,
    range: f32,
    color: Vec3,
    first_face: i32,
    direction: Vec3,
    cone_scale: f32,
    cone_offset: f32,
    texel: f32,
    padding: [f32; 2],
}

#[derive(Default)]
pub struct Lamps {
    pub lamps: Vec<Lamp>,
    /// The matrix of each shadow map, with the place of its lamp.
    pub faces: Vec<(Mat4, Vec3)>,
    pub slices_per_octave: f32,
}

pub fn check_lights(lights: &[Light]) -> Result<()> {
    for (at, light) in lights.iter().enumerate() {
        let Light { position, range, color, intensity, direction, cone, softness, .. } = *light;
        let values = [position, color, direction, Vec3::new(range, intensity, cone), Vec3::splat(softness)];
        check::finite(&format!("light {at}"), bytemuck::cast_slice(&values))?;
        if range < 0.0 || !(0.0..=WIDEST_CONE).contains(&cone) {
            return Err(Error::invalid(format!("light {at} has a range of {range} and a cone of {cone}"))
                .with_hint(format!("give a range of 0 or more, and a cone of 0 to {WIDEST_CONE} radians")));
        }
    }
    Ok(())
}

impl Lamps {
    /// Up to `shadowed` of them get maps of `side` texels.
    pub fn choose(lights: &[Light], eye: &Eye, mut shadowed: usize, side: u32) -> Self {
        let frustum = Frustum::new(eye.clip_from_world());
        let reaches = |light: &&Light| {
            let bounds = Bounds { min: light.position - light.range, max: light.position + light.range };
            light.range > 0.0 && light.intensity > 0.0 && frustum.may_show(bounds)
        };
        let (mut seen, mut chosen, mut deepest) =
            (Vec::from_iter(lights.iter().filter(reaches)), Self::default(), 0.0_f32);
        let gap = |light: &Light| light.position.distance(eye.position) - light.range;
        seen.sort_by(|one, other| gap(one).total_cmp(&gap(other)));
        for light in seen.into_iter().take(MOST_LAMPS) {
            deepest = deepest.max((light.position - eye.position).dot(eye.forward()) + light.range);
            let (direction, is_spot) = (light.direction.normalize_or(Vec3::NEG_Z), light.cone > 0.0);
            let (outer, inner) = (light.cone.cos(), (light.cone * (1.0 - light.softness.clamp(0.0, 1.0))).cos());
            let cone_scale = if is_spot { 1.0 / (inner - outer).max(1e-4) } else { 0.0 };
            // A little wider than it must be, so that the filter stays within the map.
            let spread = if is_spot { light.cone.tan() } else { 1.0 } * (1.0 + 6.0 / side as f32);
            let casts = light.shadows != 0 && shadowed > 0 && light.range > 2.0 * CLEARANCE;
            chosen.lamps.push(Lamp {
                position: light.position,
                range: light.range,
                color: light.color.max(Vec3::ZERO) * light.intensity * LIGHT_GAIN,
                first_face: if casts { chosen.faces.len() as i32 } else { -1 },
                direction,
                cone_scale,
                cone_offset: if is_spot { -outer * cone_scale } else { 1.0 },
                texel: 2.0 * spread / side as f32,
                padding: [0.0; 2],
            });
            if casts {
                let around = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];
                let headings = if is_spot { &[direction][..] } else { &around };
                chosen.faces.extend(headings.iter().map(|heading| (face(light, *heading, spread), light.position)));
                shadowed -= 1;
            }
        }
        chosen.slices_per_octave = SLICES as f32 / (deepest / FIRST_SLICE).max(2.0).log2();
        chosen
    }
}

/// Depth runs from 0 beside the lamp to 1 at its range.
fn face(light: &Light, heading: Vec3, spread: f32) -> Mat4 {
    let (up, slope) = (heading.any_orthonormal_vector(), light.range / (CLEARANCE - light.range));
    let projection = Mat4::from_cols(
        Vec4::X / spread,
        Vec4::Y / spread,
        Vec4::new(0.0, 0.0, slope, -1.0),
        Vec4::Z * slope * CLEARANCE,
    );
    projection
        * Mat4::from_mat3(Mat3::from_cols(heading.cross(up), up, -heading).transpose())
        * Mat4::from_translation(-light.position)
}
