//! Grey patterns for shapes that have no texture. A shape's colour shows through them.

use serde::Deserialize;

/// Pixels along the side of one square.
const SQUARE: u32 = 128;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pattern {
    None,
    /// Thin lines, with a stronger one at every fourth.
    Grid,
    Checker,
}

impl Pattern {
    /// Squares along the side of one repeat.
    pub fn squares(self) -> u32 {
        match self {
            Self::None => 1,
            Self::Grid => 4,
            Self::Checker => 2,
        }
    }

    /// The side of one repeat in pixels, and those pixels.
    pub fn image(self) -> (u32, Vec<u8>) {
        let side = self.squares() * SQUARE;
        let on_line = |at: u32, spacing: u32, half_width: u32| (at + half_width) % spacing < 2 * half_width;
        let shade = |x: u32, y: u32| match self {
            Self::Grid if on_line(x, side, 3) || on_line(y, side, 3) => 178,
            Self::Grid if on_line(x, SQUARE, 2) || on_line(y, SQUARE, 2) => 212,
            Self::Checker if (x < SQUARE) != (y < SQUARE) => 208,
            _ => 255,
        };
        let shades = (0..side * side).map(|index| shade(index % side, index / side));
        (side, shades.flat_map(|shade| [shade, shade, shade, 255]).collect())
    }
}
