//! Turns rectangles, text and pictures into the triangles of one pass.

use std::collections::HashMap;
use std::sync::Arc;

use epaint::text::{FontData, FontDefinitions, Fonts, LayoutJob, TextOptions};
use epaint::{
    Color32, FontFamily, FontId, Galley, Mesh, Pos2, Rect, Shape, Stroke, TessellationOptions, Tessellator,
    emath::Align, pos2,
};
use guillotiere::{SimpleAtlasAllocator, size2};
use mortise_drawing::{Resource, load};
use mortise_sdk::api::effects::{Effects, ShaderFile};
use mortise_sdk::api::{assets::Assets, files::Files, math::Color, renderer::Renderer};
use mortise_sdk::assets::Image;
use mortise_sdk::glam::Vec2;
use mortise_sdk::serde_json::json;
use mortise_sdk::{Error, Result, log};

use crate::element::{Area, HEIGHT};

const EFFECT: &str = "hud";
const USUAL_FONT: &str = "Inter";
/// Of the texture that all pictures share, in pixels.
const SHEET: u32 = 2048;
const MOST_VERTICES: usize = 1 << 17;

/// As `Corner` in hud.wgsl: a place, a place in a texture, a colour's bits, and 1 for a picture.
type Corner = [u32; 6];

pub struct Surface {
    renderer: Renderer,
    assets: Assets,
    files: Files,
    definitions: FontDefinitions,
    fonts: Fonts,
    glyphs: Option<Resource>,
    sheet: Option<Resource>,
    room: SimpleAtlasAllocator,
    /// Where each is in the sheet; none for one that cannot be shown.
    pictures: HashMap<String, Option<Rect>>,
    /// Of the view.
    pixels: Vec2,
    shapes: Vec<(Shape, bool)>,
    /// What the effect's buffer holds.
    sent: Vec<Corner>,
}

