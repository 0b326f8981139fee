//! Conveniences for the types of `mortise:math`.

use glam::{Vec3, Vec4};

use crate::api::math::{Bounds, Color};

impl Color {
    /// Opaque white.
    pub const WHITE: Self = Self::rgb(1.0, 1.0, 1.0);

    /// An opaque colour from sRGB channels.
    pub const fn rgb(red: f32, green: f32, blue: f32) -> Self {
        Self { red, green, blue, alpha: 1.0 }
    }

    /// The same colour with another alpha.
    #[must_use]
    pub const fn with_alpha(self, alpha: f32) -> Self {
        Self { alpha, ..self }
    }

    /// Red, green and blue in linear light, then alpha.
    pub fn to_linear(self) -> Vec4 {
        let decode = |value: f32| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
        Vec4::new(decode(self.red), decode(self.green), decode(self.blue), self.alpha)
    }

    /// The inverse of [`Self::to_linear`].
    pub fn from_linear(linear: Vec4) -> Self {
        let encode =
            |value: f32| if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
        Self::rgb(encode(linear.x), encode(linear.y), encode(linear.z)).with_alpha(linear.w)
    }
}

impl From<[f32; 3]> for Color {
    fn from([red, green, blue]: [f32; 3]) -> Self {
        Self::rgb(red, green, blue)
    }
}

impl From<[f32; 4]> for Color {
    fn from([red, green, blue, alpha]: [f32; 4]) -> Self {
        Self { red, green, blue, alpha }
    }
}

impl Bounds {
    /// The smallest box around the points; none if there are none.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        points.into_iter().map(|point| Self { min: point, max: point }).reduce(Self::union)
    }

    /// The smallest box around both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The middle.
    pub fn center(self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    /// The full extent along each axis.
    pub fn size(self) -> Vec3 {
        self.max - self.min
    }
}
