//! Where the owners of instances are. Each has a slot, given in order of arrival, so that the rows of a
//! table of the world lie side by side here too and move as one run.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use mortise_sdk::Result;
use mortise_sdk::api::math::Bounds;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Affine3A, Vec3};
use rayon::prelude::*;

use crate::gpu::Gpu;

/// The size of `Place` in place.wgsl.
pub const PLACE_BYTES: usize = 2 * size_of::<Transform>() + 8;
/// Slots that share a summary.
const BLOCK: usize = 256;
/// A range of more blocks than this is answered for as if it were all of them.
const NEARBY_BLOCKS: usize = 8;
const NOBODY: u64 = u64::MAX;

// The bits of a state, as instance.wgsl reads them.
const PLACED: u32 = 1;
const HIDDEN: u32 = 2;
const REMOVED: u32 = 4;

/// Transforms that go to slots in a row. It is `Run` in move.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Run {
    source: u32,
    count: u32,
    slot: u32,
    is_new: u32,
}

impl Run {
    pub fn slots(&self) -> Range<usize> {
        self.slot as usize..(self.slot + self.count) as usize
    }
}

/// Holds some transforms, and perhaps others that they replaced.
#[derive(Clone, Copy)]
pub struct Summary {
    positions: Bounds,
    /// The least and the greatest scale along any axis.
    scales: (f32, f32),
}

impl Summary {
    const EMPTY: Self = Self { positions: Bounds { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY }, scales: (0.0, 0.0) };

    fn of(transforms: &[Transform]) -> Self {
        let (mut positions, mut least, mut most) = (Self::EMPTY.positions, Vec3::ZERO, Vec3::ZERO);
        // In this order of operands, a NaN is passed over.
        for Transform { position, scale, .. } in transforms {
            positions = Bounds { min: position.min(positions.min), max: position.max(positions.max) };
            (least, most) = (scale.min(least), scale.max(most));
        }
        Self { positions, scales: (least.min_element(), most.max_element()) }
    }

    fn and(self, other: Self) -> Self {
        let scales = (self.scales.0.min(other.scales.0), self.scales.1.max(other.scales.1));
        Self { positions: self.positions.union(other.positions), scales }
    }

    /// A box around all that is within `reach` of any of the owners, before their scales.
    pub fn around(self, reach: f32) -> Option<Bounds> {
        let margin = reach * self.scales.1.max(-self.scales.0);
        Some(Bounds { min: self.positions.min - margin, max: self.positions.max + margin })
            .filter(|it| it.size().is_finite())
    }
}

/// Slot 0 is that of the instances with no owner.
pub struct Places {
    slots: HashMap<u64, u32>,
    free: BinaryHeap<Reverse<u32>>,
    /// By slot, as are the next four. It has only those that are placed.
    owners: Vec<u64>,
    transforms: Vec<Transform>,
    pub states: Vec<u32>,
    /// How many instances it has.
    users: Vec<u32>,
    /// The revision that it last changed in.
    stamps: Vec<u32>,
    /// With the latest stamp of their slots.
    blocks: Vec<(Summary, u32)>,
    whole: OnceCell<Summary>,
    pub revision: u32,
    /// The states that the device has yet to get.
    pub dirty_states: Option<Range<usize>>,
}

impl Places {
    pub fn new() -> Self {
        let (slots, free, owners, transforms, states, users, stamps, blocks, whole) = Default::default();
        let mut places = Self {
            slots,
            free,
            owners,
            transforms,
            states,
            users,
            stamps,
            blocks,
            whole,
            revision: 0,
            dirty_states: None,
        };
        places.acquire(0);
        places
    }

    /// Refuses owners for whom the device has no room.
    pub fn check_room(&self, gpu: &Gpu, owners: impl ExactSizeIterator<Item = u64>) -> Result<()> {
        let check = |more: usize| gpu.check_count("owners", self.slots.len() + more, PLACE_BYTES);
        check(owners.len()).or_else(|_| check(owners.filter(|owner| !self.slots.contains_key(owner)).count()))
    }

