//! A world file, taken apart into its objects.

use std::collections::{HashMap, HashSet};

use mortise_json::{Object, Repeats};
use mortise_sdk::{Error, Result, SCENE_ROOT};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{layout, migrate, validate};

/// The latest `schemaVersion`, and the one that is written.
pub const VERSION: u32 = 2;

/// The kinds of object in a world, in the order that they open in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    World,
    Terrain,
    Entity,
    Light,
    Water,
    River,
}

impl Form {
    /// Those that a world has a list of.
    pub const LISTED: [Self; 4] = [Self::Entity, Self::Light, Self::Water, Self::River];

    /// Where a world keeps them.
    pub fn key(self) -> &'static str {
        match self {
            Self::World => "world",
            Self::Terrain => "terrain",
            Self::Entity => "entities",
            Self::Light => "lights",
            Self::Water => "water",
            Self::River => "rivers",
        }
    }

    /// Whether Bloom insists that their ids differ.
    pub fn has_unique_ids(self) -> bool {
        matches!(self, Self::Entity | Self::Light)
    }
}

/// One object of a world.
#[derive(Clone)]
pub struct Item {
    pub form: Form,
    pub object: Object,
}

impl Item {
    /// Empty if it has none.
    pub fn id(&self) -> &str {
        self.object.get("id").and_then(Value::as_str).filter(|_| self.form != Form::Terrain).unwrap_or_default()
    }

    /// Its map of strings for the game: the world's `metadata` or an entity's `userData`.
    pub fn strings(&mut self) -> Option<&mut Object> {
        let key = match self.form {
            Form::World => "metadata",
            Form::Entity => "userData",
            _ => return None,
        };
        let strings = self.object.entry(key).or_insert(Value::Null);
        if !strings.is_object() {
            *strings = Object::new().into();
        }
        strings.as_object_mut()
    }
}

pub struct World {
    /// The world's own fields.
    pub head: Item,
    /// Sorted by form.
    pub items: Vec<Item>,
}

impl World {
    /// Parses, migrates and validates.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let Value::Object(file) = mortise_json::parse_file(bytes, Repeats::Refuse)? else {
            return Err(
                Error::invalid("a Bloom world must be a JSON object").with_hint("check that this is the right file")
            );
        };
        Self::of(file)
    }

    /// Migrates and validates.
    pub fn of(mut file: Object) -> Result<Self> {
        migrate::migrate(&mut file)?;
        validate::world(&file)?;
        let mut file = layout::arranged(file, &layout::WORLD);
        let mut items = Vec::new();
        for form in [Form::Terrain].into_iter().chain(Form::LISTED) {
            let values = match file.shift_remove(form.key()) {
                Some(Value::Array(values)) => values,
                single => Vec::from_iter(single),
            };
            items.extend(values.into_iter().filter_map(|value| match value {
                Value::Object(object) => Some(Item { form, object }),
                _ => None,
            }));
        }
        file.shift_remove("schemaVersion");
        Ok(Self { head: Item { form: Form::World, object: file }, items })
    }

    /// Puts it together again, and validates.
    pub fn into_object(self) -> Result<Object> {
        let mut file = self.head.object;
        file.insert("schemaVersion".to_owned(), VERSION.into());
        file.insert(Form::Terrain.key().to_owned(), Value::Null);
        file.extend(Form::LISTED.map(|form| (form.key().to_owned(), Value::Array(Vec::new()))));
        for Item { form, object } in self.items {
            match &mut file[form.key()] {
                Value::Array(list) => list.push(object.into()),
                single => *single = object.into(),
            }
        }
        validate::world(&file).map(|()| file)
    }

    /// An entity id for each item. Bloom's ids are unique only within a list, if at all, so an item
    /// whose own is taken gets one like `lights:lamp`. The terrain has none, and asks for `terrain_id`.
    pub fn entity_ids(&self, terrain_id: &str) -> Vec<String> {
        let mut taken = HashSet::from([SCENE_ROOT.to_owned(), String::new()]);
        let mut ids: Vec<_> =
            self.items.iter().map(|item| Some(item.id().to_owned()).filter(|id| taken.insert(id.clone()))).collect();
        if self.items.first().is_some_and(|item| item.form == Form::Terrain) && taken.insert(terrain_id.to_owned()) {
            ids[0] = Some(terrain_id.to_owned());
        }
        let mut attempts = HashMap::<String, usize>::new();
        let mut invent = |item: &Item| {
            let stem = [item.form.key(), item.id()].join(if item.id().is_empty() { "" } else { ":" });
            let attempt = attempts.entry(stem.clone()).or_default();
            loop {
                *attempt += 1;
                let id = if *attempt == 1 { stem.clone() } else { format!("{stem}:{attempt}") };
                if taken.insert(id.clone()) {
                    return id;
                }
            }
        };
        ids.into_iter().zip(&self.items).map(|(id, item)| id.unwrap_or_else(|| invent(item))).collect()
    }
}
