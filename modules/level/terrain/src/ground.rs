//! A terrain's record, with its tiles read.

use mortise_sdk::api::document::Document;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Context, Error, Result, serde_json};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Record {
    width: usize,
    depth: usize,
    cell_size: f32,
    heights: Vec<String>,
    layers: Vec<Layer>,
}

#[derive(Deserialize)]
struct Layer {
    weights: Option<Vec<String>>,
}

/// Grids of at least 2 x 2 samples, indexed `z * width + x`.
pub struct Ground {
    pub width: usize,
    pub depth: usize,
    pub cell_size: f32,
    pub heights: Vec<f32>,
    /// Each layer's weights.
    pub layers: Vec<Vec<f32>>,
}

impl Ground {
    pub fn load(document: Document, record: &str) -> Result<Self> {
        let Record { width, depth, cell_size, heights, layers } = serde_json::from_str(record)
            .with_hint("`heights` and each layer's `weights` must be lists of tile keys")?;
        if width < 2 || depth < 2 {
            return Err(Error::invalid(format!("{width} by {depth} samples make no surface"))
                .with_hint("make `width` and `depth` at least 2"));
        }
        if !(cell_size > 0.0 && (cell_size * width.max(depth) as f32).is_finite()) {
            return Err(Error::invalid(format!("its cell size is {cell_size}")).with_hint("make it a length above 0"));
        }
        let grid = |keys: &[String]| {
            let samples = mortise_terrain_tiles::load(document, keys, width, depth)?;
            let samples: Vec<_> = samples.into_iter().map(|sample| sample as f32).collect();
            match samples.iter().position(|sample| !sample.is_finite()) {
                Some(index) => Err(Error::invalid(format!("sample {index} is too large"))),
                None => Ok(samples),
            }
        };
        let weights = |(index, layer): (usize, Layer)| {
            grid(&layer.weights.unwrap_or_default()).within(format_args!("layer {index}"))
        };
        let layers = layers.into_iter().enumerate().map(weights).collect::<Result<_>>()?;
        Ok(Self { width, depth, cell_size, heights: grid(&heights).within("its heights")?, layers })
    }

    /// A sample's place, from the first.
    pub fn position(&self, x: usize, z: usize) -> Vec3 {
        Vec3::new(x as f32 * self.cell_size, self.heights[z * self.width + x], z as f32 * self.cell_size)
    }

    /// From the samples on either side, so it is the same in every chunk that shares the sample.
    pub fn normal(&self, x: usize, z: usize) -> Vec3 {
        let height = |x: usize, z: usize| self.heights[z.min(self.depth - 1) * self.width + x.min(self.width - 1)];
        let fall_x = height(x.saturating_sub(1), z) - height(x + 1, z);
        let fall_z = height(x, z.saturating_sub(1)) - height(x, z + 1);
        Vec3::new(fall_x, 2.0 * self.cell_size, fall_z).normalize_or(Vec3::Y)
    }
}
