//! The variables, lists and dictionaries that a page can use.

use mortise_block_language::{Catalog, Input, Record, SlotKind, print};
use mortise_sdk::SCENE_ROOT;
use mortise_sdk::api::document::Document;
use mortise_sdk::serde_json::{self, Map, Value, json};
use mortise_sdk::{Error, Result};

use crate::page::Page;
use crate::surgery;

#[derive(Clone, Copy, PartialEq)]
pub enum Store {
    Variable,
    List,
    Dictionary,
}

impl Store {
    pub const ALL: [Self; 3] = [Self::Variable, Self::List, Self::Dictionary];

    pub fn of_slot(kind: SlotKind) -> Option<Self> {
        let kinds = [SlotKind::Variable, SlotKind::List, SlotKind::Dictionary];
        kinds.into_iter().zip(Self::ALL).find_map(|(known, store)| (known == kind).then_some(store))
    }

    /// Its name for people, its category, and the reporter that shows one.
    pub fn words(self) -> [&'static str; 3] {
        match self {
            Self::Variable => ["Variable", "Variables", "get"],
            Self::List => ["List", "Lists", "list-text"],
            Self::Dictionary => ["Dictionary", "Dictionaries", "dictionary-json"],
        }
    }

    fn in_record(self, record: &Record) -> &Map<String, Value> {
        [&record.variables, &record.lists, &record.dictionaries][self as usize]
    }

    fn in_record_mut(self, record: &mut Record) -> &mut Map<String, Value> {
        match self {
            Self::Variable => &mut record.variables,
            Self::List => &mut record.lists,
            Self::Dictionary => &mut record.dictionaries,
        }
    }

    /// The entity's own first.
    pub fn names(self, page: &Page) -> Vec<String> {
        let own = self.in_record(&page.own);
        own.keys().chain(self.in_record(&page.shared).keys().filter(|name| !own.contains_key(*name))).cloned().collect()
    }
}

/// One that is being made or changed.
pub struct Declaration {
    pub store: Store,
    /// The name that it has now.
    pub former: Option<String>,
    pub name: String,
    pub is_shared: bool,
    /// What it starts as; JSON unless it is a variable.
    pub value: String,
}

impl Declaration {
    pub fn new(store: Store, page: &Page, former: Option<&str>) -> Self {
        let value_in = |record| store.in_record(record).get(former?);
        let value = match value_in(&page.own).or_else(|| value_in(&page.shared)) {
            Some(Value::String(text)) => text.clone(),
            Some(Value::Number(number)) => Input::Number(number.as_f64().unwrap_or(0.0)).shown(),
            Some(other) => other.to_string(),
            None => ["0", "[]", "{}"][store as usize].to_owned(),
        };
        let is_shared = value_in(&page.own).is_none() || page.entity == SCENE_ROOT;
        Self { store, former: former.map(str::to_owned), name: former.unwrap_or_default().to_owned(), is_shared, value }
    }

    fn start_value(&self) -> Result<Value> {
        match (self.store, serde_json::from_str(&self.value), Input::typed(&self.value)) {
            (Store::Variable, _, Input::Number(number)) => Ok(json!(number)),
            (Store::Variable, Ok(value @ Value::Bool(_)), _)
            | (Store::List, Ok(value @ Value::Array(_)), _)
            | (Store::Dictionary, Ok(value @ Value::Object(_)), _) => Ok(value),
            (Store::Variable, ..) => Ok(json!(self.value)),
            _ => Err(Error::invalid("it cannot start as that")
                .with_hint(r#"write a list as [1, "two"] and a dictionary as {"key": 1}"#)),
        }
    }

    fn rename_uses(&self, catalog: &Catalog, record: &mut Record, former: &str) {
        for script in &mut record.scripts {
            let Ok(mut blocks) = script.parse() else { continue };
            surgery::each_mut(&mut blocks, &mut |block| {
                let slots = catalog.get(&block.name).into_iter().flat_map(|definition| definition.slots());
                for (slot, input) in slots.zip(&mut block.inputs) {
                    if Store::of_slot(slot.kind) == Some(self.store) && *input == former.into() {
                        *input = self.name.trim().into();
                    }
                }
            });
            script.text = print(&blocks);
        }
    }

    /// A new name reaches every block that used the old one. To delete it leaves those as they are.
    pub fn store_in(&self, document: Document, catalog: &Catalog, page: &Page, is_deleted: bool) -> Result<()> {
        let (owner, name, store) =
            (if self.is_shared { SCENE_ROOT } else { &page.entity }, self.name.trim(), self.store);
        let renamed = self.former.as_deref().filter(|former| *former != name && !is_deleted);
        if !is_deleted
            && (name.is_empty()
                || self.former.as_deref() != Some(name) && store.names(page).iter().any(|it| it == name))
        {
            return Err(Error::invalid(if name.is_empty() { "it has no name" } else { "another has that name" })
                .with_hint("type one that is free"));
        }
        let mut record = document.get::<Record>(owner, Record::NAME)?.unwrap_or_default();
        store
            .in_record_mut(&mut record)
            .retain(|known, _| Some(known) != self.former.as_ref() || known == name && !is_deleted);
        if !is_deleted {
            store.in_record_mut(&mut record).insert(name.to_owned(), self.start_value()?);
        }
        let mut records = vec![(owner.to_owned(), record)];
        if let Some(former) = renamed {
            let others = if self.is_shared { document.all::<Record>(Record::NAME)? } else { Vec::new() };
            records.extend(
                others.into_iter().filter(|(id, other)| id != owner && !store.in_record(other).contains_key(former)),
            );
            records.iter_mut().for_each(|(_, record)| self.rename_uses(catalog, record, former));
        }
        let label = format!("{} {}", if is_deleted { "Delete" } else { "Set" }, store.words()[0]);
        document.edit(&label, |edit| records.iter().try_for_each(|(id, record)| edit.put(id, Record::NAME, record)))
    }
}
