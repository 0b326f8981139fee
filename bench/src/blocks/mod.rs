//! Blocks: whole projects, and many clones.

mod sb3;
mod scratch;

use std::hint::black_box;

use mortise_block_language::Record;
use mortise_sdk::api::block_vm::BlockVm;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::{Error, Result};
use mortise_testing::Rig;
use serde_json::json;

pub use self::scratch::run as scratch;
use crate::Measurement;
use crate::timing::race;

const CLONES: usize = 10_000;

/// A scene of one entity, `actor`, that has these scripts.
pub fn scene_with(text: &str) -> Result<Vec<u8>> {
    let actor = json!({ "id": "actor", "name": "Actor", "components": { "transform": {}, "blocks": Record::from_text(text)? } });
    Ok(json!({ "format": 1, "name": "Blocks", "entities": [actor] }).to_string().into_bytes())
}

/// A whole tick of clones that move and turn, beside a bare loop that does so.
pub fn clones() -> Result<Vec<Measurement>> {
    let rig = Rig::new(&["mortise/blocks", "mortise/blocks-jit", "mortise/frame"])?;
    let (frame, making) =
        (rig.import::<Frame>()?, format!("define-fast(\"make\"); repeat({CLONES}) {{ clone(\"myself\") }}"));
    let moving = "when-clone; forever { motion.move(\"forward\", 0.1); motion.turn(\"y\", 2) }";
    rig.import::<Document>()?.load(&scene_with(&format!("{making}\n\nwhen-start; call(\"make\")\n\n{moving}"))?)?;
    rig.import::<Clock>()?.play()?;
    let mut places = vec![Transform::IDENTITY; CLONES];
    let mut direct = || {
        for place in black_box(&mut places) {
            place.position += place.rotation() * Vec3::NEG_Z * black_box(0.1);
            place.set_rotation((Quat::from_rotation_y(black_box(2_f32).to_radians()) * place.rotation()).normalize());
        }
        Ok(())
    };
    let mut tick = || frame.run(1.0 / 60.0 + 1e-6, 1)?.failures.pop().map_or(Ok(()), Err);
    let [ours, baseline] = race(301, [&mut tick, &mut direct])?.map(|seconds| seconds * 1e3);
    if rig.import::<BlockVm>()?.running()?.is_empty() {
        return Err(Error::failed("the clones did not keep running"));
    }
    Ok(vec![Measurement { name: "blocks-clones", ours, baseline, unit: "ms", target: 10.0 }])
}
