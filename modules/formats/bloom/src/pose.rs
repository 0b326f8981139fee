//! Transforms in `f64`. Bloom's are all in the world, where Mortise's are relative to a parent.

use mortise_scene_file::Entity;
use mortise_sdk::glam::{DMat4, DQuat, DVec3, EulerRot};
use serde_json::{Value, json};

use crate::fields::{vector, vector_value};

#[derive(Clone, Copy)]
pub struct Pose {
    pub position: DVec3,
    /// Radians about the fixed X, then Y, then Z axis.
    pub rotation: DVec3,
    pub scale: DVec3,
}

impl Pose {
    pub const COMPONENT: &str = "transform";
    pub const IDENTITY: Self = Self { position: DVec3::ZERO, rotation: DVec3::ZERO, scale: DVec3::ONE };

    /// The entity's own transform. Parts that are absent or broken do nothing.
    pub fn of(entity: &Entity) -> Self {
        entity.components.get(Self::COMPONENT).map_or(Self::IDENTITY, Self::of_record)
    }

    pub fn of_record(record: &Value) -> Self {
        let part = |name: &str, neutral| vector(&record[name]).unwrap_or(neutral);
        Self {
            position: part("position", DVec3::ZERO),
            rotation: part("rotation", DVec3::ZERO),
            scale: part("scale", DVec3::ONE),
        }
    }

    pub fn record(self) -> Value {
        let [position, rotation, scale] = [self.position, self.rotation, self.scale].map(vector_value);
        json!({ "position": position, "rotation": rotation, "scale": scale })
    }

    /// Where a child is, as `Transform::then` has it. Without a turn, the child's angles stay as authored.
    pub fn then(self, local: Self) -> Self {
        let (offset, rotation) = turn(self.quaternion(), self.scale * local.position, local);
        Self { position: self.position + offset, rotation, scale: self.scale * local.scale }
    }

    /// The inverse of [`Self::then`]. Parts are not finite where this pose's scale is 0.
    pub fn localize(self, world: Self) -> Self {
        let (offset, rotation) = turn(self.quaternion().inverse(), world.position - self.position, world);
        Self { position: offset / self.scale, rotation, scale: world.scale / self.scale }
    }

    pub fn matrix(self) -> DMat4 {
        DMat4::from_scale_rotation_translation(self.scale, self.quaternion(), self.position)
    }

    fn quaternion(self) -> DQuat {
        DQuat::from_euler(EulerRot::ZYX, self.rotation.z, self.rotation.y, self.rotation.x)
    }
}

/// Turns an offset and a pose's rotation.
fn turn(by: DQuat, offset: DVec3, pose: Pose) -> (DVec3, DVec3) {
    if by == DQuat::IDENTITY {
        return (offset, pose.rotation);
    }
    let (z, y, x) = (by * pose.quaternion()).to_euler(EulerRot::ZYX);
    (by * offset, DVec3::new(x, y, z))
}
