//! Three-way merging of scenes, by entity and by field.

use std::collections::{HashMap, HashSet};

use mortise_sdk::{Result, SCENE_ROOT};
use serde_json::{Value, json};

use crate::{Entity, Object, Scene, find_tile_keys, sort_as_tree};

/// A place that both sides changed, in different ways.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// The entity's id.
    pub id: String,
    /// Its name.
    pub name: String,
    /// What happened, as the end of a sentence.
    pub cause: String,
}

/// Both sides' changes to `base`. Where they clash, `ours` stands; and an entity that one side removed
/// stays if the other changed it, or put something below it.
pub fn merge(base: &Scene, ours: &Scene, theirs: &Scene) -> Result<(Scene, Vec<Conflict>)> {
    let [old, mine, other] =
        [base, ours, theirs].map(|scene| HashMap::<_, _>::from_iter(scene.entities.iter().map(|it| (&it.id, it))));
    let mut conflicts = Vec::new();
    let root = merge_entity(Some(&base.root), &ours.root, &theirs.root, &mut conflicts);
    let (mut entities, mut removed) = (Vec::new(), HashSet::new());
    for id in merged_order(base, ours, theirs) {
        entities.push(match (old.get(id), mine.get(id), other.get(id)) {
            (old, Some(mine), Some(other)) => merge_entity(old.copied(), mine, other, &mut conflicts),
            (old, Some(only), None) | (old, None, Some(only)) => {
                match old {
                    Some(old) if as_value(old) == as_value(only) => _ = removed.insert(id.clone()),
                    Some(_) => conflicts.push(conflict(only, "was removed on one side and changed on the other")),
                    None => {}
                }
                (*only).clone()
            }
            (_, None, None) => continue,
        });
    }
    keep_ancestors(&mut entities, &mut removed, &mut conflicts);
    entities.retain(|entity| !removed.contains(&entity.id));

    let (mut versions, mut tiles) = (ours.versions.clone(), ours.tiles.clone());
    for (component, version) in &theirs.versions {
        if *versions.entry(component.clone()).or_insert(*version) != *version {
            conflicts.push(conflict(&root, &format!("has `{component}` records of two schema versions")));
        }
    }
    tiles.take_in(&theirs.tiles);
    Ok((Scene { root, entities: sort_as_tree(entities)?, versions, tiles }, conflicts))
}

fn conflict(entity: &Entity, cause: &str) -> Conflict {
    Conflict { id: entity.id.clone(), name: entity.name.clone(), cause: cause.to_owned() }
}

/// The order of the side that rearranged anything, with the other's new entities after what they followed.
fn merged_order<'a>(base: &Scene, ours: &'a Scene, theirs: &'a Scene) -> Vec<&'a String> {
    let ids = |scene: &Scene| HashSet::<String>::from_iter(scene.entities.iter().map(|entity| entity.id.clone()));
    let shared = |scene: &Scene, with: &HashSet<String>| {
        Vec::from_iter(scene.entities.iter().map(|it| it.id.clone()).filter(|id| with.contains(id)))
    };
    let (leader, follower) =
        if shared(ours, &ids(base)) == shared(base, &ids(ours)) { (theirs, ours) } else { (ours, theirs) };
    let (led, mut after, mut last) = (ids(leader), HashMap::<_, Vec<_>>::new(), SCENE_ROOT);
    for Entity { id, .. } in &follower.entities {
        if led.contains(id) { last = id } else { after.entry(last).or_default().push(id) }
    }
    let mut order = after.remove(SCENE_ROOT).unwrap_or_default();
    for Entity { id, .. } in &leader.entities {
        order.push(id);
        order.extend(after.remove(id.as_str()).unwrap_or_default());
    }
    order
}

/// Brings back the removed entities that others are below, and breaks the cycles that two moves made.
fn keep_ancestors(entities: &mut [Entity], removed: &mut HashSet<String>, conflicts: &mut Vec<Conflict>) {
    let indices = HashMap::<_, _>::from_iter(entities.iter().map(|entity| entity.id.clone()).zip(0..));
    for start in 0..entities.len() {
        let (mut at, mut seen) = (start, HashSet::from([start]));
        while let Some(parent) = entities[at].parent.as_ref().filter(|_| !removed.contains(&entities[start].id)) {
            let Some(&above) = indices.get(parent).filter(|above| seen.insert(**above)) else {
                entities[at].parent = None;
                conflicts.push(conflict(&entities[at], "has no parent that both sides allow, so it is at the top"));
                break;
            };
            if removed.remove(&entities[above].id) {
                conflicts.push(conflict(&entities[above], "was removed on one side and has children on the other"));
            }
            at = above;
        }
    }
}

fn as_value(Entity { name, parent, components, unknown, .. }: &Entity) -> Value {
    json!({ "name": name, "parent": parent, "components": components, "unknown": unknown })
}

