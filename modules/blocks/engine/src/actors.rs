//! The entities that have scripts, their variables, and what every entity is called.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use mortise_block_language::Record;
use mortise_sdk::serde_json::Value as Json;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Value;
use crate::code::Program;
use crate::texts::Texts;

/// A list's items, and for machine code where they are.
#[repr(C)]
pub struct List {
    /// The first of them.
    pub start: *mut Value,
    /// How many.
    pub length: usize,
    items: Vec<Value>,
}

impl List {
    #[inline]
    pub(crate) fn items(&self) -> &[Value] {
        &self.items
    }

    #[inline]
    pub(crate) fn change<R>(&mut self, change: impl FnOnce(&mut Vec<Value>) -> R) -> R {
        let answer = change(&mut self.items);
        (self.start, self.length) = (self.items.as_mut_ptr(), self.items.len());
        answer
    }
}

impl From<Vec<Value>> for List {
    fn from(mut items: Vec<Value>) -> Self {
        Self { start: items.as_mut_ptr(), length: items.len(), items }
    }
}

impl Clone for List {
    fn clone(&self) -> Self {
        self.items.clone().into()
    }
}

pub type Dictionary = IndexMap<Vec<u16>, Value, FxBuildHasher>;

/// The names of variables, of lists and of dictionaries, by index.
pub type Names = [IndexSet<String>; 3];

pub fn names_in(record: &Record) -> Names {
    [&record.variables, &record.lists, &record.dictionaries].map(|declared| declared.keys().cloned().collect())
}

/// An actor's variables, or the scene's.
#[derive(Clone, Default)]
pub struct Memory {
    pub variables: Vec<Value>,
    pub lists: Vec<List>,
    pub dictionaries: Vec<Dictionary>,
    pub names: Rc<Names>,
    /// Those that the game shows, each as its index in `names` and its name.
    pub shown: Vec<(usize, String)>,
}

pub fn dictionary_of(json: &Json, texts: &mut Texts) -> Dictionary {
    json.as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.encode_utf16().collect(), texts.of_json(value)))
        .collect()
}

pub fn list_of(json: &Json, texts: &mut Texts) -> List {
    Vec::from_iter(json.as_array().into_iter().flatten().map(|item| texts.of_json(item))).into()
}

impl Memory {
    /// Lays it out for other names. What it had keeps its value, and the rest starts as `record` says.
    pub fn adopt(&mut self, names: Rc<Names>, record: &Record, texts: &mut Texts) {
        fn carried<T: Clone>(
            had: (&IndexSet<String>, &[T]),
            names: &IndexSet<String>,
            mut fresh: impl FnMut(&str) -> T,
        ) -> Vec<T> {
            names
                .iter()
                .map(|name| had.0.get_index_of(name).map_or_else(|| fresh(name), |index| had.1[index].clone()))
                .collect()
        }
        let [variables, lists, dictionaries] = &*self.names;
        self.variables =
            carried((variables, &self.variables), &names[0], |name| texts.of_json(&record.variables[name]));
        self.lists = carried((lists, &self.lists), &names[1], |name| list_of(&record.lists[name], texts));
        self.dictionaries = carried((dictionaries, &self.dictionaries), &names[2], |name| {
            dictionary_of(&record.dictionaries[name], texts)
        });
        self.names = names;
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.variables
            .iter()
            .chain(self.lists.iter().flat_map(List::items))
            .chain(self.dictionaries.iter().flat_map(Dictionary::values))
    }

    pub fn item_count(&self) -> usize {
        self.lists.iter().map(|list| list.length).chain(self.dictionaries.iter().map(Dictionary::len)).sum()
    }
}

#[derive(Default)]
pub struct Actor {
    /// Its copy of the columns that its program uses.
    pub words: Vec<u32>,
    /// A bit for each of those that the world has yet to be given.
    pub unsent: u64,
    /// 0 for the scene's own.
    pub entity: u64,
    pub program: Rc<Program>,
    pub memory: Memory,
    /// The id of its record's entity.
    pub origin: Rc<str>,
    pub is_alive: bool,
    pub is_clone: bool,
    /// The last clone that it made.
    pub made: u64,
    pub threads: Vec<usize>,
    /// The hats whose conditions held when they were last tried.
    pub holding: Vec<usize>,
}

#[derive(Default)]
pub struct Actors {
    /// One keeps its index for life, and a dead one its memory until the frame ends.
    pub all: Vec<Actor>,
    free: Vec<usize>,
    /// In which their scripts start.
    pub order: Vec<usize>,
    pub has_new_order: bool,
    pub by_entity: FxHashMap<u64, usize>,
    /// Of all entities, with scripts or without.
    pub names: FxHashMap<u64, Rc<str>>,
    /// The first entity of the document with each name.
    pub named: FxHashMap<Rc<str>, u64>,
    /// Each clone's entity, and the count of those made in this frame.
    pub clones: IndexSet<u64, FxBuildHasher>,
    pub new_clones: usize,
    /// Changes whenever a name may lead elsewhere.
    pub generation: u32,
    pub has_dead: bool,
}

impl Actors {
    /// It is not put in the order.
    pub fn add(&mut self, actor: Actor) -> usize {
        let index = self.free.pop().unwrap_or_else(|| {
            self.all.push(Actor::default());
            self.all.len() - 1
        });
        self.by_entity.insert(actor.entity, index);
        (self.all[index], self.has_new_order) = (actor, true);
        index
    }

    /// Frees the dead, whose threads must be gone.
    pub fn bury(&mut self) {
        if std::mem::take(&mut self.has_dead) {
            for index in Vec::from_iter(self.order.extract_if(.., |index| !self.all[*index].is_alive)) {
                self.all[index] = Actor::default();
                self.free.push(index);
            }
        }
    }

    /// What a script calls an entity: its name, and a number too unless it is the first of that name.
    pub fn title(&self, entity: u64) -> String {
        match self.names.get(&entity) {
            Some(name) if self.named.get(name) == Some(&entity) => name.to_string(),
            Some(name) => format!("{name} #{entity}"),
            None if entity == 0 => String::new(),
            None => format!(" #{entity}"),
        }
    }

    /// The entity that a script means by a text; 0 if there is none.
    pub fn resolve(&self, text: &str, me: usize) -> u64 {
        if text == "myself" {
            return self.all[me].entity;
        }
        self.named.get(text).copied().or_else(|| text.rsplit_once(" #")?.1.parse().ok()).unwrap_or(0)
    }
}