fn color32(color: Color) -> Color32 {
    let [red, green, blue, alpha] =
        [color.red, color.green, color.blue, color.alpha].map(|part| (part * 255.0).round() as u8);
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

fn add_font(definitions: &mut FontDefinitions, name: &str, data: Option<FontData>) {
    let first = data.map(|data| definitions.font_data.insert(name.to_owned(), Arc::new(data))).map(|_| name.to_owned());
    let fallbacks = definitions
        .families
        .get(&FontFamily::Name(USUAL_FONT.into()))
        .or(definitions.families.get(&FontFamily::Proportional));
    definitions.families.insert(
        FontFamily::Name(name.into()),
        first.into_iter().chain(fallbacks.into_iter().flatten().cloned()).collect(),
    );
}

impl Surface {
    pub fn new(renderer: Renderer, assets: Assets, files: Files) -> Self {
        let mut definitions = FontDefinitions::default();
        add_font(
            &mut definitions,
            USUAL_FONT,
            Some(FontData::from_static(include_bytes!("../../ui/fonts/Inter-SemiBold.otf"))),
        );
        let (fonts, room) = (
            Fonts::new(TextOptions::default(), definitions.clone()),
            SimpleAtlasAllocator::new(size2(SHEET as i32, SHEET as i32)),
        );
        let (glyphs, sheet, pictures, shapes, sent) = Default::default();
        Self {
            renderer,
            assets,
            files,
            definitions,
            fonts,
            glyphs,
            sheet,
            room,
            pictures,
            pixels: Vec2::ONE,
            shapes,
            sent,
        }
    }

    pub fn begin(&mut self, pixels: Vec2) {
        self.pixels = pixels;
        self.fonts.begin_pass(TextOptions::default(), Default::default());
    }

    pub fn aspect(&self) -> f32 {
        self.pixels.x / self.pixels.y
    }

    /// From the top left, with Y down.
    fn point(&self, place: Vec2) -> Pos2 {
        pos2(place.x + self.aspect() * HEIGHT / 2.0, HEIGHT / 2.0 - place.y)
    }

    fn rect(&self, area: Area) -> Rect {
        Rect::from_center_size(self.point(area.middle), area.size.max(Vec2::ZERO).to_array().into())
    }

    pub fn rectangle(&mut self, area: Area, rounding: f32, color: Color) {
        // Its soft edge would otherwise show at the rim of a panel that fills the picture.
        self.shapes.push((
            Shape::rect_filled(
                self.rect(area).expand(f32::from(area.size.y >= HEIGHT) * 2.0),
                rounding,
                color32(color),
            ),
            false,
        ));
    }

    pub fn triangle(&mut self, corners: [Vec2; 3], color: Color) {
        self.shapes.push((
            Shape::convex_polygon(corners.map(|corner| self.point(corner)).into(), color32(color), Stroke::NONE),
            false,
        ));
    }

    fn load_font(&mut self, path: &str) {
        let mut bytes = Vec::<u8>::new();
        let read = self.files.read(path, &mut bytes).and_then(|()| {
            skrifa::FontRef::from_index(&bytes, 0)
                .map(drop)
                .map_err(|error| Error::invalid(error).with_hint("choose a TTF or OTF file"))
        });
        let data = read
            .inspect_err(|error| log::warn!("the font `{path}` is not used: {error}"))
            .ok()
            .map(|()| FontData::from_owned(bytes));
        add_font(&mut self.definitions, path, data);
        // What was laid out so far points into the old fonts' glyphs.
        (self.fonts, self.shapes) = (Fonts::new(TextOptions::default(), self.definitions.clone()), Vec::new());
    }

    fn galley(&mut self, text: &str, font: &str, size: f32, wrap: f32) -> Arc<Galley> {
        let family = FontFamily::Name(if font.is_empty() { USUAL_FONT } else { font }.into());
        if !self.definitions.families.contains_key(&family) {
            self.load_font(font);
        }
        let job = LayoutJob::simple(text.to_owned(), FontId::new(size.round(), family), Color32::PLACEHOLDER, wrap);
        self.fonts.with_pixels_per_point(self.pixels.y / HEIGHT).layout_job(LayoutJob { halign: Align::Center, ..job })
    }

    pub fn measure(&mut self, text: &str, font: &str, size: f32, wrap: f32) -> Vec2 {
        <[f32; 2]>::from(self.galley(text, font, size, wrap).size()).into()
    }

    pub fn text(&mut self, text: &str, font: &str, size: f32, wrap: f32, middle: Vec2, color: Color) {
        let galley = self.galley(text, font, size, wrap);
        self.shapes
            .push((Shape::galley(self.point(middle + Vec2::Y * galley.size().y / 2.0), galley, color32(color)), false));
    }

    fn load_picture(&mut self, path: &str) -> Result<Rect> {
        let (renderer, (Image { width, height, pixels }, data)) =
            (self.renderer, load::<Image>(self.assets, path, Image::KIND)?);
        let full = || {
            Error::limit(format!("the HUD's pictures do not fit in {SHEET} x {SHEET} pixels"))
                .with_hint("use smaller ones")
        };
        let corner = self.room.allocate(size2(width as i32 + 1, height as i32 + 1)).ok_or_else(full)?.min;
        let blank = || {
            renderer
                .create_texture(SHEET, SHEET, &vec![0_u32; (SHEET * SHEET) as usize], false)
                .map(|it| Resource::new(renderer, it))
        };
        let sheet = self.sheet.take().map_or_else(blank, Ok)?;
        renderer.write_texture(
            self.sheet.insert(sheet).handle(),
            corner.x as u32,
            corner.y as u32,
            width,
            height,
            pixels.read::<u8>(&data)?,
        )?;
        let rect = Rect::from_min_size(pos2(corner.x as f32, corner.y as f32), [width as f32, height as f32].into());
        Ok(rect.shrink(0.5) / SHEET as f32)
    }

    pub fn picture(&mut self, path: &str, area: Area, tint: Color) {
        let part = self.pictures.get(path).copied().unwrap_or_else(|| {
            let loaded = self
                .load_picture(path)
                .inspect_err(|error| log::warn!("the picture `{path}` is not shown: {error}"))
                .ok();
            *self.pictures.entry(path.to_owned()).or_insert(loaded)
        });
        if let Some(part) = part {
            let (mut mesh, scale) = (Mesh::default(), (area.size.x / part.width()).min(area.size.y / part.height()));
            mesh.add_rect_with_uv(
                self.rect(Area { size: Vec2::new(part.width(), part.height()) * scale, ..area }),
                part,
                color32(tint),
            );
            self.shapes.push((mesh.into(), true));
        }
    }

    fn corners(&mut self) -> Vec<Corner> {
        let (size, discs) = (self.fonts.font_image_size(), self.fonts.texture_atlas().prepared_discs());
        let mut tessellator = Tessellator::new(self.pixels.y / HEIGHT, TessellationOptions::default(), size, discs);
        let (half, mut corners) = (Vec2::new(self.aspect(), 1.0) * HEIGHT / 2.0, Vec::new());
        for (shape, is_picture) in self.shapes.drain(..) {
            let mut mesh = Mesh::default();
            tessellator.tessellate_shape(shape, &mut mesh);
            corners.extend(mesh.indices.iter().map(|index| mesh.vertices[*index as usize]).map(|it| {
                let [x, y, u, v] =
                    [it.pos.x / half.x - 1.0, 1.0 - it.pos.y / half.y, it.uv.x, it.uv.y].map(f32::to_bits);
                [x, y, u, v, u32::from_le_bytes(it.color.to_array()), is_picture.into()]
            }));
        }
        corners.truncate(MOST_VERTICES / 3 * 3);
        corners
    }

    /// Has this frame draw all that was given since `begin`.
    pub fn finish(&mut self, effects: Effects) -> Result<()> {
        let (renderer, corners, is_new) = (self.renderer, self.corners(), !effects.keep(EFFECT)?);
        if is_new {
            let description = json!({
                "buffers": { "corners": MOST_VERTICES * size_of::<Corner>() },
                "textures": { "glyphs": { "size": "given" }, "sheet": { "size": "given" } },
                "passes": [{ "name": "draw", "stage": "after-tone-mapping", "shaders": ["hud.wgsl"], "vertex": "place", "fragment": "shade", "blend": "alpha", "counts": [0] }],
            });
            effects.install(
                EFFECT,
                &description.to_string(),
                &[ShaderFile { name: "hud.wgsl".to_owned(), text: include_str!("hud.wgsl").to_owned() }],
            )?;
        }
        let has_new_glyphs = self.fonts.font_image_delta().is_some();
        if has_new_glyphs {
            let image = self.fonts.image();
            self.glyphs = Some(Resource::new(
                renderer,
                renderer.create_texture(image.width() as u32, image.height() as u32, &image.pixels, false)?,
            ));
        }
        if is_new || has_new_glyphs || corners != self.sent {
            for (name, texture) in [("glyphs", &self.glyphs), ("sheet", &self.sheet)] {
                texture.as_ref().map_or(Ok(()), |texture| effects.set_texture(EFFECT, name, texture.handle()))?;
            }
            effects.write_buffer(EFFECT, "corners", 0, &corners)?;
            effects.set_counts(EFFECT, "draw", corners.len() as u32, 1, 1)?;
            self.sent = corners;
        }
        Ok(())
    }
}
