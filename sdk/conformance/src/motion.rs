//! One body on its own: falling, being pushed, being locked and falling asleep.

use mortise_kernel::Kernel;
use mortise_sdk::Result;
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::backend::Capability::{Collisions, Forces, LockedAxes, Sleep};
use mortise_sdk::physics::{Event, Velocity};
use mortise_sdk::serde_json::json;

use crate::Check;
use crate::level::{GRAVITY, Level, holds, near};

pub const CHECKS: &[Check] = &[
    (&[], "free fall", free_fall),
    (&[], "damping and gravity scale", damping),
    (&[], "a new pose and speed", changes),
    (&[], "the same motion twice", repeats),
    (&[Forces], "force and impulse", force),
    (&[Forces], "torque and leverage", torque),
    (&[Collisions, Forces, LockedAxes], "motion in a plane", plane),
    (&[Collisions, Sleep], "sleeping and waking", sleep),
];

fn free_fall(kernel: &Kernel) -> Result<String> {
    let level = Level::play(
        kernel,
        json!({ "ball": Level::body("sphere", [0.0; 3], json!({ "body": { "velocity": [2, 0, 0] } })) }),
    )?;
    level.tick(60)?;
    near("its speed", level.velocity("ball")?.linear.y, -GRAVITY, 0.02)?;
    near("its drift", level.at("ball")?.x, 2.0, 0.01)?;
    // The simplest sound integrator is ahead by half a tick.
    near("its fall in a second", -level.at("ball")?.y, GRAVITY / 2.0, 0.09)
}

fn damping(kernel: &Kernel) -> Result<String> {
    let body = json!({ "body": { "velocity": [10, 0, 0], "linear-damping": 1, "gravity-scale": 0 } });
    let level = Level::play(kernel, json!({ "ball": Level::body("sphere", [0.0; 3], body) }))?;
    level.tick(60)?;
    near("its fall with no gravity", level.at("ball")?.y, 0.0, 1e-4)?;
    near("the share of its speed left after a second", level.velocity("ball")?.linear.x / 10.0, (-1.0_f32).exp(), 0.01)
}

fn changes(kernel: &Kernel) -> Result<String> {
    let level = Level::play(
        kernel,
        json!({ "ball": Level::body("sphere", [0.0; 3], json!({ "body": { "gravity-scale": 0 } })) }),
    )?;
    level.tick(5)?;
    level.put("ball", Vec3::X * 20.0)?;
    level.world.write(
        Velocity::NAME,
        &[level.entity("ball")?],
        &[Velocity { linear: Vec3::X * 3.0, angular: Vec3::ZERO }],
    )?;
    level.tick(60)?;
    near("its place a second later", level.at("ball")?.x, 23.0, 0.01)
}

fn repeats(kernel: &Kernel) -> Result<String> {
    let hash = || {
        let mut scene = json!({ "floor": Level::floor() });
        for index in 0..24_u8 {
            let position = [f32::from(index % 3) * 0.7, 1.0 + f32::from(index) * 0.6, f32::from(index % 2) * 1.1];
            scene[format!("e{index}")] = Level::body(["box", "sphere"][usize::from(index % 2)], position, json!({}));
        }
        let level = Level::play(kernel, scene)?;
        level.tick(90).and_then(|()| level.world.state_hash())
    };
    let hashes = [hash()?, hash()?];
    holds(hashes[0] == hashes[1], "a heap of 24 ends in the same state", hashes)
}

fn force(kernel: &Kernel) -> Result<String> {
    let level =
        Level::play(kernel, json!({ "ball": Level::body("sphere", [0.0; 3], json!({ "body": { "mass": 4 } })) }))?;
    let ball = level.entity("ball")?;
    level.physics.apply_impulse(ball, Vec3::X * 8.0, None)?;
    for _ in 0..60 {
        level.physics.apply_force(ball, Vec3::Y * 4.0 * GRAVITY, None)?;
        level.tick(1)?;
    }
    near("its height when held up by its weight", level.at("ball")?.y, 0.0, 0.005)?;
    level.tick(30)?;
    near("its fall once that ends", level.velocity("ball")?.linear.y, -GRAVITY / 2.0, 0.02)?;
    near("the speed that 8 N·s gives 4 kg", level.velocity("ball")?.linear.x, 2.0, 0.005)
}

