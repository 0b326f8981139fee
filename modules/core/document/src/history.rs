//! The steps that can be undone and redone.

use std::collections::{HashSet, VecDeque};

use mortise_sdk::api::document::{self, Change};

use crate::operation::{Action, Operation, revert};
use crate::tree::{Id, Tree};

/// Older steps are forgotten.
const STEP_LIMIT: usize = 10_000;

struct Step {
    label: String,
    merge: Option<String>,
    /// Reverting these crosses the step, in whichever direction it can be crossed now.
    operations: Vec<Operation>,
    /// The revision on the other side.
    revision: u64,
}

#[derive(Default)]
pub struct History {
    done: VecDeque<Step>,
    undone: Vec<Step>,
    /// Names the present content. No other content gets the same number.
    revision: u64,
    latest_revision: u64,
    saved_revision: u64,
    /// Whether the last step may still grow. An undo, a redo or a save ends it.
    open: bool,
    /// The parts whose first values that step holds, by entity, component and pointer.
    parts: HashSet<(Id, String, String)>,
}

impl History {
    /// Adds a step that has been applied, given the operations that take it back.
    pub fn push(&mut self, label: String, merge: Option<String>, mut operations: Vec<Operation>) {
        self.undone.clear();
        let last = self.done.back_mut().filter(|last| self.open && merge.is_some() && last.merge == merge);
        self.parts.retain(|_| last.is_some());
        // A stroke passes over the same parts again and again.
        operations.retain(|Operation { id, action }| match action {
            Action::Part { component, pointer, .. } => {
                self.parts.insert((id.clone(), component.clone(), pointer.clone()))
            }
            _ => true,
        });
        match last {
            // A drag sets the same fields on every frame, and only their first values are needed.
            Some(last) if is_repeat(&last.operations, &operations) => {}
            Some(last) => last.operations.extend(operations),
            None => self.done.push_back(Step { label, merge, operations, revision: self.revision }),
        }
        if self.done.len() > STEP_LIMIT {
            self.done.pop_front();
        }
        self.latest_revision += 1;
        (self.revision, self.open) = (self.latest_revision, true);
    }

    pub fn undo(&mut self, tree: &mut Tree, changes: &mut Vec<Change>) -> bool {
        let Some(step) = self.done.pop_back() else { return false };
        let step = self.cross(step, tree, changes);
        self.undone.push(step);
        true
    }

    pub fn redo(&mut self, tree: &mut Tree, changes: &mut Vec<Change>) -> bool {
        let Some(step) = self.undone.pop() else { return false };
        let step = self.cross(step, tree, changes);
        self.done.push_back(step);
        true
    }

    /// Undoes and forgets the last step, if it has this merge key.
    pub fn retract(&mut self, merge: &str, tree: &mut Tree, changes: &mut Vec<Change>) -> bool {
        let Some(step) = self.done.pop_back_if(|last| last.merge.as_deref() == Some(merge)) else { return false };
        self.cross(step, tree, changes);
        self.undone.clear();
        true
    }

    /// After a migration: ends the history, both ways, short of the first step that would bring back
    /// a component's old data. No state that is left is the one on disk.
    pub fn forget_records(&mut self, component: &str) {
        let is_stale = |step: &Step| step.operations.iter().any(|operation| operation.holds(component));
        self.done.drain(..self.done.iter().rposition(is_stale).map_or(0, |index| index + 1));
        self.undone.drain(..self.undone.iter().rposition(is_stale).map_or(0, |index| index + 1));
        self.latest_revision += 1;
        (self.saved_revision, self.open) = (self.latest_revision, false);
    }

    /// For content that is not what any file holds.
    pub fn unsaved() -> Self {
        Self { revision: 1, latest_revision: 1, ..Self::default() }
    }

    pub fn counts(&self) -> (u32, u32) {
        (self.done.len() as u32, self.undone.len() as u32)
    }

    fn steps(&self) -> impl Iterator<Item = &Step> {
        self.done.iter().chain(self.undone.iter().rev())
    }

    pub fn labels(&self) -> impl Iterator<Item = &String> {
        self.steps().map(|step| &step.label)
    }

    pub fn find_tile_keys<'a>(&'a self, found: &mut impl FnMut(&'a str)) {
        self.steps().flat_map(|step| &step.operations).for_each(|operation| operation.find_tile_keys(found));
    }

    pub fn mark_saved(&mut self) {
        self.saved_revision = self.revision;
        self.open = false;
    }

    pub fn status(&self) -> document::History {
        document::History {
            modified: self.revision != self.saved_revision,
            undo: self.done.back().map(|step| step.label.clone()),
            redo: self.undone.last().map(|step| step.label.clone()),
        }
    }

    fn cross(&mut self, step: Step, tree: &mut Tree, changes: &mut Vec<Change>) -> Step {
        self.open = false;
        let revision = std::mem::replace(&mut self.revision, step.revision);
        Step { operations: revert(step.operations, tree, changes), revision, ..step }
    }
}

/// Whether `new` only overwrites what the end of `earlier` does.
fn is_repeat(earlier: &[Operation], new: &[Operation]) -> bool {
    new.len() <= earlier.len() && new.iter().rev().zip(earlier.iter().rev()).all(|(new, old)| new.overwrites(old))
}
