//! Sets of entities in the document's tree.

use std::collections::HashSet;

use mortise_sdk::api::document::{Document, EntityInfo};
use mortise_sdk::{Result, SCENE_ROOT};
use serde::de::DeserializeOwned;

/// Those of `ids` that are not below another of them, without the root. Moving, copying or deleting
/// these reaches each of `ids` exactly once.
pub fn topmost(document: Document, ids: &[String]) -> Result<Vec<EntityInfo>> {
    let chosen: HashSet<&str> = ids.iter().map(String::as_str).filter(|id| *id != SCENE_ROOT).collect();
    let mut found = Vec::new();
    for id in ids.iter().filter(|id| *id != SCENE_ROOT) {
        let Some(entity) = document.entity(id)? else { continue };
        let mut above = entity.parent.clone();
        while let Some(ancestor) = above.as_deref().filter(|ancestor| !chosen.contains(ancestor)) {
            above = document.entity(ancestor)?.and_then(|ancestor| ancestor.parent);
        }
        if above.is_none() {
            found.push(entity);
        }
    }
    Ok(found)
}

/// `ids` and everything below them, once each and without the root.
pub fn with_descendants(document: Document, ids: &[String]) -> Result<Vec<String>> {
    let mut found: Vec<String> = topmost(document, ids)?.into_iter().map(|entity| entity.id).collect();
    let mut next = 0;
    while let Some(id) = found.get(next) {
        let children = document.children(id)?;
        found.extend(children.into_iter().map(|child| child.id));
        next += 1;
    }
    Ok(found)
}

/// Names entities in an undo step's label: the name of one, or how many there are.
pub fn count_of(entities: &[EntityInfo]) -> String {
    match entities {
        [only] if !only.name.is_empty() => only.name.clone(),
        [_] => "entity".to_owned(),
        _ => format!("{} entities", entities.len()),
    }
}

/// The nearest entity at or above `id` that has a component, with its record.
pub fn nearest_with<T: DeserializeOwned>(
    document: Document,
    id: Option<String>,
    component: &str,
) -> Result<Option<(String, T)>> {
    let mut next = id;
    while let Some(id) = next {
        next = document.entity(&id)?.and_then(|entity| entity.parent);
        if let Some(record) = document.get(&id, component)? {
            return Ok(Some((id, record)));
        }
    }
    Ok(None)
}
