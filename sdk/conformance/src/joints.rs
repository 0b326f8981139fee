//! Joints: what each holds, its limits, its motor, and breaking.

use std::f32::consts::TAU;

use mortise_kernel::Kernel;
use mortise_sdk::Result;
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::Event;
use mortise_sdk::physics::backend::Capability::{Collisions, Joints, LockedAxes};
use mortise_sdk::serde_json::{Value, json};

use crate::Check;
use crate::level::{GRAVITY, Level, TICK, holds, near};

pub const CHECKS: &[Check] = &[
    (&[Joints], "pendulum period", pendulum),
    (&[Joints], "a fixed joint holds", fixed),
    (&[Joints], "limits", limits),
    (&[Joints], "a rope and a strut", lengths),
    (&[Joints], "a spring's stretch and period", spring),
    (&[Joints], "motors", motors),
    (&[Joints], "breaking", breaking),
    (&[Collisions, Joints], "jointed bodies pass through each other", passing),
    (&[LockedAxes, Joints], "a joint in a plane", planar),
];

/// A body of 1 kg that never sleeps, with a joint.
fn tied(shape: &str, position: [f32; 3], joint: Value) -> Value {
    Level::body(shape, position, json!({ "body": { "sleep": "never" }, "joint": joint }))
}

/// The mean seconds between one rise through zero and the next.
fn period(values: &[f32]) -> f32 {
    let rises = (0_u16..).zip(values.windows(2)).filter(|(_, pair)| pair[0] < 0.0 && pair[1] >= 0.0);
    let times: Vec<_> = rises.map(|(tick, pair)| f32::from(tick) + pair[0] / (pair[0] - pair[1])).collect();
    times.first().zip(times.last()).map_or(0.0, |(first, last)| (last - first) * TICK / (times.len() - 1) as f32)
}

fn pendulum(kernel: &Kernel) -> Result<String> {
    let (length, (sine, cosine)) = (2.0_f32, 0.1_f32.sin_cos());
    let (start, pivot) = ([length * sine, -length * cosine, 0.0], [-length * sine, length * cosine, 0.0]);
    // A rod to its centre does not turn the ball, so the ball's own inertia counts only on the others.
    let swung = length + 0.4 * 0.5 * 0.5 / length;
    let mut seen = String::new();
    for (kind, end, reduced) in
        [("distance", "other-anchor", length), ("ball", "anchor", swung), ("hinge", "anchor", swung)]
    {
        let level = Level::play(
            kernel,
            json!({ "bob": tied("sphere", start, json!({ "kind": kind, end: pivot, "axis": [0, 0, 1] })) }),
        )?;
        let swing = level.trace(600, || Ok(level.at("bob")?.x))?;
        seen = near(&format!("the period on a {kind} joint"), period(&swing), TAU * (reduced / GRAVITY).sqrt(), 0.02)?;
    }
    Ok(seen)
}

fn fixed(kernel: &Kernel) -> Result<String> {
    let scene = json!({
        "first": tied("box", [1.0, 0.0, 0.0], json!({ "kind": "fixed", "anchor": [-0.5, 0, 0] })),
        "second": tied("box", [2.0, 0.0, 0.0], json!({ "kind": "fixed", "anchor": [-0.5, 0, 0], "other": "first" })),
    });
    let level = Level::play(kernel, scene)?;
    level.tick(120)?;
    near("the sag of a beam of two boxes", level.at("second")?.distance(Vec3::X * 2.0), 0.0, 0.01)
}

fn limits(kernel: &Kernel) -> Result<String> {
    let scene = json!({
        "flap": tied("box", [1.0, 0.0, 0.0], json!({ "kind": "hinge", "anchor": [-1, 0, 0], "axis": [0, 0, 1], "min-angle": -0.5, "max-angle": 1 })),
        "arm": tied("box", [1.0, 0.0, 5.0], json!({ "kind": "ball", "anchor": [-1, 0, 0], "axis": [1, 0, 0], "max-angle": 0.4 })),
        "drawer": tied("box", [0.0, 0.0, 10.0], json!({ "kind": "slider", "axis": [1, 1, 0], "min-travel": -1.5, "max-travel": 3 })),
    });
    let level = Level::play(kernel, scene)?;
    level.tick(180)?;
    near("the angle in a ball joint's cone", level.at("arm")?.y.asin(), -0.4, 0.02)?;
    near(
        "how far a slider is from its stop",
        level.at("drawer")?.distance(Vec3::new(-1.0607, -1.0607, 10.0)),
        0.0,
        0.01,
    )?;
    near("a hinge's angle at its stop", level.at("flap")?.y.asin(), -0.5, 0.02)
}

fn lengths(kernel: &Kernel) -> Result<String> {
    let scene = json!({
        "hung": tied("sphere", [0.0; 3], json!({ "kind": "distance", "other-anchor": [0, 1, 0], "max-length": 3 })),
        "propped": tied("sphere", [5.0, 0.0, 0.0], json!({ "kind": "distance", "other-anchor": [0, -3, 0], "min-length": 2, "max-length": 4 })),
    });
    let level = Level::play(kernel, scene)?;
    level.tick(20)?;
    near("its fall while the rope is slack", level.at("hung")?.y, -GRAVITY / 18.0, 0.04)?;
    level.tick(70)?;
    near("the height on a strut", level.at("propped")?.y, -1.0, 0.02)?;
    near("the height on a taut rope", level.at("hung")?.y, -2.0, 0.02)
}

