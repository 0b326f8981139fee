//! What an entity holds beyond its Bloom object, kept as JSON text where Bloom allows any string.
//!
//! An entity's `userData` and the world's `metadata` get `mortise:NAME` for each record, and
//! `mortise` for the rest. Other objects have no such map, so each gets one key of the world's.

use std::collections::{BTreeMap, HashMap};

use mortise_json::{DEPTH_LIMIT, Object, identical};
use mortise_scene_file::Entity;
use mortise_sdk::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::origin::Origin;
use crate::placeholders;
use crate::world::{Form, Item};

const NOTES_KEY: &str = "mortise";
const RECORD_PREFIX: &str = "mortise:";
const OBJECT_PREFIX: &str = "mortise/";

pub fn is_reserved(key: &str) -> bool {
    key == NOTES_KEY || key.starts_with(RECORD_PREFIX) || key.starts_with(OBJECT_PREFIX)
}

/// Each part is set only where importing the object would not give it.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Carried {
    /// For the terrain, which has no id in Bloom.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// The entity before it in the scene; see [`crate::order`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// All of its components, in order.
    #[serde(skip_serializing_if = "Option::is_none")]
    components: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Object::is_empty")]
    pub records: Object,
    #[serde(skip_serializing_if = "Object::is_empty")]
    pub unknown: Object,
    /// For the world: the schema versions other than the first.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub schemas: BTreeMap<String, u32>,
    /// For the world: the tiles that its terrain does not supply.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tiles: BTreeMap<String, String>,
}

impl Carried {
    /// What [`Self::restore`] needs to make `entity` out of `imported`, the import of its object.
    pub fn difference(entity: &Entity, imported: &Entity) -> Self {
        let is_from_bloom = Origin::of(entity).is_some();
        let is_implied = |component: &str, record: &Value| {
            imported.components.get(component).is_some_and(|implied| match component {
                Origin::COMPONENT if is_from_bloom => true,
                _ if is_from_bloom => {
                    differing_fields(component, record, implied).is_some_and(|names| names.is_empty())
                }
                _ => identical(record, implied),
            })
        };
        let own = entity.components.iter().filter(|(component, record)| !is_implied(component, record));
        let records: Object = own.map(|(component, record)| (component.clone(), record.clone())).collect();
        let added = records.keys().filter(|component| !imported.components.contains_key(*component));
        let is_in_order = imported.components.keys().chain(added).eq(entity.components.keys());
        Self {
            name: Some(entity.name.clone()).filter(|name| *name != imported.name),
            components: (!is_in_order).then(|| entity.components.keys().cloned().collect()),
            records,
            unknown: entity.unknown.clone(),
            ..Self::default()
        }
    }

    pub fn restore(self, imported: &Entity) -> Entity {
        let mut components = match &self.components {
            Some(names) => {
                let record = |name: &String| self.records.get(name).or_else(|| imported.components.get(name));
                names.iter().filter_map(|name| Some((name.clone(), record(name)?.clone()))).collect()
            }
            None => imported.components.clone(),
        };
        components.extend(self.records);
        let name = self.name.unwrap_or_else(|| imported.name.clone());
        Entity { id: imported.id.clone(), name, parent: self.parent, components, unknown: self.unknown }
    }

    /// Moves an object's own keys out of its map of strings.
    pub fn take(strings: &mut Object) -> Result<Self> {
        let mut carried = Self::take_whole(strings, NOTES_KEY)?;
        for (key, text) in &*strings {
            if let Some(component) = key.strip_prefix(RECORD_PREFIX) {
                carried.records.insert(component.to_owned(), decode(key, text)?);
            }
        }
        strings.retain(|key, _| !key.starts_with(RECORD_PREFIX));
        Ok(carried)
    }

    pub fn put(mut self, strings: &mut Object) -> Result<()> {
        for (component, record) in std::mem::take(&mut self.records) {
            strings.insert(format!("{RECORD_PREFIX}{component}"), record.to_string().into());
        }
        self.put_whole(strings, NOTES_KEY)
    }

    /// Like [`Self::take`], from a single key.
    pub fn take_whole(strings: &mut Object, key: &str) -> Result<Self> {
        strings.shift_remove(key).map_or_else(|| Ok(Self::default()), |text| decode(key, &text))
    }

    pub fn put_whole(self, strings: &mut Object, key: &str) -> Result<()> {
        if self != Self::default() {
            strings.insert(key.to_owned(), serde_json::to_string(&self)?.into());
        }
        Ok(())
    }
}

fn decode<T: serde::de::DeserializeOwned>(key: &str, text: &Value) -> Result<T> {
    let value = text.as_str().map_or_else(|| Ok(text.clone()), |text| mortise_json::parse_value(text, DEPTH_LIMIT));
    value
        .and_then(|value| Ok(serde_json::from_value(value)?))
        .within(format_args!("Mortise's data under `{key}` cannot be read"))
        .with_hint("correct or remove that key, or use the Mortise that wrote it")
}

/// For each item, the key of the world's `metadata` that it would use, such as `mortise/lights/lamp`.
pub fn metadata_keys(items: &[Item]) -> Vec<String> {
    let mut repeats = HashMap::<_, usize>::new();
    let mut keys = Vec::with_capacity(items.len());
    for item in items {
        let (list, id) = (item.form.key(), item.id());
        keys.push(match *repeats.entry((list, id)).and_modify(|count| *count += 1).or_insert(1) {
            _ if item.form == Form::Terrain => format!("{OBJECT_PREFIX}{list}"),
            1 => format!("{OBJECT_PREFIX}{list}/{id}"),
            count => format!("{OBJECT_PREFIX}{list}#{count}/{id}"),
        });
    }
    keys
}

/// The fields in which two records differ, other than those that are worked out on opening or that
/// only rounding sets apart. None unless both are objects.
pub fn differing_fields<'a>(component: &str, left: &'a Value, right: &'a Value) -> Option<Vec<&'a str>> {
    let (left, right) = (left.as_object()?, right.as_object()?);
    let differs = |name: &&str| match (component, *name, left.get(*name).zip(right.get(*name))) {
        (.., None) => true,
        ("model", placeholders::SIZE_FIELD | placeholders::COLOR_FIELD, _) => false,
        ("water", "surface-height", Some((left, right))) => !is_close(left, right),
        (.., Some((left, right))) => !identical(left, right),
    };
    let names = left.keys().chain(right.keys().filter(|name| !left.contains_key(*name)));
    Some(names.map(String::as_str).filter(differs).collect())
}

/// Whether two numbers, or arrays of them, differ by no more than rounding could explain.
pub fn is_close(left: &Value, right: &Value) -> bool {
    const TOLERANCE: f64 = 1e-10;
    match (left.as_f64().zip(right.as_f64()), left.as_array().zip(right.as_array())) {
        (Some((a, b)), _) => (a - b).abs() <= TOLERANCE * a.abs().max(1.0),
        (_, Some((a, b))) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_close(a, b)),
        _ => false,
    }
}
