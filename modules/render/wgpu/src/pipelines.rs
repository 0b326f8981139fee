//! The pipelines that draw. Each is compiled once, when something first calls for it.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use mortise_sdk::assets::Vertex;
use mortise_sdk::render::OverlayVertex;
use mortise_sdk::{Context, Result};
use rayon::prelude::*;
use wgpu::{
    BlendFactor, BlendOperation, CompareFunction, RenderPipeline, TextureFormat, VertexStepMode, vertex_attr_array,
};

use crate::gpu::Gpu;
use crate::kernels::{Kernels, joined};
use crate::layouts::Layouts;
use crate::quality::Quality;
use crate::recipe::Recipe;
use crate::shader::Source;
use crate::store::material::{Material, Variant};
use crate::store::texture::{ENCODED, LIGHT};

pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;
pub const SILHOUETTE: TextureFormat = TextureFormat::R8Unorm;
/// One more than an instance's place in the store.
pub const NUMBER: TextureFormat = TextureFormat::R32Uint;

/// What the shaders of effects are followed by.
pub const PRELUDE: &str = joined!("view", "frame", "lighting", "shadow", "panorama", "sky");
const MESHES: &str = joined!("mesh", "backdrop");
/// The two functions of a surface shader, for one that lacks them.
const PLAIN_SURFACE: [(&str, &str); 2] = [
    ("displace", "fn displace(corner: Corner) -> Corner { return corner; }\n"),
    ("paint", "fn paint(point: Point, surface: Surface) -> Surface { return surface; }\n"),
];

const MESH_BUFFERS: [Option<wgpu::VertexBufferLayout<'static>>; 1] =
    [buffer::<Vertex>(&vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Float32x4])];
const OVERLAY_BUFFERS: [Option<wgpu::VertexBufferLayout<'static>>; 1] =
    [buffer::<OverlayVertex>(&vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4])];

const fn buffer<T>(attributes: &[wgpu::VertexAttribute]) -> Option<wgpu::VertexBufferLayout<'_>> {
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<T>() as u64,
        step_mode: VertexStepMode::Vertex,
        attributes,
    })
}

/// The kinds of light that a scene has, so that its pipelines pay for no others.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Lit {
    pub shadows: bool,
    pub lamps: bool,
    pub sky_map: bool,
}

/// What meshes are drawn for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Color(Lit),
    Shadow,
    Pick,
    Silhouette,
}

/// Which pipeline draws a mesh.
pub struct MeshKey {
    surface: Option<Rc<SurfaceShader>>,
    purpose: Purpose,
    variant: Variant,
}

impl MeshKey {
    /// `is_closed` tells that the mesh has no holes, so that its back faces add nothing to a shadow.
    pub fn new(purpose: Purpose, material: &Material, is_closed: bool) -> Self {
        let full = material.variant();
        // Passes that show no colour share pipelines between materials whose coverage is the same.
        let coverage = if full.masked || full.blended { full } else { Variant::default() };
        let variant = match purpose {
            Purpose::Color(_) => full,
            Purpose::Pick => Variant { two_sided: full.two_sided, ..coverage },
            Purpose::Shadow => Variant { two_sided: full.two_sided || full.masked || !is_closed, ..coverage },
            Purpose::Silhouette => Variant { two_sided: true, ..coverage },
        };
        Self { surface: material.surface.clone(), purpose, variant }
    }
}

/// The pipelines that draw no mesh.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Backdrop {
        sky_map: bool,
    },
    SmoothEdges,
    Outline,
    /// A view that fills a window of this format.
    Fill(TextureFormat),
    Overlay(TextureFormat),
}

/// The scene's shader with one `displace` and one `paint`, and the pipelines that were made of it.
pub struct SurfaceShader {
    module: wgpu::ShaderModule,
    compiled: RefCell<HashMap<(Purpose, Variant), RenderPipeline>>,
}

pub struct Pipelines {
    pub layouts: Layouts,
    pub kernels: Kernels,
    pub quality: Quality,
    plain: SurfaceShader,
    flat_shader: wgpu::ShaderModule,
    compiled: RefCell<HashMap<Key, RenderPipeline>>,
}

impl Pipelines {
    pub fn new(gpu: &Gpu, quality: Quality) -> Self {
        let plain = [PRELUDE, MESHES, PLAIN_SURFACE[0].1, PLAIN_SURFACE[1].1].concat();
        Self {
            layouts: Layouts::new(gpu, &quality),
            kernels: Kernels::new(gpu, &quality),
            quality,
            plain: SurfaceShader { module: gpu.shader("scene", &plain), compiled: RefCell::default() },
            flat_shader: gpu.shader("flat", joined!("flat")),
            compiled: RefCell::default(),
        }
    }

