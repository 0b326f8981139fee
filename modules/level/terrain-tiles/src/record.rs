//! The `terrain` record.

use mortise_sdk::{Context, Error, Result, serde_json};
use serde::Deserialize;

/// The component's name.
pub const COMPONENT: &str = "terrain";

/// A terrain of at least 2 x 2 samples.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Record {
    /// Samples along X.
    pub width: usize,
    /// Samples along Z.
    pub depth: usize,
    /// Metres between samples.
    pub cell_size: f32,
    /// The keys of a grid.
    pub heights: Vec<String>,
    /// From the lowest to the highest.
    pub layers: Vec<Layer>,
}

/// A texture, and where it is painted.
#[derive(Clone, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Layer {
    /// Its name.
    pub id: String,
    /// An image file; may be empty.
    pub texture: String,
    /// How often the texture repeats in 4 m.
    pub tile_scale: f32,
    /// The keys of a grid of shares, 0 to 1.
    pub weights: Vec<String>,
}

impl Default for Layer {
    fn default() -> Self {
        Self { id: String::new(), texture: String::new(), tile_scale: 1.0, weights: Vec::new() }
    }
}

impl Record {
    /// Reads and checks a record that has its defaults.
    pub fn parse(text: &str) -> Result<Self> {
        let record: Self =
            serde_json::from_str(text).with_hint("`heights` and each layer's `weights` must be lists of tile keys")?;
        let Self { width, depth, cell_size, .. } = record;
        if width < 2 || depth < 2 {
            return Err(Error::invalid(format!("{width} by {depth} samples make no surface"))
                .with_hint("make `width` and `depth` at least 2"));
        }
        if !(cell_size > 0.0 && (cell_size * width.max(depth) as f32).is_finite()) {
            return Err(Error::invalid(format!("its cell size is {cell_size}")).with_hint("make it a length above 0"));
        }
        record.grids().try_for_each(|keys| crate::check_count(keys, width, depth))?;
        Ok(record)
    }

    /// The heights' keys, then each layer's.
    pub fn grids(&self) -> impl Iterator<Item = &Vec<String>> {
        [&self.heights].into_iter().chain(self.layers.iter().map(|layer| &layer.weights))
    }
}
