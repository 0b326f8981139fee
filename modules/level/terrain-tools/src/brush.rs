//! What a stroke does to the samples under it.

use mortise_sdk::Result;
use mortise_sdk::glam::Vec2;
use mortise_terrain_tiles::noise::{ramp, smooth};
use serde::Deserialize;

use crate::land::Land;

/// A soft round brush along a path. Lengths are the terrain's own metres.
pub struct Stroke {
    pub path: Vec<Vec2>,
    pub radius: f32,
    /// The share of the radius that gets the whole amount.
    pub hardness: f32,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Raise,
    Lower,
    Smooth,
    Flatten,
    Noise,
}

pub struct Sculpt {
    pub mode: Mode,
    /// Metres, or for `Smooth` and `Flatten` a share of the way.
    pub amount: f32,
    /// What `Flatten` goes to.
    pub height: f32,
    /// The size of `Noise`'s bumps.
    pub grain: f32,
}

impl Stroke {
    /// The column and row of each sample that it reaches, with its share of the amount.
    fn samples(&self, land: &Land) -> Vec<(usize, usize, f32)> {
        let (cell, last) = (land.record.cell_size, Vec2::new(land.record.width as f32, land.record.depth as f32) - 1.0);
        let min = ((self.path.iter().fold(Vec2::MAX, |min, point| min.min(*point)) - self.radius) / cell)
            .ceil()
            .max(Vec2::ZERO);
        let max =
            ((self.path.iter().fold(Vec2::MIN, |max, point| max.max(*point)) + self.radius) / cell).floor().min(last);
        let share = |(x, z): (usize, usize)| {
            let place = Vec2::new(x as f32, z as f32) * cell;
            let distance = |(from, to): (&Vec2, &Vec2)| {
                let along = ((place - from).dot(to - from) / from.distance_squared(*to).max(1e-12)).clamp(0.0, 1.0);
                place.distance(from.lerp(*to, along))
            };
            let nearest = self
                .path
                .iter()
                .zip(self.path.iter().skip(1).chain(self.path.last()))
                .map(distance)
                .fold(f32::MAX, f32::min);
            (nearest < self.radius).then(|| (x, z, ramp(1.0, self.hardness, nearest / self.radius)))
        };
        let span = |axis: usize| min[axis] as usize..(max[axis] + 1.0) as usize;
        span(1).flat_map(|z| span(0).map(move |x| (x, z))).filter_map(share).collect()
    }

    pub fn sculpt(&self, land: &mut Land, &Sculpt { mode, amount, height, grain }: &Sculpt) -> Result<()> {
        let (last_x, last_z, cell) = (land.record.width - 1, land.record.depth - 1, land.record.cell_size);
        // All are worked out before any is written, or smoothing would smear one way.
        let mut heights = Vec::new();
        for (x, z, share) in self.samples(land) {
            let (old, amount) = (land.get(0, x, z)?, f64::from(amount * share));
            let change = match mode {
                Mode::Raise => amount,
                Mode::Lower => -amount,
                Mode::Flatten => (f64::from(height) - old) * amount.min(1.0),
                Mode::Smooth => {
                    let around = [
                        (x.saturating_sub(1), z),
                        (last_x.min(x + 1), z),
                        (x, z.saturating_sub(1)),
                        (x, last_z.min(z + 1)),
                    ];
                    let sum = around.into_iter().map(|(x, z)| land.get(0, x, z)).sum::<Result<f64>>()?;
                    ((sum + old) / 5.0 - old) * amount.min(1.0)
                }
                Mode::Noise => {
                    let place = Vec2::new(x as f32, z as f32) * cell / grain;
                    let octaves = (0..4).map(|octave| {
                        (smooth(octave, place * 2.1_f32.powi(octave as i32)) - 0.5) / (1 << octave) as f32
                    });
                    amount * f64::from(octaves.sum::<f32>())
                }
            };
            // A tenth of a millimetre keeps the numbers short in formats that print them.
            heights.extend((change != 0.0).then(|| (x, z, ((old + change) * 1e4).round() / 1e4 + 0.0)));
        }
        heights.into_iter().try_for_each(|(x, z, height)| land.set(0, x, z, height))
    }

    /// Takes a layer's weights a share of the way to 1, or below 0 to nothing. The other layers shrink
    /// together where they no longer fit.
    pub fn paint(&self, land: &mut Land, layer: usize, amount: f32) -> Result<()> {
        let rounded = |weight: f64| (weight.clamp(0.0, 1.0) * 1e3).round() / 1e3;
        let others: Vec<_> = (1..=land.record.layers.len()).filter(|grid| *grid != layer + 1).collect();
        for (x, z, share) in self.samples(land) {
            let old = land.get(layer + 1, x, z)?;
            let new = rounded(old + (f64::from(amount > 0.0) - old) * f64::from(amount.abs().min(1.0) * share));
            land.set(layer + 1, x, z, new)?;
            let weights = others.iter().map(|grid| land.get(*grid, x, z)).collect::<Result<Vec<_>>>()?;
            let fit = (1.0 - new) / weights.iter().sum::<f64>();
            for (grid, weight) in others.iter().zip(weights).filter(|_| fit < 1.0) {
                land.set(*grid, x, z, rounded(weight * fit))?;
            }
        }
        Ok(())
    }
}
