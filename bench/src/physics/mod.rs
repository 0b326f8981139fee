//! Physics through the kernel, the world and a backend, beside a program that calls the library itself.

#[cfg(feature = "jolt")]
mod jolt;
mod rapier;

use std::time::Instant;

use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::physics::{Physics, QueryFilter};
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::backend::SLOT;
use mortise_sdk::physics::{BatchHit, Ray};
use mortise_sdk::{Error, Result};
use mortise_testing::{Rig, RigBuilder};
use serde_json::{Value, json};

#[cfg(feature = "jolt")]
pub use self::jolt::Jolt;
pub use self::rapier::Rapier;
use crate::Measurement;
use crate::timing::{median, race};

const BOXES: u32 = 10_000;
const SLEEPERS: u32 = 100_000;
/// Three seconds, in which the boxes fall, land and tumble.
const TICKS: u32 = 180;
/// Half the floor's extent. Its top is at height 0.
const FLOOR: Vec3 = Vec3::new(200.0, 0.5, 200.0);

/// A physics library, called as its own examples do, on the same scene with the same solver settings.
pub trait Library: Sized {
    const MODULE: &str;
    /// Of the measurements of a tick, a step, rays, a swap and sleepers.
    const NAMES: [&str; 5];

    /// A floor and a box of one metre and one kilogram at each position.
    fn build(boxes: &[Vec3]) -> Result<Self>;
    fn step(&mut self) -> Result<()>;
    /// Adds each ray's first hit, as its body, distance, point and normal.
    fn cast(&self, rays: &[Ray], hits: &mut Vec<(u32, f32, Vec3, Vec3)>) -> Result<()>;
}

fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, Into::into)
}

fn modules(backend: &str) -> RigBuilder {
    Rig::builder().modules(&["mortise/physics", "mortise/physics-basic", backend]).slot(SLOT, backend)
}

/// Boxes in layers of `side` x `side`. Layers are staggered, so that they tumble and do not land in columns.
fn layers(count: u32, side: u32) -> Vec<Vec3> {
    let position = |index: u32| {
        let [x, y, z] = [index % side, index / (side * side), index / side % side].map(|step| step as f32);
        let shift = y % 3.0 * 0.4;
        Vec3::new(x * 1.5 + shift, 2.0 + y * 1.5, z * 1.5 + shift)
    };
    (0..count).map(position).collect()
}

/// A game of those boxes, with no tick run yet.
fn play(rig: RigBuilder, boxes: &[Vec3]) -> Result<(Rig, Physics)> {
    let entity = |id: String, components: Value| json!({ "id": id, "name": id, "components": components });
    let floor = entity(
        "floor".to_owned(),
        json!({ "transform": { "position": [0, -FLOOR.y, 0], "scale": FLOOR * 2.0 }, "collider": {} }),
    );
    let boxes = (0..).zip(boxes).map(|(index, position)| {
        entity(format!("box{index}"), json!({ "transform": { "position": position }, "collider": {}, "body": {} }))
    });
    let scene =
        json!({ "format": 1, "name": "Heap", "entities": std::iter::once(floor).chain(boxes).collect::<Vec<_>>() });
    let rig = rig.start()?;
    rig.import::<Document>()?.load(scene.to_string().as_bytes())?;
    rig.import::<Clock>()?.play()?;
    let physics = rig.import()?;
    Ok((rig, physics))
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let start = Instant::now();
    work().map(|value| (start.elapsed().as_secs_f64() * 1e3, value))
}

fn measured(name: &'static str, [ours, baseline]: [f64; 2], target: f64) -> Measurement {
    Measurement { name, ours, baseline, unit: "ms", target }
}

