//! Keeps a terrain's grids of samples, its heights and its layers' weights, as tiles of the document.
//!
//! A grid is `width` by `depth` samples, indexed `z * width + x`. It is cut into blocks of
//! [`TILE_SIDE`] squared, smaller at the far edges, and a record lists their keys row by row. A tile
//! holds its block's rows as little-endian `f64`. An empty list of keys is a grid of zeros.

use std::ops::Range;

use mortise_sdk::api::document::Document;
use mortise_sdk::{Error, Result};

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
    let misfit = |cause: String| {
        Error::invalid(format!("the tiles do not make a grid of {width} by {depth} samples: {cause}"))
            .with_hint("set `width` and `depth` back to the size that the terrain was made with")
    };
    let count = sample_count(width, depth)?;
    let tile_count = width.div_ceil(TILE_SIDE) * depth.div_ceil(TILE_SIDE);
    if !keys.is_empty() && keys.len() != tile_count {
        return Err(misfit(format!("there are {} in place of {tile_count}", keys.len())));
    }
    let mut samples = vec![0.0; count];
    for (key, block) in keys.iter().zip(blocks(width, depth)) {
        let tile = get(key)?;
        let (bytes, expected) = (tile.as_ref(), block.x.len() * block.z.len() * SAMPLE_BYTES);
        if bytes.len() != expected {
            return Err(misfit(format!("`{key}` has {} bytes in place of {expected}", bytes.len())));
        }
        for (index, sample) in block.rows(width).flatten().zip(bytes.as_chunks::<SAMPLE_BYTES>().0) {
            samples[index] = f64::from_le_bytes(*sample);
            if !samples[index].is_finite() {
                return Err(Error::invalid(format!("sample {index} of the terrain is not a finite number")));
            }
        }
    }
    Ok(samples)
}

fn sample_count(width: usize, depth: usize) -> Result<usize> {
    let count = width.checked_mul(depth).filter(|count| *count <= SAMPLE_LIMIT && width.max(depth) <= SAMPLE_LIMIT);
    count.ok_or_else(|| {
        Error::limit(format!("a terrain of {width} by {depth} is over the limit of {SAMPLE_LIMIT} samples"))
            .with_hint("use fewer samples and a larger cell size")
    })
}

/// The samples of one tile.
struct Block {
    x: Range<usize>,
    z: Range<usize>,
}

impl Block {
    /// Its rows, as indices into the grid.
    fn rows(self, width: usize) -> impl Iterator<Item = Range<usize>> {
        self.z.map(move |z| z * width + self.x.start..z * width + self.x.end)
    }
}

fn blocks(width: usize, depth: usize) -> impl Iterator<Item = Block> {
    let spans = |length: usize| (0..length).step_by(TILE_SIDE).map(move |start| start..length.min(start + TILE_SIDE));
    spans(depth).flat_map(move |z| spans(width).map(move |x| Block { x, z: z.clone() }))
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
