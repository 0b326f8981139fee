//! Imports ADT tiles of terrain, and the WDT files that make maps of them. The middle of each is at its origin.

mod alpha;
mod ground;
mod placements;

use mortise_binary::{Bytes, damaged};
use mortise_sdk::api::importer::{self, Asset};
use mortise_sdk::assets::Member;
use mortise_sdk::glam::{Mat4, Vec2, Vec3};
use mortise_sdk::serde_json::json;
use mortise_sdk::{Context, Error, Result, Sink};
use mortise_warcraft::{Builder, Chunks};

use crate::ground::Ground;

mortise_sdk::module!(Maps);

const VERSION: usize = 18;
/// A tile's side, in yards.
const TILE: f32 = 1600.0 / 3.0;
/// The tiles along a map's side.
const TILES: usize = 64;
/// From a map's middle to its edge.
const REACH: f32 = TILE * (TILES / 2) as f32;
const CHUNKS: usize = 256;
/// Of a map: its tiles' alpha maps have a byte a pixel.
const WIDE_ALPHA: usize = 0x4 | 0x80;

struct Maps {
    imports: Imports,
}

/// The middle of the tile in a column and a row.
fn middle_of(tile: Vec2) -> Vec3 {
    Vec3::new(REACH - (tile.x + 0.5) * TILE, 0.0, REACH - (tile.y + 0.5) * TILE)
}

fn import_tile(chunks: &Chunks<'_>, mut builder: Builder<'_, '_>) -> Result<Asset> {
    let Ok(first) = chunks.require("MCNK") else {
        return Err(Error::unsupported(
            "it has no terrain, and may be one part of a tile that is split into several files",
        )
        .with_hint("use the files of a client from 1.12 to 3.3.5"));
    };
    if chunks.all("MCNK").count() > CHUNKS {
        return Err(damaged(format!("it has more than {CHUNKS} chunks")));
    }
    let [north, west] = first.value::<[f32; 2]>(ground::POSITION)?;
    let tile = ((REACH + 1.0 - Vec2::new(west, north)) / TILE).floor();
    let map = builder.path.rsplitn(3, '_').nth(2).map(|stem| format!("{stem}.wdt"));
    let flags =
        map.and_then(|map| Chunks::of_file(&builder.read(&map).ok()?, "WDT", VERSION).ok()?.get("MPHD").word(0).ok());
    let mut ground = Ground::new(chunks.get("MTEX"), middle_of(tile), flags.map(|flags| flags & WIDE_ALPHA != 0));
    for (number, chunk) in chunks.all("MCNK").enumerate() {
        ground.add(chunk, &mut builder).within(format_args!("chunk {number}"))?;
    }
    placements::add_all(chunks, middle_of(tile), &mut builder).within("its placed models")?;
    builder.finish(json!({ "column": tile.x as i32, "row": tile.y as i32, "chunks": chunks.all("MCNK").count() }))
}

fn import_map(chunks: &Chunks<'_>, mut builder: Builder<'_, '_>) -> Result<Asset> {
    let stem = &builder.path[..builder.path.len() - ".wdt".len()];
    let flags = chunks.require("MAIN")?.as_chunks::<8>().0.iter().take(TILES * TILES).enumerate();
    let present = flags.filter(|(_, flags)| flags[0] & 1 != 0);
    let tiles = Vec::from_iter(present.map(|(index, _)| Vec2::new((index % TILES) as f32, (index / TILES) as f32)));
    let origin = middle_of((tiles.iter().sum::<Vec2>() / tiles.len() as f32).round());
    for tile in &tiles {
        let matrix = Mat4::from_translation(middle_of(*tile) - origin).to_cols_array();
        builder.model.members.push(Member {
            source: format!("{stem}_{}_{}.adt", tile.x, tile.y),
            matrix,
            ..Member::default()
        });
    }
    // A map may be one building, with no terrain.
    if let Some(entry) = chunks.array::<[u8; 64]>("MODF").first().filter(|_| tiles.is_empty()) {
        let source = builder.locate(&chunks.get("MWMO").text(0)?);
        builder.model.members.push(Member { source, choices: placements::furniture(entry)?, ..Member::default() });
    }
    builder.finish(json!({ "tiles": tiles.len() }))
}

impl Maps {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports })
    }
}

impl importer::Provider for Maps {
    fn import(&mut self, path: &str, bytes: &[u8], data: &mut Sink<'_>) -> Result<Asset> {
        let builder = Builder::new(self.imports.files, path, data);
        match path.to_ascii_lowercase().ends_with(".wdt") {
            true => import_map(&Chunks::of_file(bytes, "WDT", VERSION)?, builder),
            false => import_tile(&Chunks::of_file(bytes, "ADT", VERSION)?, builder),
        }
    }
}
