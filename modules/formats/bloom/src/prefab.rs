//! A prefab file. It is opened and saved by way of a world that has its children as entities.
//!
//! What a prefab has no place for is kept under the keys that a world would use, which Bloom passes over.

use mortise_json::{Object, Repeats};
use mortise_sdk::{Error, Result};
use serde_json::{Value, json};

use crate::fields::{self, take_all};
use crate::world::{Form, VERSION, World};
use crate::{layout, migrate, validate};

pub const ENDING: &str = ".prefab.json";

pub fn is_prefab(path: &str) -> bool {
    path.to_lowercase().ends_with(ENDING)
}

/// A path without its ending.
pub fn stem(path: &str) -> &str {
    path.get(..path.len().saturating_sub(ENDING.len())).filter(|_| is_prefab(path)).unwrap_or(path)
}

/// Parses, migrates and validates.
pub fn parse(bytes: &[u8]) -> Result<Object> {
    let Value::Object(mut prefab) = mortise_json::parse_file(bytes, Repeats::Refuse)? else {
        return Err(
            Error::invalid("a Bloom prefab must be a JSON object").with_hint("check that this is the right file")
        );
    };
    migrate::version(&prefab)?;
    validate::prefab(&prefab)?;
    prefab.insert("schemaVersion".to_owned(), VERSION.into());
    if prefab.get("bounds").is_none_or(Value::is_null) {
        prefab.insert("bounds".to_owned(), unknown_bounds());
    }
    Ok(prefab)
}

fn unknown_bounds() -> Value {
    json!({ "min": [0, 0, 0], "max": [0, 0, 0] })
}

/// The members that a world must have and a prefab does without, as they are when they say nothing.
fn blanks() -> Object {
    let mut environment = Object::new();
    let record = take_all(&fields::ENVIRONMENT, &mut Object::new());
    fields::ENVIRONMENT.iter().for_each(|field| field.put(&mut environment, record.get(field.name)));
    let lists = [Form::Light, Form::Water, Form::River].map(|form| (form.key(), json!([])));
    let others = [("environment", environment.into()), ("terrain", Value::Null), ("metadata", json!({}))];
    lists.into_iter().chain(others).map(|(key, value)| (key.to_owned(), value)).collect()
}

/// The members of the head of a new prefab's world.
pub fn new_head(path: &str) -> Object {
    let id = stem(path.rsplit(['/', '\\']).next().unwrap_or(path));
    Object::from_iter([("id".to_owned(), id.into()), ("bounds".to_owned(), unknown_bounds())])
}

pub fn into_world(mut prefab: Object) -> Result<World> {
    let mut children = prefab.shift_remove("children").unwrap_or_default();
    for child in children.as_array_mut().into_iter().flatten().filter(|child| child["name"].is_null()) {
        child["name"] = child["id"].clone();
    }
    prefab.insert(Form::Entity.key().to_owned(), children);
    for (key, blank) in blanks() {
        prefab.entry(key).or_insert(blank);
    }
    // A prefab's name may be empty, and a world's may not.
    let name = prefab.insert("name".to_owned(), "Prefab".into()).unwrap_or_default();
    let mut world = World::of(prefab)?;
    world.head.object["name"] = name;
    Ok(world)
}

pub fn print(world: World, name: &str) -> Result<Vec<u8>> {
    let (mut prefab, blanks) = (world.into_object()?, blanks());
    prefab.retain(|key, value| blanks.get(key) != Some(value));
    let mut children = prefab.shift_remove(Form::Entity.key()).unwrap_or_default();
    for child in children.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        let id = child["id"].clone();
        child.retain(|key, value| !((key == "name" && *value == id) || (key == "userData" && *value == json!({}))));
    }
    prefab.extend([("name".to_owned(), name.into()), ("children".to_owned(), children)]);
    Ok(layout::print(prefab, &layout::PREFAB))
}
