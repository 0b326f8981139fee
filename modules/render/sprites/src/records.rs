//! The records whose schemas are in `module.toml`.

use std::ops::Range;

use mortise_sdk::glam::{Affine3A, UVec2, Vec2, Vec3};
use mortise_sdk::{Error, Result};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Sprite {
    pub texture: String,
    pub color: [f32; 4],
    pub layer: i32,
    pixels_per_metre: f32,
    anchor: Anchor,
    flip_x: bool,
    flip_y: bool,
    pub pixelated: bool,
    pub lit: bool,
    pub columns: u32,
    pub rows: u32,
    cell: u32,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Anchor {
    Center,
    Bottom,
    TopLeft,
}

#[derive(Deserialize)]
pub struct Flipbook {
    cells: u32,
    rate: f64,
    looping: bool,
}

impl Sprite {
    /// From its own cell to the end of its sheet.
    pub fn cells(&self) -> Result<Range<u32>> {
        let Self { cell, columns, rows, .. } = *self;
        if cell >= columns * rows {
            return Err(Error::invalid(format!("a sheet of {columns} x {rows} has no cell {cell}"))
                .with_hint("cells are counted from 0"));
        }
        Ok(cell..columns * rows)
    }

    /// From the centred unit square to the entity, for a sheet of this many pixels.
    pub fn matrix(&self, pixels: Option<UVec2>) -> Affine3A {
        let size = pixels.map_or(Vec2::ONE, |pixels| {
            pixels.as_vec2() / UVec2::new(self.columns, self.rows).as_vec2() / self.pixels_per_metre
        });
        let middle = match self.anchor {
            Anchor::Center => Vec2::ZERO,
            Anchor::Bottom => Vec2::new(0.0, 0.5),
            Anchor::TopLeft => Vec2::new(0.5, -0.5),
        };
        let [x, y] = [self.flip_x, self.flip_y].map(|is_flipped| if is_flipped { -1.0 } else { 1.0 });
        Affine3A::from_translation((middle * size).extend(0.0))
            * Affine3A::from_scale(size.extend(1.0) * Vec3::new(x, y, 1.0))
    }
}

impl Flipbook {
    /// Which of some cells it shows, this many seconds after it began.
    pub fn cell(&self, cells: &Range<u32>, seconds: f64) -> u32 {
        let count = if self.cells == 0 { cells.len() as u32 } else { self.cells.min(cells.len() as u32) };
        let turned = (seconds * self.rate) as u64;
        cells.start + if self.looping { turned % u64::from(count) } else { turned.min(u64::from(count) - 1) } as u32
    }
}
