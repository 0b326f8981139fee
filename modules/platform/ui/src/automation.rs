//! Lists the widgets in view in the file that `MORTISE_WIDGETS` names, so that a test or a script
//! can find them by name. `mortise_testing::desktop` is the reader, and documents the fields.

use std::fs;
use std::path::PathBuf;

use mortise_sdk::{Context, Result, serde_json};
use serde::Serialize;

#[derive(Serialize)]
pub struct Sighting {
    pub panel: String,
    pub scopes: Vec<String>,
    pub kind: &'static str,
    pub id: String,
    pub text: String,
    /// In points until it is written.
    pub rect: [f32; 4],
    pub enabled: bool,
    pub selected: bool,
}

#[derive(Serialize)]
struct Snapshot<'a> {
    frame: u64,
    marks: u64,
    settled: bool,
    widgets: &'a [Sighting],
}

pub struct Automation {
    /// Of the latest pass.
    pub sightings: Vec<Sighting>,
    file: PathBuf,
    frames: u64,
}

impl Automation {
    pub fn from_environment() -> Option<Self> {
        let file = std::env::var_os("MORTISE_WIDGETS").filter(|file| !file.is_empty())?;
        Some(Self { sightings: Vec::new(), file: file.into(), frames: 0 })
    }

    /// Replaces the file whole, so that a reader never sees half of it.
    pub fn write(&mut self, marks: u64, settled: bool, pixels_per_point: f32) -> Result<()> {
        self.frames += 1;
        for sighting in &mut self.sightings {
            sighting.rect = sighting.rect.map(|points| points * pixels_per_point);
        }
        let text = serde_json::to_vec(&Snapshot { frame: self.frames, marks, settled, widgets: &self.sightings })?;
        let partial = self.file.with_added_extension("partial");
        fs::write(&partial, text)
            .and_then(|()| fs::rename(&partial, &self.file))
            .within(self.file.display())
            .with_hint("point MORTISE_WIDGETS at a file in a folder that can be written, or unset it")
    }
}
