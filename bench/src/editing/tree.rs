//! A frame of the Archives panel, and a search, as the archives grow.

use std::time::Instant;

use mortise_manifest::Facility;
use mortise_sdk::Result;
use mortise_sdk::api::command::Command;
use mortise_sdk::api::window::Window;
use mortise_sdk::api::workbench::{DockNode, Tab, TabGroup, Workbench};
use mortise_testing::{Rig, RigBuilder};
use serde_json::json;

use super::entities::draw_panels;
use crate::timing::race;

const TREE: &str = "mortise/archive-tree";
/// From one that every name holds to one that none does.
const SEARCHES: [&str; 6] = ["e", "thing", "zone1 place4 blp", "e i n", "thing_9e37", "absent"];

fn mounting(count: usize) -> RigBuilder {
    Rig::builder()
        .modules(&[
            TREE,
            "mortise/preview",
            "mortise/pak",
            "mortise/blp",
            "mortise/m2",
            "mortise/ui",
            "mortise/render-wgpu",
        ])
        .settings("mortise/archives", &format!("mounts = ['{count}.pak']"))
        .facilities(&[Facility::Editor, Facility::Display, Facility::Gpu])
}

/// The median seconds of a frame with 2,000 files and with 200,000, all of them listed, and of the slowest search.
pub fn measure() -> Result<[f64; 3]> {
    let rig = mounting(0).start()?;
    rig.import::<Window>()?.pump(0.0)?;
    let tabs = vec![Tab { panel: format!("{TREE}:archives"), title: "Archives".to_owned() }];
    rig.import::<Workbench>()?.set_layout(&[DockNode::Tabs(TabGroup { tabs, active: 0 })])?;
    let search =
        |text: &str| rig.import_all::<Command>()?.of(TREE)?.run("archive.search", &json!({ "text": text }).to_string());
    let mut frames: [Vec<f64>; 2] = Default::default();
    for _ in 0..3 {
        for (count, frames) in [2000, 200_000].into_iter().zip(&mut frames) {
            let files = (0..count).map(|index| (crate::archives::name(index), Vec::new())).collect();
            rig.write(&format!("{count}.pak"), mortise_samples::pak(&files))?;
            rig.change_to(&mounting(count))?;
            assert!(search("thing")?.contains(&format!(":{count},")));
            for _ in 0..100 {
                let start = Instant::now();
                draw_panels(&rig).map(|()| frames.push(start.elapsed().as_secs_f64()))?;
            }
        }
    }
    let searches = SEARCHES.map(|text| race(9, [&mut || search(text).and_then(|_| draw_panels(&rig))]));
    let [small, large] = frames.map(crate::timing::median);
    Ok([small, large, searches.into_iter().try_fold(0.0, |slowest: f64, seconds| seconds.map(|[it]| slowest.max(it)))?])
}
