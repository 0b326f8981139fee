//! Materials: what a surface looks like, and which variant of the shader draws it.

use std::rc::Rc;

use bytemuck::{Pod, Zeroable};
use mortise_sdk::api::renderer::{AlphaMode, MapKind};
use mortise_sdk::glam::{Vec3, Vec4};
use wgpu::BindingResource;

use super::texture::Texture;
use crate::gpu::Gpu;
use crate::layouts::{Layouts, Sampling};
use crate::pipelines::{Lit, SurfaceShader};

pub const LAYERS: usize = 4;
pub const PARAMETERS: usize = 32;
// The order of a material's textures, as in mesh.wgsl. The maps follow the colour in the order of `map-kind`.
pub const COLOR: usize = 0;
pub const WEIGHTS: usize = 5;
pub const TEXTURES: usize = WEIGHTS + 1 + LAYERS;

pub const fn place_of(kind: MapKind) -> usize {
    COLOR + 1 + kind as usize
}

/// `Material` in mesh.wgsl. Colours are linear.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Values {
    pub color: Vec4,
    pub emission: Vec3,
    pub cutoff: f32,
    pub roughness: f32,
    pub metallic: f32,
    /// Repeats of the texture in a metre; 0 to use the mesh's coordinates.
    pub repeats: f32,
    pub normal_strength: f32,
    /// Columns and rows; zeros if it is no sheet.
    pub sheet: [u32; 2],
    pub occlusion_strength: f32,
    pub padding: f32,
    /// Each layer's colour, then its repeats in a metre.
    pub layers: [Vec4; LAYERS],
    pub parameters: [f32; PARAMETERS],
}

/// The choices that are compiled into a pipeline, so that a plain surface pays for none of them.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    pub masked: bool,
    pub blended: bool,
    pub added: bool,
    pub multiplied: bool,
    pub two_sided: bool,
    pub unlit: bool,
    pub emissive: bool,
    pub textured: bool,
    pub mapped: bool,
    pub normal_mapped: bool,
    pub tiled: bool,
    pub sheet: bool,
    pub layered: bool,
}

pub struct Material {
    pub values: Values,
    pub textures: [Option<Rc<Texture>>; TEXTURES],
    /// None to go by the colour texture.
    pub sampling: Option<Sampling>,
    pub surface: Option<Rc<SurfaceShader>>,
    pub alpha: AlphaMode,
    pub two_sided: bool,
    pub unlit: bool,
    /// Made when it is first drawn after a change.
    pub group: Option<wgpu::BindGroup>,
    /// The light that its pipelines are ready for.
    pub compiled_for: Option<Lit>,
}

impl Material {
    pub fn new(values: Values) -> Self {
        let (textures, sampling, surface, group, compiled_for) = Default::default();
        Self {
            values,
            textures,
            sampling,
            surface,
            alpha: AlphaMode::Opaque,
            two_sided: false,
            unlit: false,
            group,
            compiled_for,
        }
    }

    pub fn is_blended(&self) -> bool {
        !matches!(self.alpha, AlphaMode::Opaque | AlphaMode::Mask)
    }

    pub fn variant(&self) -> Variant {
        let has = |kind| self.textures[place_of(kind)].is_some();
        let layered = self.textures[WEIGHTS].is_some();
        let tiled = self.values.repeats > 0.0 && !layered && self.textures.iter().any(Option::is_some);
        Variant {
            masked: self.alpha == AlphaMode::Mask,
            blended: self.is_blended(),
            added: self.alpha == AlphaMode::Add,
            multiplied: self.alpha == AlphaMode::Multiply,
            two_sided: self.two_sided,
            unlit: self.unlit,
            emissive: self.values.emission != Vec3::ZERO,
            textured: self.textures[COLOR].is_some(),
            mapped: has(MapKind::MetallicRoughness) || has(MapKind::Occlusion) || has(MapKind::Emission),
            normal_mapped: has(MapKind::Normal),
            tiled,
            sheet: self.values.sheet[0] > 0 && !tiled && !layered,
            layered,
        }
    }

    /// Puts it on the device, with `blank` in place of a texture that it lacks.
    pub fn prepare(&mut self, gpu: &Gpu, layouts: &Layouts, blank: &Texture) {
        self.group.get_or_insert_with(|| {
            let values = gpu.filled_buffer("material", bytemuck::bytes_of(&self.values), wgpu::BufferUsages::UNIFORM);
            let usual = || self.textures[COLOR].as_ref().map_or(&layouts.repeating, |texture| &texture.sampler).clone();
            let sampler = self.sampling.map_or_else(usual, |sampling| layouts.sampler(gpu, sampling));
            let views = self.textures.iter().enumerate().map(|(place, texture)| {
                let texture = texture.as_deref().unwrap_or(blank);
                let is_color = [COLOR, place_of(MapKind::Emission)].contains(&place) || place > WEIGHTS;
                BindingResource::TextureView(if is_color { &texture.linear } else { &texture.encoded })
            });
            let all = [values.as_entire_binding(), BindingResource::Sampler(&sampler)].into_iter().chain(views);
            gpu.bind(&layouts.material, &Vec::from_iter(all))
        });
    }
}
