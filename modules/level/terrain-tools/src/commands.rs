//! The commands that `module.toml` declares.

use std::io::Cursor;

use mortise_panel_kit::paths;
use mortise_sdk::api::command;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{DVec2, Vec2, Vec3};
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Context, Error, Result, SCENE_ROOT};
use mortise_terrain_tiles::{COMPONENT, Record, load, sample_count, store};
use serde::Deserialize;

use crate::brush::{Mode, Sculpt, Stroke};
use crate::land::Land;
use crate::{NO_LAYER, TerrainTools};

const MOST_POINTS: usize = 1000;

/// The arguments of any of the commands.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Arguments {
    width: usize,
    depth: usize,
    cell_size: f64,
    stretch: bool,
    #[serde(alias = "source", alias = "texture")]
    path: String,
    low: f64,
    high: f64,
    tile_scale: f64,
    layer: Option<usize>,
    points: Vec<Vec2>,
    mode: Mode,
    radius: f32,
    amount: f32,
    height: f32,
    hardness: f32,
    grain: f32,
}

/// A grid of `to` samples, each taken from where `step` of its own place falls in one of `from`.
fn resample(samples: &[f64], from: [usize; 2], to: [usize; 2], step: DVec2) -> Vec<f64> {
    let at = |x: f64, z: f64| samples[(z as usize).min(from[1] - 1) * from[0] + (x as usize).min(from[0] - 1)];
    let sample = |index: usize| {
        let place = DVec2::new((index % to[0]) as f64, (index / to[0]) as f64) * step;
        let row = |z| at(place.x, z) + (at(place.x + 1.0, z) - at(place.x, z)) * place.x.fract();
        row(place.y) + (row(place.y + 1.0) - row(place.y)) * place.y.fract()
    };
    (0..to[0] * to[1]).map(sample).collect()
}

fn stretching(from: [usize; 2], to: [usize; 2]) -> DVec2 {
    DVec2::from([0, 1].map(|axis| (from[axis] - 1) as f64 / (to[axis] - 1) as f64))
}

impl TerrainTools {
    fn add(&self, name: &str, parent: &str, records: Value) -> Result<Value> {
        let id = self.imports.document.edit(&format!("Add {name}"), |edit| {
            let id = edit.create_entity(name, parent)?;
            records
                .as_object()
                .into_iter()
                .flatten()
                .try_for_each(|(component, record)| edit.put(&id, component, record))?;
            Ok(id)
        })?;
        self.imports.selection.select(&[&id]).map(|()| json!({ "id": id }))
    }

    fn layer(&self, land: &Land, given: Option<usize>) -> Result<usize> {
        match (given, land.record.layers.len()) {
            (_, 0) => Err(Error::unavailable(NO_LAYER)),
            (Some(layer), count) if layer >= count => {
                Err(Error::not_found(format!("the terrain has no layer {layer}"))
                    .with_hint(format!("give 0 to {}", count - 1)))
            }
            (layer, count) => Ok(layer.unwrap_or(self.layer.min(count - 1))),
        }
    }

    fn resize(land: &Land, size: [usize; 2], stretch: bool) -> Result<()> {
        let Record { width, depth, cell_size, .. } = land.record;
        let step = if stretch { stretching([width, depth], size) } else { DVec2::ONE };
        sample_count(size[0], size[1])?;
        land.document.edit("Resize Terrain", |edit| {
            for (grid, keys) in land.record.grids().enumerate().filter(|(_, keys)| !keys.is_empty()) {
                let samples = resample(&load(*edit, keys, width, depth)?, [width, depth], size, step);
                land.stage_grid(edit, grid, &store(*edit, &samples, size[0], size[1])?)?;
            }
            edit.set(&land.id, COMPONENT, "width", &size[0])?;
            edit.set(&land.id, COMPONENT, "depth", &size[1])?;
            if stretch { edit.set(&land.id, COMPONENT, "cell-size", &(cell_size * step.x as f32)) } else { Ok(()) }
        })
    }

