//! The Prefab panel: the selected copy's source and overrides.

use mortise_sdk::Result;
use mortise_sdk::api::panel;
use mortise_sdk::serde_json::json;

use crate::copy::Copy;
use crate::{Imports, Prefabs};

const BUTTONS: [(&str, &str, &str); 4] = [
    ("Edit Source", "prefab.open", "Opens the scene that this copy follows."),
    ("Push", "prefab.push", "Saves the overrides in the source, so that every copy gets them."),
    ("Revert", "prefab.revert", "Drops the overrides of the selected copy or part."),
    ("Unpack", "prefab.unpack", "Turns the copy into ordinary entities."),
];

/// What was worked out for one copy, at one cursor of the document.
#[derive(Default)]
pub struct Shown {
    of: (String, u64),
    source: String,
    overrides: Vec<(Option<String>, String)>,
}

impl Prefabs {
    fn draw_way_back(&mut self) -> Result<()> {
        let (Imports { ui, commands, .. }, own) = (self.imports, self.own_path()?);
        if let Some((_, path)) = self.came_from.iter().rfind(|(source, _)| Some(source) == own.as_ref()) {
            ui.next_icon("undo")?;
            if ui.button(&format!("Back to {}", mortise_panel_kit::paths::name(path)))? {
                commands.post_with("scene.open", &json!({ "path": path }))?;
            }
            ui.separator()?;
        }
        Ok(())
    }
}

impl panel::Provider for Prefabs {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let Imports { ui, document, commands, selection, .. } = self.imports;
        self.draw_way_back()?;
        let selected = self.selected()?.pop().unwrap_or_default();
        if let Some(source) = self.shown_as_model(&selected)? {
            ui.label(&source)?;
            return if ui.button(BUTTONS[0].0)? { commands.post(BUTTONS[0].1, "{}").map(drop) } else { Ok(()) };
        }
        let Some(id) = self.copy_around(&selected)? else {
            return ui
                .note("Select a copy of a prefab. To make one, select some entities and choose Entity > Make Prefab.");
        };
        let of = (id, document.changes(0)?.cursor);
        if of != self.shown.of {
            let copy = Copy::read(document, &of.0, &self.sources()?.references)?;
            self.shown = Shown { of, overrides: copy.parts.overrides(&copy.base), source: copy.record.source };
        }
        let overrides = &self.shown.overrides;
        ui.label(&self.shown.source)?;
        ui.begin_row()?;
        for (title, command, tooltip) in BUTTONS {
            ui.next_tooltip(tooltip)?;
            ui.next_enabled(!overrides.is_empty() || !["prefab.push", "prefab.revert"].contains(&command))?;
            if ui.button(title)? {
                commands.post(command, "{}")?;
            }
        }
        ui.end()?;
        ui.note(if overrides.is_empty() { "It is the same as its source." } else { "Overrides" })?;
        let rows = ui.begin_list("overrides", overrides.len() as u32, false)?;
        for (id, line) in overrides.iter().skip(rows.first as usize).take(rows.count as usize) {
            if ui.tree_row(id.as_ref().unwrap_or(line), line, 0, None, id.as_ref() == Some(&selected))?.clicked
                && id.is_some()
            {
                selection.select(id.as_slice())?;
            }
        }
        ui.end()
    }
}
