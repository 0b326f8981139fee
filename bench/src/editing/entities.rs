//! An edit, its undo, a pick and the panels, among 1,000 and among 100,000 entities.

use std::time::Instant;

use mortise_manifest::Facility;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::panel::Panel;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::api::selection::Selection;
use mortise_sdk::api::window::Window;
use mortise_sdk::api::workbench::{DockNode, Tab, TabGroup, Workbench};
use mortise_sdk::api::world::World;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Error, Result};
use mortise_testing::Rig;

use crate::timing::median;

const MODULES: [&str; 7] = [
    "mortise/editing",
    "mortise/journal",
    "mortise/physics-rapier",
    "mortise/physics",
    "mortise/prefabs",
    "mortise/render-wgpu",
    "mortise/scene",
];
const PANELS: [(&str, &str); 5] = [
    ("mortise/outliner", "outliner"),
    ("mortise/viewport", "viewport"),
    ("mortise/inspector", "inspector"),
    ("mortise/history", "history"),
    ("mortise/browser", "assets"),
];
const STEPS: usize = 100;
const ROUNDS: usize = 3;

/// The median seconds of each, in the small level and in the large.
pub fn measure() -> Result<[[f64; 4]; 2]> {
    let facilities = [Facility::Editor, Facility::Display, Facility::Gpu];
    let rig =
        Rig::builder().modules(&MODULES).modules(&PANELS.map(|(module, _)| module)).facilities(&facilities).start()?;
    rig.import::<Window>()?.pump(0.0)?;
    let mut layout = Vec::new();
    for (left, (module, name)) in (1..=PANELS.len()).rev().zip(PANELS) {
        layout.extend((left > 1).then(|| DockNode::SideBySide(1.0 / left as f32)));
        layout.push(DockNode::Tabs(TabGroup {
            tabs: vec![Tab { panel: format!("{module}:{name}"), title: name.to_owned() }],
            active: 0,
        }));
    }
    rig.import::<Workbench>()?.set_layout(&layout)?;
    let mut samples: [[Vec<f64>; 4]; 2] = Default::default();
    for _ in 0..ROUNDS {
        for (count, samples) in [1000, 100_000].into_iter().zip(&mut samples) {
            work_on(&rig, count, samples)?;
        }
    }
    Ok(samples.map(|of_level| of_level.map(median)))
}

fn work_on(rig: &Rig, count: usize, samples: &mut [Vec<f64>; 4]) -> Result<()> {
    let (document, frame, selection) = (rig.import::<Document>()?, rig.import::<Frame>()?, rig.import::<Selection>()?);
    let (renderer, world) = (rig.import::<Renderer>()?, rig.import::<World>()?);
    // All of a frame but drawing the scene, which grows with what is in view.
    let follow = || frame.prepare(0.0, 0)?.failures.pop().map_or(Ok(()), Err);
    document.load(&super::boxes(count))?;
    document.edit("Begin", |edit| edit.rename_entity("box0", "First"))?;
    follow()?;
    for step in 0..STEPS {
        let id = format!("box{}", step * 7919 % count);
        let place = document.get::<serde_json::Value>(&id, "transform")?.unwrap_or_default();
        let position: Vec3 = serde_json::from_value(place["position"].clone())?;
        let mut timed = |index: usize, work: &dyn Fn() -> Result<()>| {
            let start = Instant::now();
            work().map(|()| samples[index].push(start.elapsed().as_secs_f64()))
        };
        timed(0, &|| {
            document
                .edit("Move", |edit| edit.set(&id, "transform", "position", &(position + Vec3::Y)))
                .and_then(|()| follow())
        })?;
        timed(2, &|| {
            let hit = renderer.cast_ray(
                position + Vec3::new(0.0, 9.0, 3.0),
                Vec3::new(0.0, -8.0, -3.0).normalize(),
                &[] as &[u64],
            )?;
            let picked = hit.map(|hit| world.id_of(hit.owner)).transpose()?.flatten().filter(|picked| *picked == id);
            selection.select(&[picked.ok_or_else(|| Error::failed(format!("the ray missed `{id}`")))?])
        })?;
        timed(3, &|| draw_panels(rig))?;
        timed(1, &|| document.undo().and_then(|_| follow()))?;
    }
    Ok(())
}

pub fn draw_panels(rig: &Rig) -> Result<()> {
    let (workbench, panels) = (rig.import::<Workbench>()?, rig.import_all::<Panel>()?);
    workbench.begin_frame()?;
    loop {
        for id in workbench.begin_pass()? {
            let (module, name) = id.split_once(':').unwrap_or_default();
            workbench.describe_panel(&id)?;
            panels.of(module)?.draw(name)?;
            workbench.finish(None)?;
        }
        if !workbench.end_pass()? {
            return workbench.end_frame().map(drop);
        }
    }
}
