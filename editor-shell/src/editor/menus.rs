//! The menu bar, the toolbar and the key bindings, made from the commands that modules declare.

use std::collections::HashSet;
use std::rc::Rc;

use mortise_sdk::contributions::{self, Command, Contributed};
use mortise_sdk::{Error, ErrorKind, Result};

use super::Services;
use super::own;
use super::panels::Panels;
use super::preferences::Preferences;
use super::status::Status;

/// These menus come first; the rest follow by name.
const LEADING_MENUS: [&str; 4] = ["File", "Edit", "Add", "Entity"];
const WINDOW_MENU: &str = "Window";

pub type Declared = Rc<Contributed<Command>>;

#[derive(Default)]
pub struct Menus {
    /// By menu, then by order.
    commands: Vec<Declared>,
    titles: Vec<String>,
    bindings: Vec<(String, Declared)>,
}

fn rank(menu: &str) -> (bool, usize, &str) {
    (menu == WINDOW_MENU, LEADING_MENUS.iter().position(|title| *title == menu).unwrap_or(usize::MAX), menu)
}

/// A separator is drawn between commands of different groups.
fn group(command: &Command) -> (Option<&str>, i32) {
    (command.menu.as_deref(), command.order.div_euclid(100))
}

fn shown_keys(keys: &str) -> String {
    let keys = keys.replace("Comma", ",");
    if cfg!(target_os = "macos") { keys.replace("Ctrl", "Cmd") } else { keys }
}

/// Why a command cannot run now, if it cannot.
pub fn unavailable(services: Services, command: &Declared) -> Option<String> {
    let ask = || services.handlers.of(&command.module)?.unavailable(&command.value.name);
    command.value.conditional.then(ask)?.unwrap_or_else(|error| Some(error.message))
}

impl Menus {
    pub fn read(services: Services, preferences: &Preferences) -> Result<Self> {
        let mut commands: Vec<_> =
            own::commands(services)?.into_iter().chain(contributions::read(services.modules)?).map(Rc::new).collect();
        commands.sort_by(|a, b| {
            let [a, b] = [a, b].map(|command| (command.value.menu.as_deref().map(rank), command.value.order));
            a.cmp(&b)
        });
        let declared = commands.iter().filter_map(|command| command.value.menu.as_deref());
        let mut titles: Vec<_> = declared.chain([WINDOW_MENU]).collect();
        titles.sort_by_key(|title| rank(title));
        titles.dedup();
        let titles = titles.into_iter().map(str::to_owned).collect();

        // The user's bindings come first, then the shell's, so that no module takes those.
        let mut bindings = Vec::new();
        for command in &commands {
            bindings.extend(
                preferences
                    .keys
                    .get(&command.value.name)
                    .into_iter()
                    .flatten()
                    .map(|keys| (keys.clone(), command.clone())),
            );
        }
        let (chosen, mut taken) =
            (HashSet::<_>::from_iter(bindings.iter().map(|(keys, _)| keys.to_lowercase())), HashSet::new());
        let mut usual =
            Vec::from_iter(commands.iter().filter(|command| !preferences.keys.contains_key(&command.value.name)));
        usual.sort_by_key(|command| command.module != own::SHELL);
        for command in usual {
            for keys in command.value.keys.iter().filter(|keys| !chosen.contains(&keys.to_lowercase())) {
                if taken.insert(keys.to_lowercase()) {
                    bindings.push((keys.clone(), command.clone()));
                } else {
                    let clash = Error::invalid(format!("`{keys}` is already bound to another command"));
                    services.warn(
                        &clash
                            .with_hint(format!("change the `keys` in `{}`", command.module))
                            .within(&command.value.name),
                    );
                }
            }
        }
        Ok(Self { commands, titles, bindings })
    }

    pub fn commands(&self) -> impl Iterator<Item = &Declared> {
        self.commands.iter()
    }

    /// A command's first binding, for people; empty if it has none.
    pub fn keys_of(&self, command: &Declared) -> String {
        self.bindings
            .iter()
            .find(|(_, bound)| Rc::ptr_eq(bound, command))
            .map_or(String::new(), |(keys, _)| shown_keys(keys))
    }

    /// Describes both bars and binds the keys. Returns what the user asked for.
    pub fn describe(&mut self, services: Services, panels: &mut Panels, status: &Status) -> Result<Option<Declared>> {
        let Services { workbench, ui, .. } = services;
        workbench.describe_menu_bar()?;
        let mut asked = None;
        for title in &self.titles {
            asked = self.menu(services, title, panels)?.or(asked);
        }
        ui.spacer()?;
        status.describe_mode()?;
        workbench.finish(None)?;

        workbench.describe_toolbar()?;
        asked = self.toolbar(services)?.or(asked);
        workbench.finish(None)?;
        Ok(self.keys(services)?.or(asked))
    }

    fn menu(&self, services: Services, title: &str, panels: &mut Panels) -> Result<Option<Declared>> {
        let Services { workbench, ui, .. } = services;
        let is_open = workbench.begin_menu(title)?;
        let (mut asked, mut last_group) = (None, None);
        for declared in self.commands.iter().filter(|command| command.value.menu.as_deref() == Some(title)) {
            let command = &declared.value;
            if last_group.replace(group(command)).is_some_and(|last| last != group(command)) {
                ui.separator()?;
            }
            // Asking loads the command's module, so it waits until the answer would show.
            let reason = is_open.then(|| unavailable(services, declared)).flatten();
            ui.next_enabled(reason.is_none())?;
            ui.next_tooltip(reason.as_ref().unwrap_or(&command.description))?;
            ui.next_icon(command.icon.as_deref().unwrap_or_default())?;
            let dots = if super::arguments::asked(command).next().is_some() { "…" } else { "" };
            if workbench.menu_item(&format!("{}{dots}", command.title), &self.keys_of(declared), false)? {
                asked = Some(declared.clone());
            }
        }
        if title == WINDOW_MENU {
            last_group.map_or(Ok(()), |_| ui.separator())?;
            panels.describe_menu()?;
        }
        ui.end()?;
        Ok(asked)
    }

    fn toolbar(&self, services: Services) -> Result<Option<Declared>> {
        let ui = services.ui;
        let (mut asked, mut last_group) = (None, None);
        for declared in self.commands.iter().filter(|command| command.value.toolbar) {
            let command = &declared.value;
            if last_group.replace(group(command)).is_some_and(|last| last != group(command)) {
                ui.separator()?;
            }
            let reason = unavailable(services, declared);
            let keys = Some(self.keys_of(declared))
                .filter(|keys| !keys.is_empty())
                .map_or(String::new(), |keys| format!("  ({keys})"));
            let detail = reason.as_ref().unwrap_or(&command.description);
            ui.next_tooltip(format!("{}{keys}\n{detail}", command.title).trim_end())?;
            ui.next_enabled(reason.is_none())?;
            ui.next_icon(command.icon.as_deref().unwrap_or_default())?;
            if ui.button(&command.title)? {
                asked = Some(declared.clone());
            }
        }
        Ok(asked)
    }

    fn keys(&mut self, services: Services) -> Result<Option<Declared>> {
        let mut asked = None;
        self.bindings.retain(|(keys, command)| match services.workbench.chord(keys) {
            Ok(true) => {
                asked = Some(command.clone());
                true
            }
            Err(error) if error.kind == ErrorKind::Invalid => {
                services.warn(&error.within(format!("`{}`: {}", command.module, command.value.name)));
                false
            }
            // Any other failure also ends the pass, at its next call.
            _ => true,
        });
        Ok(asked)
    }
}
