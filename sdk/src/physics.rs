//! The layouts of the buffers of `mortise:physics`, and in [`backend`] those of a backend's interfaces.

pub mod backend;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::api::physics::{Hit, QueryFilter};

/// The `velocity` column of a dynamic body: that of its centre of mass, on the world's axes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
pub struct Velocity {
    /// Metres a second.
    pub linear: Vec3,
    /// Radians a second.
    pub angular: Vec3,
}

impl Velocity {
    /// The column's name.
    pub const NAME: &str = "velocity";
}

impl QueryFilter {
    /// Sees every body.
    pub const ALL: Self = Self { layers: u32::MAX, dynamic: true, fixed: true, kinematic: true, ignore: 0 };
}

/// A row for `cast-rays`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// From there to its end.
    pub travel: Vec3,
}

/// A row for `cast-shapes` and `overlaps`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Cast {
    /// Where the shape's centre starts.
    pub position: Vec3,
    /// A unit quaternion as x, y, z, w.
    pub rotation: [f32; 4],
    /// From there to its end.
    pub travel: Vec3,
}

/// A row for `closest-points`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Nearby {
    /// Where to look from.
    pub point: Vec3,
    /// How far to look, in metres.
    pub reach: f32,
}

/// A [`Hit`] in the answer to a batch.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct BatchHit {
    /// The entity whose body it is.
    pub entity: u64,
    /// The entity whose collider it is.
    pub collider: u64,
    /// The index of the query that found it.
    pub query: u32,
    /// Metres to the hit; for an overlap, its depth.
    pub distance: f32,
    /// On the body that was hit.
    pub point: Vec3,
    /// Outwards from that body.
    pub normal: Vec3,
}

impl From<BatchHit> for Hit {
    fn from(BatchHit { entity, collider, distance, point, normal, .. }: BatchHit) -> Self {
        Self { entity, collider, distance, point, normal }
    }
}

/// Something that happened in a tick.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Event {
    /// The tick, counted from 0.
    pub tick: u64,
    /// The two bodies; or a trigger and a body; or one body or joint, and 0.
    pub entities: [u64; 2],
    /// The entity of the collider on each side. Of several that touch, the pair that pressed hardest.
    pub colliders: [u64; 2],
    /// One of the constants of this type. Later versions may add more.
    pub kind: u32,
    /// Newton seconds along the normal in this tick, over all the points of a contact.
    pub impulse: f32,
    /// Where a contact is, or last was.
    pub point: Vec3,
    /// From the first entity towards the second.
    pub normal: Vec3,
}

impl Event {
    /// Two bodies parted, or one of them is gone.
    pub const CONTACT_END: u32 = 0;
    /// Two bodies came to touch.
    pub const CONTACT_BEGIN: u32 = 1;
    /// A body left a trigger, or one of them is gone.
    pub const TRIGGER_EXIT: u32 = 2;
    /// A dynamic or kinematic body came into a trigger.
    pub const TRIGGER_ENTER: u32 = 3;
    /// A joint bore more than it can.
    pub const JOINT_BREAK: u32 = 4;
    /// A sleeping body began to move.
    pub const WAKE: u32 = 5;
    /// A body came to rest, and is no longer simulated.
    pub const SLEEP: u32 = 6;
    /// Two bodies still touch, and one is awake.
    pub const CONTACT_STAY: u32 = 7;

    /// Its kind in words.
    pub fn kind_name(&self) -> &'static str {
        let names = [
            "contact-end",
            "contact-begin",
            "trigger-exit",
            "trigger-enter",
            "joint-break",
            "wake",
            "sleep",
            "contact-stay",
        ];
        names.get(self.kind as usize).unwrap_or(&"unknown")
    }
}
