//! Decodes PNG, JPEG and Radiance files into an asset's data, for image files and for images inside models.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};
use mortise_sdk::assets::{Image, Panorama, Span};
use mortise_sdk::{Error, Result, Sink};

/// The most pixels along a side.
pub const SIDE_LIMIT: u32 = 16_384;
/// The most pixels in an image: 8192 squared, or 256 MiB.
pub const PIXEL_LIMIT: u64 = 1 << 26;

/// Appends an image's pixels to `data`. The format is told from the content, not from a name.
pub fn decode(bytes: &[u8], data: &mut Sink<'_>) -> Result<Image> {
    let Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) = image::guess_format(bytes) else {
        return Err(Error::invalid("this is not a PNG or JPEG image").with_hint("export it as PNG or JPEG"));
    };
    let image = read(bytes, format)?.into_rgba8();
    Ok(Image { width: image.width(), height: image.height(), pixels: Span::append(data, image.as_raw())? })
}

/// The same for a Radiance file. None if it is not one.
pub fn decode_panorama(bytes: &[u8], data: &mut Sink<'_>) -> Result<Option<Panorama>> {
    if image::guess_format(bytes).ok() != Some(ImageFormat::Hdr) {
        return Ok(None);
    }
    let image = read(bytes, ImageFormat::Hdr)?.into_rgb32f();
    Ok(Some(Panorama { width: image.width(), height: image.height(), pixels: Span::append(data, image.as_raw())? }))
}

fn read(bytes: &[u8], format: ImageFormat) -> Result<DynamicImage> {
    let decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    if width.max(height) > SIDE_LIMIT || u64::from(width) * u64::from(height) > PIXEL_LIMIT {
        return Err(Error::limit(format!("an image of {width} by {height} pixels is too large"))
            .with_hint(format!("scale it down to at most {SIDE_LIMIT} pixels a side and {PIXEL_LIMIT} in all")));
    }
    DynamicImage::from_decoder(decoder).map_err(damaged)
}

fn damaged(error: ImageError) -> Error {
    Error::invalid(format!("the image is damaged: {}", error.to_string().trim_end())).with_hint("export it again")
}
