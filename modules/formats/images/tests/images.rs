//! Importing images that are encoded here.

use std::io::Cursor;

use image::{DynamicImage, ImageBuffer, ImageFormat, Luma, Rgb, Rgba};
use mortise_sdk::api::assets::Assets;
use mortise_sdk::assets::Image;
use mortise_sdk::{ErrorKind, Result};
use mortise_testing::Rig;

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).expect("the format takes this image");
    file.into_inner()
}

/// The facts and the pixels.
fn import(name: &str, file: &[u8]) -> Result<(String, Vec<[u8; 4]>)> {
    let rig = Rig::new(&["mortise/assets", "mortise/images"])?;
    rig.write(name, file)?;
    let mut data = Vec::<u8>::new();
    let asset = rig.import::<Assets>()?.load(name, &mut data)?;
    let image: Image = serde_json::from_str(&asset.description)?;
    Ok((asset.facts, image.pixels.read(&data)?.to_vec()))
}

#[test]
fn every_kind_of_pixel_becomes_rgba_with_the_top_row_first() -> Result<()> {
    let color = encode(ImageBuffer::from_fn(1, 2, |_, y| Rgba([y as u8, 2, 3, 4])), ImageFormat::Png);
    assert_eq!(import("a.png", &color)?, (r#"{"width":1,"height":2}"#.to_owned(), vec![[0, 2, 3, 4], [1, 2, 3, 4]]));
    let deep_grey = encode(ImageBuffer::from_pixel(1, 1, Luma([0x8080_u16])), ImageFormat::Png);
    assert_eq!(import("a.png", &deep_grey)?.1, [[128, 128, 128, 255]]);
    let photo = encode(ImageBuffer::from_pixel(8, 8, Rgb([128_u8; 3])), ImageFormat::Jpeg);
    for name in ["a.JPG", "a.jpeg", "misnamed.png"] {
        assert_eq!(import(name, &photo)?.1, [[128, 128, 128, 255]; 64]);
    }
    Ok(())
}

#[test]
fn damaged_and_oversized_images_are_refused() {
    let wide = encode(ImageBuffer::from_pixel(20_000, 1, Luma([0_u8])), ImageFormat::Png);
    assert_eq!(import("a.png", &wide).unwrap_err().kind, ErrorKind::Limit);
    let noisy = encode(ImageBuffer::from_fn(64, 64, |x, y| Luma([(x * x * y) as u8])), ImageFormat::Png);
    let error = import("a.png", &noisy[..noisy.len() / 2]).unwrap_err();
    assert!(error.message.starts_with("a.png: the image is damaged"), "{error}");
    assert_eq!(import("a.png", b"").unwrap_err().kind, ErrorKind::Invalid);
}
