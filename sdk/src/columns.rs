//! Columns of the world that many modules share.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, EulerRot, Quat, Vec3};

/// The `transform` column: where an entity is in the world, whatever its parents.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, serde::Serialize, serde::Deserialize)]
pub struct Transform {
    /// In metres.
    pub position: Vec3,
    /// A unit quaternion as x, y, z, w. It is not a `Quat`, whose alignment would add padding.
    pub rotation: [f32; 4],
    /// Along the entity's own axes.
    pub scale: Vec3,
}

impl Transform {
    /// The name of the column, and of the document's record that it is built from.
    pub const NAME: &str = "transform";
    /// At the origin, unturned and at full size.
    pub const IDENTITY: Self = Self { position: Vec3::ZERO, rotation: [0.0, 0.0, 0.0, 1.0], scale: Vec3::ONE };

    /// The rotation.
    #[inline]
    pub fn rotation(&self) -> Quat {
        Quat::from_array(self.rotation)
    }

    /// Sets the rotation, which must be of unit length.
    #[inline]
    pub fn set_rotation(&mut self, rotation: Quat) {
        self.rotation = rotation.to_array();
    }

    /// The matrix that scales, then turns, then moves.
    #[inline]
    pub fn matrix(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation(), self.position)
    }

    /// Where a child with the transform `local` is. Scales multiply axis by axis, so there is no shear.
    #[must_use]
    pub fn then(&self, local: &Self) -> Self {
        Self {
            position: self.position + self.rotation() * (self.scale * local.position),
            rotation: (self.rotation() * local.rotation()).to_array(),
            scale: self.scale * local.scale,
        }
    }
}

/// The rotation that a record's Euler angles mean: radians about the fixed X, then Y, then Z axis.
pub fn rotation_from_euler([x, y, z]: [f32; 3]) -> Quat {
    Quat::from_euler(EulerRot::ZYX, z, y, x)
}
