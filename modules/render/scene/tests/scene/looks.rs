//! Materials, skies and the finishing of the picture. Each feature is checked by its effect, and whole scenes
//! against the files in `pictures`.

use std::path::Path;

use mortise_sdk::Result;
use mortise_sdk::api::cameras::Cameras;
use mortise_sdk::glam::{IVec3, Vec3, vec3};
use mortise_sdk::serde_json::{Value, json};
use mortise_studio::{Studio, camera};

use crate::{MODULES, RED, at, grey_day};

fn floor() -> Value {
    json!({ "transform": { "position": [0, -0.5, 0], "scale": [40, 1, 40] }, "shape": { "color": [0.6, 0.6, 0.6, 1] } })
}

fn coated(position: Vec3, kind: &str, material: Value) -> Value {
    json!({ "transform": { "position": position }, "shape": { "kind": kind }, "material": material })
}

/// A Radiance file whose left half is red and whose right half is green.
fn write_panorama(studio: &Studio) -> Result<()> {
    let pixels = (0..8 * 4).flat_map(|index| if index % 8 < 4 { [128, 0, 0, 129] } else { [0, 128, 0, 129] });
    studio.rig.write(
        "sky.hdr",
        Vec::from_iter(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 4 +X 8\n".iter().copied().chain(pixels)),
    )
}

#[test]
fn each_map_of_a_material_has_its_effect() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    for (name, pixel) in [
        ("left", [37, 128, 218, 255]),
        ("right", [218, 128, 218, 255]),
        ("up", [128, 218, 218, 255]),
        ("down", [128, 37, 218, 255]),
        ("blue", [0, 0, 255, 255]),
    ] {
        studio.write_image(&format!("{name}.png"), 1, &[pixel])?;
    }
    let front = |sun: f32, material: Value| {
        let environment =
            json!({ "sky": "plain", "sky-color": [0, 0, 0], "sun-direction": [1, 1, 1], "sun-intensity": sun });
        studio.load(json!({ "environment": environment }), json!({ "box": coated(Vec3::ZERO, "box", material) }))?;
        studio.photo("map", camera(Vec3::Z * 3.0, Vec3::ZERO)).map(|photo| photo.color_at(Vec3::ZERO))
    };
    let flat = front(1.0, json!({}))?;
    for (towards, away) in [("right.png", "left.png"), ("up.png", "down.png")] {
        let [towards, away] =
            [front(1.0, json!({ "normal-texture": towards }))?, front(1.0, json!({ "normal-texture": away }))?];
        assert!(towards.x > flat.x + 8 && away.x < flat.x - 30, "{towards} {flat} {away}");
    }
    let shaded = front(0.0, json!({}))?;
    assert!(shaded.x > 80 && front(0.0, json!({ "occlusion-texture": "blue.png" }))?.x < 10);
    assert!(front(0.0, json!({ "emission-texture": "blue.png" }))?.z > shaded.z + 80);
    assert!(
        front(1.0, json!({ "metallic-roughness-texture": "blue.png" }))?.x < flat.x - 100,
        "a mirror of a black sky"
    );
    assert_eq!(front(1.0, json!({ "unlit": true, "color": [1, 0.4, 0.2, 1] }))?, IVec3::new(255, 102, 51));
    Ok(())
}

#[test]
fn a_panorama_is_seen_and_lights_the_scene_from_its_own_directions() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    write_panorama(&studio)?;
    for (turn, hues) in [(0.0, ["red", "green"]), (std::f64::consts::PI, ["green", "red"])] {
        let environment = json!({ "sky": "panorama", "panorama": "sky.hdr", "sky-turn": turn, "sun-intensity": 0 });
        studio.load(
            json!({ "environment": environment }),
            json!({ "ball": at(Vec3::ZERO, "shape", json!({ "kind": "sphere" })) }),
        )?;
        let photo = studio.photo("panorama", camera(Vec3::Z * 2.0, Vec3::ZERO))?;
        for x in [0.4, 0.9] {
            assert_eq!([photo.hue_at(Vec3::X * -x), photo.hue_at(Vec3::X * x)], hues, "at {x}, turned by {turn}");
        }
    }
    Ok(())
}

