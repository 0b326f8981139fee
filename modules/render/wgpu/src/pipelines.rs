//! Pipelines, each compiled when it is first needed.

use std::collections::HashMap;

use mortise_sdk::assets::Vertex;
use mortise_sdk::render::{Instance, OverlayVertex};
use wgpu::{CompareFunction, TextureFormat, VertexStepMode, vertex_attr_array};

use crate::gpu::Gpu;
use crate::layouts::Layouts;
use crate::material::Variant;
use crate::quality::Quality;
use crate::texture::{ENCODED, LINEAR};

pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;
pub const SILHOUETTE: TextureFormat = TextureFormat::R8Unorm;
/// The two halves of an instance's owner.
pub const OWNER: TextureFormat = TextureFormat::Rg32Uint;

const SCENE_SHADER: &str = concat!(
    include_str!("shaders/lighting.wgsl"),
    include_str!("shaders/shadow.wgsl"),
    include_str!("shaders/sky.wgsl"),
    include_str!("shaders/ripples.wgsl"),
    include_str!("shaders/mesh.wgsl"),
);
const FLAT_SHADER: &str = include_str!("shaders/flat.wgsl");

const MESH_BUFFERS: [Option<wgpu::VertexBufferLayout<'static>>; 2] = [
    buffer::<Vertex>(
        VertexStepMode::Vertex,
        &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Float32x4],
    ),
    buffer::<Instance>(
        VertexStepMode::Instance,
        &vertex_attr_array![4 => Float32x4, 5 => Float32x4, 6 => Float32x4, 7 => Float32x4, 8 => Uint32x2],
    ),
];
const OVERLAY_BUFFERS: [Option<wgpu::VertexBufferLayout<'static>>; 1] = [buffer::<OverlayVertex>(
    VertexStepMode::Vertex,
    &vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4],
)];

const fn buffer<T>(
    step_mode: VertexStepMode,
    attributes: &[wgpu::VertexAttribute],
) -> Option<wgpu::VertexBufferLayout<'_>> {
    Some(wgpu::VertexBufferLayout { array_stride: size_of::<T>() as u64, step_mode, attributes })
}

/// What meshes are drawn for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Color { shadows: bool },
    Shadow,
    Pick,
    Silhouette,
}

