//! What stands behind the bindings of frame.wgsl. Views are submitted one at a time, so they share it.

use std::cell::OnceCell;
use std::rc::{Rc, Weak};

use mortise_sdk::Result;
use mortise_sdk::glam::Mat4;
use wgpu::{BindingResource, BufferUsages, TextureUsages, TextureView, TextureViewDimension};

use super::lamps::{CLUSTERS, Lamp, Lamps, MOST_LAMPS};
use super::uniform::{Look, Uniform};
use crate::gpu::Gpu;
use crate::pipelines::{DEPTH, Pipelines};
use crate::quality::MOST_SHADOWED_LIGHTS;
use crate::recorder::{Recorder, in_a_row, over};
use crate::store::texture::{LIGHT, Texture, descriptor};

/// The width, the height and the layers of the blurred sky.
const SKY_LIGHT: [u32; 3] = [128, 64, 5];

/// A texture of layers, to be read as a whole and drawn on one at a time.
pub struct Layered {
    pub all: TextureView,
    pub layers: Vec<TextureView>,
}

impl Layered {
    fn new(gpu: &Gpu, [width, height, count]: [u32; 3], format: wgpu::TextureFormat, usage: TextureUsages) -> Self {
        let mut description = descriptor(width, height, format, usage | TextureUsages::TEXTURE_BINDING);
        description.size.depth_or_array_layers = count;
        let texture = gpu.device.create_texture(&description);
        let view = |dimension, base_array_layer, array_layer_count| {
            let dimension = Some(dimension);
            texture.create_view(&wgpu::TextureViewDescriptor {
                dimension,
                base_array_layer,
                array_layer_count,
                ..Default::default()
            })
        };
        let layers = (0..count).map(|layer| view(TextureViewDimension::D2, layer, Some(1))).collect();
        Self { all: view(TextureViewDimension::D2Array, 0, None), layers }
    }

    fn shadows(gpu: &Gpu, side: u32, count: usize) -> Self {
        Self::new(gpu, [side, side, count as u32], DEPTH, TextureUsages::RENDER_ATTACHMENT)
    }
}

pub struct Globals {
    pub uniform: wgpu::Buffer,
    pub blank: Texture,
    /// These two are made when the first shadow falls.
    sun_maps: OnceCell<Layered>,
    lamp_maps: OnceCell<Layered>,
    no_maps: Layered,
    lamps: wgpu::Buffer,
    faces: wgpu::Buffer,
    clusters: wgpu::Buffer,
    sky_light: Layered,
    /// The texture that it is the blur of.
    blurred: Weak<Texture>,
}

impl Globals {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines) -> Result<Self> {
        let storage = |label, size| gpu.buffer(label, size, BufferUsages::STORAGE);
        Ok(Self {
            uniform: gpu.buffer("view", size_of::<Uniform>(), BufferUsages::UNIFORM),
            blank: Texture::colors(gpu, &pipelines.layouts, (1, 1), &[255; 4], false)?,
            sun_maps: OnceCell::new(),
            lamp_maps: OnceCell::new(),
            no_maps: Layered::shadows(gpu, 1, 1),
            lamps: storage("lamps", MOST_LAMPS * size_of::<Lamp>()),
            faces: storage("faces", 6 * MOST_SHADOWED_LIGHTS * size_of::<Mat4>()),
            clusters: storage("clusters", CLUSTERS * MOST_LAMPS / 8),
            sky_light: Layered::new(gpu, SKY_LIGHT, LIGHT, TextureUsages::STORAGE_BINDING),
            blurred: Weak::new(),
        })
    }

    pub fn sun_maps(&self, gpu: &Gpu, Pipelines { quality, .. }: &Pipelines) -> &Layered {
        self.sun_maps.get_or_init(|| Layered::shadows(gpu, quality.shadow_size, quality.shadow_cascades))
    }

    pub fn lamp_maps(&self, gpu: &Gpu, Pipelines { quality, .. }: &Pipelines) -> &Layered {
        self.lamp_maps.get_or_init(|| Layered::shadows(gpu, quality.shadow_size / 4, 6 * quality.shadowed_lights))
    }

    pub fn set(&self, gpu: &Gpu, uniform: &Uniform) {
        gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(uniform));
    }

    /// Sorts the lamps into the clusters of the view that was `set`.
    pub fn cluster(&self, recorder: &mut Recorder<'_>, pipelines: &Pipelines, Lamps { lamps, faces, .. }: &Lamps) {
        if !lamps.is_empty() {
            let queue = &recorder.gpu.queue;
            queue.write_buffer(&self.lamps, 0, bytemuck::cast_slice(lamps));
            queue.write_buffer(
                &self.faces,
                0,
                bytemuck::cast_slice(&Vec::from_iter(faces.iter().map(|(matrix, _)| *matrix))),
            );
            let bound = [&self.uniform, &self.lamps, &self.clusters].map(wgpu::Buffer::as_entire_binding);
            recorder.dispatch(
                "light clusters",
                &pipelines.kernels.clusters,
                &bound,
                in_a_row(CLUSTERS * lamps.len().div_ceil(32)),
            );
        }
    }

    pub fn blur_sky(&mut self, gpu: &Gpu, pipelines: &Pipelines, look: &Look) -> Result<()> {
        let Some(map) = look.sky_map().filter(|map| self.blurred.as_ptr() != Rc::as_ptr(&map.texture)) else {
            return Ok(());
        };
        let [sky, layers] = [&map.texture.linear, &self.sky_light.all].map(BindingResource::TextureView);
        let (bound, mut recorder) =
            ([sky, BindingResource::Sampler(&pipelines.layouts.panorama), layers], gpu.record());
        recorder.dispatch("sky light", &pipelines.kernels.sky_light, &bound, over(&self.sky_light.all));
        recorder.submit().map(|()| self.blurred = Rc::downgrade(&map.texture))
    }

    /// Group 0, for passes that draw the picture. Without `look`, it is for those that draw shadow maps or only shapes.
    pub fn bind(
        &self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        look: Option<&Look>,
        metres: Option<&TextureView>,
    ) -> wgpu::BindGroup {
        use BindingResource::{Sampler, TextureView as View};
        let [sun, lamp] =
            [&self.sun_maps, &self.lamp_maps].map(|maps| &look.and(maps.get()).unwrap_or(&self.no_maps).all);
        let (sky, layouts) = (look.and_then(Look::sky_map).map_or(&self.blank, |map| &map.texture), &pipelines.layouts);
        let bound = [
            self.uniform.as_entire_binding(),
            View(sun),
            View(lamp),
            Sampler(&layouts.comparing),
            self.lamps.as_entire_binding(),
            self.faces.as_entire_binding(),
            self.clusters.as_entire_binding(),
            View(&sky.linear),
            View(&self.sky_light.all),
            Sampler(&layouts.panorama),
            View(metres.unwrap_or(&self.blank.encoded)),
            Sampler(&layouts.clamped),
            Sampler(&layouts.repeating),
        ];
        gpu.bind(&layouts.frame, &bound)
    }
}
