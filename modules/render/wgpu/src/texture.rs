//! Pictures on the device: textures with their mipmaps, and targets to draw on.

use std::borrow::Cow;

use mortise_sdk::api::math::Color;
use mortise_sdk::glam::Vec4;
use mortise_sdk::{Error, Result};
use wgpu::{TextureFormat, TextureUsages};

use crate::gpu::Gpu;
use crate::layouts::Layouts;

/// sRGB pixels as they are stored. The overlay and the filters work on these.
pub const ENCODED: TextureFormat = TextureFormat::Rgba8Unorm;
/// The same pixels, converted to and from linear light by the device.
pub const LINEAR: TextureFormat = TextureFormat::Rgba8UnormSrgb;

/// sRGB pixels, to be seen either way.
pub struct Texture {
    pub texture: wgpu::Texture,
    pub encoded: wgpu::TextureView,
    pub linear: wgpu::TextureView,
    pub sampler: wgpu::Sampler,
    /// Binds `encoded` for the overlay and the filters.
    pub flat: wgpu::BindGroup,
    mipmaps: bool,
}

impl Texture {
    pub fn new(gpu: &Gpu, layouts: &Layouts, width: u32, height: u32, pixels: &[u8], mipmaps: bool) -> Result<Self> {
        gpu.check_size("texture", width, height)?;
        check_length(width, height, pixels)?;
        let texture = Self::allocate(gpu, layouts, width, height, mipmaps, TextureUsages::COPY_DST);
        let (mut pixels, mut width, mut height) = (Cow::Borrowed(pixels), width, height);
        texture.upload(gpu, 0, [0, 0, width, height], &pixels);
        if mipmaps {
            let gamma = Gamma::new();
            for level in 1..texture.texture.mip_level_count() {
                pixels = Cow::Owned(gamma.halve(&pixels, width as usize, height as usize));
                (width, height) = ((width / 2).max(1), (height / 2).max(1));
                texture.upload(gpu, level, [0, 0, width, height], &pixels);
            }
        }
        gpu.check().map(|()| texture)
    }

    /// A picture that is drawn on, then sampled or read.
    pub fn target(gpu: &Gpu, layouts: &Layouts, width: u32, height: u32) -> Self {
        Self::allocate(gpu, layouts, width, height, false, TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC)
    }

    fn allocate(gpu: &Gpu, layouts: &Layouts, width: u32, height: u32, mipmaps: bool, usage: TextureUsages) -> Self {
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            mip_level_count: if mipmaps { width.max(height).ilog2() + 1 } else { 1 },
            view_formats: &[ENCODED],
            ..descriptor(width, height, LINEAR, usage | TextureUsages::TEXTURE_BINDING)
        });
        let view =
            |format| texture.create_view(&wgpu::TextureViewDescriptor { format: Some(format), ..Default::default() });
        let (encoded, linear) = (view(ENCODED), view(LINEAR));
        let sampler = if mipmaps { &layouts.repeating } else { &layouts.clamped }.clone();
        let flat = layouts.bind_flat(gpu, &encoded, &sampler);
        Self { texture, encoded, linear, sampler, flat, mipmaps }
    }

    /// Overwrites the rectangle with this left, top, width and height.
    pub fn write(&self, gpu: &Gpu, rectangle: [u32; 4], pixels: &[u8]) -> Result<()> {
        let [x, y, width, height] = rectangle;
        let (full_width, full_height) = (self.texture.width(), self.texture.height());
        if self.mipmaps {
            return Err(Error::invalid("a texture with mipmaps cannot be written to").with_hint("make a new one"));
        }
        if x.saturating_add(width) > full_width || y.saturating_add(height) > full_height {
            return Err(Error::invalid(format!(
                "{width} x {height} pixels at ({x}, {y}) pass the edge of a texture of {full_width} x {full_height}"
            )));
        }
        check_length(width, height, pixels)?;
        if !pixels.is_empty() {
            self.upload(gpu, 0, rectangle, pixels);
        }
        gpu.check()
    }

    fn upload(&self, gpu: &Gpu, mip_level: u32, [x, y, width, height]: [u32; 4], pixels: &[u8]) {
        gpu.queue.write_texture(
            wgpu::TexelCopyTextureInfo {
                mip_level,
                origin: wgpu::Origin3d { x, y, z: 0 },
                ..self.texture.as_image_copy()
            },
            pixels,
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * width), rows_per_image: None },
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
    }
}

/// A plain 2D texture with one level and one sample.
pub fn descriptor(
    width: u32,
    height: u32,
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

/// A texture to draw on, which may also be put to `usage`.
pub fn attachment(
    gpu: &Gpu,
    size: (u32, u32),
    format: TextureFormat,
    samples: u32,
    usage: TextureUsages,
) -> wgpu::TextureView {
    let plain = descriptor(size.0, size.1, format, usage | TextureUsages::RENDER_ATTACHMENT);
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor { sample_count: samples, ..plain });
    texture.create_view(&wgpu::TextureViewDescriptor::default())
}

fn check_length(width: u32, height: u32, pixels: &[u8]) -> Result<()> {
    let wanted = 4 * u64::from(width) * u64::from(height);
    if pixels.len() as u64 == wanted {
        return Ok(());
    }
    Err(Error::invalid(format!("{width} x {height} pixels take {wanted} bytes, but {} were given", pixels.len())))
}

/// Tables between sRGB bytes and linear light.
struct Gamma {
    decoded: [f32; 256],
    encoded: Vec<u8>,
}

impl Gamma {
    const STEPS: f32 = 4095.0;

    fn new() -> Self {
        let encode = |step: u16| Color::from_linear(Vec4::splat(f32::from(step) / Self::STEPS)).red;
        Self {
            decoded: std::array::from_fn(|byte| Color::rgb(byte as f32 / 255.0, 0.0, 0.0).to_linear().x),
            encoded: (0..=Self::STEPS as u16).map(|step| (255.0 * encode(step)).round() as u8).collect(),
        }
    }

    /// The next mipmap. Colours are averaged in linear light and weighted by alpha, so that neither
    /// fine detail nor the edges of cut-outs darken with distance.
    fn halve(&self, pixels: &[u8], width: usize, height: usize) -> Vec<u8> {
        let (half_width, half_height) = ((width / 2).max(1), (height / 2).max(1));
        let mut halved = Vec::with_capacity(4 * half_width * half_height);
        for y in 0..half_height {
            let rows = y * height / half_height..(y + 1) * height / half_height;
            for x in 0..half_width {
                let columns = x * width / half_width..(x + 1) * width / half_width;
                let mut sum = Vec4::ZERO;
                for row in rows.clone() {
                    for pixel in pixels[4 * (row * width + columns.start)..][..4 * columns.len()].chunks_exact(4) {
                        let channel = |index: usize| self.decoded[usize::from(pixel[index])];
                        // The small extra weight keeps the colour of wholly clear areas.
                        sum += Vec4::new(channel(0), channel(1), channel(2), 1.0) * (f32::from(pixel[3]) + 0.25);
                    }
                }
                let color = (sum.truncate() / sum.w * Self::STEPS).round();
                halved.extend(color.to_array().map(|step| self.encoded[step as usize]));
                halved.push((sum.w / (rows.len() * columns.len()) as f32) as u8);
            }
        }
        halved
    }
}
