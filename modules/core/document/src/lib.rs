//! The scene being edited: a tree of entities and their records, changed only in undoable steps.
//!
//! It knows no component. Records are JSON, checked against whichever schemas modules contribute and
//! otherwise kept untouched. It reads and writes bytes, never files.

mod history;
mod journal;
mod operation;
mod problems;
mod schemas;
mod transaction;
mod tree;
mod upgrade;

use std::collections::{HashMap, HashSet};

use mortise_scene_file::{Scene, Tiles};
use mortise_sdk::api::checker::Problem;
use mortise_sdk::api::document::{self, Change, ChangeBatch, EntityInfo, Entry, OutdatedComponent};
use mortise_sdk::{Context, Error, ErrorKind, EventLog, Result, SCENE_ROOT, Sink};
use serde_json::Value;

use crate::history::History;
use crate::journal::Journal;
use crate::schemas::{Schemas, place_of};
use crate::transaction::{Edit, Staged};
use crate::tree::{Node, Place, Tree};

mortise_sdk::module!(Store);

/// A follower that falls further behind than this many changes starts again.
const LOG_CAPACITY: usize = 1 << 16;
/// How deeply a record may nest. It is well within what a file may, so any scene can be loaded again.
const RECORD_DEPTH_LIMIT: usize = 64;

/// Unused tiles are looked for once all tiles take this many bytes, and then each time that they have doubled.
const FIRST_SWEEP: usize = 16 << 20;

struct Store {
    imports: Imports,
    schemas: Schemas,
    tree: Tree,
    tiles: Tiles,
    sweep_at: usize,
    history: History,
    /// What `load-over` has set aside.
    aside: Option<(Tree, Tiles, History)>,
    /// By calling module, so that none can commit what another left behind when it failed.
    staged: HashMap<String, Staged>,
    log: EventLog<Change>,
}

impl Store {
    fn new(imports: Imports) -> Result<Self> {
        let Scene { root, entities, versions, tiles } = Scene::default();
        Ok(Self {
            schemas: Schemas::read(imports.modules)?,
            tree: Tree::new(root, entities, &versions),
            tiles,
            sweep_at: FIRST_SWEEP,
            history: History::default(),
            aside: None,
            staged: HashMap::new(),
            log: EventLog::new(imports.host.epoch()?, LOG_CAPACITY),
            imports,
        })
    }

    /// Takes up changed modules. Records whose schema changed may read differently, so they are logged.
    fn refresh_schemas(&mut self) -> Result<()> {
        if self.imports.modules.revision()? == self.schemas.revision {
            return Ok(());
        }
        let old = std::mem::replace(&mut self.schemas, Schemas::read(self.imports.modules)?);
        for component in self.schemas.differences(&old) {
            for id in self.tree.holders(&component) {
                self.log.push(Change { id: id.to_string(), component: Some(component.clone()) });
            }
        }
        Ok(())
    }

    fn stage(&mut self, id: &str, edit: Result<Edit>) -> Result<()> {
        let outcome = edit.as_ref().map(drop).map_err(Error::clone);
        let staged = self.staged.get_mut(&self.imports.host.caller()?).ok_or_else(not_begun)?;
        staged.edits.push(edit.map(|edit| (id.into(), edit)));
        outcome
    }

    fn announce(&mut self, changes: Vec<Change>) -> Result<()> {
        changes.into_iter().for_each(|change| self.log.push(change));
        self.imports.host.wake()
    }

    fn replace(&mut self, tree: Tree, tiles: Tiles, history: History) -> Result<()> {
        self.sweep_at = FIRST_SWEEP.max(2 * tiles.bytes());
        (self.tree, self.tiles, self.history, self.staged, self.aside) = (tree, tiles, history, HashMap::new(), None);
        self.log.reset();
        self.imports.host.wake()
    }

    /// What the user is working on, even while that is set aside.
    fn own(&mut self) -> (&mut Tree, &Tiles, &mut History) {
        match &mut self.aside {
            Some((tree, tiles, history)) => (tree, tiles, history),
            None => (&mut self.tree, &self.tiles, &mut self.history),
        }
    }

    /// Drops the tiles that a stroke went through on its way, and those of forgotten steps.
    fn sweep_tiles(&mut self) {
        let is_needed = self.staged.values().any(|staged| !staged.edits.is_empty());
        if self.tiles.bytes() < self.sweep_at || is_needed {
            return;
        }
        let mut used = HashSet::new();
        self.tree.find_tile_keys(&mut |key| used.extend([key]));
        self.history.find_tile_keys(&mut |key| used.extend([key]));
        self.tiles.retain(|key| used.contains(key));
        self.sweep_at = FIRST_SWEEP.max(2 * self.tiles.bytes());
    }

    /// Moves through the history, and tells followers if that did anything.
    fn travel(&mut self, step: impl FnOnce(&mut History, &mut Tree, &mut Vec<Change>) -> bool) -> Result<bool> {
        let mut changes = Vec::new();
        let moved = step(&mut self.history, &mut self.tree, &mut changes);
        if moved {
            self.announce(changes)?;
        }
        Ok(moved)
    }
}