fn merge_entity(base: Option<&Entity>, ours: &Entity, theirs: &Entity, conflicts: &mut Vec<Conflict>) -> Entity {
    let mut clashes = Vec::new();
    let merged =
        merge_value(base.map(as_value).as_ref(), Some(&as_value(ours)), Some(&as_value(theirs)), "", &mut clashes);
    let mut merged = merged.unwrap_or_default();
    for place in clashes {
        conflicts.push(conflict(
            ours,
            &format!("has two new values for `{}`", place[1..].trim_start_matches("components.")),
        ));
    }
    let mut object = |key: &str| if let Value::Object(members) = merged[key].take() { members } else { Object::new() };
    let (components, unknown, text) =
        (object("components"), object("unknown"), |key: &str| merged[key].as_str().map(str::to_owned));
    Entity { id: ours.id.clone(), name: text("name").unwrap_or_default(), parent: text("parent"), components, unknown }
}

fn merge_value(
    base: Option<&Value>,
    ours: Option<&Value>,
    theirs: Option<&Value>,
    place: &str,
    clashes: &mut Vec<String>,
) -> Option<Value> {
    match (base, ours, theirs) {
        _ if ours == theirs || theirs == base => ours.cloned(),
        _ if ours == base => theirs.cloned(),
        (_, Some(Value::Object(ours)), Some(Value::Object(theirs))) => {
            let keys = ours.keys().chain(theirs.keys().filter(|key| !ours.contains_key(*key)));
            let member = |key: &String| {
                let old = base.and_then(|base| base.get(key));
                Some((
                    key.clone(),
                    merge_value(old, ours.get(key), theirs.get(key), &format!("{place}.{key}"), clashes)?,
                ))
            };
            Some(Value::Object(keys.filter_map(member).collect()))
        }
        // Two people may shape different parts of one terrain.
        (Some(Value::Array(base)), Some(Value::Array(mine)), Some(Value::Array(theirs)))
            if base.len() == mine.len() && base.len() == theirs.len() && ours.is_some_and(holds_tiles) =>
        {
            let item =
                |at: usize| merge_value(base.get(at), mine.get(at), theirs.get(at), &format!("{place}.{at}"), clashes);
            (0..base.len()).map(item).collect()
        }
        _ => {
            clashes.push(place.to_owned());
            ours.cloned()
        }
    }
}

fn holds_tiles(value: &Value) -> bool {
    let mut found = false;
    find_tile_keys(value, &mut |_| found = true);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each entity is `id`, `id/parent` or either with `=` and a record.
    fn scene(entities: &[&str]) -> Scene {
        let entity = |text: &&str| {
            let (names, record) = text.split_once('=').unwrap_or((text, "{}"));
            let (id, parent) = names.split_once('/').map_or((names, None), |(id, parent)| (id, Some(parent)));
            json!({ "id": id, "parent": parent, "components": { "c": serde_json::from_str::<Value>(record).unwrap() } })
        };
        Scene::parse(
            json!({ "format": 1, "entities": Vec::from_iter(entities.iter().map(entity)) }).to_string().as_bytes(),
        )
        .unwrap()
    }

    fn check([base, ours, theirs, merged]: [&[&str]; 4], conflicting: &[&str]) {
        let (found, conflicts) = merge(&scene(base), &scene(ours), &scene(theirs)).unwrap();
        assert_eq!(String::from_utf8(found.to_bytes()), String::from_utf8(scene(merged).to_bytes()));
        assert_eq!(Vec::from_iter(conflicts.iter().map(|conflict| &conflict.id)), conflicting);
    }

    #[test]
    fn changes_to_different_entities_and_fields_all_stand() {
        check([&["a", "b"], &["a", "b", "c"], &["a", "b", "d"], &["a", "b", "c", "d"]], &[]);
        check([&["a", "b", "c"], &["c", "a", "b"], &["a", "d", "c"], &["c", "a", "d"]], &[]);
        check(
            [&[r#"a={"x":1,"y":1}"#], &[r#"a={"x":2,"y":1}"#], &[r#"a={"x":1,"z":3}"#], &[r#"a={"x":2,"z":3}"#]],
            &[],
        );
        check([&["a", "b"], &["a", "b/a"], &["a", r#"b={"x":1}"#], &["a", r#"b/a={"x":1}"#]], &[]);
    }

    #[test]
    fn a_clash_is_named_and_loses_no_entity() {
        check([&["a"], &[r#"a={"x":2}"#], &[r#"a={"x":3}"#], &[r#"a={"x":2}"#]], &["a"]);
        check([&["a"], &[], &[r#"a={"x":3}"#], &[r#"a={"x":3}"#]], &["a"]);
        check([&["a"], &[], &["a", "b/a"], &["a", "b/a"]], &["a"]);
        check([&["a", "b"], &["a", "b/a"], &["b", "a/b"], &["a", "b/a"]], &["a"]);
    }
}
