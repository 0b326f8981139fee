//! Materials: what a surface looks like, and which variant of the shader draws it.

use std::rc::Rc;

use bytemuck::{Pod, Zeroable};
use mortise_sdk::api::renderer::AlphaMode;
use mortise_sdk::glam::{Vec3, Vec4};
use wgpu::BindingResource;

use crate::gpu::Gpu;
use crate::layouts::Layouts;
use crate::texture::Texture;

pub const LAYERS: usize = 4;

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
    pub ripple_height: f32,
    pub ripple_speed: f32,
    pub padding: [f32; 3],
    /// Each layer's colour, then its repeats in a metre.
    pub layers: [Vec4; LAYERS],
}

/// The choices that are compiled into a pipeline, so that a plain surface pays for none of them.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    pub masked: bool,
    pub blended: bool,
    pub two_sided: bool,
    pub textured: bool,
    pub tiled: bool,
    pub rippled: bool,
    pub layered: bool,
}

/// The weights, and each layer's texture.
type LayerTextures = (Rc<Texture>, [Option<Rc<Texture>>; LAYERS]);

pub struct Material {
    pub values: Values,
    pub texture: Option<Rc<Texture>>,
    pub layers: Option<LayerTextures>,
    pub alpha: AlphaMode,
    pub two_sided: bool,
    pub rippled: bool,
    /// Made when it is first drawn after a change.
    pub group: Option<wgpu::BindGroup>,
}

impl Material {
    pub fn new(values: Values) -> Self {
        Self {
            values,
            texture: None,
            layers: None,
            alpha: AlphaMode::Opaque,
            two_sided: false,
            rippled: false,
            group: None,
        }
    }

    pub fn textures(&self) -> impl Iterator<Item = &Rc<Texture>> {
        let layered = self.layers.iter().flat_map(|(weights, layers)| layers.iter().flatten().chain([weights]));
        self.texture.iter().chain(layered)
    }

    pub fn variant(&self) -> Variant {
        Variant {
            masked: self.alpha == AlphaMode::Mask,
            blended: self.alpha == AlphaMode::Blend,
            two_sided: self.two_sided,
            textured: self.texture.is_some(),
            tiled: self.texture.is_some() && self.values.repeats > 0.0,
            rippled: self.rippled,
            layered: self.layers.is_some(),
        }
    }

    /// Puts it on the device, with `blank` in place of a texture that it lacks.
    pub fn prepare(&mut self, gpu: &Gpu, layouts: &Layouts, blank: &Texture) {
        self.group.get_or_insert_with(|| {
            let texture = self.texture.as_deref().unwrap_or(blank);
            let values = gpu.filled_buffer("material", bytemuck::bytes_of(&self.values), wgpu::BufferUsages::UNIFORM);
            let (view, sampler) =
                (BindingResource::TextureView(&texture.linear), BindingResource::Sampler(&texture.sampler));
            let weights = self.layers.as_ref().map_or(blank, |(weights, _)| weights);
            let layer = |index: usize| self.layers.as_ref().and_then(|(_, layers)| layers[index].as_deref());
            let views =
                [&weights.encoded].into_iter().chain((0..LAYERS).map(|index| &layer(index).unwrap_or(blank).linear));
            let samplers = [&layouts.clamped, &layouts.repeating].map(BindingResource::Sampler);
            let all =
                [values.as_entire_binding(), view, sampler].into_iter().chain(views.map(BindingResource::TextureView));
            gpu.bind(&layouts.material, &Vec::from_iter(all.chain(samplers)))
        });
    }
}
