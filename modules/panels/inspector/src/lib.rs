//! A form for the selected entity, generated from schemas. Any module's component gets its widgets,
//! limits and undo here with no code of its own.

mod components;
mod form;

use mortise_panel_kit::Schemas;
use mortise_sdk::api::panel;
use mortise_sdk::{Result, SCENE_ROOT, contributions};

use crate::form::{Form, Refusal};

mortise_sdk::module!(Inspector);

struct Inspector {
    imports: Imports,
    schemas: Schemas,
    /// The entities in the form, the one on show last. It follows the selection one pass late, so that text which was typed
    /// still reaches its entity when a click on another ends the typing.
    shown: Vec<String>,
    selection_revision: u64,
    refusal: Option<Refusal>,
}

impl Inspector {
    fn new(imports: Imports) -> Result<Self> {
        let schemas = Schemas::default();
        Ok(Self { imports, schemas, shown: Vec::new(), selection_revision: 0, refusal: None })
    }

    fn follow_selection(&mut self) -> Result<()> {
        let Imports { selection, host, .. } = self.imports;
        let revision = selection.revision()?;
        if revision == self.selection_revision {
            return Ok(());
        }
        (self.shown, self.selection_revision, self.refusal) = (selection.selected()?, revision, None);
        host.wake()
    }

    fn draw_form(&mut self, is_environment: bool) -> Result<()> {
        let (Imports { ui, document, modules, .. }, root) = (self.imports, [SCENE_ROOT.to_owned()]);
        let ids = if is_environment { &root[..] } else { &self.shown };
        let Some(entity) = ids.last().map(|id| document.entity(id)).transpose()?.flatten() else {
            return self.draw_empty();
        };
        self.schemas.refresh(modules)?;
        if ids.len() > 1 {
            ui.note(&format!(
                "{} selected. A change goes to all that have the component; * marks a field that differs.",
                ids.len()
            ))?;
        }
        ui.push_id(&entity.id)?;
        let (imports, schemas, inspections) = (&self.imports, &self.schemas, &contributions::read(modules)?);
        Form { imports, schemas, inspections, entity: &entity, ids, refusal: &mut self.refusal }.draw()?;
        ui.end()
    }

    fn draw_empty(&self) -> Result<()> {
        let Imports { ui, selection, .. } = self.imports;
        ui.heading("Nothing selected")?;
        ui.note("Click an entity in the viewport or the outliner, or add one from the Add menu.")?;
        ui.next_tooltip("The sky, the sun, fog and all else that belongs to the whole scene")?;
        if ui.button("Edit the Scene's Settings")? { selection.select(&[SCENE_ROOT]) } else { Ok(()) }
    }
}

impl panel::Provider for Inspector {
    fn draw(&mut self, name: &str) -> Result<()> {
        let drawn = self.draw_form(name == "environment");
        self.follow_selection().and(drawn)
    }
}
