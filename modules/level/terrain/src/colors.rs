//! The colour of the ground at each sample, in sRGB.

use mortise_sdk::api::math::Color;
use mortise_sdk::glam::{Vec2, Vec3, vec3};
use mortise_terrain_tiles::noise::{ramp, smooth};

use crate::ground::Ground;

/// What stands for a layer with no texture, by its place in the list. They are the Bloom editor's.
const MASKS: [Vec3; 8] = [
    vec3(0.36, 0.60, 0.24),
    vec3(0.72, 0.68, 0.30),
    vec3(0.55, 0.40, 0.26),
    vec3(0.58, 0.58, 0.60),
    vec3(0.80, 0.74, 0.55),
    vec3(0.90, 0.92, 0.95),
    vec3(0.30, 0.34, 0.42),
    vec3(0.62, 0.30, 0.28),
];

const LUSH: Vec3 = vec3(0.29, 0.46, 0.20);
const MEADOW: Vec3 = vec3(0.43, 0.56, 0.25);
const DRY: Vec3 = vec3(0.58, 0.59, 0.33);
const EARTH: Vec3 = vec3(0.48, 0.41, 0.29);
const ROCK: Vec3 = vec3(0.50, 0.48, 0.45);

pub fn masks() -> impl Iterator<Item = Color> {
    MASKS.iter().cycle().map(|mask| mask.to_array().into())
}

/// Patchy grass that dries with height, and gives way to earth and then rock on slopes.
pub fn natural(ground: &Ground, x: usize, z: usize) -> Vec3 {
    let (record, cell, noise) = (&ground.record, Vec2::new(x as f32, z as f32), |place| smooth(0, place));
    let patches = 0.55 * noise(cell / 19.0) + 0.3 * noise(cell.perp() / 7.3) + 0.15 * noise(cell / 2.7);
    // Against the terrain's size and not its highest point, so that shaping one part recolours no other.
    let height = 8.0 * ground.height(x, z) / (record.width.max(record.depth) as f32 * record.cell_size);
    let steepness = 1.0 - ground.normal(x, z).y + 0.08 * (patches - 0.5);
    let color = LUSH
        .lerp(MEADOW, ramp(0.2, 0.8, patches))
        .lerp(DRY, 0.7 * ramp(0.3, 1.2, height + 0.5 * (patches - 0.5)))
        .lerp(EARTH, ramp(0.07, 0.2, steepness))
        .lerp(ROCK, ramp(0.22, 0.38, steepness));
    color * (0.96 + 0.08 * noise(cell / 1.3))
}
