//! Scattering a model over the ground. Each place follows from the seed alone, so a plant stays where it
//! is when other ground is shaped.

use std::f32::consts::TAU;

use mortise_sdk::glam::{Affine3A, FloatExt, Quat, Vec2, Vec3};
use mortise_sdk::{Error, Result};
use mortise_terrain_tiles::noise::random;
use serde::Deserialize;

use crate::ground::Ground;

pub const COMPONENT: &str = "foliage";
/// For one record, before heights and slopes thin them out.
const MOST_PLANTS: f32 = 1e6;

#[derive(Clone, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Foliage {
    pub source: String,
    density: f32,
    seed: i64,
    min_height: Option<f32>,
    max_height: Option<f32>,
    max_slope: f32,
    min_scale: f32,
    max_scale: f32,
    clear_of_paint: bool,
}

impl Foliage {
    /// The places of the plants in one chunk, from the terrain.
    pub fn scatter(&self, ground: &Ground, chunk: u32) -> Result<Vec<Affine3A>> {
        let record = &ground.record;
        // In cells. There is one plant in each square of this side.
        let spacing = 10.0 / self.density.sqrt() / record.cell_size;
        let count = (record.width * record.depth) as f32 / (spacing * spacing);
        if count > MOST_PLANTS {
            return Err(Error::limit(format!("it would have {count:.0} plants"))
                .with_hint(format!("lower `density` to make at most {MOST_PLANTS}")));
        }
        let [across, down] = ground.chunk(chunk).map(|span| span.map(|sample| sample as f32));
        let squares = |[first, last]: [f32; 2]| (first / spacing) as i32..=(last / spacing) as i32;
        let plant = |(column, row): (i32, i32)| {
            let draw = |nth: u32| random((self.seed as u32).wrapping_mul(8).wrapping_add(nth), column, row);
            let place = Vec2::new(column as f32 + draw(0), row as f32 + draw(1)) * spacing;
            if !((across[0]..across[1]).contains(&place.x) && (down[0]..down[1]).contains(&place.y)) {
                return None;
            }
            let (height, x, z) = (ground.height_at(place), place.x.round() as usize, place.y.round() as usize);
            let paint: f32 = (0..record.layers.len()).map(|layer| ground.weight(layer, x, z)).sum();
            let grows = (self.min_height.unwrap_or(f32::MIN)..=self.max_height.unwrap_or(f32::MAX)).contains(&height)
                && ground.normal(x, z).y >= self.max_slope.cos()
                && !(self.clear_of_paint && paint > 0.1);
            grows.then(|| {
                let position = Vec3::new(place.x * record.cell_size, height, place.y * record.cell_size);
                let scale = Vec3::splat(self.min_scale.lerp(self.max_scale, draw(2)));
                Affine3A::from_scale_rotation_translation(scale, Quat::from_rotation_y(draw(3) * TAU), position)
            })
        };
        Ok(squares(down).flat_map(|row| squares(across).map(move |column| (column, row))).filter_map(plant).collect())
    }
}
