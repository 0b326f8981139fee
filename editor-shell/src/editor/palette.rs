//! The searchable list of commands, which is both the command palette and the list of key bindings.

use mortise_sdk::Result;
use mortise_sdk::api::workbench::DialogKey;

use super::Services;
use super::menus::{self, Declared, Menus};

#[derive(Default)]
pub struct Palette {
    /// Picking a command binds keys to it, and does not run it.
    is_binding: bool,
    search: String,
    row: usize,
    has_focus: bool,
    /// The command whose new keys are awaited.
    listening: Option<Declared>,
}

pub enum Outcome {
    Open,
    Closed,
    Run(Declared),
    /// With none, the command gets its usual keys again.
    Bind(Declared, Option<Vec<String>>),
}

fn caption(command: &Declared) -> String {
    command
        .value
        .menu
        .as_ref()
        .map_or_else(|| command.value.title.clone(), |menu| format!("{menu}: {}", command.value.title))
}

impl Palette {
    pub fn new(is_binding: bool) -> Self {
        Self { is_binding, ..Self::default() }
    }

    /// Those that hold every word of the search, the ones whose titles do first.
    fn matches<'a>(&self, menus: &'a Menus) -> Vec<&'a Declared> {
        let search = self.search.to_lowercase();
        let holds = |text: &str| search.split_whitespace().all(|word| text.to_lowercase().contains(word));
        let mut found = Vec::from_iter(
            menus.commands().filter(|it| holds(&format!("{} {} {}", caption(it), it.value.name, menus.keys_of(it)))),
        );
        found.sort_by_key(|it| {
            (
                it.value.title.to_lowercase() != search.trim(),
                !it.value.title.to_lowercase().starts_with(search.trim()),
                !holds(&caption(it)),
                it.value.menu.is_none(),
            )
        });
        found
    }

    pub fn describe(&mut self, services: Services, menus: &Menus) -> Result<Outcome> {
        let outcome = match self.listening.clone() {
            Some(command) => self.listen(services, command),
            None => self.list(services, menus),
        }?;
        services.workbench.finish(None).map(|_| outcome)
    }

    fn list(&mut self, services: Services, menus: &Menus) -> Result<Outcome> {
        let Services { ui, workbench, .. } = services;
        let key = workbench.describe_dialog(if self.is_binding { "Keyboard Shortcuts" } else { "Commands" })?;
        if !std::mem::replace(&mut self.has_focus, true) {
            ui.next_focus()?;
        }
        ui.next_placeholder("Type a command's name or keys")?;
        if let Some(search) = ui.search("search", &self.search)? {
            (self.search, self.row) = (search, 0);
        }
        let (found, before) = (self.matches(menus), self.row);
        let step = match workbench.pressed_chord()?.as_deref() {
            Some("Down") => 1,
            Some("Up") => -1,
            _ => 0,
        };
        self.row = self.row.saturating_add_signed(step).min(found.len().saturating_sub(1));
        if self.row != before {
            ui.next_reveal(self.row as u32)?;
        }
        let mut picked = found.get(self.row).copied().filter(|_| key == Some(DialogKey::Accept));
        let rows = ui.begin_list(&format!("commands {}", self.search), found.len() as u32, false)?;
        for (row, command) in found.iter().enumerate().skip(rows.first as usize).take(rows.count as usize) {
            ui.next_detail(&menus.keys_of(command))?;
            if ui.tree_row(&command.value.name, &caption(command), 0, None, row == self.row)?.clicked {
                picked = Some(command);
            }
        }
        ui.end()?;
        ui.note(&match found.get(self.row) {
            None => "Nothing matches.".to_owned(),
            Some(_) if self.is_binding => "Choose a command to change its keys.".to_owned(),
            Some(command) => menus::unavailable(services, command)
                .map_or_else(|| command.value.description.clone(), |reason| format!("Not now: {reason}")),
        })?;
        Ok(match picked.cloned() {
            _ if key == Some(DialogKey::Cancel) => Outcome::Closed,
            Some(command) if !self.is_binding => Outcome::Run(command),
            command => {
                self.listening = command;
                Outcome::Open
            }
        })
    }

    fn listen(&mut self, services: Services, command: Declared) -> Result<Outcome> {
        let Services { ui, workbench, .. } = services;
        let key = workbench.describe_dialog(&format!("Keys for {}", command.value.title))?;
        ui.label("Press the new keys. A command that has them now loses them.")?;
        let mut keys = workbench.pressed_chord()?.filter(|_| key.is_none()).map(|chord| Some(vec![chord]));
        ui.begin_row()?;
        keys = ui.button("No Keys")?.then(|| Some(Vec::new())).or(keys);
        keys = ui.button("Usual Keys")?.then_some(None).or(keys);
        ui.spacer()?;
        if ui.button("Cancel")? || key == Some(DialogKey::Cancel) || keys.is_some() {
            (self.listening, self.has_focus) = (None, false);
        }
        ui.end()?;
        Ok(keys.map_or(Outcome::Open, |keys| Outcome::Bind(command, keys)))
    }
}
