//! A frame of the Blocks panel as an entity's scripts grow.

use std::time::Instant;

use mortise_manifest::Facility;
use mortise_sdk::Result;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::selection::Selection;
use mortise_sdk::api::window::Window;
use mortise_sdk::api::workbench::{DockNode, Tab, TabGroup, Workbench};
use mortise_testing::Rig;

use super::entities::draw_panels;
use crate::timing::median;

/// Of 20 blocks.
const SCRIPT: &str = r#"when-start; forever {
    if (timer > 2 and not is-clone) { motion.move("forward", delta * 3); motion.turn("y", random(1, 9)) }
    repeat (3) { wait(0.1); log("at " ++ motion.position("x")) }
    reset-timer; looks.show }

"#;

/// The median seconds with 100 blocks and with 5,000.
pub fn measure() -> Result<[f64; 2]> {
    let facilities = [Facility::Editor, Facility::Display, Facility::Gpu];
    let rig = Rig::builder()
        .modules(&["mortise/block-canvas", "mortise/ui", "mortise/render-wgpu"])
        .facilities(&facilities)
        .start()?;
    rig.import::<Window>()?.pump(0.0)?;
    let tabs = vec![Tab { panel: "mortise/block-canvas:blocks".to_owned(), title: "Blocks".to_owned() }];
    rig.import::<Workbench>()?.set_layout(&[DockNode::Tabs(TabGroup { tabs, active: 0 })])?;
    let mut samples: [Vec<f64>; 2] = Default::default();
    for _ in 0..3 {
        for (scripts, samples) in [5, 250].into_iter().zip(&mut samples) {
            rig.import::<Document>()?.load(&crate::blocks::scene_with(&SCRIPT.repeat(scripts))?)?;
            rig.import::<Selection>()?.select(&["actor"])?;
            for _ in 0..100 {
                let start = Instant::now();
                draw_panels(&rig).map(|()| samples.push(start.elapsed().as_secs_f64()))?;
            }
        }
    }
    Ok(samples.map(median))
}
