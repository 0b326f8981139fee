//! Blocks as text, for scripts and agents.

use mortise_block_language::{Catalog, Record};
use mortise_sdk::api::{blocks::Provider as _, command};
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Context, Error, Result};
use serde::Deserialize;

use crate::Blocks;

/// The arguments of all commands.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Given {
    id: String,
    text: Option<String>,
    path: Option<String>,
    message: String,
}

impl Blocks {
    fn set(&self, id: &str, given: Given) -> Result<Value> {
        let record = match (given.text, given.path) {
            (Some(text), None) => Record::from_text(&text)?,
            (None, Some(path)) => {
                let mut bytes = Vec::<u8>::new();
                self.imports.files.read(&path, &mut bytes)?;
                let text = str::from_utf8(&bytes).map_err(|error| Error::invalid(error).with_hint("save it as UTF-8"));
                text.and_then(Record::from_text).within(path)?
            }
            _ => {
                return Err(Error::invalid("give either `text` or `path`")
                    .with_hint("write `text='when-start; log(\"hello\")'`"));
            }
        };
        self.imports.document.edit("Set Blocks", |edit| edit.put(id, Record::NAME, &record))?;
        let faults = self.check()?.into_iter().filter(|fault| fault.spot.entity == id);
        Ok(
            json!({ "scripts": record.scripts.len(), "problems": Vec::from_iter(faults.map(|fault| self.located(&fault).to_string())) }),
        )
    }
}

impl command::Provider for Blocks {
    fn run(&mut self, name: &str, arguments: &str) -> Result<String> {
        let (given, document) = (serde_json::from_str::<Given>(arguments)?, self.imports.document);
        let id = || document.resolve(&given.id);
        let answer = match name {
            "blocks.set" => self.set(&id()?, given)?,
            "blocks.get" => {
                json!({ "text": document.get::<Record>(&id()?, Record::NAME)?.unwrap_or_default().to_text() })
            }
            "blocks.variables" => Value::from_iter(self.variables(&id()?)?.into_iter().map(|it| (it.name, it.value))),
            "blocks.broadcast" => json!({ "started": self.imports.block_vm.fire("when-message", &given.message)? }),
            _ => {
                let catalog = Catalog::read(self.imports.modules)?;
                let listed = catalog.definitions.iter().filter(|it| !it.hidden).map(|it| {
                    let (category, shape) =
                        (&catalog.categories[it.category].name, format!("{:?}", it.shape).to_lowercase());
                    json!({ "name": it.name, "label": it.label, "shape": shape, "category": category, "help": it.help })
                });
                json!({ "blocks": Vec::from_iter(listed) })
            }
        };
        Ok(answer.to_string())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok((!self.is_live()?).then(|| "no blocks are playing".to_owned()))
    }
}
