//! A clear sky on Earth, from sunlight that is scattered once by air and by haze. Lengths are in kilometres.

use std::f32::consts::{PI, TAU};

use mortise_sdk::glam::{Vec2, Vec3};

/// The side of the panorama, in pixels.
pub const SIDE: u32 = 128;

const GROUND: f32 = 6360.0;
const TOP: f32 = 6420.0;
const EYE: Vec3 = Vec3::new(0.0, GROUND + 0.3, 0.0);
/// The share of each colour that a kilometre scatters at sea level.
const AIR: Vec3 = Vec3::new(5.8e-3, 13.5e-3, 33.1e-3);
const HAZE: f32 = 4e-3;
/// What ozone takes, in step with the air. It keeps the sky blue at dusk.
const OZONE: Vec3 = Vec3::new(1.2e-3, 3.5e-3, 0.16e-3);
/// The heights at which air and haze are e times thinner.
const THINNING: Vec2 = Vec2::new(8.0, 1.2);
/// How much haze scatters forwards.
const FORWARDS: f32 = 0.76;
/// Brings the sky to the renderer's scale, with the light that is scattered more than once.
const GAIN: f32 = 17.0;

pub struct Atmosphere {
    /// Of unit length.
    pub towards_sun: Vec3,
    /// 1 for a clear day.
    pub haze: f32,
}

impl Atmosphere {
    /// Linear light from all directions, as `sky-map` lays it out.
    pub fn panorama(&self) -> Vec<Vec3> {
        let pixel = |index: u32| {
            let share = |pixel: u32| (pixel as f32 + 0.5) / SIDE as f32;
            let (around, down) =
                (Vec2::from_angle((share(index % SIDE) - 0.5) * TAU), Vec2::from_angle(share(index / SIDE) * PI));
            let sky = self.light_from(Vec3::new(around.y * down.y, down.x.max(0.03), -around.x * down.y).normalize());
            let ground = Vec3::new(0.2, 0.19, 0.16) * (0.15 + self.towards_sun.y.max(0.0));
            sky.lerp(ground, (-2.5 * down.x).clamp(0.0, 1.0))
        };
        (0..SIDE * SIDE).map(pixel).collect()
    }

    /// The share of each colour of the sun that arrives, compared with noon.
    pub fn sunlight(&self) -> Vec3 {
        self.passing(depth(EYE, self.towards_sun)) / self.passing(depth(EYE, Vec3::Y))
    }

    fn passing(&self, depth: Vec2) -> Vec3 {
        (-(AIR + OZONE) * depth.x - 1.1 * HAZE * self.haze * depth.y).exp()
    }

    fn light_from(&self, ray: Vec3) -> Vec3 {
        let cosine = ray.dot(self.towards_sun);
        let by_air = AIR * (3.0 / (16.0 * PI) * (1.0 + cosine * cosine));
        let spread = 1.0 + FORWARDS * FORWARDS - 2.0 * FORWARDS * cosine;
        let by_haze = HAZE * self.haze * (1.0 - FORWARDS * FORWARDS) / (4.0 * PI * spread.powf(1.5));
        let (mut light, mut behind) = (Vec3::ZERO, Vec2::ZERO);
        for (place, matter) in stretches(EYE, ray, 12) {
            // Light that is scattered out of a ray is partly scattered in again, which keeps the horizon from yellowing.
            let passing = self.passing(0.6 * (behind + matter / 2.0) + depth(place, self.towards_sun));
            light += passing * (by_air * matter.x + by_haze * matter.y);
            behind += matter;
        }
        light * GAIN / (1.0 + 0.9 * GAIN * light.element_sum() / 3.0)
    }
}

/// The air and haze between a place and space, as lengths at sea level.
fn depth(from: Vec3, ray: Vec3) -> Vec2 {
    stretches(from, ray, 5).map(|(_, matter)| matter).sum()
}

/// The middle of each part of a ray, with its air and haze. The near parts, where there is most, are the shortest.
fn stretches(from: Vec3, ray: Vec3, count: u8) -> impl Iterator<Item = (Vec3, Vec2)> {
    let along = from.dot(ray);
    let length = (along * along + (TOP - from.length()) * (TOP + from.length())).max(0.0).sqrt() - along;
    (0..count).map(move |index| {
        let [start, end] = [index, index + 1].map(|index| length * (f32::from(index) / f32::from(count)).powi(2));
        let place = from + ray * (start + end) / 2.0;
        (place, (-(place.length() - GROUND).max(0.0) / THINNING).exp() * (end - start))
    })
}
