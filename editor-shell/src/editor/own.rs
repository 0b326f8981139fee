//! The shell's own commands and their dialogs, and the questions that modules ask.

use mortise_sdk::Result;
use mortise_sdk::api::workbench::DialogKey;
use mortise_sdk::contributions::{self, Command, Contributed, Panel};
use serde_json::json;

use super::dialogs::Intent;
use super::menus::{Declared, Menus};
use super::palette::{Outcome, Palette};
use super::{Editor, Services};

/// Stands for the module of these commands.
pub const SHELL: &str = "host";

/// How the name of a command that shows a panel begins. The panel's id follows.
const SHOW: &str = "editor.show:";

/// A dialog of the shell's that is open.
pub enum Own {
    Palette(Palette),
    Preferences,
}

pub fn commands(services: Services) -> Result<Vec<Contributed<Command>>> {
    let mut declared: Vec<Command> = serde_json::from_value(json!([
        { "name": "editor.quit", "title": "Quit", "description": "Closes the editor.", "menu": "File", "order": 100_000, "keys": ["Ctrl+Q"] },
        { "name": "editor.palette", "title": "Commands", "description": "Finds any command by its name.", "menu": "Edit", "order": 100_000, "keys": ["Ctrl+K", "Ctrl+Shift+P"], "icon": "search" },
        { "name": "editor.keys", "title": "Keyboard Shortcuts", "description": "Lists and changes the keys of commands.", "menu": "Edit", "order": 100_001 },
        { "name": "editor.preferences", "title": "Preferences", "description": "Chooses the theme and the size of the interface.", "menu": "Edit", "order": 100_002, "keys": ["Ctrl+Comma"] },
    ]))?;
    for Contributed { module, value: Panel { name, title, .. } } in contributions::read(services.modules)? {
        let (name, description) = (format!("{SHOW}{module}:{name}"), format!("Shows this panel of {module}."));
        declared.push(serde_json::from_value(
            json!({ "name": name, "title": format!("{title} Panel"), "description": description }),
        )?);
    }
    Ok(declared.into_iter().map(|value| Contributed { module: SHELL.to_owned(), value }).collect())
}

impl Editor {
    pub(super) fn run_command(&mut self, command: Declared) -> Result<()> {
        self.own = Some(match command.value.name.as_str() {
            _ if command.module != SHELL => return self.pursue(Intent::Run(command)),
            "editor.quit" => return self.pursue(Intent::Quit),
            name if let Some(panel) = name.strip_prefix(SHOW) => {
                self.panels.show(panel);
                return Ok(());
            }
            "editor.preferences" => Own::Preferences,
            name => Own::Palette(Palette::new(name == "editor.keys")),
        });
        Ok(())
    }

    /// True if it showed a dialog.
    pub(super) fn describe_own(&mut self) -> Result<bool> {
        let outcome = match &mut self.own {
            None => return describe_question(self.services),
            Some(Own::Palette(palette)) => palette.describe(self.services, &self.menus)?,
            Some(Own::Preferences) => {
                if self.preferences.describe(self.services)? {
                    Outcome::Open
                } else {
                    Outcome::Closed
                }
            }
        };
        match outcome {
            Outcome::Open => {}
            Outcome::Closed => self.own = None,
            Outcome::Run(command) => {
                self.own = None;
                self.run_command(command)?;
            }
            Outcome::Bind(command, keys) => {
                let bound = &mut self.preferences.keys;
                let wanted = keys.as_ref().unwrap_or(&command.value.keys);
                bound.values_mut().for_each(|chords| chords.retain(|chord| !wanted.contains(chord)));
                bound.remove(&command.value.name);
                bound.extend(keys.map(|keys| (command.value.name.clone(), keys)));
                self.preferences.save(self.services);
                self.menus = Menus::read(self.services, &self.preferences)?;
            }
        }
        self.is_stirred |=
            self.own.is_none() || matches!(self.own, Some(Own::Preferences)) && self.services.window.state()?.active;
        Ok(true)
    }
}

/// Enter means nothing here: it may have been meant for whatever had the keyboard a moment ago.
fn describe_question(services: Services) -> Result<bool> {
    let Services { ui, workbench, questions, .. } = services;
    let Some(question) = questions.get().and_then(|questions| questions.waiting().ok()).flatten() else {
        return Ok(false);
    };
    let mut answer = (workbench.describe_dialog(&question.title)? == Some(DialogKey::Cancel)).then_some(0);
    ui.label(&question.text)?;
    ui.begin_row()?;
    ui.note(&question.module)?;
    ui.spacer()?;
    for (index, text) in (0..).zip(&question.answers) {
        answer = ui.button(text)?.then_some(index).or(answer);
    }
    ui.end()?;
    workbench.finish(None)?;
    answer.map_or(Ok(()), |answer| questions.reply(question.ticket, answer)).map(|()| true)
}
