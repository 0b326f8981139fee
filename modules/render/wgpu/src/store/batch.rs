//! Instances that share a mesh and a material. They stay on the device, and only the ranges that
//! were written go there again.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use mortise_sdk::api::math::Bounds;
use mortise_sdk::glam::{Affine3A, Vec3};
use mortise_sdk::render::Instance;
use mortise_sdk::{Error, Result};

use super::extent::Extent;
use super::material::Material;
use super::mesh::{Mesh, transformed};
use super::places::Places;
use super::rays::Index;
use super::shelf::{Shelf, Stored};
use crate::gpu::Gpu;

/// Written ranges closer than this many instances are uploaded as one, which is cheaper than two copies.
const MERGE_GAP: usize = 16;

pub struct Batch {
    pub mesh: Rc<Mesh>,
    pub material: Rc<RefCell<Material>>,
    /// The view that alone shows it; 0 for the scene.
    pub apart: u64,
    instances: Vec<Instance>,
    /// Of each instance's owner.
    pub(super) slots: Vec<u32>,
    /// Its part of the shelf.
    pub room: Range<u32>,
    /// Written since the last upload, in no order.
    dirty: Vec<Range<usize>>,
    /// How many instances have a matrix that turns triangles inside out.
    mirrored: usize,
    pub(super) extent: Extent,
    /// None until a ray needs it, and after much has changed.
    pub(super) index: Option<Index>,
}

impl Batch {
    pub fn new(mesh: Rc<Mesh>, material: Rc<RefCell<Material>>) -> Self {
        let (instances, slots, dirty, extent) = Default::default();
        Self { mesh, material, apart: 0, instances, slots, room: 0..0, dirty, mirrored: 0, extent, index: None }
    }

    pub fn instances(&self) -> &[Instance] {
        &self.instances
    }

    /// Whether any instance may be inside out.
    pub fn may_be_mirrored(&self, places: &Places) -> bool {
        self.mirrored > 0 || places.has_flips()
    }

    /// From the mesh to the world for one instance; none if its owner is hidden.
    pub fn matrix_of(&self, places: &Places, index: usize) -> Option<Affine3A> {
        Some(places.matrix(*self.slots.get(index)?)? * self.instances[index].matrix())
    }

    /// The box around one instance; none if it is hidden.
    pub fn bounds_of(&self, places: &Places, index: usize) -> Option<Bounds> {
        let bounds = transformed(self.mesh.bounds.get(), self.matrix_of(places, index)?);
        (bounds.min != bounds.max && bounds.size().is_finite()).then_some(bounds)
    }

    /// Returns whether any place has another owner than before.
    pub fn write(
        &mut self,
        gpu: &Gpu,
        places: &mut Places,
        shelf: &mut Shelf,
        first: usize,
        instances: &[Instance],
    ) -> Result<bool> {
        let (length, end) = (self.instances.len(), first + instances.len());
        if first > length {
            return Err(Error::invalid(format!("instance {first} would leave a gap in a batch of {length}"))
                .with_hint("write the instances before it first"));
        }
        if let Some(at) = instances.iter().position(|instance| !instance.is_finite()) {
            return Err(Error::invalid(format!("instance {} holds a NaN or an infinity", first + at)));
        }
        if end > self.room.len() {
            let room = shelf.take(gpu, end + end / 8 + length / 2).or_else(|_| shelf.take(gpu, end))?;
            shelf.give_back(std::mem::replace(&mut self.room, room));
            self.dirty.push(0..length);
        }
        let (replacing, added) = instances.split_at(end.min(length) - first);
        let mut owners_changed = !added.is_empty();
        for ((old, slot), new) in self.instances[first..].iter_mut().zip(&mut self.slots[first..]).zip(replacing) {
            self.mirrored = self.mirrored + usize::from(is_mirrored(new)) - usize::from(is_mirrored(old));
            if old.owner != new.owner {
                let left = std::mem::replace(slot, places.acquire(new.owner));
                places.release(old.owner, left);
                owners_changed = true;
            }
            *old = *new;
        }
        self.mirrored += added.iter().filter(|instance| is_mirrored(instance)).count();
        self.slots.extend(added.iter().map(|instance| places.acquire(instance.owner)));
        self.instances.extend_from_slice(added);
        self.dirty.push(first..end);
        self.extent.touch(first..end, self.instances.len());
        self.index.take_if(|index| index.stale.len() + instances.len() > 16 + length / 8);
        self.index.iter_mut().for_each(|index| index.stale.extend(first as u32..end as u32));
        // A run that never draws must not gather ranges without end.
        if self.dirty.len() > self.instances.len() {
            self.merge_dirty();
        }
        Ok(owners_changed)
    }

    pub fn truncate(&mut self, places: &mut Places, count: usize) {
        let count = count.min(self.instances.len());
        for (dropped, slot) in self.instances.drain(count..).zip(self.slots.drain(count..)) {
            self.mirrored -= usize::from(is_mirrored(&dropped));
            places.release(dropped.owner, slot);
        }
        self.extent.touch(count.saturating_sub(1)..count, count);
    }

    fn merge_dirty(&mut self) {
        self.dirty.iter_mut().for_each(|range| range.end = range.end.min(self.instances.len()));
        self.dirty.retain(|range| !range.is_empty());
        self.dirty.sort_unstable_by_key(|range| range.start);
        self.dirty.dedup_by(|next, kept| {
            let joins = next.start <= kept.end + MERGE_GAP;
            if joins {
                kept.end = kept.end.max(next.end);
            }
            joins
        });
    }

    /// Sends what was written to the device, and returns how many instances that was.
    pub fn upload(&mut self, gpu: &Gpu, shelf: &Shelf) -> usize {
        self.merge_dirty();
        let upload = |range: Range<usize>| {
            let offset = (self.room.start as usize + range.start) * size_of::<Stored>();
            let stored = Vec::from_iter(range.map(|index| Stored::new(&self.instances[index], self.slots[index])));
            gpu.queue.write_buffer(&shelf.storage.buffer, offset as u64, bytemuck::cast_slice(&stored));
            stored.len()
        };
        self.dirty.drain(..).map(upload).sum()
    }
}

fn is_mirrored(instance: &Instance) -> bool {
    let [x, y, z] = instance.rows.map(|row| Vec3::from_slice(&row));
    x.cross(y).dot(z) < 0.0
}
