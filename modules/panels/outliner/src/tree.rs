//! A copy of the document's tree, flattened into the rows that are not folded away.

use std::collections::{HashMap, HashSet};

use mortise_sdk::SCENE_ROOT;
use mortise_sdk::api::document::EntityInfo;

/// A group with more children than this starts folded.
const LARGE_GROUP: usize = 12;

#[derive(Default)]
pub struct Tree {
    nodes: HashMap<String, Node>,
    /// Whether each group is unfolded, once that has been decided.
    unfolded: HashMap<String, bool>,
    search: String,
    /// None when they have to be listed again.
    rows: Option<Vec<Row>>,
    /// The index of each of those, by id.
    places: HashMap<String, usize>,
}

#[derive(Default)]
struct Node {
    name: String,
    parent: Option<String>,
    children: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub id: String,
    pub text: String,
    pub depth: u32,
    /// None if it cannot be folded.
    pub expanded: Option<bool>,
}

impl Tree {
    /// Replaces the content with `entities`, which list each parent before its children.
    pub fn load(&mut self, entities: Vec<EntityInfo>) {
        self.nodes.clear();
        self.unfolded.clear();
        for entity in entities {
            if let Some(parent) = entity.parent.as_ref().and_then(|parent| self.nodes.get_mut(parent)) {
                parent.children.push(entity.id.clone());
            }
            self.put(entity);
        }
    }

    /// Adds an entity, or notes its new name and parent.
    pub fn put(&mut self, entity: EntityInfo) {
        let node = self.nodes.entry(entity.id).or_default();
        (node.name, node.parent) = (entity.name, entity.parent);
        self.rows = None;
    }

    pub fn remove(&mut self, id: &str) {
        self.nodes.remove(id);
        self.rows = None;
    }

    pub fn set_children(&mut self, id: &str, children: Vec<EntityInfo>) {
        if let Some(node) = self.nodes.get_mut(id) {
            node.children = children.into_iter().map(|child| child.id).collect();
            self.rows = None;
        }
    }

    pub fn parent(&self, id: &str) -> Option<&str> {
        self.nodes.get(id)?.parent.as_deref()
    }

    /// How many entities there are besides the root.
    pub fn entity_count(&self) -> usize {
        self.nodes.len().saturating_sub(1)
    }

    pub fn search(&self) -> &str {
        &self.search
    }

    /// Lists only the entities whose id is `search` or whose name holds its words, and those above them.
    pub fn set_search(&mut self, search: String) {
        self.search = search;
        self.rows = None;
    }

    pub fn set_unfolded(&mut self, id: &str, unfolded: bool) {
        if self.unfolded.insert(id.to_owned(), unfolded) != Some(unfolded) {
            self.rows = None;
        }
    }

    /// Unfolds all that hides an entity, and gives its row unless the search leaves it out.
    pub fn reveal(&mut self, id: &str) -> Option<usize> {
        let above = std::iter::successors(self.parent(id), |below| self.parent(below));
        for group in Vec::from_iter(above.map(str::to_owned)) {
            self.set_unfolded(&group, true);
        }
        self.rows();
        self.places.get(id).copied()
    }

    /// The ids of the rows from `from` to `to`, in that order. None unless both are listed.
    pub fn span(&mut self, from: &str, to: &str) -> Option<Vec<String>> {
        let rows = self.rows();
        let (from, to) = (rows.iter().position(|row| row.id == from)?, rows.iter().position(|row| row.id == to)?);
        let ids = rows[from.min(to)..=from.max(to)].iter().map(|row| row.id.clone());
        Some(if from <= to { ids.collect() } else { ids.rev().collect() })
    }

    pub fn rows(&mut self) -> &[Row] {
        let rows = self.rows.take().unwrap_or_else(|| self.list());
        self.rows.insert(rows)
    }

