//! Describing a pipeline that draws.

use wgpu::RenderPipeline;

use crate::gpu::Gpu;

/// What differs between pipelines.
#[derive(Default)]
pub struct Recipe<'a> {
    pub groups: Vec<Option<&'a wgpu::BindGroupLayout>>,
    pub buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    pub vertex: &'a str,
    pub fragment: Option<&'a str>,
    pub switches: Vec<(&'a str, bool)>,
    pub hides_backs: bool,
    pub depth: Option<wgpu::DepthStencilState>,
    pub color: Option<wgpu::ColorTargetState>,
    /// None for one.
    pub samples: Option<u32>,
}

impl Recipe<'_> {
    pub fn compile(self, gpu: &Gpu, module: &wgpu::ShaderModule) -> RenderPipeline {
        gpu.pipelines_compiled.update(|count| count + 1);
        self.build(&gpu.device, module)
    }

    /// The same on any thread, and uncounted.
    pub fn build(self, device: &wgpu::Device, module: &wgpu::ShaderModule) -> RenderPipeline {
        let constants: Vec<_> = self.switches.iter().map(|&(name, on)| (name, f64::from(on))).collect();
        let options = || wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &self.groups, ..Default::default() };
        let targets = Vec::from_iter(self.color.map(Some));
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: self.fragment,
            layout: Some(&device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(self.vertex),
                compilation_options: options(),
                buffers: self.buffers,
            },
            fragment: self.fragment.map(|entry| wgpu::FragmentState {
                module,
                entry_point: Some(entry),
                compilation_options: options(),
                targets: &targets,
            }),
            primitive: wgpu::PrimitiveState {
                cull_mode: self.hides_backs.then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: self.depth,
            multisample: wgpu::MultisampleState { count: self.samples.unwrap_or(1), ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }
}
