//! A tilemap's record and cells, and what follows from them.

use std::collections::BTreeMap;

use mortise_sdk::glam::{IVec2, Vec2, Vec3, ivec2};
use mortise_sdk::{Error, Result};
use serde::Deserialize;

pub const COMPONENT: &str = "tilemap";
const MOST_CELLS: usize = 250_000;
/// No cell is further from the origin.
const REACH: i32 = 2_000_000;
/// A neighbour in each adds 1, 2, 4 and 8 to the first tile of a set.
const SIDES: [IVec2; 4] = [IVec2::Y, IVec2::X, IVec2::NEG_Y, IVec2::NEG_X];
const SET: u32 = 16;

/// X, Y, how many cells to the right, and their tile.
type Run = (i32, i32, u32, u32);

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Tilemap {
    pub texture: String,
    pub columns: u32,
    pub rows: u32,
    autotile_sets: u32,
    pub size: f32,
    pub solid: bool,
    pub color: [f32; 4],
    pub layer: i32,
    #[serde(rename = "runs")]
    pub cells: Cells,
}

/// By Y and then X.
#[derive(Default, Deserialize)]
#[serde(try_from = "Vec<Run>")]
pub struct Cells(BTreeMap<(i32, i32), u32>);

impl TryFrom<Vec<Run>> for Cells {
    type Error = Error;

    fn try_from(runs: Vec<Run>) -> Result<Self> {
        let mut cells = Self::default();
        for (x, y, count, tile) in runs {
            cells.fill(ivec2(x, y), ivec2(x.saturating_add_unsigned(count).saturating_sub(1), y), Some(tile))?;
        }
        Ok(cells)
    }
}

impl Cells {
    pub fn get(&self, cell: IVec2) -> Option<u32> {
        self.0.get(&(cell.y, cell.x)).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (IVec2, u32)> {
        self.0.iter().map(|(&(y, x), tile)| (ivec2(x, y), *tile))
    }

    /// Both corners are inside.
    pub fn fill(&mut self, min: IVec2, max: IVec2, tile: Option<u32>) -> Result<()> {
        let full = || {
            Error::limit(format!("a tilemap holds {MOST_CELLS} cells, within {REACH} of its origin"))
                .with_hint("use several")
        };
        let area = (max.as_dvec2() - min.as_dvec2() + 1.0).element_product();
        if min.min(max).min_element() < -REACH || max.max(min).max_element() > REACH || area > MOST_CELLS as f64 {
            return Err(full());
        }
        for key in (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| (y, x))) {
            match tile {
                Some(_) if self.0.len() == MOST_CELLS && !self.0.contains_key(&key) => return Err(full()),
                Some(tile) => self.0.insert(key, tile),
                None => self.0.remove(&key),
            };
        }
        Ok(())
    }

    pub fn runs(&self) -> Vec<Run> {
        let mut runs = Vec::<Run>::new();
        for (cell, tile) in self.iter() {
            match runs.last_mut() {
                Some((x, y, count, last)) if ivec2(*x + *count as i32, *y) == cell && *last == tile => *count += 1,
                _ => runs.push((cell.x, cell.y, 1, tile)),
            }
        }
        runs
    }
}

impl Tilemap {
    /// Of a point in the entity's space.
    pub fn cell_at(&self, point: Vec2) -> IVec2 {
        (point / self.size).floor().clamp(Vec2::splat(-REACH as f32), Vec2::splat(REACH as f32)).as_ivec2()
    }

    /// Any negative number is no tile.
    pub fn tile(&self, number: i64) -> Result<Option<u32>> {
        let Self { columns, rows, .. } = *self;
        if number >= i64::from(columns * rows) {
            return Err(Error::invalid(format!("a sheet of {columns} x {rows} has no tile {number}"))
                .with_hint("tiles are counted from 0"));
        }
        Ok(u32::try_from(number).ok())
    }

    /// The tile that is drawn for one that was painted.
    pub fn shown(&self, cell: IVec2, tile: u32) -> u32 {
        if tile / SET >= self.autotile_sets {
            return tile;
        }
        let joined = SIDES
            .iter()
            .enumerate()
            .filter(|(_, side)| self.cells.get(cell + **side).is_some_and(|it| it / SET == tile / SET));
        tile / SET * SET + joined.map(|(bit, _)| 1 << bit).sum::<u32>()
    }

    /// The walls around its cells, as quadrilaterals. Those in line are one, so that nothing catches on a seam.
    pub fn walls(&self) -> Vec<[Vec3; 4]> {
        let mut walls = Vec::new();
        for side in SIDES {
            let (along, is_open) =
                (side.perp(), |cell| self.cells.get(cell).is_some() && self.cells.get(cell + side).is_none());
            for (first, _) in self.cells.iter().filter(|(cell, _)| is_open(*cell) && !is_open(*cell - along)) {
                let length = (1..).find(|step| !is_open(first + along * *step)).unwrap_or(1);
                let start = (first.as_vec2() + 0.5 + (side - along).as_vec2() / 2.0) * self.size;
                let (end, depth) = (start + (along * length).as_vec2() * self.size, self.size.max(1.0));
                walls.push([start.extend(depth), start.extend(-depth), end.extend(-depth), end.extend(depth)]);
            }
        }
        walls
    }
}
