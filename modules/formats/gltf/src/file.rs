//! The container and the JSON of a glTF file.

use gltf::json::{self, Index};
use mortise_json::{Object, Repeats};
use mortise_sdk::{Context, Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::clips::Animation;

/// Extensions that a file may require. Those for lights and finer materials only change its look.
const ACCEPTED_EXTENSIONS: [&str; 4] =
    ["KHR_mesh_quantization", "KHR_texture_transform", "KHR_lights_punctual", "KHR_materials_"];

/// The parts of a file that are imported. No index in them has been checked.
pub struct File<'a> {
    /// A `.glb` file's own buffer.
    pub binary: Option<&'a [u8]>,
    pub accessors: Vec<json::Accessor>,
    pub buffers: Vec<json::Buffer>,
    pub views: Vec<json::buffer::View>,
    pub images: Vec<json::Image>,
    pub textures: Vec<json::Texture>,
    pub materials: Vec<json::Material>,
    pub meshes: Vec<json::Mesh>,
    pub nodes: Vec<json::Node>,
    pub skins: Vec<json::Skin>,
    pub scenes: Vec<Scene>,
    pub scene: Option<Index<Scene>>,
    pub samplers: Vec<json::texture::Sampler>,
    pub animations: Vec<Animation>,
}

/// Unlike the `gltf` crate's, this may be empty, as the specification allows.
#[derive(Deserialize)]
pub struct Scene {
    #[serde(default)]
    pub nodes: Vec<Index<json::Node>>,
}

impl<'a> File<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let (text, binary) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
        if text.starts_with(b"version https://git-lfs") {
            return Err(Error::invalid("this is a Git LFS pointer, not the model").with_hint("run `git lfs pull`"));
        }
        let Value::Object(mut root) = mortise_json::parse_file(text, Repeats::KeepLast)? else {
            return Err(not_gltf());
        };
        let version = root.get("asset").and_then(|asset| asset["version"].as_str()).ok_or_else(not_gltf)?;
        if version.split('.').next() != Some("2") {
            return Err(other_version(version));
        }
        let is_accepted = |name: &&String| ACCEPTED_EXTENSIONS.iter().any(|prefix| name.starts_with(prefix));
        if let Some(name) = list::<String>(&mut root, "extensionsRequired")?.iter().find(|name| !is_accepted(name)) {
            return Err(Error::unsupported(format!("the model needs the extension `{name}`, which is not supported"))
                .with_hint("export it without mesh or texture compression, or other required extensions"));
        }
        Ok(Self {
            binary,
            accessors: list(&mut root, "accessors")?,
            buffers: list(&mut root, "buffers")?,
            views: list(&mut root, "bufferViews")?,
            images: list(&mut root, "images")?,
            textures: list(&mut root, "textures")?,
            materials: list(&mut root, "materials")?,
            meshes: list(&mut root, "meshes")?,
            nodes: list(&mut root, "nodes")?,
            skins: list(&mut root, "skins")?,
            scenes: list(&mut root, "scenes")?,
            scene: serde_json::from_value(root.remove("scene").unwrap_or_default()).within("`scene`")?,
            samplers: list(&mut root, "samplers")?,
            animations: list(&mut root, "animations")?,
        })
    }
}

/// The item that an index refers to. `name` is the list's key in the file.
pub fn item<'a, T>(list: &'a [T], index: Index<T>, name: &str) -> Result<&'a T> {
    list.get(index.value()).ok_or_else(|| Error::invalid(format!("there is no `{name}[{index}]`")))
}

/// A value out of a fixed set, such as a primitive's mode.
pub fn known<T: Copy>(value: &json::validation::Checked<T>, name: &str) -> Result<T> {
    match value {
        json::validation::Checked::Valid(value) => Ok(*value),
        json::validation::Checked::Invalid => Err(Error::invalid(format!("its `{name}` is not one that glTF defines"))),
    }
}

fn list<T: DeserializeOwned>(root: &mut Object, key: &str) -> Result<Vec<T>> {
    let items = match root.remove(key) {
        None | Some(Value::Null) => Vec::new(),
        Some(Value::Array(items)) => items,
        Some(_) => return Err(Error::invalid(format!("`{key}` must be an array"))),
    };
    let typed = |(index, item)| serde_json::from_value(item).within(format_args!("`{key}[{index}]`"));
    items.into_iter().enumerate().map(typed).collect()
}

/// The JSON chunk and the binary chunk.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    const HEADER: usize = 12;
    const CHUNK_HEADER: usize = 8;
    let cut_short = || Error::invalid("the file is cut short").with_hint("copy or export it again");
    let word = |bytes: &[u8], offset: usize| {
        let word = bytes.get(offset..).and_then(<[u8]>::first_chunk).ok_or_else(cut_short);
        word.map(|word| u32::from_le_bytes(*word) as usize)
    };
    match word(bytes, 4)? {
        2 => {}
        version => return Err(other_version(&version.to_string())),
    }
    let mut rest = bytes.get(HEADER..word(bytes, 8)?).ok_or_else(cut_short)?;
    let (mut text, mut binary) = (None, None);
    while let Some((header, body)) = rest.split_at_checked(CHUNK_HEADER) {
        let content;
        (content, rest) = body.split_at_checked(word(header, 0)?).ok_or_else(cut_short)?;
        match &header[4..] {
            // Some exporters pad the JSON with zeros rather than spaces.
            b"JSON" => text = text.or(content.split(|byte| *byte == 0).next()),
            b"BIN\0" => binary = binary.or(Some(content)),
            _ => {}
        }
    }
    Ok((text.ok_or_else(|| Error::invalid("the file has no JSON chunk"))?, binary))
}

fn not_gltf() -> Error {
    Error::invalid("this is not a glTF file: it has no `asset.version`").with_hint("export the model as glTF 2.0")
}

fn other_version(version: &str) -> Error {
    Error::unsupported(format!("the model is glTF {version}, and only 2 is read")).with_hint("export it as glTF 2.0")
}
