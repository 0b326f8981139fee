//! Pictures on the device: textures with their mipmaps, and targets to draw on.

use std::borrow::Cow;

use bytemuck::Pod;
use mortise_sdk::api::math::Color;
use mortise_sdk::glam::{Vec3, Vec4};
use mortise_sdk::{Error, Result};
use wgpu::{TextureFormat, TextureUsages};

use crate::check;
use crate::gpu::Gpu;
use crate::layouts::Layouts;

/// sRGB pixels as they are stored. The overlay and the filters work on these.
pub const ENCODED: TextureFormat = TextureFormat::Rgba8Unorm;
/// The same pixels, converted to and from linear light by the device.
const LINEAR: TextureFormat = TextureFormat::Rgba8UnormSrgb;
/// Linear light of any brightness.
pub const LIGHT: TextureFormat = TextureFormat::Rgba16Float;

/// Pixels, to be seen as they are stored or in linear light.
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
    /// Of sRGB pixels. Mipmaps average them in linear light and weighted by alpha, so that neither fine detail
    /// nor the edges of cut-outs darken with distance.
    pub fn colors(gpu: &Gpu, layouts: &Layouts, size: (u32, u32), pixels: &[u8], mipmaps: bool) -> Result<Self> {
        let texture = Self::allocate(gpu, layouts, size, LINEAR, mipmaps, pixels.len(), 4)?;
        let gamma = std::cell::LazyCell::new(Gamma::new);
        texture.fill(gpu, pixels.as_chunks().0, |pixel| gamma.decode(pixel), |mean| gamma.encode(mean))
    }

    pub fn data(gpu: &Gpu, layouts: &Layouts, size: (u32, u32), pixels: &[u8]) -> Result<Self> {
        let texture = Self::allocate(gpu, layouts, size, ENCODED, true, pixels.len(), 4)?;
        let decode = |pixel: [u8; 4]| Vec4::from_array(pixel.map(f32::from));
        texture.fill(gpu, pixels.as_chunks().0, decode, |mean| (mean + 0.5).to_array().map(|part| part as u8))
    }

    pub fn light(gpu: &Gpu, layouts: &Layouts, size: (u32, u32), pixels: &[Vec3]) -> Result<Self> {
        let texture = Self::allocate(gpu, layouts, size, LIGHT, true, size_of_val(pixels), size_of::<Vec3>())?;
        check::finite("a pixel", bytemuck::cast_slice(pixels))?;
        let encode = |light: Vec4| light.max(Vec4::ZERO).to_array().map(half_float);
        let decode = |pixel: [u16; 4]| Vec4::from_array(pixel.map(|bits| half::f16::from_bits(bits).to_f32()));
        texture.fill(gpu, &Vec::from_iter(pixels.iter().map(|pixel| encode(pixel.extend(1.0)))), decode, encode)
    }

    /// `given` is how many bytes the caller has for it, and `each` how many a pixel takes there.
    fn allocate(
        gpu: &Gpu,
        layouts: &Layouts,
        (width, height): (u32, u32),
        format: TextureFormat,
        mipmaps: bool,
        given: usize,
        each: usize,
    ) -> Result<Self> {
        gpu.check_size("texture", width, height)?;
        check_length(width, height, given, each)?;
        let stored = format.remove_srgb_suffix();
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            mip_level_count: if mipmaps { width.max(height).ilog2() + 1 } else { 1 },
            view_formats: &[stored],
            ..descriptor(width, height, format, TextureUsages::COPY_DST | TextureUsages::TEXTURE_BINDING)
        });
        let view =
            |format| texture.create_view(&wgpu::TextureViewDescriptor { format: Some(format), ..Default::default() });
        let (encoded, linear) = (view(stored), view(format));
        let sampler = if mipmaps { &layouts.repeating } else { &layouts.clamped }.clone();
        let flat = layouts.bind_flat(gpu, &encoded, &sampler);
        gpu.check().map(|()| Self { texture, encoded, linear, sampler, flat, mipmaps })
    }

    /// Uploads the pixels, and makes each mipmap of the means of what `decode` gives.
    fn fill<P: Pod>(
        self,
        gpu: &Gpu,
        pixels: &[P],
        decode: impl Fn(P) -> Vec4,
        encode: impl Fn(Vec4) -> P,
    ) -> Result<Self> {
        let (mut pixels, mut width, mut height) =
            (Cow::Borrowed(pixels), self.texture.width() as usize, self.texture.height() as usize);
        for level in 0..self.texture.mip_level_count() {
            if level > 0 {
                let (half_width, half_height) = ((width / 2).max(1), (height / 2).max(1));
                let mean = |x: usize, y: usize| {
                    let rows = y * height / half_height..(y + 1) * height / half_height;
                    let columns = x * width / half_width..(x + 1) * width / half_width;
                    let count = (rows.len() * columns.len()) as f32;
                    encode(
                        rows.flat_map(|row| &pixels[row * width..][columns.clone()])
                            .map(|it| decode(*it))
                            .sum::<Vec4>()
                            / count,
                    )
                };
                let halved = (0..half_height)
                    .flat_map(|y| (0..half_width).map(move |x| (x, y)))
                    .map(|(x, y)| mean(x, y))
                    .collect();
                (pixels, width, height) = (Cow::Owned(halved), half_width, half_height);
            }
            self.upload(gpu, level, [0, 0, width as u32, height as u32], bytemuck::cast_slice(&pixels));
        }
        gpu.check().map(|()| self)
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
        check_length(width, height, pixels.len(), 4)?;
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
            wgpu::TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some((pixels.len() / height as usize) as u32),
                rows_per_image: None,
            },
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

fn check_length(width: u32, height: u32, given: usize, each: usize) -> Result<()> {
    let wanted = each as u64 * u64::from(width) * u64::from(height);
    if given as u64 == wanted {
        return Ok(());
    }
    Err(Error::invalid(format!("{width} x {height} pixels take {wanted} bytes, but {given} were given")))
}

/// The bits of the nearest finite half float.
pub fn half_float(value: f32) -> u16 {
    half::f16::from_f32(value.clamp(half::f16::MIN.to_f32(), half::f16::MAX.to_f32())).to_bits()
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

    fn decode(&self, [red, green, blue, alpha]: [u8; 4]) -> Vec4 {
        // The small extra weight keeps the colour of wholly clear areas.
        Vec3::from_array([red, green, blue].map(|byte| self.decoded[usize::from(byte)])).extend(1.0)
            * (f32::from(alpha) + 0.25)
    }

    fn encode(&self, mean: Vec4) -> [u8; 4] {
        let [red, green, blue] =
            (mean.truncate() / mean.w * Self::STEPS).round().to_array().map(|step| self.encoded[step as usize]);
        [red, green, blue, mean.w as u8]
    }
}
