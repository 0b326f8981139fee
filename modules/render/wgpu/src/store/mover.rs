//! The device's copy of the owners' places. Transforms go there as they came, and a kernel files them.

use std::num::NonZeroU64;

use mortise_drawing::Pace;
use mortise_sdk::columns::Transform;
use mortise_sdk::{Error, Result};
use rayon::prelude::*;
use wgpu::util::StagingBelt;

use super::places::{PLACE_BYTES, Places, Run};
use crate::gpu::{Gpu, Growing};
use crate::kernels::Kernels;
use crate::recorder::in_a_row;

/// Fewer transforms than this are copied sooner than threads wake.
pub const WORTH_THREADS: usize = 32_768;
const PIECE_BYTES: usize = 1 << 18;

/// The transforms of one call, in memory that the device can read.
struct Staged {
    buffer: wgpu::Buffer,
    offset: u64,
    count: usize,
    runs: Vec<Run>,
}

pub struct Mover {
    pub places: Growing,
    pub states: Growing,
    incoming: Growing,
    belt: StagingBelt,
    staged: Vec<Staged>,
}

impl Mover {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            places: Growing::new(gpu),
            states: Growing::new(gpu),
            incoming: Growing::new(gpu),
            belt: StagingBelt::new(gpu.device.clone(), PIECE_BYTES as u64),
            staged: Vec::new(),
        }
    }

    /// Copies transforms towards the device while `file` finds their slots, so that the threads wake only once.
    pub fn stage(
        &mut self,
        transforms: &[Transform],
        threads: Option<&rayon::ThreadPool>,
        file: impl FnOnce() -> Vec<Run> + Send,
    ) -> Result<&[Run]> {
        let bytes: &[u8] = bytemuck::cast_slice(transforms);
        let Some(size) = NonZeroU64::new(bytes.len() as u64) else { return Ok(&[]) };
        let slice = self.belt.allocate(size, NonZeroU64::MIN);
        let mut mapped = slice.get_mapped_range_mut().map_err(Error::failed)?;
        let mut rest = mapped.slice(..);
        let pieces =
            Vec::from_iter(bytes.chunks(PIECE_BYTES).filter_map(|from| Some((from, rest.split_off(..from.len())?))));
        let (runs, ()) = match threads {
            Some(pool) => {
                pool.join(file, || pieces.into_par_iter().for_each(|(from, mut to)| to.copy_from_slice(from)))
            }
            None => (file(), pieces.into_iter().for_each(|(from, mut to)| to.copy_from_slice(from))),
        };
        let staged = Staged { buffer: slice.buffer().clone(), offset: slice.offset(), count: transforms.len(), runs };
        Ok(&self.staged.push_mut(staged).runs)
    }

    pub fn upload(&mut self, gpu: &Gpu, kernels: &Kernels, places: &mut Places, pace: Pace) -> Result<()> {
        if let Some(dirty) = places.dirty_states.take() {
            self.places.extend(gpu, places.states.len() * PLACE_BYTES)?;
            self.states.extend(gpu, size_of_val(&places.states[..]))?;
            let offset = (dirty.start * size_of::<u32>()) as u64;
            gpu.queue.write_buffer(&self.states.buffer, offset, bytemuck::cast_slice(&places.states[dirty]));
        }
        if self.staged.is_empty() {
            return Ok(());
        }
        let mut recorder = gpu.record();
        for Staged { buffer, offset, count, runs } in self.staged.drain(..).filter(|staged| !staged.runs.is_empty()) {
            let size = count * size_of::<Transform>();
            self.incoming.reserve(gpu, size);
            recorder.encoder.copy_buffer_to_buffer(&buffer, offset, &self.incoming.buffer, 0, size as u64);
            let header = [pace.tick as u32, pace.ticks, runs.len() as u32, 0];
            let moves = [bytemuck::cast_slice::<_, u8>(&header), bytemuck::cast_slice(&runs)].concat();
            let moves = gpu.filled_buffer("moves", &moves, wgpu::BufferUsages::STORAGE);
            let bound = [&moves, &self.incoming.buffer, &self.places.buffer].map(wgpu::Buffer::as_entire_binding);
            recorder.dispatch("moving", &kernels.moving, &bound, in_a_row(count));
        }
        self.belt.finish_and_recall_on_submit(&recorder.encoder);
        self.belt.discard_free_chunks();
        recorder.submit_with_next()
    }
}
