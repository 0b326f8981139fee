//! The tables together with their stamps: every change to one is mirrored in the other.

use std::ops::Range;

use mortise_sdk::api::world::Progress;
use mortise_sdk::{Error, Result, Sink};

use crate::stamps::{Removals, Stamps};
pub use crate::tables::ColumnIndex;
use crate::tables::{Lent, Place, Tables};

pub struct Column {
    pub name: String,
    pub cosmetic: bool,
    /// By table.
    stamps: Vec<Stamps>,
    removals: Removals,
}

impl Column {
    fn stamps(&mut self, table: usize) -> &mut Stamps {
        if table >= self.stamps.len() {
            self.stamps.resize_with(table + 1, Stamps::default);
        }
        &mut self.stamps[table]
    }
}

pub struct Store {
    tables: Tables,
    columns: Vec<Column>,
    /// The stamp that a write gets. Every cursor given out is less.
    now: u64,
    /// The first cursor of this store.
    first: u64,
    /// The places of the entities of the present call; kept for its capacity.
    places: Vec<Place>,
}

impl Store {
    /// An empty store, which resets any reader whose cursor is `after` or less.
    pub fn new(after: u64) -> Self {
        Self { tables: Tables::new(), columns: Vec::new(), now: after + 1, first: after + 1, places: Vec::new() }
    }

    pub fn add_column(&mut self, name: &str, size: usize, cosmetic: bool) -> ColumnIndex {
        self.columns.push(Column {
            name: name.to_owned(),
            cosmetic,
            stamps: Vec::new(),
            removals: Removals::default(),
        });
        self.tables.add_column(name, size)
    }

    /// Moves every value of a column into one of another layout. The old one stays behind, empty,
    /// because bevy_ecs cannot unregister a component.
    pub fn transfer(&mut self, from: ColumnIndex, to: ColumnIndex, convert: impl Fn(&[u8]) -> Vec<u8>) -> Result<()> {
        let (mut entities, mut values, size) = (Vec::new(), Vec::new(), self.tables.size(from));
        for table in self.tables.occupied().filter(|table| self.tables.has(*table, from)) {
            let stored = self.tables.values(table, from);
            for (row, entity) in self.tables.entities(table).iter().enumerate() {
                entities.push(*entity);
                values.extend(convert(&stored[row * size..][..size]));
            }
        }
        self.insert(to, &entities, &values)?;
        self.columns[to].removals = std::mem::take(&mut self.columns[from].removals);
        entities.iter().for_each(|&entity| self.remove(from, entity));
        Ok(())
    }

    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The cursor of a reader who has seen everything.
    pub fn cursor(&mut self) -> u64 {
        self.tables.forget_removals();
        self.now += 1;
        self.now - 1
    }

    pub fn spawn(&mut self, filled: &[(ColumnIndex, &[u8])], entities: &mut [u64]) -> Result<()> {
        filled.iter().try_for_each(|(column, values)| self.require_fit(*column, entities.len(), values))?;
        self.tables.spawn(&filled.iter().map(|(column, _)| *column).collect::<Vec<_>>(), entities);
        let Some(first) = entities.first().and_then(|&entity| self.tables.place(entity)) else { return Ok(()) };
        for &(column, values) in filled {
            let start = first.row * self.tables.size(column);
            self.tables.values_mut(first.table, column)[start..].copy_from_slice(values);
            let stamps = self.columns[column].stamps(first.table);
            entities.iter().for_each(|_| stamps.push(self.now));
        }
        Ok(())
    }

    pub fn despawn(&mut self, entity: u64) {
        if let Some(from) = self.tables.place(entity) {
            self.tables.despawn(entity);
            self.move_stamps(entity, from);
        }
    }

    pub fn insert(&mut self, column: ColumnIndex, entities: &[u64], values: &[u8]) -> Result<()> {
        self.require_fit(column, entities.len(), values)?;
        self.require_alive(entities)?;
        for &entity in entities {
            if let Some(from) = self.tables.place(entity).filter(|place| !self.tables.has(place.table, column)) {
                self.tables.insert(column, entity);
                self.move_stamps(entity, from);
            }
        }
        self.write(column, entities, values)
    }

    pub fn remove(&mut self, column: ColumnIndex, entity: u64) {
        if let Some(from) = self.tables.place(entity).filter(|place| self.tables.has(place.table, column)) {
            self.tables.remove(column, entity);
            self.move_stamps(entity, from);
        }
    }

    /// Follows an entity that has just left `from`, for the end of another table or for good.
    fn move_stamps(&mut self, entity: u64, from: Place) {
        let to = self.tables.place(entity).map(|place| place.table);
        for (index, column) in self.columns.iter_mut().enumerate() {
            let stamp = self.tables.has(from.table, index).then(|| column.stamps(from.table).swap_remove(from.row));
            match to.filter(|&table| self.tables.has(table, index)) {
                Some(table) => column.stamps(table).push(stamp.unwrap_or(self.now)),
                None if stamp.is_some() => column.removals.push(self.now, entity),
                None => {}
            }
        }
    }

