//! A terrain's grids: arrays of numbers in Bloom, tiles in Mortise.

use mortise_json::{Object, number};
use mortise_scene_file::Tiles;
use mortise_sdk::{Context, Error, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::fields::{self, take_all};
use crate::origin::Origin;

/// Moves a validated terrain's size, heights and layers out of its object and into a record.
pub fn take(object: &mut Object, tiles: &mut Tiles) -> Result<Value> {
    let mut record = take_all(&fields::TERRAIN, object);
    let (width, depth) = dimensions(&record["width"], &record["depth"])?;
    let mut take_grid = |object: &mut Object, key: &str| -> Result<Value> {
        let Some(Value::Array(grid)) = object.shift_remove(key) else { return Ok(Value::Array(Vec::new())) };
        // Adding 0 turns -0 into the 0 that it is saved as, so the tiles' keys survive a save.
        let samples: Vec<_> = grid.iter().filter_map(Value::as_f64).map(|sample| sample + 0.0).collect();
        Ok(mortise_terrain_tiles::split(&samples, width, depth, |bytes| Ok(tiles.put(bytes)))?.into())
    };
    record["heights"] = take_grid(object, "heights")?;
    let mut layers = object.shift_remove("layers").unwrap_or_default();
    let take_layer = |object: &mut Object| {
        let mut layer = take_all(&fields::LAYER, object);
        layer["weights"] = take_grid(object, "weights")?;
        if !object.is_empty() {
            layer[Origin::COMPONENT] = std::mem::take(object).into();
        }
        Ok(layer)
    };
    let objects = layers.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut);
    record["layers"] = objects.map(take_layer).collect::<Result<_>>()?;
    Ok(record)
}

/// Gives the heights and layers of a record to a terrain object that already has its size.
pub fn put(object: &mut Object, record: &Value, tiles: &Tiles) -> Result<()> {
    let (width, depth) = dimensions(&object["width"], &object["depth"])?;
    let grid = |keys: &Value| -> Result<Value> {
        let keys = Option::<Vec<String>>::deserialize(keys).within("a list of tile keys")?.unwrap_or_default();
        let samples = mortise_terrain_tiles::join(&keys, width, depth, |key| tiles.get(key))?;
        Ok(samples.into_iter().map(number).collect())
    };
    let put_layer = |layer: &Value| {
        let mut object = layer[Origin::COMPONENT].as_object().cloned().unwrap_or_default();
        fields::LAYER.iter().for_each(|field| field.put(&mut object, layer.get(field.name)));
        object.insert("weights".to_owned(), grid(&layer["weights"])?);
        Ok(Value::Object(object))
    };
    let layers = record["layers"].as_array().into_iter().flatten().map(put_layer).collect::<Result<_>>()?;
    object.extend([("heights".to_owned(), grid(&record["heights"])?), ("layers".to_owned(), layers)]);
    Ok(())
}

fn dimensions(width: &Value, depth: &Value) -> Result<(usize, usize)> {
    let count = |value: &Value| usize::deserialize(value).ok().filter(|count| *count > 0);
    count(width).zip(count(depth)).ok_or_else(|| {
        Error::invalid(format!("a terrain cannot be {width} by {depth} samples"))
            .with_hint("give `width` and `depth` whole numbers above 0")
    })
}
