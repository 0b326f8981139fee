//! Columns of the world that many modules share.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, EulerRot, Quat, Vec3};

use crate::Result;
use crate::api::world::World;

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

/// The `copy` column, of an entity that `mortise:entities` made.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct Origin {
    /// The entity of the document that it stands for.
    pub original: u64,
    /// The topmost of those that were made with it.
    pub top: u64,
}

impl Origin {
    /// The column's name.
    pub const NAME: &str = "copy";
}

/// The `look` column: how a game has changed the way that an entity is drawn. Zeros change nothing.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Look {
    /// sRGB. It replaces the entity's own colour if `colored` is 1.
    pub color: Vec3,
    /// 0 or 1.
    pub colored: u32,
    /// The share of it that is see-through, where its material blends.
    pub fade: f32,
    /// One more than the cell of its sheet that it shows.
    pub cell: u32,
    /// It is added to its layer.
    pub layer: i32,
    /// 1 mirrors it along its X axis.
    pub flipped: u32,
}

impl Look {
    /// The column's name.
    pub const NAME: &str = "look";
}

impl World {
    /// One entity's value of a column. None if it is gone, or lacks the column.
    pub fn get<T: Pod>(&self, column: &str, entity: u64) -> Option<T> {
        let mut value = [T::zeroed()];
        (entity != 0 && self.read(column, &[entity], &mut value).is_ok()).then_some(value[0])
    }

    /// The entity of a document id, or 0.
    pub fn entity_of(&self, id: &str) -> Result<u64> {
        let mut found = Vec::new();
        self.find(&[id], &mut found).map(|()| found.pop().unwrap_or(0))
    }

    /// The document id of an entity, or of the one that it is a copy of.
    pub fn original_id(&self, entity: u64) -> Result<Option<String>> {
        self.id_of(self.get::<Origin>(Origin::NAME, entity).map_or(entity, |origin| origin.original))
    }
}
