//! The ties between entities and their ids in the document.

use std::collections::HashMap;
use std::rc::Rc;

/// An entity has at most one id, and an id at most one entity.
#[derive(Default)]
pub struct Ids {
    entities: HashMap<Rc<str>, u64>,
    ids: HashMap<u64, Rc<str>>,
}

impl Ids {
    /// Ties the two, undoing any tie that either had.
    pub fn bind(&mut self, id: String, entity: u64) {
        self.unbind(entity);
        let id = Rc::<str>::from(id);
        if let Some(former) = self.entities.insert(id.clone(), entity) {
            self.ids.remove(&former);
        }
        self.ids.insert(entity, id);
    }

    pub fn unbind(&mut self, entity: u64) {
        if let Some(id) = self.ids.remove(&entity) {
            self.entities.remove(&id);
        }
    }

    pub fn entity(&self, id: &str) -> Option<u64> {
        self.entities.get(id).copied()
    }

    pub fn id(&self, entity: u64) -> Option<&str> {
        self.ids.get(&entity).map(AsRef::as_ref)
    }
}
