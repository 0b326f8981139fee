//! `mortise info` and `mortise convert`.

use std::path::Path;

use mortise_player::paths;
use mortise_player::report::Report;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::scenes::Scenes;
use mortise_sdk::{Context, Error, Result};
use serde_json::json;

use super::session::Session;
use crate::trail::Running;
use crate::trust::Consent;

pub fn info(file: &Path, consent: &Consent) -> Result<Report> {
    let kernel = kernel_for(file, consent)?;
    let facts = kernel.import::<Scenes>()?.facts(&paths::for_module(file)?)?;
    serde_json::from_str(&facts).map(Report::of_figures).within("the figures that its format gave")
}

pub fn convert(input: &Path, output: &Path, consent: &Consent) -> Result<Report> {
    let kernel = kernel_for(input, consent)?;
    let scenes = kernel.import::<Scenes>()?;
    let (from, to) = (paths::for_module(input)?, paths::for_module(output)?);
    scenes.open(&from)?;
    scenes.save(&to)?;
    Ok(Report { json: json!({ "input": from, "output": to }), text: format!("Wrote {}", output.display()) })
}

/// The modules that can read `file`, with no window, GPU or editor.
fn kernel_for(file: &Path, consent: &Consent) -> Result<Running> {
    if file.is_dir() {
        return Err(Error::invalid(format!("{} is a folder", file.display())).with_hint("give a file in it"));
    }
    Session::open(file)?.start(&[], &[], consent, Level::Warning)
}
