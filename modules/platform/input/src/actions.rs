//! The project's actions, and what each is bound to: by its module, then the project, then the player.

use std::collections::BTreeMap;

use mortise_sdk::api::input::ActionInfo;
use mortise_sdk::api::storage::Scope;
use mortise_sdk::contributions::{self, Action};
use mortise_sdk::{Context, Error, Result, log, serde_json};
use serde::Deserialize;

use crate::{Imports, controls};

/// The player's bindings in storage.
const KEY: &str = "bindings";

type Bindings = BTreeMap<String, Vec<String>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    actions: Bindings,
}

pub struct Actions {
    project: Bindings,
    /// Read when they are first needed.
    player: Option<Bindings>,
    /// With the `modules.revision()` that it was made at.
    list: Option<(u32, Vec<ActionInfo>)>,
}

impl Actions {
    pub fn new(imports: &Imports) -> Result<Self> {
        let Settings { actions } = mortise_sdk::settings(imports.host)?;
        actions.iter().try_for_each(|(action, bindings)| controls::check(action, bindings)).within("its settings")?;
        Ok(Self { project: actions, player: None, list: None })
    }

    pub fn list(&mut self, imports: &Imports) -> Result<&[ActionInfo]> {
        let revision = imports.modules.revision()?;
        self.list.take_if(|(made_at, _)| *made_at != revision);
        if self.list.is_none() {
            let mut list = Vec::<ActionInfo>::new();
            for declared in contributions::read::<Action>(imports.modules)? {
                let Action { name, title, bindings, .. } = declared.value;
                controls::check(&name, &bindings).unwrap_or_else(|error| log::error!("`{}`: {error}", declared.module));
                if list.iter().all(|other| other.name != name) {
                    list.push(ActionInfo { name, title, defaults: bindings.clone(), bindings });
                }
            }
            for name in self.project.keys() {
                if list.iter().all(|other| other.name != *name) {
                    list.push(ActionInfo {
                        name: name.clone(),
                        title: name.clone(),
                        bindings: Vec::new(),
                        defaults: Vec::new(),
                    });
                }
            }
            let player = self.player.get_or_insert_with(|| stored(imports));
            for action in &mut list {
                player
                    .get(&action.name)
                    .or(self.project.get(&action.name))
                    .into_iter()
                    .for_each(|it| action.bindings.clone_from(it));
            }
            self.list = Some((revision, list));
        }
        Ok(self.list.as_ref().map_or(&[], |(_, list)| list))
    }

    pub fn require(&mut self, imports: &Imports, action: &str) -> Result<()> {
        let list = self.list(imports)?;
        if list.iter().any(|known| known.name == action) {
            return Ok(());
        }
        let names = Vec::from_iter(list.iter().map(|known| format!("`{}`", known.name))).join(", ");
        Err(Error::not_found(format!("the project has no action `{action}`")).with_hint(format!(
            "add it in the Input panel{}{names}",
            if list.is_empty() { "" } else { ", or use one of " }
        )))
    }

    pub fn rebind(&mut self, imports: &Imports, action: &str, bindings: Option<Vec<String>>) -> Result<()> {
        self.require(imports, action)?;
        controls::check(action, bindings.as_deref().unwrap_or_default())?;
        let player = self.player.get_or_insert_default();
        player.remove(action);
        player.extend(bindings.map(|bindings| (action.to_owned(), bindings)));
        self.list = None;
        let Some(storage) = imports.storage.get() else { return Ok(()) };
        storage.put(Scope::Player, KEY, &serde_json::to_vec(player)?)?;
        storage.commit(Scope::Player)
    }
}

/// The player's bindings. If they cannot be read, the game is still playable with the project's.
fn stored(imports: &Imports) -> Bindings {
    let read = || {
        let mut bytes = Vec::<u8>::new();
        let is_stored =
            imports.storage.get().map_or(Ok(false), |storage| storage.get(Scope::Player, KEY, &mut bytes))?;
        Ok(if is_stored { serde_json::from_slice(&bytes)? } else { Bindings::new() })
    };
    read().inspect_err(|error: &Error| log::warn!("the player's bindings are not used: {error}")).unwrap_or_default()
}
