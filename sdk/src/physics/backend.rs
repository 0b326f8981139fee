//! What a physics backend declares, and the layouts of the buffers that it is lent.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use serde::Deserialize;

use super::Velocity;
use crate::contributions::Kind;

/// The slot that a backend fills.
pub const SLOT: &str = "mortise:physics-backend";

/// A backend's one entry of `[[contributes.physics-backends]]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct Declaration {
    /// Its name for people.
    pub title: String,
    /// The names of the [`Capability`] values that it has.
    #[serde(default)]
    pub capabilities: Vec<String>,
}

impl Kind for Declaration {
    const KEY: &str = "physics-backends";
}

impl Declaration {
    /// Whether it claims a capability.
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.iter().any(|name| name == capability.name())
    }
}

/// What a backend may do besides moving bodies by their velocity, damping and gravity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Capability {
    /// Dynamic bodies stop at fixed ones, however thin.
    Solids,
    /// All convex shapes and compounds collide as they should, with friction, restitution and turning.
    Collisions,
    /// Forces, torques and impulses.
    Forces,
    /// Locks on travel and turning.
    LockedAxes,
    /// Resting bodies fall asleep.
    Sleep,
    /// Fast bodies can be swept against moving ones.
    Continuous,
    /// The matrix of layers.
    Layers,
    /// `create-mesh`.
    Meshes,
    /// `create-heightfield`.
    Heightfields,
    /// `mortise:physics-backend-contacts`.
    Contacts,
    /// `mortise:physics-backend-queries`, and so triggers and characters.
    Queries,
    /// `mortise:physics-backend-joints`.
    Joints,
}

impl Capability {
    /// Every one that this version knows.
    pub const ALL: &[Self] = &[
        Self::Solids,
        Self::Collisions,
        Self::Forces,
        Self::LockedAxes,
        Self::Sleep,
        Self::Continuous,
        Self::Layers,
        Self::Meshes,
        Self::Heightfields,
        Self::Contacts,
        Self::Queries,
        Self::Joints,
    ];

    /// As a manifest writes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Solids => "solids",
            Self::Collisions => "collisions",
            Self::Forces => "forces",
            Self::LockedAxes => "locked-axes",
            Self::Sleep => "sleep",
            Self::Continuous => "continuous",
            Self::Layers => "layers",
            Self::Meshes => "meshes",
            Self::Heightfields => "heightfields",
            Self::Contacts => "contacts",
            Self::Queries => "queries",
            Self::Joints => "joints",
        }
    }
}

/// A row of `add-bodies`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Body {
    /// What the caller calls it.
    pub number: u32,
    /// [`Self::DYNAMIC`], [`Self::FIXED`] or [`Self::KINEMATIC`].
    pub kind: u32,
    /// The other constants of this type, combined.
    pub flags: u32,
    /// 0 to 31.
    pub layer: u32,
    /// How many of the parts are its own.
    pub part_count: u32,
    /// Of its origin.
    pub position: Vec3,
    /// A unit quaternion as x, y, z, w.
    pub rotation: [f32; 4],
    /// Zero unless it is dynamic.
    pub velocity: Velocity,
    /// The share of its speed that it loses each second, for small values.
    pub linear_damping: f32,
    /// The same for its turning.
    pub angular_damping: f32,
    /// Multiplies gravity.
    pub gravity_scale: f32,
}

impl Body {
    /// Moved by gravity and contacts.
    pub const DYNAMIC: u32 = 0;
    /// Moved by nothing, though it may be teleported.
    pub const FIXED: u32 = 1;
    /// Moved by the caller. It pushes dynamic bodies, and they do not push back.
    pub const KINEMATIC: u32 = 2;

    /// From the lowest bit: no travel along the world's X, Y and Z, then no turning about them.
    pub const LOCKS: u32 = 63;
    /// It is swept against moving bodies as well as fixed ones.
    pub const CONTINUOUS: u32 = 64;
    /// It never sleeps.
    pub const SLEEPLESS: u32 = 128;
    /// It starts asleep.
    pub const ASLEEP: u32 = 256;
    /// Its contacts are wanted.
    pub const REPORTS: u32 = 512;

    /// Whether it has any of these flags.
    #[inline]
    pub fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    /// Pairs each body with its own parts. It ends early if there are too few of those.
    pub fn with_parts<'a>(bodies: &'a [Self], mut parts: &'a [Part]) -> impl Iterator<Item = (&'a Self, &'a [Part])> {
        bodies.iter().map_while(move |body| Some((body, parts.split_off(..body.part_count as usize)?)))
    }
}

/// A shape in a body.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Part {
    /// The backend's handle.
    pub shape: u64,
    /// In the body's space.
    pub position: Vec3,
    /// In the body's space.
    pub rotation: [f32; 4],
    /// 0 is ice.
    pub friction: f32,
    /// 0 stops dead, and 1 rebounds at full speed.
    pub restitution: f32,
    /// Kilograms, spread evenly through it; 0 unless the body is dynamic.
    pub mass: f32,
}

/// A row of the `changes` of `step`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Change {
    /// The body's number.
    pub body: u32,
    /// One of the constants of this type.
    pub kind: u32,
    /// A position, a linear velocity, an impulse or a force.
    pub first: Vec3,
    /// A rotation, or a vector and 0.
    pub second: [f32; 4],
}

impl Change {
    /// A position and a rotation.
    pub const POSE: u32 = 0;
    /// Linear and angular velocity.
    pub const VELOCITY: u32 = 1;
    /// An impulse and an angular impulse.
    pub const IMPULSE: u32 = 2;
    /// An impulse and its point.
    pub const IMPULSE_AT: u32 = 3;
    /// A force and a torque.
    pub const FORCE: u32 = 4;
    /// A force and its point.
    pub const FORCE_AT: u32 = 5;

    /// `second`, for the kinds in which it is a vector.
    #[inline]
    pub fn second_vector(&self) -> Vec3 {
        Vec3::from_slice(&self.second)
    }
}

/// A row of the `motions` of `step`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Motion {
    /// The body's number.
    pub body: u32,
    /// Of its origin.
    pub position: Vec3,
    /// A unit quaternion as x, y, z, w.
    pub rotation: [f32; 4],
    /// At the end of the step.
    pub velocity: Velocity,
}

/// A row of `touches`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Touch {
    /// The two bodies' numbers.
    pub bodies: [u32; 2],
    /// The index of the part of each.
    pub parts: [u32; 2],
    /// In the world.
    pub point: Vec3,
    /// From the first towards the second.
    pub normal: Vec3,
    /// Newton seconds along the normal.
    pub impulse: f32,
}

/// A row for `cast-shapes` and `overlap`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Sweep {
    /// The backend's handle.
    pub shape: u64,
    /// Where it starts, and how it travels.
    pub cast: super::Cast,
}

/// A row of a query's answer.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Hit {
    /// The index of the query that found it.
    pub query: u32,
    /// The body's number.
    pub body: u32,
    /// The index of its part.
    pub part: u32,
    /// Metres to the hit; for an overlap, its depth.
    pub distance: f32,
    /// On the body.
    pub point: Vec3,
    /// Outwards from the body.
    pub normal: Vec3,
}
