//! The importer in the real kernel, on models that are built here and on the Khronos samples.

mod damaged;
mod features;
mod samples;

use mortise_sdk::Result;
use mortise_sdk::api::assets::Assets;
use mortise_sdk::assets::{Model, Vertex};
use mortise_sdk::bytemuck::{self, Pod};
use mortise_testing::Rig;
use serde_json::{Value, json};

const UNSIGNED_BYTE: u32 = 5121;
const UNSIGNED_SHORT: u32 = 5123;
const FLOAT: u32 = 5126;

/// A square in the XY plane, in the order of a triangle strip.
const SQUARE: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];

struct Imported {
    model: Model,
    facts: Value,
    data: Vec<u32>,
}

impl Imported {
    /// The corners of a mesh's triangles, three by three.
    fn corners(&self, mesh: usize) -> Result<Vec<Vertex>> {
        let (mesh, data) = (&self.model.meshes[mesh], bytemuck::cast_slice(&self.data));
        let vertices = mesh.vertices.read::<Vertex>(data)?;
        Ok(mesh.indices.read::<u32>(data)?.iter().map(|index| vertices[*index as usize]).collect())
    }
}

fn start() -> Result<Rig> {
    Rig::new(&["mortise/assets", "mortise/gltf"])
}

fn load(rig: &Rig, path: &str) -> Result<Imported> {
    let mut data = Vec::<u32>::new();
    let asset = rig.import::<Assets>()?.load(path, &mut data)?;
    Ok(Imported { model: serde_json::from_str(&asset.description)?, facts: serde_json::from_str(&asset.facts)?, data })
}

fn import(rig: &Rig, file: impl AsRef<[u8]>) -> Result<Imported> {
    rig.write("model.glb", file)?;
    load(rig, "model.glb")
}

/// A model under construction, with one buffer.
#[derive(Clone)]
struct Builder {
    json: Value,
    buffer: Vec<u8>,
}

impl Builder {
    /// One node that shows [`SQUARE`] as two indexed triangles, without normals.
    fn square() -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "scene": 0,
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
            "accessors": [],
            "bufferViews": [],
            "buffers": [{ "byteLength": 0 }],
        });
        let mut builder = Self { json, buffer: Vec::new() };
        builder.accessor(&SQUARE, FLOAT, "VEC3");
        builder.accessor(&[0_u16, 1, 2, 2, 1, 3], UNSIGNED_SHORT, "SCALAR");
        builder
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().expect("the list exists");
        list.push(item);
        list.len() - 1
    }

    fn view<T: Pod>(&mut self, values: &[T]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.buffer.len(), "byteLength": size_of_val(values) });
        self.buffer.extend(bytemuck::cast_slice(values));
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = self.buffer.len().into();
        self.push("bufferViews", view)
    }

    fn accessor<T: Pod>(&mut self, elements: &[T], component: u32, kind: &str) -> usize {
        let view = self.view(elements);
        self.push(
            "accessors",
            json!({ "bufferView": view, "count": elements.len(), "componentType": component, "type": kind }),
        )
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let total = word(28 + text.len() + self.buffer.len());
        let parts: [&[u8]; 9] = [
            b"glTF",
            &word(2),
            &total,
            &word(text.len()),
            b"JSON",
            &text,
            &word(self.buffer.len()),
            b"BIN\0",
            &self.buffer,
        ];
        parts.concat()
    }
}
