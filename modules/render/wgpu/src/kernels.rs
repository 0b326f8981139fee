//! The renderer's own compute shaders.

use wgpu::ComputePipeline;

use crate::gpu::Gpu;

macro_rules! joined {
    ($($name:literal),*) => { concat!($(include_str!(concat!("shaders/", $name, ".wgsl"))),*) };
}
pub(crate) use joined;

pub struct Kernels {
    pub moving: ComputePipeline,
    pub posing: ComputePipeline,
    pub culling: ComputePipeline,
    pub gathering: ComputePipeline,
    pub clusters: ComputePipeline,
    pub sky_light: ComputePipeline,
    pub depth: ComputePipeline,
    /// The estimate, and its blur.
    pub occlusion: [ComputePipeline; 2],
    /// Picking out what is bright, shrinking it, and summing the sizes.
    pub bloom: [ComputePipeline; 3],
    pub tone: ComputePipeline,
}

impl Kernels {
    pub fn new(gpu: &Gpu, samples: u32) -> Self {
        let main = |label, text: &str| compile(gpu, &gpu.shader(label, text), "main", None);
        let depth_type = if samples > 1 { "texture_depth_multisampled_2d" } else { "texture_depth_2d" };
        let (occlusion, bloom) =
            (gpu.shader("occlusion", joined!("view", "occlusion")), gpu.shader("bloom", joined!("bloom")));
        Self {
            moving: main("move", joined!("place", "move")),
            posing: main("pose", joined!("pose")),
            culling: main("cull", joined!("place", "instance", "cull")),
            gathering: main("gather", joined!("place", "instance", "gather")),
            clusters: main("clusters", joined!("view", "clusters")),
            sky_light: main("sky light", joined!("panorama", "sky_light")),
            depth: main("depth", &joined!("view", "depth").replace("DepthTexture", depth_type)),
            occlusion: ["main", "blur"].map(|entry| compile(gpu, &occlusion, entry, None)),
            bloom: ["brights", "shrink", "grow"].map(|entry| compile(gpu, &bloom, entry, None)),
            tone: main("tone", joined!("view", "tone")),
        }
    }
}

/// With no layout, the shader's own use of its bindings decides.
pub fn compile(
    gpu: &Gpu,
    module: &wgpu::ShaderModule,
    entry: &str,
    layout: Option<&wgpu::PipelineLayout>,
) -> ComputePipeline {
    gpu.pipelines_compiled.update(|count| count + 1);
    gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(entry),
        layout,
        module,
        entry_point: Some(entry),
        compilation_options: wgpu::PipelineCompilationOptions::default(),
        cache: None,
    })
}
