//! Instances that share a mesh and a material. They stay on the device, and only the ranges that
//! were written go there again.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use mortise_sdk::api::math::Bounds;
use mortise_sdk::glam::{Vec3, Vec4};
use mortise_sdk::render::Instance;
use mortise_sdk::{Error, Result};

use crate::gpu::Gpu;
use crate::material::Material;
use crate::mesh::Mesh;
use crate::rays::Index;

const STRIDE: usize = size_of::<Instance>();
/// Written ranges closer than this many instances are uploaded as one, which is cheaper than two copies.
const MERGE_GAP: usize = 16;

pub struct Batch {
    pub mesh: Rc<Mesh>,
    pub material: Rc<RefCell<Material>>,
    instances: Vec<Instance>,
    buffer: Option<wgpu::Buffer>,
    /// Written since the last upload, in no order.
    dirty: Vec<Range<usize>>,
    /// How many instances have a matrix that turns triangles inside out.
    mirrored: usize,
    /// Holds all uploaded instances, and perhaps places where some used to be.
    bounds: Option<Bounds>,
    /// Instances changed since `bounds` was exact.
    churn: usize,
    /// Draw calls and triangles, in all passes, since they were last taken.
    pub drawn: Cell<(usize, usize)>,
    /// Metres from the camera that it is being drawn for.
    pub distance: f32,
    /// None until a ray needs it, and after much has changed.
    pub index: Option<Index>,
}

impl Batch {
    pub fn new(mesh: Rc<Mesh>, material: Rc<RefCell<Material>>) -> Self {
        Self {
            mesh,
            material,
            instances: Vec::new(),
            buffer: None,
            dirty: Vec::new(),
            mirrored: 0,
            bounds: None,
            churn: 0,
            drawn: Cell::default(),
            distance: 0.0,
            index: None,
        }
    }

    pub fn instances(&self) -> &[Instance] {
        &self.instances
    }

    /// Whether any instance has this handedness.
    pub fn has(&self, mirrored: bool) -> bool {
        if mirrored { self.mirrored > 0 } else { self.mirrored < self.instances.len() }
    }

    /// A box that holds all instances as of the last upload.
    pub fn loose_bounds(&self) -> Option<Bounds> {
        self.bounds
    }

    /// The box around one instance; none if it is hidden.
    pub fn bounds_of(&self, instance: &Instance) -> Option<Bounds> {
        let (center, half) = (self.mesh.bounds.center().extend(1.0), self.mesh.bounds.size() / 2.0);
        let rows = instance.rows.map(Vec4::from_array);
        let middle = Vec3::from(rows.map(|row| row.dot(center)));
        let reach = Vec3::from(rows.map(|row| row.truncate().abs().dot(half)));
        let bounds = Bounds { min: middle - reach, max: middle + reach };
        (reach != Vec3::ZERO && bounds.size().is_finite()).then_some(bounds)
    }

    /// Returns whether any place has another owner than before.
    pub fn write(&mut self, gpu: &Gpu, first: usize, instances: &[Instance]) -> Result<bool> {
        let (length, end) = (self.instances.len(), first + instances.len());
        if first > length {
            return Err(Error::invalid(format!("instance {first} would leave a gap in a batch of {length}"))
                .with_hint("write the instances before it first"));
        }
        if end > length && end > gpu.buffer_limit() / STRIDE {
            return Err(Error::limit(format!("a batch of {end} instances is too large for the device"))
                .with_hint("split it into several"));
        }
        if let Some(at) = instances.iter().position(|instance| !instance.is_finite()) {
            return Err(Error::invalid(format!("instance {} holds a NaN or an infinity", first + at)));
        }
        let (replacing, added) = instances.split_at(end.min(length) - first);
        let mut owners_changed = !added.is_empty();
        for (old, new) in self.instances[first..].iter_mut().zip(replacing) {
            self.mirrored = self.mirrored + usize::from(is_mirrored(new)) - usize::from(is_mirrored(old));
            owners_changed |= old.owner != new.owner;
            *old = *new;
        }
        self.mirrored += added.iter().filter(|instance| is_mirrored(instance)).count();
        self.instances.extend_from_slice(added);
        self.dirty.push(first..end);
        self.index.take_if(|index| index.stale.len() + instances.len() > 16 + length / 8);
        self.index.iter_mut().for_each(|index| index.stale.extend(first as u32..end as u32));
        // A run that never draws must not gather ranges without end.
        if self.dirty.len() > self.instances.len() {
            self.merge_dirty();
        }
        Ok(owners_changed)
    }

    pub fn truncate(&mut self, count: usize) {
        for dropped in self.instances.drain(count.min(self.instances.len())..) {
            self.mirrored -= usize::from(is_mirrored(&dropped));
            self.churn += 1;
        }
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
    pub fn upload(&mut self, gpu: &Gpu) -> usize {
        let length = self.instances.len();
        if self.buffer.as_ref().map_or(0, |buffer| buffer.size() as usize) < length * STRIDE {
            let capacity = length.next_power_of_two().min(gpu.buffer_limit() / STRIDE);
            self.buffer = Some(gpu.buffer("instances", capacity * STRIDE, wgpu::BufferUsages::VERTEX));
            self.dirty.push(0..length);
        }
        self.merge_dirty();
        let Some(buffer) = &self.buffer else { return 0 };
        for range in &self.dirty {
            let bytes = bytemuck::cast_slice(&self.instances[range.clone()]);
            gpu.queue.write_buffer(buffer, (range.start * STRIDE) as u64, bytes);
        }
        let uploaded = self.dirty.iter().map(Range::len).sum();

        // The box only grows until enough has changed to pay for measuring everything again.
        self.churn += uploaded;
        if 4 * self.churn >= length {
            (self.bounds, self.churn) = (None, 0);
            self.dirty.clear();
            self.dirty.push(0..length);
        }
        let written = self.dirty.iter().flat_map(|range| &self.instances[range.clone()]);
        self.bounds = written.filter_map(|instance| self.bounds_of(instance)).chain(self.bounds).reduce(Bounds::union);
        self.dirty.clear();
        uploaded
    }

    /// Draws some of the uploaded instances with the pipeline that is set.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, instances: Range<u32>) {
        let Some(buffer) = &self.buffer else { return };
        pass.set_bind_group(1, self.material.borrow().group.as_ref(), &[]);
        pass.set_vertex_buffer(0, self.mesh.vertices.slice(..));
        pass.set_vertex_buffer(1, buffer.slice(..));
        let levels = self.mesh.levels.borrow();
        let level = levels.iter().rfind(|level| self.distance > level.distance).unwrap_or(&levels[0]);
        pass.set_index_buffer(level.indices.slice(..), wgpu::IndexFormat::Uint32);
        let (draws, triangles) = self.drawn.get();
        self.drawn.set((draws + 1, triangles + instances.len() * (level.index_count / 3) as usize));
        pass.draw_indexed(0..level.index_count, 0, instances);
    }
}

pub fn is_mirrored(instance: &Instance) -> bool {
    let [x, y, z] = instance.rows.map(|row| Vec3::from_slice(&row));
    x.cross(y).dot(z) < 0.0
}
