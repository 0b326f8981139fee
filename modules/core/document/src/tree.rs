//! The entities, their order and their records. Changing any costs the same in a scene of any size,
//! but for a logarithm.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::rc::Rc;

use indexmap::IndexMap;
use mortise_scene_file::{Entity, EntityView, FIRST_VERSION, Object, Tiles};
use mortise_sdk::{Error, Result, SCENE_ROOT};
use serde_json::Value;

use crate::journal::Journal;

pub type Id = Rc<str>;

/// The space left between the ranks of siblings. It can be halved 64 times before they are renumbered.
const RANK_GAP: i128 = 1 << 64;

pub struct Record {
    pub value: Value,
    /// The version of the schema that it was written for.
    pub version: u32,
}

#[derive(Default)]
pub struct Node {
    pub name: String,
    /// Keys of the file that this version does not know.
    pub unknown: Object,
    records: IndexMap<String, Record>,
    parent: Option<Id>,
    /// Its key among its parent's `children`.
    rank: i128,
    children: BTreeMap<i128, Id>,
}

impl Node {
    pub fn named(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn holding(name: String, records: IndexMap<String, Record>, unknown: Object) -> Self {
        Self { records, unknown, ..Self::named(name) }
    }

    /// All its JSON.
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.records.values().map(|record| &record.value).chain(self.unknown.values())
    }

    pub fn records(&self) -> &IndexMap<String, Record> {
        &self.records
    }

    pub fn parent(&self) -> Option<&Id> {
        self.parent.as_ref()
    }

    pub fn children(&self) -> impl DoubleEndedIterator<Item = &Id> {
        self.children.values()
    }
}

/// Where an entity is: under `parent`, ahead of the sibling `before` or else last.
pub struct Place {
    pub parent: Id,
    pub before: Option<Id>,
}

/// Who has a component.
#[derive(Default)]
struct Usage {
    holders: HashSet<Id>,
    /// How many of the records have each version. There is one version, except during a commit.
    versions: BTreeMap<u32, usize>,
}

/// Functions that take an id and return no `Result` expect the entity to exist.
pub struct Tree {
    nodes: HashMap<Id, Node>,
    usage: HashMap<String, Usage>,
    /// None until someone keeps one, and when it has to start afresh.
    pub journal: Option<Journal>,
}

impl Tree {
    /// Builds the tree from a checked scene's entities.
    pub fn new(root: Entity, entities: Vec<Entity>, versions: &BTreeMap<String, u32>) -> Self {
        let mut tree = Self { nodes: HashMap::with_capacity(entities.len() + 1), usage: HashMap::new(), journal: None };
        for Entity { id, name, parent, components, unknown } in std::iter::once(root).chain(entities) {
            let with_version = |(component, value)| {
                let version = versions.get(&component).copied().unwrap_or(FIRST_VERSION);
                (component, Record { value, version })
            };
            let node = Node::holding(name, components.into_iter().map(with_version).collect(), unknown);
            let id = Id::from(id);
            tree.add(&id, node);
            if &*id != SCENE_ROOT {
                let parent = tree.entry(parent.as_deref().unwrap_or(SCENE_ROOT)).0.clone();
                tree.link(&id, Place { parent, before: None });
            }
        }
        tree
    }

    /// The scene as a file.
    pub fn write(&self, tiles: &Tiles) -> Vec<u8> {
        fn view<'a>((id, node): (&'a Id, &'a Node)) -> EntityView<'a, impl Iterator<Item = (&'a String, &'a Value)>> {
            EntityView {
                id,
                name: &node.name,
                parent: node.parent.as_deref().filter(|parent| *parent != SCENE_ROOT),
                components: node.records.iter().map(|(component, record)| (component, &record.value)),
                unknown: &node.unknown,
            }
        }
        let versions = self.usage.keys().filter_map(|name| Some((name.as_str(), self.versions(name).next()?)));
        let entities = self.walk(SCENE_ROOT).skip(1).map(|(id, node, _)| view((id, node)));
        mortise_scene_file::write(view(self.entry(SCENE_ROOT)), entities, &versions.collect(), tiles)
    }

    pub fn get(&self, id: &str) -> Option<&Node> {
        self.nodes.get(id)
    }

    pub fn find(&self, id: &str) -> Result<&Node> {
        self.get(id).ok_or_else(|| Error::not_found(format!("the scene has no entity `{id}`")))
    }

    pub fn record(&self, id: &str, component: &str) -> Option<&Record> {
        self.get(id)?.records.get(component)
    }

    /// An entity and all below it in tree order, each with how many levels below it is.
    pub fn walk(&self, top: &str) -> impl Iterator<Item = (&Id, &Node, usize)> {
        let mut waiting = vec![(self.entry(top).0, 0)];
        std::iter::from_fn(move || {
            let (id, depth) = waiting.pop()?;
            let node = &self.nodes[id];
            waiting.extend(node.children().rev().map(|child| (child, depth + 1)));
            Some((id, node, depth))
        })
    }

    /// An entity, its parent, and so on up to the root.
    pub fn lineage(&self, id: &str) -> impl Iterator<Item = (&Id, &Node)> {
        std::iter::successors(Some(self.entry(id)), |(_, node)| Some(self.entry(node.parent.as_ref()?)))
    }

    /// The entities that have a component, in tree order.
    pub fn holders(&self, component: &str) -> Vec<&Id> {
        let mut holders: Vec<_> = self.usage.get(component).into_iter().flat_map(|usage| &usage.holders).collect();
        holders.sort_by_cached_key(|id| {
            let mut ranks: Vec<_> = self.lineage(id).map(|(_, node)| node.rank).collect();
            ranks.reverse();
            ranks
        });
        holders
    }

