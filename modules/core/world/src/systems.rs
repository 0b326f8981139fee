//! Running `[[contributes.systems]]` over the tables that they match.

use std::cell::Cell;
use std::ops::Range;

use mortise_sdk::api::clock::Time;
use mortise_sdk::api::modules::Modules;
use mortise_sdk::api::system::System as Provider;
use mortise_sdk::contributions::{self, Clash, Column, Contributed, System};
use mortise_sdk::{All, Error, Result};

use crate::layouts::{ENTITY_COLUMN, Layouts};
use crate::store::{ColumnIndex, Store};
use crate::tables::Lent;

/// The most bytes lent in one call. A sandboxed module copies them in and out, and at this size its
/// copy stays in the processor's second-level cache while the cost of the call is lost in the work.
const RUN_BYTES: usize = 128 * 1024;
/// Shorter runs of changed rows are copied together, which costs less than a call for each.
const SHORT_RUN: usize = 1024;

/// Every declared system, or why it cannot run.
#[derive(Default)]
pub struct Systems(Vec<(Contributed<System>, Result<Query>)>);

impl Systems {
    pub fn read(modules: Modules, providers: All<Provider>, layouts: &Layouts) -> Result<Self> {
        let clashes = contributions::clashes::<Column>(modules)?;
        let resolve = |system| {
            let query = require_own_layouts(&system, &clashes).and_then(|()| Query::new(&system, providers, layouts));
            (system, query)
        };
        Ok(Self(contributions::read::<System>(modules)?.into_iter().map(resolve).collect()))
    }

    pub fn get(&self, module: &str, name: &str) -> Result<&Query> {
        match self.0.iter().find(|(system, _)| system.module == module && system.value.schedule.name == name) {
            Some((_, query)) => query.as_ref().map_err(Clone::clone),
            None => Err(Error::not_found(format!("`{module}` declares no system `{name}`"))),
        }
    }
}

/// A system would misread a column that its module declared in another way than the one in force.
fn require_own_layouts(Contributed { module, value: system }: &Contributed<System>, clashes: &[Clash]) -> Result<()> {
    let is_used = |name| system.reads.contains(name) || system.writes.contains(name);
    match clashes.iter().find(|clash| clash.loser == *module && is_used(&clash.name)) {
        Some(Clash { name, owner, .. }) => {
            Err(Error::invalid(format!("`{owner}` has another layout for the column `{name}`"))
                .with_hint("make the two alike, or rename the column"))
        }
        None => Ok(()),
    }
}

/// A system with its columns looked up.
pub struct Query {
    name: String,
    provider: Provider,
    /// Without the `entity` column.
    reads: Vec<ColumnIndex>,
    /// Where the `entity` column goes among the reads, if it is one of them.
    entity_position: Option<usize>,
    writes: Vec<ColumnIndex>,
    /// The column whose changes it is given, and its cursor.
    follows: Option<(ColumnIndex, Cell<u64>)>,
    bulk: bool,
}

impl Query {
    fn new(declared: &Contributed<System>, providers: All<Provider>, layouts: &Layouts) -> Result<Self> {
        let System { schedule, reads, writes, follows, bulk, .. } = &declared.value;
        let all = || reads.iter().chain(writes);
        if let Some(name) = all().find(|name| all().filter(|other| other == name).count() > 1) {
            return Err(Error::invalid(format!("it lists the column `{name}` twice"))
                .with_hint("list it once; a column under `writes` can be read as well"));
        }
        if writes.iter().any(|name| name == ENTITY_COLUMN) {
            return Err(Error::invalid("the column `entity` cannot be written").with_hint("list it under `reads`"));
        }
        if let Some(name) = follows.as_ref().filter(|name| !reads.contains(name) || !writes.is_empty()) {
            return Err(Error::invalid(format!("it cannot follow the column `{name}`"))
                .with_hint("list that under `reads`, and nothing under `writes`"));
        }
        let columns = |names: &[String]| -> Result<Vec<_>> {
            names.iter().filter(|name| *name != ENTITY_COLUMN).map(|name| layouts.column(name)).collect()
        };
        Ok(Self {
            name: schedule.name.clone(),
            provider: providers.of(&declared.module)?,
            reads: columns(reads)?,
            entity_position: reads.iter().position(|name| name == ENTITY_COLUMN),
            writes: columns(writes)?,
            follows: follows.as_ref().map(|name| layouts.column(name)).transpose()?.map(|it| (it, Cell::new(0))),
            bulk: *bulk,
        })
    }