    pub fn surface(&self, gpu: &Gpu, file: &str, text: &str) -> Result<SurfaceShader> {
        let code = text.lines().filter_map(|line| line.split("//").next());
        let words = Vec::from_iter(code.flat_map(|line| line.split([' ', '\t', '('])).filter(|word| !word.is_empty()));
        let lacking = PLAIN_SURFACE.iter().filter(|(name, _)| !words.array_windows().any(|pair| pair == &["fn", name]));
        let source =
            Source::join([(file, text)], &lacking.fold([PRELUDE, MESHES].concat(), |all, (_, plain)| all + plain))?;
        if let Some((_, global, span)) = source.bindings(&source.parse()?).next() {
            let message = format!("`{}` is a binding that no material has", global.name.as_deref().unwrap_or_default());
            return Err(source
                .error([span], message)
                .with_hint("use `material.parameters`, or the material's own textures"));
        }
        let shader = SurfaceShader { module: gpu.shader(file, &source.text), compiled: RefCell::default() };
        self.mesh_of(gpu, &shader, Purpose::Color(Lit::default()), Variant::default());
        gpu.check().within(file).map(|()| shader)
    }

    pub fn mesh(&self, gpu: &Gpu, key: &MeshKey) -> RenderPipeline {
        self.mesh_of(gpu, self.shader_of(key), key.purpose, key.variant)
    }

    fn shader_of<'a>(&'a self, key: &'a MeshKey) -> &'a SurfaceShader {
        key.surface.as_deref().unwrap_or(&self.plain)
    }

    fn mesh_of(&self, gpu: &Gpu, shader: &SurfaceShader, purpose: Purpose, variant: Variant) -> RenderPipeline {
        let compile =
            || self.mesh_recipe(purpose, variant, std::ptr::eq(shader, &self.plain)).compile(gpu, &shader.module);
        shader.compiled.borrow_mut().entry((purpose, variant)).or_insert_with(compile).clone()
    }

