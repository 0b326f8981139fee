//! The renderer's own compute shaders. They compile in the background, while the first scene is loaded.

use std::sync::{Arc, LazyLock};
use std::thread::JoinHandle;

use wgpu::ComputePipeline;

use crate::gpu::Gpu;
use crate::quality::Quality;

macro_rules! joined {
    ($($name:literal),*) => { concat!($(include_str!(concat!("shaders/", $name, ".wgsl"))),*) };
}
pub(crate) use joined;

/// Whichever thread wants it first compiles it.
pub type Kernel = Arc<LazyLock<ComputePipeline, Box<dyn FnOnce() -> ComputePipeline + Send>>>;

pub struct Kernels {
    pub moving: Kernel,
    pub posing: Kernel,
    pub culling: Kernel,
    pub gathering: Kernel,
    pub clusters: Kernel,
    pub sky_light: Kernel,
    pub depth: Kernel,
    /// The estimate, and its blur.
    pub occlusion: [Kernel; 2],
    /// Picking out what is bright, shrinking it, and summing the sizes.
    pub bloom: [Kernel; 3],
    pub tone: Kernel,
    compiler: Option<JoinHandle<()>>,
}

impl Kernels {
    pub fn new(gpu: &Gpu, quality: &Quality) -> Self {
        let mut queue = Vec::new();
        let mut kernel = |label: &'static str, text: &str, entry: &'static str, may_run: bool| {
            let (device, source) = (gpu.device.clone(), wgpu::ShaderSource::Wgsl(text.to_owned().into()));
            let descriptor = wgpu::ShaderModuleDescriptor { label: Some(label), source };
            let make = move || build(&device, &device.create_shader_module(descriptor), entry, None);
            let kernel: Kernel = Arc::new(LazyLock::new(Box::new(make)));
            queue.extend(may_run.then(|| Arc::clone(&kernel)));
            kernel
        };
        let depth_type = if quality.samples > 1 { "texture_depth_multisampled_2d" } else { "texture_depth_2d" };
        // In the order in which a first frame is likely to want them.
        let mut kernels = Self {
            moving: kernel("move", joined!("place", "move"), "main", true),
            clusters: kernel("clusters", joined!("view", "clusters"), "main", true),
            culling: kernel("cull", joined!("place", "instance", "cull"), "main", true),
            tone: kernel("tone", joined!("view", "tone"), "main", true),
            gathering: kernel("gather", joined!("place", "instance", "gather"), "main", true),
            depth: kernel("depth", &joined!("view", "depth").replace("DepthTexture", depth_type), "main", true),
            occlusion: ["main", "blur"]
                .map(|entry| kernel("occlusion", joined!("view", "occlusion"), entry, quality.ambient_occlusion)),
            bloom: ["brights", "shrink", "grow"].map(|entry| kernel("bloom", joined!("bloom"), entry, quality.bloom)),
            posing: kernel("pose", joined!("pose"), "main", true),
            sky_light: kernel("sky light", joined!("panorama", "sky_light"), "main", true),
            compiler: None,
        };
        gpu.pipelines_compiled.update(|count| count + queue.len());
        let compile = move || queue.iter().for_each(|kernel| _ = LazyLock::force(kernel));
        // Without a thread, each is compiled at its first use.
        kernels.compiler = std::thread::Builder::new().name("kernels".into()).spawn(compile).ok();
        kernels
    }
}

impl Drop for Kernels {
    /// A program that ends while a thread is inside the driver may crash.
    fn drop(&mut self) {
        _ = self.compiler.take().map(JoinHandle::join);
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
    build(&gpu.device, module, entry, layout)
}

fn build(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    entry: &str,
    layout: Option<&wgpu::PipelineLayout>,
) -> ComputePipeline {
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(entry),
        layout,
        module,
        entry_point: Some(entry),
        compilation_options: wgpu::PipelineCompilationOptions::default(),
        cache: None,
    })
}
