//! The editor's costs as a level grows.

mod canvas;
mod dab;
mod entities;
mod files;
mod tree;

use std::process::Command;

use mortise_sdk::{Error, Result};
use mortise_testing::desktop::Desktop;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::dab::run as dab;
pub use self::files::run as files;
use crate::Measurement;

/// What to measure, in the process that does so on a desktop of its own.
const ON_DESKTOP: &str = "MORTISE_BENCH_ON_DESKTOP";
pub const GROWTH: [&str; 4] = ["edit", "edit-undo", "edit-pick", "edit-panels"];

/// A native scene of boxes on a square grid, two metres apart, all at the top level.
fn boxes(count: usize) -> Vec<u8> {
    let side = (count as f64).sqrt().ceil() as usize;
    let entity = |index: usize| {
        let position = [2.0 * (index % side) as f64 + 0.25, 0.5, 2.0 * (index / side) as f64 + 0.25];
        let components =
            json!({ "transform": { "position": position }, "shape": { "color": [0.8, 0.5, 0.25, 1] }, "collider": {} });
        json!({ "id": format!("box{index}"), "name": format!("Box {index}"), "components": components })
    };
    json!({ "format": 1, "name": "Boxes", "entities": Value::from_iter((0..count).map(entity)) })
        .to_string()
        .into_bytes()
}

/// If this is the process on the desktop: measures, prints and says so.
pub fn serve() -> Option<Result<()>> {
    let seconds = match std::env::var(ON_DESKTOP).ok()?.as_str() {
        "canvas" => canvas::measure().map(|seconds| json!(seconds)),
        "soak" => crate::soak::measure().map(|figures| json!(figures)),
        "tree" => tree::measure().map(|seconds| json!(seconds)),
        _ => entities::measure().map(|seconds| json!(seconds)),
    };
    Some(seconds.map(|seconds| println!("{seconds}")))
}

/// The panels need a window, and a process has to be started on the display that it opens one on.
pub fn on_desktop<T: DeserializeOwned>(what: &str) -> Result<T> {
    let desktop = Desktop::with_size(1600, 900)?;
    let output = desktop.prepare(Command::new(std::env::current_exe()?).env(ON_DESKTOP, what)).output()?;
    serde_json::from_slice(&output.stdout).map_err(|_| Error::failed(String::from_utf8_lossy(&output.stderr)))
}

pub fn canvas() -> Result<Vec<Measurement>> {
    let [baseline, ours] = on_desktop::<[f64; 2]>("canvas")?.map(|seconds| seconds * 1e6);
    Ok(vec![Measurement { name: "blocks-canvas", ours, baseline, unit: "us", target: 2.0 }])
}

/// A search is held to one frame at 60 a second.
pub fn tree() -> Result<Vec<Measurement>> {
    let [small, large, search] = on_desktop::<[f64; 3]>("tree")?;
    Ok(vec![
        Measurement { name: "archive-tree", ours: large * 1e6, baseline: small * 1e6, unit: "us", target: 2.0 },
        Measurement { name: "archive-search", ours: search * 1e3, baseline: 1e3 / 60.0, unit: "ms", target: 1.0 },
    ])
}

pub fn growth() -> Result<Vec<Measurement>> {
    let [small, large]: [[f64; 4]; 2] = on_desktop("entities")?;
    let measurement = |(index, name): (usize, _)| Measurement {
        name,
        ours: 1e6 * large[index],
        baseline: 1e6 * small[index],
        unit: "us",
        target: 2.0,
    };
    Ok(GROWTH.into_iter().enumerate().map(measurement).collect())
}