    pub fn count(&self, component: &str) -> usize {
        self.usage.get(component).map_or(0, |usage| usage.holders.len())
    }

    /// The schema versions among a component's records.
    pub fn versions(&self, component: &str) -> impl Iterator<Item = u32> {
        self.usage.get(component).into_iter().flat_map(|usage| usage.versions.keys().copied())
    }

    /// The sibling that follows an entity.
    pub fn next_sibling(&self, id: &str) -> Option<&Id> {
        let node = &self.nodes[id];
        self.nodes[node.parent.as_ref()?].children.range((Excluded(node.rank), Unbounded)).next().map(|(_, id)| id)
    }

    /// Adds an entity that has no children.
    pub fn insert(&mut self, id: &Id, node: Node, place: Place) {
        self.add(id, node);
        self.link(id, place);
    }

    /// Takes out an entity that has no children, and says where it was.
    pub fn remove(&mut self, id: &Id) -> (Node, Place) {
        let place = self.unlink(id);
        let node = self.nodes.remove(id).expect("the entity exists");
        node.records.iter().for_each(|(component, record)| self.forget(id, component, record.version));
        (node, place)
    }

    /// Moves an entity, and says where it was.
    pub fn relocate(&mut self, id: &Id, place: Place) -> Place {
        let old = self.unlink(id);
        self.link(id, place);
        old
    }

    /// Renames an entity, and returns its old name.
    pub fn rename(&mut self, id: &str, name: String) -> String {
        std::mem::replace(&mut self.node_mut(id).name, name)
    }

    /// Puts a record at an index among the entity's, or removes it, and returns what was there.
    pub fn swap_record(&mut self, id: &Id, component: &str, new: Option<(usize, Record)>) -> Option<(usize, Record)> {
        let old = self.node_mut(id).records.shift_remove_full(component).map(|(index, _, record)| (index, record));
        if let Some((_, record)) = &old {
            self.forget(id, component, record.version);
        }
        if let Some((index, record)) = new {
            self.note(id, component, record.version);
            self.node_mut(id).records.shift_insert(index, component.to_owned(), record);
        }
        old
    }

    /// Sets or removes a field of a record that is an object, and returns its old value.
    pub fn swap_field(&mut self, id: &str, component: &str, field: &str, new: Option<Value>) -> Option<Value> {
        let fields = self.node_mut(id).records[component].value.as_object_mut().expect("the record is an object");
        match new {
            Some(value) => fields.insert(field.to_owned(), value),
            None => fields.shift_remove(field),
        }
    }

    /// Replaces the value that a pointer leads to, and returns the old one.
    pub fn swap_part(&mut self, id: &str, component: &str, pointer: &str, new: Value) -> Value {
        std::mem::replace(
            self.node_mut(id).records[component].value.pointer_mut(pointer).expect("the part exists"),
            new,
        )
    }

    pub fn find_tile_keys<'a>(&'a self, found: &mut impl FnMut(&'a str)) {
        self.nodes.values().flat_map(Node::values).for_each(|value| mortise_scene_file::find_tile_keys(value, found));
    }

    fn entry(&self, id: &str) -> (&Id, &Node) {
        self.nodes.get_key_value(id).expect("the entity exists")
    }

    fn node_mut(&mut self, id: &str) -> &mut Node {
        self.nodes.get_mut(id).expect("the entity exists")
    }

    fn add(&mut self, id: &Id, node: Node) {
        node.records.iter().for_each(|(component, record)| self.note(id, component, record.version));
        self.nodes.insert(id.clone(), node);
    }

    fn note(&mut self, id: &Id, component: &str, version: u32) {
        let usage = self.usage.entry(component.to_owned()).or_default();
        usage.holders.insert(id.clone());
        *usage.versions.entry(version).or_default() += 1;
    }

    fn forget(&mut self, id: &Id, component: &str, version: u32) {
        let usage = self.usage.get_mut(component).expect("every record was noted");
        usage.holders.remove(id);
        usage.versions.entry(version).and_modify(|count| *count -= 1);
        usage.versions.retain(|_, count| *count > 0);
    }

    fn link(&mut self, id: &Id, place: Place) {
        let rank = self.free_rank(&place).unwrap_or_else(|| {
            self.renumber(&place.parent);
            self.free_rank(&place).expect("renumbering leaves gaps")
        });
        self.node_mut(&place.parent).children.insert(rank, id.clone());
        let node = self.node_mut(id);
        (node.parent, node.rank) = (Some(place.parent), rank);
    }

    fn unlink(&mut self, id: &Id) -> Place {
        let before = self.next_sibling(id).cloned();
        let node = self.node_mut(id);
        let (parent, rank) = (node.parent.take().expect("the root never moves"), node.rank);
        self.node_mut(&parent).children.remove(&rank);
        Place { parent, before }
    }

    fn free_rank(&self, place: &Place) -> Option<i128> {
        let siblings = &self.nodes[&place.parent].children;
        let Some(before) = &place.before else { return Some(siblings.keys().next_back().unwrap_or(&0) + RANK_GAP) };
        let high = self.nodes[before].rank;
        match siblings.range(..high).next_back() {
            Some((low, _)) => (high - low > 1).then(|| low.midpoint(high)),
            None => Some(high - RANK_GAP),
        }
    }

    fn renumber(&mut self, parent: &str) {
        let old = std::mem::take(&mut self.node_mut(parent).children);
        let children: BTreeMap<_, _> = (0..).map(|index: i128| index * RANK_GAP).zip(old.into_values()).collect();
        children.iter().for_each(|(rank, child)| self.node_mut(child).rank = *rank);
        self.node_mut(parent).children = children;
    }
}
