//! Copying entities, whatever records they hold.

use std::collections::hash_map::{Entry, HashMap};

use mortise_sdk::api::document::EntityInfo;
use mortise_sdk::{Edit, Result, SCENE_ROOT};

use crate::names::SiblingNames;

/// One parent's children, read once however many of them are copied.
struct Siblings {
    names: SiblingNames,
    /// The id that follows each id but the last.
    next: HashMap<String, String>,
}

/// Stages a copy of each original right after it, and returns the copies' ids.
pub fn stage(edit: Edit, originals: &[EntityInfo]) -> Result<Vec<String>> {
    let mut families = HashMap::new();
    let mut copies = Vec::new();
    for original in originals {
        let parent = original.parent.as_deref().unwrap_or(SCENE_ROOT);
        let siblings = match families.entry(parent) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let children = edit.children(parent)?;
                let next = children.windows(2).map(|pair| (pair[0].id.clone(), pair[1].id.clone())).collect();
                unknown.insert(Siblings { names: SiblingNames::of(&children), next })
            }
        };
        let copy = edit.create_entity(&siblings.names.claim(&original.name), parent)?;
        if let Some(next) = siblings.next.get(&original.id) {
            edit.move_entity(&copy, parent, Some(next))?;
        }
        copy_content(edit, &original.id, &copy)?;
        copies.push(copy);
    }
    Ok(copies)
}

/// Stages copies of an entity's records and descendants, exactly as they are stored.
fn copy_content(edit: Edit, original: &str, copy: &str) -> Result<()> {
    let mut pending = vec![(original.to_owned(), copy.to_owned())];
    while let Some((original, copy)) = pending.pop() {
        for component in edit.components(&original)? {
            if let Some(record) = edit.stored_record(&original, &component)? {
                edit.set_record(&copy, &component, &record)?;
            }
        }
        for child in edit.children(&original)? {
            pending.push((child.id, edit.create_entity(&child.name, &copy)?));
        }
    }
    Ok(())
}
