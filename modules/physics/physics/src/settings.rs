//! The project's gravity and layers.

use std::collections::BTreeMap;

use mortise_sdk::api::host::Host;
use mortise_sdk::glam::{DVec3, Vec3};
use mortise_sdk::{Error, Result};
use serde::Deserialize;

use crate::records::LARGEST;

const LAYER_LIMIT: usize = 32;
const DEFAULT_LAYER: &str = "default";
const PLACE: &str = "under `[settings.\"mortise/physics\"]` in mortise.toml";

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Written {
    gravity: DVec3,
    layers: Vec<String>,
    /// For a layer, those that it does not collide with.
    ignore: BTreeMap<String, Vec<String>>,
    event_limit: u32,
}

impl Default for Written {
    fn default() -> Self {
        Self { gravity: DVec3::new(0.0, -9.81, 0.0), layers: Vec::new(), ignore: BTreeMap::new(), event_limit: 16_384 }
    }
}

#[derive(Clone)]
pub struct Settings {
    /// Metres a second squared.
    pub gravity: Vec3,
    /// The first is `default`.
    pub layers: Vec<String>,
    /// For each layer, a bit for each that it collides with.
    pub matrix: [u32; LAYER_LIMIT],
    /// The most events that one tick keeps.
    pub event_limit: usize,
}

impl Settings {
    pub fn read(host: Host) -> Result<Self> {
        let Written { gravity, mut layers, ignore, event_limit } = mortise_sdk::settings(host)?;
        let gravity = gravity.as_vec3();
        if !gravity.abs().cmple(Vec3::splat(LARGEST)).all() {
            return Err(Error::invalid(format!("its setting `gravity` is {gravity}"))
                .with_hint(format!("give three ordinary numbers {PLACE}")));
        }
        layers.retain(|name| name != DEFAULT_LAYER);
        layers.insert(0, DEFAULT_LAYER.to_owned());
        if layers.len() > LAYER_LIMIT {
            return Err(Error::invalid(format!("its setting `layers` makes {} layers", layers.len()))
                .with_hint(format!("keep to {LAYER_LIMIT}, counting `{DEFAULT_LAYER}`, {PLACE}")));
        }
        if let Some((_, name)) = layers.iter().enumerate().find(|(index, name)| layers[..*index].contains(name)) {
            return Err(Error::invalid(format!("its setting `layers` has `{name}` twice"))
                .with_hint(format!("remove one {PLACE}")));
        }
        let mut settings = Self { gravity, layers, matrix: [u32::MAX; LAYER_LIMIT], event_limit: event_limit as usize };
        for (one, other) in ignore.iter().flat_map(|(one, others)| others.iter().map(move |other| (one, other))) {
            let index = |name| settings.layer(name).map_err(|error| error.within("its setting `ignore`"));
            let (one, other) = (index(one)?, index(other)?);
            settings.matrix[one as usize] &= !(1 << other);
            settings.matrix[other as usize] &= !(1 << one);
        }
        Ok(settings)
    }

    pub fn layer(&self, name: &str) -> Result<u32> {
        let index = self.layers.iter().position(|layer| layer == name);
        index.map(|index| index as u32).ok_or_else(|| {
            Error::invalid(format!("the project has no layer `{name}`"))
                .with_hint(format!("use one of `{}`, or add it to `layers` {PLACE}", self.layers.join("`, `")))
        })
    }
}
