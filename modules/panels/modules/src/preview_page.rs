//! What a change would do, shown before it is made.

use mortise_sdk::Result;
use mortise_sdk::api::log::Level;

use crate::answers::{Access, Move, Preview};
use crate::command::{Change, Request};
use crate::look::{BLUE, GREEN, RED};
use crate::{View, Wish};

impl View<'_> {
    pub fn preview_page(&mut self, change: &Change, preview: &Preview) -> Result<()> {
        let ui = self.ui;
        ui.begin_row()?;
        ui.heading(&preview.undone.as_ref().map_or_else(|| change.title(), |title| format!("Roll back: {title}")))?;
        ui.spacer()?;
        if ui.button("Cancel")? {
            self.wish = Some(Wish::Dismiss);
        }
        ui.next_primary()?;
        ui.next_icon("check")?;
        ui.next_enabled((preview.changed || preview.undone.is_some()) && !preview.breaks_editor)?;
        if ui.button("Apply")? {
            self.wish = Some(Wish::Ask(Request::Apply(change.clone())));
        }
        ui.end()?;
        ui.separator()?;

        ui.begin_scroll("preview")?;
        ui.note(match (preview.changed, preview.modules.len() + preview.slots.len()) {
            (false, _) => "This would change nothing.",
            (true, 0) => "Only mortise.toml's entries change. The same modules stay installed.",
            (true, _) => "Nothing changes until you press Apply, and Roll back undoes it.",
        })?;
        preview.warnings.iter().try_for_each(|warning| ui.message(Level::Warning, warning))?;
        preview.modules.iter().try_for_each(|moved| self.moved(moved))?;
        for slot in &preview.slots {
            self.fact(
                &slot.interface,
                &slot.to.as_ref().map_or("no provider is chosen".to_owned(), |to| format!("provided by {to}")),
            )?;
        }
        ui.end()
    }

    fn moved(&self, Move { name, from, to, details }: &Move) -> Result<()> {
        let ui = self.ui;
        let (verb, color, versions) = match (from, to) {
            (Some(from), Some(to)) => ("change", BLUE, format!("{from} to {to}")),
            (None, Some(to)) => ("add", GREEN, to.clone()),
            (from, None) => ("remove", RED, from.clone().unwrap_or_default()),
        };
        let details = details.as_ref().filter(|details| details.access != Access::BuiltIn);
        ui.separator()?;
        ui.push_id(name)?;
        ui.begin_row()?;
        ui.badge(verb, color)?;
        ui.label(name)?;
        ui.note(&versions)?;
        ui.spacer()?;
        details.iter().try_for_each(|details| self.access_badge(details.access))?;
        ui.end()?;
        if let Some(details) = details {
            ui.label(&details.description)?;
            self.provisions(details)?;
            self.origin(details)?;
            self.permissions(details)?;
            if !details.trusted {
                ui.note("The editor asks whether you trust it before it runs.")?;
            }
        }
        ui.end()
    }
}
