//! Reading, editing and following the document with real types.

use std::collections::HashSet;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::api::clock::Time;
use crate::api::document::Document;
use crate::{Context, Error, Result};

/// The id of the document's root entity, which holds the scene-wide records.
pub const SCENE_ROOT: &str = "scene";

impl Document {
    /// One record, with its defaults filled in.
    pub fn get<T: DeserializeOwned>(&self, id: &str, component: &str) -> Result<Option<T>> {
        self.record(id, component)?.map(|value| parse(id, component, &value)).transpose()
    }

    /// Every record of a component, with its entity's id.
    pub fn all<T: DeserializeOwned>(&self, component: &str) -> Result<Vec<(String, T)>> {
        let typed = |entry: crate::api::document::Entry| {
            parse(&entry.id, component, &entry.value).map(|value| (entry.id, value))
        };
        self.records(component)?.into_iter().map(typed).collect()
    }

    /// Makes one undo step. Nothing changes unless `stage` succeeds and all of it is accepted.
    pub fn edit<R>(&self, label: &str, stage: impl FnOnce(Edit) -> Result<R>) -> Result<R> {
        self.transact(label, None, stage)
    }

    /// Like [`Self::edit`], but joins the step before if that has the same `merge` key.
    pub fn edit_merging<R>(&self, label: &str, merge: &str, stage: impl FnOnce(Edit) -> Result<R>) -> Result<R> {
        self.transact(label, Some(merge), stage)
    }

    fn transact<R>(&self, label: &str, merge: Option<&str>, stage: impl FnOnce(Edit) -> Result<R>) -> Result<R> {
        self.begin(label, merge)?;
        let value = stage(Edit(*self))?;
        self.commit()?;
        Ok(value)
    }
}

fn parse<T: DeserializeOwned>(id: &str, component: &str, value: &str) -> Result<T> {
    serde_json::from_str(value).within(format_args!("the `{component}` of `{id}`"))
}

/// The document while an edit is being staged. Its other staging functions are reached by `Deref`.
#[derive(Clone, Copy)]
pub struct Edit(Document);

impl Edit {
    /// Adds or replaces a record.
    pub fn put(&self, id: &str, component: &str, value: &impl Serialize) -> Result<()> {
        self.0.set_record(id, component, &serde_json::to_string(value)?)
    }

    /// Sets one field of an existing record.
    pub fn set(&self, id: &str, component: &str, field: &str, value: &impl Serialize) -> Result<()> {
        self.0.set_field(id, component, field, &serde_json::to_string(value)?)
    }
}

impl Document {
    /// The id of the entity that has this id, or else of the only one with this name in any letter case.
    pub fn resolve(&self, id_or_name: &str) -> Result<String> {
        if self.entity(id_or_name)?.is_some() {
            return Ok(id_or_name.to_owned());
        }
        let (mut named, lowered) = (self.entities()?, id_or_name.to_lowercase());
        named.retain(|entity| entity.name.to_lowercase() == lowered);
        match (named.pop(), named.len()) {
            (Some(entity), 0) => Ok(entity.id),
            (Some(_), others) => Err(Error::invalid(format!("{} entities are called `{id_or_name}`", others + 1))
                .with_hint("rename the one that you mean, or give its id")),
            (None, _) => Err(Error::not_found(format!("no entity is called `{id_or_name}`"))
                .with_hint("give a name from the outliner, or an id")),
        }
    }
}

impl std::ops::Deref for Edit {
    type Target = Document;

    fn deref(&self) -> &Document {
        &self.0
    }
}

/// Tells a `sync` hook which entities to look at again.
#[derive(Debug, Default)]
pub struct Follower {
    cursor: u64,
    session: Option<u32>,
}

/// The answer of [`Follower::poll`].
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dirty {
    /// The document was replaced or the world emptied: drop all that was built from it.
    pub reset: bool,
    /// The entities whose records may differ, once each. A record that now reads as none was
    /// removed. After a reset, every entity that has one of the components.
    pub ids: Vec<String>,
}

impl Follower {
    /// What happened to the records of `components` since the last poll.
    pub fn poll(&mut self, document: Document, time: &Time, components: &[&str]) -> Result<Dirty> {
        let batch = document.changes(self.cursor)?;
        let reset = batch.reset || self.session != Some(time.session);
        let mut ids = Vec::new();
        if reset {
            for component in components {
                ids.extend(document.records(component)?.into_iter().map(|entry| entry.id));
            }
        } else {
            let wanted =
                |component: &Option<String>| component.as_deref().is_some_and(|name| components.contains(&name));
            ids.extend(batch.changes.into_iter().filter(|change| wanted(&change.component)).map(|change| change.id));
        }
        let mut seen = HashSet::new();
        ids.retain(|id| seen.insert(id.clone()));
        (self.cursor, self.session) = (batch.cursor, Some(time.session));
        Ok(Dirty { reset, ids })
    }
}
