//! Following the document: each entity's records, and which body it belongs to.

use std::collections::{BTreeSet, HashMap, HashSet};

use mortise_sdk::api::document::Document;
use mortise_sdk::api::world::World;
use mortise_sdk::serde_json::Value;
use mortise_sdk::{ErrorKind, Result, SCENE_ROOT};
use serde::de::DeserializeOwned;

use crate::Imports;
use crate::records::{self, BODY, COLLIDER, ColliderRecord, JOINT, JointRecord};
use crate::scene::{Records, Scene};

/// A hull or a mesh takes its shape from this component unless it names a file.
const MODEL: &str = "model";

pub struct Reader {
    document: Document,
    world: World,
    cursor: u64,
    /// The ids that have a joint. Any change to the tree may change what those are tied to.
    jointed: BTreeSet<String>,
    /// Entities that a module gave a body or took it from, which is no change to the document.
    pub regiven: Vec<u64>,
    /// For each id that was asked about in this pass, the entity of the nearest body at or above it.
    bodies: HashMap<String, Option<u64>>,
}

impl Reader {
    pub fn new(imports: &Imports) -> Self {
        let (jointed, regiven, bodies) = Default::default();
        Self { document: imports.document, world: imports.world, cursor: 0, jointed, regiven, bodies }
    }

    /// Brings the scene up to date. True if a joint changed.
    pub fn read(&mut self, scene: &mut Scene) -> Result<bool> {
        let batch = self.document.changes(self.cursor)?;
        self.cursor = batch.cursor;
        let (mut ids, mut rearranged) = (Vec::new(), Vec::new());
        if batch.reset {
            self.jointed.clear();
            ids.extend(self.document.entities()?.into_iter().map(|entity| entity.id));
        }
        for change in batch.changes {
            match change.component.as_deref() {
                None | Some(BODY) => rearranged.push(change.id),
                Some(COLLIDER | JOINT | MODEL) => ids.push(change.id),
                Some(_) => {}
            }
        }
        for entity in std::mem::take(&mut self.regiven) {
            rearranged.extend(self.world.id_of(entity)?);
        }
        let has_rearranged = !rearranged.is_empty();
        rearranged.reverse();
        let mut visited = HashSet::new();
        while let Some(id) = rearranged.pop() {
            if visited.insert(id.clone()) && self.document.entity(&id)?.is_some() {
                rearranged.extend(self.document.children(&id)?.into_iter().rev().map(|child| child.id));
                ids.push(id);
            }
        }
        ids.extend(self.jointed.iter().filter(|_| has_rearranged).cloned());
        let mut seen = HashSet::new();
        ids.retain(|id| id != SCENE_ROOT && seen.insert(id.clone()));
        if ids.is_empty() {
            return Ok(false);
        }

        let (mut entities, mut has_joint_changed) = (Vec::<u64>::new(), false);
        self.world.find(&ids, &mut entities)?;
        for (id, entity) in ids.iter().zip(entities).filter(|(_, entity)| *entity != 0) {
            has_joint_changed |= self.read_entity(scene, id, entity)?;
        }
        self.bodies.clear();
        Ok(has_joint_changed)
    }

    fn read_entity(&mut self, scene: &mut Scene, id: &str, entity: u64) -> Result<bool> {
        let given = scene.node(entity).filter(|node| node.is_given).map(|node| node.records.clone());
        let read =
            given.map_or_else(|| self.records(id), Ok).and_then(|records| Ok((records, self.record(id, JOINT)?)));
        let (records, joint): (Records, Option<JointRecord>) = match read {
            Err(error) if error.kind == ErrorKind::Invalid => {
                scene.faults.push((entity, error));
                Default::default()
            }
            other => other?,
        };
        let can_belong = records.body.is_none() && (records.collider.is_some() || joint.is_some());
        let above = if can_belong { self.body_above(scene, id)? } else { None };
        scene.describe(entity, records, above);

        let Some(joint) = joint else {
            self.jointed.remove(id);
            return Ok(scene.describe_joint(entity, None));
        };
        self.jointed.insert(id.to_owned());
        let other = match joint.other.as_deref().filter(|other| !other.is_empty()) {
            Some(other) => Some(self.body_at(scene, other)?.map_or_else(|| self.find(other), Ok)?),
            None => None,
        };
        Ok(scene.describe_joint(entity, Some((joint, other))))
    }

    fn records(&self, id: &str) -> Result<Records> {
        let mut collider = self.record::<ColliderRecord>(id, COLLIDER)?;
        if let Some(collider) = &mut collider
            && collider.shape.is_from_model()
            && collider.source.as_deref().is_none_or(str::is_empty)
        {
            let model = self.document.get::<Value>(id, MODEL).ok().flatten().unwrap_or_default();
            collider.source = model["source"].as_str().map(str::to_owned);
        }
        Ok(Records { body: self.record(id, BODY)?, collider })
    }

    fn record<T: DeserializeOwned>(&self, id: &str, component: &str) -> Result<Option<T>> {
        self.document.get(id, component)?.map(|record| records::parse(component, record)).transpose()
    }

    fn find(&self, id: &str) -> Result<u64> {
        let mut entities = Vec::new();
        self.world.find(&[id], &mut entities)?;
        Ok(entities.first().copied().unwrap_or_default())
    }

    fn body_above(&mut self, scene: &Scene, id: &str) -> Result<Option<u64>> {
        let parent = self.document.entity(id)?.and_then(|entity| entity.parent);
        parent.filter(|parent| parent != SCENE_ROOT).map_or(Ok(None), |parent| self.body_at(scene, &parent))
    }

    fn body_at(&mut self, scene: &Scene, id: &str) -> Result<Option<u64>> {
        if let Some(known) = self.bodies.get(id) {
            return Ok(*known);
        }
        let entity = self.find(id)?;
        let has_body = match scene.node(entity).filter(|node| node.is_given) {
            Some(node) => node.records.body.is_some(),
            None => self.records(id).is_ok_and(|records| records.body.is_some()),
        };
        let found = if has_body && entity != 0 { Some(entity) } else { self.body_above(scene, id)? };
        self.bodies.insert(id.to_owned(), found);
        Ok(found)
    }
}