    fn import(&self, land: &Land, path: &str, low: f64, high: f64) -> Result<()> {
        // An imported asset has 8 bits, which would show as terraces.
        let mut bytes = Vec::<u8>::new();
        self.imports.files.read(path, &mut bytes)?;
        let image = image::ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.decode();
        let image =
            image.map_err(Error::invalid).within(path).with_hint("choose a whole PNG or JPEG file")?.into_luma16();
        let heights: Vec<_> = image.iter().map(|grey| low + (high - low) * f64::from(*grey) / 65535.0).collect();
        let (from, to) = ([image.width() as usize, image.height() as usize], [land.record.width, land.record.depth]);
        let samples = resample(&heights, from, to, stretching(from, to));
        land.document.edit("Import Heightmap", |edit| land.stage_grid(edit, 0, &store(*edit, &samples, to[0], to[1])?))
    }

    fn edit(&mut self, name: &str, given: Arguments, mut land: Land) -> Result<()> {
        let (document, Arguments { radius, hardness, amount, mode, grain, .. }) = (land.document, &given);
        let stroke = Stroke { path: land.local_path(&given.points), radius: *radius, hardness: *hardness };
        let set_layers = |label, land: &Land, layers: Vec<Value>| {
            document.edit(label, |edit| edit.set(&land.id, COMPONENT, "layers", &layers))
        };
        match name {
            "terrain.resize" => Self::resize(&land, [given.width, given.depth], given.stretch),
            "terrain.import-heightmap" => self.import(&land, &given.path, given.low, given.high),
            "terrain.add-layer" => {
                let mut layers = land.stored_layers()?;
                let id = if given.path.is_empty() {
                    format!("layer_{}", layers.len() + 1)
                } else {
                    paths::stem(&given.path).to_owned()
                };
                self.layer = layers.len();
                layers.push(json!({ "id": id, "texture": given.path, "tile-scale": given.tile_scale, "weights": [] }));
                set_layers("Add Layer", &land, layers)
            }
            "terrain.remove-layer" => {
                let mut layers = land.stored_layers()?;
                layers.remove(self.layer(&land, given.layer)?);
                set_layers("Remove Layer", &land, layers)
            }
            _ if !(1..=MOST_POINTS).contains(&stroke.path.len())
                || !stroke.path.iter().all(|point| point.is_finite()) =>
            {
                Err(Error::invalid("`points` is no path on this terrain")
                    .with_hint(format!("give 1 to {MOST_POINTS} pairs, as [[0, 0], [10, 5]]")))
            }
            "terrain.sculpt" => {
                let height = land.local(land.place.position.as_vec3().with_y(given.height)).y;
                stroke.sculpt(&mut land, &Sculpt { mode: *mode, amount: *amount, height, grain: *grain })?;
                document.edit("Sculpt", |edit| land.stage(edit))
            }
            _ => {
                let layer = self.layer(&land, given.layer)?;
                stroke.paint(&mut land, layer, *amount)?;
                document.edit("Paint", |edit| land.stage(edit))
            }
        }
    }
}

impl command::Provider for TerrainTools {
    fn run(&mut self, name: &str, arguments: &str) -> Result<String> {
        let given: Arguments =
            serde_json::from_str(arguments).within("`points`").with_hint("write pairs, as [[0, 0], [10, 5]]")?;
        let answer = match name {
            "terrain.create" => {
                let Arguments { width, depth, cell_size, .. } = given;
                let corner = Vec3::new((width - 1) as f32, 0.0, (depth - 1) as f32).as_dvec3() * cell_size / -2.0 + 0.0;
                let terrain =
                    json!({ "width": width, "depth": depth, "cell-size": cell_size, "heights": [], "layers": [] });
                self.add("Terrain", SCENE_ROOT, json!({ Transform::NAME: { "position": corner }, COMPONENT: terrain }))?
            }
            "terrain.add-foliage" => {
                self.add(paths::stem(&given.path), &self.land()?.id, json!({ "foliage": { "source": given.path } }))?
            }
            _ => self.edit(name, given, self.land()?).map(|()| Value::Null)?,
        };
        Ok(answer.to_string())
    }

    fn unavailable(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(self.land_id().err().map(|error| error.message))
    }
}
