//! BLP textures, versions 1 and 2. Only the largest mipmap is read.

use mortise_binary::{Bytes, damaged};
use mortise_sdk::{Error, Result};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// The most pixels along a side.
const SIDE_LIMIT: usize = 8192;

/// A decoded texture.
pub struct Picture {
    /// In pixels.
    pub width: usize,
    /// In pixels.
    pub height: usize,
    /// sRGB with straight alpha, top row first.
    pub pixels: Vec<[u8; 4]>,
    /// How it was stored.
    pub encoding: &'static str,
}

/// Decodes a file.
pub fn decode(bytes: &[u8]) -> Result<Picture> {
    // The table of mipmaps has 16 offsets and 16 sizes. A palette, or the start of a JPEG, follows it.
    let (kind, alpha_bits, table) = match bytes.first_chunk() {
        Some(b"BLP1") => ([bytes.value(4)?, 1, 0], bytes.word(8)? & 0xF, 28),
        Some(b"BLP2") => ([bytes.value(4)?, bytes.value(8)?, bytes.value(10)?], bytes.value::<u8>(9)?.into(), 20),
        _ => return Err(Error::invalid("this is not a BLP1 or BLP2 texture").with_hint("choose another file")),
    };
    let (width, height) = (bytes.word(12)?, bytes.word(16)?);
    if ![width, height].iter().all(|side| (1..=SIDE_LIMIT).contains(side)) {
        return Err(Error::limit(format!("it claims {width} by {height} pixels"))
            .with_hint(format!("a side must be from 1 to {SIDE_LIMIT}")));
    }
    let (data, shared) = (bytes.rest(bytes.word(table)?)?, bytes.rest(table + 128)?);
    let (encoding, mut pixels) = match kind {
        [0_u8, ..] => {
            let whole = [shared.part(4, shared.word(0)?)?, data.part(0, bytes.word(table + 64)?)?].concat();
            ("jpeg", from_jpeg(&whole, width, height)?)
        }
        [1, 1, _] => ("palette", from_palette(data, &shared.values(0, 256)?, width * height, alpha_bits)?),
        [1, 2, 7] => ("dxt5", from_blocks(data, width, height, 16, bcdec_rs::bc3)?),
        [1, 2, 1] if alpha_bits > 1 => ("dxt3", from_blocks(data, width, height, 16, bcdec_rs::bc2)?),
        [1, 2, 0 | 1] => ("dxt1", from_blocks(data, width, height, 8, bcdec_rs::bc1)?),
        [1, 3 | 4, _] => ("raw", data.values(0, width * height)?.into_iter().map(from_bgra).collect()),
        _ => {
            return Err(Error::unsupported(format!("its encoding, {kind:?}, is not known"))
                .with_hint("use the files of a client from 1.12 to 3.3.5"));
        }
    };
    if alpha_bits == 0 {
        pixels.iter_mut().for_each(|pixel| pixel[3] = u8::MAX);
    }
    Ok(Picture { width, height, pixels, encoding })
}

fn from_bgra([blue, green, red, alpha]: [u8; 4]) -> [u8; 4] {
    [red, green, blue, alpha]
}

/// After the indices comes the alpha, packed from the low bits up.
fn from_palette(data: &[u8], palette: &[[u8; 4]], count: usize, alpha_bits: usize) -> Result<Vec<[u8; 4]>> {
    if ![0, 1, 4, 8].contains(&alpha_bits) {
        return Err(damaged(format!("it claims {alpha_bits} bits of alpha")));
    }
    let (indices, alphas) = (data.part(0, count)?, data.part(count, (count * alpha_bits).div_ceil(8))?);
    let full = (1 << alpha_bits) - 1;
    let pixel = |(place, index): (usize, &u8)| {
        let [blue, green, red, _] = palette[usize::from(*index)];
        let packed = alphas.get(place * alpha_bits / 8).map_or(0, |byte| usize::from(byte >> (place * alpha_bits % 8)));
        [red, green, blue, ((packed & full) * 255 / full.max(1)) as u8]
    };
    Ok(indices.iter().enumerate().map(pixel).collect())
}

fn from_blocks(
    data: &[u8],
    width: usize,
    height: usize,
    size: usize,
    decode: fn(&[u8], &mut [u8], usize),
) -> Result<Vec<[u8; 4]>> {
    let across = width.div_ceil(4);
    let blocks = data.part(0, across * height.div_ceil(4) * size)?;
    let (mut pixels, mut square) = (vec![[0; 4]; width * height], [[0; 4]; 16]);
    for (index, block) in blocks.chunks_exact(size).enumerate() {
        let (left, top) = (index % across * 4, index / across * 4);
        decode(block, square.as_flattened_mut(), 16);
        for (row, decoded) in (top..height).zip(square.chunks(4)) {
            let length = (width - left).min(4);
            pixels[row * width + left..][..length].copy_from_slice(&decoded[..length]);
        }
    }
    Ok(pixels)
}

/// Its four channels are blue, green, red and alpha as they are, whatever a JPEG reader would take them for.
fn from_jpeg(whole: &[u8], width: usize, height: usize) -> Result<Vec<[u8; 4]>> {
    let explain = |error| damaged(format!("its JPEG does not decode: {error}"));
    let options =
        DecoderOptions::default().set_max_width(width.next_multiple_of(16)).set_max_height(height.next_multiple_of(16));
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(whole), options.set_strict_mode(true));
    decoder.decode_headers().map_err(explain)?;
    let stored = decoder.input_colorspace().filter(|space| space.num_components() == 4);
    decoder.set_options(decoder.options().jpeg_set_out_colorspace(stored.unwrap_or(ColorSpace::RGBA)));
    let (decoded, (across, down)) = (decoder.decode().map_err(explain)?, decoder.dimensions().unwrap_or_default());
    if across < width || down < height || decoded.len() != 4 * across * down {
        return Err(damaged(format!("its JPEG has {across} by {down} pixels, not {width} by {height}")));
    }
    let rows = decoded.as_chunks().0.chunks(across).take(height);
    Ok(rows.flat_map(|row| row[..width].iter().copied().map(from_bgra)).collect())
}
