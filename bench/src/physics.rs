//! Ten thousand boxes falling into a heap: a whole tick, beside Rapier's own step within that tick.

use std::time::Instant;

use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::physics::Physics;
use mortise_sdk::{Error, Result};
use mortise_testing::Rig;
use serde_json::{Value, json};

use crate::Measurement;

const BOXES: u32 = 10_000;
/// Boxes along each side of a layer.
const SIDE: u32 = 20;
/// Three seconds, in which the boxes fall, land and tumble.
const TICKS: u32 = 180;

pub fn run() -> Result<Vec<Measurement>> {
    let rig = Rig::new(&["mortise/physics", "mortise/physics-rapier"])?;
    let physics = rig.import::<Physics>()?;
    rig.import::<Document>()?.load(scene().to_string().as_bytes())?;
    rig.import::<Clock>()?.play()?;
    // The first frame builds the bodies.
    rig.frame()?;

    let (mut whole, mut step) = (0.0, 0.0);
    for _ in 0..TICKS {
        let start = Instant::now();
        rig.frame()?;
        whole += start.elapsed().as_secs_f64();
        let statistics = physics.statistics()?;
        // Sleeping boxes would cost Mortise nothing, and flatter it.
        if statistics.moving < BOXES * 9 / 10 {
            return Err(Error::failed(format!("only {} of {BOXES} boxes are moving", statistics.moving)));
        }
        step += statistics.step_seconds;
    }
    let [ours, baseline] = [whole, step].map(|seconds| seconds * 1e3 / f64::from(TICKS));
    Ok(vec![Measurement { name: "physics-tick", ours, baseline, unit: "ms", target: 1.03 }])
}

fn scene() -> Value {
    let entity = |id: String, transform: Value| json!({ "id": id, "name": id, "components": { "transform": transform, "collider": {} } });
    let floor = entity("floor".to_owned(), json!({ "position": [0, -0.5, 0], "scale": [400, 1, 400] }));
    let boxes = (0..BOXES).map(|index| {
        let [x, y, z] = [index % SIDE, index / (SIDE * SIDE), index / SIDE % SIDE].map(f64::from);
        // Layers are staggered, so that the boxes tumble and do not land in columns.
        let shift = y % 3.0 * 0.4;
        let position = [x * 1.5 + shift, 2.0 + y * 1.5, z * 1.5 + shift];
        let mut falling = entity(format!("box{index}"), json!({ "position": position }));
        falling["components"]["body"] = json!({});
        falling
    });
    json!({ "format": 1, "name": "Heap", "entities": std::iter::once(floor).chain(boxes).collect::<Vec<_>>() })
}
