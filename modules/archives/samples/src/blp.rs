//! Textures.

use crate::bytes;

/// A BLP2 file with one mipmap. `kind` is its encoding, its bits of alpha and its kind of alpha.
pub fn file(width: usize, height: usize, kind: [u8; 3], palette: &[[u8; 4]], data: &[u8]) -> Vec<u8> {
    let mut file = [&b"BLP2\x01\0\0\0"[..], &kind, &[0], &bytes(&[width as u32, height as u32, 148 + 1024])].concat();
    for (end, next) in [(84, bytes(&[data.len() as u32])), (148, bytes(palette)), (148 + 1024, data.to_vec())] {
        file.resize(end, 0);
        file.extend(next);
    }
    file
}

/// One that is not compressed, from each place's red, green, blue and alpha.
pub fn raw(width: usize, height: usize, pixel: impl Fn(usize, usize) -> [u8; 4]) -> Vec<u8> {
    let pixels = (0..width * height).map(|place| pixel(place % width, place / width));
    file(
        width,
        height,
        [3, 8, 8],
        &[],
        &Vec::from_iter(pixels.flat_map(|[red, green, blue, alpha]| [blue, green, red, alpha])),
    )
}
