//! The live scene: bevy_ecs holding plain-data columns that modules declare in their manifests.
//!
//! The world knows layouts and nothing of what they mean. It never reads the document, and calls no
//! module but to run a system.

mod digest;
mod ids;
mod layouts;
mod stamps;
mod store;
mod systems;
mod tables;

use mortise_sdk::api::clock::Time;
use mortise_sdk::api::world::{self, Progress};
use mortise_sdk::contributions::{self, Column, Hook, System};
use mortise_sdk::{Error, Result, Sink, items};

use crate::ids::Ids;
use crate::layouts::Layouts;
use crate::store::{ColumnIndex, Store};
use crate::systems::Systems;

mortise_sdk::module!(World);

/// The most entities that one call makes, so that a wrong count is an error and does not exhaust memory.
const SPAWN_LIMIT: u32 = 1 << 24;

struct World {
    imports: Imports,
    store: Store,
    layouts: Layouts,
    systems: Systems,
    ids: Ids,
    /// The `modules.revision()` that `layouts` and `systems` were read at.
    revision: Option<u32>,
    /// The one that clashes were last reported at. It outlasts `clear`.
    reported: Option<u32>,
}

impl World {
    fn new(imports: Imports) -> Result<Self> {
        // The epoch keeps cursors of different instances apart.
        let store = Store::new(u64::from(imports.host.epoch()?) << 44);
        let (layouts, systems, ids) = Default::default();
        Ok(Self { imports, store, layouts, systems, ids, revision: None, reported: None })
    }

    fn read_contributions(&mut self) -> Result<()> {
        let revision = Some(self.imports.modules.revision()?);
        if self.revision != revision {
            if std::mem::replace(&mut self.reported, revision) != revision {
                contributions::report_clashes::<Column>(self.imports.modules)?;
                // Systems and hooks draw on the same names.
                contributions::report_clashes::<System>(self.imports.modules)?;
                contributions::report_clashes::<Hook>(self.imports.modules)?;
            }
            self.layouts.read(self.imports.modules, &mut self.store)?;
            self.systems = Systems::read(self.imports.modules, self.imports.system, &self.layouts)?;
            self.revision = revision;
        }
        Ok(())
    }

    fn column(&mut self, name: &str) -> Result<ColumnIndex> {
        self.read_contributions()?;
        self.layouts.column(name)
    }
}

impl world::Provider for World {
    fn spawn(&mut self, count: u32, columns: Vec<String>, values: &[&[u8]], entities: &mut Sink<'_>) -> Result<()> {
        if count > SPAWN_LIMIT {
            return Err(Error::limit(format!("{count} entities are more than the {SPAWN_LIMIT} that one call makes")));
        }
        if columns.len() != values.len() {
            let message = format!("{} columns were given {} buffers of values", columns.len(), values.len());
            return Err(Error::invalid(message).with_hint("lend one buffer for each column"));
        }
        let mut filled = Vec::new();
        for (name, values) in columns.iter().zip(values) {
            let column = self.column(name)?;
            if filled.iter().any(|(other, _)| *other == column) {
                return Err(Error::invalid(format!("the column `{name}` is listed twice")));
            }
            filled.push((column, *values));
        }
        self.store.spawn(&filled, entities.grow(count as usize)?)
    }

    fn despawn(&mut self, entities: &[u8]) -> Result<()> {
        for &entity in items(entities)? {
            self.store.despawn(entity);
            self.ids.unbind(entity);
        }
        Ok(())
    }

    fn clear(&mut self) -> Result<()> {
        // A new store numbers its entities from the start.
        self.store = Store::new(self.store.cursor());
        (self.layouts, self.systems, self.ids, self.revision) = Default::default();
        Ok(())
    }

    fn insert(&mut self, column: &str, entities: &[u8], values: &[u8]) -> Result<()> {
        let column = self.column(column)?;
        self.store.insert(column, items(entities)?, values)
    }

    fn remove(&mut self, column: &str, entities: &[u8]) -> Result<()> {
        let column = self.column(column)?;
        items(entities)?.iter().for_each(|&entity| self.store.remove(column, entity));
        Ok(())
    }

    fn write(&mut self, column: &str, entities: &[u8], values: &[u8]) -> Result<()> {
        let column = self.column(column)?;
        self.store.write(column, items(entities)?, values)
    }

    fn read(&mut self, column: &str, entities: &[u8], values: &mut [u8]) -> Result<()> {
        let column = self.column(column)?;
        self.store.read(column, items(entities)?, values)
    }

    fn changes(
        &mut self,
        column: &str,
        since: u64,
        entities: &mut Sink<'_>,
        values: &mut Sink<'_>,
        removed: &mut Sink<'_>,
    ) -> Result<Progress> {
        let column = self.column(column)?;
        self.store.changes(column, column, since, entities, values, removed)
    }

    fn changes_among(
        &mut self,
        column: &str,
        among: &str,
        since: u64,
        entities: &mut Sink<'_>,
        values: &mut Sink<'_>,
        removed: &mut Sink<'_>,
    ) -> Result<Progress> {
        let (column, among) = (self.column(column)?, self.column(among)?);
        self.store.changes(column, among, since, entities, values, removed)
    }

    fn removals(&mut self, column: &str, since: u64, removed: &mut Sink<'_>) -> Result<Progress> {
        let column = self.column(column)?;
        let lost = self.store.lost(column, since);
        removed.extend(lost.as_deref().unwrap_or_default())?;
        Ok(Progress { cursor: self.store.cursor(), reset: lost.is_none() })
    }

    fn present_cursor(&mut self) -> Result<u64> {
        Ok(self.store.cursor())
    }

    fn bind(&mut self, ids: Vec<String>, entities: &[u8]) -> Result<()> {
        let entities = items::<u64>(entities)?;
        if ids.len() != entities.len() {
            return Err(Error::invalid(format!("{} ids were given for {} entities", ids.len(), entities.len())));
        }
        self.store.require_alive(entities)?;
        ids.into_iter().zip(entities).for_each(|(id, &entity)| self.ids.bind(id, entity));
        Ok(())
    }

    fn find(&mut self, ids: Vec<String>, entities: &mut Sink<'_>) -> Result<()> {
        for (entity, id) in entities.grow::<u64>(ids.len())?.iter_mut().zip(&ids) {
            *entity = self.ids.entity(id).unwrap_or(0);
        }
        Ok(())
    }

    fn id_of(&mut self, entity: u64) -> Result<Option<String>> {
        Ok(self.ids.id(entity).map(str::to_owned))
    }

    fn run_system(&mut self, module: &str, name: &str, time: Time) -> Result<()> {
        self.read_contributions()?;
        self.systems.get(module, name)?.run(&mut self.store, time)
    }

    fn state_hash(&mut self) -> Result<String> {
        Ok(digest::state_hash(&self.store))
    }
}
