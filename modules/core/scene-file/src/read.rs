//! Reading a scene file.

use mortise_json::{Object, Repeats};
use mortise_sdk::{Context, Error, Result, SCENE_ROOT};
use serde_json::Value;

use crate::{Entity, FORMAT, Scene, sort_as_tree};

impl Scene {
    /// Reads and checks a scene file. Only `format` has to be present.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let file = object("the scene", mortise_json::parse_file(bytes, Repeats::Refuse)?)?;
        check_format(file.get("format"))?;
        let mut scene = Self::default();
        for (key, value) in file {
            match key.as_str() {
                "format" => {}
                "name" => scene.root.name = text("`name`", value)?,
                "components" => scene.root.components = object("`components`", value)?,
                "entities" => scene.entities = sort_as_tree(entities(value)?)?,
                "schemas" => {
                    for (component, version) in object("`schemas`", value)? {
                        let number = version.as_u64().and_then(|number| u32::try_from(number).ok());
                        let place = format!("the version of `{component}` under `schemas`");
                        scene.versions.insert(component, number.ok_or_else(|| wrong(&place, "a whole number"))?);
                    }
                }
                "tiles" => {
                    for (key, content) in object("`tiles`", value)? {
                        scene.tiles.put_encoded(&key, &text(&format!("the tile `{key}`"), content)?)?;
                    }
                }
                _ => drop(scene.root.unknown.insert(key, value)),
            }
        }
        Ok(scene)
    }
}

fn check_format(format: Option<&Value>) -> Result<()> {
    match format.map(Value::as_u64) {
        Some(Some(1..=FORMAT)) => Ok(()),
        Some(Some(newer @ 1..)) => {
            Err(Error::unsupported(format!("the scene is in format {newer}, and this Mortise reads up to {FORMAT}"))
                .with_hint("open it with a newer Mortise"))
        }
        Some(_) => Err(wrong("`format`", "a whole number from 1")),
        None => Err(Error::invalid("this is not a Mortise scene: it has no `format`")
            .with_hint(format!("add `\"format\": {FORMAT}`, or give the file the ending of the format that it is in"))),
    }
}

fn entities(list: Value) -> Result<Vec<Entity>> {
    let Value::Array(items) = list else { return Err(wrong("`entities`", "an array")) };
    items
        .into_iter()
        .enumerate()
        .map(|(index, item)| entity(item).within(format_args!("`entities[{index}]`")))
        .collect()
}

fn entity(item: Value) -> Result<Entity> {
    let mut entity = Entity::default();
    for (key, value) in object("an entity", item)? {
        match key.as_str() {
            "id" => entity.id = text("`id`", value)?,
            "name" => entity.name = text("`name`", value)?,
            "parent" if value.is_null() || value == SCENE_ROOT => {}
            "parent" => entity.parent = Some(text("`parent`", value)?),
            "components" => entity.components = object("`components`", value)?,
            _ => drop(entity.unknown.insert(key, value)),
        }
    }
    if entity.id.is_empty() {
        return Err(Error::invalid("the entity has no `id`").with_hint("give it any text that no other entity has"));
    }
    Ok(entity)
}

fn object(what: &str, value: Value) -> Result<Object> {
    if let Value::Object(members) = value { Ok(members) } else { Err(wrong(what, "an object")) }
}

fn text(what: &str, value: Value) -> Result<String> {
    if let Value::String(text) = value { Ok(text) } else { Err(wrong(what, "text in quotes")) }
}

fn wrong(what: &str, wanted: &str) -> Error {
    Error::invalid(format!("{what} must be {wanted}")).with_hint("correct it in a text editor")
}