    fn slot(&mut self, owner: u64) -> usize {
        if let Some(slot) = self.slots.get(&owner) {
            return *slot as usize;
        }
        let slot = self.free.pop().map_or(self.owners.len(), |Reverse(slot)| slot as usize);
        if slot == self.owners.len() {
            self.owners.push(NOBODY);
            self.transforms.push(Transform::IDENTITY);
            [&mut self.states, &mut self.users, &mut self.stamps].into_iter().for_each(|values| values.push(0));
            self.blocks.resize(self.owners.len().div_ceil(BLOCK), (Summary::EMPTY, 0));
        }
        self.slots.insert(owner, slot as u32);
        self.set_state(slot, 0);
        slot
    }

    fn set_state(&mut self, slot: usize, state: u32) {
        (self.states[slot], self.stamps[slot], self.blocks[slot / BLOCK].1) = (state, self.revision, self.revision);
        self.dirty_states =
            Some(self.dirty_states.take().map_or(slot..slot + 1, |it| it.start.min(slot)..it.end.max(slot + 1)));
    }

    fn begin_change(&mut self) {
        self.revision += 1;
        self.whole.take();
    }

    /// The slot for one more instance of an owner.
    pub fn acquire(&mut self, owner: u64) -> u32 {
        let slot = self.slot(owner);
        self.users[slot] += 1;
        if self.states[slot] & PLACED == 0 {
            self.write_part(slot, &[Transform::IDENTITY]);
            self.whole.take();
        }
        slot as u32
    }

    pub fn release(&mut self, owner: u64, slot: u32) {
        self.users[slot as usize] -= 1;
        self.free_if_idle(owner, slot as usize);
    }

    fn free_if_idle(&mut self, owner: u64, slot: usize) {
        if self.users[slot] == 0 && self.states[slot] & (PLACED | HIDDEN) == 0 {
            self.slots.remove(&owner);
            self.free.push(Reverse(slot as u32));
        }
    }

    pub fn hide(&mut self, owners: &[u64], is_hidden: bool) {
        self.begin_change();
        for &owner in owners.iter().filter(|owner| **owner != 0) {
            let slot = self.slot(owner);
            self.set_state(slot, self.states[slot] & !HIDDEN | if is_hidden { HIDDEN } else { 0 });
            self.free_if_idle(owner, slot);
        }
    }

    pub fn remove(&mut self, owners: &[u64]) {
        self.begin_change();
        for &owner in owners.iter().filter(|owner| **owner != 0) {
            if let Some(slot) = self.slots.get(&owner).map(|slot| *slot as usize) {
                self.owners[slot] = NOBODY;
                self.set_state(slot, REMOVED);
                self.free_if_idle(owner, slot);
            }
        }
    }

    pub fn clear(&mut self) {
        let known = self.slots.iter().filter(|(_, slot)| self.states[**slot as usize] != 0);
        self.remove(&Vec::from_iter(known.map(|(owner, _)| *owner)));
        self.blocks.iter_mut().for_each(|(summary, _)| *summary = Summary::EMPTY);
        for slot in (0..self.states.len()).filter(|slot| self.states[*slot] == 0).collect::<Vec<_>>() {
            self.write_part(slot, &[Transform::IDENTITY]);
        }
    }

    /// Stores the transforms, and says where they went.
    pub fn place(&mut self, owners: &[u64], transforms: &[Transform], threads: Option<&rayon::ThreadPool>) -> Vec<Run> {
        self.begin_change();
        let (mut runs, mut source) = (Vec::<Run>::new(), 0);
        while let Some(&owner) = owners.get(source) {
            if owner == 0 {
                source += 1;
                continue;
            }
            let slot = self.slot(owner);
            let is_new = self.states[slot] & PLACED == 0;
            if is_new {
                self.owners[slot] = owner;
                self.set_state(slot, self.states[slot] & HIDDEN | PLACED);
            }
            let count = if is_new { 1 } else { common_start(&owners[source..], &self.owners[slot..]) };
            let run = Run { source: source as u32, count: count as u32, slot: slot as u32, is_new: is_new.into() };
            match runs.last_mut() {
                Some(last)
                    if (last.source + last.count, last.slots().end, last.is_new) == (run.source, slot, run.is_new) =>
                {
                    last.count += run.count;
                }
                _ => runs.push(run),
            }
            source += count;
        }
        for run in &runs {
            self.write(run.slot as usize, &transforms[run.source as usize..][..run.count as usize], threads);
        }
        runs
    }

