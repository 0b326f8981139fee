//! BLP files, pixel for pixel.

use std::fs;

use mortise_samples::blp;
use mortise_sdk::api::assets::Assets;
use mortise_sdk::assets::Image;
use mortise_sdk::{ErrorKind, Result, serde_json};
use mortise_testing::Rig;

use crate::mounting;

fn rig() -> Result<Rig> {
    mounting(Rig::builder()).modules(&["mortise/blp", "mortise/images"]).start()
}

fn load(rig: &Rig, path: &str) -> Result<(u32, Vec<[u8; 4]>)> {
    let mut data = Vec::new();
    let image: Image = serde_json::from_str(&rig.import::<Assets>()?.load(path, &mut data)?.description)?;
    Ok((image.width, image.pixels.read(&data)?.to_vec()))
}

fn decode(rig: &Rig, name: &str, bytes: &[u8]) -> Result<Vec<[u8; 4]>> {
    rig.write(name, bytes).and_then(|()| load(rig, name)).map(|(_, pixels)| pixels)
}

#[test]
fn the_corpus_textures_give_their_pixels() -> Result<()> {
    let (Some(corpus), rig) = (mortise_testing::corpus(), rig()?) else { return Ok(()) };
    let pixels = |name: &str| decode(&rig, name, &fs::read(corpus.join("archives/blp").join(name))?);
    for (name, expected, channels, tolerance) in [
        ("colorPalettedMip8Blp2.blp", "color.png", 4, 0),
        ("colorDxtMip8Blp2.blp", "color.png", 4, 7),
        ("colorJpg75Mip8Blp1.blp", "color.png", 4, 4),
        ("test_simple_without_alpha.blp", "test_image_source.png", 3, 0),
        ("test_rect_with_alpha.blp", "test_image_source_rect.png", 4, 0),
    ] {
        let (ours, theirs) = (pixels(name)?, pixels(expected)?);
        let errors =
            ours.iter().zip(&theirs).flat_map(|(one, other)| (0..channels).map(|part| one[part].abs_diff(other[part])));
        assert!(ours.len() == theirs.len() && errors.clone().max() <= Some(tolerance), "{name}: {:?}", errors.max());
    }
    rig.write("Data/map.w3x", fs::read(corpus.join("archives/mpq/w3x2ini.w3x"))?)?;
    let (width, minimap) = load(&rig, "archive://WAR3MAPMAP.BLP")?;
    let [red, green, blue, alpha] = minimap[128 * 256 + 128];
    assert!((width, minimap.len(), alpha) == (256, 65536, 255) && red > green && green > blue, "{red} {green} {blue}");
    Ok(())
}

#[test]
fn narrow_alpha_and_the_other_block_formats_decode() -> Result<()> {
    let (rig, palette) = (rig()?, [[3, 2, 1, 99]]);
    let alphas = |pixels: Vec<[u8; 4]>| Vec::from_iter(pixels.iter().map(|pixel| pixel[3]));
    assert_eq!(alphas(decode(&rig, "a.blp", &blp::file(3, 1, [1, 1, 8], &palette, &[0, 0, 0, 0b101]))?), [255, 0, 255]);
    assert_eq!(
        decode(&rig, "b.blp", &blp::file(2, 1, [1, 4, 8], &palette, &[0, 0, 0xF1]))?,
        [[1, 2, 3, 17], [1, 2, 3, 255]]
    );
    // Blue and red, in the order that makes the fourth colour clear.
    let block = [0x1F, 0x00, 0x00, 0xF8, 0b11_01_00, 0, 0, 0];
    assert_eq!(
        decode(&rig, "c.blp", &blp::file(3, 1, [2, 1, 0], &[], &block))?,
        [[0, 0, 255, 255], [255, 0, 0, 255], [0; 4]]
    );
    assert_eq!(alphas(decode(&rig, "d.blp", &blp::file(3, 1, [2, 0, 0], &[], &block))?), [255; 3]);
    assert_eq!(
        alphas(decode(&rig, "e.blp", &blp::file(2, 1, [2, 8, 1], &[], &[[0x82; 8], block].concat()))?),
        [34, 136]
    );
    Ok(())
}

#[test]
fn a_size_that_the_data_cannot_fill_is_refused() -> Result<()> {
    let rig = rig()?;
    let kind =
        |name, side| decode(&rig, name, &blp::file(side, side, [2, 8, 7], &[], &[0; 16])).map_err(|error| error.kind);
    assert_eq!([kind("a.blp", 1 << 30), kind("b.blp", 8192)], [Err(ErrorKind::Limit), Err(ErrorKind::Invalid)]);
    Ok(())
}