#[test]
fn occlusion_bloom_exposure_and_height_fog_each_change_only_their_own_part() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    let entities = json!({
        "floor": floor(),
        "wall": { "transform": { "position": [0, 2, -1], "scale": [20, 4, 2] }, "shape": {} },
        "lamp": { "transform": { "position": [1.5, 2, 0], "scale": [0.3, 0.3, 0.3] }, "shape": { "glow": 30 } },
    });
    let places = [vec3(-1.5, 0.0, 0.1), vec3(-1.5, 0.0, 2.0), vec3(1.5, 2.35, 0.0), vec3(-2.0, 3.0, 0.0)];
    let with = |field: &str, value: f32| {
        let mut environment = json!({ "sun-intensity": 0, "ambient-occlusion": 0, "bloom": 0, "fog-falloff": 0.4, "fog-color": [1, 1, 1] });
        environment[field] = value.into();
        studio.load(json!({ "environment": environment }), entities.clone())?;
        studio
            .photo(field, camera(vec3(0.0, 3.0, 7.0), Vec3::Y * 1.2))
            .map(|photo| places.map(|place| photo.brightness_at(place)))
    };
    let plain = with("bloom", 0.0)?;
    let change = |field, value| with(field, value).map(|seen| [0, 1, 2, 3].map(|index| seen[index] - plain[index]));
    let changes = [
        change("ambient-occlusion", 1.0)?,
        change("bloom", 1.0)?,
        change("exposure", 1.0)?,
        change("fog-density", 0.5)?,
    ];
    let expected = matches!(
        changes,
        [
            [-255..-6, -2..=0, _, -2..=0],
            [0..8, 0..8, 20..255, 0..8],
            [25..255, 25..255, 25..255, 25..255],
            [30..255, 30..255, 0..4, 0..4]
        ]
    );
    assert!(expected, "{changes:?}");
    Ok(())
}

#[test]
fn an_orthographic_camera_shows_near_and_far_things_alike() -> Result<()> {
    let studio = Studio::new(&MODULES)?;
    let entities = json!({
        "camera": at(Vec3::Z * 5.0, "camera", json!({ "projection": "orthographic", "height": 4 })),
        "near": at(Vec3::NEG_X, "shape", json!({ "color": RED })),
        "far": at(vec3(1.0, 0.0, -300.0), "shape", json!({ "color": RED })),
    });
    studio.load(grey_day(), entities)?;
    let photo = studio.photo("orthographic", studio.rig.import::<Cameras>()?.active()?.unwrap())?;
    for (x, id) in [(-1.0, "near"), (1.0, "far")] {
        assert_eq!([photo.hue_at(vec3(x, 0.45, 0.0)), photo.hue_at(vec3(x, 0.55, 0.0))], ["red", "none"]);
        assert_eq!(studio.id_at(&photo, vec3(x, 0.45, 0.0))?, id);
    }
    Ok(())
}

#[test]
fn whole_scenes_look_as_they_are_meant_to() -> Result<()> {
    let studio = Studio::with_settings(&MODULES, "quality = \"high\"")?;
    let ripple =
        |index: u32| [(128.0 + 70.0 * (index as f32 * std::f32::consts::TAU / 8.0).sin()) as u8, 128, 230, 255];
    studio.write_image("ripple.png", 32, &Vec::from_iter((0..32).map(ripple)))?;
    let mut entities = json!({
        "floor": floor(),
        "gold": coated(vec3(-1.1, 0.5, 0.4), "sphere", json!({ "color": [1, 0.8, 0.35, 1], "metallic": 1, "roughness": 0.2 })),
        "clay": coated(vec3(0.0, 0.5, -0.8), "box", json!({ "color": [0.8, 0.3, 0.2, 1], "normal-texture": "ripple.png" })),
        "glass": coated(vec3(1.1, 0.5, 0.4), "sphere", json!({ "color": [0.3, 0.6, 1, 0.4], "roughness": 0.1 })),
        "ember": { "transform": { "position": [0, 0.1, 1.2], "scale": [0.2, 0.2, 0.2] }, "shape": { "color": [1, 0.4, 0.1, 1], "glow": 12 } },
    });
    let scenes = [
        ("day", json!({})),
        ("noon", json!({ "sky": "physical" })),
        (
            "dusk",
            json!({ "sky": "physical", "sun-direction": [-0.4, 0.1, -1], "tone-curve": "filmic", "fog-density": 0.03, "fog-falloff": 1, "fog-color": [0.8, 0.6, 0.5] }),
        ),
        (
            "night",
            json!({ "sky": "plain", "sky-color": [0.02, 0.03, 0.08], "sun-intensity": 0, "ambient-intensity": 0.02 }),
        ),
    ];
    for (name, environment) in scenes {
        if name == "night" {
            entities["lamp"] = at(vec3(1.5, 1.5, -1.0), "light", json!({ "range": 6 }));
            entities["spot"] = json!({ "transform": { "position": [-2, 3, 2], "rotation": [-0.9, -0.6, 0] }, "light": { "kind": "spot", "color": [0.5, 0.7, 1], "intensity": 2 } });
        }
        studio.load(json!({ "environment": environment }), entities.clone())?;
        let photo = studio.photo(name, camera(vec3(0.8, 1.6, 4.2), Vec3::Y * 0.7))?;
        photo.assert_like(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/scene/pictures/{name}.png")))?;
    }
    Ok(())
}
