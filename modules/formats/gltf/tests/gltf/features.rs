//! Each way that glTF can say something gives the right values.

use base64::prelude::{BASE64_STANDARD, Engine};
use mortise_sdk::assets::Alpha;
use mortise_sdk::glam::{Mat4, Vec2, Vec3};
use mortise_sdk::{Error, Result, bytemuck};
use serde_json::{Value, json};

use crate::{Builder, FLOAT, Imported, SQUARE, UNSIGNED_BYTE, import, load, start};

fn positions(imported: &Imported) -> Result<Vec<[f32; 3]>> {
    Ok(imported.corners(0)?.iter().map(|corner| corner.position).collect())
}

#[test]
fn lists_strips_and_fans_face_the_same_way_and_get_flat_normals() -> Result<()> {
    let rig = start()?;
    let cases = [
        (4, Some(vec![0_u8, 1, 2, 2, 1, 3]), [0, 1, 2, 2, 1, 3]),
        (5, None, [0, 1, 2, 1, 3, 2]),
        (6, Some(vec![0, 1, 3, 2]), [1, 3, 0, 3, 2, 0]),
    ];
    for (mode, indices, expected) in cases {
        let mut builder = Builder::square();
        let indices = indices.map(|indices| builder.accessor(&indices, UNSIGNED_BYTE, "SCALAR"));
        *builder.primitive() = json!({ "attributes": { "POSITION": 0 }, "indices": indices, "mode": mode });
        let imported = import(&rig, builder.glb())?;
        assert_eq!(positions(&imported)?, expected.map(|index| SQUARE[index]));
        assert!(imported.corners(0)?.iter().all(|corner| corner.normal == [0.0, 0.0, 1.0]));
        assert_eq!((&imported.facts["vertices"], &imported.facts["triangles"]), (&json!(4), &json!(2)));
    }
    let mut lines = Builder::square();
    lines.primitive()["mode"] = 1.into();
    assert!(import(&rig, lines.glb())?.model.parts.is_empty());
    Ok(())
}

#[test]
fn interleaved_sparse_and_normalised_attributes_are_read() -> Result<()> {
    let mut builder = Builder::square();
    let both = builder.view(&SQUARE.map(|position| [position, [2.0, 0.0, 0.0]]));
    builder.json["bufferViews"][both]["byteStride"] = 24.into();
    let (index, value) = (builder.view(&[3_u8]), builder.view(&[5.0_f32, 6.0, 7.0]));
    let sparse = json!({
        "count": 1,
        "indices": { "bufferView": index, "componentType": UNSIGNED_BYTE },
        "values": { "bufferView": value },
    });
    let [position, normal] = [(0, sparse), (12, Value::Null)].map(|(offset, sparse)| {
        let accessor =
            json!({ "bufferView": both, "byteOffset": offset, "count": 4, "componentType": FLOAT, "type": "VEC3", "sparse": sparse });
        builder.push("accessors", accessor)
    });
    let color = builder.accessor(&[[255_u8, 51, 0]; 4], UNSIGNED_BYTE, "VEC3");
    builder.json["accessors"][color]["normalized"] = true.into();
    builder.primitive()["attributes"] =
        json!({ "POSITION": position, "NORMAL": normal, "COLOR_0": color, "_CUSTOM": 0 });

    let corners = import(&start()?, builder.glb())?.corners(0)?;
    assert_eq!((corners[4].position, corners[5].position), (SQUARE[1], [5.0, 6.0, 7.0]));
    assert_eq!((corners[5].normal, corners[5].color), ([1.0, 0.0, 0.0], [1.0, 0.2, 0.0, 1.0]));
    Ok(())
}

#[test]
fn parts_follow_the_hierarchy_of_the_chosen_scene() -> Result<()> {
    let mut builder = Builder::square();
    let half = std::f32::consts::FRAC_1_SQRT_2;
    builder.json["nodes"] = json!([
        { "mesh": 0, "matrix": Mat4::from_translation(Vec3::X).to_cols_array() },
        { "children": [0], "translation": [0, 5, 0], "rotation": [0, half, 0, half], "scale": [2, 2, 2] },
        { "mesh": 0 },
    ]);
    builder.json["scenes"] = json!([{}, { "nodes": [1] }]);
    builder.json["scene"] = 1.into();
    let parts = import(&start()?, builder.glb())?.model.parts;
    assert_eq!(parts.len(), 1);
    let origin = Mat4::from_cols_array(&parts[0].matrix).transform_point3(Vec3::ZERO);
    assert!(origin.abs_diff_eq(Vec3::new(0.0, 5.0, -2.0), 1e-5), "{origin}");
    Ok(())
}

#[test]
fn buffers_and_textures_come_from_data_uris_and_side_files() -> Result<()> {
    let rig = start()?;
    let mut builder = Builder::square();
    builder.primitive()["attributes"]["TEXCOORD_1"] = builder.accessor(&[[1.0_f32, 0.0]; 4], FLOAT, "VEC2").into();
    builder.primitive()["material"] = 0.into();
    let transform = json!({ "offset": [0, 3], "scale": [2, 2], "rotation": std::f32::consts::FRAC_PI_2 });
    let texture = json!({ "index": 0, "texCoord": 1, "extensions": { "KHR_texture_transform": transform } });
    builder.json["materials"] = json!([
        { "pbrMetallicRoughness": { "baseColorTexture": texture }, "alphaMode": "MASK", "alphaCutoff": 0.25 },
        { "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } }, "alphaMode": "BLEND", "doubleSided": true },
    ]);
    builder.json["textures"] = json!([{ "source": 0 }]);
    builder.json["images"] = json!([{ "uri": "../sk%C3%AEn%20one.png" }]);
    rig.write("models/größe 1.bin", &builder.buffer)?;
    image::RgbaImage::from_pixel(1, 1, [1, 2, 3, 4].into())
        .save(rig.project().join("skîn one.png"))
        .map_err(Error::failed)?;

    for uri in [
        "größe%201.bin".to_owned(),
        format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&builder.buffer)),
    ] {
        builder.json["buffers"][0]["uri"] = uri.into();
        rig.write("models/square.GLTF", format!("\u{feff}{}", builder.json))?;
        let imported = load(&rig, "models\\square.GLTF")?;
        assert_eq!(positions(&imported)?[5], SQUARE[3]);
        assert!(Vec2::from(imported.corners(0)?[0].uv).abs_diff_eq(Vec2::Y, 1e-5));
        let ([masked, blended], [image]) = (&imported.model.materials[..], &imported.model.images[..]) else {
            panic!()
        };
        assert_eq!((masked.alpha, masked.cutoff, masked.texture), (Alpha::Mask, 0.25, Some(0)));
        assert_eq!((blended.alpha, blended.two_sided, blended.texture), (Alpha::Blend, true, Some(0)));
        assert_eq!(image.pixels.read::<u8>(bytemuck::cast_slice(&imported.data))?, [1, 2, 3, 4]);
    }
    Ok(())
}
