//! What frames cost on the device. Readings come back a frame or two later, and nothing waits for them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, OnceLock};

use mortise_sdk::Result;
use wgpu::BufferUsages;
use wgpu::util::DrawIndexedIndirectArgs;

use crate::gpu::Gpu;

const MOST_PASSES: usize = 2048;
/// A start and an end.
const PASS_BYTES: usize = 2 * size_of::<u64>();

#[derive(Default)]
pub struct Meter {
    is_on: bool,
    queries: Option<wgpu::QuerySet>,
    /// The passes of this frame, in the order of their queries.
    pub timed: Vec<String>,
    /// The arguments of its indirect draws, which alone know how many triangles those had.
    tallies: Vec<wgpu::Buffer>,
    draws: usize,
    triangles: u64,
    pending: VecDeque<Reading>,
    /// Milliseconds by pass. One that no longer runs stays, at 0.
    times: BTreeMap<String, f64>,
}

struct Reading {
    timed: Vec<String>,
    draws: usize,
    triangles: u64,
    /// The timestamps, then the tallies.
    buffer: wgpu::Buffer,
    is_mapped: Arc<OnceLock<bool>>,
}

impl Meter {
    /// Where to time a pass that follows `unsubmitted` others.
    pub fn next_queries(&self, unsubmitted: usize) -> Option<(wgpu::QuerySet, u32)> {
        let index = self.timed.len() + unsubmitted;
        self.queries.clone().filter(|_| index < MOST_PASSES).map(|queries| (queries, 2 * index as u32))
    }

    pub fn count(&mut self, draws: usize, triangles: u64) {
        (self.draws, self.triangles) = (self.draws + draws, self.triangles + triangles);
    }

    pub fn tally(&mut self, draws: &wgpu::Buffer) {
        self.tallies.extend(self.is_on.then(|| draws.clone()));
    }

    /// Turns it on or off for this frame, and gives the figures of the latest one that has come back.
    pub fn begin(&mut self, gpu: &Gpu, is_on: bool) -> Vec<(String, f64)> {
        if is_on != self.is_on {
            let descriptor =
                wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 * MOST_PASSES as u32 };
            let can_time = is_on && gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
            let (queries, times) =
                (can_time.then(|| gpu.device.create_query_set(&descriptor)), std::mem::take(&mut self.times));
            *self = Self { is_on, queries, times, ..Self::default() };
        }
        if !self.pending.is_empty() {
            // A lost device is noticed elsewhere.
            _ = gpu.device.poll(wgpu::PollType::Poll);
        }
        let latest = std::iter::from_fn(|| self.pending.pop_front_if(|it| it.is_mapped.get().is_some())).last();
        latest.and_then(|reading| self.figures(gpu, &reading)).unwrap_or_default()
    }

    fn figures(&mut self, gpu: &Gpu, reading: &Reading) -> Option<Vec<(String, f64)>> {
        let bytes = reading.buffer.get_mapped_range(..).ok()?;
        let (stamps, tallies) = bytes.split_at(reading.timed.len() * PASS_BYTES);
        self.times.values_mut().for_each(|time| *time = 0.0);
        for (name, stamps) in reading.timed.iter().zip(stamps.chunks_exact(PASS_BYTES)) {
            let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(stamps);
            let nanoseconds = end.saturating_sub(start) as f64 * f64::from(gpu.queue.get_timestamp_period());
            *self.times.entry(format!("GPU ms: {name}")).or_default() += nanoseconds / 1e6;
        }
        let draws = tallies.chunks_exact(size_of::<DrawIndexedIndirectArgs>()).map(bytemuck::pod_read_unaligned);
        let triangles =
            |draw: DrawIndexedIndirectArgs| u64::from(draw.index_count / 3) * u64::from(draw.instance_count);
        let totals = [
            ("draws", Some(reading.draws as f64)),
            ("triangles", Some((reading.triangles + draws.map(triangles).sum::<u64>()) as f64)),
            ("GPU ms", self.queries.as_ref().map(|_| self.times.values().sum())),
            ("GPU MiB", gpu.bytes().map(|bytes| bytes as f64 / f64::from(1 << 20))),
        ];
        let totals = totals.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        Some(totals.chain(self.times.clone()).collect())
    }
}

/// Sends for the readings of the frame that has just been submitted.
pub fn end_frame(gpu: &Gpu) -> Result<()> {
    let mut meter = gpu.meter.borrow_mut();
    let (timed, tallies) = (std::mem::take(&mut meter.timed), std::mem::take(&mut meter.tallies));
    let (draws, triangles) = (std::mem::take(&mut meter.draws), std::mem::take(&mut meter.triangles));
    let mut offset = (timed.len() * PASS_BYTES) as u64;
    let size = offset + tallies.iter().map(wgpu::Buffer::size).sum::<u64>();
    if size == 0 {
        return Ok(());
    }
    let (buffer, mut recorder) = (gpu.buffer("readings", size as usize, BufferUsages::MAP_READ), gpu.record());
    if let Some(queries) = meter.queries.as_ref().filter(|_| offset > 0) {
        let resolved = gpu.buffer("timestamps", offset as usize, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
        recorder.encoder.resolve_query_set(queries, 0..2 * timed.len() as u32, &resolved, 0);
        recorder.encoder.copy_buffer_to_buffer(&resolved, 0, &buffer, 0, offset);
    }
    for tally in &tallies {
        recorder.encoder.copy_buffer_to_buffer(tally, 0, &buffer, offset, tally.size());
        offset += tally.size();
    }
    let is_mapped = Arc::<OnceLock<bool>>::default();
    let told = Arc::clone(&is_mapped);
    recorder
        .encoder
        .map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., move |outcome| _ = told.set(outcome.is_ok()));
    meter.pending.push_back(Reading { timed, draws, triangles, buffer, is_mapped });
    drop(meter);
    recorder.submit()
}
