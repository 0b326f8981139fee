//! The colour of the ground at each sample, in sRGB.

use mortise_sdk::glam::{FloatExt, Vec2, Vec3, Vec3Swizzles, vec3};

use crate::ground::Ground;

/// Under all layers.
const UNPAINTED: Vec3 = vec3(0.55, 0.60, 0.50);
/// What stands for each layer, by its place in the list. They are the Bloom editor's, so a painted
/// level looks the same in both.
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

pub struct Palette<'a> {
    ground: &'a Ground,
    lowest: f32,
    /// From the lowest sample to the highest, but enough that slight bumps are not taken for hills.
    relief: f32,
}

impl<'a> Palette<'a> {
    pub fn new(ground: &'a Ground) -> Self {
        let lowest = ground.heights.iter().copied().fold(f32::INFINITY, f32::min);
        let highest = ground.heights.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        Self { ground, lowest, relief: (highest - lowest).max(4.0 * ground.cell_size) }
    }

    pub fn color(&self, x: usize, z: usize) -> Vec3 {
        if self.ground.layers.is_empty() {
            return self.natural(x, z);
        }
        let weights = self.ground.layers.iter().map(|weights| weights[z * self.ground.width + x].clamp(0.0, 1.0));
        weights.zip(MASKS.iter().cycle()).fold(UNPAINTED, |color, (weight, mask)| color.lerp(*mask, weight))
    }

    /// Patchy grass that dries with height, and gives way to earth and then rock on slopes.
    fn natural(&self, x: usize, z: usize) -> Vec3 {
        let position = self.ground.position(x, z);
        let cell = position.xz() / self.ground.cell_size;
        let patches = 0.55 * noise(cell / 19.0) + 0.3 * noise(cell.perp() / 7.3) + 0.15 * noise(cell / 2.7);
        let height = (position.y - self.lowest) / self.relief;
        let steepness = 1.0 - self.ground.normal(x, z).y + 0.08 * (patches - 0.5);
        let color = LUSH
            .lerp(MEADOW, ramp(0.2, 0.8, patches))
            .lerp(DRY, 0.7 * ramp(0.3, 1.2, height + 0.5 * (patches - 0.5)))
            .lerp(EARTH, ramp(0.07, 0.2, steepness))
            .lerp(ROCK, ramp(0.22, 0.38, steepness));
        color * (0.96 + 0.08 * noise(cell / 1.3))
    }
}

/// Eases from 0 at `start` to 1 at `end`.
fn ramp(start: f32, end: f32, value: f32) -> f32 {
    let share = ((value - start) / (end - start)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// Smooth noise from 0 to 1, with features about one unit across.
fn noise(place: Vec2) -> f32 {
    let (corner, within) = (place.floor().as_ivec2(), place - place.floor());
    let value = |dx: i32, dy: i32| {
        let seed =
            ((corner.x + dx) as u32).wrapping_mul(0x9E37_79B1) ^ ((corner.y + dy) as u32).wrapping_mul(0x85EB_CA77);
        ((seed ^ (seed >> 15)).wrapping_mul(0x2C1B_3C6D) >> 16) as f32 / 65535.0
    };
    let [across, down] = within.to_array().map(|share| ramp(0.0, 1.0, share));
    value(0, 0).lerp(value(1, 0), across).lerp(value(0, 1).lerp(value(1, 1), across), down)
}
