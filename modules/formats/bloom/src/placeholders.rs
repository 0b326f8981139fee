//! The size and colour of the box that stands for a missing model, as Bloom's editor chooses them.

use std::collections::HashMap;

use mortise_json::number;
use mortise_sdk::glam::DVec3;
use mortise_sdk::log;
use serde_json::Value;

use crate::fields::{three_numbers, vector, vector_value};
use crate::project::Project;

/// The fields of `model` that are worked out on opening, and so need not be saved.
pub const SIZE_FIELD: &str = "placeholder-size";
pub const COLOR_FIELD: &str = "placeholder-color";

/// Red, green and blue from 0 to 255.
type Color = [f64; 3];

/// A project's own colours for kinds of entity.
#[derive(Default)]
pub struct Palette(HashMap<String, Color>);

impl Palette {
    pub fn of(project: &Project) -> Self {
        let (mut colors, path) = (HashMap::new(), &project.path);
        for (kind, text) in project.kind_colors() {
            match text.as_str().and_then(three_numbers) {
                Some(color) => drop(colors.insert(kind.clone(), color.map(|channel| channel.clamp(0.0, 255.0)))),
                None => {
                    log::warn!("{path}: the colour of `{kind}` is passed over; write it as \"r, g, b\", from 0 to 255")
                }
            }
        }
        Self(colors)
    }

    /// The colour for an entity without a tint, as an `rgb` value.
    pub fn color(&self, user_data: &Value, tags: &Value) -> Value {
        let kind = user_data["kind"].as_str().unwrap_or_default();
        let own = self.0.get(kind).filter(|_| !kind.is_empty()).copied();
        let color = own.unwrap_or_else(|| usual_color(kind, tags[0].as_str()).map(f64::from));
        color.into_iter().map(|channel| number(channel / 255.0)).collect()
    }
}

/// The full extents, before the entity's scale, as a `vec3` value.
pub fn size(user_data: &Value) -> Value {
    let half_extents = user_data["halfExtents"].as_str().and_then(three_numbers);
    let size = half_extents.map(|half| vector_value(2.0 * DVec3::from(half).abs()));
    size.filter(|size| vector(size).is_some()).unwrap_or_else(|| vector_value(DVec3::ONE))
}

fn usual_color(kind: &str, first_tag: Option<&str>) -> [u8; 3] {
    match (kind, first_tag) {
        ("", _) => [255, 0, 255],
        ("static_mesh", Some("building")) => [208, 178, 140],
        ("static_mesh", Some("terrain")) => [110, 162, 92],
        ("static_mesh", Some("prop")) => [165, 122, 82],
        ("static_mesh", _) => [172, 172, 172],
        ("player_spawn", _) => [90, 220, 120],
        ("collider_box", _) => [150, 150, 158],
        ("point_light", _) => [255, 216, 96],
        ("enemy_spawner", _) => [230, 84, 84],
        ("weapon_pickup", _) => [84, 180, 255],
        ("wave_config", _) => [200, 105, 230],
        _ => hashed_color(kind),
    }
}

fn hashed_color(kind: &str) -> [u8; 3] {
    const SATURATION: f64 = 0.6;
    const VALUE: f64 = 0.85;
    let hash = kind.encode_utf16().fold(0_i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
    let sextant = f64::from(hash.rem_euclid(360)) / 60.0;
    [5.0, 3.0, 1.0].map(|phase| {
        let turn: f64 = (phase + sextant) % 6.0;
        (255.0 * VALUE * (1.0 - SATURATION * turn.min(4.0 - turn).clamp(0.0, 1.0))) as u8
    })
}