    fn list(&mut self) -> Vec<Row> {
        let found = found(&self.nodes, &self.search);
        let mut rows = Vec::new();
        let mut pending = vec![(SCENE_ROOT, 0)];
        while let Some((id, depth)) = pending.pop() {
            let Some(node) = self.nodes.get(id) else { continue };
            let is_root = id == SCENE_ROOT;
            if !is_root && found.as_ref().is_some_and(|found| !found.contains(id)) {
                continue;
            }
            let can_fold = !is_root && found.is_none() && !node.children.is_empty();
            let is_small = node.children.len() <= LARGE_GROUP;
            let expanded = can_fold.then(|| *self.unfolded.entry(id.to_owned()).or_insert(is_small));
            let name = match node.name.trim() {
                "" if is_root => "Scene",
                "" => id,
                name => name,
            };
            let text = if expanded == Some(false) {
                format!("{name} ({})", node.children.len())
            } else {
                pending.extend(node.children.iter().rev().map(|child| (child.as_str(), depth + 1)));
                name.to_owned()
            };
            rows.push(Row { id: id.to_owned(), text, depth, expanded });
        }
        self.places = rows.iter().map(|row| row.id.clone()).zip(0..).collect();
        rows
    }
}

/// The matches and their ancestors. None if there is nothing to search for.
fn found<'a>(nodes: &'a HashMap<String, Node>, search: &str) -> Option<HashSet<&'a str>> {
    let words: Vec<String> = search.split_whitespace().map(str::to_lowercase).collect();
    if words.is_empty() {
        return None;
    }
    let mut found = HashSet::new();
    for (id, node) in nodes {
        // An id counts only whole, or short words would match made-up ids by chance.
        let name = if node.name.trim().is_empty() { id } else { &node.name }.to_lowercase();
        let mut next = (id == search.trim() || words.iter().all(|word| name.contains(word))).then_some(id.as_str());
        while let Some(id) = next.filter(|id| found.insert(*id)) {
            next = nodes.get(id).and_then(|node| node.parent.as_deref());
        }
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn yard() -> Tree {
        let entity = |id: &str, name: &str, parent: &str| EntityInfo {
            id: id.to_owned(),
            name: name.to_owned(),
            parent: (id != SCENE_ROOT).then(|| parent.to_owned()),
        };
        let mut entities = vec![
            entity(SCENE_ROOT, "", ""),
            entity("h", "House", SCENE_ROOT),
            entity("d", "Red Door", "h"),
            entity("p", "Pile", SCENE_ROOT),
        ];
        entities.extend((0..100).map(|index| entity(&format!("c{index}"), &format!("Crate {index}"), "p")));
        let mut tree = Tree::default();
        tree.load(entities);
        tree
    }

    fn outline(tree: &mut Tree) -> Vec<String> {
        tree.rows().iter().map(|row| format!("{}{}", ">".repeat(row.depth as usize), row.text)).collect()
    }

    #[test]
    fn a_large_group_is_folded_until_something_in_it_is_revealed() {
        let mut tree = yard();
        assert_eq!(outline(&mut tree), ["Scene", ">House", ">>Red Door", ">Pile (100)"]);
        assert_eq!(tree.reveal("c50"), Some(54));
        tree.set_unfolded("h", false);
        assert_eq!(outline(&mut tree)[..4], ["Scene", ">House (1)", ">Pile", ">>Crate 0"]);
    }

    #[test]
    fn a_search_shows_matches_under_their_ancestors_folded_or_not() {
        let mut tree = yard();
        for search in ["42 CRA", "c42"] {
            tree.set_search(search.to_owned());
            assert_eq!(outline(&mut tree), ["Scene", ">Pile", ">>Crate 42"]);
        }
        tree.set_search(" ".to_owned());
        assert_eq!(tree.rows().len(), 4);
    }

    #[test]
    fn a_span_ends_at_the_row_that_was_clicked() {
        assert_eq!(yard().span("p", "h").unwrap(), ["p", "d", "h"]);
        assert_eq!(yard().span("c1", "h"), None);
    }
}
