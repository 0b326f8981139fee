//! A brush's face, and how its texture lies on it.

use mortise_sdk::glam::{DAffine3, DVec2, DVec3, DVec4};
use serde::{Deserialize, Serialize};

use crate::Plane;

/// From the axes of a `.map` file, in which Z is up. It is exact.
pub fn from_map(it: DVec3) -> DVec3 {
    DVec3::new(it.x, it.z, -it.y) + 0.0
}

/// The reverse.
pub fn to_map(it: DVec3) -> DVec3 {
    DVec3::new(it.x, -it.z, it.y) + 0.0
}

/// One plane of a brush. Its numbers are those of a `.map` file, so that none changes on the way there and back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Face {
    /// Any three of the plane, clockwise from outside.
    pub points: [DVec3; 3],
    /// See [`crate::textures`].
    pub texture: String,
    /// In texels.
    pub offset: DVec2,
    /// The brush's units for each texel; 0 reads as 1.
    pub scale: DVec2,
    /// In degrees. With `axes` it is only a note.
    pub rotation: f64,
    /// The directions in which U and V rise. With none, the texture is projected along the nearest axis.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub axes: Option<[DVec3; 2]>,
    /// Quake 3's mapping from the plane's own axes to repeats, in place of the four fields above.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix: Option<[DVec3; 2]>,
    /// The numbers that end its line in a `.map` file.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub flags: String,
}

/// From a point to its place in a texture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mapping {
    /// U and V are these, each dotted with the point and 1.
    pub rows: [DVec4; 2],
    /// It gives repeats, and otherwise texels.
    pub in_repeats: bool,
}

impl Mapping {
    /// In repeats of a texture of this many texels.
    pub fn at(&self, point: DVec3, texels: DVec2) -> DVec2 {
        DVec2::from(self.rows.map(|row| row.dot(point.extend(1.0)))) / if self.in_repeats { DVec2::ONE } else { texels }
    }

    /// For the same face after a transform, so that the texture goes with it.
    #[must_use]
    pub fn carried(&self, by: &DAffine3) -> Self {
        let turn = by.matrix3.inverse().transpose();
        Self {
            rows: self
                .rows
                .map(|row| (turn * row.truncate()).extend(row.w - (turn * row.truncate()).dot(by.translation))),
            ..*self
        }
    }
}

impl Face {
    fn normal(&self) -> DVec3 {
        Plane::through(self.points).map_or(DVec3::Y, |plane| plane.normal)
    }

    /// Its `axes`, or those that its normal and rotation give.
    pub fn directions(&self) -> [DVec3; 2] {
        let normal = self.normal();
        let projected = || {
            let (weight, (sin, cos)) = (to_map(normal).abs(), self.rotation.to_radians().sin_cos());
            let [sin, cos] = [sin, cos].map(|it| if self.rotation % 90.0 == 0.0 { it.round() } else { it });
            let [along, up] = match () {
                () if weight.z >= weight.x.max(weight.y) - 1e-9 => [DVec3::X, DVec3::Y],
                () if weight.x >= weight.y - 1e-9 => [DVec3::Y, DVec3::Z],
                () => [DVec3::X, DVec3::Z],
            };
            [along * cos + up * sin, along * sin - up * cos].map(from_map)
        };
        // Axes that collapse on the face would stretch one row of texels over it.
        self.axes
            .filter(|[u, v]| u.cross(*v).dot(normal).abs() > 1e-6 * u.length() * v.length())
            .unwrap_or_else(projected)
    }

    /// The axes that `matrix` starts from.
    fn plane_axes(&self) -> [DVec3; 2] {
        let normal = to_map(self.normal()).map(|part| if part.abs() < 1e-6 { 0.0 } else { part });
        let (sin, cos) = normal.y.atan2(normal.x).sin_cos();
        [DVec3::new(-sin, cos, 0.0), DVec3::new(normal.z * cos, normal.z * sin, -normal.x.hypot(normal.y))]
            .map(from_map)
    }

    /// In the brush's own space.
    pub fn mapping(&self) -> Mapping {
        if let Some(matrix) = self.matrix {
            let [s, t] = self.plane_axes();
            return Mapping { rows: matrix.map(|row| (s * row.x + t * row.y).extend(row.z)), in_repeats: true };
        }
        let (directions, scale) = (self.directions(), self.scale.map(|scale| if scale == 0.0 { 1.0 } else { scale }));
        Mapping {
            rows: [0, 1].map(|axis| (directions[axis] / scale[axis]).extend(self.offset[axis])),
            in_repeats: false,
        }
    }

    /// Says a mapping with `matrix` if it is in repeats, and otherwise with `axes`.
    pub fn set_mapping(&mut self, Mapping { rows, in_repeats }: Mapping) {
        if in_repeats {
            let ([s, t], foot) = (self.plane_axes(), self.points[0].project_onto_normalized(self.normal()));
            self.matrix = Some(
                rows.map(|row| DVec3::new(row.truncate().dot(s), row.truncate().dot(t), row.dot(foot.extend(1.0)))),
            );
        } else {
            (self.matrix, self.axes) = (None, Some(rows.map(|row| row.truncate().normalize_or_zero() + 0.0)));
            (self.offset, self.scale) =
                (rows.map(|row| row.w).into(), rows.map(|row| row.truncate().length_recip()).into());
        }
    }

    /// After a transform, with its texture locked to it.
    #[must_use]
    pub fn carried(&self, by: &DAffine3) -> Self {
        if *by == DAffine3::IDENTITY {
            return self.clone();
        }
        let (mut moved, mapping) = (Self { points: self.points_after(by), ..self.clone() }, self.mapping().carried(by));
        // If its own kind of projection still fits, only the offset and the scale need change.
        moved.scale = self.scale.map(|scale| if scale == 0.0 { 1.0 } else { scale }) * by.x_axis.length();
        moved.offset = mapping.rows.map(|row| row.w).into();
        if moved.mapping().rows.iter().zip(mapping.rows).any(|(own, wanted)| !own.abs_diff_eq(wanted, 1e-12)) {
            moved.set_mapping(mapping);
        }
        moved
    }

    /// Still clockwise, even after a mirroring.
    pub fn points_after(&self, by: &DAffine3) -> [DVec3; 3] {
        let [a, b, c] = self.points.map(|point| by.transform_point3(point) + 0.0);
        if by.matrix3.determinant() < 0.0 { [a, c, b] } else { [a, b, c] }
    }

    /// A face on another plane with this one's texture, projected along the nearest axis.
    #[must_use]
    pub fn moved_to(&self, points: [DVec3; 3]) -> Self {
        Self { points, axes: None, offset: DVec2::ZERO, rotation: 0.0, ..self.clone() }
    }
}
