//! Checking staged edits, and applying all of them or none.

use std::collections::BTreeSet;

use mortise_scene_file::{FIRST_VERSION, TREE_DEPTH_LIMIT};
use mortise_sdk::api::document::Change;
use mortise_sdk::{Context, Error, Result, SCENE_ROOT};
use serde_json::Value;

use crate::RECORD_DEPTH_LIMIT;
use crate::operation::{Action, Operation, revert};
use crate::schemas::{Schemas, place_of};
use crate::tree::{Id, Node, Place, Record, Tree};

/// What a caller asked to do to an entity. Nothing about it has been checked.
pub enum Edit {
    Create { name: String, parent: Id },
    Remove,
    Rename(String),
    Move(Place),
    SetRecord { component: String, value: Value },
    SetField { component: String, field: String, value: Value },
    SetPart { component: String, pointer: String, value: Value },
    RemoveRecord(String),
}

/// One undo step, between `begin` and `commit`.
pub struct Staged {
    pub label: String,
    pub merge: Option<String>,
    /// An edit that could not be read stays as its error, so that the others are not committed without it.
    pub edits: Vec<Result<(Id, Edit)>>,
}

/// Applies edits in order, and returns the operations that take them back and what they touched.
/// Edits that change nothing leave no operation. On an error the tree is as it was.
pub fn apply(
    edits: Vec<Result<(Id, Edit)>>,
    tree: &mut Tree,
    schemas: &Schemas,
) -> Result<(Vec<Operation>, Vec<Change>)> {
    let mut transaction = Transaction { tree, schemas, inverse: Vec::new(), changes: Vec::new() };
    let outcome = edits.into_iter().try_for_each(|edit| edit.and_then(|(id, edit)| transaction.edit(&id, edit)));
    if let Err(error) = outcome.and_then(|()| transaction.check_versions()) {
        revert(transaction.inverse, transaction.tree, &mut Vec::new());
        return Err(error);
    }
    Ok((transaction.inverse, transaction.changes))
}

struct Transaction<'a> {
    tree: &'a mut Tree,
    schemas: &'a Schemas,
    inverse: Vec<Operation>,
    changes: Vec<Change>,
}

