//! The document's tree, mirrored over the world's entities.

use std::collections::{BTreeSet, HashMap, HashSet};

use mortise_sdk::api::document::EntityInfo;
use mortise_sdk::api::entities::Copied;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::placement::{Move, Placement};

/// Marker columns; see module.toml.
const HAS_CHILDREN: &str = "has-children";
const INDEPENDENT: &str = "independent";
const NO_VALUES: &[u8] = &[];

#[derive(Serialize, Deserialize)]
struct Node {
    /// None at the top level.
    parent: Option<u64>,
    children: BTreeSet<u64>,
    placement: Placement,
    /// The game destroyed it or took its transform. Edits leave it so until the next Play or Stop.
    lost: bool,
}

/// What a tree cannot learn again from the document and the world.
#[derive(Serialize, Deserialize)]
pub struct SavedTree {
    entities: HashMap<String, u64>,
    nodes: HashMap<u64, Node>,
}

pub struct Tree {
    world: World,
    entities: HashMap<String, u64>,
    nodes: HashMap<u64, Node>,
    /// The entities that `settle` has to look at, with all below them.
    unsettled: Vec<u64>,
    independent: HashSet<u64>,
    transform_cursor: u64,
    independent_cursor: u64,
}

impl Tree {
    pub fn new(world: World) -> Self {
        let (entities, nodes, unsettled, independent) = Default::default();
        Self { world, entities, nodes, unsettled, independent, transform_cursor: 0, independent_cursor: 0 }
    }

    pub fn save(&mut self) -> SavedTree {
        SavedTree { entities: std::mem::take(&mut self.entities), nodes: std::mem::take(&mut self.nodes) }
    }

    pub fn restore(&mut self, saved: SavedTree) {
        *self = Self { entities: saved.entities, nodes: saved.nodes, ..Self::new(self.world) };
    }

    /// The entity of a document id, unless the game has destroyed it.
    pub fn entity(&self, id: &str) -> Option<u64> {
        self.entities.get(id).copied().filter(|entity| self.is_live(*entity))
    }

    fn is_live(&self, entity: u64) -> bool {
        self.nodes.get(&entity).is_some_and(|node| !node.lost)
    }

    /// Spawns those that are new, and puts each under its parent.
    pub fn place_in_tree(&mut self, entities: &[EntityInfo]) -> Result<()> {
        let ids = entities.iter().map(|entity| entity.id.as_str());
        self.spawn(&ids.filter(|id| !self.entities.contains_key(*id)).collect::<Vec<_>>())?;

        let mut first_time_parents = Vec::new();
        for EntityInfo { id, parent, .. } in entities {
            let entity = self.entities[id];
            let parent = parent.as_ref().and_then(|parent| self.entities.get(parent)).copied();
            if self.nodes[&entity].parent == parent {
                continue;
            }
            self.set_parent(entity, parent);
            self.unsettled.push(entity);
            first_time_parents.extend(parent.filter(|parent| self.nodes[parent].children.len() == 1));
        }
        // Nothing followed their moves while they had no children.
        first_time_parents.retain(|parent| self.is_live(*parent));
        self.unsettled.extend(&first_time_parents);
        self.world.insert(HAS_CHILDREN, &first_time_parents, NO_VALUES)
    }

    fn spawn(&mut self, ids: &[&str]) -> Result<()> {
        // After a restart of this module the world still has its entities, and others hold their handles.
        let (mut entities, mut spawned) = (Vec::<u64>::new(), Vec::<u64>::new());
        self.world.find(ids, &mut entities)?;
        let places = vec![Transform::IDENTITY; entities.iter().filter(|entity| **entity == 0).count()];
        self.world.spawn(places.len() as u32, &[Transform::NAME], &[bytemuck::cast_slice(&places)], &mut spawned)?;
        entities.iter_mut().filter(|entity| **entity == 0).zip(spawned).for_each(|(entity, new)| *entity = new);
        self.world.bind(ids, &entities)?;
        for (id, &entity) in ids.iter().zip(&entities) {
            self.entities.insert((*id).to_owned(), entity);
            let node = Node { parent: None, children: BTreeSet::new(), placement: Placement::NEW, lost: false };
            self.nodes.insert(entity, node);
        }
        self.unsettled.extend(entities);
        Ok(())
    }

