//! A form for the selected entity, generated from schemas. Any module's component gets its widgets,
//! limits and undo here with no code of its own.

mod collections;
mod components;
mod fields;
mod form;
mod references;

use mortise_panel_kit::Schemas;
use mortise_sdk::api::panel;
use mortise_sdk::{Result, SCENE_ROOT};

use crate::form::{Form, Refusal};

mortise_sdk::module!(Inspector);

struct Inspector {
    imports: Imports,
    schemas: Schemas,
    /// The entity in the form. It follows the selection one pass late, so that text which was typed
    /// still reaches its entity when a click on another ends the typing.
    shown: Option<String>,
    selected_count: usize,
    selection_revision: u64,
    refusal: Option<Refusal>,
}

impl Inspector {
    fn new(imports: Imports) -> Result<Self> {
        let schemas = Schemas::default();
        Ok(Self { imports, schemas, shown: None, selected_count: 0, selection_revision: 0, refusal: None })
    }

    fn follow_selection(&mut self) -> Result<()> {
        let Imports { selection, host, .. } = self.imports;
        let revision = selection.revision()?;
        if revision == self.selection_revision {
            return Ok(());
        }
        let mut selected = selection.selected()?;
        (self.selection_revision, self.selected_count) = (revision, selected.len());
        (self.shown, self.refusal) = (selected.pop(), None);
        host.wake()
    }

    fn draw_form(&mut self) -> Result<()> {
        let Imports { ui, document, modules, .. } = self.imports;
        let Some(entity) = self.shown.as_ref().map(|id| document.entity(id)).transpose()?.flatten() else {
            return self.draw_empty();
        };
        self.schemas.refresh(modules)?;
        if self.selected_count > 1 {
            ui.note(&format!("{} selected. Changes here go to the last one.", self.selected_count))?;
        }
        ui.push_id(&entity.id)?;
        Form { imports: &self.imports, schemas: &self.schemas, entity: &entity, refusal: &mut self.refusal }.draw()?;
        ui.end()
    }

    fn draw_empty(&self) -> Result<()> {
        let Imports { ui, selection, .. } = self.imports;
        ui.heading("Nothing selected")?;
        ui.note("Click an entity in the viewport or the outliner, or add one from the Entity menu.")?;
        ui.next_tooltip("The sky, the sun, fog and all else that belongs to the whole scene")?;
        if ui.button("Edit the Scene's Settings")? { selection.select(&[SCENE_ROOT]) } else { Ok(()) }
    }
}

impl panel::Provider for Inspector {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let drawn = self.draw_form();
        self.follow_selection().and(drawn)
    }
}
