//! Bringing a world up to version 2, in which point lights stopped being entities.

use mortise_json::{Object, number};
use mortise_sdk::{Error, Result};
use serde_json::{Value, json};

use crate::fields::{leading_number, three_numbers};
use crate::world::VERSION;

/// A file's version, unless that is too new.
pub fn version(file: &Object) -> Result<f64> {
    let version = match file.get("schemaVersion") {
        None | Some(Value::Null) => 1.0,
        Some(version) => version.as_f64().ok_or_else(|| {
            Error::invalid("`schemaVersion` must be a number").with_hint(format!("write {VERSION}, without quotes"))
        })?,
    };
    if version > VERSION.into() {
        return Err(Error::unsupported(format!(
            "the file is version {version}, and this Mortise reads up to {VERSION}"
        ))
        .with_hint("open it with a newer Mortise"));
    }
    Ok(version)
}

pub fn migrate(world: &mut Object) -> Result<()> {
    if version(world)? < VERSION.into() {
        let lights = world.entry("lights").or_insert(Value::Null);
        if lights.is_null() {
            *lights = json!([]);
        }
        let entities = world.get_mut("entities").and_then(Value::as_array_mut);
        let is_light = |entity: &mut Value| entity["userData"]["kind"] == "point_light";
        let moved: Vec<_> = entities.into_iter().flat_map(|all| all.extract_if(.., is_light)).map(light).collect();
        if let Value::Array(lights) = &mut world["lights"] {
            lights.extend(moved);
        }
    }
    Ok(())
}

fn light(entity: Value) -> Value {
    let text = |key: &str| entity["userData"][key].as_str();
    let amount = |key: &str, default| {
        number(entity["userData"][key].as_f64().or_else(|| text(key).and_then(leading_number)).unwrap_or(default))
    };
    json!({
        "id": entity["id"],
        "name": entity["name"],
        "kind": "point",
        "position": entity["transform"]["position"],
        "color": text("color").and_then(three_numbers).unwrap_or([1.0; 3]).map(number),
        "intensity": amount("intensity", 1.0),
        "range": amount("range", 12.0),
    })
}
