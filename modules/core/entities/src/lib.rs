//! Builds the world from the document: an entity for each of the document's, its place through its
//! parents, and the columns that are filled from records.
//!
//! Data flows one way. Nothing that happens in the world is written back to the document.

mod blocks;
mod copies;
mod placement;
mod records;
mod tree;

use std::collections::HashSet;

use mortise_sdk::api::clock::Time;
use mortise_sdk::api::document::{Change, Document, EntityInfo};
use mortise_sdk::api::{hook, reload};
use mortise_sdk::columns::{Transform, rotation_from_euler};
use mortise_sdk::contributions::Column;
use mortise_sdk::glam::DVec3;
use mortise_sdk::{Error, ErrorKind, Result, SCENE_ROOT, Sink, log};
use serde::Deserialize;

use crate::records::RecordColumns;
use crate::tree::Tree;

mortise_sdk::module!(Entities);

/// The hook that follows the document. The others only carry children along.
const SYNC_HOOK: &str = "entities";

struct Entities {
    imports: Imports,
    tree: Tree,
    columns: RecordColumns,
    cursor: u64,
    session: Option<u32>,
    /// Whether the last sync ran to its end. If not, the next starts from scratch.
    whole: bool,
    /// The columns that copies get, with the revision of the modules that they were read at.
    copied: Option<(u32, Vec<Column>)>,
}

#[derive(Deserialize)]
struct TransformRecord {
    position: DVec3,
    rotation: DVec3,
    scale: DVec3,
}

impl Entities {
    fn new(imports: Imports) -> Result<Self> {
        let (tree, columns) = (Tree::new(imports.world), RecordColumns::new(&imports));
        Ok(Self { imports, tree, columns, cursor: 0, session: None, whole: false, copied: None })
    }

    fn sync(&mut self, time: Time) -> Result<()> {
        let batch = self.imports.document.changes(self.cursor)?;
        let emptied = self.session.replace(time.session) != Some(time.session);
        if !std::mem::take(&mut self.whole) || emptied || batch.reset {
            if !emptied {
                self.tree.despawn_all()?;
            }
            self.build()?;
        } else {
            self.tree.follow_world()?;
            self.apply(&batch.changes)?;
        }
        self.tree.settle()?;
        self.columns.sync(&self.tree, &batch.changes)?;
        (self.cursor, self.whole) = (batch.cursor, true);
        Ok(())
    }

    fn build(&mut self) -> Result<()> {
        let document = self.imports.document;
        (self.tree, self.columns) = (Tree::new(self.imports.world), RecordColumns::new(&self.imports));
        let mut entities = document.entities()?;
        entities.retain(|entity| entity.id != SCENE_ROOT);
        self.tree.place_in_tree(&entities)?;
        for (id, record) in document.all::<TransformRecord>(Transform::NAME)? {
            self.tree.author(&id, record.transform(&id));
        }
        Ok(())
    }

    fn apply(&mut self, changes: &[Change]) -> Result<()> {
        let document = self.imports.document;
        let (mut present, mut removed) = (Vec::<EntityInfo>::new(), Vec::new());
        for id in changed(changes, None) {
            match document.entity(id)? {
                Some(entity) => present.push(entity),
                None => removed.push(id),
            }
        }
        self.tree.place_in_tree(&present)?;
        self.tree.despawn(&removed)?;
        for id in changed(changes, Some(Transform::NAME)) {
            let record = usable_record::<TransformRecord>(document, id, Transform::NAME)?;
            self.tree.author(id, record.map_or(Transform::IDENTITY, |record| record.transform(id)));
        }
        Ok(())
    }
}

impl TransformRecord {
    fn transform(&self, id: &str) -> Transform {
        let [position, rotation, scale] = [self.position, self.rotation, self.scale].map(|value| value.as_vec3());
        let fields = [("position", position), ("rotation", rotation), ("scale", scale)];
        if let Some((field, _)) = fields.iter().find(|(_, value)| !value.is_finite()) {
            log::error!("the `transform` of `{id}` is not used: its `{field}` is too large; keep it within 1e38");
            return Transform::IDENTITY;
        }
        Transform { position, rotation: rotation_from_euler(rotation.into()).to_array(), scale }
    }
}

/// The entities whose `component` changed, or with none, that changed themselves. Once each, in order.
fn changed<'a>(changes: &'a [Change], component: Option<&str>) -> impl Iterator<Item = &'a str> {
    let mut seen = HashSet::new();
    let wanted = changes.iter().filter(move |change| change.component.as_deref() == component);
    wanted.map(|change| change.id.as_str()).filter(move |id| *id != SCENE_ROOT && seen.insert(*id))
}

/// A record, unless it is absent or breaks its schema. The document lists those among its problems.
fn usable_record<T: serde::de::DeserializeOwned>(document: Document, id: &str, component: &str) -> Result<Option<T>> {
    match document.get(id, component) {
        Err(error) if error.kind == ErrorKind::Invalid => Ok(None),
        other => other,
    }
}

impl hook::Provider for Entities {
    fn run(&mut self, name: &str, time: Time) -> Result<()> {
        if name == SYNC_HOOK {
            return self.sync(time);
        }
        self.tree.follow_world()?;
        self.tree.settle()
    }
}

impl reload::Provider for Entities {
    fn save(&mut self, state: &mut Sink<'_>) -> Result<()> {
        let saved =
            (self.cursor, self.session, std::mem::take(&mut self.whole), self.tree.save(), &self.columns.columns);
        state.extend(&postcard::to_allocvec(&saved).map_err(Error::failed)?)
    }

    fn restore(&mut self, state: &[u8]) -> Result<()> {
        let tree;
        (self.cursor, self.session, self.whole, tree, self.columns.columns) =
            postcard::from_bytes(state).map_err(Error::invalid)?;
        self.tree.restore(tree);
        Ok(())
    }
}
