//! An `.sb3` file as it is written.

use std::io::{Cursor, Read};

use indexmap::IndexMap;
use mortise_sdk::serde_json::{self, Value};
use mortise_sdk::{Context, Error, Result};
use serde::Deserialize;
use zip::ZipArchive;

pub const HINT: &str = "open it in Scratch and save it to your computer again";
/// Of one file in it, and of them all, once unpacked.
const MOST_BYTES: [u64; 2] = [128 << 20, 512 << 20];

#[derive(Deserialize)]
pub struct Project {
    pub targets: Vec<Target>,
    #[serde(default)]
    pub monitors: Vec<Monitor>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Target {
    pub is_stage: bool,
    pub name: String,
    /// By id: a name, a value, and perhaps more.
    pub variables: IndexMap<String, Vec<Value>>,
    pub lists: IndexMap<String, Vec<Value>>,
    pub broadcasts: IndexMap<String, Value>,
    pub blocks: IndexMap<String, Entry>,
    pub comments: IndexMap<String, Comment>,
    pub costumes: Vec<Asset>,
    pub sounds: Vec<Asset>,
    pub current_costume: f64,
    pub layer_order: f64,
    pub x: Option<f64>,
    pub y: Option<f64>,
    pub volume: Option<f64>,
    pub visible: Option<bool>,
    pub size: Option<f64>,
    pub direction: Option<f64>,
    pub rotation_style: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Entry {
    /// A variable or a list that lies by itself.
    Loose(Vec<Value>),
    Block(Box<Block>),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Block {
    pub opcode: String,
    pub next: Option<String>,
    #[serde(default)]
    pub inputs: IndexMap<String, Value>,
    #[serde(default)]
    pub fields: IndexMap<String, Value>,
    #[serde(default)]
    pub shadow: bool,
    #[serde(default)]
    pub top_level: bool,
    #[serde(default)]
    pub mutation: Value,
    #[serde(default)]
    pub x: Value,
    #[serde(default)]
    pub y: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Comment {
    pub text: String,
    pub x: Value,
    pub y: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Asset {
    pub name: String,
    pub asset_id: String,
    pub data_format: String,
    pub md5ext: Option<String>,
    pub bitmap_resolution: Option<f64>,
    pub rotation_center_x: Option<f64>,
    pub rotation_center_y: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Monitor {
    pub id: String,
    pub visible: bool,
}

pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// Where project.json is.
    folder: String,
    room: u64,
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<(Self, Project)> {
        let zip = ZipArchive::new(Cursor::new(bytes))
            .map_err(|error| Error::invalid(format!("it is no Scratch 3 project: {error}")).with_hint(HINT))?;
        let folders = zip.file_names().flatten().filter_map(|name| Some(name.strip_suffix("project.json")?.to_owned()));
        let folder = folders
            .min_by_key(String::len)
            .ok_or_else(|| Error::invalid("it holds no project.json").with_hint(HINT))?;
        let mut archive = Self { zip, folder, room: MOST_BYTES[1] };
        let text = archive.read("project.json")?.unwrap_or_default();
        let project: Project = serde_json::from_slice(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text))
            .within("project.json")
            .with_hint(HINT)?;
        if project.targets.iter().filter(|target| target.is_stage).count() != 1 {
            return Err(Error::invalid("project.json does not have exactly one stage").with_hint(HINT));
        }
        Ok((archive, project))
    }

    /// None if there is no such file.
    pub fn read(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(index) = self.zip.index_for_name(&format!("{}{name}", self.folder)) else { return Ok(None) };
        let (most, mut bytes) = (self.room.min(MOST_BYTES[0]), Vec::new());
        let damaged = |error: &dyn std::fmt::Display| {
            Error::invalid(format!("`{name}` in it is damaged: {error}")).with_hint(HINT)
        };
        self.zip
            .by_index(index)
            .map_err(|error| damaged(&error))?
            .take(most + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| damaged(&error))?;
        if bytes.len() as u64 > most {
            let message = format!(
                "`{name}` in it is too large: a file may have {} MiB, and all {}",
                MOST_BYTES[0] >> 20,
                MOST_BYTES[1] >> 20
            );
            return Err(Error::limit(message).with_hint("make the project smaller"));
        }
        self.room -= bytes.len() as u64;
        Ok(Some(bytes))
    }
}
