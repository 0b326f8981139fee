//! Painted grid cells, and the few boxes that make their floor and walls.

use std::collections::BTreeSet;

use mortise_sdk::glam::{DVec2, IVec2, Vec3Swizzles};
use mortise_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::Aabb;

/// In one layer.
const MOST_CELLS: usize = 1 << 20;
/// From a layer's origin, in cells.
const FARTHEST: i32 = 1 << 20;

/// Each is its Z and then its X, so that they are in rows.
pub type Cells = BTreeSet<(i32, i32)>;

/// The `floor-layer` record. The top of its floor is at its entity.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Layer {
    /// A cell's side, in metres.
    pub cell: f64,
    /// Of the floor and the walls.
    pub thickness: f64,
    /// At 0 there are no walls.
    pub wall_height: f64,
    /// Each is a Z, a first X and a last X.
    #[serde(default)]
    pub runs: Vec<[i32; 3]>,
}

/// How points choose cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stroke {
    /// Straight from each to the next.
    #[serde(alias = "line")]
    Brush,
    /// All between the first and the last.
    Rectangle,
    /// The area around the first that is filled, or empty, as it is.
    Fill,
}

fn too_many() -> Error {
    Error::limit("that is more than a million cells, or a million cells away")
        .with_hint("make a layer with larger cells")
}

fn gather(cells: impl Iterator<Item = (i32, i32)>) -> Result<Cells> {
    let cells = Vec::from_iter(cells.take(4 * MOST_CELLS + 1));
    let is_near = cells.iter().all(|(z, x)| z.unsigned_abs().max(x.unsigned_abs()) < FARTHEST as u32);
    (is_near && cells.len() <= 4 * MOST_CELLS)
        .then(|| Cells::from_iter(cells))
        .filter(|cells| cells.len() <= MOST_CELLS)
        .ok_or_else(too_many)
}

fn runs(cells: impl Iterator<Item = (i32, i32)>) -> Vec<[i32; 3]> {
    let cells = Vec::from_iter(cells);
    cells
        .chunk_by(|one, next| (one.0, one.1 + 1) == *next)
        .map(|run| [run[0].0, run[0].1, run[run.len() - 1].1])
        .collect()
}

impl Layer {
    /// The record's name.
    pub const NAME: &str = "floor-layer";
    /// That of the record which marks the brushes made from it.
    pub const PART: &str = "floor-part";

    fn cells(&self) -> Result<Cells> {
        gather(self.runs.iter().flat_map(|&[z, first, last]| (first..=last).map(move |x| (z, x))))
    }

    /// The cells that points of its plane choose. A brush is `size` cells across.
    pub fn choose(&self, stroke: Stroke, points: &[DVec2], size: i32) -> Result<Cells> {
        let points = Vec::from_iter(points.iter().map(|point| (point / self.cell).floor().as_ivec2()));
        let (&first, &last) = points
            .first()
            .zip(points.last())
            .ok_or_else(|| Error::invalid("there are no points").with_hint("give one or more"))?;
        gather(points.iter().map(|point| (point.y, point.x)))?;
        let block = |min: IVec2, max: IVec2| (min.y..=max.y).flat_map(move |z| (min.x..=max.x).map(move |x| (z, x)));
        match stroke {
            Stroke::Rectangle => gather(block(first.min(last), first.max(last))),
            Stroke::Fill => flood(&self.cells()?, (first.y, first.x)),
            Stroke::Brush => {
                // Each step is along one axis, so that a slanting line can be walked.
                let leg = |&[from, to]: &[IVec2; 2]| {
                    let (way, length) = ((to - from).signum(), (to - from).abs().element_sum());
                    let along_x = move |step: i32| {
                        (f64::from(step) * f64::from((to - from).x.abs()) / f64::from(length)).round() as i32
                    };
                    (1..=length).map(move |step| from + way * IVec2::new(along_x(step), step - along_x(step)))
                };
                let path = [first].into_iter().chain(points.array_windows().flat_map(leg));
                gather(path.flat_map(|at| block(at - (size - 1) / 2, at + size / 2)))
            }
        }
    }

    /// Fills or empties cells.
    pub fn paint(&mut self, chosen: &Cells, erases: bool) -> Result<()> {
        let own = self.cells()?;
        let cells = if erases { gather(own.difference(chosen).copied()) } else { gather(own.union(chosen).copied()) }?;
        self.runs = runs(cells.into_iter());
        Ok(())
    }

    /// In its own space: the floor's boxes, and the walls', which stand just outside the floor.
    pub fn boxes(&self) -> Result<[Vec<Aabb>; 2]> {
        let (cells, thickness) = (self.cells()?, self.thickness);
        let solid =
            |one: DVec2, other: DVec2, top: f64| Aabb::around([one.extend(-thickness).xzy(), other.extend(top).xzy()]);
        let mut rows = runs(cells.iter().copied());
        rows.sort_unstable_by_key(|&[z, first, last]| (first, last, z));
        let floors = rows.chunk_by(|one, next| [one[0] + 1, one[1], one[2]] == *next).map(|rows| {
            let [from, to] = [IVec2::new(rows[0][1], rows[0][0]), IVec2::new(rows[0][2], rows[rows.len() - 1][0]) + 1];
            solid(from.as_dvec2() * self.cell, to.as_dvec2() * self.cell, 0.0)
        });
        let mut walls = Vec::new();
        for (is_turned, side) in
            [(false, -1), (false, 1), (true, -1), (true, 1)].into_iter().filter(|_| self.wall_height > 0.0)
        {
            let cells = Cells::from_iter(cells.iter().map(|&(z, x)| if is_turned { (x, z) } else { (z, x) }));
            for [row, first, last] in
                runs(cells.iter().copied().filter(|&(row, at)| !cells.contains(&(row + side, at))))
            {
                // At an outer corner it goes on, to meet the next wall.
                let beyond = |at: i32| {
                    if cells.contains(&(row, at)) || cells.contains(&(row + side, at)) { 0.0 } else { thickness }
                };
                let edge = f64::from(row + side.max(0)) * self.cell;
                let from = DVec2::new(f64::from(first) * self.cell - beyond(first - 1), edge);
                let to =
                    DVec2::new(f64::from(last + 1) * self.cell + beyond(last + 1), edge + f64::from(side) * thickness);
                let [from, to] = [from, to].map(|it| if is_turned { DVec2::new(it.y, it.x) } else { it });
                walls.push(solid(from, to, self.wall_height));
            }
        }
        Ok([floors.collect(), walls])
    }
}

fn flood(cells: &Cells, start: (i32, i32)) -> Result<Cells> {
    let bounds = Aabb::around(cells.iter().map(|&(z, x)| IVec2::new(z, x).as_dvec2().extend(0.0)));
    let (mut found, mut open) = (Cells::from([start]), vec![start]);
    while let Some((z, x)) = open.pop() {
        if !bounds.holds(IVec2::new(z, x).as_dvec2().extend(0.0)) {
            return Err(Error::invalid("the area is not enclosed").with_hint("paint all of its outline first"));
        } else if found.len() > MOST_CELLS {
            return Err(too_many());
        }
        let beside = [(z - 1, x), (z + 1, x), (z, x - 1), (z, x + 1)].into_iter();
        open.extend(beside.filter(|next| cells.contains(next) == cells.contains(&start) && found.insert(*next)));
    }
    Ok(found)
}
