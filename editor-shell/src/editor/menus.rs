//! The menu bar, the toolbar and the key bindings, made from the commands that modules declare.

use std::collections::HashSet;
use std::rc::Rc;

use mortise_sdk::contributions::{self, Command, Contributed};
use mortise_sdk::{Error, ErrorKind, Result};

use super::Services;
use super::dialogs::Intent;
use super::panels::Panels;
use super::status::Status;

const QUIT_KEYS: &str = "Ctrl+Q";
/// These menus come first; the rest follow by name.
const LEADING_MENUS: [&str; 2] = ["File", "Edit"];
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

fn first_keys(command: &Command) -> String {
    shown_keys(command.keys.first().map_or("", String::as_str))
}

fn shown_keys(keys: &str) -> String {
    if cfg!(target_os = "macos") { keys.replace("Ctrl", "Cmd") } else { keys.to_owned() }
}

/// Why a command cannot run now, if it cannot.
pub fn unavailable(services: Services, command: &Declared) -> Option<String> {
    let ask = || services.handlers.of(&command.module)?.unavailable(&command.value.name);
    command.value.conditional.then(ask)?.unwrap_or_else(|error| Some(error.message))
}

impl Menus {
    pub fn read(services: Services) -> Result<Self> {
        let mut commands: Vec<_> = contributions::read::<Command>(services.modules)?.into_iter().map(Rc::new).collect();
        commands.sort_by(|a, b| {
            let [a, b] = [a, b].map(|command| (command.value.menu.as_deref().map(rank), command.value.order));
            a.cmp(&b)
        });
        let declared = commands.iter().filter_map(|command| command.value.menu.as_deref());
        let mut titles: Vec<_> = declared.chain([LEADING_MENUS[0], WINDOW_MENU]).collect();
        titles.sort_by_key(|title| rank(title));
        titles.dedup();
        let titles = titles.into_iter().map(str::to_owned).collect();

        let (mut bindings, mut taken) = (Vec::new(), HashSet::from([QUIT_KEYS.to_lowercase()]));
        for command in &commands {
            for keys in &command.value.keys {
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

    /// Describes both bars and binds the keys. Returns what the user asked for.
    pub fn describe(&mut self, services: Services, panels: &mut Panels, status: &Status) -> Result<Option<Intent>> {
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

    fn menu(&self, services: Services, title: &str, panels: &mut Panels) -> Result<Option<Intent>> {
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
            let dots = if command.arguments.iter().any(super::arguments::must_be_given) { "…" } else { "" };
            if workbench.menu_item(&format!("{}{dots}", command.title), &first_keys(command), false)? {
                asked = Some(Intent::Run(declared.clone()));
            }
        }
        if last_group.is_some() && [LEADING_MENUS[0], WINDOW_MENU].contains(&title) {
            ui.separator()?;
        }
        if title == WINDOW_MENU {
            panels.describe_menu()?;
        } else if title == LEADING_MENUS[0] && workbench.menu_item("Quit", &shown_keys(QUIT_KEYS), false)? {
            asked = Some(Intent::Quit);
        }
        ui.end()?;
        Ok(asked)
    }

    fn toolbar(&self, services: Services) -> Result<Option<Intent>> {
        let ui = services.ui;
        let (mut asked, mut last_group) = (None, None);
        for declared in self.commands.iter().filter(|command| command.value.toolbar) {
            let command = &declared.value;
            if last_group.replace(group(command)).is_some_and(|last| last != group(command)) {
                ui.separator()?;
            }
            let reason = unavailable(services, declared);
            let keys = if command.keys.is_empty() { String::new() } else { format!("  ({})", first_keys(command)) };
            let detail = reason.as_ref().unwrap_or(&command.description);
            ui.next_tooltip(format!("{}{keys}\n{detail}", command.title).trim_end())?;
            ui.next_enabled(reason.is_none())?;
            ui.next_icon(command.icon.as_deref().unwrap_or_default())?;
            if ui.button(&command.title)? {
                asked = Some(Intent::Run(declared.clone()));
            }
        }
        Ok(asked)
    }

    fn keys(&mut self, services: Services) -> Result<Option<Intent>> {
        let mut asked = services.workbench.chord(QUIT_KEYS)?.then_some(Intent::Quit);
        self.bindings.retain(|(keys, command)| match services.workbench.chord(keys) {
            Ok(true) => {
                asked = Some(Intent::Run(command.clone()));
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
