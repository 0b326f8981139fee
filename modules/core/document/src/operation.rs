//! The small, reversible changes that every edit is made of.

use mortise_sdk::api::document::Change;
use serde_json::Value;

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
}

impl Operation {
    /// Makes the change, adds what it touched to `changes`, and returns the operation that takes it back.
    pub fn apply(self, tree: &mut Tree, changes: &mut Vec<Change>) -> Self {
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
        };
        Self { id, action }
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
            Self::Record { component, .. } | Self::Field { component, .. } => Some(component),
            Self::Insert(..) | Self::Remove | Self::Rename(_) | Self::Move(_) => None,
        }
    }
}

/// Applies operations last to first. Reverting the result in turn repeats them.
pub fn revert(operations: Vec<Operation>, tree: &mut Tree, changes: &mut Vec<Change>) -> Vec<Operation> {
    operations.into_iter().rev().map(|operation| operation.apply(tree, changes)).collect()
}
