//! Widgets and docked panels. This module alone owns egui.
//!
//! Calls of `mortise:ui` build a tree ([`recording`]). At the end of a pass the trees are played
//! through egui ([`play`]), which leaves [`replies`] for the same calls in the next pass. The last
//! pass of a frame becomes triangles for the renderer ([`overlay`]). It knows no panel and no command.

mod automation;
mod chord;
mod dock;
mod fallback;
mod icons;
mod input;
mod overlay;
mod play;
mod recording;
mod replies;
mod theme;
mod widgets;
mod workbench;

use mortise_sdk::Result;
use mortise_sdk::glam::Vec2;

use crate::automation::Automation;
use crate::dock::Dock;
use crate::input::InputQueue;
use crate::overlay::Overlay;
use crate::play::Memory;
use crate::recording::Recorder;
use crate::replies::Replies;
use crate::workbench::Frame;

mortise_sdk::module!(Interface);

struct Interface {
    imports: Imports,
    egui: egui::Context,
    input: InputQueue,
    dock: Dock,
    tint: Option<egui::Color32>,
    /// Where the window was last told that the caret is, and what the input method is composing.
    caret: Option<Vec2>,
    composition: String,
    /// Between `begin-frame` and `end-frame`.
    frame: Option<Frame>,
    /// The region that is being described.
    recorder: Option<Recorder>,
    replies: Replies,
    memory: Memory,
    overlay: Overlay,
    automation: Option<Automation>,
}

impl Interface {
    fn new(imports: Imports) -> Result<Self> {
        let automation = Automation::from_environment();
        Ok(Self {
            egui: theme::context(),
            input: InputQueue::new(imports.host.epoch()?, automation.is_some()),
            dock: Dock::default(),
            tint: None,
            caret: None,
            composition: String::new(),
            frame: None,
            recorder: None,
            replies: Replies::default(),
            memory: Memory::default(),
            overlay: Overlay::default(),
            automation,
            imports,
        })
    }
}
