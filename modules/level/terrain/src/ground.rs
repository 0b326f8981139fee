//! A terrain's record, with its tiles read.

use std::collections::BTreeSet;

use mortise_sdk::api::document::Document;
use mortise_sdk::glam::{FloatExt, Vec2, Vec3};
use mortise_sdk::{Error, Result};
use mortise_terrain_tiles::{Block, Record};

/// Cells along the side of a chunk.
pub const CHUNK_CELLS: usize = 64;

pub struct Ground {
    pub record: Record,
    /// The heights, then each layer's weights, indexed `z * width + x`.
    grids: Vec<Vec<f32>>,
    /// The chunks that are not drawn as they now are, numbered row by row.
    pub stale: BTreeSet<u32>,
}

impl Ground {
    /// The ground of `record`, reading only the tiles that `before` does not have.
    pub fn update(before: Option<Self>, document: Document, record: Record) -> Result<Self> {
        let Record { width, depth, cell_size, .. } = record;
        let is_alike =
            |old: &Self| (old.record.width, old.record.depth, old.record.cell_size) == (width, depth, cell_size);
        let mut ground = before.filter(is_alike).unwrap_or_else(|| {
            let record = Record { heights: Vec::new(), layers: Vec::new(), ..record.clone() };
            let mut flat = Self { record, grids: vec![vec![0.0; width * depth]], stale: BTreeSet::new() };
            flat.spoil_all();
            flat
        });
        let looks = |record: &Record| {
            Vec::from_iter(record.layers.iter().map(|it| (it.id.clone(), it.texture.clone(), it.tile_scale)))
        };
        if looks(&ground.record) != looks(&record) {
            ground.spoil_all();
        }
        let old = std::mem::replace(&mut ground.record, record);
        ground.grids.resize_with(1 + ground.record.layers.len(), || vec![0.0; width * depth]);
        let (mut old_grids, mut changed) = (old.grids(), Vec::new());
        for (keys, grid) in ground.record.grids().zip(&mut ground.grids) {
            let old_keys = old_grids.next().map_or(&[][..], Vec::as_slice);
            for index in (0..keys.len().max(old_keys.len())).filter(|index| keys.get(*index) != old_keys.get(*index)) {
                let block = Block::numbered(index, width, depth);
                let mut touched = None;
                for ((x, z), sample) in block.places().zip(block.read(document, keys.get(index))?) {
                    if !(sample as f32).is_finite() {
                        return Err(Error::invalid(format!("sample {} is too large", z * width + x)));
                    }
                    if std::mem::replace(&mut grid[z * width + x], sample as f32) != sample as f32 {
                        let [left, top, right, _] = touched.unwrap_or([x, z, x, z]);
                        touched = Some([left.min(x), top, right.max(x), z]);
                    }
                }
                changed.extend(touched);
            }
        }
        changed.into_iter().for_each(|rectangle| ground.spoil(rectangle));
        Ok(ground)
    }

    /// How many chunks there are along X and Z.
    pub fn chunk_counts(&self) -> [usize; 2] {
        [self.record.width, self.record.depth].map(|samples| (samples - 1).div_ceil(CHUNK_CELLS))
    }

    pub fn all_chunks(&self) -> std::ops::Range<u32> {
        0..self.chunk_counts().iter().product::<usize>() as u32
    }

    pub fn spoil_all(&mut self) {
        self.stale.extend(self.all_chunks());
    }

    /// Notes the chunks that hold these samples or their neighbours, whose normals they bend.
    fn spoil(&mut self, [left, top, right, bottom]: [usize; 4]) {
        let [across, down] = self.chunk_counts();
        let span = |first: usize, last: usize, count: usize| {
            first.saturating_sub(2) / CHUNK_CELLS..=((last + 1) / CHUNK_CELLS).min(count - 1)
        };
        self.stale.extend(
            span(top, bottom, down).flat_map(|z| span(left, right, across).map(move |x| (z * across + x) as u32)),
        );
    }

    /// A chunk's first and last sample along X and along Z. Neighbours share their edge.
    pub fn chunk(&self, number: u32) -> [[usize; 2]; 2] {
        let across = self.chunk_counts()[0];
        let span = |index: usize, samples: usize| [index * CHUNK_CELLS, ((index + 1) * CHUNK_CELLS).min(samples - 1)];
        [span(number as usize % across, self.record.width), span(number as usize / across, self.record.depth)]
    }

    pub fn heights(&self) -> &[f32] {
        &self.grids[0]
    }

    /// A sample beyond an edge is the one on it.
    pub fn height(&self, x: usize, z: usize) -> f32 {
        self.grids[0][z.min(self.record.depth - 1) * self.record.width + x.min(self.record.width - 1)]
    }

    pub fn weight(&self, layer: usize, x: usize, z: usize) -> f32 {
        self.grids[1 + layer][z * self.record.width + x].clamp(0.0, 1.0)
    }

    /// On the triangles, at a place that is measured in cells.
    pub fn height_at(&self, place: Vec2) -> f32 {
        let (x, z, within) = (place.x as usize, place.y as usize, place.fract());
        let middle = if within.x > within.y { self.height(x + 1, z) } else { self.height(x, z + 1) };
        self.height(x, z).lerp(middle, within.max_element())
            + (self.height(x + 1, z + 1) - middle) * within.min_element()
    }

    /// A sample's place, from the first.
    pub fn position(&self, x: usize, z: usize) -> Vec3 {
        Vec3::new(x as f32 * self.record.cell_size, self.height(x, z), z as f32 * self.record.cell_size)
    }

    /// From the samples on either side, so it is the same in every chunk that shares the sample.
    pub fn normal(&self, x: usize, z: usize) -> Vec3 {
        let fall_x = self.height(x.saturating_sub(1), z) - self.height(x + 1, z);
        let fall_z = self.height(x, z.saturating_sub(1)) - self.height(x, z + 1);
        Vec3::new(fall_x, 2.0 * self.record.cell_size, fall_z).normalize_or(Vec3::Y)
    }
}
