//! The shaders' binding layouts, and the samplers.

use std::cell::RefCell;
use std::collections::HashMap;

use mortise_sdk::api::renderer::Wrap;
use wgpu::{
    AddressMode, BindingResource, BindingType, CompareFunction, FilterMode, ShaderStages, TextureViewDimension,
};

use crate::gpu::Gpu;
use crate::quality::Quality;
use crate::store::material::TEXTURES;

/// How a material's textures are read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sampling {
    across: AddressMode,
    down: AddressMode,
    pixelated: bool,
}

impl Sampling {
    pub fn new(across: Wrap, down: Wrap, pixelated: bool) -> Self {
        let [across, down] = [across, down].map(|wrap| match wrap {
            Wrap::Repeat => AddressMode::Repeat,
            Wrap::Mirror => AddressMode::MirrorRepeat,
            Wrap::Clamp => AddressMode::ClampToEdge,
        });
        Self { across, down, pixelated }
    }
}

pub struct Layouts {
    /// Group 0 of the scene's shader and of effects, as in frame.wgsl.
    pub frame: wgpu::BindGroupLayout,
    /// Group 1 of the scene's shader.
    pub material: wgpu::BindGroupLayout,
    /// Its group 2: the pass's matrix.
    pub projection: wgpu::BindGroupLayout,
    /// Its group 3: what was culled or listed.
    pub instances: wgpu::BindGroupLayout,
    /// The flat shader's only group: a picture.
    pub flat: wgpu::BindGroupLayout,
    pub repeating: wgpu::Sampler,
    pub clamped: wgpu::Sampler,
    pub panorama: wgpu::Sampler,
    pub comparing: wgpu::Sampler,
    anisotropy: u16,
    samplers: RefCell<HashMap<Sampling, wgpu::Sampler>>,
}

pub const UNIFORM: BindingType = buffer(wgpu::BufferBindingType::Uniform);
pub const PICTURE: BindingType = floats(true, TextureViewDimension::D2);

pub const fn buffer(ty: wgpu::BufferBindingType) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

const fn floats(filterable: bool, view_dimension: TextureViewDimension) -> BindingType {
    BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable },
        view_dimension,
        multisampled: false,
    }
}

pub fn layout(
    gpu: &Gpu,
    visibility: ShaderStages,
    types: impl IntoIterator<Item = (u32, BindingType)>,
) -> wgpu::BindGroupLayout {
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = types.into_iter().map(entry).collect();
    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

impl Layouts {
    pub fn new(gpu: &Gpu, quality: &Quality) -> Self {
        let numbered = |visibility, types: &[BindingType]| layout(gpu, visibility, (0..).zip(types.iter().copied()));
        let drawing = |types: &[BindingType]| numbered(ShaderStages::VERTEX_FRAGMENT, types);
        let (sample_type, layered) = (wgpu::TextureSampleType::Depth, TextureViewDimension::D2Array);
        let shadow_maps = BindingType::Texture { sample_type, view_dimension: layered, multisampled: false };
        let [filtering, comparing] =
            [wgpu::SamplerBindingType::Filtering, wgpu::SamplerBindingType::Comparison].map(BindingType::Sampler);
        let storage = buffer(wgpu::BufferBindingType::Storage { read_only: true });
        let frame = [
            &[UNIFORM, shadow_maps, shadow_maps, comparing, storage, storage, storage][..],
            &[PICTURE, floats(true, layered), filtering, floats(false, TextureViewDimension::D2), filtering, filtering],
        ];
        let smooth = |across, down, anisotropy| sampler(gpu, Sampling::new(across, down, false), anisotropy);
        Self {
            frame: numbered(ShaderStages::VERTEX_FRAGMENT | ShaderStages::COMPUTE, &frame.concat()),
            material: drawing(&[&[UNIFORM, filtering][..], &[PICTURE; TEXTURES]].concat()),
            projection: drawing(&[UNIFORM]),
            instances: drawing(&[buffer(wgpu::BufferBindingType::Storage { read_only: true })]),
            flat: drawing(&[PICTURE, filtering]),
            repeating: smooth(Wrap::Repeat, Wrap::Repeat, quality.anisotropy),
            clamped: gpu.device.create_sampler(&bilinear()),
            panorama: smooth(Wrap::Repeat, Wrap::Clamp, 1),
            comparing: gpu
                .device
                .create_sampler(&wgpu::SamplerDescriptor { compare: Some(CompareFunction::LessEqual), ..bilinear() }),
            anisotropy: quality.anisotropy,
            samplers: RefCell::default(),
        }
    }

    pub fn sampler(&self, gpu: &Gpu, sampling: Sampling) -> wgpu::Sampler {
        self.samplers.borrow_mut().entry(sampling).or_insert_with(|| sampler(gpu, sampling, self.anisotropy)).clone()
    }

    pub fn bind_flat(&self, gpu: &Gpu, picture: &wgpu::TextureView, sampler: &wgpu::Sampler) -> wgpu::BindGroup {
        gpu.bind(&self.flat, &[BindingResource::TextureView(picture), BindingResource::Sampler(sampler)])
    }
}

fn bilinear() -> wgpu::SamplerDescriptor<'static> {
    wgpu::SamplerDescriptor { mag_filter: FilterMode::Linear, min_filter: FilterMode::Linear, ..Default::default() }
}

fn sampler(gpu: &Gpu, Sampling { across, down, pixelated }: Sampling, anisotropy: u16) -> wgpu::Sampler {
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u: across,
        address_mode_v: down,
        mag_filter: if pixelated { FilterMode::Nearest } else { FilterMode::Linear },
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        anisotropy_clamp: if pixelated { 1 } else { anisotropy },
        ..bilinear()
    })
}
