//! The renderer through the real kernel, judged by its pixels.

mod calls;
mod effects;
mod grading;
mod owners;
mod pictures;
#[cfg(target_os = "linux")]
mod window;

use mortise_drawing::Geometry;
use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::{Environment, Renderer};
use mortise_sdk::glam::{Affine3A, Quat, Vec3, Vec4};
use mortise_sdk::render::Instance;

/// White light and a grey sky, so that any hue in a picture is a surface's own.
const PLAIN_DAY: Environment = Environment {
    sky_color: Color::rgb(0.5, 0.5, 0.5),
    ambient_color: Color::WHITE,
    ambient_intensity: 0.2,
    sun_direction: Vec3::new(1.0, 1.0, 0.0),
    sun_color: Color::WHITE,
    sun_intensity: 1.0,
    shadows: true,
    fog_color: Color::WHITE,
    fog_start: 0.0,
    fog_end: 0.0,
};
const GREY: Vec4 = Vec4::new(0.4, 0.4, 0.4, 1.0);
const RED: Vec4 = Vec4::new(0.8, 0.0, 0.0, 1.0);
const GREEN: Vec4 = Vec4::new(0.0, 0.8, 0.0, 1.0);

fn block(center: Vec3, size: Vec3, tint: Vec4, owner: u64) -> Instance {
    Instance::new(Affine3A::from_scale_rotation_translation(size, Quat::IDENTITY, center), tint, owner)
}

/// Wide, with its top at 0.
fn floor() -> Instance {
    block(Vec3::NEG_Y * 0.5, Vec3::new(400.0, 1.0, 400.0), GREY, 1)
}

/// Adds a batch with a matt, white material of its own, and returns the two.
fn add(renderer: Renderer, geometry: &Geometry, instances: &[Instance]) -> Result<(u64, u64)> {
    let material = renderer.create_material(Color::WHITE, 1.0, 0.0)?;
    let batch = renderer.create_batch(geometry.upload(renderer)?.handle(), material)?;
    renderer.write_instances(batch, 0, instances)?;
    Ok((batch, material))
}
