//! Walls, steps, slopes, platforms and pushing.

use mortise_conformance::Level;
use mortise_sdk::Result;
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::json;

use crate::{Yard, assert_near, block, on_both, peak};

#[test]
fn it_stands_still_and_slides_along_a_wall_into_a_corner() -> Result<()> {
    on_both(|rig| {
        let yard = Yard::new(
            rig,
            json!({ "wall": block([2.0, 0.0, -9.0], [3.0, 3.0, 9.0]), "end": block([-9.0, 0.0, 6.0], [3.0, 3.0, 7.0]) }),
        )?;
        let rest = yard.walk(Vec3::ZERO, 1)?;
        assert!(yard.walk(Vec3::ZERO, 120)?.abs_diff_eq(rest, 1e-3) && (0.0..0.03).contains(&rest.y), "{rest}");
        let along = yard.walk(Vec3::new(1.0, 0.0, 1.0), 90)?;
        assert_near(along.x, 1.63, 0.02);
        assert!(along.z > 3.5, "{along}");
        let path = yard.go(Vec3::new(1.0, 0.0, 1.0), [0; 3], 120)?;
        assert!(path[90..].iter().all(|at| at.abs_diff_eq(Vec3::new(1.63, 0.02, 5.63), 0.02)), "{:?}", &path[110..]);
        Ok(())
    })
}

#[test]
fn it_climbs_and_descends_steps_but_no_higher_ledge() -> Result<()> {
    on_both(|rig| {
        for speed in [1.0, 0.15] {
            let mut scene = json!({ "ledge": block([5.0, 0.0, -2.0], [9.0, 1.65, 2.0]) });
            for step in 0..4_u8 {
                scene[format!("step{step}")] =
                    block([1.0 + 0.3 * f32::from(step), 0.0, -2.0], [5.0, 0.3 * f32::from(step + 1), 2.0]);
            }
            let (yard, ticks) = (Yard::new(rig, scene)?, (110.0 / speed) as u32);
            let top = yard.walk(Vec3::X * speed, ticks)?;
            assert!(top.abs_diff_eq(Vec3::new(4.63, 1.22, 0.0), 0.03), "{speed}: {top}");
            let down = yard.go(Vec3::NEG_X * speed, [0; 3], ticks)?;
            let is_above_the_stairs = |at: &Vec3| at.y > 0.05 && at.y > at.x - 0.2;
            assert!(!down.iter().any(is_above_the_stairs) && down[down.len() - 1].y < 0.03, "{down:?}");
        }
        Ok(())
    })
}

#[test]
fn it_walks_up_a_slope_and_stays_but_cannot_climb_a_steep_one() -> Result<()> {
    on_both(|rig| {
        let ramp = |rise: f32| json!({ "ramp": { "transform": { "position": [0, rise / 2.0, -6], "scale": [4, rise, 10] }, "collider": { "shape": "wedge" } } });
        let yard = Yard::new(rig, ramp(8.0))?;
        yard.walk(Vec3::NEG_Z, 90)?;
        let stood = yard.walk(Vec3::ZERO, 30)?;
        assert!(
            stood.y > 3.5 && stood.x.abs() < 0.02 && yard.walk(Vec3::ZERO, 120)?.abs_diff_eq(stood, 0.005),
            "{stood}"
        );

        let yard = Yard::new(rig, ramp(16.0))?;
        assert!(peak(&yard.go(Vec3::NEG_Z, [0; 3], 180)?) < 0.1);
        yard.0.put("hero", Vec3::new(0.0, 7.5, -5.0))?;
        assert!(yard.walk(Vec3::ZERO, 180)?.y < 0.05, "it slides down");
        Ok(())
    })
}

#[test]
fn it_walks_over_rough_ground() -> Result<()> {
    on_both(|rig| {
        let (yard, height) =
            (Yard::new(rig, json!({ "ground": { "transform": { "position": [-10, 0, -10] } } }))?, |x: f32| {
                0.6 - 0.6 * (0.7 * x).cos()
            });
        let heights: Vec<_> = (0..80 * 40_u16).map(|at| height(f32::from(at % 80) * 0.5 - 10.0)).collect();
        yard.0.physics.set_heightfield(yard.0.entity("ground")?, 80, 40, 0.5, &heights)?;
        let path = yard.go(Vec3::new(1.0, 0.0, 0.2), [0; 3], 300)?;
        assert!(
            path[299].x > 18.5 && path.iter().all(|at| (-0.03..0.1).contains(&(at.y - height(at.x)))),
            "{}",
            path[299]
        );
        Ok(())
    })
}

#[test]
fn it_rides_a_platform_and_is_shoved_by_a_wall() -> Result<()> {
    on_both(|rig| {
        let moving = |mut block: mortise_sdk::serde_json::Value, offset: [f32; 3]| {
            (block["body"], block["mover"]) =
                (json!({ "kind": "kinematic" }), json!({ "offset": offset, "pause": 0.5 }));
            block
        };
        let yard =
            Yard::new(rig, json!({ "floor": moving(block([-1.0, -1.0, -1.0], [1.0, 0.0, 1.0]), [6.0, 4.0, 0.0]) }))?;
        for _ in 0..300 {
            let aboard = yard.walk(Vec3::ZERO, 1)? - yard.0.at("floor")?;
            assert!(aboard.abs_diff_eq(Vec3::Y * 0.52, 0.03), "{aboard}");
        }
        let yard =
            Yard::new(rig, json!({ "wall": moving(block([-2.0, 0.0, -2.0], [-1.0, 3.0, 2.0]), [4.0, 0.0, 0.0]) }))?;
        assert_near(yard.walk(Vec3::ZERO, 160)?.x, 3.36, 0.03);
        Ok(())
    })
}

#[test]
fn it_pushes_what_its_strength_can_move() -> Result<()> {
    on_both(|rig| {
        for (mass, is_moved) in [(20, true), (200, false)] {
            let yard = Yard::new(
                rig,
                json!({ "crate": Level::body("box", [2.0, 0.5, 0.0], json!({ "body": { "mass": mass } })) }),
            )?;
            let (hero, pushed) = (yard.walk(Vec3::X, 120)?, yard.0.at("crate")?);
            assert!((pushed.x > 5.0) == is_moved && (pushed.x > 2.05) == is_moved, "{mass}: {pushed}");
            assert!((0.84..1.3).contains(&(pushed.x - hero.x)) && hero.y < 0.05, "{hero} {pushed}");
        }
        Ok(())
    })
}
