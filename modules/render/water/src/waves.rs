//! Waves as a sum of sines. The shader and buoyancy are given the same numbers.

use std::f64::consts::TAU;

use mortise_sdk::glam::{Vec2, Vec4, Vec4Swizzles, vec2};
use mortise_sdk::render::TIME_PERIOD;

/// Each one's heading, and its shares of the length and the height.
const TRAINS: [(Vec2, f64, f32); 4] = [
    (vec2(0.96, 0.28), 1.0, 0.45),
    (vec2(0.6, -0.8), 0.63, 0.27),
    (vec2(-0.28, 0.96), 0.41, 0.17),
    (vec2(-0.8, -0.6), 0.23, 0.11),
];
const GRAVITY: f64 = 9.81;
/// Waves at their true speed look hurried at the size of a pool.
const CALM: f64 = 0.5;

/// Each is the radians in a metre along X and along Z, the radians in a second, and its height.
#[derive(Clone, Copy)]
pub struct Waves(pub [Vec4; 4]);

impl Waves {
    pub fn new(amplitude: f32, length: f32, speed: f32) -> Self {
        Self(TRAINS.map(|(heading, of_length, of_height)| {
            let per_metre = TAU / (f64::from(length) * of_length);
            // Whole turns in the period of the shaders' time, so that nothing jumps when that starts again.
            let turns = ((GRAVITY * per_metre).sqrt() * CALM * f64::from(speed) * TIME_PERIOD / TAU).round();
            (heading * per_metre as f32).extend((turns * TAU / TIME_PERIOD) as f32).extend(amplitude * of_height)
        }))
    }

    /// Above the still surface. `libm` gives the same bits on every machine, as the state hash needs.
    pub fn height(&self, place: Vec2, elapsed: f64) -> f32 {
        let time = (elapsed % TIME_PERIOD) as f32;
        self.0.iter().map(|wave| wave.w * libm::sinf(wave.xy().dot(place) - wave.z * time)).sum()
    }
}
