//! egui's triangles and textures, handed to the renderer.

use std::collections::HashMap;
use std::sync::Arc;

use egui::epaint::{ClippedPrimitive, ImageData, ImageDelta, Primitive, Vertex};
use egui::{ColorImage, TextureId, TextureWrapMode, TexturesDelta};
use mortise_sdk::Result;
use mortise_sdk::api::renderer::{OverlayDraw, Renderer};
use mortise_sdk::api::window::WindowState;

/// One of egui's own textures. The pixels are kept, so that a restarted renderer can have them too.
struct Texture {
    image: ColorImage,
    repeats: bool,
    /// None until the renderer has it.
    handle: Option<u64>,
    /// Places and pixels that the renderer's copy lacks.
    patches: Vec<([usize; 2], Arc<ColorImage>)>,
}

/// egui's one repeating texture is a tiny chequer, which the renderer's filtering would blur.
fn enlarged(image: &ColorImage) -> ColorImage {
    const TIMES: usize = 16;
    let [width, height] = image.size.map(|side| side * TIMES);
    let pixels = (0..width * height).map(|at| image[(at % width / TIMES, at / width / TIMES)]);
    ColorImage::new([width, height], pixels.collect())
}

#[derive(Default)]
pub struct Overlay {
    textures: HashMap<TextureId, Texture>,
    /// Handles to destroy.
    retired: Vec<u64>,
    renderer_epoch: u32,
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
}

impl Overlay {
    pub fn absorb(&mut self, changes: &mut TexturesDelta) {
        for (id, deltas) in changes.set.drain() {
            deltas.into_iter().for_each(|delta| self.apply(id, delta));
        }
        for id in changes.free.drain() {
            self.retired.extend(self.textures.remove(&id).and_then(|texture| texture.handle));
        }
    }

    fn apply(&mut self, id: TextureId, delta: ImageDelta) {
        let ImageData::Color(image) = delta.image;
        let Some([x, y]) = delta.pos else {
            let repeats = delta.options.wrap_mode == TextureWrapMode::Repeat;
            let image = if repeats { enlarged(&image) } else { Arc::unwrap_or_clone(image) };
            let texture = Texture { image, repeats, handle: None, patches: Vec::new() };
            return self.retired.extend(self.textures.insert(id, texture).and_then(|old| old.handle));
        };
        let Some(texture) = self.textures.get_mut(&id).filter(|_| !image.pixels.is_empty()) else { return };
        let stride = texture.image.width();
        for (row, pixels) in image.pixels.chunks(image.width()).enumerate() {
            texture.image.pixels[(y + row) * stride + x..][..pixels.len()].copy_from_slice(pixels);
        }
        if texture.handle.is_some() {
            texture.patches.push(([x, y], image));
        }
    }

    fn upload(&mut self, renderer: Renderer) -> Result<()> {
        let epoch = renderer.epoch()?;
        if std::mem::replace(&mut self.renderer_epoch, epoch) != epoch {
            self.retired.clear();
            for texture in self.textures.values_mut() {
                (texture.handle, texture.patches) = (None, Vec::new());
            }
        }
        self.retired.drain(..).try_for_each(|handle| renderer.destroy(handle))?;
        for Texture { image, repeats, handle, patches } in self.textures.values_mut() {
            let Some(handle) = *handle else {
                *handle = Some(renderer.create_texture(
                    image.width() as u32,
                    image.height() as u32,
                    &image.pixels,
                    *repeats,
                )?);
                continue;
            };
            for ([x, y], patch) in patches.drain(..) {
                let [width, height] = patch.size.map(|side| side as u32);
                renderer.write_texture(handle, x as u32, y as u32, width, height, &patch.pixels)?;
            }
        }
        Ok(())
    }

    pub fn draw(&mut self, renderer: Renderer, meshes: &[ClippedPrimitive], window: WindowState) -> Result<()> {
        self.upload(renderer)?;
        self.vertices.clear();
        self.indices.clear();
        let pixel = |points: f32, most: u32| ((points * window.pixels_per_point).round() as u32).min(most);
        let mut draws = Vec::new();
        for ClippedPrimitive { clip_rect: clip, primitive } in meshes {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let texture = match mesh.texture_id {
                TextureId::User(handle) => Some(handle),
                own => self.textures.get(&own).and_then(|texture| texture.handle),
            };
            let Some(texture) = texture else { continue };
            let [left, right] = [clip.min.x, clip.max.x].map(|x| pixel(x, window.width));
            let [top, bottom] = [clip.min.y, clip.max.y].map(|y| pixel(y, window.height));
            if left < right && top < bottom {
                let (first_index, index_count) = (self.indices.len() as u32, mesh.indices.len() as u32);
                draws.push(OverlayDraw { texture, first_index, index_count, clip: (left, top, right, bottom) });
                let base = self.vertices.len() as u32;
                self.indices.extend(mesh.indices.iter().map(|index| base + index));
                self.vertices.extend_from_slice(&mesh.vertices);
            }
        }
        renderer.draw_overlay(&self.vertices, &self.indices, &draws, window.pixels_per_point).or_else(|_| {
            // One panel's stale texture must not blank the whole window.
            draws.retain(|draw| self.textures.values().any(|texture| texture.handle == Some(draw.texture)));
            renderer.draw_overlay(&self.vertices, &self.indices, &draws, window.pixels_per_point)
        })
    }
}