/// Ten thousand boxes fall into a heap, a tick of each program in turn. Then rays are cast at the heap.
pub fn heap<L: Library>() -> Result<Vec<Measurement>> {
    let boxes = layers(BOXES, 20);
    let ((rig, physics), mut library) = (play(modules(L::MODULE), &boxes)?, L::build(&boxes)?);
    // The first frame builds the bodies.
    rig.frame()?;
    library.step()?;
    let (mut whole, mut step, mut direct) = (0.0, 0.0, 0.0);
    for _ in 0..TICKS {
        whole += timed(|| rig.frame())?.0;
        direct += timed(|| library.step())?.0;
        let statistics = physics.statistics()?;
        // Sleeping boxes would cost Mortise nothing, and flatter it.
        if statistics.moving < BOXES * 9 / 10 {
            return Err(Error::failed(format!("only {} of {BOXES} boxes are moving", statistics.moving)));
        }
        step += statistics.step_seconds * 1e3;
    }
    let [whole, step, direct] = [whole, step, direct].map(|sum| sum / f64::from(TICKS));

    let from_above =
        |index: u16| Vec3::new(f32::from(index % 100) * 0.4 - 5.0, 60.0, f32::from(index / 100) * 0.4 - 5.0);
    let rays: Vec<_> =
        (0..10_000).map(|index| Ray { origin: from_above(index), travel: Vec3::new(3.0, -70.0, 2.0) }).collect();
    let (mut ours, mut theirs) = (Vec::<BatchHit>::new(), Vec::new());
    let mut cast_directly = || {
        theirs.clear();
        library.cast(&rays, &mut theirs)
    };
    let seconds = race(41, [&mut || physics.cast_rays(&rays, QueryFilter::ALL, &mut ours), &mut cast_directly])?;
    if ours.len() != rays.len() || theirs.len() != rays.len() {
        return Err(Error::failed(format!("{} and {} of the rays hit, and all should", ours.len(), theirs.len())));
    }
    Ok(vec![
        measured(L::NAMES[0], [whole, step], 1.03),
        measured(L::NAMES[1], [step, direct], 1.0),
        measured(L::NAMES[2], seconds.map(|seconds| seconds * 1e3), 1.1),
    ])
}

/// From choosing the backend in mid-game until it holds every body, beside building the same bodies.
pub fn swap<L: Library>() -> Result<Vec<Measurement>> {
    let (boxes, ray) = (layers(BOXES, 20), Ray { origin: Vec3::Y * 60.0, travel: Vec3::Y * -70.0 });
    let other = modules("mortise/physics-basic").modules(&[L::MODULE]);
    let (rig, physics) = play(other.clone(), &boxes)?;
    let [other, chosen] = [other, modules(L::MODULE)].map(|modules| modules.lock(&mortise_testing::bundle()));
    let (other, chosen, mut samples) = (other?, chosen?, [Vec::new(), Vec::new()]);
    for _ in 0..15 {
        // Ending the game frees the backend's bodies, as dropping the library's world does.
        rig.import::<Clock>()?.stop()?;
        rig.import::<Clock>()?.play()?;
        rig.update(&other)?;
        rig.frame()?;
        // Any query hands the bodies over. An empty one does nothing else.
        let hand_over = || physics.cast_rays(&[] as &[Ray], QueryFilter::ALL, &mut Vec::<BatchHit>::new());
        let (swapped, ()) = timed(|| rig.update(&chosen).and_then(|_| hand_over()))?;
        if physics.statistics()?.bodies != BOXES + 1
            || physics.cast_ray(ray.origin, ray.travel, QueryFilter::ALL)?.is_none()
        {
            return Err(Error::failed("the new backend does not have the bodies"));
        }
        samples[0].push(swapped);
        samples[1].push(timed(|| L::build(&boxes))?.0);
        rig.import::<Clock>()?.stop()?;
        rig.frame()?;
        physics.statistics()?;
    }
    Ok(vec![measured(L::NAMES[3], samples.map(median), 1.5)])
}

/// What a tick takes besides the library's step, with bodies that float until they fall asleep.
pub fn asleep<L: Library>() -> Result<Vec<Measurement>> {
    let weightless = modules(L::MODULE).settings("mortise/physics", "gravity = [0, 0, 0]");
    let (rig, physics) = play(weightless, &layers(SLEEPERS, 100))?;
    rig.frame()?;
    let (mut awake, mut asleep) = (Vec::new(), Vec::new());
    for _ in 0..600 {
        let (whole, statistics) = (timed(|| rig.frame())?.0, physics.statistics()?);
        let share = whole - statistics.step_seconds * 1e3;
        match statistics.moving {
            SLEEPERS => awake.push(share),
            0 if asleep.len() < 60 => asleep.push(share),
            0 if !awake.is_empty() => return Ok(vec![measured(L::NAMES[4], [asleep, awake].map(median), 0.01)]),
            _ => {}
        }
    }
    Err(Error::failed("the bodies did not all move and then all fall asleep"))
}
