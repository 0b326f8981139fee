//! Fitting the sun's shadow maps to a view.
//!
//! Each cascade covers a sphere around one slice of the view, so turning the camera does not resize
//! it. Sizes change only in coarse steps and centres only by whole texels, so edges do not shimmer.
//! The slices span only the distances at which there is something to see, so a model on a table
//! and a landscape from the air both get sharp shadows with no tuning.

use mortise_sdk::api::math::Bounds;
use mortise_sdk::glam::{Mat3, Mat4, Vec2, Vec3};

use crate::camera::{Eye, corners, distance_to};
use crate::quality::Quality;

pub const MAX_CASCADES: usize = 4;
/// Metres beyond the nearest thing at which shadows end, for a camera that is close to the scene.
const REACH: f32 = 160.0;
/// The shader fades a cascade out towards its edge, so the scene must end before that.
const SCENE_MARGIN: f32 = 1.2;

/// A square of sun space.
#[derive(Clone, Copy, PartialEq)]
pub struct Cascade {
    pub center: Vec2,
    /// Half its side, in metres.
    pub half: f32,
}

#[derive(Clone, PartialEq)]
pub struct ShadowPlan {
    /// X and Y are metres across the sun's rays; Z is depth along them, from 0 to 1.
    pub sun_from_world: Mat4,
    /// The finest first; at least one.
    pub cascades: Vec<Cascade>,
}

impl ShadowPlan {
    /// None if the whole scene is behind the camera.
    pub fn fit(eye: &Eye, towards_sun: Vec3, scene: Bounds, quality: &Quality) -> Option<Self> {
        let depth_of = |point: Vec3| (point - eye.position).dot(eye.forward());
        let deepest = corners(scene).map(depth_of).into_iter().fold(0.0, f32::max);
        let gap = distance_to(scene, eye.position);
        let far = step_up(deepest.min(gap + REACH.max(4.0 * gap)));
        let nearest = corners(scene).map(depth_of).into_iter().fold(f32::MAX, f32::min).max(0.0);
        let near = step_down(if eye.far.is_some() { nearest } else { gap / eye.spread.extend(1.0).length() });
        if far <= near || !far.is_finite() {
            return None;
        }

        // One axis stays level, so that the shadows of level edges along the sun fall on texel rows.
        let across = Vec3::Y.cross(towards_sun).try_normalize().unwrap_or(Vec3::X);
        let turn = Mat3::from_cols(across, towards_sun.cross(across), -towards_sun).transpose();
        let extent = Bounds::around(corners(scene).map(|corner| turn * corner))?;
        let scene_half = step_up(SCENE_MARGIN * extent.size().truncate().max_element() / 2.0).max(1e-4);

        // Each slice is a fixed factor deeper than the one before.
        let first = near.max(far / 64.0);
        let split = |index: usize| first * (far / first).powf(index as f32 / quality.shadow_cascades as f32);
        let mut cascades = Vec::new();
        for index in 0..quality.shadow_cascades {
            let (depth, radius) = slice_sphere(if index == 0 { near } else { split(index) }, split(index + 1), eye);
            let (center, half) = if radius < scene_half {
                (turn * (eye.position + depth * eye.forward()), radius)
            } else {
                (extent.center(), scene_half)
            };
            let texel = 2.0 * half / quality.shadow_size as f32;
            cascades.push(Cascade { center: (center.truncate() / texel).round() * texel, half });
            if radius >= scene_half {
                break;
            }
        }

        // Something that has fallen for minutes must not use up the precision of the depth.
        let (middle, most) = ((turn * eye.position).z, 16.0 * far.max(REACH));
        let (top, bottom) = (extent.min.z.max(middle - most), extent.max.z.min(middle + most));
        let padding = 0.02 * (bottom - top + scene_half.min(far));
        let sun_from_world = Mat4::from_scale(Vec3::new(1.0, 1.0, 1.0 / (bottom - top + 2.0 * padding)))
            * Mat4::from_translation(Vec3::Z * (padding - top))
            * Mat4::from_mat3(turn);
        Some(Self { sun_from_world, cascades })
    }

    pub fn clip_from_world(&self, cascade: &Cascade) -> Mat4 {
        Mat4::from_scale(Vec2::splat(1.0 / cascade.half).extend(1.0))
            * Mat4::from_translation(-cascade.center.extend(0.0))
            * self.sun_from_world
    }
}

/// The depth of the centre, and the radius, of the least sphere around a slice of a view.
fn slice_sphere(near: f32, far: f32, &Eye { spread, far: reach, .. }: &Eye) -> (f32, f32) {
    if reach.is_some() {
        return ((near + far) / 2.0, step_up(spread.extend((far - near) / 2.0).length()));
    }
    let depth = ((near + far) * (1.0 + spread.length_squared()) / 2.0).min(far);
    (depth, (far * spread).extend(far - depth).length())
}

/// Steps are a third of a doubling apart.
fn step_up(length: f32) -> f32 {
    ((3.0 * length.log2()).ceil() / 3.0).exp2()
}

fn step_down(length: f32) -> f32 {
    ((3.0 * length.log2()).floor() / 3.0).exp2()
}
