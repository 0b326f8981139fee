//! Opening and saving a scene, beside serde_json on the same file.

use std::fs;

use mortise_sdk::Result;
use mortise_sdk::api::scenes::Scenes;
use mortise_testing::Rig;
use serde_json::Value;

use crate::Measurement;
use crate::timing::race;

const FILE: &str = "boxes.scene.json";

/// Milliseconds to open, to read and parse, to save, and to print and write.
fn measure(count: usize, rounds: usize) -> Result<[f64; 4]> {
    let rig = Rig::new(&["mortise/scenes", "mortise/scene", "mortise/physics", "mortise/physics-rapier"])?;
    let (scenes, path) = (rig.import::<Scenes>()?, rig.project().join(FILE));
    rig.write(FILE, super::boxes(count))?;
    scenes.open(FILE)?;
    scenes.save(FILE)?;
    let mut value: Value = serde_json::from_slice(&fs::read(&path)?)?;
    // Each side also frees what it had read before.
    let mut parse = || Ok(serde_json::from_slice(&fs::read(&path)?).map(|read| value = read)?);
    let [open, parse] = race(rounds, [&mut || scenes.open(FILE), &mut parse])?;
    let mut print = || Ok(fs::write(path.with_extension("copy"), serde_json::to_vec_pretty(&value)?)?);
    let [save, print] = race(rounds, [&mut || scenes.save(FILE), &mut print])?;
    Ok([open, parse, save, print].map(|seconds| 1e3 * seconds))
}

pub fn run() -> Result<Vec<Measurement>> {
    let ([small_open, _, small_save, _], [open, parse, save, print]) = (measure(10_000, 15)?, measure(100_000, 5)?);
    let measurement = |name, ours, baseline, target| Measurement { name, ours, baseline, unit: "ms", target };
    Ok(vec![
        measurement("scene-open", open, parse, 3.0),
        measurement("scene-save", save, print, 3.0),
        measurement("scene-open-growth", open, 10.0 * small_open, 1.5),
        measurement("scene-save-growth", save, 10.0 * small_save, 1.5),
    ])
}
