//! Which field of a Bloom object is which field of a record, and what a new object has there.
//!
//! Bloom checks few of them. An absent one reads as a new object's. So does one of the wrong type,
//! which stays behind in the object and is saved again unless the record's field is edited.

use mortise_json::{Object, number};
use mortise_sdk::glam::DVec3;
use serde_json::{Value, json};

use crate::world::{Form, Item};

/// A field's type, with a new object's value.
#[derive(Clone, Copy)]
enum Shape {
    Bool(bool),
    Number(f64),
    Numbers(&'static [f64]),
    Text(&'static str),
    /// A path, or null.
    Reference,
    /// Four numbers, or null.
    Tint,
    /// An array of what passes the test, at first empty.
    List(fn(&Value) -> bool),
}

use Shape::{Bool, List, Number, Numbers, Reference, Text, Tint};

pub struct Field {
    /// Bloom's name for it.
    key: &'static str,
    /// The record's.
    pub name: &'static str,
    shape: Shape,
}

const fn field(key: &'static str, name: &'static str, shape: Shape) -> Field {
    Field { key, name, shape }
}

pub const ENVIRONMENT: [Field; 10] = [
    field("skyColor", "sky-color", Numbers(&[0.53, 0.81, 0.92])),
    field("ambientColor", "ambient-color", Numbers(&[1.0; 3])),
    field("ambientIntensity", "ambient-intensity", Number(0.35)),
    field("sunDirection", "sun-direction", Numbers(&[-0.5, -1.0, -0.3])),
    field("sunColor", "sun-color", Numbers(&[1.0, 0.95, 0.85])),
    field("sunIntensity", "sun-intensity", Number(1.0)),
    field("fogStart", "fog-start", Number(40.0)),
    field("fogEnd", "fog-end", Number(120.0)),
    field("fogColor", "fog-color", Numbers(&[0.7, 0.8, 0.9])),
    field("shadowsEnabled", "shadows", Bool(true)),
];

pub const NAME: Field = field("name", "name", Text(""));
pub const POSITION: Field = field("position", "position", Numbers(&[0.0; 3]));
pub const TRANSFORM: [Field; 3] =
    [POSITION, field("rotation", "rotation", Numbers(&[0.0; 3])), field("scale", "scale", Numbers(&[1.0; 3]))];

pub const MODEL_REF: Field = field("modelRef", "source", Reference);
pub const TINT: Field = field("tint", "tint", Tint);
pub const TAGS: Field = field("tags", "values", List(Value::is_string));

pub const LIGHT_KIND: Field = field("kind", "kind", Text("point"));
pub const LIGHT: [Field; 3] = [
    field("color", "color", Numbers(&[1.0, 0.9, 0.75])),
    field("intensity", "intensity", Number(1.0)),
    field("range", "range", Number(12.0)),
];

pub const WATER_CENTER: Field = field("center", "position", Numbers(&[0.0, -0.5, 0.0]));
pub const WATER_SURFACE: Field = field("surfaceHeight", "surface-height", Number(0.5));
pub const WATER: [Field; 4] = [
    field("size", "size", Numbers(&[2.0; 3])),
    field("color", "color", Numbers(&[0.2, 0.5, 0.8, 0.6])),
    field("waveAmplitude", "wave-amplitude", Number(0.1)),
    field("waveSpeed", "wave-speed", Number(1.0)),
];

pub const RIVER: [Field; 5] = [
    field("controlPoints", "points", List(|point| vector(point).is_some())),
    field("widths", "widths", List(Value::is_number)),
    field("depth", "depth", Number(1.0)),
    field("flowSpeed", "flow-speed", Number(1.0)),
    field("color", "color", Numbers(&[0.2, 0.4, 0.7, 0.7])),
];

pub const TERRAIN_ORIGIN: Field = field("origin", "position", Numbers(&[0.0; 3]));
pub const TERRAIN: [Field; 3] = [
    field("width", "width", Number(128.0)),
    field("depth", "depth", Number(128.0)),
    field("cellSize", "cell-size", Number(1.0)),
];
pub const LAYER: [Field; 3] = [
    field("id", "id", Text("")),
    field("textureRef", "texture", Text("")),
    field("tileScale", "tile-scale", Number(1.0)),
];

impl Field {
    /// Moves the field out of a Bloom object.
    pub fn take(&self, object: &mut Object) -> Value {
        let is_usable = object.get(self.key).is_some_and(|value| value.is_null() || self.accepts(value));
        let taken = is_usable.then(|| object.shift_remove(self.key)).flatten();
        taken.filter(|value| !value.is_null()).unwrap_or_else(|| self.new_value())
    }

    /// Gives the field to a Bloom object that holds what [`Self::take`] left behind.
    pub fn put(&self, object: &mut Object, value: Option<&Value>) {
        match value.filter(|value| self.accepts(value) && **value != self.new_value()) {
            Some(value) => drop(object.insert(self.key.to_owned(), value.clone())),
            None => drop(object.entry(self.key).or_insert_with(|| self.new_value())),
        }
    }

    fn accepts(&self, value: &Value) -> bool {
        let numbers =
            |count| value.as_array().is_some_and(|all| all.len() == count && all.iter().all(Value::is_number));
        match self.shape {
            Bool(_) => value.is_boolean(),
            Number(_) => value.is_number(),
            Numbers(new) => numbers(new.len()),
            Text(_) => value.is_string(),
            Reference => crate::validate::is_named(value),
            Tint => numbers(4),
            List(is_item) => value.as_array().is_some_and(|items| items.iter().all(is_item)),
        }
    }

    fn new_value(&self) -> Value {
        match self.shape {
            Bool(new) => new.into(),
            Number(new) => number(new),
            Numbers(new) => new.iter().copied().map(number).collect(),
            Text(new) => new.into(),
            Reference | Tint => Value::Null,
            List(_) => json!([]),
        }
    }
}

/// The keys of the unchecked fields that an object has with the wrong type.
pub fn mistyped(item: &Item) -> Vec<&'static str> {
    let (object, tables): (_, &[&[Field]]) = match item.form {
        Form::World => (item.object.get("environment").and_then(Value::as_object), &[&ENVIRONMENT]),
        Form::Terrain => (None, &[]),
        Form::Entity => (Some(&item.object), &[&[NAME, TINT, TAGS]]),
        Form::Light => (Some(&item.object), &[&[NAME]]),
        Form::Water => (Some(&item.object), &[&[WATER_CENTER, WATER_SURFACE], &WATER]),
        Form::River => (Some(&item.object), &[&RIVER]),
    };
    let is_wrong = |field: &&Field| {
        object.and_then(|object| object.get(field.key)).is_some_and(|value| !value.is_null() && !field.accepts(value))
    };
    tables.iter().copied().flatten().filter(is_wrong).map(|field| field.key).collect()
}

/// Moves fields out of a Bloom object and into a record.
pub fn take_all(fields: &[Field], object: &mut Object) -> Value {
    Value::Object(fields.iter().map(|field| (field.name.to_owned(), field.take(object))).collect())
}

/// Works on the object under a key, which is removed if that leaves it empty.
pub fn within<R>(object: &mut Object, key: &str, work: impl FnOnce(&mut Object) -> R) -> R {
    let mut inner = match object.get_mut(key) {
        Some(Value::Object(inner)) => std::mem::take(inner),
        _ => Object::new(),
    };
    let outcome = work(&mut inner);
    if inner.is_empty() {
        object.shift_remove(key);
    } else {
        object.insert(key.to_owned(), inner.into());
    }
    outcome
}

pub fn vector(value: &Value) -> Option<DVec3> {
    let [x, y, z] = value.as_array()?.as_slice() else { return None };
    Some(DVec3::new(x.as_f64()?, y.as_f64()?, z.as_f64()?))
}

pub fn vector_value(vector: DVec3) -> Value {
    vector.to_array().into_iter().map(number).collect()
}

/// The number that a text starts with, as Bloom reads those: `" 2.5m"` is 2.5.
pub fn leading_number(text: &str) -> Option<f64> {
    const LONGEST: usize = 400;
    let text = text.trim_start();
    let length = text.bytes().take(LONGEST).take_while(|byte| byte.is_ascii_digit() || b"+-.eE".contains(byte)).count();
    (1..=length).rev().find_map(|end| text[..end].parse().ok()).filter(|number: &f64| number.is_finite())
}

/// Exactly three numbers with commas between.
pub fn three_numbers(text: &str) -> Option<[f64; 3]> {
    text.split(',').map(leading_number).collect::<Option<Vec<_>>>()?.try_into().ok()
}
