//! One terrain of the document, and edits to the few of its tiles that a stroke reaches.

use std::collections::BTreeMap;

use mortise_panel_kit::Placement;
use mortise_sdk::api::document::Document;
use mortise_sdk::glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use mortise_sdk::{Edit, Error, Result};
use mortise_terrain_tiles::{Block, COMPONENT, Record, TILE_SIDE, tile_count};

pub struct Land {
    pub document: Document,
    pub id: String,
    pub record: Record,
    pub place: Placement,
    /// By grid and index, each with whether it was written. Grid 0 is the heights, and the layers follow.
    tiles: BTreeMap<(usize, usize), (Vec<f64>, bool)>,
}

impl Land {
    pub fn open(document: Document, id: String) -> Result<Self> {
        let record =
            document.record(&id, COMPONENT)?.ok_or_else(|| Error::not_found(format!("`{id}` is no terrain")))?;
        Ok(Self {
            document,
            record: Record::parse(&record)?,
            place: Placement::of(document, &id)?,
            id,
            tiles: BTreeMap::new(),
        })
    }

    /// A place in the world, in metres from the first sample.
    pub fn local(&self, position: Vec3) -> Vec3 {
        self.place.localize_point(position.as_dvec3()).as_vec3()
    }

    /// The point of the ground nearest to a local X and Z, in the world.
    pub fn surface(&mut self, place: Vec2) -> Result<Vec3> {
        let last = Vec2::new(self.record.width as f32, self.record.depth as f32) - 1.0;
        let sample = (place / self.record.cell_size).round().clamp(Vec2::ZERO, last);
        let height = self.get(0, sample.x as usize, sample.y as usize)?;
        Ok(self.place.point(DVec3::new(place.x.into(), height, place.y.into())).as_vec3())
    }

    pub fn local_path(&self, points: &[Vec2]) -> Vec<Vec2> {
        points.iter().map(|point| self.local(Vec3::new(point.x, self.place.position.y as f32, point.y)).xz()).collect()
    }

    fn sample(&mut self, grid: usize, x: usize, z: usize) -> Result<(&mut f64, &mut bool)> {
        let Record { width, depth, .. } = self.record;
        let index = z / TILE_SIDE * width.div_ceil(TILE_SIDE) + x / TILE_SIDE;
        let block = Block::numbered(index, width, depth);
        if !self.tiles.contains_key(&(grid, index)) {
            let key = self.record.grids().nth(grid).and_then(|keys| keys.get(index));
            self.tiles.insert((grid, index), (block.read(self.document, key)?, false));
        }
        let (samples, is_written) = self.tiles.entry((grid, index)).or_default();
        Ok((&mut samples[z % TILE_SIDE * block.x.len() + x % TILE_SIDE], is_written))
    }

    pub fn get(&mut self, grid: usize, x: usize, z: usize) -> Result<f64> {
        self.sample(grid, x, z).map(|(sample, _)| *sample)
    }

    pub fn set(&mut self, grid: usize, x: usize, z: usize, value: f64) -> Result<()> {
        let (sample, is_written) = self.sample(grid, x, z)?;
        *is_written |= std::mem::replace(sample, value) != value;
        Ok(())
    }

    /// Stages the tiles that were written.
    pub fn stage(&self, edit: Edit) -> Result<()> {
        let Record { width, depth, .. } = self.record;
        let put =
            |samples: &[f64]| edit.put_tile(&Vec::from_iter(samples.iter().flat_map(|sample| sample.to_le_bytes())));
        for (grid, keys) in self.record.grids().enumerate() {
            let mut written =
                self.tiles.range((grid, 0)..(grid + 1, 0)).filter(|(_, (_, is_written))| *is_written).peekable();
            let pointer = grid.checked_sub(1).map_or("/heights".to_owned(), |layer| format!("/layers/{layer}/weights"));
            if keys.is_empty() && written.peek().is_some() {
                let zeros = |index| put(&Block::numbered(index, width, depth).read(*edit, None)?);
                self.stage_grid(edit, grid, &(0..tile_count(width, depth)).map(zeros).collect::<Result<Vec<_>>>()?)?;
            }
            for ((_, index), (samples, _)) in written {
                edit.set_part(&self.id, COMPONENT, &format!("{pointer}/{index}"), &format!("\"{}\"", put(samples)?))?;
            }
        }
        Ok(())
    }

    /// Stages all the keys of one grid.
    pub fn stage_grid(&self, edit: Edit, grid: usize, keys: &[String]) -> Result<()> {
        let Some(layer) = grid.checked_sub(1) else { return edit.set(&self.id, COMPONENT, "heights", &keys) };
        let mut stored = self.stored_layers()?.swap_remove(layer);
        stored["weights"] = keys.into();
        edit.set_part(&self.id, COMPONENT, &format!("/layers/{layer}"), &stored.to_string())
    }

    /// With any keys that this module does not know.
    pub fn stored_layers(&self) -> Result<Vec<mortise_sdk::serde_json::Value>> {
        let record = self.document.get::<mortise_sdk::serde_json::Value>(&self.id, COMPONENT)?.unwrap_or_default();
        Ok(record["layers"].as_array().cloned().unwrap_or_default())
    }
}
