//! Changing how textures lie on faces.

use mortise_sdk::glam::{DQuat, DVec2, DVec3, Vec3Swizzles};
use mortise_sdk::{Error, Result};
use mortise_solids::shapes::DENSITY;
use mortise_solids::textures::Textures;
use mortise_solids::{Aabb, Brush, Face, Mapping};
use serde::Deserialize;

use crate::BrushTools;
use crate::placed::Placed;

/// What is absent stays.
#[derive(Default, Deserialize)]
pub struct Texturing {
    pub texture: Option<String>,
    pub offset: Option<DVec2>,
    /// At 1 a metre has [`DENSITY`] texels.
    pub scale: Option<DVec2>,
    pub rotation: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Justify {
    Fit,
    Center,
    Left,
    Right,
    Top,
    Bottom,
    /// As a new brush has it.
    World,
}

impl Texturing {
    pub fn apply(&self, brush: &mut Brush, face: usize) -> Result<()> {
        let (unit, face) = (brush.units_per_metre / DENSITY, &mut brush.faces[face]);
        face.texture = self.texture.as_ref().unwrap_or(&face.texture).clone();
        if face.matrix.is_some() && (self.offset.is_some() || self.scale.is_some() || self.rotation.is_some()) {
            return Err(Error::unsupported(
                "the face is mapped by a Quake 3 matrix, which has no offset, scale or rotation",
            )
            .with_hint("justify it instead"));
        }
        if let (Some(degrees), Some(axes @ [u, v])) = (self.rotation, face.axes) {
            let turn =
                DQuat::from_axis_angle(v.cross(u).normalize_or(DVec3::Y), (degrees - face.rotation).to_radians());
            face.axes = Some(axes.map(|axis| turn * axis));
        }
        (face.offset, face.rotation) = (self.offset.unwrap_or(face.offset), self.rotation.unwrap_or(face.rotation));
        face.scale = self.scale.map_or(face.scale, |scale| scale * unit);
        Ok(())
    }
}

impl Justify {
    pub fn apply(self, placed: &mut Placed, index: usize, textures: &mut Textures) -> Result<()> {
        let (solid, face) = (placed.brush.solid()?, &mut placed.brush.faces[index]);
        let texels = textures.get(&face.texture).texels;
        if self == Self::World {
            let plain = Face {
                points: face.points_after(&placed.matrix),
                scale: DVec2::splat(DENSITY.recip()),
                ..Face::default()
            };
            let Mapping { rows, .. } = plain.mapping().carried(&placed.matrix.inverse());
            let in_repeats = face.matrix.is_some();
            face.set_mapping(Mapping {
                rows: [0, 1].map(|axis| if in_repeats { rows[axis] / texels[axis] } else { rows[axis] }),
                in_repeats,
            });
            face.rotation = 0.0;
            return Ok(());
        }
        let Some(side) = solid.sides.iter().find(|side| side.face == index) else { return Ok(()) };
        let span = Aabb::around(side.corners.iter().map(|corner| face.mapping().at(*corner, texels).extend(0.0)));
        // In repeats, a place becomes itself times the first, plus the second.
        let (stretch, shift) = match self {
            Self::Fit => (span.size().xy().recip(), -span.min.xy() / span.size().xy()),
            Self::Center => (DVec2::ONE, 0.5 - span.center().xy()),
            Self::Left => (DVec2::ONE, DVec2::X * -span.min.x),
            Self::Right => (DVec2::ONE, DVec2::X * (1.0 - span.max.x)),
            Self::Top => (DVec2::ONE, DVec2::Y * -span.min.y),
            Self::Bottom | Self::World => (DVec2::ONE, DVec2::Y * (1.0 - span.max.y)),
        };
        match &mut face.matrix {
            Some(matrix) => *matrix = [0, 1].map(|axis| matrix[axis] * stretch[axis] + DVec3::Z * shift[axis]),
            None => {
                (face.scale, face.offset) = (
                    face.scale.map(|it| if it == 0.0 { 1.0 } else { it }) / stretch,
                    face.offset * stretch + shift * texels,
                )
            }
        }
        Ok(())
    }
}

impl BrushTools {
    /// Changes one face of the last selected brush, or with none every face of the selection.
    pub fn retexture(
        &mut self,
        face: Option<usize>,
        merge: Option<&str>,
        change: impl Fn(&mut Placed, usize, &mut Textures) -> Result<()>,
    ) -> Result<()> {
        let mut selected = if face.is_some() { vec![self.last_selected()?] } else { self.selected()? };
        for placed in &mut selected {
            let count = placed.brush.faces.len();
            if face.is_some_and(|face| face >= count) {
                return Err(
                    Error::not_found(format!("the brush has only {count} faces")).with_hint("they are counted from 0")
                );
            }
            face.map_or(0..count, |face| face..face + 1).try_for_each(|face| change(placed, face, self.textures()?))?;
        }
        let stage = |edit: mortise_sdk::Edit| {
            selected.iter().try_for_each(|it| edit.put(&it.entity.id, Brush::NAME, &it.brush))
        };
        merge.map_or_else(
            || self.imports.document.edit("Texture", stage),
            |merge| self.imports.document.edit_merging("Texture", merge, stage),
        )
    }
}
