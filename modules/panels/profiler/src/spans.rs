//! The kernel's spans, and what their labels mean to the profiler.

use bytemuck::{Pod, Zeroable};
use mortise_sdk::Result;
use mortise_sdk::api::profiler::{Label, Profiler};

/// The frame driver reports each as a zone called `stage:NAME`.
pub const STAGES: [&str; 9] =
    ["input", "commands", "sync", "pre-physics", "physics", "post-physics", "update", "extract", "present"];

/// A span of `mortise:profiler`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Span {
    pub start: f64,
    pub seconds: f64,
    pub label: u32,
    pub failed: u32,
}

impl Span {
    pub fn end(&self) -> f64 {
        self.start + self.seconds
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Call,
    /// A call whose return ends a frame.
    FrameEnd,
    /// A call that is no part of any frame's work: waiting for input, or the profiler's own measuring.
    Overhead,
    /// With its index in [`STAGES`].
    Stage(usize),
    Zone,
}

/// Every label so far, by index.
#[derive(Default)]
pub struct Labels(Vec<(Label, Role)>);

impl Labels {
    /// Call it after reading spans, so that it knows all of theirs.
    pub fn update(&mut self, profiler: Profiler) -> Result<()> {
        for label in profiler.labels(self.0.len() as u32)? {
            let role = match label.name.as_str() {
                name if label.zone => {
                    let stage = STAGES.iter().position(|stage| name.strip_prefix("stage:") == Some(stage));
                    stage.map_or(Role::Zone, Role::Stage)
                }
                "mortise:frame.run" | "mortise:frame.present" => Role::FrameEnd,
                "mortise:window.pump" | "mortise:usage.memory" => Role::Overhead,
                _ => Role::Call,
            };
            self.0.push((label, role));
        }
        Ok(())
    }

    pub fn get(&self, index: u32) -> &Label {
        &self.0[index as usize].0
    }

    pub fn role(&self, index: u32) -> Role {
        self.0[index as usize].1
    }

    pub fn iter(&self) -> impl Iterator<Item = &Label> {
        self.0.iter().map(|(label, _)| label)
    }
}
