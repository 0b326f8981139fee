//! A tile's chunks, each as a mesh with a layered material.

use std::collections::HashMap;
use std::f32::consts::PI;

use mortise_binary::{Bytes, damaged, decode_text, item};
use mortise_sdk::assets::{Layer, Material, Part, Variant, Vertex};
use mortise_sdk::glam::{Mat4, Quat, Vec3};
use mortise_sdk::{Context, Result};
use mortise_warcraft::{Blending, Builder, upright};

use crate::alpha::{self, Coding};

/// Where a chunk's header has the north, west and height of its corner.
pub const POSITION: usize = 104;
const HEADER: usize = 128;
/// The cells along a chunk's side, and the side of one in yards.
const CELLS: usize = 8;
const CELL: f32 = 25.0 / 6.0;
/// A row of corners and a row of middles.
const STRIDE: usize = 2 * CELLS + 1;
const VERTICES: usize = CELLS * STRIDE + CELLS + 1;
const MOST_LAYERS: usize = 4;

// A chunk's flags.
const WHOLE_ALPHA: usize = 0x8000;
const FINE_HOLES: usize = 0x1_0000;
/// Of a layer.
const RUN_LENGTH: u32 = 0x200;

pub struct Ground {
    textures: Vec<String>,
    origin: Vec3,
    /// None if the map's WDT is not there to say.
    has_wide_alpha: Option<bool>,
    /// The images of weights that are the same all over.
    even: HashMap<[u8; 4], usize>,
}

/// From the body of a chunk's part to the chunk's end, and the size that the part claims. That is not to be trusted,
/// so the offset in the header at `place` is tried first.
fn part<'a>(chunk: &'a [u8], tag: &str, place: usize) -> Option<(&'a [u8], usize)> {
    let is_at = |start: &usize| chunk.part(*start, 4).is_ok_and(|found| found.iter().rev().eq(tag.as_bytes()));
    let next = |start: &usize| {
        let end = (start + 8).checked_add(chunk.word(start + 4).ok()?).filter(|end| *end < chunk.len())?;
        // Old files do not count the 13 bytes after their normals.
        Some(if chunk[*start..].starts_with(b"RNCM") && chunk.part(end + 2, 2).ok() != Some(b"CM") {
            end + 13
        } else {
            end
        })
    };
    let told = chunk.word(place).ok()?.checked_sub(8).filter(is_at);
    let start = told.or_else(|| std::iter::successors(Some(HEADER), next).find(is_at))?;
    Some((chunk.rest(start + 8).ok()?, chunk.word(start + 4).ok()?))
}

impl Ground {
    pub fn new(names: &[u8], origin: Vec3, has_wide_alpha: Option<bool>) -> Self {
        let textures = names.split(|byte| *byte == 0).filter(|name| !name.is_empty()).map(|it| decode_text(it).into());
        Self { textures: textures.collect(), origin, has_wide_alpha, even: HashMap::new() }
    }

