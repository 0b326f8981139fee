//! The bytes behind a model's buffers and URIs, and the budget for what is made from them.

use std::collections::HashMap;
use std::ops::{Deref, Range};
use std::rc::Rc;

use base64::engine::{DecodePaddingMode, Engine, GeneralPurpose, GeneralPurposeConfig};
use gltf::json::{self, Index};
use mortise_sdk::api::files::Files;
use mortise_sdk::{Context, Error, Result};
use percent_encoding::percent_decode_str;

use crate::file::{File, item};

/// The most bytes of side files that are read, and of geometry and pixels that are made.
pub const SIZE_LIMIT: usize = 1 << 30;
/// Counts are only claims, and one accessor can be used any number of times. So geometry may take
/// this much, and [`GROWTH`] times the bytes that were really read.
const FREE_GEOMETRY: usize = 32 << 20;
const GROWTH: usize = 256;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// A part of a buffer, cheap to copy.
#[derive(Clone)]
pub struct Bytes {
    whole: Rc<Vec<u8>>,
    range: Range<usize>,
}

impl Bytes {
    /// None if it would pass the end.
    pub fn part(&self, offset: u64, length: u64) -> Option<Self> {
        let end = usize::try_from(offset.checked_add(length)?).ok().filter(|end| *end <= self.len())?;
        Some(Self { whole: self.whole.clone(), range: self.range.start + offset as usize..self.range.start + end })
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len(), whole: Rc::new(bytes) }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.whole[self.range.clone()]
    }
}

/// Reads each buffer and side file once, when it is first needed.
pub struct Resources<'a> {
    pub file: &'a File<'a>,
    /// The model's own path.
    pub path: &'a str,
    files: Files,
    buffers: HashMap<usize, Bytes>,
    /// By path, with those that could not be read.
    side_files: HashMap<String, Result<Bytes>>,
    bytes_read: usize,
    bytes_spent: usize,
}

impl<'a> Resources<'a> {
    pub fn new(file: &'a File<'a>, files: Files, path: &'a str, file_size: usize) -> Self {
        let (buffers, side_files) = Default::default();
        Self { file, path, files, buffers, side_files, bytes_read: file_size, bytes_spent: 0 }
    }

    /// The paths of the side files, sorted.
    pub fn into_dependencies(self) -> Vec<String> {
        let mut paths: Vec<_> = self.side_files.into_keys().collect();
        paths.sort();
        paths
    }

    /// Call this before allocating `count` values.
    pub fn spend<T>(&mut self, count: usize) -> Result<()> {
        self.bytes_spent = self.bytes_spent.saturating_add(count.saturating_mul(size_of::<T>()));
        let budget = self.bytes_read.saturating_mul(GROWTH).saturating_add(FREE_GEOMETRY).min(SIZE_LIMIT);
        if self.bytes_spent > budget {
            return Err(Error::limit(format!("the model's geometry would take more than {} MiB", budget >> 20))
                .with_hint("simplify the model or split it up; if it is small, it is damaged"));
        }
        Ok(())
    }

    pub fn view(&mut self, index: Index<json::buffer::View>) -> Result<Bytes> {
        let view = item(&self.file.views, index, "bufferViews")?;
        let buffer = self.buffer(view.buffer).within(format_args!("`buffers[{}]`", view.buffer))?;
        buffer.part(view.byte_offset.unwrap_or_default().0, view.byte_length.0).ok_or_else(|| {
            Error::invalid(format!("`bufferViews[{index}]` passes the end of its buffer of {} bytes", buffer.len()))
        })
    }

    /// The content of a data URI, or of a file named from the model's folder.
    pub fn fetch(&mut self, uri: &str) -> Result<Bytes> {
        if let Some(inline) = uri.strip_prefix("data:") {
            return decode_data(inline).map(Bytes::from);
        }
        let name = percent_decode_str(uri).decode_utf8_lossy();
        let has_scheme = uri.split(['/', '\\']).next().is_some_and(|first| first.contains(':'));
        if has_scheme || name.starts_with(['/', '\\']) || name.get(1..2) == Some(":") {
            return Err(Error::unsupported(format!("`{uri}` is not a path from the model's folder"))
                .with_hint("put the file beside the model, or export the model as .glb"));
        }
        let folder = &self.path[..self.path.rfind(['/', '\\']).map_or(0, |last| last + 1)];
        let read = |path: &String| {
            let mut bytes = Vec::<u8>::new();
            self.files.read(path, &mut bytes)?;
            self.bytes_read = self.bytes_read.saturating_add(bytes.len());
            Ok(Bytes::from(bytes))
        };
        let bytes = self.side_files.entry(format!("{folder}{name}")).or_insert_with_key(read).clone();
        if self.bytes_read > SIZE_LIMIT {
            return Err(too_large());
        }
        bytes
    }

    fn buffer(&mut self, index: Index<json::Buffer>) -> Result<Bytes> {
        if let Some(bytes) = self.buffers.get(&index.value()) {
            return Ok(bytes.clone());
        }
        let bytes = match (&item(&self.file.buffers, index, "buffers")?.uri, self.file.binary) {
            (Some(uri), _) => self.fetch(uri)?,
            (None, Some(binary)) if index.value() == 0 => binary.to_vec().into(),
            (None, _) => return Err(Error::invalid("it has no data")),
        };
        self.buffers.insert(index.value(), bytes.clone());
        Ok(bytes)
    }
}

pub fn too_large() -> Error {
    Error::limit("the model is over the limit of 1 GiB").with_hint("use smaller textures, or split the model up")
}

/// Decodes what follows `data:`.
fn decode_data(uri: &str) -> Result<Vec<u8>> {
    let damaged = || Error::invalid("its data URI is damaged");
    let (media_type, payload) = uri.split_once(',').ok_or_else(damaged)?;
    let payload: Vec<u8> = percent_decode_str(payload).collect();
    if media_type.ends_with(";base64") { BASE64.decode(payload).map_err(|_| damaged()) } else { Ok(payload) }
}
