//! Speeds, crouching and jumping.

use mortise_sdk::Result;
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::json;

use crate::{CROUCH, JUMP, SPRINT, Yard, assert_near, block, on_both, peak};

#[test]
fn each_gait_has_its_speed() -> Result<()> {
    on_both(|rig| {
        for (wishes, speed) in [([0; 3], 4.0), (SPRINT, 7.0), (CROUCH, 2.0)] {
            let path = Yard::new(rig, json!({}))?.go(Vec3::new(1.0, 0.0, 1.0), wishes, 91)?;
            assert_near(path[90].distance(path[30]), speed, 0.01);
        }
        Ok(())
    })
}

#[test]
fn it_crouches_under_a_beam_and_stands_only_when_it_is_out() -> Result<()> {
    on_both(|rig| {
        let yard = Yard::new(rig, json!({ "beam": block([1.0, 1.3, -2.0], [4.0, 3.0, 2.0]) }))?;
        assert_near(yard.walk(Vec3::X, 60)?.x, 0.63, 0.03);
        yard.go(Vec3::X, CROUCH, 30)?;
        let path = yard.go(Vec3::X, [0; 3], 150)?;
        assert_near(path[40].x - path[10].x, 1.0, 0.01);
        assert_near(path[149].x - path[119].x, 2.0, 0.01);
        Ok(())
    })
}

#[test]
fn a_jump_reaches_its_height_unless_a_ceiling_stops_it() -> Result<()> {
    on_both(|rig| {
        let path = Yard::new(rig, json!({}))?.go(Vec3::ZERO, JUMP, 90)?;
        assert_near(peak(&path), 1.22, 0.02);
        assert!(path[50..].iter().all(|at| at.y < 0.03), "one press is one jump");
        let path = Yard::new(rig, json!({ "ceiling": block([-2.0, 2.2, -2.0], [2.0, 3.0, 2.0]) }))?.go(
            Vec3::ZERO,
            JUMP,
            25,
        )?;
        assert!((0.3..0.4).contains(&peak(&path)) && path[24].y < 0.03, "{path:?}");
        Ok(())
    })
}

#[test]
fn a_jump_counts_just_after_a_ledge_and_just_before_a_landing() -> Result<()> {
    on_both(|rig| {
        for (ticks, counts) in [(5, true), (12, false)] {
            let yard = Yard::new(rig, json!({ "floor": block([-2.0, -1.0, -2.0], [2.0, 0.0, 2.0]) }))?;
            while yard.0.column::<[u32; 13]>("character-state", "hero")?[3] == 1 {
                yard.walk(Vec3::X, 1)?;
            }
            let left = yard.walk(Vec3::X, ticks)?;
            assert_eq!(peak(&yard.go(Vec3::X, JUMP, 30)?) > left.y + 1.0, counts, "{ticks} ticks after the ledge");

            // The first jump lasts 42 ticks.
            let yard = Yard::new(rig, json!({}))?;
            yard.go(Vec3::ZERO, JUMP, 42 - ticks)?;
            assert_eq!(peak(&yard.go(Vec3::ZERO, JUMP, 50)?[20..]) > 1.0, counts, "{ticks} ticks before landing");
        }
        Ok(())
    })
}
