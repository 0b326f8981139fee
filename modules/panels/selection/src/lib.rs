//! The entities that the user has selected. Panels agree on them through this module, and so need
//! not know of each other.

use std::collections::HashSet;

use mortise_sdk::api::document::Document;
use mortise_sdk::api::selection;
use mortise_sdk::{Error, Result};

mortise_sdk::module!(Selection);

struct Selection {
    document: Document,
    cursor: u64,
    /// What was picked, deleted entities included, since an undo may bring them back.
    picked: Vec<String>,
    /// Those of `picked` that are in the document.
    present: Vec<String>,
    revision: u64,
}

impl Selection {
    fn new(imports: Imports) -> Result<Self> {
        let revision = u64::from(imports.host.epoch()?) << 32;
        Ok(Self { document: imports.document, cursor: 0, picked: Vec::new(), present: Vec::new(), revision })
    }

    fn follow_document(&mut self) -> Result<()> {
        let batch = self.document.changes(self.cursor)?;
        // A very large edit resets readers too, but only opening a scene empties the history.
        if batch.reset && self.document.status().map(|status| status.undo.or(status.redo))?.is_none() {
            self.picked.clear();
        }
        if batch.reset || batch.changes.iter().any(|change| change.component.is_none()) {
            let mut present = Vec::new();
            for id in &self.picked {
                present.extend(self.document.entity(id)?.map(|entity| entity.id));
            }
            self.show(present);
        }
        self.cursor = batch.cursor;
        Ok(())
    }

    fn show(&mut self, present: Vec<String>) {
        self.revision += u64::from(present != self.present);
        self.present = present;
    }

    fn pick(&mut self, ids: Vec<String>) {
        self.picked.clone_from(&ids);
        self.show(ids);
    }

    fn check_exists(&self, id: &str) -> Result<()> {
        self.document.entity(id)?.map(drop).ok_or_else(|| {
            Error::not_found(format!("the scene has no entity with the id `{id}`"))
                .with_hint("give an id rather than a name; the inspector shows it")
        })
    }
}

impl selection::Provider for Selection {
    fn selected(&mut self) -> Result<Vec<String>> {
        self.follow_document()?;
        Ok(self.present.clone())
    }

    fn select(&mut self, mut ids: Vec<String>) -> Result<()> {
        self.follow_document()?;
        ids.iter().try_for_each(|id| self.check_exists(id))?;
        let mut seen = HashSet::new();
        ids.retain(|id| seen.insert(id.clone()));
        self.pick(ids);
        Ok(())
    }

    fn toggle(&mut self, id: &str) -> Result<()> {
        let mut ids = self.selected()?;
        self.check_exists(id)?;
        match ids.iter().position(|selected| selected == id) {
            Some(index) => drop(ids.remove(index)),
            None => ids.push(id.to_owned()),
        }
        self.pick(ids);
        Ok(())
    }

    fn revision(&mut self) -> Result<u64> {
        self.follow_document()?;
        Ok(self.revision)
    }
}
