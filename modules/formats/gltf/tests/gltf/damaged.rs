//! A damaged model is an error: never a fault, and never a huge allocation.

use mortise_sdk::{ErrorKind, Result};
use serde_json::{Value, json};

use crate::{Builder, FLOAT, import, start};

#[test]
fn an_error_names_the_place_and_the_cause() -> Result<()> {
    let rig = start()?;
    let endless = json!({ "count": 4_000_000_000_u32, "componentType": FLOAT, "type": "VEC3" });
    let cases = [
        ("/asset/version", json!("1.0"), "the model is glTF 1.0"),
        ("/accessors/0/count", json!(5), "`accessors[0]`: its 5 elements pass the end of `bufferViews[0]`"),
        ("/accessors/0/count", json!(3), "`meshes[0].primitives[0]`: the index 3 is past its 3 vertices"),
        ("/accessors/0/type", json!("VEC2"), "its elements have 2 numbers, where 3 are needed"),
        ("/accessors/0/componentType", json!(7), "its `componentType` is not one that glTF defines"),
        ("/accessors/0", endless, "the model's geometry would take more than 32 MiB"),
        ("/accessors/1/count", json!("six"), "`accessors[1]`: invalid type"),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "`bufferViews[0]` passes the end of its buffer"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "there is no `accessors[9]`"),
        ("/nodes/0", json!({ "children": [0] }), "the parents of `nodes[0]` form a cycle"),
        ("/nodes", json!([{ "children": [1, 1] }, {}]), "`nodes[1]` has more than one parent"),
        ("/buffers/0", json!({ "uri": "gone.bin" }), "`buffers[0]`: cannot read `gone.bin`: it does not exist"),
        ("/buffers/0", json!({ "uri": "%2Fgone.bin" }), "is not a path from the model's folder"),
        ("/buffers/0", json!({ "uri": "data:;base64,!" }), "its data URI is damaged"),
    ];
    for (pointer, value, expected) in cases {
        let mut builder = Builder::square();
        *builder.json.pointer_mut(pointer).unwrap() = value;
        let error = import(&rig, builder.glb()).err().expect(expected);
        assert!(error.message.contains(expected) && !error.hint.is_empty(), "{error}");
    }
    let mut compressed = Builder::square();
    compressed.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    assert_eq!(import(&rig, compressed.glb()).err().unwrap().kind, ErrorKind::Unsupported);
    Ok(())
}

/// The JSON pointer of every value within a value.
fn pointers(value: &Value, here: &str) -> Vec<String> {
    let inner: Vec<_> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        Value::Object(members) => members.iter().map(|(key, member)| (key.clone(), member)).collect(),
        _ => Vec::new(),
    };
    inner
        .into_iter()
        .flat_map(|(key, value)| pointers(value, &format!("{here}/{key}")))
        .chain([here.to_owned()])
        .collect()
}

#[test]
fn no_wrong_value_byte_or_length_makes_the_importer_fault() -> Result<()> {
    let rig = start()?;
    let mut whole = Builder::square();
    whole.json["bufferViews"][0]["byteStride"] = 12.into();
    whole.json["accessors"][0]["byteOffset"] = 0.into();
    whole.json["accessors"][0]["sparse"] =
        json!({ "count": 1, "indices": { "bufferView": 1, "componentType": 5123 }, "values": { "bufferView": 0 } });
    whole.json["nodes"][0] = json!({ "mesh": 0, "skin": 0, "scale": [1, 1, 1], "rotation": [0, 0, 0, 1] });
    whole.json["skins"] = json!([{ "joints": [0] }]);
    let glb = whole.glb();
    import(&rig, &glb)?;

    let mut files: Vec<_> = (0..glb.len()).step_by(7).map(|length| glb[..length].to_vec()).collect();
    for index in (0..20).chain(glb.len() - 70..glb.len()) {
        files.push([&glb[..index], &[0xff], &glb[index + 1..]].concat());
    }
    for pointer in pointers(&whole.json, "") {
        for value in [
            json!(null),
            json!(0),
            json!(1),
            json!(-1),
            json!(u32::MAX),
            json!(u64::MAX),
            json!(1e300),
            json!([]),
            json!({}),
        ] {
            let mut builder = whole.clone();
            *builder.json.pointer_mut(&pointer).unwrap() = value;
            files.push(builder.glb());
        }
    }
    for file in files {
        match import(&rig, &file) {
            Ok(imported) => (0..imported.model.meshes.len()).try_for_each(|mesh| imported.corners(mesh).map(drop))?,
            Err(error) => assert!(error.kind != ErrorKind::Fault && !error.hint.is_empty(), "{error}"),
        }
    }
    Ok(())
}
