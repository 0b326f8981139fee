//! A building.

use crate::{Files, bytes, chunk, cuboid, strings};

fn group(flags: u32, material: u8, min: [f32; 3], max: [f32; 3]) -> Vec<u8> {
    let (corners, indices) = cuboid(min, max, 0);
    // A triangle for collision alone comes first.
    let indices = [vec![0, 5, 10], indices].concat();
    let mut header = [0_u32; 17];
    header[2] = flags;
    let batch = [&[0; 12][..], &bytes(&[3_u32]), &bytes(&[36_u16, 0, 23]), &[0, material]].concat();
    let parts = [
        bytes(&header),
        chunk("MOVI", &bytes(&indices)),
        chunk("MOVT", &bytes(&Vec::from_iter(corners.iter().map(|corner| corner.0)))),
        chunk("MONR", &bytes(&Vec::from_iter(corners.iter().map(|corner| corner.1)))),
        chunk("MOTV", &bytes(&Vec::from_iter(corners.iter().map(|corner| corner.2.map(|part| 3.0 * part))))),
        chunk("MOBA", &batch),
        chunk("MOCV", &[20, 20, 127, 255].repeat(24)),
    ];
    [chunk("MVER", &bytes(&[17])), chunk("MOGP", &parts.concat())].concat()
}

/// Wooden walls under a white roof that its vertices make red. A lamp stands 8 to the north. Furniture set 1 has a
/// knight 8 to the west, facing west and twice his size.
pub fn hut(stem: &str) -> Files {
    let (textures, starts) = strings(&["Textures\\Wood.blp", "TEXTURES\\SNOW.BLP"]);
    let material = |flags: u32, texture: u32| [bytes(&[flags, 0, 0, texture]), vec![0; 48]].concat();
    let (names, offsets) = strings(&["World\\Things\\Lamp.MDX", "Character\\Knight\\Knight.mdl"]);
    let set =
        |name: &str, first: u32| [Vec::from_iter(name.bytes().chain([0; 20]).take(20)), bytes(&[first, 1, 0])].concat();
    let half = 0.5_f32.sqrt();
    let furniture = [
        bytes(&[offsets[0]]),
        bytes(&[8.0_f32, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0]),
        bytes(&[offsets[1] | 0x0100_0000]),
        bytes(&[0.0, 8.0, 0.0, 0.0, 0.0, half, half, 2.0, 0.0]),
    ];
    let root = [
        chunk("MVER", &bytes(&[17])),
        chunk("MOHD", &[bytes(&[2, 2]), vec![0; 56]].concat()),
        chunk("MOTX", &textures),
        chunk("MOMT", &[material(0, starts[0]), material(0x40, starts[1])].concat()),
        chunk("MODS", &[set("Set_$DefaultGlobal", 0), set("Guarded", 1)].concat()),
        chunk("MODN", &names),
        chunk("MODD", &furniture.concat()),
    ];
    vec![
        (format!("{stem}.wmo"), root.concat()),
        (format!("{stem}_000.wmo"), group(0x8, 0, [-5.0, -5.0, 0.0], [5.0, 5.0, 6.0])),
        (format!("{stem}_001.wmo"), group(0x2000, 1, [-6.0, -6.0, 6.0], [6.0, 6.0, 7.0])),
    ]
}