fn spring(kernel: &Kernel) -> Result<String> {
    let hung = |x, damping| {
        tied(
            "sphere",
            [x, 0.0, 0.0],
            json!({ "kind": "spring", "other-anchor": [0, 2, 0], "stiffness": 20, "damping": damping }),
        )
    };
    let level = Level::play(kernel, json!({ "calm": hung(0.0, 8), "lively": hung(5.0, 0) }))?;
    let bobbing = level.trace(300, || Ok(level.at("lively")?.y + GRAVITY / 20.0))?;
    near("its period", period(&bobbing), TAU / 20.0_f32.sqrt(), 0.03)?;
    near("the stretch of 20 N/m under 1 kg", -level.at("calm")?.y, GRAVITY / 20.0, 0.01)
}

fn motors(kernel: &Kernel) -> Result<String> {
    let lift = |z, strength| {
        tied(
            "box",
            [0.0, 0.0, z],
            json!({ "kind": "slider", "motor": "speed", "target-travel": 1, "motor-strength": strength }),
        )
    };
    let scene = json!({
        "wheel": tied("box", [0.0; 3], json!({ "kind": "hinge", "motor": "speed", "target-angle": 3 })),
        "door": tied("box", [0.0, 0.0, 5.0], json!({ "kind": "hinge", "motor": "position", "target-angle": 1 })),
        "strong": lift(10.0, 100.0),
        "weak": lift(15.0, GRAVITY / 2.0),
    });
    let level = Level::play(kernel, scene)?;
    let angle = || level.place("door").map(|place| place.rotation().to_scaled_axis().y);
    level.tick(60)?;
    near("the speed of a lift", level.velocity("strong")?.linear.y, 1.0, 0.02)?;
    near(
        "the fall of a lift with half the strength that it needs",
        level.velocity("weak")?.linear.y,
        -GRAVITY / 2.0,
        0.1,
    )?;
    near("the angle that a door seeks", angle()?, 1.0, 0.02)?;
    level.physics.set_motor_target(level.entity("door")?, -0.5)?;
    level.tick(60)?;
    near("the angle that it seeks next", angle()?, -0.5, 0.02)?;
    near("the speed of a wheel", level.velocity("wheel")?.angular.y, 3.0, 0.02)
}

fn breaking(kernel: &Kernel) -> Result<String> {
    let mut scene = json!({});
    for (z, kind) in (0_u8..).zip(["fixed", "hinge", "ball", "slider", "distance"]) {
        for (x, id, share) in [(0.0, "sound", 1.5), (5.0, "weak", 0.7)] {
            let joint =
                json!({ "kind": kind, "axis": [1, 0, 0], "other-anchor": [0, 1, 0], "break-force": GRAVITY * share });
            scene[format!("{id} {kind}")] = tied("box", [x, 0.0, f32::from(z) * 5.0], joint);
        }
    }
    for (x, id, share) in [(0.0, "sound", 1.5), (5.0, "weak", 0.7)] {
        // The whole weight is on the joint, however far the body is from it.
        let joint = json!({ "kind": "fixed", "anchor": [-1, 0, 0], "break-force": GRAVITY * share });
        scene[format!("{id} arm")] = tied("box", [x, 0.0, -10.0], joint);
        let joint =
            json!({ "kind": "hinge", "anchor": [-1, 0, 0], "axis": [0, 1, 0], "break-torque": GRAVITY * share });
        scene[format!("{id} gate")] = tied("box", [x, 0.0, -15.0], joint);
        scene[format!("{id} beam")] = tied(
            "box",
            [x, 0.0, -5.0],
            json!({ "kind": "fixed", "anchor": [-1, 0, 0], "break-torque": GRAVITY * share }),
        );
    }
    let ids: Vec<_> = scene.as_object().into_iter().flatten().map(|(id, _)| id.clone()).collect();
    let level = Level::play(kernel, scene)?;
    level.tick(60)?;
    let events = level.events()?;
    for id in ids {
        let entity = level.entity(&id)?;
        let breaks =
            events.iter().filter(|event| event.kind == Event::JOINT_BREAK && event.entities[0] == entity).count();
        let (is_weak, height) = (id.starts_with("weak"), level.at(&id)?.y);
        holds(
            breaks == usize::from(is_weak) && (height < -1.0) == is_weak,
            &format!("the {id} joint does as its name says"),
            (breaks, height),
        )?;
    }
    Ok("each kind bears two thirds of its limit, and breaks once above it".to_owned())
}

fn passing(kernel: &Kernel) -> Result<String> {
    let height = |collide| {
        let joint = json!({ "kind": "slider", "other": "plate", "min-travel": -3, "collide": collide });
        let level =
            Level::play(kernel, json!({ "plate": { "collider": {} }, "box": tied("box", [0.0, 1.2, 0.0], joint) }))?;
        level.tick(120).and_then(|()| Ok(level.at("box")?.y))
    };
    near("its height when they collide", height(true)?, 1.0, 0.01)?;
    near("its height when they do not", height(false)?, -1.8, 0.01)
}

fn planar(kernel: &Kernel) -> Result<String> {
    let mut bob = tied("box", [2.0, 0.0, 0.0], json!({ "kind": "ball", "anchor": [-2, 0, 0] }));
    bob["body"] = json!({ "lock-position": "z", "lock-rotation": "xy", "velocity": [0, 0, 3] });
    let level = Level::play(kernel, json!({ "bob": bob }))?;
    let path = level.trace(90, || level.at("bob"))?;
    holds(path.iter().any(|at| at.x < -1.0), "it swings to the other side", path.last())?;
    near("its worst stretch", path.iter().fold(0.0, |worst, at| (at.length() - 2.0).abs().max(worst)), 0.0, 0.03)?;
    near("its worst distance from the plane", path.iter().fold(0.0, |worst, at| at.z.abs().max(worst)), 0.0, 0.005)
}
