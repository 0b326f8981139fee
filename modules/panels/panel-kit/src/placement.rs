//! Where entities were authored to be, at the document's full precision.

use mortise_sdk::Result;
use mortise_sdk::api::document::Document;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{DAffine3, DQuat, DVec3, EulerRot};
use serde::Deserialize;

/// The `transform` record: an entity's place relative to its parent.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default)]
pub struct TransformRecord {
    /// In metres.
    pub position: DVec3,
    /// Radians about the fixed X, then Y, then Z axis.
    pub rotation: DVec3,
    /// Along the entity's own axes.
    pub scale: DVec3,
}

impl Default for TransformRecord {
    fn default() -> Self {
        Self { position: DVec3::ZERO, rotation: DVec3::ZERO, scale: DVec3::ONE }
    }
}

/// A place in the world. It composes as the world's [`Transform`] does, but in f64.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// In metres.
    pub position: DVec3,
    /// Of unit length.
    pub rotation: DQuat,
    /// Along its own axes.
    pub scale: DVec3,
}

impl Placement {
    /// The place of the scene's root.
    pub const ROOT: Self = Self { position: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE };

    /// Where the document puts an entity. One with no `transform` is where its parent is.
    pub fn of(document: Document, id: &str) -> Result<Self> {
        let mut chain = Vec::new();
        let mut id = id.to_owned();
        while let Some(parent) = document.entity(&id)?.and_then(|entity| entity.parent) {
            chain.push(document.get::<TransformRecord>(&id, Transform::NAME)?.unwrap_or_default());
            id = parent;
        }
        Ok(chain.iter().rev().fold(Self::ROOT, |parent, local| parent.then(local)))
    }

    /// Where a child with the record `local` is.
    #[must_use]
    pub fn then(&self, local: &TransformRecord) -> Self {
        let DVec3 { x, y, z } = local.rotation;
        Self {
            position: self.point(local.position),
            rotation: self.rotation * DQuat::from_euler(EulerRot::ZYX, z, y, x),
            scale: self.scale * local.scale,
        }
    }

    /// From its own space to the world.
    pub fn matrix(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.position)
    }

    /// A point of its own space, in the world.
    pub fn point(&self, local: DVec3) -> DVec3 {
        self.position + self.rotation * (self.scale * local)
    }

    /// The reverse. It is not finite along an axis that is scaled to nothing.
    pub fn localize_point(&self, point: DVec3) -> DVec3 {
        self.rotation.inverse() * (point - self.position) / self.scale
    }

    /// The position that a child has after moving by `offset` in the world.
    ///
    /// A coordinate that the move does not touch keeps its exact value. That includes one along
    /// which this placement is scaled to nothing.
    pub fn move_child(&self, position: DVec3, offset: DVec3) -> DVec3 {
        // A right angle that was once stored as f32 is this far off, and leaks into the other axes.
        let noise = offset.length() * 1e-6;
        let along = self.rotation.inverse() * offset;
        DVec3::from_array(std::array::from_fn(|axis| {
            let moved = ((position[axis] + along[axis] / self.scale[axis]) * 1e9).round() / 1e9;
            // Adding zero turns -0 into 0.
            if along[axis].abs() > noise && moved.is_finite() { moved + 0.0 } else { position[axis] }
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AWKWARD: DVec3 = DVec3::new(0.1 + 0.2, 1.0 / 3.0, -7.000_000_000_000_001);

    fn parent(rotation: DVec3, scale: DVec3) -> Placement {
        Placement::ROOT.then(&TransformRecord { position: DVec3::new(4.0, 5.0, 6.0), rotation, scale })
    }

    #[test]
    fn a_child_of_a_turned_and_stretched_parent_moves_by_the_offset() {
        let parent = parent(DVec3::new(0.3, -1.1, 2.0), DVec3::new(2.0, -0.5, 3.0));
        let offset = DVec3::new(1.5, 0.0, -2.0);
        let in_world = |position| parent.then(&TransformRecord { position, ..Default::default() }).position;
        let moved = in_world(parent.move_child(AWKWARD, offset)) - in_world(AWKWARD);
        assert!(moved.abs_diff_eq(offset, 1e-8), "{moved}");
    }

    #[test]
    fn untouched_coordinates_keep_their_bits() {
        assert_eq!(Placement::ROOT.move_child(AWKWARD, DVec3::X), AWKWARD.with_x(1.3));
        assert_eq!(Placement::ROOT.move_child(AWKWARD, DVec3::ZERO), AWKWARD);
        let quarter_turn = parent(DVec3::Y * f64::from(std::f32::consts::FRAC_PI_2), DVec3::splat(2.0));
        assert_eq!(quarter_turn.move_child(AWKWARD, DVec3::X * 4.0), AWKWARD.with_z(-5.0));
    }

    #[test]
    fn a_flattened_axis_stays() {
        let flat = parent(DVec3::ZERO, DVec3::new(0.0, 1.0, 1.0));
        assert_eq!(flat.move_child(DVec3::ONE, DVec3::ONE), DVec3::new(1.0, 2.0, 2.0));
    }

    #[test]
    fn it_agrees_with_the_world() {
        let record = TransformRecord { position: AWKWARD, rotation: DVec3::new(0.3, -1.1, 2.0), scale: DVec3::ONE };
        let world = mortise_sdk::columns::rotation_from_euler(record.rotation.as_vec3().to_array());
        assert!(Placement::ROOT.then(&record).rotation.as_quat().abs_diff_eq(world, 1e-6));
    }
}