impl Transaction<'_> {
    fn edit(&mut self, id: &Id, edit: Edit) -> Result<()> {
        match edit {
            Edit::Create { name, parent } => {
                self.tree.find(&parent)?;
                self.check_depth(&parent, 0)?;
                self.run(id, Action::Insert(Box::new(Node::named(name)), Place { parent, before: None }));
            }
            Edit::Remove => {
                self.find_movable(id)?;
                let doomed: Vec<_> = self.tree.walk(id).map(|(id, ..)| id.clone()).collect();
                doomed.iter().rev().for_each(|id| self.run(id, Action::Remove));
            }
            Edit::Rename(name) => {
                if self.tree.find(id)?.name != name {
                    self.run(id, Action::Rename(name));
                }
            }
            Edit::Move(place) => self.relocate(id, place)?,
            Edit::SetRecord { component, value } => self.set_record(id, component, value)?,
            Edit::SetField { component, field, value } => self.set_field(id, component, field, value)?,
            Edit::SetPart { component, pointer, value } => self.set_part(id, component, pointer, value)?,
            Edit::RemoveRecord(component) => {
                if self.tree.find(id)?.records().contains_key(&component) {
                    self.run(id, Action::Record { component, record: None });
                }
            }
        }
        Ok(())
    }

    fn run(&mut self, id: &Id, action: Action) {
        self.inverse.push(Operation { id: id.clone(), action }.apply(self.tree, &mut self.changes));
    }

    fn find_movable(&self, id: &str) -> Result<&Node> {
        if id == SCENE_ROOT {
            return Err(Error::invalid("the scene's root cannot be moved or removed"));
        }
        self.tree.find(id)
    }

    /// Checks that there is room under `parent` for an entity with `height` levels below it.
    fn check_depth(&self, parent: &str, height: usize) -> Result<()> {
        if self.tree.lineage(parent).count() + height > TREE_DEPTH_LIMIT {
            return Err(Error::limit(format!("entities may not nest more than {TREE_DEPTH_LIMIT} levels deep"))
                .with_hint("choose a parent nearer the top"));
        }
        Ok(())
    }

    fn relocate(&mut self, id: &Id, place: Place) -> Result<()> {
        let (node, parent) = (self.find_movable(id)?, self.tree.find(&place.parent)?);
        if self.tree.lineage(&place.parent).any(|(ancestor, _)| ancestor == id) {
            return Err(Error::invalid(format!("`{}` cannot be put inside itself", node.name))
                .with_hint("choose a parent that is not below it"));
        }
        if let Some(before) = &place.before
            && self.tree.find(before)?.parent() != Some(&place.parent)
        {
            return Err(Error::invalid(format!("the entity `{before}` is not a child of `{}`", parent.name)));
        }
        let before = place.before.as_ref();
        if node.parent() == Some(&place.parent) && (before == Some(id) || before == self.tree.next_sibling(id)) {
            return Ok(());
        }
        if self.tree.lineage(&place.parent).count() >= self.tree.lineage(id).count() {
            self.check_depth(&place.parent, self.tree.walk(id).map(|(.., depth)| depth).max().unwrap_or(0))?;
        }
        self.run(id, Action::Move(place));
        Ok(())
    }

    fn set_record(&mut self, id: &Id, component: String, value: Value) -> Result<()> {
        let node = self.tree.find(id)?;
        if component.is_empty() {
            return Err(Error::invalid("a component's name may not be empty"));
        }
        let version = self.schemas.version(&component).or_else(|| self.tree.versions(&component).next());
        let record = Record { value, version: version.unwrap_or(FIRST_VERSION) };
        self.schemas.check(&component, &record).within(place_of(id, node, &component))?;
        let index = match node.records().get_full(&component) {
            Some((_, _, old)) if old.version == record.version && is_unchanged(&old.value, &record.value) => {
                return Ok(());
            }
            Some((index, ..)) => index,
            None => node.records().len(),
        };
        self.run(id, Action::Record { component, record: Some((index, record)) });
        Ok(())
    }

    /// Only this field is checked, so a broken record can be mended one field at a time.
    fn set_field(&mut self, id: &Id, component: String, field: String, value: Value) -> Result<()> {
        let node = self.tree.find(id)?;
        let record = node.records().get(&component).ok_or_else(|| {
            Error::not_found(format!("{} does not exist", place_of(id, node, &component)))
                .with_hint("add the component first")
        })?;
        self.schemas.check_field(&component, record, &field, &value).within(place_of(id, node, &component))?;
        if !record.value.get(&field).is_some_and(|old| is_unchanged(old, &value)) {
            self.run(id, Action::Field { component, field, value: Some(value) });
        }
        Ok(())
    }

    fn set_part(&mut self, id: &Id, component: String, pointer: String, value: Value) -> Result<()> {
        let place = place_of(id, self.tree.find(id)?, &component).to_string();
        let field = pointer.split('/').nth(1).unwrap_or_default().replace("~1", "/").replace("~0", "~");
        let old = self.tree.record(id, &component).and_then(|record| record.value.pointer(&pointer));
        let old = old.filter(|_| !field.is_empty()).ok_or_else(|| {
            Error::not_found(format!("{place} stores nothing at `{pointer}`")).with_hint("set the whole field first")
        })?;
        if pointer.matches('/').count() + depth(&value) > RECORD_DEPTH_LIMIT {
            return Err(Error::limit(format!("{place} would nest more than {RECORD_DEPTH_LIMIT} levels deep")));
        }
        if !is_unchanged(old, &value) {
            self.run(id, Action::Part { component: component.clone(), pointer, value });
        }
        let record = self.tree.record(id, &component).expect("it was just read");
        self.schemas
            .check_field(&component, record, &field, record.value.get(&field).unwrap_or(&Value::Null))
            .within(place)
    }

    /// A scene notes one version for each component, so its records may not end up with two.
    fn check_versions(&self) -> Result<()> {
        let touched: BTreeSet<_> = self.changes.iter().filter_map(|change| change.component.as_ref()).collect();
        match touched.into_iter().find(|component| self.tree.versions(component).count() > 1) {
            Some(component) => Err(Error::invalid(format!(
                "the scene has `{component}` records that were written for another version of its schema"
            ))
            .with_hint("replace or remove all of them in one step, or use the version of the module that wrote them")),
            None => Ok(()),
        }
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Equal in both senses: plain equality misses key order, and `identical` the sign of zero.
fn is_unchanged(old: &Value, new: &Value) -> bool {
    mortise_json::identical(old, new) && old == new
}