fn not_begun() -> Error {
    Error::invalid("no edit is being staged").with_hint("call `begin` first")
}

fn parse(component: &str, value: &str) -> Result<Value> {
    mortise_json::parse_value(value, RECORD_DEPTH_LIMIT).within(format_args!("the value for `{component}`"))
}

fn describe(id: &str, node: &Node) -> EntityInfo {
    EntityInfo { id: id.to_owned(), name: node.name.clone(), parent: node.parent().map(ToString::to_string) }
}

impl document::Provider for Store {
    fn load(&mut self, scene: &[u8]) -> Result<()> {
        let Scene { root, entities, versions, tiles } = Scene::parse(scene)?;
        self.replace(Tree::new(root, entities, &versions), tiles, History::default())
    }

    fn load_over(&mut self, scene: &[u8]) -> Result<()> {
        let Scene { root, entities, versions, tiles } = Scene::parse(scene)?;
        let tree = std::mem::replace(&mut self.tree, Tree::new(root, entities, &versions));
        let own = (tree, std::mem::replace(&mut self.tiles, tiles), std::mem::take(&mut self.history));
        self.aside.get_or_insert(own);
        self.staged.clear();
        self.log.reset();
        self.imports.host.wake()
    }

    fn restore(&mut self) -> Result<bool> {
        self.aside.take().map_or(Ok(false), |(tree, tiles, history)| self.replace(tree, tiles, history).map(|()| true))
    }

    fn recover(&mut self, journal: &[u8]) -> Result<()> {
        let (tree, tiles) = journal::recover(journal)?;
        self.replace(tree, tiles, History::unsaved())
    }

    fn journal(&mut self, afresh: bool, entries: &mut Sink<'_>) -> Result<bool> {
        if let Some(module) = self.imports.host.sandboxed_callers()?.first() {
            return Err(Error::new(
                ErrorKind::Denied,
                format!("`{module}` is sandboxed, so it cannot keep the journal"),
            ));
        }
        let (tree, tiles, _) = self.own();
        if let Some(journal) = tree.journal.as_mut().filter(|_| !afresh) {
            return entries.extend(&journal.take(tiles)?).map(|()| false);
        }
        let (journal, whole) = Journal::begin(tree, tiles)?;
        tree.journal = Some(journal);
        entries.extend(&whole).map(|()| true)
    }

    fn save(&mut self, scene: &mut Sink<'_>) -> Result<()> {
        let (tree, tiles, _) = self.own();
        scene.extend(&tree.write(tiles))
    }

    fn mark_saved(&mut self) -> Result<()> {
        self.own().2.mark_saved();
        self.imports.host.wake()
    }

    fn entities(&mut self) -> Result<Vec<EntityInfo>> {
        Ok(self.tree.walk(SCENE_ROOT).map(|(id, node, _)| describe(id, node)).collect())
    }

    fn entity(&mut self, id: &str) -> Result<Option<EntityInfo>> {
        Ok(self.tree.get(id).map(|node| describe(id, node)))
    }

    fn children(&mut self, id: &str) -> Result<Vec<EntityInfo>> {
        self.tree.find(id)?.children().map(|child| Ok(describe(child, self.tree.find(child)?))).collect()
    }

    fn components(&mut self, id: &str) -> Result<Vec<String>> {
        Ok(self.tree.find(id)?.records().keys().cloned().collect())
    }

    fn record(&mut self, id: &str, component: &str) -> Result<Option<String>> {
        self.refresh_schemas()?;
        let Some((node, record)) = self.tree.get(id).zip(self.tree.record(id, component)) else { return Ok(None) };
        self.schemas.complete(component, record).map(Some).within(place_of(id, node, component))
    }

    fn stored_record(&mut self, id: &str, component: &str) -> Result<Option<String>> {
        Ok(self.tree.record(id, component).map(|record| record.value.to_string()))
    }

    fn records(&mut self, component: &str) -> Result<Vec<Entry>> {
        self.refresh_schemas()?;
        let entry = |id: &str| {
            let value = self.schemas.complete(component, self.tree.record(id, component)?).ok()?;
            Some(Entry { id: id.to_owned(), value })
        };
        Ok(self.tree.holders(component).into_iter().filter_map(|id| entry(id)).collect())
    }

    fn count(&mut self, component: &str) -> Result<u32> {
        Ok(u32::try_from(self.tree.count(component)).unwrap_or(u32::MAX))
    }

    fn problems(&mut self) -> Result<Vec<Problem>> {
        self.refresh_schemas()?;
        Ok(problems::find(&self.tree, &self.schemas, &self.tiles))
    }

    fn changes(&mut self, since: u64) -> Result<ChangeBatch> {
        self.refresh_schemas()?;
        let batch = self.log.since(since);
        let reset = batch.events.is_none();
        Ok(ChangeBatch { cursor: batch.cursor, reset, changes: batch.events.into_iter().flatten().cloned().collect() })
    }

