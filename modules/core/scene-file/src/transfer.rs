//! Taking entities out of the document as a scene, and putting a scene's into it.

use std::collections::HashMap;

use mortise_sdk::api::document::Document;
use mortise_sdk::{Edit, Result, SCENE_ROOT};

use crate::{Entity, Object, References, Scene, find_tile_keys};

impl Scene {
    /// Some entities of the document, as its top level, with all below them and their tiles.
    pub fn extract(document: Document, tops: &[String]) -> Result<Self> {
        let (mut scene, mut waiting) = (Self::default(), Vec::new());
        for id in tops.iter().rev() {
            waiting.extend(document.entity(id)?.map(|top| (top, None)));
        }
        while let Some((entity, parent)) = waiting.pop() {
            let (mut components, mut keys) = (Object::new(), Vec::new());
            for component in document.components(&entity.id)? {
                let record =
                    serde_json::from_str(&document.stored_record(&entity.id, &component)?.unwrap_or_default())?;
                find_tile_keys(&record, &mut |key| keys.push(key.to_owned()));
                components.insert(component, record);
            }
            // The document reports a tile that it lacks.
            let mut bytes = Vec::<u8>::new();
            for key in keys {
                if document.tile(&key, &mut bytes).is_ok() {
                    scene.tiles.put(&bytes);
                }
            }
            waiting
                .extend(document.children(&entity.id)?.into_iter().rev().map(|child| (child, Some(entity.id.clone()))));
            scene.entities.push(Entity {
                id: entity.id,
                name: entity.name,
                parent,
                components,
                unknown: Object::new(),
            });
        }
        Ok(scene)
    }

    /// Stages a copy of its entities under `parent`, with new ids, and gives those of the top level.
    /// Where one refers to another, its copy refers to the other's copy.
    pub fn stage_copy(mut self, edit: Edit, parent: &str, references: &References) -> Result<Vec<String>> {
        let (mut ids, mut tops) = (HashMap::new(), Vec::new());
        for entity in &self.entities {
            let above = entity.parent.as_ref().and_then(|above| ids.get(above)).map_or(parent, String::as_str);
            let id = edit.create_entity(&entity.name, above)?;
            tops.extend(entity.parent.as_deref().is_none_or(|above| above == SCENE_ROOT).then(|| id.clone()));
            ids.insert(entity.id.clone(), id);
        }
        self.store_tiles(*edit)?;
        for entity in &mut self.entities {
            references.rename(entity, &ids);
            entity.components.iter().try_for_each(|(component, record)| edit.put(&entity.id, component, record))?;
        }
        Ok(tops)
    }

    /// Gives the document its tiles, for the next commit.
    pub fn store_tiles(&self, document: Document) -> Result<()> {
        self.tiles.keys().try_for_each(|key| document.put_tile(self.tiles.get(key)?).map(drop))
    }
}