    pub fn write(&mut self, column: ColumnIndex, entities: &[u64], mut values: &[u8]) -> Result<()> {
        self.require_fit(column, entities.len(), values)?;
        self.locate(column, entities)?;
        let size = self.tables.size(column);
        for places in self.places.chunk_by(|one, next| one.table == next.table) {
            let stored = self.tables.values_mut(places[0].table, column);
            let stamps = self.columns[column].stamps(places[0].table);
            for Place { row, .. } in places {
                let value;
                (value, values) = values.split_at(size);
                stored[row * size..][..size].copy_from_slice(value);
                stamps.mark(*row, self.now);
            }
        }
        Ok(())
    }

    pub fn read(&mut self, column: ColumnIndex, entities: &[u64], mut values: &mut [u8]) -> Result<()> {
        self.require_fit(column, entities.len(), values)?;
        self.locate(column, entities)?;
        let size = self.tables.size(column);
        for places in self.places.chunk_by(|one, next| one.table == next.table) {
            let stored = self.tables.values(places[0].table, column);
            for Place { row, .. } in places {
                let value;
                (value, values) = values.split_at_mut(size);
                value.copy_from_slice(&stored[row * size..][..size]);
            }
        }
        Ok(())
    }

    /// Lends a table's columns, and counts every row of `writes` as written.
    pub fn lend(&mut self, table: usize, reads: &[ColumnIndex], writes: &[ColumnIndex]) -> Lent<'_> {
        writes.iter().for_each(|&column| self.columns[column].stamps(table).mark_all(self.now));
        self.tables.lend(table, reads, writes)
    }

    /// The entities that lost a column after `since`; none if the reader has to be reset.
    pub fn lost(&self, column: ColumnIndex, since: u64) -> Option<Vec<u64>> {
        (self.first..self.now).contains(&since).then(|| self.columns[column].removals.after(since)).flatten()
    }

    /// The runs of a table's rows in which a column was written after `since`.
    pub fn written(&self, table: usize, column: ColumnIndex, since: u64) -> Vec<Range<usize>> {
        self.columns[column].stamps.get(table).map(|stamps| stamps.written_after(since)).unwrap_or_default()
    }

    pub fn changes(
        &mut self,
        column: ColumnIndex,
        among: ColumnIndex,
        since: u64,
        entities: &mut Sink<'_>,
        values: &mut Sink<'_>,
        removed: &mut Sink<'_>,
    ) -> Result<Progress> {
        let (stamps, lost) = (&self.columns[column].stamps, self.lost(column, since));
        let (reset, size) = (lost.is_none(), self.tables.size(column));
        removed.extend(&lost.unwrap_or_default())?;
        for (table, stamps) in stamps.iter().enumerate().filter(|(table, _)| self.tables.has(*table, among)) {
            let (owners, stored) = (self.tables.entities(table), self.tables.values(table, column));
            for rows in stamps.written_after(if reset { 0 } else { since }) {
                values.extend(&stored[rows.start * size..rows.end * size])?;
                entities.extend(&owners[rows])?;
            }
        }
        Ok(Progress { cursor: self.cursor(), reset })
    }

    /// Fills `places`, or fails if an entity is gone or lacks the column.
    fn locate(&mut self, column: ColumnIndex, entities: &[u64]) -> Result<()> {
        self.places.clear();
        // Neighbours in a call mostly share a table, which then needs checking only once.
        let mut checked = None;
        for &entity in entities {
            let place = self.tables.any_place(entity).ok_or_else(|| gone(entity))?;
            if checked.replace(place.table) != Some(place.table) && !self.tables.has(place.table, column) {
                self.require_alive(&[entity])?;
                let message = format!("the entity {entity:#x} has no `{}` column", self.columns[column].name);
                return Err(Error::not_found(message).with_hint("give it one with `insert`"));
            }
            self.places.push(place);
        }
        Ok(())
    }

    pub fn require_alive(&self, entities: &[u64]) -> Result<()> {
        entities.iter().find(|&&entity| self.tables.place(entity).is_none()).map_or(Ok(()), |&entity| Err(gone(entity)))
    }

    fn require_fit(&self, column: ColumnIndex, count: usize, values: &[u8]) -> Result<()> {
        let (name, size, given) = (&self.columns[column].name, self.tables.size(column), values.len());
        if count * size == given {
            return Ok(());
        }
        Err(Error::invalid(format!("{count} values of `{name}` take {size} bytes each, but the buffer has {given}"))
            .with_hint("check the type against the column's fields, and lend one value for each entity"))
    }
}

#[cold]
fn gone(entity: u64) -> Error {
    Error::not_found(format!("{entity:#x} is not a live entity"))
        .with_hint("it was destroyed, or comes from before the last Play or Stop")
}
