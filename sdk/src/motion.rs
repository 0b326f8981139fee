//! The parts of a model's description that make it move.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::assets::Span;
use crate::columns::Transform;

/// A joint, or anything else in a model that can be moved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// An index into the model's nodes.
    pub parent: Option<usize>,
    /// From its parent.
    pub rest: Transform,
}

/// The nodes that bend a mesh.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skin {
    /// Indices into the model's nodes. An [`Influence`] counts in this list.
    pub joints: Vec<usize>,
    /// For each joint, the matrix from the mesh to it: 16 `f32` values, column by column.
    pub inverse_binds: Span,
}

/// One animation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clip {
    /// Never empty.
    pub name: String,
    /// What it moves. All else stays at rest.
    pub channels: Vec<Channel>,
}

/// One property of one node over time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    /// An index into the model's nodes.
    pub node: usize,
    /// What its values are.
    pub property: Property,
    /// What happens between keys.
    pub curve: Curve,
    /// Rising `f32` seconds, one for each key.
    pub times: Span,
    /// `f32` values, key by key.
    pub values: Span,
}

/// What a [`Channel`] sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Property {
    /// Three numbers.
    Position,
    /// A quaternion.
    Rotation,
    /// Three numbers.
    Scale,
    /// One for each morph target.
    Weights,
}

/// How a [`Channel`] gets from one key to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Curve {
    /// All at once, at the next.
    Step,
    /// Evenly.
    Linear,
    /// By a Hermite spline. A key is the slope before it, its value, and the slope after it.
    Cubic,
}

/// The joints that move one vertex, also for `renderer.set-mesh-rig`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Influence {
    /// Indices into a skin's joints.
    pub joints: [u32; 4],
    /// They add up to 1.
    pub weights: [f32; 4],
}

/// What a morph target adds to one vertex, also for `renderer.set-mesh-rig`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Displacement {
    /// In metres.
    pub position: Vec3,
    /// The sum is brought back to unit length.
    pub normal: Vec3,
}
