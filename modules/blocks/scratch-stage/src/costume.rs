//! A costume's pixels, for drawing and for touching.

use mortise_sdk::glam::{DVec2, UVec2};
use mortise_sdk::{Error, Result};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, Font, FontData, FontKey, FontResolver, ImageHrefResolver, Resolvers};
use serde::Deserialize;

/// A drawing gets this many pixels for each step, unless that would pass the side.
const SHARPNESS: f32 = 3.0;
const MOST_SIDE: u32 = 2048;

/// An entry of a sprite's `costumes` or `sounds`.
#[derive(Deserialize)]
pub struct Asset {
    pub name: String,
    /// None if the project lacked its file.
    pub tile: Option<String>,
    /// In its file's pixels, from the top left; by default its middle.
    pub center: Option<DVec2>,
    /// A bitmap's pixels in a step.
    pub resolution: f64,
}

#[derive(Default)]
pub struct Picture {
    pub size: UVec2,
    /// sRGB with straight alpha, top row first.
    pub pixels: Vec<[u8; 4]>,
    /// Its pixels in a step.
    pub density: f64,
    /// In its pixels.
    pub center: DVec2,
    /// The least and the greatest corner of what is not clear, in its pixels.
    pub opaque: [DVec2; 2],
    pub is_bitmap: bool,
}

/// Sets every text in the editor's font.
struct OneFont;

impl FontResolver for OneFont {
    fn select_font(&self, _: &Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(FontData::new(include_bytes!("../../../platform/ui/fonts/Inter-Regular.otf"), 0))
    }
}

impl Picture {
    pub fn decode(asset: &Asset, bytes: &[u8]) -> Result<Self> {
        let mut picture = if image::guess_format(bytes).is_ok() {
            Self::of_bitmap(asset, bytes)
        } else {
            Self::of_drawing(asset, bytes)
        }?;
        let width = picture.size.x as usize;
        let places = picture
            .pixels
            .iter()
            .enumerate()
            .filter(|(_, pixel)| pixel[3] > 0)
            .map(|(at, _)| DVec2::new((at % width) as f64, (at / width) as f64));
        let [least, greatest] =
            places.fold([DVec2::MAX, DVec2::MIN], |[least, greatest], at| [least.min(at), greatest.max(at + 1.0)]);
        picture.opaque = if least.x <= greatest.x { [least, greatest] } else { [picture.center; 2] };
        Ok(picture)
    }

    fn of_bitmap(asset: &Asset, bytes: &[u8]) -> Result<Self> {
        let image = image::load_from_memory(bytes).map_err(Error::invalid)?.into_rgba8();
        let (size, density) = (UVec2::from(image.dimensions()), asset.resolution.clamp(0.1, 16.0));
        let (pixels, center) =
            (image.pixels().map(|pixel| pixel.0).collect(), asset.center.unwrap_or(size.as_dvec2() / 2.0));
        Ok(Self { size, pixels, density, center, is_bitmap: true, ..Self::default() })
    }

    fn of_drawing(asset: &Asset, bytes: &[u8]) -> Result<Self> {
        // A drawing may hold pictures, but reaches no file.
        let image_href = ImageHrefResolver { resolve_string: Box::new(|_, _, _| None), ..Default::default() };
        let tree =
            match usvg::Tree::from_data(bytes, &usvg::Options::default(), &Resolvers { image_href, font: &OneFont }) {
                // Scratch's empty costume has no size.
                Err(usvg::Error::InvalidSize) => return Ok(Self { density: 1.0, ..Self::default() }),
                tree => tree.map_err(Error::invalid)?,
            };
        let steps = DVec2::new(tree.size().width().into(), tree.size().height().into());
        let density = SHARPNESS.min(MOST_SIDE as f32 / steps.max_element() as f32);
        let size = (steps * f64::from(density)).ceil().as_uvec2().clamp(UVec2::ONE, UVec2::splat(MOST_SIDE));
        let mut canvas = Pixmap::new(size.x, size.y).ok_or_else(|| Error::invalid("it has no size"))?;
        resvg::render(&tree, Transform::from_scale(density, density), &mut canvas.as_mut());
        let pixels = canvas
            .pixels()
            .iter()
            .map(|pixel| pixel.demultiply())
            .map(|it| [it.red(), it.green(), it.blue(), it.alpha()])
            .collect();
        Ok(Self {
            size,
            pixels,
            density: density.into(),
            center: asset.center.unwrap_or(steps / 2.0) * f64::from(density),
            ..Self::default()
        })
    }

    /// Clear outside it.
    pub fn at(&self, place: DVec2) -> [u8; 4] {
        let is_inside = place.cmpge(DVec2::ZERO).all() && place.cmplt(self.size.as_dvec2()).all();
        if is_inside { self.pixels[place.y as usize * self.size.x as usize + place.x as usize] } else { [0; 4] }
    }
}