    fn outdated(&mut self) -> Result<Vec<OutdatedComponent>> {
        self.refresh_schemas()?;
        Ok(self.schemas.outdated(&self.tree))
    }

    fn stored_records(&mut self, component: &str) -> Result<Vec<Entry>> {
        let entry =
            |id: &str| Some(Entry { id: id.to_owned(), value: self.tree.record(id, component)?.value.to_string() });
        Ok(self.tree.holders(component).into_iter().filter_map(|id| entry(id)).collect())
    }

    fn upgrade(&mut self, component: &str, records: Vec<Entry>) -> Result<()> {
        if let Some(module) = self.imports.host.sandboxed_callers()?.first() {
            return Err(Error::new(
                ErrorKind::Denied,
                format!("`{module}` is sandboxed, so it cannot upgrade records"),
            )
            .with_hint("export `mortise:migration` instead"));
        }
        self.refresh_schemas()?;
        let changes = upgrade::apply(component, records, &mut self.tree, &self.schemas)?;
        self.history.forget_records(component);
        self.tree.journal = None;
        self.announce(changes)
    }

    fn begin(&mut self, label: &str, merge: Option<&str>) -> Result<()> {
        let staged = Staged { label: label.to_owned(), merge: merge.map(str::to_owned), edits: Vec::new() };
        self.staged.insert(self.imports.host.caller()?, staged);
        Ok(())
    }

    /// Ids are 64 random bits, so that people on different branches need not agree on them.
    fn create_entity(&mut self, name: &str, parent: &str) -> Result<String> {
        let id = format!("{:016x}", getrandom::u64().map_err(Error::failed).within("making an entity's id")?);
        self.stage(&id, Ok(Edit::Create { name: name.to_owned(), parent: parent.into() }))?;
        Ok(id)
    }

    fn remove_entity(&mut self, id: &str) -> Result<()> {
        self.stage(id, Ok(Edit::Remove))
    }

    fn rename_entity(&mut self, id: &str, name: &str) -> Result<()> {
        self.stage(id, Ok(Edit::Rename(name.to_owned())))
    }

    fn move_entity(&mut self, id: &str, parent: &str, before: Option<&str>) -> Result<()> {
        self.stage(id, Ok(Edit::Move(Place { parent: parent.into(), before: before.map(Into::into) })))
    }

    fn set_record(&mut self, id: &str, component: &str, value: &str) -> Result<()> {
        self.stage(id, parse(component, value).map(|value| Edit::SetRecord { component: component.to_owned(), value }))
    }

    fn set_field(&mut self, id: &str, component: &str, field: &str, value: &str) -> Result<()> {
        let edit = |value| Edit::SetField { component: component.to_owned(), field: field.to_owned(), value };
        self.stage(id, parse(component, value).map(edit))
    }

    fn set_part(&mut self, id: &str, component: &str, pointer: &str, value: &str) -> Result<()> {
        let edit = |value| Edit::SetPart { component: component.to_owned(), pointer: pointer.to_owned(), value };
        self.stage(id, parse(component, value).map(edit))
    }

    fn remove_record(&mut self, id: &str, component: &str) -> Result<()> {
        self.stage(id, Ok(Edit::RemoveRecord(component.to_owned())))
    }

    fn commit(&mut self) -> Result<()> {
        let Staged { label, merge, edits } = self.staged.remove(&self.imports.host.caller()?).ok_or_else(not_begun)?;
        if self.aside.is_some() {
            return Err(Error::unavailable("this is not the scene that is being edited")
                .with_hint("press Stop to go back to that"));
        }
        self.refresh_schemas()?;
        let (inverse, changes) = transaction::apply(edits, &mut self.tree, &self.schemas)?;
        if inverse.is_empty() {
            return Ok(());
        }
        self.history.push(label, merge, inverse);
        self.sweep_tiles();
        self.announce(changes)
    }

    fn undo(&mut self) -> Result<bool> {
        self.travel(History::undo)
    }

    fn redo(&mut self) -> Result<bool> {
        self.travel(History::redo)
    }

    fn retract(&mut self, merge: &str) -> Result<bool> {
        self.travel(|history, tree, changes| history.retract(merge, tree, changes))
    }

    fn status(&mut self) -> Result<document::History> {
        Ok(document::History { modified: self.own().2.status().modified, ..self.history.status() })
    }

    fn step_counts(&mut self) -> Result<(u32, u32)> {
        Ok(self.history.counts())
    }

    fn step_labels(&mut self, first: u32, count: u32) -> Result<Vec<String>> {
        Ok(self.history.labels().skip(first as usize).take(count as usize).cloned().collect())
    }

    fn put_tile(&mut self, bytes: &[u8]) -> Result<String> {
        Ok(self.tiles.put(bytes))
    }

    fn tile(&mut self, key: &str, bytes: &mut Sink<'_>) -> Result<()> {
        bytes.extend(self.tiles.get(key)?)
    }
}
