//! Replacing all of a component's records with their migrated forms, outside the history.

use mortise_sdk::api::document::{Change, Entry};
use mortise_sdk::{Context, Error, Result};

use crate::schemas::{Schemas, place_of};
use crate::transaction::{self, Edit};
use crate::tree::Tree;

/// Returns what it touched. On an error the tree is as it was.
pub fn apply(component: &str, records: Vec<Entry>, tree: &mut Tree, schemas: &Schemas) -> Result<Vec<Change>> {
    if schemas.outdated(tree).iter().all(|outdated| outdated.component != component) {
        return Err(Error::invalid(format!("the scene has no `{component}` records of an earlier version")));
    }
    if !tree.holders(component).into_iter().map(|id| &**id).eq(records.iter().map(|entry| entry.id.as_str())) {
        return Err(Error::invalid(format!("the records given are not the scene's `{component}` records"))
            .with_hint("give one for each of `stored-records`, in the same order"));
    }
    let edit = |Entry { id, value }| {
        let value = crate::parse(component, &value).within(place_of(&id, tree.find(&id)?, component))?;
        Ok((id.into(), Edit::SetRecord { component: component.to_owned(), value }))
    };
    let edits = records.into_iter().map(edit).collect();
    transaction::apply(edits, tree, schemas).map(|(_, changes)| changes)
}
