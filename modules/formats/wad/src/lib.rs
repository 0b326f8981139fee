//! WAD2 and WAD3 files as sets of textures. Only the largest of each one's mipmaps is read.

use std::collections::BTreeMap;

use mortise_sdk::api::importer::{self, Asset};
use mortise_sdk::assets::{Image, Span};
use mortise_sdk::serde_json::{self, json};
use mortise_sdk::{Context, Error, Result, Sink, log};
use mortise_solids::textures::SET_KIND;

mortise_sdk::module!(Wads);

const ENTRY: usize = 32;
const PALETTE: usize = 768;
/// The most bytes of pixels. Entries may overlap, so a small file could ask for any amount.
const MOST_BYTES: usize = 1 << 30;

struct Wads {
    imports: Imports,
}

fn damaged() -> Error {
    Error::invalid("it points outside the file").with_hint("the WAD is damaged: copy it again")
}

fn part(bytes: &[u8], start: usize, length: usize) -> Result<&[u8]> {
    bytes.get(start..).and_then(|rest| rest.get(..length)).ok_or_else(damaged)
}

fn word(bytes: &[u8], at: usize) -> Result<usize> {
    part(bytes, at, 4).map(|word| u32::from_le_bytes([word[0], word[1], word[2], word[3]]) as usize)
}

impl Wads {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports })
    }

    /// WAD2 has no colours of its own. They are in a file beside it whose name ends in `palette.lmp`, or in `gfx` there.
    fn palette(&self, path: &str) -> Option<(String, Vec<u8>)> {
        let (files, folder) = (self.imports.files, &path[..path.rfind(['/', '\\']).map_or(0, |last| last + 1)]);
        let beside =
            files.list(if folder.is_empty() { "." } else { folder.trim_end_matches(['/', '\\']) }).unwrap_or_default();
        let names = beside
            .into_iter()
            .filter(|name| name.to_lowercase().ends_with("palette.lmp"))
            .chain(["gfx/palette.lmp".to_owned()]);
        names.map(|name| format!("{folder}{name}")).find_map(|path| {
            let mut bytes = Vec::new();
            (files.read(&path, &mut bytes).is_ok() && bytes.len() == PALETTE).then_some((path, bytes))
        })
    }
}

/// With no `shared` palette, the texture's own follows its last mipmap.
fn texture(lump: &[u8], shared: Option<&[u8]>, has_holes: bool, data: &mut Sink<'_>) -> Result<Image> {
    let (width, height) = (word(lump, 16)?, word(lump, 20)?);
    let indices =
        part(lump, word(lump, 24)?, width.checked_mul(height).filter(|count| *count > 0).ok_or_else(damaged)?)?;
    let palette = shared
        .map_or_else(|| part(lump, word(lump, 36)? + (width / 8) * (height / 8) + 2, PALETTE), Ok)?
        .as_chunks::<3>()
        .0;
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

impl importer::Provider for Wads {
    fn import(&mut self, path: &str, bytes: &[u8], data: &mut Sink<'_>) -> Result<Asset> {
        let (kind, found) = match bytes.first_chunk() {
            Some(b"WAD2") => (0x44, Some(self.palette(path))),
            Some(b"WAD3") => (0x43, None),
            _ => {
                return Err(
                    Error::invalid("this is not a WAD2 or WAD3 file").with_hint("choose one of Quake's or Half-Life's")
                );
            }
        };
        if found == Some(None) {
            log::warn!("{path}: its textures are grey, because there is no `palette.lmp` beside it");
        }
        let greys = Vec::from_iter((0..=255).flat_map(|level| [level; 3]));
        let palette = found.as_ref().map(|found| found.as_ref().map_or(&greys[..], |(_, colors)| colors));
        let directory = part(bytes, word(bytes, 8)?, word(bytes, 4)?.saturating_mul(ENTRY)).within("its directory")?;
        let mut images = BTreeMap::new();
        for entry in directory.as_chunks::<ENTRY>().0.iter().filter(|entry| entry[12] == kind && entry[13] == 0) {
            let name =
                String::from_iter(entry[16..].iter().take_while(|byte| **byte != 0).map(|byte| char::from(*byte)))
                    .to_lowercase();
            let image = bytes
                .get(word(entry, 0)?..)
                .ok_or_else(damaged)
                .and_then(|lump| texture(lump, palette, name.starts_with('{'), data));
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
