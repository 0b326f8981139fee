//! The one buffer that holds every batch's instances, so that one dispatch can cull them all.

use std::collections::BTreeMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use mortise_sdk::Result;
use mortise_sdk::render::Instance;

use crate::gpu::{Gpu, Growing};

/// `Instance` in instance.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Stored {
    rows: [[f32; 4]; 3],
    tint: [u16; 4],
    slot: u32,
    cell: u32,
}

impl Stored {
    pub fn new(instance: &Instance, slot: u32) -> Self {
        Self { rows: instance.rows, tint: instance.tint.map(super::texture::half_float), slot, cell: instance.cell }
    }
}

pub struct Shelf {
    pub storage: Growing,
    /// No room is taken past this.
    end: u32,
    /// The ends of the gaps before that, by their starts. No two touch.
    gaps: BTreeMap<u32, u32>,
}

impl Shelf {
    pub fn new(gpu: &Gpu) -> Self {
        Self { storage: Growing::new(gpu), end: 0, gaps: BTreeMap::new() }
    }

    pub fn take(&mut self, gpu: &Gpu, count: usize) -> Result<Range<u32>> {
        if let Some((&start, &end)) = self.gaps.iter().find(|(start, end)| (*end - *start) as usize >= count) {
            let room = start..start + count as u32;
            self.gaps.remove(&start);
            self.gaps.extend((room.end < end).then_some((room.end, end)));
            return Ok(room);
        }
        gpu.check_count("instances", self.end as usize + count, size_of::<Stored>())?;
        self.end += count as u32;
        Ok(self.end - count as u32..self.end)
    }

    pub fn give_back(&mut self, room: Range<u32>) {
        if room.is_empty() {
            return;
        }
        let end = self.gaps.remove(&room.end).unwrap_or(room.end);
        let before = self.gaps.range(..room.start).next_back().filter(|(_, end)| **end == room.start);
        let start = before.map_or(room.start, |(start, _)| *start);
        if end == self.end {
            self.gaps.remove(&start);
            self.end = start;
        } else {
            self.gaps.insert(start, end);
        }
    }

    /// Makes the buffer as large as the room that is taken.
    pub fn prepare(&mut self, gpu: &Gpu) -> Result<()> {
        self.storage.extend(gpu, self.end as usize * size_of::<Stored>())
    }
}
