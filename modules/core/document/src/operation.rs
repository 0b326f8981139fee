//! The small, reversible changes that every edit is made of.

use mortise_scene_file::find_tile_keys;
use mortise_sdk::api::document::Change;
use serde_json::Value;

use crate::journal::Entry;
use crate::tree::{Id, Node, Place, Record, Tree};

/// A change that is known to fit the tree that it will be applied to.
pub struct Operation {
    pub id: Id,
    pub action: Action,
}

pub enum Action {
    /// The node has no children.
    Insert(Box<Node>, Place),
    /// The entity has no children.
    Remove,
    Rename(String),
    Move(Place),
    /// With the record's index among the entity's; none removes it.
    Record {
        component: String,
        record: Option<(usize, Record)>,
    },
    /// None removes the field.
    Field {
        component: String,
        field: String,
        value: Option<Value>,
    },
    /// The pointer leads to a value.
    Part {
        component: String,
        pointer: String,
        value: Value,
    },
}

impl Operation {
    /// Makes the change, adds what it touched to `changes`, and returns the operation that takes it back.
    pub fn apply(self, tree: &mut Tree, changes: &mut Vec<Change>) -> Self {
        tree.journal.take_if(|journal| journal.is_overgrown());
        if let Some(journal) = &mut tree.journal {
            journal.entries.push(Entry::of(&self));
        }
        let id = self.id;
        let change = |component: Option<&String>| Change { id: id.to_string(), component: component.cloned() };
        changes.push(change(self.action.component()));
        let action = match self.action {
            Action::Insert(node, place) => {
                changes.extend(node.records().keys().map(Some).map(change));
                tree.insert(&id, *node, place);
                Action::Remove
            }
            Action::Remove => {
                let (node, place) = tree.remove(&id);
                changes.extend(node.records().keys().map(Some).map(change));
                Action::Insert(Box::new(node), place)
            }
            Action::Rename(name) => Action::Rename(tree.rename(&id, name)),
            Action::Move(place) => Action::Move(tree.relocate(&id, place)),
            Action::Record { component, record } => {
                Action::Record { record: tree.swap_record(&id, &component, record), component }
            }
            Action::Field { component, field, value } => {
                Action::Field { value: tree.swap_field(&id, &component, &field, value), component, field }
            }
            Action::Part { component, pointer, value } => {
                Action::Part { value: tree.swap_part(&id, &component, &pointer, value), component, pointer }
            }
        };
        Self { id, action }
    }

    /// Calls `found` with the key of each tile that it would bring back.
    pub fn find_tile_keys<'a>(&'a self, found: &mut impl FnMut(&'a str)) {
        match &self.action {
            Action::Insert(node, _) => node.values().for_each(|value| find_tile_keys(value, found)),
            Action::Record { record: Some((_, Record { value, .. })), .. }
            | Action::Field { value: Some(value), .. }
            | Action::Part { value, .. } => find_tile_keys(value, found),
            _ => {}
        }
    }

    /// Whether it would write a record of the component, or a part of one.
    pub fn holds(&self, component: &str) -> bool {
        match &self.action {
            Action::Insert(node, _) => node.records().contains_key(component),
            Action::Record { record: None, .. } => false,
            action => action.component().is_some_and(|name| name == component),
        }
    }

    /// Whether both put a value in the same place.
    pub fn overwrites(&self, other: &Self) -> bool {
        use Action::{Field, Record, Rename};
        self.id == other.id
            && self.action.component() == other.action.component()
            && match (&self.action, &other.action) {
                (Rename(_), Rename(_)) | (Record { record: Some(_), .. }, Record { record: Some(_), .. }) => true,
                (Field { field, value: Some(_), .. }, Field { field: other, value: Some(_), .. }) => field == other,
                _ => false,
            }
    }
}

impl Action {
    fn component(&self) -> Option<&String> {
        match self {
            Self::Record { component, .. } | Self::Field { component, .. } | Self::Part { component, .. } => {
                Some(component)
            }
            Self::Insert(..) | Self::Remove | Self::Rename(_) | Self::Move(_) => None,
        }
    }
}

/// Applies operations last to first. Reverting the result in turn repeats them.
pub fn revert(operations: Vec<Operation>, tree: &mut Tree, changes: &mut Vec<Change>) -> Vec<Operation> {
    operations.into_iter().rev().map(|operation| operation.apply(tree, changes)).collect()
}
