//! Checking that entities form a tree.

use std::collections::HashMap;

use mortise_sdk::{Error, Result, SCENE_ROOT};

use crate::Entity;

/// How many levels of entities may be below the root, so that code may recurse over the tree.
pub const TREE_DEPTH_LIMIT: usize = 256;

/// Puts each entity ahead of all that are below it, keeping the order of siblings. Refuses repeated
/// ids, missing parents, cycles and trees that are too deep.
pub fn sort_as_tree(entities: Vec<Entity>) -> Result<Vec<Entity>> {
    let order = tree_order(&entities)?;
    let mut unplaced: Vec<_> = entities.into_iter().map(Some).collect();
    Ok(order.into_iter().filter_map(|index| unplaced[index].take()).collect())
}

fn tree_order(entities: &[Entity]) -> Result<Vec<usize>> {
    let parents = parent_indices(entities)?;
    let root = entities.len();
    let mut children = vec![Vec::new(); root + 1];
    parents.iter().enumerate().for_each(|(index, parent)| children[*parent].push(index));

    let mut order = Vec::with_capacity(root);
    let mut path = vec![children[root].iter()];
    while let Some(siblings) = path.last_mut() {
        let Some(&index) = siblings.next() else {
            path.pop();
            continue;
        };
        if path.len() > TREE_DEPTH_LIMIT {
            let id = &entities[index].id;
            return Err(Error::limit(format!("the entity `{id}` is more than {TREE_DEPTH_LIMIT} levels deep"))
                .with_hint("give it a `parent` nearer the top"));
        }
        order.push(index);
        path.push(children[index].iter());
    }

    let mut reached = vec![false; root];
    order.iter().for_each(|index| reached[*index] = true);
    let Some(mut stray) = reached.iter().position(|reached| !reached) else { return Ok(order) };
    // Whatever the root does not reach is on or below a cycle, so climbing ends up on it.
    while !std::mem::replace(&mut reached[stray], true) {
        stray = parents[stray];
    }
    let (id, parent) = (&entities[stray].id, &entities[parents[stray]].id);
    Err(Error::invalid(format!("the entity `{id}` is its own ancestor, by way of its parent `{parent}`"))
        .with_hint("remove its `parent`"))
}

/// The index of each entity's parent, the root's being one past the end.
fn parent_indices(entities: &[Entity]) -> Result<Vec<usize>> {
    let mut indices = HashMap::with_capacity(entities.len() + 1);
    indices.insert(SCENE_ROOT, entities.len());
    for (index, Entity { id, .. }) in entities.iter().enumerate() {
        let cause = match indices.insert(id, index) {
            None => continue,
            Some(_) if id == SCENE_ROOT => format!("`entities[{index}]` has the id `{id}`, which is the root's"),
            Some(first) => format!("`entities[{first}]` and `entities[{index}]` both have the id `{id}`"),
        };
        return Err(Error::invalid(cause).with_hint("give each entity an id of its own"));
    }
    let find_parent = |entity: &Entity| {
        let parent = entity.parent.as_deref().unwrap_or(SCENE_ROOT);
        indices.get(parent).copied().ok_or_else(|| {
            Error::invalid(format!("the entity `{}` has the parent `{parent}`, which is not in the scene", entity.id))
                .with_hint("remove its `parent`, or name an entity that exists")
        })
    };
    entities.iter().map(find_parent).collect()
}
