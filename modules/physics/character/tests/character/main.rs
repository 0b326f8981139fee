//! Characters on both full backends, in the real kernel.

mod controller;
mod motor;
mod playground;
mod presets;

use mortise_conformance::Level;
use mortise_sdk::Result;
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::backend::SLOT;
use mortise_sdk::serde_json::{Value, json};
use mortise_testing::{Rig, RigBuilder};

const BACKENDS: [&str; 2] = ["mortise/physics-rapier", "mortise/physics-jolt"];
const JUMP: [u32; 3] = [1, 0, 0];
const SPRINT: [u32; 3] = [0, 1, 0];
const CROUCH: [u32; 3] = [0, 0, 1];

fn with(backend: &str) -> RigBuilder {
    Rig::builder().modules(&["mortise/character", "mortise/movers", "mortise/scene", backend]).slot(SLOT, backend)
}

fn on_both(test: impl Fn(&Rig) -> Result<()>) -> Result<()> {
    for backend in BACKENDS.into_iter().filter(|backend| mortise_testing::is_bundled(backend)) {
        println!("on {backend}");
        test(&with(backend).start()?)?;
    }
    Ok(())
}

/// A scene with a floor, and a character called `hero` that has settled at the origin.
struct Yard(Level);

impl Yard {
    fn new(rig: &Rig, mut scene: Value) -> Result<Self> {
        scene["floor"] = scene.get("floor").cloned().unwrap_or_else(Level::floor);
        scene["hero"] =
            json!({ "transform": { "position": [0, 0.05, 0] }, "character": {}, "motor": { "driver": "game" } });
        let level = Level::play(rig, scene)?;
        level.tick(10).map(|()| Self(level))
    }

    /// Asks this of the character, and gives where it is after each of `ticks`.
    fn go(&self, direction: Vec3, wishes: [u32; 3], ticks: u32) -> Result<Vec<Vec3>> {
        self.0.world.write(
            "character-intent",
            &[self.0.entity("hero")?],
            [direction.to_array().map(f32::to_bits), wishes].as_flattened(),
        )?;
        self.0.trace(ticks, || self.0.at("hero"))
    }

    fn walk(&self, direction: Vec3, ticks: u32) -> Result<Vec3> {
        self.go(direction, [0; 3], ticks).and_then(|_| self.0.at("hero"))
    }
}

/// A static box between two corners.
fn block(min: [f32; 3], max: [f32; 3]) -> Value {
    let (min, max) = (Vec3::from(min), Vec3::from(max));
    json!({ "transform": { "position": (min + max) / 2.0, "scale": max - min }, "collider": {} })
}

fn peak(path: &[Vec3]) -> f32 {
    path.iter().fold(f32::MIN, |peak, at| at.y.max(peak))
}

#[track_caller]
fn assert_near(found: f32, expected: f32, tolerance: f32) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}
