//! Scratch refers to variables and lists by id, and blocks do by name. Each id gets a name that is its own.

use std::collections::{HashMap, HashSet};

use mortise_block_language::{Input, Record};
use mortise_sdk::serde_json::{Map, Value, json};

use crate::project::{Entry, Project, Target};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Variable,
    List,
}

pub fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.as_f64().map_or_else(|| other.to_string(), mortise_block_language::numbers::to_text),
    }
}

/// Turns the numerals that Scratch keeps as text into numbers, where the project cannot tell the difference.
pub struct Literals {
    /// A costume or a sound is chosen by name for a text, and by place for a number.
    asset_names: HashSet<String>,
    /// A list whose items are all single characters reads with no spaces between them.
    reads_lists_whole: bool,
}

impl Literals {
    pub fn of(project: &Project) -> Self {
        let assets = project.targets.iter().flat_map(|target| target.costumes.iter().chain(&target.sounds));
        let reads_whole = |entry: &Entry| match entry {
            Entry::Block(block) => {
                block.opcode == "data_listcontents" || block.inputs.values().any(|input| input[1][0] == 13)
            }
            Entry::Loose(_) => false,
        };
        let reads_lists_whole = project.targets.iter().flat_map(|target| target.blocks.values()).any(reads_whole);
        Self { asset_names: assets.map(|asset| asset.name.clone()).collect(), reads_lists_whole }
    }

    pub fn input(&self, value: &Value) -> Input {
        match value {
            Value::String(text) if self.asset_names.contains(text) || self.reads_lists_whole && text.len() == 1 => {
                text.as_str().into()
            }
            Value::Bool(boolean) => mortise_block_language::Block::new(&boolean.to_string(), []).into(),
            other => other.as_f64().map_or_else(|| Input::typed(&text_of(other)), Input::Number),
        }
    }

    fn json(&self, value: &Value) -> Value {
        match self.input(value) {
            Input::Number(number) => number.into(),
            Input::Block(_) => value.clone(),
            other => other.shown().into(),
        }
    }
}

/// Those of one target.
#[derive(Default)]
pub struct Names {
    by_id: HashMap<(Kind, String), String>,
    /// By the names that Scratch has for them.
    by_name: HashMap<(Kind, String), String>,
    pub record: Record,
}

impl Names {
    pub fn of(target: &Target, stage: &Self, literals: &Literals) -> Self {
        let mut names = Self::default();
        for (kind, declared) in [(Kind::Variable, &target.variables), (Kind::List, &target.lists)] {
            for (id, parts) in declared {
                let [name, value] = [0, 1].map(|index| parts.get(index).unwrap_or(&Value::Null));
                let items = || value.as_array().into_iter().flatten().map(|item| literals.json(item)).collect();
                names.add(
                    kind,
                    id,
                    &text_of(name),
                    if kind == Kind::List { items() } else { literals.json(value) },
                    stage,
                );
            }
        }
        names
    }

    fn declared(&self, kind: Kind) -> &Map<String, Value> {
        if kind == Kind::List { &self.record.lists } else { &self.record.variables }
    }

    fn add(&mut self, kind: Kind, id: &str, name: &str, value: Value, stage: &Self) -> String {
        let mut tried = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name} ({number})")));
        let own = tried
            .find(|it| !self.declared(kind).contains_key(it) && !stage.declared(kind).contains_key(it))
            .unwrap_or_default();
        if kind == Kind::List { &mut self.record.lists } else { &mut self.record.variables }.insert(own.clone(), value);
        self.by_id.insert((kind, id.to_owned()), own.clone());
        self.by_name.entry((kind, name.to_owned())).or_insert(own.clone());
        own
    }

    pub fn with_id(&self, kind: Kind, id: &str) -> Option<&String> {
        self.by_id.get(&(kind, id.to_owned()))
    }

    pub fn called(&self, kind: Kind, name: &str) -> Option<&String> {
        self.by_name.get(&(kind, name.to_owned()))
    }

    /// By id and then by name, here and then on the stage. One that is nowhere is made here.
    pub fn find(&mut self, kind: Kind, name: &Value, id: &Value, stage: &Self) -> String {
        let (name, id) = (text_of(name), id.as_str());
        let by_id = id.and_then(|id| self.with_id(kind, id).or(stage.with_id(kind, id)));
        let found = by_id.or(self.called(kind, &name)).or(stage.called(kind, &name)).cloned();
        found.unwrap_or_else(|| {
            self.add(kind, id.unwrap_or(&name), &name, if kind == Kind::List { json!([]) } else { json!(0) }, stage)
        })
    }
}
