//! Getting instances ready for a pass. The device culls whole batches of them and counts its own draws. Those
//! that must come in an order are listed here instead.

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use mortise_sdk::Result;
use mortise_sdk::glam::{Mat4, Vec3, Vec4};
use wgpu::BufferUsages;
use wgpu::util::DrawIndexedIndirectArgs;

use crate::camera::{Frustum, Vantage};
use crate::gpu::{Gpu, Growing};
use crate::pipelines::{MeshKey, Pipelines, Purpose};
use crate::recorder::{Recorder, in_a_row};
use crate::store::Scene;
use crate::store::batch::Batch;
use crate::store::mesh::MOST_LEVELS;
use crate::store::shelf::Stored;

/// `Job` in cull.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Job {
    center: Vec3,
    first_thread: u32,
    half: Vec3,
    count: u32,
    source: u32,
    destination: u32,
    first_draw: u32,
    levels: u32,
    distances: [f32; MOST_LEVELS],
}

/// `Work` there, up to its jobs.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Work {
    planes: [Vec4; 5],
    eye: Vec3,
    job_count: u32,
    pace: [u32; 2],
    zoom: f32,
    farthest: f32,
}

/// What a pass needs besides its own targets.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub gpu: &'a Gpu,
    pub pipelines: &'a Pipelines,
    pub scene: &'a Scene,
}

/// Where instances wait for the pass that draws them. Each pass uses the room of the one before.
pub struct Culler {
    culled: Growing,
    listed: Growing,
}

/// Batches, each with the offset of its draws.
pub struct Culled<'a> {
    batches: Vec<(&'a Batch, u64)>,
    /// The draws, and the instances. None if there are no batches.
    buffers: Option<(wgpu::Buffer, wgpu::Buffer)>,
}

/// Runs of instances, each of one batch and one handedness.
pub struct Listed<'a> {
    runs: Vec<(&'a Batch, bool, std::ops::Range<u32>)>,
    instances: wgpu::Buffer,
}

impl Culler {
    pub fn new(gpu: &Gpu) -> Self {
        Self { culled: Growing::new(gpu), listed: Growing::new(gpu) }
    }

    pub fn cull<'a>(
        &mut self,
        recorder: &mut Recorder<'_>,
        setting: Setting<'a>,
        frustum: &Frustum,
        Vantage { position: eye, zoom, farthest }: Vantage,
        wanted: Vec<&'a Batch>,
    ) -> Result<Culled<'a>> {
        let (mut jobs, mut draws, mut batches, mut threads, mut room) =
            (Vec::new(), Vec::new(), Vec::new(), 0, 0_usize);
        for batch in wanted {
            let (levels, bounds, count) =
                (batch.mesh.shape.levels.borrow(), batch.mesh.bounds.get(), batch.instances().len());
            batches.push((batch, size_of_val(&draws[..]) as u64));
            jobs.push(Job {
                center: bounds.center(),
                first_thread: threads as u32,
                half: bounds.size() / 2.0,
                count: count as u32,
                source: batch.room.start,
                destination: room as u32,
                first_draw: draws.len() as u32,
                levels: levels.len() as u32,
                distances: std::array::from_fn(|index| levels.get(index).map_or(0.0, |level| level.distance)),
            });
            for mirrored in 0..2 {
                draws.extend(levels.iter().enumerate().map(|(index, level)| DrawIndexedIndirectArgs {
                    index_count: level.indices.len() as u32,
                    first_index: level.indices.start,
                    first_instance: (room + (index + mirrored) * count) as u32,
                    ..Default::default()
                }));
            }
            (threads, room) = (threads + count, room + count * levels.len());
        }
        if jobs.is_empty() {
            return Ok(Culled { batches, buffers: None });
        }
        let gpu = setting.gpu;
        gpu.check_count("instances in sight, at each of their levels,", room, size_of::<Stored>())?;
        self.culled.reserve(gpu, room * size_of::<Stored>());
        let work = Work { planes: frustum.0, eye, job_count: jobs.len() as u32, pace: setting.pace(), zoom, farthest };
        let work = gpu.filled_buffer("jobs", &[bytes_of(&work), cast_slice(&jobs)].concat(), BufferUsages::STORAGE);
        let draws = gpu.filled_buffer(
            "draws",
            cast_slice(&draws),
            BufferUsages::STORAGE | BufferUsages::INDIRECT | BufferUsages::COPY_SRC,
        );
        setting.dispatch(recorder, &setting.pipelines.kernels.culling, &[&self.culled.buffer, &work, &draws], threads);
        gpu.meter.borrow_mut().tally(&draws);
        Ok(Culled { batches, buffers: Some((draws, self.culled.buffer.clone())) })
    }

    /// Each is a batch, and the index of one of its instances.
    pub fn list<'a>(
        &mut self,
        recorder: &mut Recorder<'_>,
        setting: Setting<'a>,
        wanted: impl Iterator<Item = (&'a Batch, u32)>,
    ) -> Listed<'a> {
        let (mut list, mut runs) = (setting.pace().to_vec(), Vec::<(&Batch, bool, std::ops::Range<u32>)>::new());
        for (at, (batch, index)) in (0..).zip(wanted) {
            list.push(batch.room.start + index);
            let matrix = batch.matrix_of(&setting.scene.places, index as usize);
            let is_mirrored = matrix.is_some_and(|matrix| matrix.matrix3.determinant() < 0.0);
            match runs.last_mut() {
                Some((last, was_mirrored, run)) if std::ptr::eq(*last, batch) && *was_mirrored == is_mirrored => {
                    run.end += 1
                }
                _ => runs.push((batch, is_mirrored, at..at + 1)),
            }
        }
        if let Some((.., last)) = runs.last() {
            self.listed.reserve(setting.gpu, last.end as usize * size_of::<Stored>());
            let list = setting.gpu.filled_buffer("list", cast_slice(&list), BufferUsages::STORAGE);
            setting.dispatch(
                recorder,
                &setting.pipelines.kernels.gathering,
                &[&self.listed.buffer, &list],
                last.end as usize,
            );
        }
        Listed { runs, instances: self.listed.buffer.clone() }
    }
}

