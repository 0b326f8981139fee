//! WAD2 and WAD3 files, and the compiled maps of the same games, as sets of textures. Only the largest of each one's mipmaps is read.

use std::collections::BTreeMap;

use mortise_binary::{Bytes, damaged};
use mortise_sdk::api::importer::{self, Asset};
use mortise_sdk::assets::{Image, Span};
use mortise_sdk::serde_json::{self, json};
use mortise_sdk::{Context, Error, Result, Sink, log, paths};
use mortise_solids::textures::SET_KIND;

mortise_sdk::module!(Wads);

const ENTRY: usize = 32;
const PALETTE: usize = 768;
/// The most bytes of pixels. Entries may overlap, so a small file could ask for any amount.
const MOST_BYTES: usize = 1 << 30;

struct Wads {
    imports: Imports,
}

impl Wads {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports })
    }

    /// WAD2 has no colours of its own. They are in a file beside it whose name ends in `palette.lmp`, in `gfx`
    /// there, or in `gfx` in a mounted archive.
    fn palette(&self, path: &str) -> Option<(String, Vec<u8>)> {
        let (files, folder) = (self.imports.files, &path[..path.rfind(['/', '\\']).map_or(0, |last| last + 1)]);
        let beside =
            files.list(if folder.is_empty() { "." } else { folder.trim_end_matches(['/', '\\']) }).unwrap_or_default();
        let names = beside
            .into_iter()
            .filter(|name| name.to_lowercase().ends_with("palette.lmp"))
            .chain(["gfx/palette.lmp".to_owned()]);
        let mounted = format!("{}gfx/palette.lmp", paths::ARCHIVE);
        names.map(|name| format!("{folder}{name}")).chain([mounted]).find_map(|path| {
            let mut bytes = Vec::new();
            (files.read(&path, &mut bytes).is_ok() && bytes.len() == PALETTE).then_some((path, bytes))
        })
    }
}

/// With no `shared` palette, the texture's own follows its last mipmap.
fn texture(lump: &[u8], shared: Option<&[u8]>, has_holes: bool, data: &mut Sink<'_>) -> Result<Image> {
    let (width, height) = (lump.word(16)?, lump.word(20)?);
    let count = width.checked_mul(height).filter(|count| *count > 0).ok_or_else(|| damaged("it has no size"))?;
    let indices = lump.part(lump.word(24)?, count)?;
    let own = || lump.part(lump.word(36)? + (width / 8) * (height / 8) + 2, PALETTE);
    let palette = shared.map_or_else(own, Ok)?.as_chunks::<3>().0;
    if data.bytes().len() + 4 * indices.len() > MOST_BYTES {
        return Err(Error::limit("the textures take more than 1 GiB").with_hint("split the WAD"));
    }
    let pixel = |&index: &u8| match palette[usize::from(index)] {
        _ if has_holes && index == 255 => [0; 4],
        [red, green, blue] => [red, green, blue, 255],
    };
    Ok(Image {
        width: width as u32,
        height: height as u32,
        pixels: Span::append(data, &Vec::from_iter(indices.iter().map(pixel)))?,
    })
}

/// The names and the data of a WAD's textures, which are its entries of one kind.
fn in_wad(bytes: &[u8], kind: u8) -> Result<Vec<(String, &[u8])>> {
    let directory = bytes.values::<[u8; ENTRY]>(bytes.word(8)?, bytes.word(4)?).within("its directory")?;
    let textures = directory.iter().filter(|entry| entry[12] == kind && entry[13] == 0);
    textures.map(|entry| Ok((entry.text(16)?, bytes.rest(entry.word(0)?)?))).collect()
}

/// The same for a compiled map. It only names those that it takes from a WAD.
fn in_map(bytes: &[u8]) -> Result<Vec<(String, &[u8])>> {
    let all = bytes.part(bytes.word(20)?, bytes.word(24)?).within("its textures")?;
    let starts = if all.is_empty() { Vec::new() } else { all.values::<u32>(4, all.word(0)?)? };
    let lumps = starts.into_iter().filter_map(|start| all.rest(start as usize).ok());
    lumps
        .filter(|lump| lump.word(24).is_ok_and(|start| start > 0))
        .map(|lump| Ok((lump[..16].text(0)?, lump)))
        .collect()
}

impl importer::Provider for Wads {
    fn import(&mut self, path: &str, bytes: &[u8], data: &mut Sink<'_>) -> Result<Asset> {
        let (lumps, found) = match bytes.first_chunk() {
            Some(b"WAD2") => (in_wad(bytes, 0x44)?, Some(self.palette(path))),
            Some(b"WAD3") => (in_wad(bytes, 0x43)?, None),
            Some([29, 0, 0, 0] | b"BSP2") => (in_map(bytes)?, Some(self.palette(path))),
            Some([30, 0, 0, 0]) => (in_map(bytes)?, None),
            _ => {
                return Err(Error::unsupported("this is not a WAD2 or WAD3 file, or a map that holds its textures")
                    .with_hint("choose one of Quake's or Half-Life's"));
            }
        };
        if found == Some(None) {
            log::warn!("{path}: its textures are grey, because there is no `palette.lmp` beside it");
        }
        let greys = Vec::from_iter((0..=255).flat_map(|level| [level; 3]));
        let palette = found.as_ref().map(|found| found.as_ref().map_or(&greys[..], |(_, colors)| colors));
        let mut images = BTreeMap::new();
        for (name, lump) in lumps {
            let (image, name) = (texture(lump, palette, name.starts_with('{'), data), name.to_lowercase());
            images.insert(name.clone(), image.within(format_args!("the texture `{name}`"))?);
        }
        Ok(Asset {
            kind: SET_KIND.to_owned(),
            description: serde_json::to_string(&images)?,
            facts: json!({ "textures": images.len() }).to_string(),
            dependencies: Vec::from_iter(found.flatten().map(|(path, _)| path)),
        })
    }
}
