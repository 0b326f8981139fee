//! The records that hold blocks. Their schemas are in `mortise/blocks`.

use mortise_sdk::serde_json::{Map, Value};
use mortise_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::{Block, Input, parse, print};

/// An entity's scripts and variables. Those of the scene's root are shared by all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// In the order in which they start.
    pub scripts: Vec<Script>,
    /// Each name with the number, text or boolean that it starts as.
    pub variables: Map<String, Value>,
    /// The same with arrays of those.
    pub lists: Map<String, Value>,
    /// The same with objects of those.
    pub dictionaries: Map<String, Value>,
}

/// Blocks that hang together.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Script {
    /// Its top left on the canvas. With none, it goes below the others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<[i32; 2]>,
    /// In the text form.
    pub text: String,
}

impl Script {
    /// Its blocks.
    pub fn parse(&self) -> Result<Vec<Block>> {
        let mut scripts = parse(&self.text)?;
        if scripts.len() > 1 {
            return Err(
                Error::invalid("a script has an empty line in it").with_hint("take that out, or make two scripts")
            );
        }
        Ok(scripts.pop().unwrap_or_default())
    }
}

fn to_json(input: &Input) -> Option<Value> {
    match input {
        Input::Block(block) => ["false", "true"].iter().position(|name| block.name == *name).map(|it| (it == 1).into()),
        Input::Number(number) => Some((*number).into()),
        other => Some(other.shown().into()),
    }
}

fn to_input(value: &Value) -> Input {
    match value {
        Value::Bool(boolean) => Block::new(&boolean.to_string(), []).into(),
        Value::String(text) => text.as_str().into(),
        other => other.as_f64().map_or_else(|| Input::Text(other.to_string()), Input::Number),
    }
}

impl Record {
    /// The record's name.
    pub const NAME: &str = "blocks";

    /// From scripts among which `variable`, `list` and `dictionary` lines declare those.
    pub fn from_text(text: &str) -> Result<Self> {
        let mut record = Self::default();
        for script in parse(text)? {
            let is_declaration = |block: &Block| ["variable", "list", "dictionary"].contains(&block.name.as_str());
            let (declarations, script): (Vec<_>, Vec<_>) = script.into_iter().partition(is_declaration);
            declarations.iter().try_for_each(|declaration| record.declare(declaration))?;
            record.scripts.extend((!script.is_empty()).then(|| Script { at: None, text: print(&script) }));
        }
        Ok(record)
    }

    fn declare(&mut self, block: &Block) -> Result<()> {
        let (name, values) =
            (block.text(0).to_owned(), block.inputs.iter().skip(1).map(to_json).collect::<Option<Vec<_>>>());
        let Some(mut values) = values.filter(|_| !name.is_empty()) else {
            return Err(Error::invalid(format!("`{}` declares nothing", print(std::slice::from_ref(block))))
                .with_hint("give a name in quotes, and then plain values"));
        };
        match block.name.as_str() {
            "variable" => self.variables.insert(name, values.pop().unwrap_or(0.into())),
            "list" => self.lists.insert(name, values.into()),
            _ => {
                let keys = block.inputs.iter().skip(1).step_by(2).map(Input::shown);
                self.dictionaries.insert(name, Map::from_iter(keys.zip(values.into_iter().skip(1).step_by(2))).into())
            }
        };
        Ok(())
    }

    /// What [`Self::from_text`] reads.
    pub fn to_text(&self) -> String {
        let declare = |kind: &str, (name, value): (&String, &Value)| {
            let values = match value {
                Value::Array(items) => items.iter().map(to_input).collect(),
                Value::Object(entries) => {
                    entries.iter().flat_map(|(key, value)| [key.as_str().into(), to_input(value)]).collect()
                }
                single => vec![to_input(single)],
            };
            Block::new(kind, [name.as_str().into()].into_iter().chain(values))
        };
        let kinds = [("variable", &self.variables), ("list", &self.lists), ("dictionary", &self.dictionaries)];
        let declarations =
            Vec::from_iter(kinds.into_iter().flat_map(|(kind, all)| all.iter().map(move |it| declare(kind, it))));
        let parts = [print(&declarations)].into_iter().chain(self.scripts.iter().map(|script| script.text.clone()));
        Vec::from_iter(parts.filter(|part| !part.is_empty())).join("\n\n") + "\n"
    }
}

/// When scripts take their turns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scheduling {
    /// Each script runs once a tick.
    #[default]
    Game,
    /// Thirty times a second, scripts take turns until something is to be drawn.
    Scratch,
}

/// How a scene's blocks run.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// When scripts take their turns.
    pub scheduling: Scheduling,
    /// Of the random numbers.
    pub seed: u64,
}

impl Settings {
    /// The record's name.
    pub const NAME: &str = "block-settings";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_and_its_text_are_the_same() {
        let text = "variable(\"on\", true)\nlist(\"a b\", 1.5, \"x\")\ndictionary(\"d\", \"k\", 2)\n\nwhen-start\n$on = 1\n\n# loose\n";
        let record = Record::from_text(text).unwrap();
        assert_eq!((record.scripts.len(), record.dictionaries["d"]["k"].as_f64()), (2, Some(2.0)));
        assert_eq!(record.to_text(), text);
        assert!(Record::from_text("variable(\"a\", timer)").is_err());
    }
}
