//! Physics from the document to the world: the coordinator and the bundled backends in the real kernel.

mod conformance;
mod editing;
mod events;
mod faults;
mod meshes;
mod motion;
mod swapping;

use mortise_conformance::{COORDINATOR, Level};
use mortise_sdk::Result;
use mortise_sdk::physics::backend::SLOT;
use mortise_sdk::serde_json::{Value, json};
use mortise_testing::{Rig, RigBuilder};

const GRAVITY: f32 = 9.81;
const RAPIER: &str = "mortise/physics-rapier";
const JOLT: &str = "mortise/physics-jolt";
const BASIC: &str = "mortise/physics-basic";

fn with(backend: &str) -> RigBuilder {
    Rig::builder().modules(&[COORDINATOR.0, backend]).slot(SLOT, backend).settings(COORDINATOR.0, COORDINATOR.1)
}

/// Runs a test on each full backend that is built.
fn on_both(test: impl Fn(&Rig) -> Result<()>) -> Result<()> {
    for backend in [RAPIER, JOLT].into_iter().filter(|backend| mortise_testing::is_bundled(backend)) {
        println!("on {backend}");
        test(&with(backend).start()?)?;
    }
    Ok(())
}

fn dynamic(shape: &str, position: [f32; 3], scale: [f32; 3]) -> Value {
    json!({ "transform": { "position": position, "scale": scale }, "collider": { "shape": shape }, "body": {} })
}

fn crate_asleep(rig: &Rig) -> Result<Level> {
    let level =
        Level::play(rig, json!({ "floor": Level::floor(), "crate": dynamic("box", [0.0, 0.5, 0.0], [1.0; 3]) }))?;
    level.tick(240)?;
    let statistics = level.physics.statistics()?;
    assert_eq!((statistics.bodies, statistics.moving), (2, 0));
    Ok(level)
}

/// How many logged messages hold all of these.
fn logged(rig: &Rig, parts: &[&str]) -> Result<usize> {
    Ok(rig.messages()?.iter().filter(|message| parts.iter().all(|part| message.text.contains(part))).count())
}

#[track_caller]
fn assert_near(found: f32, expected: f32, tolerance: f32) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}