    /// Compiles those that are missing, on all cores.
    pub fn compile_all(&self, gpu: &Gpu, keys: &[MeshKey]) {
        let mut seen = HashSet::new();
        let is_missing = |key: &&MeshKey| {
            let (shader, entry) = (self.shader_of(key), (key.purpose, key.variant));
            !shader.compiled.borrow().contains_key(&entry) && seen.insert((std::ptr::from_ref(shader), entry))
        };
        let missing = Vec::from_iter(keys.iter().filter(is_missing));
        let recipes = Vec::from_iter(missing.iter().map(|key| {
            (self.mesh_recipe(key.purpose, key.variant, key.surface.is_none()), &self.shader_of(key).module)
        }));
        let device = &gpu.device;
        let build = |(recipe, module): (Recipe<'_>, _)| recipe.build(device, module);
        let built: Vec<_> = match (recipes.len() > 1).then(|| gpu.threads()).flatten() {
            Some(threads) => threads.install(|| recipes.into_par_iter().map(build).collect()),
            None => recipes.into_iter().map(build).collect(),
        };
        gpu.pipelines_compiled.update(|count| count + built.len());
        for (key, pipeline) in missing.into_iter().zip(built) {
            self.shader_of(key).compiled.borrow_mut().insert((key.purpose, key.variant), pipeline);
        }
    }

    pub fn get(&self, gpu: &Gpu, key: Key) -> RenderPipeline {
        self.compiled.borrow_mut().entry(key).or_insert_with(|| self.compile(gpu, key)).clone()
    }

    fn compile(&self, gpu: &Gpu, key: Key) -> RenderPipeline {
        let flat = |fragment, format: TextureFormat, blend| Recipe {
            groups: vec![Some(&self.layouts.flat)],
            vertex: "cover",
            fragment: Some(fragment),
            switches: vec![("TARGET_ENCODES", format.has_srgb_suffix())],
            color: Some(wgpu::ColorTargetState { blend, ..format.into() }),
            ..Recipe::default()
        };
        let over = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let recipe = match key {
            Key::Backdrop { sky_map } => {
                let recipe = Recipe {
                    groups: vec![Some(&self.layouts.frame)],
                    switches: vec![("SKY_MAP", sky_map)],
                    depth: Some(depth_test(CompareFunction::GreaterEqual, false)),
                    samples: Some(self.quality.samples),
                    ..flat("backdrop", LIGHT, None)
                };
                return recipe.compile(gpu, &self.plain.module);
            }
            Key::SmoothEdges => flat("smooth_edges", ENCODED, None),
            Key::Outline => flat("outline", ENCODED, over),
            Key::Fill(format) => flat("paint", format, None),
            Key::Overlay(format) => {
                Recipe { vertex: "overlay", buffers: &OVERLAY_BUFFERS, ..flat("paint", format, over) }
            }
        };
        recipe.compile(gpu, &self.flat_shader)
    }

    fn mesh_recipe(&self, purpose: Purpose, variant: Variant, is_plain: bool) -> Recipe<'_> {
        let lit = if let Purpose::Color(lit) = purpose { lit } else { Lit::default() };
        let mut recipe = Recipe {
            groups: vec![
                Some(&self.layouts.frame),
                Some(&self.layouts.material),
                Some(&self.layouts.projection),
                Some(&self.layouts.instances),
            ],
            buffers: &MESH_BUFFERS,
            vertex: "mesh_vertex",
            switches: vec![
                ("MASKED", variant.masked),
                ("BLENDED", variant.blended),
                ("ADDED", variant.added),
                ("MULTIPLIED", variant.multiplied),
                ("TWO_SIDED", variant.two_sided),
                ("UNLIT", variant.unlit),
                ("EMISSIVE", variant.emissive),
                ("TEXTURED", variant.textured),
                ("MAPPED", variant.mapped),
                ("NORMAL_MAPPED", variant.normal_mapped),
                ("TILED", variant.tiled),
                ("SHEET", variant.sheet),
                ("LAYERED", variant.layered),
                ("SHADOWS", lit.shadows),
                ("LAMPS", lit.lamps),
                ("SKY_MAP", lit.sky_map),
                ("SOFT_SHADOWS", self.quality.soft_shadows),
            ],
            hides_backs: !variant.two_sided,
            ..Recipe::default()
        };
        match purpose {
            Purpose::Color(_) => {
                let blend =
                    variant.blended.then(|| if variant.multiplied { FILTERING } else { over_scene(variant.unlit) });
                (recipe.fragment, recipe.color) =
                    (Some("shade"), Some(wgpu::ColorTargetState { blend, ..LIGHT.into() }));
                recipe.depth = Some(depth_test(CompareFunction::GreaterEqual, !variant.blended));
                recipe.samples = Some(self.quality.samples);
            }
            Purpose::Shadow => {
                let bias = wgpu::DepthBiasState { constant: 4, slope_scale: 1.0, clamp: 0.0 };
                recipe.depth = Some(wgpu::DepthStencilState { bias, ..depth_test(CompareFunction::LessEqual, true) });
                recipe.fragment = variant.masked.then_some("cut_out");
                if is_plain && !variant.masked {
                    recipe.vertex = "position_only";
                }
            }
            Purpose::Pick => {
                (recipe.fragment, recipe.color) = (Some("identify"), Some(NUMBER.into()));
                recipe.depth = Some(depth_test(CompareFunction::GreaterEqual, !variant.blended));
            }
            Purpose::Silhouette => (recipe.fragment, recipe.color) = (Some("silhouette"), Some(SILHOUETTE.into())),
        }
        recipe
    }
}

/// Multiplies the scene's colour, and leaves its alpha.
const FILTERING: wgpu::BlendState = {
    let scaling = wgpu::BlendComponent {
        src_factor: BlendFactor::Zero,
        dst_factor: BlendFactor::Src,
        operation: BlendOperation::Add,
    };
    wgpu::BlendState { color: scaling, alpha: wgpu::BlendComponent { dst_factor: BlendFactor::One, ..scaling } }
};

/// Blends premultiplied colour over the scene. What the scene's alpha says of the pixel (see mesh.wgsl) fades
/// as it is covered, and an unlit colour adds its own share to be shown as it is.
pub fn over_scene(is_unlit: bool) -> wgpu::BlendState {
    let src_factor = if is_unlit { BlendFactor::One } else { BlendFactor::Zero };
    let alpha = wgpu::BlendComponent {
        src_factor,
        dst_factor: BlendFactor::OneMinusSrcAlpha,
        operation: BlendOperation::ReverseSubtract,
    };
    wgpu::BlendState { alpha, ..wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING }
}

pub fn depth_test(compare: CompareFunction, writes: bool) -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format: DEPTH,
        depth_write_enabled: Some(writes),
        depth_compare: Some(compare),
        stencil: wgpu::StencilState::default(),
        bias: wgpu::DepthBiasState::default(),
    }
}