    fn write(&mut self, slot: usize, transforms: &[Transform], threads: Option<&rayon::ThreadPool>) {
        let (head, rest) = transforms.split_at((slot.next_multiple_of(BLOCK) - slot).min(transforms.len()));
        let (first, (whole, tail)) = (slot + head.len(), rest.as_chunks::<BLOCK>());
        self.write_part(slot, head);
        self.write_part(first + whole.len() * BLOCK, tail);
        let (stored, stamps) = (self.transforms[first..].as_chunks_mut().0, self.stamps[first..].as_chunks_mut().0);
        let (blocks, revision) = (&mut self.blocks[first / BLOCK..], self.revision);
        type Parts<'a> =
            (((&'a [Transform; BLOCK], &'a mut [Transform; BLOCK]), &'a mut [u32; BLOCK]), &'a mut (Summary, u32));
        let write = |(((new, stored), stamps), block): Parts<'_>| {
            (*stored, *stamps, *block) = (*new, [revision; BLOCK], (Summary::of(new), revision));
        };
        match threads.filter(|_| whole.len() > 64) {
            Some(pool) => {
                pool.install(|| whole.par_iter().zip(stored).zip(stamps).zip(blocks).with_min_len(16).for_each(write))
            }
            None => whole.iter().zip(stored).zip(stamps).zip(blocks).for_each(write),
        }
    }

    /// Writes within one block.
    fn write_part(&mut self, slot: usize, transforms: &[Transform]) {
        if !transforms.is_empty() {
            self.transforms[slot..][..transforms.len()].copy_from_slice(transforms);
            self.stamps[slot..][..transforms.len()].fill(self.revision);
            let block = &mut self.blocks[slot / BLOCK];
            *block = (block.0.and(Summary::of(transforms)), self.revision);
        }
    }

    pub fn is_any_used(&self, slots: Range<usize>) -> bool {
        self.users[slots].iter().any(|users| *users > 0)
    }

    /// From an owner to the world; none if it is hidden.
    pub fn matrix(&self, slot: u32) -> Option<Affine3A> {
        (self.states[slot as usize] <= PLACED).then(|| self.transforms[slot as usize].matrix())
    }

    /// The blocks of some slots, unless they are too many to look through.
    fn nearby(&self, slots: &Range<usize>) -> Option<&[(Summary, u32)]> {
        Some(&self.blocks[slots.start / BLOCK..slots.end.div_ceil(BLOCK)])
            .filter(|blocks| blocks.len() <= NEARBY_BLOCKS)
    }

    /// Whether any of these slots may have changed after a revision.
    pub fn has_changed(&self, slots: &Range<usize>, revision: u32) -> bool {
        self.nearby(slots).map_or(self.revision > revision, |blocks| {
            blocks.iter().any(|(_, stamp)| *stamp > revision)
                && self.stamps[slots.clone()].iter().any(|stamp| *stamp > revision)
        })
    }

    pub fn summary(&self, slots: &Range<usize>) -> Summary {
        self.nearby(slots).map_or_else(|| self.whole(), join)
    }

    fn whole(&self) -> Summary {
        *self.whole.get_or_init(|| join(&self.blocks))
    }

    /// Whether any owner may turn its instances inside out.
    pub fn has_flips(&self) -> bool {
        self.whole().scales.0 < 0.0
    }
}

fn join(blocks: &[(Summary, u32)]) -> Summary {
    blocks.iter().fold(Summary::EMPTY, |all, (summary, _)| all.and(*summary))
}

/// How many values two lists begin with alike.
fn common_start(one: &[u64], other: &[u64]) -> usize {
    const STRIDE: usize = 64;
    let strides = one.as_chunks::<STRIDE>().0.iter().zip(other.as_chunks::<STRIDE>().0);
    let alike = STRIDE * strides.take_while(|(one, other)| one == other).count();
    alike + one[alike..].iter().zip(&other[alike..]).take_while(|(one, other)| one == other).count()
}
