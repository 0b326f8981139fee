//! Another backend takes over in mid-game.

use mortise_conformance::Level;
use mortise_sdk::Result;
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::Event;
use mortise_sdk::serde_json::{Value, json};

use crate::{BASIC, JOLT, RAPIER, assert_near, with};

fn busy() -> Value {
    let hinged = json!({ "anchor": [-2, 0, 0], "axis": [0, 0, 1], "min-angle": -2, "max-angle": 0.1 });
    json!({
        "floor": Level::floor(),
        "thrown": Level::body("sphere", [0.0, 40.0, 9.0], json!({ "body": { "velocity": [3, 5, 0], "angular-velocity": [0, 2, 0] } })),
        "resting": Level::body("box", [9.0, 0.5, 0.0], json!({ "collider": { "report-contacts": true }, "body": { "sleep": "never" } })),
        "sleeper": Level::body("box", [20.0, 5.0, 0.0], json!({ "body": { "sleep": "from-start" } })),
        "flap": Level::body("box", [2.0, 9.0, 0.0], json!({ "joint": hinged, "body": { "angular-damping": 1 } })),
        "door": Level::body("box", [0.0, 9.0, -9.0], json!({ "joint": { "motor": "speed", "target-angle": 1 } })),
        "snapped": Level::body("box", [0.0, 90.0, -20.0], json!({ "joint": { "kind": "fixed", "break-force": 1 } })),
        "zone": { "transform": { "position": [9, 0.5, 0] }, "collider": { "trigger": true } },
    })
}

#[test]
fn poses_speeds_joints_and_events_carry_over() -> Result<()> {
    for (first, second) in [(RAPIER, JOLT), (JOLT, RAPIER)].into_iter().filter(|_| mortise_testing::is_bundled(JOLT)) {
        let (rig, undisturbed) = (with(first).start()?, with(first).start()?);
        let (level, expected) = (Level::play(&rig, busy())?, Level::play(&undisturbed, busy())?);
        for level in [&level, &expected] {
            level.physics.set_motor_target(level.entity("door")?, -2.0)?;
            level.tick(30)?;
            level.events()?;
        }
        rig.change_to(&with(second))?;
        for _ in 0..20 {
            level.tick(1).and_then(|()| expected.tick(1))?;
            for id in ["thrown", "resting", "sleeper", "flap", "door", "snapped"] {
                assert!(
                    level.at(id)?.abs_diff_eq(expected.at(id)?, 0.06),
                    "{first}: {id}: {} {}",
                    level.at(id)?,
                    expected.at(id)?
                );
            }
        }
        assert_near(level.velocity("thrown")?.angular.y, 2.0, 1e-3);
        assert_near(level.velocity("door")?.angular.y, -2.0, 0.02);
        level.tick(120)?;
        let swung =
            level.trace(120, || level.at("flap"))?.into_iter().map(|at| (at - Vec3::Y * 9.0).truncate().to_angle());
        assert!(swung.fold(0.0, f32::min) > -2.02, "its limit is still counted from where it started");
        let events = level.events()?;
        let is_news = |event: &&Event| ![Event::CONTACT_STAY, Event::SLEEP].contains(&event.kind);
        assert_eq!((events.iter().find(is_news), level.physics.statistics()?.joints), (None, 2), "{first}");
        assert!(events.iter().any(|event| event.kind == Event::CONTACT_STAY));
    }
    Ok(())
}

#[test]
fn a_joint_outlasts_a_backend_that_has_none() -> Result<()> {
    let rig = with(RAPIER).start()?;
    let hung = Level::body(
        "box",
        [0.0; 3],
        json!({ "joint": { "kind": "distance", "other-anchor": [0, 1, 0], "max-length": 2 } }),
    );
    let level = Level::play(&rig, json!({ "hung": hung }))?;
    level.tick(5)?;
    for (backend, ticks, joints) in [(BASIC, 10, 0), (RAPIER, 60, 1)] {
        rig.change_to(&with(backend).modules(&[RAPIER, BASIC]))?;
        level.tick(ticks)?;
        assert_eq!(level.physics.statistics()?.joints, joints);
    }
    assert_near(level.at("hung")?.y, -1.0, 0.02);
    Ok(())
}

#[test]
fn a_backends_own_settings_take_effect_in_mid_game() -> Result<()> {
    // With one step to a tick the fall is ahead by half a tick, and with many by next to nothing.
    for (backend, coarse, fine) in
        [(RAPIER, "substeps = 1", "substeps = 4"), (JOLT, "collision-steps = 1", "collision-steps = 4")]
    {
        if mortise_testing::is_bundled(backend) {
            let rig = with(backend).settings(backend, coarse).start()?;
            let level = Level::play(&rig, json!({ "ball": Level::body("sphere", [0.0; 3], json!({})) }))?;
            level.tick(60)?;
            assert_near(level.at("ball")?.y, -4.905 * (1.0 + 1.0 / 60.0), 0.002);
            let start = level.at("ball")?.y;
            rig.change_to(&with(backend).settings(backend, fine))?;
            level.tick(60)?;
            assert_near(level.at("ball")?.y - start, -9.81 - 4.905 * (1.0 + 1.0 / 240.0), 0.004);
        }
    }
    Ok(())
}