    fn set_parent(&mut self, entity: u64, parent: Option<u64>) {
        let Some(node) = self.nodes.get_mut(&entity) else { return };
        node.placement.start_over();
        let former = std::mem::replace(&mut node.parent, parent);
        if let Some(former) = former.and_then(|former| self.nodes.get_mut(&former)) {
            former.children.remove(&entity);
        }
        if let Some(parent) = parent.and_then(|parent| self.nodes.get_mut(&parent)) {
            parent.children.insert(entity);
        }
    }

    pub fn despawn(&mut self, ids: &[&str]) -> Result<()> {
        let entities: Vec<u64> = ids.iter().filter_map(|id| self.entities.remove(*id)).collect();
        for entity in &entities {
            self.set_parent(*entity, None);
            self.nodes.remove(entity);
        }
        self.world.despawn(&entities)
    }

    pub fn despawn_all(&mut self) -> Result<()> {
        let mut entities: Vec<u64> = self.nodes.keys().copied().collect();
        // The order decides which handles later entities get.
        entities.sort_unstable();
        self.world.despawn(&entities)
    }

    /// An entity and the living ones below it, each parent before its children.
    pub fn family(&self, entity: u64) -> Vec<u64> {
        let (mut family, mut next) = (vec![entity], 0);
        while let Some(entity) = family.get(next) {
            let children = self.nodes.get(entity).into_iter().flat_map(|node| &node.children);
            family.extend(children.filter(|child| self.is_live(**child)));
            next += 1;
        }
        family
    }

    /// Ties the copies of a family together as that is. The first stands at `place`.
    pub fn add_copies(&mut self, copies: &[Copied], place: Transform) -> Result<()> {
        let copy_of = HashMap::<u64, u64>::from_iter(copies.iter().map(|it| (it.source, it.copy)));
        for &Copied { source, copy } in copies {
            let source = self.nodes.get(&source);
            let parent = source.and_then(|node| copy_of.get(&node.parent?)).copied();
            let placement =
                source.filter(|_| parent.is_some()).map_or(Placement::at(place), |node| node.placement.clone());
            let children = BTreeSet::from_iter(
                source.iter().flat_map(|node| &node.children).filter_map(|it| copy_of.get(it)).copied(),
            );
            self.world.insert(HAS_CHILDREN, &[copy][..children.len().min(1)], NO_VALUES)?;
            self.nodes.insert(copy, Node { parent, children, placement, lost: false });
        }
        Ok(())
    }

    pub fn parent(&self, entity: u64) -> Option<u64> {
        self.nodes.get(&entity)?.parent
    }

    /// Gives an entity another parent in a game, and leaves it where it is.
    pub fn attach(&mut self, entity: u64, parent: Option<u64>) -> Result<()> {
        if parent.is_some_and(|parent| self.family(entity).contains(&parent)) {
            return Err(Error::invalid("an entity cannot be below itself").with_hint("choose one that is not below it"));
        }
        self.follow_world()?;
        self.unsettled.extend(parent.into_iter().chain([entity]));
        self.settle()?;
        self.set_parent(entity, parent);
        let above = self.parent_place(entity);
        self.nodes.entry(entity).and_modify(|node| node.placement.hang_from(&above));
        self.world.insert(HAS_CHILDREN, parent.as_slice(), NO_VALUES)
    }

    /// Destroys entities in a game. Those of the document stay known, so that edits do not bring them back.
    pub fn destroy(&mut self, entities: &[u64]) -> Result<()> {
        for entity in entities {
            if self.world.id_of(*entity)?.is_some() {
                self.nodes.entry(*entity).and_modify(|node| node.lost = true);
            } else {
                self.set_parent(*entity, None);
                self.nodes.remove(entity);
            }
        }
        self.world.despawn(entities)
    }

    /// Notes an entity's transform record.
    pub fn author(&mut self, id: &str, transform: Transform) {
        if let Some(entity) = self.entities.get(id)
            && let Some(node) = self.nodes.get_mut(entity)
        {
            node.placement.author(transform);
            self.unsettled.push(*entity);
        }
    }

