//! Copying entities, whatever records they hold.

use std::collections::hash_map::{Entry, HashMap};

use mortise_panel_kit::Schemas;
use mortise_sdk::api::document::EntityInfo;
use mortise_sdk::contributions::FieldType;
use mortise_sdk::serde_json::{self, Value};
use mortise_sdk::{Edit, Result, SCENE_ROOT};

use crate::names::SiblingNames;

/// One parent's children, read once however many of them are copied.
struct Siblings {
    names: SiblingNames,
    /// The id that follows each id but the last.
    next: HashMap<String, String>,
}

/// Stages a copy of each original right after it, and returns the copies' ids. Where one original
/// refers to another, its copy refers to the other's copy.
pub fn stage(edit: Edit, schemas: &Schemas, originals: &[EntityInfo]) -> Result<Vec<String>> {
    let mut families = HashMap::new();
    let (mut copies, mut pairs) = (Vec::new(), Vec::new());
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
        copy_descendants(edit, &original.id, &copy, &mut pairs)?;
        copies.push(copy);
    }
    let copy_of: HashMap<_, _> = pairs.iter().map(|(original, copy)| (original.as_str(), copy)).collect();
    for (original, copy) in &pairs {
        for component in edit.components(original)? {
            let Some(record) = edit.stored_record(original, &component)? else { continue };
            edit.set_record(copy, &component, &record)?;
            let fields = schemas.get(&component).into_iter().flat_map(|schema| &schema.fields);
            for field in fields.filter(|field| field.kind == FieldType::Entity) {
                let record: Value = serde_json::from_str(&record)?;
                if let Some(other) = record[&field.name].as_str().and_then(|other| copy_of.get(other)) {
                    edit.set(copy, &component, &field.name, other)?;
                }
            }
        }
    }
    Ok(copies)
}

/// Stages an empty copy of all below an entity. `pairs` gets each original and its copy, these two first.
fn copy_descendants(edit: Edit, original: &str, copy: &str, pairs: &mut Vec<(String, String)>) -> Result<()> {
    let mut pending = vec![(original.to_owned(), copy.to_owned())];
    while let Some((original, copy)) = pending.pop() {
        for child in edit.children(&original)? {
            pending.push((child.id, edit.create_entity(&child.name, &copy)?));
        }
        pairs.push((original, copy));
    }
    Ok(())
}