fn torque(kernel: &Kernel) -> Result<String> {
    // A ball of 10 kg and radius 0.5 m has a moment of inertia of 1.
    let ball = |x| Level::body("sphere", [x, 0.0, 0.0], json!({ "body": { "mass": 10, "gravity-scale": 0 } }));
    let level = Level::play(kernel, json!({ "turned": ball(0.0), "struck": ball(5.0), "spun": ball(10.0) }))?;
    level.physics.apply_impulse(level.entity("struck")?, Vec3::Y * 4.0, Some(Vec3::X * 5.5))?;
    level.physics.apply_angular_impulse(level.entity("spun")?, Vec3::X * 3.0)?;
    for _ in 0..60 {
        level.physics.apply_torque(level.entity("turned")?, Vec3::Y * 2.0)?;
        level.tick(1)?;
    }
    near("the spin from an impulse at its edge", level.velocity("struck")?.angular.z, 2.0, 0.02)?;
    near("the spin from an angular impulse", level.velocity("spun")?.angular.x, 3.0, 0.02)?;
    near("the spin from 2 N·m for a second", level.velocity("turned")?.angular.y, 2.0, 0.02)
}

fn plane(kernel: &Kernel) -> Result<String> {
    let flat = json!({ "body": { "lock-position": "z", "lock-rotation": "xy", "velocity": [2, 0, 5], "angular-velocity": [3, 3, 3] } });
    let pinned = json!({ "body": { "lock-position": "xyz", "lock-rotation": "xz" } });
    let scene = json!({ "floor": Level::floor(), "flat": Level::body("box", [0.0, 2.0, 0.0], flat), "pinned": Level::body("box", [-9.0, 3.0, 0.0], pinned) });
    let level = Level::play(kernel, scene)?;
    level.physics.apply_impulse(level.entity("pinned")?, Vec3::X, Some(Vec3::new(-9.0, 3.3, 0.5)))?;
    level.tick(30)?;
    level.physics.apply_impulse(level.entity("flat")?, Vec3::Z * 5.0, Some(Vec3::Y * 3.0))?;
    level.tick(90)?;
    let (flat, pinned) = (level.place("flat")?, level.place("pinned")?);
    near("the travel of a body that may only turn", pinned.position.distance(Vec3::new(-9.0, 3.0, 0.0)), 0.0, 0.005)?;
    near("its tilt", (pinned.rotation() * Vec3::Y).y, 1.0, 1e-3)?;
    holds(level.velocity("pinned")?.angular.y > 1.0, "it still turns about its free axis", level.velocity("pinned")?)?;
    near("the tilt of a body in a plane", (flat.rotation() * Vec3::Z).z, 1.0, 1e-3)?;
    holds(flat.position.x > 0.5, "it still travels in the plane", flat.position)?;
    near("its distance from the plane", flat.position.z, 0.0, 1e-3)
}

fn sleep(kernel: &Kernel) -> Result<String> {
    let body = |x, y, sleep| Level::body("box", [x, y, 0.0], json!({ "body": { "sleep": sleep } }));
    let scene = json!({ "floor": Level::floor(), "crate": body(0.0, 0.5, "at-rest"), "wakeful": body(5.0, 0.5, "never"), "hung": body(9.0, 4.0, "from-start") });
    let level = Level::play(kernel, scene)?;
    level.tick(240)?;
    near("the height of one that starts asleep", level.at("hung")?.y, 4.0, 1e-4)?;
    near("the count of those awake", level.physics.statistics()?.moving as f32, 1.0, 0.0)?;
    level.put("crate", Vec3::Y * 2.0)?;
    level.tick(10)?;
    let seen: Vec<_> = level.events()?.iter().map(|event| (event.kind, event.entities[0])).collect();
    let resting = level.entity("crate")?;
    holds(
        seen == [(Event::SLEEP, resting), (Event::WAKE, resting)],
        "a resting crate sleeps, and wakes when moved",
        seen,
    )
}
