//! Each module's own keys, as project data and as player saves.
//!
//! The kernel says who is calling, and that name alone chooses the file: a key never reaches a path.
//! The module is pinned, which keeps it from jobs, whose instances would each stage their own changes.

mod file;
mod format;
mod settings;
mod shelf;
mod shipping;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

use mortise_sdk::api::storage::{self, Scope};
use mortise_sdk::{Error, ErrorKind, Result, Sink};

use crate::file::Folder;
use crate::settings::Settings;
use crate::shelf::Shelf;

mortise_sdk::module!(Storage);

/// In bytes.
const LONGEST_KEY: usize = 256;

struct Storage {
    imports: Imports,
    settings: Settings,
    project: Folder,
    player: Folder,
    /// By module and scope, each with the epoch of the instance that opened it.
    shelves: HashMap<(String, u8), (u32, Shelf)>,
    /// The session that fresh saves belong to.
    session: u32,
}

impl Storage {
    fn new(imports: Imports) -> Result<Self> {
        let settings: Settings = mortise_sdk::settings(imports.host)?;
        let project = PathBuf::from(imports.monitor.project_folder()?);
        let saves = PathBuf::from(imports.monitor.home_folder()?).join("saves").join(settings.game(&project)?);
        Ok(Self {
            project: Folder { path: project.join("storage"), lock: project.join(".mortise").join("storage.lock") },
            player: Folder { lock: saves.join(".lock"), path: saves },
            imports,
            settings,
            shelves: HashMap::new(),
            session: 0,
        })
    }

    fn key(&self, scope: Scope) -> Result<(String, u8)> {
        Ok((self.imports.host.caller()?, scope as u8))
    }

    /// The caller's keys. What an earlier instance of it staged may be half a change, and is dropped.
    fn shelf(&mut self, scope: Scope) -> Result<&mut Shelf> {
        let key = self.key(scope)?;
        let epoch = self.imports.monitor.epoch_of(&key.0)?;
        let is_fresh = scope == Scope::Player && self.settings.fresh_saves;
        if is_fresh && let Some(clock) = self.imports.clock.get() {
            let session = clock.now()?.session;
            if std::mem::replace(&mut self.session, session) != session {
                self.shelves.retain(|(_, scope), _| *scope != Scope::Player as u8);
            }
        }
        if self.shelves.get(&key).is_some_and(|(opened_by, _)| *opened_by != epoch) {
            self.unstage(key.clone(), epoch);
        }
        let (_, shelf) = match self.shelves.entry(key) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(place) => {
                let folder = if scope == Scope::Project { &self.project } else { &self.player };
                let module = &place.key().0;
                let shelf = Shelf::open((!is_fresh).then(|| folder.file_of(module)), self.settings.quota(module))?;
                place.insert((epoch, shelf))
            }
        };
        Ok(shelf)
    }

    fn unstage(&mut self, key: (String, u8), epoch: u32) {
        let kept = self.shelves.remove(&key).and_then(|(_, shelf)| shelf.reverted());
        self.shelves.extend(kept.map(|shelf| (key, (epoch, shelf))));
    }

    /// Play in the editor is refused too, so that a game does not first fail once it is shipped.
    fn writable_shelf(&mut self, scope: Scope) -> Result<&mut Shelf> {
        if scope == Scope::Project
            && let Some(clock) = self.imports.clock.get()
            && clock.state()?.playing
        {
            return Err(Error::new(ErrorKind::Denied, "project data is read-only while the game plays")
                .with_hint("keep what a game changes in the `player` scope"));
        }
        self.shelf(scope)
    }
}

impl storage::Provider for Storage {
    fn get(&mut self, scope: Scope, key: &str, value: &mut Sink<'_>) -> Result<bool> {
        self.shelf(scope)?.get(key).map_or(Ok(false), |bytes| value.extend(bytes).map(|()| true))
    }

    fn keys(&mut self, scope: Scope, prefix: &str) -> Result<Vec<String>> {
        Ok(self.shelf(scope)?.keys(prefix))
    }

    fn put(&mut self, scope: Scope, key: &str, value: &[u8]) -> Result<()> {
        if !(1..=LONGEST_KEY).contains(&key.len()) {
            return Err(Error::invalid(format!("a key has 1 to {LONGEST_KEY} bytes, not {}", key.len()))
                .with_hint("use a short name, and keep the rest in the value"));
        }
        self.writable_shelf(scope)?.stage(key, Some(value))
    }

    fn remove(&mut self, scope: Scope, key: &str) -> Result<()> {
        self.writable_shelf(scope)?.stage(key, None)
    }

    fn commit(&mut self, scope: Scope) -> Result<()> {
        self.writable_shelf(scope)?.commit()
    }

    fn revert(&mut self, scope: Scope) -> Result<()> {
        let key = self.key(scope)?;
        let epoch = self.imports.monitor.epoch_of(&key.0)?;
        self.unstage(key, epoch);
        self.shelf(scope).map(drop)
    }
}
