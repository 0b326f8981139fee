//! Writing meshes as a GLB file.

use std::collections::BTreeMap;

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use mortise_sdk::assets::{Alpha, Vertex};
use mortise_sdk::bytemuck::cast_slice;
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::{Value, json};
use mortise_sdk::{Error, Result};
use mortise_solids::textures::{Matter, Textures};

use crate::meshes::{Look, Mesh};
use crate::{lightmap, show};

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const VERTICES: u32 = 34962;
const INDICES: u32 = 34963;

#[derive(Default)]
pub struct Glb {
    data: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    images: Vec<Value>,
    materials: Vec<Value>,
    by_look: BTreeMap<(String, Matter), usize>,
    meshes: Vec<Value>,
    pub nodes: Vec<Value>,
}

fn push(list: &mut Vec<Value>, item: Value) -> usize {
    list.push(item);
    list.len() - 1
}

impl Glb {
    fn view(&mut self, bytes: &[u8], mut view: Value) -> usize {
        (view["buffer"], view["byteOffset"], view["byteLength"]) =
            (0.into(), self.data.len().into(), bytes.len().into());
        self.data.extend(bytes);
        self.data.resize(self.data.len().next_multiple_of(4), 0);
        push(&mut self.views, view)
    }

    fn material(&mut self, look: &Look, textures: &mut Textures) -> Result<usize> {
        let key = (look.texture.clone(), look.matter);
        if let Some(index) = self.by_look.get(&key) {
            return Ok(*index);
        }
        let (picture, mut png) = (textures.get(&look.texture), Vec::new());
        let encoded = PngEncoder::new(&mut png).write_image(
            picture.pixels.as_flattened(),
            picture.size.0,
            picture.size.1,
            ExtendedColorType::Rgba8,
        );
        let (view, values) =
            (self.view(&png, json!({})), encoded.map(|()| show::values(look, f64::MAX)).map_err(Error::failed)?);
        let image = push(&mut self.images, json!({ "bufferView": view, "mimeType": "image/png" }));
        let mode = match values.alpha {
            Alpha::Opaque => "OPAQUE",
            Alpha::Mask => "MASK",
            Alpha::Blend => "BLEND",
        };
        let surface = json!({ "baseColorTexture": { "index": image }, "baseColorFactor": values.color, "metallicFactor": 0, "roughnessFactor": values.roughness });
        let material = json!({ "name": look.texture, "pbrMetallicRoughness": surface, "alphaMode": mode, "doubleSided": values.two_sided });
        Ok(*self.by_look.entry(key).or_insert(push(&mut self.materials, material)))
    }

    fn attribute(&mut self, numbers: &[f32], parts: usize) -> Value {
        let view = self.view(cast_slice(numbers), json!({ "target": VERTICES }));
        let accessor = json!({ "bufferView": view, "componentType": FLOAT, "count": numbers.len() / parts, "type": format!("VEC{parts}") });
        push(&mut self.accessors, accessor).into()
    }

    pub fn add_node(
        &mut self,
        name: &str,
        meshes: &BTreeMap<Look, Mesh<'_>>,
        textures: &mut Textures,
        has_lightmap: bool,
    ) -> Result<()> {
        let (mut primitives, mut unwrapped) = (Vec::new(), has_lightmap.then(|| lightmap::unwrap(meshes.values())));
        for (look, Mesh { vertices, triangles, .. }) in meshes {
            let packed = Vec::from_iter(
                vertices.iter().flat_map(|Vertex { position, normal, uv, .. }| [&position[..], normal, uv].concat()),
            );
            let view = self.view(cast_slice(&packed), json!({ "byteStride": 32, "target": VERTICES }));
            let [position, normal, uv] = [(0, "VEC3"), (12, "VEC3"), (24, "VEC2")].map(|(offset, kind)| {
                push(&mut self.accessors, json!({ "bufferView": view, "byteOffset": offset, "componentType": FLOAT, "count": vertices.len(), "type": kind }))
            });
            for (key, extreme) in [("min", Vec3::min as fn(Vec3, Vec3) -> Vec3), ("max", Vec3::max)] {
                self.accessors[position][key] = json!(
                    vertices.iter().map(|vertex| Vec3::from(vertex.position)).reduce(extreme).map(Vec3::as_dvec3)
                );
            }
            let view = self.view(cast_slice(triangles), json!({ "target": INDICES }));
            let indices = push(
                &mut self.accessors,
                json!({ "bufferView": view, "componentType": UNSIGNED_INT, "count": 3 * triangles.len(), "type": "SCALAR" }),
            );
            let mut attributes = json!({ "POSITION": position, "NORMAL": normal, "TEXCOORD_0": uv });
            if let Some((uvs, _)) = &mut unwrapped {
                attributes["TEXCOORD_1"] = self.attribute(cast_slice(uvs.drain(..vertices.len()).as_slice()), 2);
            }
            if look.matter == Matter::Coat {
                attributes["COLOR_0"] =
                    self.attribute(&Vec::from_iter(vertices.iter().flat_map(|vertex| vertex.color)), 4);
            }
            primitives.push(
                json!({ "attributes": attributes, "indices": indices, "material": self.material(look, textures)? }),
            );
        }
        if !primitives.is_empty() {
            let mesh = push(&mut self.meshes, json!({ "name": name, "primitives": primitives }));
            unwrapped.into_iter().for_each(|(_, side)| self.meshes[mesh]["extras"] = json!({ "lightmap_size": side }));
            self.nodes.push(json!({ "name": name, "mesh": mesh }));
        }
        Ok(())
    }

    pub fn finish(&self) -> Result<Vec<u8>> {
        let mut text = json!({
            "asset": { "version": "2.0", "generator": "Mortise" },
            "scene": 0,
            "scenes": [{ "nodes": Vec::from_iter(0..self.nodes.len()) }],
            "nodes": self.nodes,
            "meshes": self.meshes,
            "materials": self.materials,
            "textures": Vec::from_iter((0..self.images.len()).map(|image| json!({ "source": image }))),
            "images": self.images,
            "accessors": self.accessors,
            "bufferViews": self.views,
            "buffers": [{ "byteLength": self.data.len() }],
        })
        .to_string()
        .into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| {
            u32::try_from(number).map(u32::to_le_bytes).map_err(|_| {
                Error::limit("a GLB file holds at most 4 GiB").with_hint("bake it in parts, with a cordon")
            })
        };
        let (whole, json, data) = (word(28 + text.len() + self.data.len())?, word(text.len())?, word(self.data.len())?);
        Ok([&b"glTF"[..], &word(2)?, &whole, &json, b"JSON", &text, &data, b"BIN\0", &self.data].concat())
    }
}
