//! What a file holds. A level's `state` and a prefab have the same records under different names.

use std::collections::BTreeMap;
use std::io::Read;

use mortise_json::Repeats;
use mortise_sdk::glam::{DAffine3, DVec2, DVec3};
use mortise_sdk::serde_json::{self, Map, Value};
use mortise_sdk::{Context, Error, Result};
use serde::Deserialize;

const MOST_BYTES: u64 = 1 << 28;
const HINT: &str = "save it again in HammerForge";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Level {
    #[serde(alias = "brush_infos")]
    pub brushes: Vec<Brush>,
    /// Cuts that come after those.
    pub committed: Vec<Brush>,
    #[serde(alias = "entity_infos")]
    pub entities: Vec<Entity>,
    pub materials: Vec<Value>,
    pub visgroups: BTreeMap<String, Value>,
    pub paint_layers: Vec<Layer>,
    #[serde(flatten)]
    pub others: Map<String, Value>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(default)]
pub struct Transform {
    pub origin: DVec3,
    basis: [DVec3; 3],
}

impl Default for Transform {
    fn default() -> Self {
        Self { origin: DVec3::ZERO, basis: DVec3::AXES }
    }
}

impl Transform {
    pub fn matrix(&self) -> DAffine3 {
        DAffine3::from_cols(self.basis[0], self.basis[1], self.basis[2], self.origin)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Brush {
    pub shape: f64,
    pub size: DVec3,
    pub sides: f64,
    pub transform: Transform,
    pub operation: f64,
    pub material: Value,
    pub faces: Vec<Face>,
    pub visgroups: Vec<String>,
    pub group_id: String,
    pub brush_entity_class: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Face {
    pub local_verts: Vec<DVec3>,
    pub material_idx: Option<f64>,
    pub map_texture: String,
    pub face_type: f64,
    pub uv_projection: Option<f64>,
    pub uv_format_version: f64,
    pub legacy_wall_axes: bool,
    pub uv_scale: Option<DVec2>,
    pub uv_offset: DVec2,
    pub uv_rotation: f64,
    pub paint_layers: Vec<Value>,
    pub displacement: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Entity {
    pub name: String,
    pub entity_type: String,
    pub entity_class: String,
    pub transform: Transform,
    pub properties: Map<String, Value>,
    pub visgroups: Vec<String>,
    pub group_id: String,
    pub io_outputs: Vec<Output>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Output {
    pub output_name: String,
    pub target_name: String,
    pub input_name: String,
    pub parameter: String,
    pub delay: f64,
    pub fire_once: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Layer {
    pub chunk_size: f64,
    pub grid: Grid,
    pub heightmap_b64: String,
    pub chunks: Vec<Chunk>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Grid {
    pub cell_size: f64,
    pub origin: DVec3,
    pub layer_y: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Chunk {
    pub cx: f64,
    pub cy: f64,
    pub bits: Vec<f64>,
}

/// Replaces each tagged value by what it holds.
fn untag(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(untag),
        Value::Object(object) => {
            object.values_mut().for_each(untag);
            let held = object
                .shift_remove("__hf_type")
                .and_then(|_| object.shift_remove("value").or_else(|| object.shift_remove("path")));
            held.into_iter().for_each(|held| *value = held);
        }
        _ => {}
    }
}

pub fn read(bytes: &[u8]) -> Result<Level> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let (header, body) = bytes.split_at(
        bytes
            .iter()
            .position(|byte| *byte == b'\n')
            .filter(|_| bytes.starts_with(b"HFLEVEL1"))
            .map_or(0, |end| end + 1),
    );
    // An empty line stands for the header, so that an error's line is the file's.
    let mut text = if header.is_empty() { Vec::new() } else { vec![b'\n'] };
    if header.starts_with(b"HFLEVEL1C") {
        let inflated = flate2::read::ZlibDecoder::new(body).take(MOST_BYTES).read_to_end(&mut text);
        if inflated.within("its compressed part").with_hint(HINT)? as u64 == MOST_BYTES {
            return Err(Error::limit("it unpacks to 256 MiB or more").with_hint("split the level"));
        }
    } else {
        text.extend(body);
    }
    let mut root = mortise_json::parse_file(&text, Repeats::KeepLast)?;
    if root["version"].as_f64().is_some_and(|version| version > 2.0) {
        return Err(Error::unsupported(format!(
            "its version is {}, and 2 is the latest that is read",
            root["version"]
        ))
        .with_hint("export it as a .map"));
    }
    untag(&mut root);
    let state = if root.get("brush_infos").is_some() { Some(root) } else { root.get_mut("state").map(Value::take) };
    serde_json::from_value(
        state.ok_or_else(|| Error::invalid("it has no `state`, and no `brush_infos`").with_hint(HINT))?,
    )
    .with_hint(HINT)
}
