//! The parts of an M2 file, and of its skin, that a still view needs.

use mortise_binary::{Bytes, item};
use mortise_sdk::assets::Vertex;
use mortise_sdk::bytemuck::AnyBitPattern;
use mortise_sdk::{Context, Error, Result};
use mortise_warcraft::upright;

/// The first version whose submeshes are 48 bytes.
const WIDE_SECTIONS: usize = 260;
/// The first whose skins are files, and whose tracks have an array for each animation.
const SEPARATE_SKINS: usize = 264;
const ONE: f32 = 32767.0;

/// Where the header has its arrays: vertices, skins, colours, textures, weights, materials, and the look-up tables
/// of textures and weights.
const OLD_HEADER: [usize; 8] = [68, 76, 84, 92, 100, 132, 148, 164];
const NEW_HEADER: [usize; 8] = [60, 68, 72, 80, 88, 112, 128, 144];

/// The array whose count and offset are at `at`.
fn array<T: AnyBitPattern>(bytes: &[u8], at: usize) -> Result<Vec<T>> {
    records(bytes, at, size_of::<T>()).and_then(|records| records.values(0, records.len() / size_of::<T>()))
}

fn records(bytes: &[u8], at: usize, size: usize) -> Result<&[u8]> {
    match bytes.word(at)? {
        0 => Ok(&[]),
        count => bytes.part(bytes.word(at + 4)?, count.saturating_mul(size)),
    }
}

pub struct Texture {
    /// 0 if the file names it.
    pub kind: usize,
    pub name: String,
    pub repeats: [bool; 2],
}

pub struct File<'a> {
    bytes: &'a [u8],
    pub version: usize,
    pub vertices: Vec<Vertex>,
    pub skins: usize,
    /// Where the finest is, if it is in this file.
    pub embedded_skin: Option<usize>,
    /// Flags and a blend mode.
    pub materials: Vec<[u16; 2]>,
    colors: &'a [u8],
    weights: &'a [u8],
    textures: Vec<[u8; 16]>,
    texture_lookup: Vec<u16>,
    weight_lookup: Vec<u16>,
}

fn track_size(version: usize) -> usize {
    if version < SEPARATE_SKINS { 28 } else { 20 }
}

impl<'a> File<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let too_new = |what| Error::unsupported(what).with_hint("use the files of a client from 1.12 to 3.3.5");
        let version = match bytes.first_chunk() {
            Some(b"MD20") => bytes.word(4)?,
            Some(b"MD21") => return Err(too_new("it is a chunked M2".to_owned())),
            _ => return Err(Error::invalid("this is not an M2 model").with_hint("choose another file")),
        };
        let [vertices, skins, colors, textures, weights, materials, texture_lookup, weight_lookup] = match version {
            256..SEPARATE_SKINS => OLD_HEADER,
            SEPARATE_SKINS => NEW_HEADER,
            _ => return Err(too_new(format!("it is of version {version}, and only 256 to 264 are read"))),
        };
        let vertex = |[x, y, z, _, _, i, j, k, u, v, ..]: [f32; 12]| Vertex {
            position: upright([x, y, z]).into(),
            normal: upright([i, j, k]).into(),
            uv: [u, v],
            color: [1.0; 4],
        };
        Ok(Self {
            bytes,
            version,
            vertices: array(bytes, vertices).within("its vertices")?.into_iter().map(vertex).collect(),
            skins: bytes.word(skins)?,
            embedded_skin: (version < SEPARATE_SKINS).then(|| bytes.word(skins + 4)).transpose()?,
            materials: array(bytes, materials).within("its materials")?,
            colors: records(bytes, colors, 2 * track_size(version)).within("its colours")?,
            weights: records(bytes, weights, track_size(version)).within("its texture weights")?,
            textures: array(bytes, textures).within("its textures")?,
            texture_lookup: array(bytes, texture_lookup).within("its table of textures")?,
            weight_lookup: array(bytes, weight_lookup).within("its table of weights")?,
        })
    }

    /// None if there is no such track, or it has no keys in this file.
    fn first_key<T: AnyBitPattern>(&self, tracks: &[u8], index: usize) -> Option<T> {
        let size = track_size(self.version);
        let [mut count, mut start] = tracks.value::<[u32; 2]>(index * size + size - 8).ok()?;
        if self.version >= SEPARATE_SKINS && count > 0 {
            [count, start] = self.bytes.value(start as usize).ok()?;
        }
        self.bytes.value(start as usize).ok().filter(|_| count > 0)
    }

    /// sRGB, and opacity.
    pub fn color_of(&self, batch: &Batch) -> [f32; 4] {
        let [red, green, blue] = self.first_key::<[f32; 3]>(self.colors, 2 * batch.color).unwrap_or([1.0; 3]);
        let weight =
            self.weight_lookup.get(batch.weight).and_then(|index| self.first_key(self.weights, usize::from(*index)));
        let factors = [self.first_key::<i16>(self.colors, 2 * batch.color + 1), weight];
        let opacity = factors.into_iter().flatten().map(|factor| f32::from(factor) / ONE).product();
        [red, green, blue, opacity].map(|part| if part.is_nan() { 1.0 } else { part.clamp(0.0, 1.0) })
    }

    /// Its first.
    pub fn texture_of(&self, batch: &Batch) -> Result<Option<Texture>> {
        let Some(&index) = batch.texture.map(|index| item(&self.texture_lookup, index, "texture")).transpose()? else {
            return Ok(None);
        };
        let record = item(&self.textures, usize::from(index), "texture")?;
        let (kind, flags) = (record.word(0)?, record.word(4)?);
        let name = if kind == 0 { self.bytes.part(record.word(12)?, record.word(8)?)?.text(0)? } else { String::new() };
        Ok(Some(Texture { kind, name, repeats: [flags & 1 != 0, flags & 2 != 0] }))
    }
}

/// A run of a skin's corners.
pub struct Section {
    pub geoset: usize,
    pub first: usize,
    pub count: usize,
}

/// One drawing of a section. Its fields are indices.
pub struct Batch {
    pub section: usize,
    pub material: usize,
    color: usize,
    texture: Option<usize>,
    weight: usize,
}

#[derive(Default)]
pub struct Skin {
    /// From its own vertices to the file's.
    pub lookup: Vec<u16>,
    /// `u16` values, three for each triangle.
    pub corners: Vec<u8>,
    pub sections: Vec<Section>,
    pub batches: Vec<Batch>,
}

impl Skin {
    pub fn read(bytes: &[u8], start: usize, version: usize) -> Result<Self> {
        bytes.part(start, 40)?;
        let size = if version < WIDE_SECTIONS { 32 } else { 48 };
        let section = |record: &[u8]| {
            Ok(Section {
                geoset: record.short(0)?,
                first: record.short(8)? + (record.short(2)? << 16),
                count: record.short(10)?,
            })
        };
        let batch = |fields: [u16; 12]| {
            let [_, _, section, _, color, material, _, textures, texture, _, weight, _] = fields.map(usize::from);
            Batch { section, material, color, texture: (textures > 0).then_some(texture), weight }
        };
        Ok(Self {
            lookup: array(bytes, start)?,
            corners: records(bytes, start + 8, 2)?.to_vec(),
            sections: records(bytes, start + 24, size)?.chunks(size).map(section).collect::<Result<_>>()?,
            batches: array(bytes, start + 32)?.into_iter().map(batch).collect(),
        })
    }
}
