//! Models, buildings and terrain from an archive, as a scene draws them.

use mortise_samples::m2::{self, Block};
use mortise_samples::terrain::{self, Alpha, point};
use mortise_samples::{Files, blp, game, pak};
use mortise_sdk::Result;
use mortise_sdk::api::assets::Assets;
use mortise_sdk::assets::{Model, Wrap};
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::{self, json};
use mortise_studio::{Studio, camera};

use crate::mounting;

const IMPORTERS: [&str; 5] = ["mortise/scene", "mortise/blp", "mortise/m2", "mortise/wmo", "mortise/adt"];

/// With the sample game mounted, under a patch of other files.
fn studio(patch: &Files) -> Result<Studio> {
    let builder = mounting(Studio::builder("shadow-size = 512")).modules(&IMPORTERS);
    let studio =
        Studio::start(&builder.settings("mortise/m2", "textures = { body = 'archive://textures/grass.blp' }"))?;
    studio.rig.write("Data/pak0.pak", pak(&game()))?;
    studio.rig.write("Data/pak1.pak", pak(patch)).map(|()| studio)
}

fn show(studio: &Studio, name: &str, variants: &[&str]) -> Result<()> {
    let air =
        json!({ "environment": { "sky": "plain", "sky-color": [0, 0, 0], "fog-end": 0, "ambient-intensity": 0.7 } });
    studio.load(
        air,
        json!({ "it": { "transform": {}, "model": { "source": format!("archive://{name}"), "variants": variants } } }),
    )
}

fn describe(studio: &Studio, path: &str) -> Result<Model> {
    Ok(serde_json::from_str(&studio.rig.import::<Assets>()?.load(path, &mut Vec::<u8>::new())?.description)?)
}

#[test]
fn every_version_of_a_model_faces_forward_with_its_own_textures() -> Result<()> {
    let block =
        |west: f32, texture| Block { min: [0.0, west, 0.0], max: [1.0, west + 1.0, 1.0], texture, ..Block::default() };
    let blocks = [block(-2.0, "Textures\\Dirt.blp"), block(-0.5, ""), block(1.0, "Textures\\Pond.blp")];
    let versions = [256, 257, 260, 263, 264];
    let studio =
        studio(&versions.iter().flat_map(|version| m2::files(&format!("v{version}"), *version, &blocks)).collect())?;
    for version in versions {
        show(&studio, &format!("v{version}.m2"), &[])?;
        let photo = studio.photo("m2-version", camera(Vec3::new(0.0, 0.5, 7.0), Vec3::Y * 0.5))?;
        assert_eq!(
            [-1.5, 0.0, 1.5].map(|x| photo.hue_at(Vec3::new(x, 0.5, 1.0))),
            ["red", "green", "blue"],
            "{version}"
        );
    }
    Ok(())
}

#[test]
fn each_blend_mode_does_its_sum_with_the_wall_behind() -> Result<()> {
    let card = |mode: u16| {
        let west = f32::from(mode) - 4.5;
        Block {
            min: [1.0, west + 0.1, 0.0],
            max: [1.0, west + 0.9, 1.0],
            texture: "card.blp",
            blend: mode % 8,
            flags: 1,
            geoset: 0,
            fade: f32::from(mode / 8),
        }
    };
    let wall =
        Block { min: [0.0, -6.0, -1.0], max: [0.0, 6.0, 2.0], texture: "wall.blp", flags: 1, ..Block::default() };
    let mut patch = m2::files("modes", 264, &Vec::from_iter((0..9).map(card).chain([wall])));
    patch.push(("card.blp".to_owned(), blp::raw(1, 1, |_, _| [100, 0, 0, 128])));
    patch.push(("wall.blp".to_owned(), blp::raw(1, 1, |_, _| [100, 100, 100, 255])));
    let studio = studio(&patch)?;
    show(&studio, "modes.m2", &[])?;
    let photo = studio.photo("m2-blends", camera(Vec3::new(0.0, 0.5, 13.0), Vec3::Y * 0.5))?;
    // Red and green in sRGB, of sums that are made in linear light. The last is opaque, but has a weight of 0.
    let sums = [(100, 0), (100, 100), (100, 71), (138, 100), (121, 100), (34, 0), (77, 0), (159, 71), (100, 100)];
    for (mode, (red, green)) in sums.into_iter().enumerate() {
        let color = photo.color_at(Vec3::new(mode as f32 - 4.0, 0.5, 1.0));
        assert!((color.x - red).abs() <= 3 && (color.y - green).abs() <= 3, "mode {mode}: {color}");
    }
    Ok(())
}

