//! When rows were last written.
//!
//! A stamp is a reading of the store's counter, and so is a reader's cursor. Stamps take the place of
//! a queue of writes: they need no more room when a reader lags, and list each row once.

use std::collections::VecDeque;
use std::ops::Range;

/// Rows that share one summary stamp. A reader passes over a block at a time where nothing changed.
const BLOCK_ROWS: usize = 256;
/// How many removals a column remembers. A reader who missed more is reset.
const REMOVALS_KEPT: usize = 1 << 20;

/// The stamps of one column in one table, in the table's row order.
#[derive(Default)]
pub struct Stamps {
    rows: Vec<u64>,
    /// No row in the block has a later stamp.
    blocks: Vec<u64>,
    /// No row at all has a later one.
    latest: u64,
    /// When a system last wrote every row.
    all: u64,
}

impl Stamps {
    #[inline]
    pub fn mark(&mut self, row: usize, stamp: u64) {
        self.rows[row] = stamp;
        let block = &mut self.blocks[row / BLOCK_ROWS];
        *block = stamp.max(*block);
        self.latest = stamp.max(self.latest);
    }

    pub fn mark_all(&mut self, stamp: u64) {
        (self.all, self.latest) = (stamp, stamp);
    }

    pub fn push(&mut self, stamp: u64) {
        self.rows.push(stamp);
        self.blocks.resize(self.rows.len().div_ceil(BLOCK_ROWS), 0);
        self.mark(self.rows.len() - 1, stamp);
    }

    /// Takes a row out as a table does, by moving the last into its place, and returns its stamp.
    pub fn swap_remove(&mut self, row: usize) -> u64 {
        let stamp = self.rows.swap_remove(row);
        if let Some(&moved) = self.rows.get(row) {
            self.mark(row, moved);
        }
        self.blocks.truncate(self.rows.len().div_ceil(BLOCK_ROWS));
        stamp.max(self.all)
    }

    /// The runs of rows written after `cursor`, in order.
    pub fn written_after(&self, cursor: u64) -> Vec<Range<usize>> {
        let mut runs = Vec::<Range<usize>>::new();
        if self.latest <= cursor || self.rows.is_empty() {
            return runs;
        }
        if self.all > cursor {
            runs.push(0..self.rows.len());
            return runs;
        }
        let blocks = self.blocks.iter().zip(self.rows.chunks(BLOCK_ROWS)).enumerate();
        for (block, (_, stamps)) in blocks.filter(|(_, (latest, _))| **latest > cursor) {
            for (row, _) in (block * BLOCK_ROWS..).zip(stamps).filter(|(_, stamp)| **stamp > cursor) {
                match runs.last_mut() {
                    Some(run) if run.end == row => run.end += 1,
                    _ => runs.push(row..row + 1),
                }
            }
        }
        runs
    }
}

/// The entities that lost one column, oldest first.
#[derive(Default)]
pub struct Removals {
    stamped: VecDeque<(u64, u64)>,
    /// The stamp of the latest removal that is no longer kept.
    forgotten: u64,
}

impl Removals {
    pub fn push(&mut self, stamp: u64, entity: u64) {
        if self.stamped.len() == REMOVALS_KEPT
            && let Some((oldest, _)) = self.stamped.pop_front()
        {
            self.forgotten = oldest;
        }
        self.stamped.push_back((stamp, entity));
    }

    /// Those after `cursor`, once each; none if some of them are forgotten.
    pub fn after(&self, cursor: u64) -> Option<Vec<u64>> {
        (cursor >= self.forgotten).then(|| {
            let first = self.stamped.partition_point(|(stamp, _)| *stamp <= cursor);
            let mut entities: Vec<u64> = self.stamped.range(first..).map(|(_, entity)| *entity).collect();
            entities.sort_unstable();
            entities.dedup();
            entities
        })
    }
}
