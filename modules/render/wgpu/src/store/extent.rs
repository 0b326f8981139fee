//! The box around a batch, kept up at a cost that follows what changed.

use std::ops::Range;

use mortise_drawing::Pace;
use mortise_sdk::api::math::Bounds;

use super::batch::Batch;
use super::mesh::transformed;
use super::places::Places;

/// Instances that share a box.
const CHUNK: usize = 256;
/// If the owners of more chunks than this have moved, the chunks are estimated and not measured.
const MOST_MEASURED: usize = 32;

#[derive(Clone, Default)]
struct Chunk {
    /// Holds the slots of its instances' owners. None while it has instances that were written since.
    slots: Option<Range<usize>>,
    /// The farthest that any of them reaches from its owner.
    reach: f32,
    bounds: Option<Bounds>,
}

#[derive(Default)]
pub struct Extent {
    chunks: Vec<Chunk>,
    /// The revision of the places, and the mesh's box, that it is true of.
    seen: Option<(u32, Bounds)>,
    is_touched: bool,
    bounds: Option<Bounds>,
    /// The box before a tick, from which instances are still on their way while that is the last tick.
    before: Option<(Bounds, u64)>,
}

impl Extent {
    /// Notes written instances, in a batch that now has `length`.
    pub fn touch(&mut self, written: Range<usize>, length: usize) {
        self.chunks.resize(length.div_ceil(CHUNK), Chunk::default());
        self.chunks[written.start / CHUNK..written.end.div_ceil(CHUNK)].fill(Chunk::default());
        self.is_touched = true;
    }
}

impl Batch {
    /// A box that holds all instances as they are drawn, as of the last `measure`.
    pub fn loose_bounds(&self, pace: Pace) -> Option<Bounds> {
        let before = self.extent.before.filter(|(_, tick)| *tick == pace.tick && pace.fraction > 0.0);
        self.extent.bounds.map(|bounds| before.map_or(bounds, |(before, _)| bounds.union(before)))
    }

    fn members(&self, chunk: usize) -> Range<usize> {
        chunk * CHUNK..self.slots.len().min((chunk + 1) * CHUNK)
    }

    /// The runs of instances whose owners may have changed after a revision of the places.
    pub(super) fn moved_since(&self, places: &Places, revision: u32) -> impl Iterator<Item = Range<usize>> {
        let has_moved =
            move |chunk: &Chunk| chunk.slots.as_ref().is_some_and(|slots| places.has_changed(slots, revision));
        self.extent
            .chunks
            .iter()
            .enumerate()
            .filter(move |(_, chunk)| has_moved(chunk))
            .map(|(index, _)| self.members(index))
    }

    pub(super) fn measure(&mut self, places: &Places, pace: Pace) {
        let now = (places.revision, self.mesh.bounds.get());
        let seen = self.extent.seen.replace(now).filter(|seen| seen.1 == now.1);
        if !std::mem::take(&mut self.extent.is_touched) && seen == Some(now) {
            return;
        }
        if seen.is_none() {
            self.extent.chunks.fill(Chunk::default());
        }
        let moved =
            Vec::from_iter(self.moved_since(places, seen.map_or(0, |seen| seen.0)).map(|run| run.start / CHUNK));
        for &index in &moved {
            let Chunk { slots, reach, .. } = &self.extent.chunks[index];
            let estimate = slots
                .as_ref()
                .filter(|_| moved.len() > MOST_MEASURED)
                .and_then(|slots| places.summary(slots).around(*reach));
            self.extent.chunks[index].bounds = estimate.or_else(|| self.exact(places, index));
        }
        for index in 0..self.extent.chunks.len() {
            if self.extent.chunks[index].slots.is_none() {
                self.extent.chunks[index] = self.survey(places, index);
            }
        }
        let bounds = self.extent.chunks.iter().filter_map(|chunk| chunk.bounds).reduce(Bounds::union);
        let before = std::mem::replace(&mut self.extent.bounds, bounds);
        if pace.ticks > 0 {
            self.extent.before = before.map(|before| (before, pace.tick));
        }
    }

    fn exact(&self, places: &Places, chunk: usize) -> Option<Bounds> {
        self.members(chunk).filter_map(|index| self.bounds_of(places, index)).reduce(Bounds::union)
    }

    fn survey(&self, places: &Places, chunk: usize) -> Chunk {
        let (mut first, mut last, mut reach) = (u32::MAX, 0, 0.0_f32);
        for index in self.members(chunk) {
            let own = transformed(self.mesh.bounds.get(), self.instances()[index].matrix());
            (first, last) = (first.min(self.slots[index]), last.max(self.slots[index]));
            reach = reach.max(own.min.abs().max(own.max.abs()).length());
        }
        Chunk { slots: Some(first as usize..last as usize + 1), reach, bounds: self.exact(places, chunk) }
    }
}
