//! Running `[[contributes.systems]]` over the tables that they match.

use mortise_sdk::api::clock::Time;
use mortise_sdk::api::modules::Modules;
use mortise_sdk::api::system::System as Provider;
use mortise_sdk::contributions::{self, Clash, Column, Contributed, System};
use mortise_sdk::{All, Error, Result};

use crate::layouts::{ENTITY_COLUMN, Layouts};
use crate::store::{ColumnIndex, Store};

/// The most bytes lent in one call. A sandboxed module copies them in and out, and at this size its
/// copy stays in the processor's second-level cache while the cost of the call is lost in the work.
const RUN_BYTES: usize = 128 * 1024;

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
}

impl Query {
    fn new(declared: &Contributed<System>, providers: All<Provider>, layouts: &Layouts) -> Result<Self> {
        let System { schedule, reads, writes } = &declared.value;
        let all = || reads.iter().chain(writes);
        if let Some(name) = all().find(|name| all().filter(|other| other == name).count() > 1) {
            return Err(Error::invalid(format!("it lists the column `{name}` twice"))
                .with_hint("list it once; a column under `writes` can be read as well"));
        }
        if writes.iter().any(|name| name == ENTITY_COLUMN) {
            return Err(Error::invalid("the column `entity` cannot be written").with_hint("list it under `reads`"));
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
        })
    }

    pub fn run(&self, store: &mut Store, time: Time) -> Result<()> {
        let tables = store.tables();
        let columns = || self.reads.iter().chain(&self.writes).copied();
        let matches = |table: &usize| columns().all(|column| tables.has(*table, column));
        let row_bytes = columns().map(|column| tables.size(column)).sum::<usize>().max(size_of::<u64>());
        let run_rows = (RUN_BYTES / row_bytes).max(1);
        for table in tables.occupied().filter(matches).collect::<Vec<_>>() {
            self.run_table(store, table, run_rows, time)?;
        }
        Ok(())
    }

    fn run_table(&self, store: &mut Store, table: usize, run_rows: usize, time: Time) -> Result<()> {
        let mut lent = store.lend(table, &self.reads, &self.writes);
        let (count, mut handles) = (lent.entities.len(), Vec::new());
        for start in (0..count).step_by(run_rows) {
            let end = count.min(start + run_rows);
            let span = |bytes: usize| start * (bytes / count)..end * (bytes / count);
            let mut reads: Vec<&[u8]> = lent.reads.iter().map(|values| &values[span(values.len())]).collect();
            if let Some(position) = self.entity_position {
                handles.clear();
                handles.extend(lent.entities[start..end].iter().map(|entity| entity.to_bits()));
                reads.insert(position, bytemuck::cast_slice(&handles));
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
