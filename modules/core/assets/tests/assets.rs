//! Choosing importers and caching their results, with the real image and model importers.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{Rgba, RgbaImage};
use mortise_sdk::api::assets::Assets;
use mortise_sdk::serde_json::json;
use mortise_sdk::{Error, ErrorKind, Result};
use mortise_testing::Rig;

fn start(settings: &str) -> Result<Rig> {
    Rig::builder()
        .modules(&["mortise/assets", "mortise/images", "mortise/gltf"])
        .settings("mortise/assets", settings)
        .start()
}

/// A square PNG in which every byte is `shade`.
fn png(side: u32, shade: u8) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    let image = RgbaImage::from_pixel(side, side, Rgba([shade; 4]));
    image.write_to(&mut file, image::ImageFormat::Png).expect("writing to memory cannot fail");
    file.into_inner()
}

/// A model whose data is one texture. It has another that cannot be used, so each import logs a warning.
fn model(texture: &str) -> String {
    let material = |index| json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": index } } });
    let model = json!({
        "asset": { "version": "2.0" },
        "images": [{ "uri": texture }, { "uri": "unusable:" }],
        "textures": [{ "source": 0 }, { "source": 1 }],
        "materials": [material(0), material(1)],
    });
    model.to_string()
}

/// Writes a model that needs no side file.
fn paint(rig: &Rig, path: &str, side: u32, shade: u8) -> Result<()> {
    rig.write(path, model(&format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png(side, shade)))))
}

/// The first byte of an asset's data, and whether an importer had to run.
fn load(rig: &Rig, path: &str) -> Result<(Option<u8>, bool)> {
    let imports =
        || Ok::<_, Error>(rig.messages()?.iter().filter(|message| message.text.contains("`unusable:`")).count());
    let (before, mut data) = (imports()?, Vec::<u8>::new());
    rig.import::<Assets>()?.load(path, &mut data)?;
    Ok((data.first().copied(), imports()? > before))
}

#[test]
fn content_is_imported_once_whatever_its_name() -> Result<()> {
    let rig = start("")?;
    paint(&rig, "a.gltf", 2, 10)?;
    paint(&rig, "copy.GLTF", 2, 10)?;
    assert_eq!(load(&rig, "a.gltf")?, (Some(10), true));
    assert_eq!(load(&rig, "a.gltf")?, (Some(10), false));
    assert_eq!(load(&rig, "copy.GLTF")?, (Some(10), false));
    paint(&rig, "a.gltf", 2, 20)?;
    assert_eq!(load(&rig, "a.gltf")?, (Some(20), true));
    Ok(())
}

#[test]
fn a_side_file_that_appears_or_changes_imports_the_asset_again() -> Result<()> {
    let rig = start("")?;
    rig.write("one/model.gltf", model("skin.png"))?;
    rig.write("two/model.gltf", model("skin.png"))?;
    rig.write("two/skin.png", png(1, 99))?;
    assert_eq!(load(&rig, "one/model.gltf")?, (None, true));
    for shade in [1, 2] {
        rig.write("one/skin.png", png(1, shade))?;
        assert_eq!(load(&rig, "one/model.gltf")?, (Some(shade), true));
        assert_eq!(load(&rig, "one/model.gltf")?, (Some(shade), false));
    }
    assert_eq!(load(&rig, "two/model.gltf")?, (Some(99), true));
    Ok(())
}

#[test]
fn the_least_recently_used_asset_leaves_a_full_cache() -> Result<()> {
    let rig = start("cache-megabytes = 1")?;
    // Two of the small ones fit.
    for (path, side, shade) in [("a.gltf", 320, 1), ("b.gltf", 320, 2), ("c.gltf", 320, 3), ("huge.gltf", 600, 4)] {
        paint(&rig, path, side, shade)?;
    }
    let names = ["a", "b", "a", "c", "huge", "huge", "a", "c", "b"];
    let imported = names.map(|name| load(&rig, &format!("{name}.gltf")).unwrap().1);
    assert_eq!(imported, [true, true, false, true, true, true, false, false, true]);
    Ok(())
}

#[test]
fn failures_name_the_file() -> Result<()> {
    let rig = start("")?;
    rig.write("notes.png", "text")?;
    assert_eq!(load(&rig, "gone.png").unwrap_err().kind, ErrorKind::NotFound);
    assert_eq!(load(&rig, "notes.png").unwrap_err().message, "notes.png: this is not a PNG or JPEG image");
    let unknown = load(&rig, "tree.fbx").unwrap_err();
    assert!(unknown.kind == ErrorKind::Unsupported && unknown.hint.contains(".glb, .gltf, .hdr, .jpeg"), "{unknown}");
    Ok(())
}
