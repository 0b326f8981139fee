//! Numbers that follow from a seed and a place.

use mortise_sdk::glam::{FloatExt, Vec2};

/// From 0 up to 1, with no likeness between neighbours.
pub fn random(seed: u32, x: i32, z: i32) -> f32 {
    let stir = |bits: u32| (bits ^ (bits >> 15)).wrapping_mul(0x2C1B_3C6D);
    let bits =
        (x as u32).wrapping_mul(0x9E37_79B1) ^ (z as u32).wrapping_mul(0x85EB_CA77) ^ seed.wrapping_mul(0xC2B2_AE3D);
    (stir(stir(bits)) >> 8) as f32 / (1 << 24) as f32
}

/// From 0 to 1, with smooth features about one unit across.
pub fn smooth(seed: u32, place: Vec2) -> f32 {
    let (corner, [across, down]) =
        (place.floor().as_ivec2(), (place - place.floor()).to_array().map(|share| ramp(0.0, 1.0, share)));
    let value = |dx: i32, dz: i32| random(seed, corner.x.wrapping_add(dx), corner.y.wrapping_add(dz));
    value(0, 0).lerp(value(1, 0), across).lerp(value(0, 1).lerp(value(1, 1), across), down)
}

/// Eases from 0 at `start` to 1 at `end`.
pub fn ramp(start: f32, end: f32, value: f32) -> f32 {
    let share = ((value - start) / (end - start)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
