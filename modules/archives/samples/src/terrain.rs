//! A map of one tile, in column 30 and row 40.

use mortise_sdk::glam::{Vec2, Vec3};

use crate::{Files, bytes, chunk, strings};

/// A tile's side.
pub const TILE: f32 = 1600.0 / 3.0;
const CHUNK: f32 = TILE / 16.0;
/// The tile's corner, as placements give it.
const CORNER: Vec2 = Vec2::new(30.0 * TILE, 40.0 * TILE);

/// How alpha maps are stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    /// Four bits a pixel.
    Nibbles,
    /// Eight.
    Bytes,
    /// Eight, in runs.
    Runs,
}

/// The ground's height at yards east and south of the tile's corner. The middle is level.
pub fn height(place: Vec2) -> f32 {
    let rise = ((place.distance(Vec2::splat(TILE / 2.0)) - 120.0) / 150.0).clamp(0.0, 1.0);
    10.0 + rise * rise * (30.0 + 14.0 * (place.x / 37.0).sin() * (place.y / 45.0).cos())
}

/// That point of the ground in the imported model.
pub fn point(east: f32, south: f32) -> Vec3 {
    Vec3::new(TILE / 2.0 - east, height(Vec2::new(east, south)), TILE / 2.0 - south)
}

/// Over the grass: a red road from west to east at 230 south, a blue pond at 310 east and 300 south, and snow on the hills.
fn cover(layer: usize, place: Vec2) -> u8 {
    let inside = [8.0 - (place.y - 230.0).abs(), 25.0 - place.distance(Vec2::new(310.0, 300.0)), height(place) - 38.0];
    ((inside[layer] / 4.0).clamp(0.0, 1.0) * 255.0) as u8
}

fn encode(map: &[u8], alpha: Alpha) -> Vec<u8> {
    let row = |row: &[u8]| {
        if row.iter().all(|value| *value == row[0]) { vec![0x80 | 64, row[0]] } else { [&[64], row].concat() }
    };
    match alpha {
        Alpha::Nibbles => map.chunks(2).map(|pair| pair[0] >> 4 | pair[1] & 0xF0).collect(),
        Alpha::Bytes => map.to_vec(),
        Alpha::Runs => map.chunks(64).flat_map(row).collect(),
    }
}

/// Chunk 6, 9 has a hole in the second quarter of its north edge.
fn ground(column: u32, row: u32, alpha: Alpha) -> Vec<u8> {
    let corner = Vec2::new(column as f32, row as f32) * CHUNK;
    let cells = (0..17).flat_map(|line| {
        (0..9 - line % 2).map(move |at| Vec2::new(at as f32 + (line % 2) as f32 / 2.0, line as f32 / 2.0))
    });
    let places = Vec::from_iter(cells.map(|cell| corner + cell * CHUNK / 8.0));
    let normal = |place: &Vec2| {
        let slope = |step: Vec2| height(*place + step) - height(*place);
        (Vec3::new(slope(Vec2::Y), slope(Vec2::X), 1.0).normalize() * 127.0).to_array().map(|part| part as i8)
    };
    let (mut layers, mut maps) = (vec![0_u32; 4], Vec::new());
    for layer in 0..3 {
        layers.extend([layer as u32 + 1, if alpha == Alpha::Runs { 0x300 } else { 0x100 }, maps.len() as u32, 0]);
        let at = |pixel: usize| corner + Vec2::new((pixel % 64) as f32 + 0.5, (pixel / 64) as f32 + 0.5) * CHUNK / 64.0;
        maps.extend(encode(&Vec::from_iter((0..4096).map(|pixel| cover(layer, at(pixel)))), alpha));
    }
    let parts = [
        (5, chunk("MCVT", &bytes(&Vec::from_iter(places.iter().map(|place| height(*place) - 10.0))))),
        (6, [chunk("MCNR", &bytes(&Vec::from_iter(places.iter().map(normal)))), vec![0; 13]].concat()),
        (7, chunk("MCLY", &bytes(&layers))),
        (9, chunk("MCAL", &maps)),
    ];
    let (mut header, mut body) = ([0_u32; 32], Vec::new());
    header[1..4].copy_from_slice(&[column, row, 4]);
    header[15] = if (column, row) == (6, 9) { 0b10 } else { 0 };
    header[26..29].copy_from_slice(
        &[32.0 * TILE - CORNER.y - corner.y, 32.0 * TILE - CORNER.x - corner.x, 10.0].map(f32::to_bits),
    );
    for (field, part) in parts {
        // Half of the chunks leave their parts to be found.
        header[field] = if column.is_multiple_of(2) { 136 + body.len() as u32 } else { 0 };
        body.extend(part);
    }
    chunk("MCNK", &[bytes(&header), body].concat())
}

fn placement(id: u32, place: Vec2, turn: f32) -> Vec<u8> {
    [bytes(&[0, id]), bytes(&[CORNER.x + place.x, height(place), CORNER.y + place.y, 0.0, turn, 0.0])].concat()
}

/// The WDT and the ADT. It has 24 trees in a ring, one of them listed twice, and at 260 east and 270 south the hut
/// with its guard, turned by 90 degrees.
pub fn map(stem: &str, alpha: Alpha) -> Files {
    let ring =
        |index: u32| Vec2::splat(TILE / 2.0) + Vec2::from_angle(index as f32 * 2.4) * (95.0 + 4.0 * index as f32);
    let trees = (0..24)
        .chain([3])
        .flat_map(|index| [placement(index, ring(index), 15.0 * index as f32), bytes(&[1536_u16, 0])].concat());
    let hut = [placement(3, Vec2::new(260.0, 270.0), 90.0), vec![0; 24], bytes(&[0_u16, 1, 0, 0])].concat();
    let mut tile = [
        chunk("MVER", &bytes(&[18])),
        chunk("MHDR", &[0; 64]),
        chunk(
            "MTEX",
            &strings(&["Textures\\Grass.blp", "Textures\\Dirt.blp", "Textures\\Pond.blp", "Textures\\Snow.blp"]).0,
        ),
        chunk("MMDX", &strings(&["unused.m2", "WORLD\\PLANTS\\TREE.MDX"]).0),
        chunk("MMID", &bytes(&[10])),
        chunk("MWMO", &strings(&["World\\Buildings\\Hut.wmo"]).0),
        chunk("MWID", &bytes(&[0])),
        chunk("MDDF", &Vec::from_iter(trees)),
        chunk("MODF", &hut),
    ]
    .concat();
    tile.extend((0..256).flat_map(|index| ground(index % 16, index / 16, alpha)));
    let mut present = vec![0_u64; 64 * 64];
    present[40 * 64 + 30] = 1;
    let flags = bytes(&[if alpha == Alpha::Nibbles { 0 } else { 4 }, 0, 0, 0, 0, 0, 0, 0]);
    let map = [chunk("MVER", &bytes(&[18])), chunk("MPHD", &flags), chunk("MAIN", &bytes(&present))].concat();
    vec![(format!("{stem}.wdt"), map), (format!("{stem}_30_40.adt"), tile)]
}
