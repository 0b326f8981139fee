//! The commands that `module.toml` declares.

use mortise_scene_file::Scene;
use mortise_sdk::api::{command, scenes::Provider as _};
use mortise_sdk::{Error, Result, log};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Session;

/// The arguments of any of the commands.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    path: String,
    discard: bool,
}

impl Session {
    fn protect_edits(&self, discard: bool) -> Result<()> {
        if !discard && self.imports.document.status()?.modified {
            return Err(Error::unavailable("the scene has unsaved edits")
                .with_hint("save it first, or give `discard = true` to drop them"));
        }
        Ok(())
    }

    fn save_and_tell(&mut self, path: &str) -> Result<Value> {
        self.save(path)?;
        log::info!("Saved {path}");
        Ok(json!({ "path": path }))
    }
}

impl command::Provider for Session {
    fn run(&mut self, name: &str, arguments: &str) -> Result<String> {
        if let Some(reason) = self.unavailable(name)? {
            return Err(Error::unavailable(reason));
        }
        let Arguments { path, discard } = serde_json::from_str(arguments)?;
        let document = self.imports.document;
        let answer = match name {
            "scene.new" => {
                self.protect_edits(discard)?;
                self.start_unsaved(&Scene::default())?;
                Value::Null
            }
            "scene.open" => {
                self.protect_edits(discard)?;
                self.open(&path)?;
                Value::Null
            }
            "scene.save" => self.save_and_tell(&self.path.clone().unwrap_or_default())?,
            "scene.save-as" => self.save_and_tell(&path)?,
            "edit.undo" => {
                document.undo()?;
                json!({ "undone": document.status()?.redo })
            }
            "edit.redo" => {
                document.redo()?;
                json!({ "redone": document.status()?.undo })
            }
            _ => return Err(Error::not_found(format!("there is no command `{name}`"))),
        };
        Ok(answer.to_string())
    }

    fn unavailable(&mut self, name: &str) -> Result<Option<String>> {
        let document = self.imports.document;
        let reason = match name {
            "scene.save" if self.path.is_none() => "the scene has no file yet; use Save As",
            "edit.undo" if document.status()?.undo.is_none() => "there is nothing to undo",
            "edit.redo" if document.status()?.redo.is_none() => "there is nothing to redo",
            _ => return Ok(None),
        };
        Ok(Some(reason.to_owned()))
    }
}
