//! One dab of the Sculpt tool, on a terrain of 2049 x 2049 samples and on one of 129 x 129.

use mortise_manifest::Facility;
use mortise_sdk::api::commands::Commands;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::profiler::Profiler;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::api::tool::{PointerRay, Tool, ToolInput};
use mortise_sdk::api::ui::{ButtonState, Modifiers};
use mortise_sdk::glam::Vec3;
use mortise_sdk::render::Line;
use mortise_sdk::{Error, Result};
use mortise_testing::Rig;
use serde_json::json;

use crate::Measurement;
use crate::timing::race;

const DABS: usize = 60;

struct Land {
    rig: Rig,
    dabs: u64,
}

impl Land {
    /// It is rough all over, so that no two tiles are the same.
    fn new(side: u32) -> Result<Self> {
        let modules = [
            "mortise/terrain-tools",
            "mortise/commands",
            "mortise/render-wgpu",
            "mortise/journal",
            "mortise/physics",
            "mortise/physics-rapier",
        ];
        let rig = Rig::builder().modules(&modules).facilities(&[Facility::Editor, Facility::Gpu]).start()?;
        let roughen = json!({ "points": [[0, 0]], "mode": "noise", "radius": 2 * side, "hardness": 0.9 });
        for (command, arguments) in
            [("terrain.create", json!({ "width": side, "depth": side })), ("terrain.sculpt", roughen)]
        {
            let commands = rig.import::<Commands>()?;
            let ticket = commands.post_with(command, &arguments)?;
            rig.frame()?;
            commands.outcome(ticket)?;
        }
        Ok(Self { rig, dabs: 0 })
    }

    /// Aims, presses, and has the renderer take up the change. Each is an undo step.
    fn dab(&mut self) -> Result<()> {
        self.dabs += 1;
        let origin = Vec3::new((self.dabs * 37 % 100) as f32 - 50.0, 50.0, (self.dabs * 61 % 100) as f32 - 50.0);
        let hit = self
            .rig
            .import::<Renderer>()?
            .cast_ray(origin, Vec3::NEG_Y, &[] as &[u64])?
            .ok_or_else(|| Error::failed("the ray missed the terrain"))?;
        let input = ToolInput {
            pointer: Some(PointerRay { origin, direction: Vec3::NEG_Y, spread: 0.001, hit: Some(hit) }),
            button: ButtonState { pressed: true, held: true, released: false, clicked: false },
            modifiers: Modifiers { shift: false, command: false, alt: false },
            keys: Vec::new(),
            gesture: self.dabs,
            delta: 0.0,
        };
        let tool = self.rig.import_all::<Tool>()?.of("mortise/terrain-tools")?;
        tool.unavailable("sculpt")?;
        tool.update("sculpt", r#"{"mode":"raise","radius":8,"strength":0.5}"#, &input, &mut Vec::<Line>::new())?;
        self.rig.import::<Frame>()?.prepare(0.0, 0)?.failures.pop().map_or(Ok(()), Err)
    }

    /// In kilobytes.
    fn held(&self) -> Result<f64> {
        let figures = self.rig.import::<Profiler>()?.memory()?;
        Ok(figures.iter().filter(|figure| figure.module == "mortise/document").map(|figure| figure.value / 1e3).sum())
    }
}

pub fn run() -> Result<Vec<Measurement>> {
    let (mut large, mut small) = (Land::new(2049)?, Land::new(129)?);
    let before = [large.held()?, small.held()?];
    let [ours, baseline] = race(DABS - 1, [&mut || large.dab(), &mut || small.dab()])?.map(|seconds| 1e3 * seconds);
    let [grown, small_grown] = [large.held()? - before[0], small.held()? - before[1]].map(|total| total / DABS as f64);
    Ok(vec![
        Measurement { name: "sculpt", ours, baseline, unit: "ms", target: 2.0 },
        Measurement { name: "sculpt-undo-memory", ours: grown, baseline: small_grown, unit: "kB", target: 2.0 },
    ])
}