    /// The mesh has its columns along X and its rows along Z, as its textures do, and is turned to face the right way.
    pub fn add(&mut self, chunk: &[u8], builder: &mut Builder<'_, '_>) -> Result<()> {
        let (heights, _) = part(chunk, "MCVT", 20).ok_or_else(|| damaged("it has no heights"))?;
        let normals = part(chunk, "MCNR", 24).map(|(bytes, _)| bytes.values::<[i8; 3]>(0, VERTICES)).transpose()?;
        let turn = Quat::from_rotation_y(PI);
        let vertex = |(index, height): (usize, f32)| {
            let (row, place) = ((index / STRIDE) as f32, (index % STRIDE) as f32);
            let (row, column) = if index % STRIDE <= CELLS { (row, place) } else { (row + 0.5, place - 8.5) };
            let normal = normals.as_ref().map_or(Vec3::Y, |normals| turn * upright(normals[index].map(f32::from)));
            let (position, uv) = ([column * CELL, height, row * CELL], [column, row].map(|part| part / CELLS as f32));
            Vertex { position, normal: normal.into(), uv, color: [1.0; 4] }
        };
        let vertices = Vec::from_iter(heights.values(0, VERTICES)?.into_iter().enumerate().map(vertex));

        let (coarse, fine, has_fine) =
            (chunk.short(60)?, chunk.value::<[u8; 8]>(20)?, chunk.word(0)? & FINE_HOLES != 0);
        let is_solid = |&(row, column): &(usize, usize)| match has_fine {
            true => fine[row] >> column & 1 == 0,
            false => coarse >> (row / 2 * 4 + column / 2) & 1 == 0,
        };
        let middles = (0..CELLS * CELLS).map(|cell| (cell / CELLS, cell % CELLS)).filter(is_solid);
        let fan = |at: u16| [at, at - 9, at + 8, at, at + 8, at + 9, at, at + 9, at - 8, at, at - 8, at - 9];
        let corners = Vec::from_iter(middles.flat_map(|(row, column)| fan((STRIDE * row + column + CELLS + 1) as u16)));

        let name = format!("Chunk {}, {}", chunk.word(4)?, chunk.word(8)?);
        let material = self.material(chunk, &name, builder).within("its layers")?;
        let matrix =
            Mat4::from_rotation_translation(turn, upright(chunk.value(POSITION)?) - self.origin).to_cols_array();
        builder.add_mesh(name, &vertices, &corners, material, Part { matrix, ..Part::of(0) })
    }

    fn material(&mut self, chunk: &[u8], name: &str, builder: &mut Builder<'_, '_>) -> Result<usize> {
        let count = chunk.word(12)?.min(MOST_LAYERS);
        let entries =
            part(chunk, "MCLY", 28).map_or(Ok(Vec::new()), |(bytes, _)| bytes.values::<[u32; 4]>(0, count))?;
        let mut values = Material { name: "Bare".to_owned(), color: [0.2, 0.2, 0.2, 1.0], ..Material::default() };
        for (number, [texture, ..]) in (1..).zip(&entries) {
            let texture = Some(builder.texture(item(&self.textures, *texture as usize, "texture")?, Blending::Opaque)?);
            let (name, title, group) = (format!("layer-{number}"), number.to_string(), "Terrain layers".to_owned());
            let variant = Some(builder.variant(Variant {
                name,
                title,
                group,
                exclusive: false,
                shown: true,
                ..Variant::default()
            }));
            values.layers.push(Layer { texture, size: CELL, variant });
        }
        if let Some((_, upper)) = entries.split_first() {
            let (maps, size) = part(chunk, "MCAL", 36).unwrap_or_default();
            let is_packed = upper.iter().any(|[_, flags, ..]| flags & RUN_LENGTH != 0);
            let is_wide = self.has_wide_alpha.unwrap_or(is_packed || size >= upper.len() * alpha::PIXELS);
            let plain =
                if is_wide { Coding::Bytes } else { Coding::Nibbles { is_whole: chunk.word(0)? & WHOLE_ALPHA != 0 } };
            let decode = |[_, flags, start, _]: &[u32; 4]| {
                alpha::decode(maps.rest(*start as usize)?, if flags & RUN_LENGTH == 0 { plain } else { Coding::Runs })
            };
            let weights = alpha::weights(&upper.iter().map(decode).collect::<Result<Vec<_>>>()?, is_wide || is_packed);
            let is_even = weights.iter().all(|pixel| *pixel == weights[0]);
            values.name = name.to_owned();
            values.layer_weights = Some(match self.even.get(&weights[0]).filter(|_| is_even) {
                Some(image) => *image,
                None if is_even => {
                    *self.even.entry(weights[0]).or_insert(builder.add_image("Even weights", 1, &weights[..1])?)
                }
                None => builder.add_image(&format!("Weights of {}", name.to_lowercase()), alpha::SIDE, &weights)?,
            });
        }
        Ok(builder.material(values, Blending::Opaque))
    }
}
