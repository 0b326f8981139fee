//! Motion that the conformance suite does not cover: odd shapes, rough ground and frame rates.

use mortise_conformance::Level;
use mortise_sdk::Result;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::serde_json::{Value, json};

use crate::{GRAVITY, assert_near, dynamic, on_both};

#[test]
fn every_shape_rests_at_half_its_scaled_height() -> Result<()> {
    on_both(|rig| {
        let cases = [
            ("box", [1.0, 0.6, -2.0]),
            ("sphere", [2.0, 2.0, 2.0]),
            ("sphere", [2.0, 0.8, 3.0]),
            ("capsule", [1.0, 1.0, 1.0]),
            ("capsule", [2.0, 0.5, 2.0]),
            ("cylinder", [2.0, 0.7, 2.0]),
            ("cylinder", [2.0, 0.7, 3.0]),
            ("wedge", [2.0, 1.0, 3.0]),
        ];
        let mut entities =
            json!({ "floor": Level::floor(), "log": dynamic("capsule", [0.0, 2.0, 9.0], [0.6, 3.0, 0.6]) });
        entities["log"]["transform"]["rotation"] = json!([0, 0, std::f32::consts::FRAC_PI_2]);
        entities["raised"] = dynamic("box", [5.0, 2.0, 9.0], [1.0, 2.0, 1.0]);
        entities["raised"]["collider"]["offset"] = json!([0, 0.5, 0]);
        for (index, (shape, scale)) in cases.iter().enumerate() {
            entities[format!("e{index}")] = dynamic(shape, [index as f32 * 5.0, 1.5, 0.0], *scale);
        }
        let level = Level::play(rig, entities)?;
        level.tick(240)?;
        for (index, (_, scale)) in cases.iter().enumerate() {
            assert_near(level.at(&format!("e{index}"))?.y, scale[1] / 2.0, 0.02);
            assert_eq!(level.place(&format!("e{index}"))?.scale.to_array(), *scale);
        }
        assert_near(level.at("log")?.y, 0.3, 0.02);
        assert_near(level.at("raised")?.y, 0.0, 0.02);
        Ok(())
    })
}

#[test]
fn a_ball_rolls_down_a_wedge_as_a_solid_sphere_does() -> Result<()> {
    on_both(|rig| {
        let slope = 0.25_f32.atan();
        let mut ball = dynamic("sphere", [0.0, 0.5 / slope.cos(), 0.0], [1.0; 3]);
        ball["body"]["angular-damping"] = json!(0);
        let wedge = json!({ "transform": { "scale": [4, 5, 20] }, "collider": { "shape": "wedge" } });
        let level = Level::play(rig, json!({ "wedge": wedge, "ball": ball }))?;
        level.tick(120)?;
        // Two sevenths of the energy go into turning; sliding, it would travel 40% farther.
        let distance = 0.5 * (5.0 / 7.0 * GRAVITY * slope.sin()) * 2.0 * 2.0;
        assert_near(level.at("ball")?.z, distance * slope.cos(), 0.1);
        Ok(())
    })
}

#[test]
fn a_heightfield_is_split_along_the_first_diagonal() -> Result<()> {
    on_both(|rig| {
        // In the second cell only the far corner is raised. Split the other way, the near half would be flat.
        let heights = [0.0_f32, 0.0, 0.0, 0.0, 0.0, 1.0];
        let height = |x: f32, z: f32| 3.0 + 2.0 * ((x - 110.0) / 10.0).min(z / 10.0);
        let mut entities = json!({ "ground": { "transform": { "position": [100, 3, 0], "scale": [2, 2, 2] } } });
        for (id, x, z) in [("a", 116.0, 2.0), ("b", 113.0, 6.0), ("c", 118.0, 6.0)] {
            entities[id] = dynamic("box", [x, height(x, z) + 0.2, z], [0.3, 0.1, 0.3]);
        }
        let level = Level::play(rig, entities)?;
        level.physics.set_heightfield(level.entity("ground")?, 3, 2, 5.0, &heights)?;
        level.tick(120)?;
        for (id, expected) in [("a", 3.4), ("b", 3.6), ("c", 4.2)] {
            let at = level.at(id)?;
            assert_near(at.y, height(at.x, at.z) + 0.05, 0.015);
            assert_near(at.y, expected + 0.05, 0.05);
        }
        level.physics.remove_ground(level.entity("ground")?)?;
        level.tick(90)?;
        assert!(level.at("a")?.y < 0.0);
        Ok(())
    })
}

