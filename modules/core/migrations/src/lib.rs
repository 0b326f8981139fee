//! Brings the document's records up to the versions of their schemas, through the modules that own them.
//!
//! A component's records change all together or not at all, and only once the scene is backed up. It
//! knows no component, and leaves records that are newer than their schema alone.

mod backup;

use std::collections::HashSet;

use mortise_sdk::api::clock::Time;
use mortise_sdk::api::document::OutdatedComponent;
use mortise_sdk::api::{hook, migrations};
use mortise_sdk::{Context, Error, ErrorKind, Result, log};

mortise_sdk::module!(Migrations);

struct Migrations {
    imports: Imports,
    /// The document's cursor and the modules' revision at the last attempt.
    attempted: (u64, Option<u32>),
    /// The failures that have been logged for this scene.
    reported: HashSet<String>,
}

/// Who asks for a migration.
#[derive(Clone, Copy, PartialEq)]
enum Occasion {
    Frame,
    /// A caller, who may be sandboxed or be the module that has to migrate. What that prevents is left
    /// to the frame.
    Request,
}

impl Migrations {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, attempted: (0, None), reported: HashSet::new() })
    }

    fn catch_up(&mut self, occasion: Occasion) -> Result<()> {
        let outdated = self.imports.document.outdated()?;
        if outdated.is_empty() {
            self.reported.clear();
            return Ok(());
        }
        if !self.is_worth_trying(&outdated)? {
            return Ok(());
        }
        let backup = backup::write(&self.imports).within("the scene could not be backed up");
        for outdated in &outdated {
            let OutdatedComponent { component, stored_version, version, .. } = outdated;
            let span = format!("from version {stored_version} to {version}");
            match backup.clone().and_then(|path| self.migrate(outdated).map(|()| path)) {
                Ok(path) => log::info!("Migrated the `{component}` records {span}; the scene as it was is in {path}"),
                Err(Error { kind: ErrorKind::Denied | ErrorKind::Busy, .. }) if occasion == Occasion::Request => {
                    self.attempted.1 = None;
                }
                Err(error) => {
                    let text =
                        format!("the `{component}` records were not migrated {span}, and are kept unused: {error}");
                    if self.reported.insert(text.clone()) {
                        log::error!("{text}");
                    }
                }
            }
        }
        Ok(())
    }

    /// A failed migration is tried again only when its records or the modules have changed.
    fn is_worth_trying(&mut self, outdated: &[OutdatedComponent]) -> Result<bool> {
        let (cursor, tried_at) = self.attempted;
        let (batch, revision) = (self.imports.document.changes(cursor)?, Some(self.imports.modules.revision()?));
        self.attempted = (batch.cursor, revision);
        if batch.reset {
            self.reported.clear();
        }
        let mut touched = batch.changes.iter().filter_map(|change| change.component.as_ref());
        Ok(batch.reset
            || revision != tried_at
            || touched.any(|name| outdated.iter().any(|each| each.component == *name)))
    }

    fn migrate(&self, OutdatedComponent { component, module, stored_version, .. }: &OutdatedComponent) -> Result<()> {
        let document = self.imports.document;
        let mut records = document.stored_records(component)?;
        let Some(owner) = self.imports.migration.providers()?.into_iter().find(|each| each.module == *module) else {
            return document.upgrade(component, &records).map_err(|error| Error {
                hint: format!("`{module}` has to export `mortise:migration`; until then use its earlier version"),
                ..error
            });
        };
        for entry in &mut records {
            entry.value = owner.client.migrate(component, *stored_version, &entry.value).map_err(|error| {
                let name = document.entity(&entry.id).ok().flatten().map(|entity| entity.name).unwrap_or_default();
                error.within(format_args!("the `{component}` of `{name}` ({})", entry.id))
            })?;
        }
        document.upgrade(component, &records).map_err(|error| Error {
            hint: format!("`{module}` gave that record: tell its author, or use its earlier version"),
            ..error
        })
    }
}

impl migrations::Provider for Migrations {
    fn run(&mut self) -> Result<()> {
        self.catch_up(Occasion::Request)
    }
}

impl hook::Provider for Migrations {
    fn run(&mut self, _name: &str, _time: Time) -> Result<()> {
        self.catch_up(Occasion::Frame)
    }
}
