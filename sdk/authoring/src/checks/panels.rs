//! Panels, described to the real interface module. Nothing is shown.

use mortise_kernel::Kernel;
use mortise_sdk::api::panel::Panel;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::api::workbench::Workbench;
use mortise_sdk::{Error, Result, contributions};

use super::Verdict;
use super::scene::populate;
use crate::trial::Trial;

/// Draws a panel for an empty scene, and again once the scene has entities.
pub fn draw(trial: &Trial, kernel: &Kernel, panel: &contributions::Panel) -> Result<Verdict> {
    let (workbench, ui) = (kernel.import::<Workbench>()?, kernel.import::<Ui>()?);
    let provider = kernel.import_all::<Panel>()?.of(&trial.manifest.name)?;
    let draw_once = || {
        workbench.begin_frame()?;
        workbench.begin_pass()?;
        workbench.describe_panel(&panel.name)?;
        provider.draw(&panel.name)?;
        if ui.end().is_ok() {
            return Err(Error::invalid("it leaves a `begin-` or `push-id` open").with_hint("close each with `end`"));
        }
        workbench.finish(None).map(drop)
    };
    draw_once()?;
    populate(trial, kernel, &[])?;
    draw_once()?;
    Ok(Verdict::Passed("drawn for an empty scene and a full one".to_owned()))
}