    /// Notes the parents that the game has moved, and the entities that it has destroyed.
    pub fn follow_world(&mut self) -> Result<()> {
        let (mut parents, mut places, mut lost) = (Vec::<u64>::new(), Vec::<Transform>::new(), Vec::<u64>::new());
        let since = self.transform_cursor;
        let progress =
            self.world.changes_among(Transform::NAME, HAS_CHILDREN, since, &mut parents, &mut places, &mut lost)?;
        self.transform_cursor = progress.cursor;
        for (entity, place) in parents.iter().zip(&places) {
            if self.nodes.get(entity).is_some_and(|node| node.placement.settled() != *place) {
                self.unsettled.push(*entity);
            }
        }
        if progress.reset {
            let mut placed = Vec::<u64>::new();
            self.world.changes(Transform::NAME, 0, &mut placed, &mut places, &mut lost)?;
            let placed = HashSet::<u64>::from_iter(placed);
            lost.extend(self.nodes.keys().filter(|entity| !placed.contains(entity)));
        }
        for entity in lost {
            self.nodes.entry(entity).and_modify(|node| node.lost = true);
        }
        Ok(())
    }

    fn follow_independent(&mut self) -> Result<()> {
        let (mut marked, mut values, mut unmarked) = (Vec::<u64>::new(), Vec::<u8>::new(), Vec::<u64>::new());
        let progress =
            self.world.changes(INDEPENDENT, self.independent_cursor, &mut marked, &mut values, &mut unmarked)?;
        self.independent_cursor = progress.cursor;
        if progress.reset {
            self.independent.clear();
        }
        unmarked.iter().for_each(|entity| _ = self.independent.remove(entity));
        self.independent.extend(marked);
        Ok(())
    }

    /// Writes the transform of every entity that was edited, or is below one that moved.
    pub fn settle(&mut self) -> Result<()> {
        if self.unsettled.is_empty() {
            return Ok(());
        }
        self.follow_independent()?;
        let (entities, parents) = self.take_unsettled();
        let mut current = vec![Transform::IDENTITY; entities.len()];
        self.world.read(Transform::NAME, &entities, &mut current)?;

        let mut moves = Vec::<Move>::with_capacity(entities.len());
        let (mut written, mut places) = (Vec::new(), Vec::new());
        for ((entity, parent), current) in entities.into_iter().zip(parents).zip(current) {
            let parent = parent.map_or_else(|| Move::none(self.parent_place(entity)), |index| moves[index]);
            let node = self.nodes.get_mut(&entity).expect("only nodes are unsettled");
            let settled = node.placement.settle(current, &parent, self.independent.contains(&entity));
            if settled.to != current {
                written.push(entity);
                places.push(settled.to);
            }
            moves.push(settled);
        }
        self.world.write(Transform::NAME, &written, &places)
    }

    fn parent_place(&self, entity: u64) -> Transform {
        let parent = self.parent(entity).and_then(|parent| self.nodes.get(&parent));
        parent.map_or(Transform::IDENTITY, |parent| parent.placement.settled())
    }

    /// The unsettled entities and all below them, once each and parents first, with the index of each
    /// one's parent if that is among them.
    fn take_unsettled(&mut self) -> (Vec<u64>, Vec<Option<usize>>) {
        let mut unsettled = std::mem::take(&mut self.unsettled);
        let mut found = HashSet::new();
        unsettled.retain(|entity| self.is_live(*entity) && found.insert(*entity));
        let live_children =
            |entity: u64| self.nodes[&entity].children.iter().copied().filter(|child| self.is_live(*child));
        let mut next = 0;
        while let Some(&entity) = unsettled.get(next) {
            unsettled.extend(live_children(entity).filter(|child| found.insert(*child)));
            next += 1;
        }

        let mut entities = unsettled;
        entities.retain(|entity| self.nodes[entity].parent.is_none_or(|parent| !found.contains(&parent)));
        let (mut parents, mut next) = (vec![None; entities.len()], 0);
        while let Some(&entity) = entities.get(next) {
            entities.extend(live_children(entity));
            parents.resize(entities.len(), Some(next));
            next += 1;
        }
        (entities, parents)
    }
}
