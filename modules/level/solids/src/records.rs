//! The records that go with brushes. Their schemas are in `mortise/brushes` and `mortise/entity-io`.

use mortise_sdk::glam::{DVec2, DVec3};
use mortise_sdk::serde_json::Value;
use serde::{Deserialize, Serialize};

/// An entity of a game's own kinds, as in a `.map` file. The brushes below it are its body.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MapEntity {
    /// Such as `func_door`.
    pub class: String,
    /// In order. A key may repeat.
    pub keys: Vec<(String, String)>,
}

impl MapEntity {
    /// The record's name.
    pub const NAME: &str = "map-entity";

    /// The last value of a key.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.keys.iter().rfind(|(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    /// The numbers in that value.
    pub fn numbers(&self, key: &str) -> Vec<f64> {
        let words = self.get(key).into_iter().flat_map(str::split_whitespace);
        words.map_while(|word| word.parse().ok().filter(|number: &f64| number.is_finite())).collect()
    }

    /// Replaces that value, or adds the key at the end.
    pub fn set(&mut self, key: &str, value: String) {
        match self.keys.iter_mut().rfind(|(own, _)| own == key) {
            Some((_, own)) => *own = value,
            None => self.keys.push((key.to_owned(), value)),
        }
    }

    /// Whether its brushes are one solid with the world's.
    pub fn is_world(&self) -> bool {
        ["worldspawn", "func_group", "func_detail"].contains(&self.class.as_str())
    }
}

/// JSON as the value of a key.
pub fn words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(is_on) => u8::from(*is_on).to_string(),
        Value::String(text) => text.clone(),
        Value::Array(parts) => Vec::from_iter(parts.iter().map(words)).join(" "),
        other => other.to_string(),
    }
}

/// What a scene keeps of the `.map` file that it came from, and where its textures are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Level {
    /// Of the file, and of lengths in its entities' keys.
    pub units_per_metre: f64,
    /// WAD files and folders, in the order in which they are searched.
    pub textures: Vec<String>,
    /// FGD and JSON files that define classes of entities.
    pub definitions: Vec<String>,
    /// The textures that are listed first.
    pub favourites: Vec<String>,
    /// Worldspawn's.
    pub keys: Vec<(String, String)>,
    /// The comments that the file began with.
    pub header: Vec<String>,
    /// The file was not UTF-8, and each of its bytes was read as one character.
    pub latin_1: bool,
}

impl Default for Level {
    fn default() -> Self {
        Self {
            units_per_metre: 32.0,
            textures: vec!["assets/textures".to_owned()],
            definitions: Vec::new(),
            favourites: Vec::new(),
            keys: Vec::new(),
            header: Vec::new(),
            latin_1: false,
        }
    }
}

impl Level {
    /// The record's name.
    pub const NAME: &str = "brush-level";
}

/// Connects an output of the entity above it to an input of another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wire {
    /// Such as `OnPressed`.
    pub output: String,
    /// An entity's id.
    pub target: Option<String>,
    /// Such as `Open`.
    pub input: String,
    /// For the input.
    pub parameter: String,
    /// In seconds.
    pub delay: f64,
    /// It fires only the first time.
    pub once: bool,
    /// Where it stood among its entity's keys in a `.map` file, and its text there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written: Option<(usize, String)>,
}

impl Wire {
    /// The record's name.
    pub const NAME: &str = "wire";
}

/// A curved surface of Quake 3. It encloses nothing, and takes no part in the union.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Patch {
    /// As a face's.
    pub texture: String,
    /// Control points, each with its place in the texture in repeats. Both counts are odd.
    pub rows: Vec<Vec<(DVec3, DVec2)>>,
    /// As a brush's.
    pub origin: DVec3,
    /// As a brush's.
    pub units_per_metre: f64,
    /// The numbers after its counts in a `.map` file.
    pub flags: String,
}

impl Patch {
    /// The record's name.
    pub const NAME: &str = "patch";

    /// Rows of points on the surface, with `steps` cells to each side of a block of 3 x 3.
    pub fn sample(&self, steps: usize) -> Vec<Vec<(DVec3, DVec2)>> {
        let curve = |controls: &[(DVec3, DVec2)]| {
            let blocks = controls.len().saturating_sub(1) / 2;
            let point = |step: usize| {
                let block = (step / steps).min(blocks - 1);
                let t = step as f64 / steps as f64 - block as f64;
                let weighted = controls[2 * block..].iter().zip([(1.0 - t) * (1.0 - t), 2.0 * t * (1.0 - t), t * t]);
                weighted.fold((DVec3::ZERO, DVec2::ZERO), |sum, (it, weight)| {
                    (sum.0 + it.0 * weight, sum.1 + it.1 * weight)
                })
            };
            Vec::from_iter((0..=blocks * steps).filter(|_| blocks > 0).map(point))
        };
        let rows = Vec::from_iter(self.rows.iter().map(|row| curve(row)));
        let width = rows.iter().map(Vec::len).min().unwrap_or(0);
        (0..width).map(|column| curve(&Vec::from_iter(rows.iter().map(|row| row[column])))).collect()
    }
}

/// A texture that is projected along its entity's -Z onto the brushes within the entity's unit box.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decal {
    /// As a face's.
    pub texture: String,
}

impl Decal {
    /// The record's name.
    pub const NAME: &str = "decal";
}

/// A layer of texture over whatever brushes lie under its dabs, mapped as their faces are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Paint {
    /// As a face's.
    pub texture: String,
    /// In order, each a middle in its entity's space, a radius in metres, and a strength that below 0 erases.
    pub dabs: Vec<(DVec3, f64, f64)>,
}

impl Paint {
    /// The record's name.
    pub const NAME: &str = "surface-paint";
}