    pub fn run(&self, store: &mut Store, time: Time) -> Result<()> {
        let tables = store.tables();
        let columns = || self.reads.iter().chain(&self.writes).copied();
        let matches = |table: &usize| columns().all(|column| tables.has(*table, column));
        let row_bytes = columns().map(|column| tables.size(column)).sum::<usize>().max(size_of::<u64>());
        let run_rows = if self.bulk { usize::MAX } else { (RUN_BYTES / row_bytes).max(1) };
        for table in tables.occupied().filter(matches).collect::<Vec<_>>() {
            match &self.follows {
                Some((column, cursor)) => {
                    self.run_changed(store, table, store.written(table, *column, cursor.get()), run_rows, time)?;
                }
                None => self.run_rows(store.lend(table, &self.reads, &self.writes), run_rows, time)?,
            }
        }
        if let Some((_, cursor)) = &self.follows {
            cursor.set(store.cursor());
        }
        Ok(())
    }

    fn run_changed(
        &self,
        store: &Store,
        table: usize,
        runs: Vec<Range<usize>>,
        run_rows: usize,
        time: Time,
    ) -> Result<()> {
        let (tables, mut entities, mut gathered) = (store.tables(), Vec::new(), Vec::new());
        let values = |column: ColumnIndex, rows: &Range<usize>| {
            &tables.values(table, column)[rows.start * tables.size(column)..rows.end * tables.size(column)]
        };
        let (long, short): (Vec<_>, Vec<_>) = runs.into_iter().partition(|rows| rows.len() >= SHORT_RUN);
        for rows in long {
            let reads = self.reads.iter().map(|column| values(*column, &rows)).collect();
            self.run_rows(Lent { entities: &tables.entities(table)[rows], reads, writes: Vec::new() }, run_rows, time)?;
        }
        short.iter().for_each(|rows| entities.extend_from_slice(&tables.entities(table)[rows.clone()]));
        for &column in &self.reads {
            // As aligned as a column is.
            let length = entities.len() * tables.size(column);
            let mut words = vec![0_u128; length.div_ceil(size_of::<u128>())];
            let mut rest = bytemuck::cast_slice_mut::<_, u8>(&mut words);
            for bytes in short.iter().map(|rows| values(column, rows)) {
                rest[..bytes.len()].copy_from_slice(bytes);
                rest = &mut rest[bytes.len()..];
            }
            gathered.push((words, length));
        }
        let reads = gathered.iter().map(|(words, length)| &bytemuck::cast_slice(words)[..*length]).collect();
        self.run_rows(Lent { entities: &entities, reads, writes: Vec::new() }, run_rows, time)
    }

    fn run_rows(&self, mut lent: Lent<'_>, run_rows: usize, time: Time) -> Result<()> {
        let count = lent.entities.len();
        for start in (0..count).step_by(run_rows) {
            let end = count.min(start.saturating_add(run_rows));
            let span = |bytes: usize| start * (bytes / count)..end * (bytes / count);
            let mut reads: Vec<&[u8]> = lent.reads.iter().map(|values| &values[span(values.len())]).collect();
            if let Some(position) = self.entity_position {
                reads.insert(position, bytemuck::cast_slice(&lent.entities[start..end]));
            }
            let mut writes = Vec::with_capacity(lent.writes.len());
            for values in &mut lent.writes {
                let span = span(values.len());
                writes.push(&mut values[span]);
            }
            self.provider.run(&self.name, time, &reads, &mut writes)?;
        }
        Ok(())
    }
}
