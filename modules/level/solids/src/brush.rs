//! The `brush` record.

use mortise_sdk::Result;
use mortise_sdk::glam::{DAffine3, DVec3};
use serde::{Deserialize, Serialize};

use crate::{Face, Solid};

/// What a brush does to those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    /// It fills its space.
    #[default]
    Add,
    /// It empties it.
    Subtract,
}

/// A convex solid as it is stored. Moving its entity changes none of these numbers, which locks its textures and
/// lets no error build up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Brush {
    /// Add or subtract.
    pub operation: Operation,
    /// In its own space.
    pub faces: Vec<Face>,
    /// The point of that space that is at the entity.
    pub origin: DVec3,
    /// Of that space.
    pub units_per_metre: f64,
}

impl Default for Brush {
    fn default() -> Self {
        Self { operation: Operation::Add, faces: Vec::new(), origin: DVec3::ZERO, units_per_metre: 1.0 }
    }
}

impl Brush {
    /// The record's name.
    pub const NAME: &str = "brush";

    /// From its own space to the world, given its entity's matrix.
    pub fn to_world(&self, entity: &DAffine3) -> DAffine3 {
        *entity
            * DAffine3::from_scale(DVec3::splat(self.units_per_metre.recip()))
            * DAffine3::from_translation(-self.origin)
    }

    /// In its own space.
    pub fn solid(&self) -> Result<Solid> {
        self.solid_after(&DAffine3::IDENTITY)
    }

    /// In another.
    pub fn solid_after(&self, by: &DAffine3) -> Result<Solid> {
        Solid::new(self.faces.iter().map(|face| face.points_after(by)))
    }

    /// The same with other faces.
    #[must_use]
    pub fn with_faces(&self, faces: Vec<Face>) -> Self {
        Self { faces, ..*self }
    }

    /// Without the faces that are no part of its solid. It fails if there is no solid.
    pub fn trimmed(&self) -> Result<Self> {
        Ok(self.with_faces(self.solid()?.sides.iter().map(|side| self.faces[side.face].clone()).collect()))
    }

    /// A round point near its middle, for `origin`.
    pub fn middle(&self) -> DVec3 {
        let grain = if self.units_per_metre < 8.0 { 32.0 } else { 1.0 };
        self.solid().map_or(self.origin, |solid| (solid.bounds.center() * grain).round() / grain + 0.0)
    }
}
