//! Writes GLB and PNG files.

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use mortise_sdk::assets::{Alpha, Material, Vertex, Wrap};
use mortise_sdk::bytemuck::cast_slice;
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::{Value, json};
use mortise_sdk::{Error, Result};

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const VERTICES: u32 = 34962;
const INDICES: u32 = 34963;
const NEAREST: u32 = 9728;
const UNLIT: &str = "KHR_materials_unlit";

/// A PNG file of sRGB pixels with straight alpha, top row first.
pub fn png(width: u32, height: u32, pixels: &[[u8; 4]]) -> Result<Vec<u8>> {
    if pixels.len() as u64 != u64::from(width) * u64::from(height) {
        return Err(Error::invalid(format!("an image of {width} by {height} has {} pixels", pixels.len())));
    }
    let mut file = Vec::new();
    let encoded =
        PngEncoder::new(&mut file).write_image(pixels.as_flattened(), width, height, ExtendedColorType::Rgba8);
    encoded.map(|()| file).map_err(Error::failed)
}

/// A file that is being put together. What is added to it is known by its index.
#[derive(Default)]
pub struct Glb {
    data: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    images: Vec<Value>,
    samplers: Vec<Value>,
    textures: Vec<Value>,
    materials: Vec<Value>,
    meshes: Vec<Value>,
    /// The scene's nodes, as glTF describes them.
    pub nodes: Vec<Value>,
}

fn push(list: &mut Vec<Value>, item: Value) -> usize {
    list.push(item);
    list.len() - 1
}

fn push_once(list: &mut Vec<Value>, item: Value) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| push(list, item))
}

impl Glb {
    fn view(&mut self, bytes: &[u8], mut view: Value) -> usize {
        (view["buffer"], view["byteOffset"], view["byteLength"]) =
            (0.into(), self.data.len().into(), bytes.len().into());
        self.data.extend(bytes);
        self.data.resize(self.data.len().next_multiple_of(4), 0);
        push(&mut self.views, view)
    }

    /// Adds pixels as [`png`] takes them.
    pub fn image(&mut self, width: u32, height: u32, pixels: &[[u8; 4]]) -> Result<usize> {
        let view = self.view(&png(width, height, pixels)?, json!({}));
        Ok(push(&mut self.images, json!({ "bufferView": view, "mimeType": "image/png" })))
    }

    /// Adds a material whose textures are these images, in the order of [`Material::textures`]. glTF cannot add or
    /// multiply, so such a material is blended, and says what it was in its `extras`.
    pub fn material(&mut self, values: &Material, images: [Option<usize>; 5]) -> usize {
        let [across, down] = values.wrap.map(|wrap| match wrap {
            Wrap::Repeat => 10497,
            Wrap::Mirror => 33648,
            Wrap::Clamp => 33071,
        });
        let mut sampler = json!({ "wrapS": across, "wrapT": down });
        if values.pixelated {
            sampler["magFilter"] = NEAREST.into();
        }
        let color = values.color.map(|part| part.clamp(0.0, 1.0));
        let surface =
            json!({ "baseColorFactor": color, "metallicFactor": values.metallic, "roughnessFactor": values.roughness });
        let mut material =
            json!({ "name": values.name, "pbrMetallicRoughness": surface, "doubleSided": values.two_sided });
        let places =
            ["baseColorTexture", "normalTexture", "metallicRoughnessTexture", "occlusionTexture", "emissiveTexture"];
        for (index, (place, image)) in places.into_iter().zip(images).enumerate() {
            let Some(image) = image else { continue };
            let texture = json!({ "source": image, "sampler": push_once(&mut self.samplers, sampler.clone()) });
            let holder = if matches!(index, 0 | 2) { &mut material["pbrMetallicRoughness"] } else { &mut material };
            holder[place] = json!({ "index": push(&mut self.textures, texture) });
        }
        match values.alpha {
            Alpha::Opaque => material["alphaMode"] = "OPAQUE".into(),
            Alpha::Mask => (material["alphaMode"], material["alphaCutoff"]) = ("MASK".into(), values.cutoff.into()),
            Alpha::Blend => material["alphaMode"] = "BLEND".into(),
            other => (material["alphaMode"], material["extras"]) = ("BLEND".into(), json!({ "alpha": other })),
        }
        if values.emission != [0.0; 3] {
            material["emissiveFactor"] = json!(values.emission.map(|part| part.clamp(0.0, 1.0)));
        }
        if values.unlit {
            material["extensions"] = json!({ UNLIT: {} });
        }
        push(&mut self.materials, material)
    }

