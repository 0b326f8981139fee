//! Commands on their way to the device, in passes that are timed while the profiler records.

use mortise_sdk::Result;
use wgpu::{BindingResource, LoadOp, Operations, StoreOp};

use crate::gpu::Gpu;

/// Only one may be in use at a time.
pub struct Recorder<'a> {
    pub gpu: &'a Gpu,
    pub encoder: wgpu::CommandEncoder,
    /// The names of the timed passes. The meter hears of them only if they are submitted.
    timed: Vec<String>,
}

impl Gpu {
    pub fn record(&self) -> Recorder<'_> {
        let encoder = self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
        Recorder { gpu: self, encoder, timed: Vec::new() }
    }

    /// Submits the commands that wait.
    pub fn flush(&self) -> Result<()> {
        let waiting = self.waiting.take();
        if !waiting.is_empty() {
            self.queue.submit(waiting);
        }
        self.check()
    }
}

impl Recorder<'_> {
    /// The set of queries, and where a pass's start and end go in it.
    fn time(&mut self, name: &str) -> Option<(wgpu::QuerySet, u32, u32)> {
        let (queries, start) = self.gpu.meter.borrow().next_queries(self.timed.len())?;
        self.timed.push(name.to_owned());
        Some((queries, start, start + 1))
    }

    pub fn compute(&mut self, name: &str) -> wgpu::ComputePass<'_> {
        let timing = self.time(name);
        let timestamp_writes = timing.as_ref().map(|(query_set, start, end)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(*start),
            end_of_pass_write_index: Some(*end),
        });
        self.encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some(name), timestamp_writes })
    }

    /// Runs one of the renderer's own kernels, whose bindings are numbered from 0.
    pub fn dispatch(
        &mut self,
        name: &str,
        kernel: &wgpu::ComputePipeline,
        resources: &[BindingResource<'_>],
        groups: [u32; 3],
    ) {
        let group = self.gpu.bind(&kernel.get_bind_group_layout(0), resources);
        let mut pass = self.compute(name);
        pass.set_pipeline(kernel);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(groups[0], groups[1], groups[2]);
    }

    /// Begins a pass that draws on at most one colour target and one depth target.
    pub fn render(
        &mut self,
        name: &str,
        color: Option<wgpu::RenderPassColorAttachment<'_>>,
        depth: Option<(&wgpu::TextureView, Operations<f32>)>,
    ) -> wgpu::RenderPass<'_> {
        let (colors, timing) = ([color], self.time(name));
        self.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(name),
            color_attachments: if colors[0].is_some() { &colors } else { &[] },
            depth_stencil_attachment: depth.map(|(view, operations)| wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops: Some(operations),
                stencil_ops: None,
            }),
            timestamp_writes: timing.as_ref().map(|(query_set, start, end)| wgpu::RenderPassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(*start),
                end_of_pass_write_index: Some(*end),
            }),
            ..Default::default()
        })
    }

    pub fn submit(self) -> Result<()> {
        let gpu = self.gpu;
        self.submit_with_next()?;
        gpu.flush()
    }

    /// Saves a submission, each of which is a call into the system. Writes to the queue meanwhile come before it.
    pub fn submit_with_next(self) -> Result<()> {
        let commands = self.encoder.finish();
        self.gpu.check()?;
        self.gpu.waiting.borrow_mut().push(commands);
        self.gpu.meter.borrow_mut().timed.extend(self.timed);
        Ok(())
    }

    /// Has the device check the commands, and drops them.
    pub fn rehearse(self) -> Result<()> {
        drop(self.encoder.finish());
        self.gpu.check()
    }
}

/// Workgroups for a kernel of 256 threads.
pub fn in_a_row(threads: usize) -> [u32; 3] {
    [threads.div_ceil(256) as u32, 1, 1]
}

/// Workgroups for a kernel of 8 x 8 threads, one for each pixel.
pub fn over(target: &wgpu::TextureView) -> [u32; 3] {
    let texture = target.texture();
    [texture.width().div_ceil(8), texture.height().div_ceil(8), texture.depth_or_array_layers()]
}

/// A colour target that starts as zeros.
pub fn cleared(view: &wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Operations::default() }
}

/// A colour target that is drawn over.
pub fn kept(view: &wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment { ops: Operations { load: LoadOp::Load, store: StoreOp::Store }, ..cleared(view) }
}