impl<'a> Setting<'a> {
    fn pace(self) -> [u32; 2] {
        [self.scene.pace.tick as u32, self.scene.pace.fraction.to_bits()]
    }

    /// Runs a kernel that has the bindings of instance.wgsl, and then `own`.
    fn dispatch(
        self,
        recorder: &mut Recorder<'_>,
        kernel: &wgpu::ComputePipeline,
        own: &[&wgpu::Buffer],
        threads: usize,
    ) {
        let shared =
            [&self.scene.shelf.storage.buffer, &self.scene.mover.places.buffer, &self.scene.mover.states.buffer];
        let bound = Vec::from_iter(shared.iter().chain(own).map(|buffer| buffer.as_entire_binding()));
        recorder.dispatch("culling", kernel, &bound, in_a_row(threads));
    }

    /// The batches that may have an instance in sight.
    pub fn in_sight(self, frustum: &Frustum) -> impl Iterator<Item = &'a Batch> {
        let batches = self.scene.batches().map(|(_, batch)| batch);
        batches.filter(move |batch| batch.loose_bounds(self.scene.pace).is_some_and(|bounds| frustum.may_show(bounds)))
    }

    /// Sets the groups that all meshes of a pass share.
    pub fn begin(self, pass: &mut wgpu::RenderPass<'_>, frame: &wgpu::BindGroup, clip_from_world: Mat4) {
        let matrix = self.gpu.filled_buffer("projection", bytes_of(&clip_from_world), BufferUsages::UNIFORM);
        pass.set_bind_group(0, frame, &[]);
        pass.set_bind_group(2, &self.gpu.bind(&self.pipelines.layouts.projection, &[matrix.as_entire_binding()]), &[]);
    }

    fn bind_instances(self, pass: &mut wgpu::RenderPass<'_>, instances: &wgpu::Buffer) {
        pass.set_bind_group(
            3,
            &self.gpu.bind(&self.pipelines.layouts.instances, &[instances.as_entire_binding()]),
            &[],
        );
    }

    fn bind(self, pass: &mut wgpu::RenderPass<'_>, purpose: Purpose, batch: &Batch, is_mirrored: bool) {
        let material = batch.material.borrow();
        pass.set_pipeline(
            &self.pipelines.mesh(self.gpu, &MeshKey::new(purpose, &material, batch.mesh.shape.is_closed)),
        );
        pass.set_bind_group(1, material.group.as_ref(), &[]);
        let positions_only = purpose == Purpose::Shadow && material.surface.is_none() && !material.variant().masked;
        batch.mesh.bind(self.gpu, pass, is_mirrored, positions_only);
    }
}

impl Culled<'_> {
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, setting: Setting<'_>, purpose: Purpose) {
        let Some((draws, instances)) = &self.buffers else { return };
        setting.bind_instances(pass, instances);
        for &(batch, offset) in &self.batches {
            let levels = batch.mesh.shape.levels.borrow().len();
            for mirrored in 0..1 + usize::from(batch.may_be_mirrored(&setting.scene.places)) {
                setting.bind(pass, purpose, batch, mirrored == 1);
                let offset = offset + (mirrored * levels * size_of::<DrawIndexedIndirectArgs>()) as u64;
                pass.multi_draw_indexed_indirect(draws, offset, levels as u32);
                setting.gpu.meter.borrow_mut().count(1, 0);
            }
        }
    }
}

impl Listed<'_> {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// At the finest level.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>, setting: Setting<'_>, purpose: Purpose) {
        setting.bind_instances(pass, &self.instances);
        for (batch, is_mirrored, run) in &self.runs {
            setting.bind(pass, purpose, batch, *is_mirrored);
            let indices = batch.mesh.shape.levels.borrow()[0].indices.clone();
            setting.gpu.meter.borrow_mut().count(1, (indices.len() / 3 * run.len()) as u64);
            pass.draw_indexed(indices, 0, run.clone());
        }
    }
}

/// The batches' instances that are in sight: by layer, and within one the farthest first.
pub fn back_to_front<'a>(
    scene: &Scene,
    batches: &[&'a Batch],
    frustum: &Frustum,
    remoteness: impl Fn(Vec3) -> f32,
) -> impl Iterator<Item = (&'a Batch, u32)> {
    let mut sorted = Vec::new();
    for &batch in batches {
        for (index, instance) in batch.instances().iter().enumerate() {
            if let Some(bounds) = batch.bounds_of(&scene.places, index).filter(|bounds| frustum.may_show(*bounds)) {
                sorted.push((instance.layer, remoteness(bounds.center()), batch, index as u32));
            }
        }
    }
    sorted.sort_by(|one, other| one.0.cmp(&other.0).then(other.1.total_cmp(&one.1)));
    sorted.into_iter().map(|(.., batch, index)| (batch, index))
}