#[test]
fn a_model_starts_bare_and_a_record_chooses_its_geosets() -> Result<()> {
    let studio = studio(&Files::new())?;
    let model = describe(&studio, "archive://character/knight/knight.m2")?;
    assert_eq!(Vec::from_iter(model.variants.iter().filter(|it| it.shown).map(|it| &it.name)), ["1"]);
    let (behind, [long, short]) =
        (camera(Vec3::new(0.0, 1.0, -4.0), Vec3::Y), [0.5, 1.2].map(|y| Vec3::new(0.0, y, -0.22)));
    for (variants, hues) in [(&[][..], ["none"; 2]), (&["1502"], ["blue"; 2]), (&["1502", "1503"], ["none", "green"])] {
        show(&studio, "character/knight/knight.m2", variants)?;
        let photo = studio.photo("m2-geosets", behind)?;
        assert_eq!([photo.hue_at(long), photo.hue_at(short)], hues, "{variants:?}");
    }
    Ok(())
}

#[test]
fn a_building_has_its_groups_and_the_furniture_of_one_set() -> Result<()> {
    let studio = studio(&Files::new())?;
    let model = describe(&studio, "archive://World/Buildings/Hut.wmo")?;
    assert_eq!(Vec::from_iter(model.meshes.iter().map(|mesh| mesh.indices.length / 12)), [12, 12]);
    assert_eq!(model.materials[1].wrap, [Wrap::Clamp, Wrap::Repeat]);
    let (roof, lamp, guards_head) = (Vec3::Y * 7.0, Vec3::new(0.0, 1.0, 8.5), Vec3::new(8.0, 3.35, 0.34));
    for (variants, head) in [(&[][..], "none"), (&["furniture-1"], "green")] {
        show(&studio, "World/Buildings/Hut.wmo", variants)?;
        let photo = studio.photo("wmo", camera(Vec3::new(7.0, 12.0, 20.0), Vec3::new(2.0, 3.0, 0.0)))?;
        assert_eq!([roof, lamp, guards_head].map(|point| photo.hue_at(point)), ["red", "blue", head]);
    }
    Ok(())
}

#[test]
fn terrain_has_its_layers_its_hole_and_its_models_whatever_its_alpha_maps() -> Result<()> {
    let above = camera(point(260.0, 270.0) + Vec3::Y * 150.0, point(260.0, 270.0));
    let (grass, road, pond, hole) =
        (point(240.0, 260.0), point(250.0, 230.0), point(310.0, 300.0), point(212.5, 304.0));
    for alpha in [Alpha::Nibbles, Alpha::Bytes, Alpha::Runs] {
        let studio = studio(&terrain::map("World/Maps/Vale/Vale", alpha))?;
        show(&studio, "World/Maps/Vale/Vale.wdt", &[])?;
        let photo = studio.photo("adt", above)?;
        let roof = point(260.0, 270.0) + Vec3::Y * 7.0;
        assert_eq!(
            [grass, road, pond, roof].map(|point| photo.hue_at(point)),
            ["green", "red", "blue", "red"],
            "{alpha:?}"
        );
        assert!(photo.brightness_at(hole) < 10 && photo.hue_at(point(204.0, 304.0)) == "green", "{alpha:?}");
        // Turned by 90 degrees and a half turn, the hut's north side faces east.
        let close = studio.photo("adt-hut", camera(point(260.0, 270.0) + Vec3::Y * 25.0, point(260.0, 270.0)))?;
        assert_eq!(close.hue_at(point(268.0, 270.0) + Vec3::Y * 2.0), "blue");
        // The ground, 24 trees of two parts, the hut's two, its lamp and its guard's three.
        assert_eq!(studio.figures(["instances"])?, [256 + 48 + 2 + 1 + 3]);

        show(&studio, "World/Maps/Vale/Vale_30_40.adt", &["-layer-2", "-buildings"])?;
        let photo = studio.photo("adt-toggled", above)?;
        assert_eq!([road, pond, roof].map(|point| photo.hue_at(point)), ["green", "blue", "green"]);
    }
    Ok(())
}

#[test]
fn an_extracted_model_finds_its_files_above_it_and_does_without_the_rest() -> Result<()> {
    let studio = studio(&Files::new())?;
    let loose = game().into_iter().filter(|(name, _)| !name.contains("Hut_001")).collect();
    mortise_samples::write(&studio.rig.project().join("assets"), &loose)?;
    let model = describe(&studio, "assets/World/Buildings/Hut.wmo")?;
    assert_eq!(
        (&model.image_names[..], &*model.members[0].source),
        (&["assets/Textures/Wood.blp".to_owned()][..], "assets/World/Things/Lamp.m2")
    );
    assert!(model.meshes.len() == 1 && model.missing.len() == 1 && model.missing[0].contains("Hut_001.wmo"));
    Ok(())
}
