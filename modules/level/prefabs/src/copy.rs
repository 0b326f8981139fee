//! A copy in the document: reading it, and changing it to what a merge has made of it.

use std::collections::{HashMap, HashSet};

use mortise_scene_file::{References, Scene};
use mortise_sdk::api::document::Document;
use mortise_sdk::{Edit, Result};

use crate::parts::Parts;
use crate::sources::Source;
use crate::{COPY, Record};

pub struct Copy {
    pub id: String,
    pub record: Record,
    /// The source as the copy last saw it. Whatever differs from this is an override.
    pub base: Scene,
    pub parts: Parts,
    /// What is below it in the document.
    held: Scene,
}

impl Copy {
    /// An entity with no `prefab` record reads as a copy of nothing.
    pub fn read(document: Document, id: &str, references: &References) -> Result<Self> {
        let (record, mut tile) = (document.get::<Record>(id, COPY)?.unwrap_or_default(), Vec::<u8>::new());
        let base = document.tile(&record.base, &mut tile).and_then(|()| Scene::parse(&tile)).unwrap_or_default();
        let held = Scene::extract(document, &Vec::from_iter(document.children(id)?.into_iter().map(|child| child.id)))?;
        Ok(Self { id: id.to_owned(), record, base, parts: Parts::of(held.clone(), true, references), held })
    }

    /// Stages taking up the source's changes, touching only what differs.
    pub fn stage_update(&self, edit: Edit, source: &Source, references: &References) -> Result<()> {
        let mut wanted = self.parts.updated(&self.id, &self.base, &source.flat, references)?;
        let held = HashMap::<_, _>::from_iter(self.held.entities.iter().map(|entity| (&entity.id, entity)));
        let mut made = HashMap::new();
        for entity in wanted.entities.iter().filter(|entity| !held.contains_key(&entity.id)) {
            made.insert(entity.id.clone(), edit.create_entity(&entity.name, &self.id)?);
        }
        wanted.store_tiles(*edit)?;
        wanted.entities.iter_mut().for_each(|entity| references.rename(entity, &made));
        let tree = |scene: &Scene| Vec::from_iter(scene.entities.iter().map(|it| (it.id.clone(), it.parent.clone())));
        let is_rearranged = tree(&wanted) != tree(&self.held);
        for entity in &wanted.entities {
            // Parents come first, so no move puts an entity inside itself.
            if is_rearranged {
                edit.move_entity(&entity.id, entity.parent.as_ref().unwrap_or(&self.id), None)?;
            }
            edit.rename_entity(&entity.id, &entity.name)?;
            let old = held.get(&entity.id).map(|old| &old.components);
            for component in
                old.into_iter().flat_map(|old| old.keys()).filter(|name| !entity.components.contains_key(*name))
            {
                edit.remove_record(&entity.id, component)?;
            }
            for (component, record) in
                entity.components.iter().filter(|(name, record)| old.and_then(|old| old.get(*name)) != Some(record))
            {
                edit.put(&entity.id, component, record)?;
            }
        }
        let kept = HashSet::<_>::from_iter(wanted.entities.iter().map(|entity| &entity.id));
        self.held
            .entities
            .iter()
            .rev()
            .filter(|entity| !kept.contains(&entity.id))
            .try_for_each(|entity| edit.remove_entity(&entity.id))?;
        edit.put(&self.id, COPY, &Record { source: self.record.source.clone(), base: edit.put_tile(&source.tile)? })
    }
}