#[test]
fn nothing_passes_through_thin_ground() -> Result<()> {
    on_both(|rig| {
        let mut entities = json!({ "ground": {} });
        let mut cases = Vec::new();
        for (row, shape) in ["box", "sphere", "capsule", "cylinder", "wedge"].into_iter().enumerate() {
            // From far above, at great speed, and sunk to its middle as a model with its origin at its feet is.
            for (column, (height, speed, size)) in
                [(80.0, 0, 0.2), (3.0, -100, 0.2), (0.0, 0, 1.0)].into_iter().enumerate()
            {
                let id = format!("{shape}{column}");
                entities[&id] =
                    dynamic(shape, [20.3 + column as f32 * 8.0, height, 20.0 + row as f32 * 8.0], [size; 3]);
                entities[&id]["body"] =
                    json!({ "velocity": [0, speed, 0], "linear-damping": 0.2, "angular-damping": 3 });
                cases.push(id);
            }
        }
        entities["miner"] = dynamic("box", [9.0, -2.0, 9.0], [1.0; 3]);
        let level = Level::play(rig, entities)?;
        level.physics.set_heightfield(level.entity("ground")?, 80, 80, 1.0, &[0.0_f32; 6400])?;
        level.tick(480)?;
        assert!(level.at("miner")?.y < -100.0, "a body that starts well below the ground is left there");
        cases.retain(|id| !level.at(id).is_ok_and(|at| (-0.01..0.75).contains(&at.y)));
        assert!(cases.is_empty(), "{:?}", cases.iter().map(|id| (id, level.at(id))).collect::<Vec<_>>());
        Ok(())
    })
}

#[test]
fn nothing_passes_through_a_thin_static_plate() -> Result<()> {
    on_both(|rig| {
        const SHAPES: [&str; 5] = ["box", "sphere", "capsule", "cylinder", "wedge"];
        for plate in ["box", "cylinder"] {
            let mut entities = json!({ "plate": { "collider": { "shape": plate, "size": [60, 0.02, 60] } } });
            for (index, shape) in SHAPES.into_iter().enumerate() {
                entities[shape] = dynamic(shape, [index as f32 * 2.0, 3.0, 0.0], [0.2, 0.3, 0.2]);
                entities[shape]["body"]["velocity"] = json!([0, -100, 0]);
            }
            let level = Level::play(rig, entities)?;
            level.tick(15)?;
            for shape in SHAPES {
                assert!(level.at(shape)?.y > 0.0, "the {shape} went through the {plate} to {}", level.at(shape)?);
            }
        }
        Ok(())
    })
}

fn heap() -> Value {
    let motor = json!({ "motor": "speed", "target-angle": 1.5, "motor-strength": 1e5 });
    let paddle = json!({ "transform": { "position": [0, 0.3, 0], "scale": [9, 0.5, 0.3] }, "collider": {}, "body": { "mass": 200 }, "joint": motor });
    let mut entities = json!({ "floor": Level::floor(), "paddle": paddle });
    for index in 0..300_u16 {
        let [x, y, z] = [index % 5, index / 25, index / 5 % 5].map(f32::from);
        let shape = ["box", "sphere", "cylinder"][usize::from(index % 3)];
        entities[format!("e{index}")] =
            dynamic(shape, [x * 1.1 + y * 0.1 - 2.0, 1.2 + y * 1.1, z * 1.1 - 2.0], [1.0; 3]);
    }
    entities
}

#[test]
fn a_heap_falls_the_same_way_in_every_run_and_at_any_frame_rate() -> Result<()> {
    on_both(|rig| {
        let level = Level::play(rig, heap())?;
        level.tick(120)?;
        let hash = level.world.state_hash()?;

        let level = Level::play(rig, heap())?;
        level.tick(120)?;
        assert_eq!(level.world.state_hash()?, hash);

        let level = Level::play(rig, heap())?;
        let frame = rig.import::<Frame>()?;
        (0..50).try_for_each(|_| frame.run(0.04, 5).map(drop))?;
        assert_eq!(level.world.state_hash()?, hash);
        Ok(())
    })
}

#[test]
fn boxes_come_to_rest_on_rolling_ground_that_friction_can_hold_them_on() -> Result<()> {
    on_both(|rig| {
        // No slope here passes 16 degrees, and a friction of 0.5 holds to 26. A box spans several cells.
        let (samples, cell) = (64, 0.63);
        let height = |x: f32, z: f32| 0.12 * x + 0.25 * (0.5 * x).sin() * (0.4 * z).cos() + 0.05 * (1.3 * z).sin();
        let heights: Vec<_> = (0..samples * samples)
            .map(|at| height((at % samples) as f32 * cell, (at / samples) as f32 * cell))
            .collect();
        let mut entities = json!({ "ground": {} });
        let ids: Vec<_> = (0..36).map(|index| format!("box{index}")).collect();
        for (index, id) in ids.iter().enumerate() {
            let (x, z) = (8.0 + (index % 6) as f32 * 4.7, 8.0 + (index / 6) as f32 * 4.3);
            entities[id] = dynamic("box", [x, height(x, z) + 3.0, z], [1.0; 3]);
        }
        let level = Level::play(rig, entities)?;
        level.physics.set_heightfield(level.entity("ground")?, samples, samples, cell, &heights)?;
        level.tick(420)?;
        let rested = ids.iter().map(|id| level.at(id)).collect::<Result<Vec<_>>>()?;
        level.tick(300)?;
        let crept: Vec<_> = ids
            .iter()
            .zip(rested)
            .map(|(id, was)| (id, level.at(id).map_or(f32::MAX, |at| at.distance(was))))
            .filter(|(_, by)| *by > 0.001)
            .collect();
        assert!(crept.is_empty(), "{crept:?}");
        Ok(())
    })
}