impl Purpose {
    /// Whether it matters which side of a triangle is seen.
    pub fn is_sided(self) -> bool {
        matches!(self, Self::Color { .. } | Self::Pick)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Mesh {
        purpose: Purpose,
        variant: Variant,
        mirrored: bool,
    },
    Sky,
    SmoothEdges,
    Outline,
    /// A view that fills a window of this format.
    Fill(TextureFormat),
    Overlay(TextureFormat),
}

/// What differs between pipelines.
#[derive(Default)]
struct Recipe<'a> {
    groups: Vec<Option<&'a wgpu::BindGroupLayout>>,
    buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    vertex: &'a str,
    fragment: Option<&'a str>,
    switches: Vec<(&'a str, bool)>,
    primitive: wgpu::PrimitiveState,
    depth: Option<wgpu::DepthStencilState>,
    color: Option<TextureFormat>,
    blended: bool,
}

pub struct Pipelines {
    pub layouts: Layouts,
    quality: Quality,
    device: wgpu::Device,
    scene_shader: wgpu::ShaderModule,
    flat_shader: wgpu::ShaderModule,
    compiled: HashMap<Key, wgpu::RenderPipeline>,
}

impl Pipelines {
    pub fn new(gpu: &Gpu, quality: Quality) -> Self {
        let shader = |label, text: &'static str| {
            let source = wgpu::ShaderSource::Wgsl(text.into());
            gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(label), source })
        };
        Self {
            layouts: Layouts::new(gpu, &quality),
            quality,
            device: gpu.device.clone(),
            scene_shader: shader("scene", SCENE_SHADER),
            flat_shader: shader("flat", FLAT_SHADER),
            compiled: HashMap::new(),
        }
    }

    pub fn get(&mut self, key: Key) -> &wgpu::RenderPipeline {
        if !self.compiled.contains_key(&key) {
            self.compiled.insert(key, self.compile(key));
        }
        &self.compiled[&key]
    }

    fn compile(&self, key: Key) -> wgpu::RenderPipeline {
        let flat = |fragment, format: TextureFormat| Recipe {
            groups: vec![Some(&self.layouts.flat)],
            vertex: "cover",
            fragment: Some(fragment),
            switches: vec![("TARGET_ENCODES", format.has_srgb_suffix())],
            color: Some(format),
            ..Recipe::default()
        };
        let (module, recipe) = match key {
            Key::Mesh { purpose, variant, mirrored } => {
                (&self.scene_shader, self.mesh_recipe(purpose, variant, mirrored))
            }
            Key::Sky => (&self.scene_shader, self.sky_recipe()),
            Key::SmoothEdges => (&self.flat_shader, flat("smooth_edges", ENCODED)),
            Key::Outline => (&self.flat_shader, Recipe { blended: true, ..flat("outline", ENCODED) }),
            Key::Fill(format) => (&self.flat_shader, flat("paint", format)),
            Key::Overlay(format) => {
                let recipe =
                    Recipe { vertex: "overlay", buffers: &OVERLAY_BUFFERS, blended: true, ..flat("paint", format) };
                (&self.flat_shader, recipe)
            }
        };
        let constants: Vec<_> = recipe.switches.iter().map(|&(name, on)| (name, f64::from(on))).collect();
        let options = || wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let blend = recipe.blended.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let target = [recipe.color.map(|format| wgpu::ColorTargetState { blend, ..format.into() })];
        let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &recipe.groups, ..Default::default() };
        let in_scene = matches!(key, Key::Sky | Key::Mesh { purpose: Purpose::Color { .. }, .. });
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: recipe.fragment,
            layout: Some(&self.device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(recipe.vertex),
                compilation_options: options(),
                buffers: recipe.buffers,
            },
            fragment: recipe.fragment.map(|entry| wgpu::FragmentState {
                module,
                entry_point: Some(entry),
                compilation_options: options(),
                targets: if recipe.color.is_some() { &target } else { &[] },
            }),
            primitive: recipe.primitive,
            depth_stencil: recipe.depth,
            multisample: wgpu::MultisampleState {
                count: if in_scene { self.quality.samples } else { 1 },
                ..Default::default()
            },
            multiview_mask: None,
            cache: None,
        })
    }

    fn sky_recipe(&self) -> Recipe<'_> {
        Recipe {
            groups: vec![None, None, Some(&self.layouts.lighting)],
            vertex: "sky_vertex",
            fragment: Some("sky_fragment"),
            depth: Some(depth_test(CompareFunction::GreaterEqual, false)),
            color: Some(LINEAR),
            ..Recipe::default()
        }
    }

    fn mesh_recipe(&self, purpose: Purpose, variant: Variant, mirrored: bool) -> Recipe<'_> {
        let mut recipe = Recipe {
            groups: vec![Some(&self.layouts.projection), Some(&self.layouts.material)],
            buffers: &MESH_BUFFERS,
            vertex: "mesh_vertex",
            switches: vec![
                ("SIDED", purpose.is_sided()),
                ("MIRRORED", mirrored),
                ("MASKED", variant.masked),
                ("BLENDED", variant.blended),
                ("TWO_SIDED", variant.two_sided),
                ("TEXTURED", variant.textured),
                ("TILED", variant.tiled),
                ("RIPPLED", variant.rippled),
                ("LAYERED", variant.layered),
                ("SHADOWS", purpose == Purpose::Color { shadows: true }),
                ("SOFT_SHADOWS", self.quality.soft_shadows),
            ],
            primitive: wgpu::PrimitiveState {
                front_face: if mirrored { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
                cull_mode: (purpose.is_sided() && !variant.two_sided).then_some(wgpu::Face::Back),
                ..Default::default()
            },
            ..Recipe::default()
        };
        match purpose {
            Purpose::Color { .. } => {
                recipe.groups.push(Some(&self.layouts.lighting));
                (recipe.fragment, recipe.color, recipe.blended) = (Some("shade"), Some(LINEAR), variant.blended);
                recipe.depth = Some(depth_test(CompareFunction::GreaterEqual, !variant.blended));
            }
            Purpose::Shadow => {
                let bias = wgpu::DepthBiasState { constant: 4, slope_scale: 1.0, clamp: 0.0 };
                recipe.depth = Some(wgpu::DepthStencilState { bias, ..depth_test(CompareFunction::LessEqual, true) });
                (recipe.vertex, recipe.fragment) =
                    if variant.masked { ("mesh_vertex", Some("cut_out")) } else { ("position_only", None) };
            }
            Purpose::Pick => {
                (recipe.fragment, recipe.color) = (Some("identify"), Some(OWNER));
                recipe.depth = Some(depth_test(CompareFunction::GreaterEqual, true));
            }
            Purpose::Silhouette => (recipe.fragment, recipe.color) = (Some("silhouette"), Some(SILHOUETTE)),
        }
        recipe
    }
}

fn depth_test(compare: CompareFunction, writes: bool) -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format: DEPTH,
        depth_write_enabled: Some(writes),
        depth_compare: Some(compare),
        stencil: wgpu::StencilState::default(),
        bias: wgpu::DepthBiasState::default(),
    }
}
