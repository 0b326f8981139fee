//! The commands that `module.toml` declares.

use mortise_scene_file::Scene;
use mortise_sdk::api::{command, scenes::Provider as _};
use mortise_sdk::{Error, ErrorKind, Result, log};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Session;
use crate::guard::Deed;

/// The arguments of any of the commands.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    path: String,
    discard: bool,
    overwrite: bool,
}

impl Session {
    fn protect_edits(&self, discard: bool) -> Result<()> {
        if !discard && self.imports.document.status()?.modified {
            return Err(Error::unavailable("the scene has unsaved edits")
                .with_hint("save it first, or give `discard = true` to drop them"));
        }
        Ok(())
    }

    /// Why the user should think again before saving, if they should.
    fn objection(&mut self, path: &str, limitations: &[String]) -> Result<Option<Error>> {
        const MOST_SHOWN: usize = 8;
        if let Err(changed) = self.refuse_if_changed(path) {
            return Ok(Some(changed));
        }
        let message = if !self.is_own_file(path)? && self.imports.files.metadata(path)?.is_some_and(|it| !it.folder) {
            format!("`{path}` exists already")
        } else if !limitations.is_empty() {
            let more =
                (limitations.len() > MOST_SHOWN).then(|| format!("And {} more.", limitations.len() - MOST_SHOWN));
            let shown = limitations.iter().take(MOST_SHOWN).map(|line| line.chars().take(300).collect()).chain(more);
            format!("the format of `{path}` cannot show everything:\n{}", Vec::from_iter(shown).join("\n"))
        } else {
            return Ok(None);
        };
        Ok(Some(Error::new(ErrorKind::Busy, message).with_hint("choose another file, or give `overwrite = true`")))
    }

    pub fn save_and_tell(&mut self, path: &str, overwrite: bool) -> Result<Value> {
        let limitations = self.new_limitations(path)?;
        if let Some(objection) = self.objection(path, &limitations)?.filter(|_| !overwrite) {
            let mut text = objection.message.clone();
            text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
            self.ask("Save Anyway?", &text, &["Cancel", "Save Anyway"], Deed::Save(path.to_owned()))?;
            return Err(objection);
        }
        self.overwrite(path)?;
        self.accepted.extend(limitations);
        log::info!("Saved {path}");
        Ok(json!({ "path": path }))
    }
}

impl command::Provider for Session {
    fn run(&mut self, name: &str, arguments: &str) -> Result<String> {
        if let Some(reason) = self.unavailable(name)? {
            return Err(Error::unavailable(reason));
        }
        let Arguments { path, discard, overwrite } = serde_json::from_str(arguments)?;
        let document = self.imports.document;
        let answer = match name {
            "scene.new" => {
                self.protect_edits(discard)?;
                self.start_unsaved(&Scene::default())?;
                Value::Null
            }
            "scene.open" => {
                if let Err(refusal) = self.protect_edits(discard) {
                    let answers = &["Cancel", "Don't Save", "Save"][..2 + usize::from(self.path.is_some())];
                    self.ask(
                        "Unsaved Changes",
                        &format!("Save the changes before opening `{path}`?"),
                        answers,
                        Deed::Open(path),
                    )?;
                    return Err(refusal);
                }
                self.open(&path)?;
                Value::Null
            }
            "scene.save" => self.save_and_tell(&self.path.clone().unwrap_or_default(), overwrite)?,
            "scene.save-as" => self.save_and_tell(&path, overwrite)?,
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
