//! The shaders' binding layouts, and the samplers.

use wgpu::{BindingResource, BindingType, CompareFunction};

use crate::gpu::Gpu;
use crate::material::LAYERS;
use crate::quality::Quality;

pub struct Layouts {
    /// Group 0 of the scene's shader: the pass's matrix.
    pub projection: wgpu::BindGroupLayout,
    /// Group 1.
    pub material: wgpu::BindGroupLayout,
    /// Group 2.
    pub lighting: wgpu::BindGroupLayout,
    /// The flat shader's only group: a picture.
    pub flat: wgpu::BindGroupLayout,
    pub repeating: wgpu::Sampler,
    pub clamped: wgpu::Sampler,
    pub comparing: wgpu::Sampler,
}

impl Layouts {
    pub fn new(gpu: &Gpu, quality: &Quality) -> Self {
        let layout = |types: &[BindingType]| {
            let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
            let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
            let entries: Vec<_> = (0..).zip(types).map(entry).collect();
            gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        };
        let uniform = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let texture =
            |sample_type, view_dimension| BindingType::Texture { sample_type, view_dimension, multisampled: false };
        let picture = texture(wgpu::TextureSampleType::Float { filterable: true }, wgpu::TextureViewDimension::D2);
        let shadow_maps = texture(wgpu::TextureSampleType::Depth, wgpu::TextureViewDimension::D2Array);
        let filtering = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let smooth = wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        };
        Self {
            projection: layout(&[uniform]),
            material: layout(&[&[uniform, picture, filtering][..], &[picture; 1 + LAYERS], &[filtering; 2]].concat()),
            lighting: layout(&[uniform, shadow_maps, BindingType::Sampler(wgpu::SamplerBindingType::Comparison)]),
            flat: layout(&[picture, filtering]),
            repeating: gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: wgpu::AddressMode::Repeat,
                address_mode_v: wgpu::AddressMode::Repeat,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                anisotropy_clamp: quality.anisotropy,
                ..smooth
            }),
            clamped: gpu.device.create_sampler(&smooth),
            comparing: gpu
                .device
                .create_sampler(&wgpu::SamplerDescriptor { compare: Some(CompareFunction::LessEqual), ..smooth }),
        }
    }

    pub fn bind_flat(&self, gpu: &Gpu, picture: &wgpu::TextureView, sampler: &wgpu::Sampler) -> wgpu::BindGroup {
        gpu.bind(&self.flat, &[BindingResource::TextureView(picture), BindingResource::Sampler(sampler)])
    }
}
