//! The classes of entities that a level knows, from FGD files and from JSON.

use std::collections::BTreeMap;

use mortise_json::Repeats;
use mortise_sdk::api::files::Files;
use mortise_sdk::serde_json::Value;
use mortise_sdk::{Context, Error, Result};
use mortise_solids::records::words;
use serde::Serialize;

use crate::fgd;

#[derive(Clone, Default, Serialize)]
pub struct Class {
    /// `point`, `solid`, `point or solid`, or `base`.
    pub kind: &'static str,
    pub description: String,
    pub keys: Vec<Key>,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
}

#[derive(Clone, Default, Serialize)]
pub struct Key {
    pub name: String,
    /// An FGD type in lower case.
    pub kind: String,
    pub label: String,
    pub default: String,
    pub help: String,
    /// Each value with its label. For flags, each bit.
    pub options: Vec<(String, String)>,
}

impl Class {
    /// Its own keys win, but flags are merged by bit.
    pub fn add(&mut self, mut key: Key) {
        match self.keys.iter_mut().find(|own| own.name == key.name) {
            Some(own) => {
                if key.kind == "flags" {
                    own.options.retain(|(bit, _)| key.options.iter().all(|(other, _)| other != bit));
                    key.options.splice(..0, own.options.drain(..));
                    key.default = [&own.default, &key.default]
                        .iter()
                        .fold(0, |bits, more| bits | more.parse().unwrap_or(0_u32))
                        .to_string();
                }
                *own = key;
            }
            None => self.keys.push(key),
        }
    }
}

/// By name.
pub type Classes = BTreeMap<String, Class>;

/// The built-in ones, and then those of each file that exists.
pub fn load(files: Files, paths: &[String]) -> Result<Classes> {
    let (mut classes, mut seen) = (Classes::new(), Vec::new());
    fgd::read(include_str!("built-in.fgd"), &mut classes, &mut |_, _| Ok(()))?;
    for path in paths {
        if files.metadata(path)?.is_some() {
            read(files, path, &mut classes, &mut seen)?;
        }
    }
    Ok(classes)
}

fn read(files: Files, path: &str, classes: &mut Classes, seen: &mut Vec<String>) -> Result<()> {
    // Files may include each other, under ever longer names.
    if seen.iter().any(|other| other == path) || seen.len() > 256 {
        return Ok(());
    }
    seen.push(path.to_owned());
    let (mut bytes, folder) = (Vec::<u8>::new(), &path[..path.rfind(['/', '\\']).map_or(0, |last| last + 1)]);
    files.read(path, &mut bytes)?;
    if path.to_lowercase().ends_with(".json") {
        return mortise_json::parse_file(&bytes, Repeats::KeepLast)
            .and_then(|root| read_json(&root, classes))
            .within(path);
    }
    let mut include = |name: &str, classes: &mut Classes| read(files, &format!("{folder}{name}"), classes, seen);
    fgd::read(&String::from_utf8_lossy(&bytes), classes, &mut include).within(path)
}

fn read_json(root: &Value, classes: &mut Classes) -> Result<()> {
    let first_of = |object: &Value, keys: &[&str]| keys.iter().find_map(|key| object.get(key)).map(words);
    let listed: Vec<_> = match root.get("entities").unwrap_or(root) {
        Value::Array(list) => {
            list.iter().filter_map(|it| Some((first_of(it, &["id", "class", "classname"])?, it))).collect()
        }
        Value::Object(keyed) => {
            keyed.iter().filter(|(_, it)| it.is_object()).map(|(name, it)| (name.clone(), it)).collect()
        }
        _ => return Err(Error::invalid("definitions are an object or a list").with_hint("choose another file")),
    };
    for (name, given) in listed {
        let list = |value: &Value| {
            Vec::from_iter(
                value.as_array().into_iter().flatten().map(|it| first_of(it, &["name"]).unwrap_or_else(|| words(it))),
            )
        };
        let key = |it: &Value| {
            let kind = match it["type"].as_str().unwrap_or_default() {
                "int" => "integer",
                "bool" => "boolean",
                "enum" => "choices",
                other => other,
            };
            let options = ["enum_values", "options"]
                .iter()
                .flat_map(|key| list(&it[key]))
                .map(|option| (option.clone(), option))
                .collect();
            Key {
                name: words(&it["name"]),
                kind: kind.to_owned(),
                label: words(&it["label"]),
                default: words(&it["default"]),
                help: String::new(),
                options,
            }
        };
        let (kind, keys) = (
            if given["is_brush_entity"] == true { "solid" } else { "point" },
            given["properties"].as_array().into_iter().flatten().map(key).collect(),
        );
        classes.insert(
            name,
            Class {
                kind,
                description: words(&given["description"]),
                keys,
                inputs: list(&given["inputs"]),
                outputs: list(&given["outputs"]),
            },
        );
    }
    Ok(())
}
