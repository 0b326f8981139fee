//! Bloom's rules for a world and a prefab, and the few more without which they could not be opened whole.

use std::collections::HashSet;

use mortise_json::Object;
use mortise_sdk::{Error, Result};
use serde_json::Value;

use crate::fields::vector;
use crate::world::Form;

/// How many faults one error spells out.
const MOST_SHOWN: usize = 10;

/// Checks a migrated world, and reports all its faults together.
pub fn world(world: &Object) -> Result<()> {
    let mut faults = Vec::new();
    let field = |key: &str| world.get(key).unwrap_or(&Value::Null);
    let mut check = Check { place: String::new(), faults: &mut faults };
    check.text("id", field("id"));
    check.text("name", field("name"));
    check.vector("bounds.min", &field("bounds")["min"]);
    check.vector("bounds.max", &field("bounds")["max"]);
    check.that(field("environment").is_object(), "environment", "an object");
    check.strings("metadata", field("metadata"));
    check.that(field("terrain").is_object() || field("terrain").is_null(), "terrain", "an object or null");
    if field("terrain").is_object() {
        check.terrain(field("terrain"));
    }
    for form in Form::LISTED {
        let mut ids = HashSet::new();
        check.place.clear();
        check.that(field(form.key()).is_array(), form.key(), "an array");
        for (index, item) in field(form.key()).as_array().into_iter().flatten().enumerate() {
            check.item(form, &format!("{}[{index}]", form.key()), item, &mut ids);
        }
    }
    verdict("world", faults)
}

pub fn prefab(prefab: &Object) -> Result<()> {
    let (mut faults, mut ids) = (Vec::new(), HashSet::new());
    let field = |key: &str| prefab.get(key).unwrap_or(&Value::Null);
    let mut check = Check { place: String::new(), faults: &mut faults };
    check.text("id", field("id"));
    check.that(field("name").is_string(), "name", "text");
    check.that(field("children").is_array(), "children", "an array");
    for (index, child) in field("children").as_array().into_iter().flatten().enumerate() {
        check.item(Form::Entity, &format!("children[{index}]"), child, &mut ids);
    }
    verdict("prefab", faults)
}

fn verdict(noun: &str, mut faults: Vec<String>) -> Result<()> {
    let hidden = faults.len().saturating_sub(MOST_SHOWN);
    faults.truncate(MOST_SHOWN);
    faults.extend((hidden > 0).then(|| format!("and {hidden} more")));
    match faults.as_slice() {
        [] => Ok(()),
        _ => Err(Error::invalid(format!("not a valid Bloom {noun}: {}", faults.join("; ")))
            .with_hint("correct these fields in a text editor")),
    }
}

struct Check<'a> {
    /// The item being checked, as the start of a message.
    place: String,
    faults: &'a mut Vec<String>,
}

impl Check<'_> {
    fn that(&mut self, holds: bool, key: &str, wanted: &str) {
        if !holds {
            self.faults.push(format!("{}`{key}` must be {wanted}", self.place));
        }
    }

    fn text(&mut self, key: &str, value: &Value) {
        self.that(is_named(value), key, "text that is not empty");
    }

    fn vector(&mut self, key: &str, value: &Value) {
        self.that(vector(value).is_some(), key, "three numbers");
    }

    /// Some languages write an empty map as an empty array.
    fn strings(&mut self, key: &str, value: &Value) {
        self.that(
            value.is_object() || value.is_null() || value.as_array().is_some_and(Vec::is_empty),
            key,
            "an object",
        );
    }

    fn item<'a>(&mut self, form: Form, path: &str, item: &'a Value, ids: &mut HashSet<&'a str>) {
        let id = item["id"].as_str().unwrap_or_default();
        if !item.is_object() {
            self.faults.push(format!("`{path}` must be an object"));
            return;
        }
        self.place = if id.is_empty() { format!("in `{path}`, ") } else { format!("in `{path}` ({id}), ") };
        if form.has_unique_ids() {
            self.text("id", &item["id"]);
            self.that(id.is_empty() || ids.insert(id), "id", "unique in its list");
        }
        if form == Form::Entity {
            let is_single = is_named(&item["modelRef"]) != is_named(&item["prefabRef"]);
            self.that(is_single, "modelRef", "given, or else `prefabRef`, but not both");
            self.vector("transform.position", &item["transform"]["position"]);
            self.vector("transform.rotation", &item["transform"]["rotation"]);
            self.vector("transform.scale", &item["transform"]["scale"]);
            self.strings("userData", &item["userData"]);
        } else if form == Form::Light {
            self.that(item["kind"] == "point", "kind", "\"point\"");
            self.vector("position", &item["position"]);
            self.vector("color", &item["color"]);
            self.that(item["intensity"].is_number(), "intensity", "a number");
            self.that(item["range"].is_number(), "range", "a number");
        }
    }

    fn terrain(&mut self, terrain: &Value) {
        let [width, depth] = ["width", "depth"].map(|key| {
            let count = terrain[key].as_u64().filter(|count| *count > 0);
            self.that(count.is_some(), &format!("terrain.{key}"), "a whole number above 0");
            count
        });
        self.that(terrain["cellSize"].as_f64().is_some_and(|size| size > 0.0), "terrain.cellSize", "above 0");
        self.vector("terrain.origin", &terrain["origin"]);
        self.that(terrain["layers"].is_array() || terrain["layers"].is_null(), "terrain.layers", "an array");
        let Some(count) = width.zip(depth).map(|(width, depth)| width.saturating_mul(depth)) else { return };
        self.grid("terrain.heights", &terrain["heights"], count);
        for (index, layer) in terrain["layers"].as_array().into_iter().flatten().enumerate() {
            self.that(layer.is_object(), &format!("terrain.layers[{index}]"), "an object");
            if !layer["weights"].is_null() {
                self.grid(&format!("terrain.layers[{index}].weights"), &layer["weights"], count);
            }
        }
    }

    fn grid(&mut self, key: &str, grid: &Value, count: u64) {
        let samples = grid.as_array().map_or(&[][..], Vec::as_slice);
        let wanted = format!("width times depth, or {count}, numbers, not {}", samples.len());
        self.that(samples.len() as u64 == count, key, &wanted);
        if let Some(index) = samples.iter().position(|sample| !sample.is_number()) {
            self.that(false, &format!("{key}[{index}]"), "a number");
        }
    }
}

pub fn is_named(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
}
