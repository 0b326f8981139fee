//! The palette importer in C and the system in JavaScript. The Python panel is in `panels`.

use std::f32::consts::TAU;

use anyhow::Result;
use mortise_sdk::api::world::World;
use mortise_sdk::assets::Image;
use mortise_sdk::glam::Vec3;
use serde_json::{Value, json};

use crate::workshop::{self, Running};

#[test]
fn a_palette_becomes_an_image_with_a_pixel_for_each_colour() -> Result<()> {
    if !workshop::has("c") {
        return Ok(());
    }
    let module = workshop::example("palette")?;
    let running = Running::start(&module, &[])?;
    let pixels = |text: &[u8]| -> Result<_> {
        let (asset, data) = running.import("a.gpl", text)?;
        assert_eq!(asset.kind, Image::KIND);
        let image: Image = serde_json::from_str(&asset.description)?;
        let facts: Value = serde_json::from_str(&asset.facts)?;
        Ok((image.width, image.height, facts["colors"].as_u64(), image.pixels.read::<[u8; 4]>(&data)?.to_vec()))
    };
    let harbour = [[16, 42, 67, 255], [62, 124, 177, 255], [240, 244, 248, 255], [222, 145, 29, 255]];
    let harbour = [&harbour[..], &[[138, 60, 40, 255], [0; 4]]].concat();
    assert_eq!(pixels(&std::fs::read(module.join("samples/harbour.gpl"))?)?, (3, 2, Some(5), harbour));

    let from_windows = "\u{feff}GIMP Palette\r\nChannels: RGBA\r\n\r\n1 2 3 4\tÉté\r\n5 6 7 8";
    assert_eq!(pixels(from_windows.as_bytes())?, (2, 1, Some(2), vec![[1, 2, 3, 4], [5, 6, 7, 8]]));
    let (width, height, colours, _) = pixels(format!("GIMP Palette\n{}", "0 0 0\n".repeat(1000)).as_bytes())?;
    assert_eq!((width, height, colours), (256, 4, Some(1000)));
    Ok(())
}

#[test]
fn a_bad_palette_is_refused_with_its_line() -> Result<()> {
    if !workshop::has("c") {
        return Ok(());
    }
    let running = Running::start(&workshop::example("palette")?, &[])?;
    let cases: [(&[u8], &str); 10] = [
        (b"", "line 1 is not `GIMP Palette`"),
        (b"JASC-PAL\n0100\n", "line 1 is not `GIMP Palette`"),
        (b"G\0I\0M\0P\0", "it is not UTF-8 text"),
        (b"GIMP Palette\n# Nothing yet\n", "it has no colours"),
        (b"GIMP Palette\n\n1 2 3\n1 256 3\n", "line 4: green cannot be `256`"),
        (b"GIMP Palette\n1 2\n", "line 2: blue is missing"),
        (b"GIMP Palette\n1.5 2 3\n", "line 2: red cannot be `1.5`"),
        (b"GIMP Palette\n\xE9t\xC3\xA9 2 3\n", "line 2: red cannot be `?té`"),
        (b"GIMP Palette\nColumns: -1\n", "line 2: the number of columns cannot be `-1`"),
        (b"GIMP Palette\nChannels: CMYK\n", "line 2: the channels cannot be `CMYK`"),
    ];
    for (text, message) in cases {
        let error = running.import("a.gpl", text).unwrap_err();
        assert!(error.message.ends_with(message) && !error.hint.is_empty(), "{error:?}");
    }
    Ok(())
}

#[test]
fn bobbing_follows_a_sine_and_repeats_exactly() -> Result<()> {
    if !workshop::has("javascript") {
        return Ok(());
    }
    let module = workshop::example("bob")?;
    let entities = json!([
        {"id": "buoy", "name": "Buoy", "components": {"transform": {"position": [1, 2, 3]}, "bob": {}}},
        {"id": "lift", "name": "Lift", "components": {"transform": {}, "bob": {"reach": [2, 0, -1], "period": 0.5}}},
        {"id": "rock", "name": "Rock", "components": {"transform": {"position": [5, 0, 0]}}},
    ]);
    let hash = |running: &Running| running.kernel.import::<World>()?.state_hash();
    let (first, seconds) = (Running::play(&module, &entities, 100)?, 100.0 / 60.0);
    let swing = |period: f32| (TAU * seconds / period).sin();
    assert!(first.position("buoy")?.abs_diff_eq(Vec3::new(1.0, 2.0 + 0.25 * swing(2.0), 3.0), 1e-3));
    assert!(first.position("lift")?.abs_diff_eq(Vec3::new(2.0, 0.0, -1.0) * swing(0.5), 1e-3));
    assert_eq!(first.position("rock")?, Vec3::new(5.0, 0.0, 0.0));
    assert_eq!(hash(&Running::play(&module, &entities, 100)?)?, hash(&first)?);
    assert_ne!(hash(&Running::play(&module, &entities, 101)?)?, hash(&first)?);
    Ok(())
}