    /// Adds numbers, so many for each vertex, and gives what a primitive's `attributes` take.
    pub fn attribute(&mut self, numbers: &[f32], parts: usize) -> Value {
        let view = self.view(cast_slice(numbers), json!({ "target": VERTICES }));
        let accessor = json!({ "bufferView": view, "componentType": FLOAT, "count": numbers.len() / parts, "type": format!("VEC{parts}") });
        push(&mut self.accessors, accessor).into()
    }

    /// Adds triangles, and gives the primitive for a mesh. It has colours unless they are all white.
    pub fn primitive(&mut self, vertices: &[Vertex], indices: &[u32], material: usize) -> Value {
        let packed = Vec::from_iter(
            vertices
                .iter()
                .flat_map(|Vertex { position, normal, uv, .. }| [&position[..], normal, uv])
                .flatten()
                .copied(),
        );
        let view = self.view(cast_slice(&packed), json!({ "byteStride": 32, "target": VERTICES }));
        let [position, normal, uv] = [(0, "VEC3"), (12, "VEC3"), (24, "VEC2")].map(|(offset, kind)| {
            let accessor = json!({ "bufferView": view, "byteOffset": offset, "componentType": FLOAT, "count": vertices.len(), "type": kind });
            push(&mut self.accessors, accessor)
        });
        for (key, extreme) in [("min", Vec3::min as fn(Vec3, Vec3) -> Vec3), ("max", Vec3::max)] {
            let positions = vertices.iter().map(|vertex| Vec3::from(vertex.position));
            self.accessors[position][key] = json!(positions.reduce(extreme).map(Vec3::as_dvec3));
        }
        let view = self.view(cast_slice(indices), json!({ "target": INDICES }));
        let accessor =
            json!({ "bufferView": view, "componentType": UNSIGNED_INT, "count": indices.len(), "type": "SCALAR" });
        let (indices, mut attributes) =
            (push(&mut self.accessors, accessor), json!({ "POSITION": position, "NORMAL": normal, "TEXCOORD_0": uv }));
        if vertices.iter().any(|vertex| vertex.color != [1.0; 4]) {
            attributes["COLOR_0"] = self.attribute(&Vec::from_iter(vertices.iter().flat_map(|vertex| vertex.color)), 4);
        }
        json!({ "attributes": attributes, "indices": indices, "material": material })
    }

    /// Adds a mesh, as glTF describes one.
    pub fn mesh(&mut self, mesh: Value) -> usize {
        push(&mut self.meshes, mesh)
    }

    /// The whole file.
    pub fn finish(&self) -> Result<Vec<u8>> {
        let mut root = json!({
            "asset": { "version": "2.0", "generator": "Mortise" },
            "scene": 0,
            "scenes": [{ "nodes": Vec::from_iter(0..self.nodes.len()) }],
            "buffers": [{ "byteLength": self.data.len() }],
        });
        let used = Vec::from_iter(self.materials.iter().any(|it| it["extensions"].is_object()).then(|| UNLIT.into()));
        let lists = [
            ("nodes", &self.nodes),
            ("meshes", &self.meshes),
            ("materials", &self.materials),
            ("textures", &self.textures),
            ("samplers", &self.samplers),
            ("images", &self.images),
            ("accessors", &self.accessors),
            ("bufferViews", &self.views),
            ("extensionsUsed", &used),
        ];
        // glTF forbids empty lists.
        lists.into_iter().filter(|(_, list)| !list.is_empty()).for_each(|(key, list)| root[key] = list.clone().into());
        let mut text = root.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| {
            let too_large = |_| Error::limit("a GLB file holds at most 4 GiB").with_hint("write it in parts");
            u32::try_from(number).map(u32::to_le_bytes).map_err(too_large)
        };
        let (whole, json, data) = (word(28 + text.len() + self.data.len())?, word(text.len())?, word(self.data.len())?);
        Ok([&b"glTF"[..], &word(2)?, &whole, &json, b"JSON", &text, &data, b"BIN\0", &self.data].concat())
    }
}
