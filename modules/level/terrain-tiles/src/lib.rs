//! Keeps a terrain's grids of samples, its heights and its layers' weights, as tiles of the document.
//!
//! A grid is `width` by `depth` samples, indexed `z * width + x`. It is cut into blocks of
//! [`TILE_SIDE`] squared, smaller at the far edges, and a record lists their keys row by row. A tile
//! holds its block's rows as little-endian `f64`. An empty list of keys is a grid of zeros.

pub mod noise;
mod record;

use std::ops::Range;

use mortise_sdk::api::document::Document;
use mortise_sdk::{Error, Result};

pub use crate::record::{COMPONENT, Layer, Record};

/// Samples along a side of a whole tile.
pub const TILE_SIDE: usize = 64;
/// The most samples in a grid: 8193 squared, or 512 MiB.
pub const SAMPLE_LIMIT: usize = 8193 * 8193;

const SAMPLE_BYTES: usize = size_of::<f64>();

/// Stores a grid in the document and returns the keys for its record.
pub fn store(document: Document, samples: &[f64], width: usize, depth: usize) -> Result<Vec<String>> {
    split(samples, width, depth, |bytes| document.put_tile(bytes))
}

/// Reads a grid from the document.
pub fn load(document: Document, keys: &[String], width: usize, depth: usize) -> Result<Vec<f64>> {
    join(keys, width, depth, |key| {
        let mut bytes = Vec::<u8>::new();
        document.tile(key, &mut bytes).map(|()| bytes)
    })
}

/// Cuts a grid into tiles. `put` stores one and returns its key.
pub fn split(
    samples: &[f64],
    width: usize,
    depth: usize,
    mut put: impl FnMut(&[u8]) -> Result<String>,
) -> Result<Vec<String>> {
    let count = sample_count(width, depth)?;
    if samples.len() != count {
        let message = format!("a grid of {width} by {depth} needs {count} samples, not {}", samples.len());
        return Err(Error::invalid(message));
    }
    let mut bytes = Vec::new();
    let put_block = |block: Block| {
        bytes.clear();
        bytes.extend(block.rows(width).flat_map(|row| &samples[row]).flat_map(|sample| sample.to_le_bytes()));
        put(&bytes)
    };
    blocks(width, depth).map(put_block).collect()
}

/// Puts a grid together again. `get` gives the tile with a key. Every sample is finite.
pub fn join<B: AsRef<[u8]>>(
    keys: &[String],
    width: usize,
    depth: usize,
    mut get: impl FnMut(&str) -> Result<B>,
) -> Result<Vec<f64>> {
    check_count(keys, width, depth)?;
    let mut samples = vec![0.0; width * depth];
    for (key, block) in keys.iter().zip(blocks(width, depth)) {
        let tile = block.decode(key, get(key)?.as_ref())?;
        block.rows(width).flatten().zip(tile).for_each(|(index, sample)| samples[index] = sample);
    }
    Ok(samples)
}

fn misfit(cause: String) -> Error {
    Error::invalid(format!("the tiles do not fit the terrain's size: {cause}"))
        .with_hint("set `width` and `depth` back to the size that the terrain was made with")
}

/// How many tiles a grid has, unless it is all zeros.
pub fn tile_count(width: usize, depth: usize) -> usize {
    width.div_ceil(TILE_SIDE) * depth.div_ceil(TILE_SIDE)
}

fn check_count(keys: &[String], width: usize, depth: usize) -> Result<()> {
    let wanted = sample_count(width, depth).map(|_| tile_count(width, depth))?;
    if !keys.is_empty() && keys.len() != wanted {
        return Err(misfit(format!("there are {} in place of {wanted}", keys.len())));
    }
    Ok(())
}

/// Fails over the limit.
pub fn sample_count(width: usize, depth: usize) -> Result<usize> {
    let count = width.checked_mul(depth).filter(|count| *count <= SAMPLE_LIMIT && width.max(depth) <= SAMPLE_LIMIT);
    count.ok_or_else(|| {
        Error::limit(format!("a terrain of {width} by {depth} is over the limit of {SAMPLE_LIMIT} samples"))
            .with_hint("use fewer samples and a larger cell size")
    })
}

/// The samples of one tile.
pub struct Block {
    /// Its columns.
    pub x: Range<usize>,
    /// Its rows.
    pub z: Range<usize>,
}

impl Block {
    /// The block of the key at `index`.
    pub fn numbered(index: usize, width: usize, depth: usize) -> Self {
        let (across, span) =
            (width.div_ceil(TILE_SIDE), |nth: usize, length: usize| nth * TILE_SIDE..length.min((nth + 1) * TILE_SIDE));
        Self { x: span(index % across, width), z: span(index / across, depth) }
    }

    /// Each sample's column and row, in the order of the tile.
    pub fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        self.z.clone().flat_map(|z| self.x.clone().map(move |x| (x, z)))
    }

    /// Its samples; zeros if it has no key.
    pub fn read(&self, document: Document, key: Option<&String>) -> Result<Vec<f64>> {
        let (Some(key), mut bytes) = (key, Vec::<u8>::new()) else { return Ok(vec![0.0; self.x.len() * self.z.len()]) };
        document.tile(key, &mut bytes).and_then(|()| self.decode(key, &bytes))
    }

    fn decode(&self, key: &str, bytes: &[u8]) -> Result<Vec<f64>> {
        let expected = self.x.len() * self.z.len() * SAMPLE_BYTES;
        if bytes.len() != expected {
            return Err(misfit(format!("`{key}` has {} bytes in place of {expected}", bytes.len())));
        }
        let samples: Vec<_> = bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
        if !samples.iter().all(|sample| sample.is_finite()) {
            return Err(Error::invalid(format!("a sample of `{key}` is not a finite number")));
        }
        Ok(samples)
    }

    /// Its rows, as indices into the grid.
    fn rows(self, width: usize) -> impl Iterator<Item = Range<usize>> {
        self.z.map(move |z| z * width + self.x.start..z * width + self.x.end)
    }
}

fn blocks(width: usize, depth: usize) -> impl Iterator<Item = Block> {
    (0..tile_count(width, depth)).map(move |index| Block::numbered(index, width, depth))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_comes_back_exactly_and_only_at_its_own_size() -> Result<()> {
        let (width, depth) = (130, 65);
        let samples: Vec<f64> = (0..width * depth).map(|index| index as f64 / 7.0).collect();
        let mut tiles = Vec::new();
        let keys = split(&samples, width, depth, |bytes| {
            tiles.push(bytes.to_vec());
            Ok((tiles.len() - 1).to_string())
        })?;
        let sizes: Vec<_> = tiles.iter().map(|tile| tile.len() / SAMPLE_BYTES).collect();
        assert_eq!(sizes, [4096, 4096, 128, 64, 64, 2]);

        let get = |key: &str| Ok(&tiles[key.parse::<usize>().unwrap()]);
        assert_eq!(join(&keys, width, depth, get)?, samples);
        assert!(join(&keys, width + 1, depth, get).is_err());
        assert!(join(&keys, 64, 64, get).is_err());
        assert_eq!(join(&[], 2, 3, get)?, [0.0; 6]);
        assert!(join(&[], usize::MAX, 2, get).is_err());
        Ok(())
    }
}
