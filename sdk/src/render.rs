//! The layouts of the buffers that `mortise:renderer` and the viewport take. A mesh's is [`crate::assets::Vertex`].

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3, Vec3A, Vec4};

/// One copy of a batch's mesh, for `renderer.write-instances`. All zeros is a hidden instance.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Instance {
    /// The top three rows of the matrix from the mesh to the world.
    pub rows: [[f32; 4]; 3],
    /// Linear, multiplied into the material's colour and emission.
    pub tint: [f32; 4],
    /// The world entity that it shows, or 0.
    pub owner: u64,
}

impl Instance {
    /// An instance with a matrix from the mesh to the world.
    #[inline]
    pub fn new(matrix: Affine3A, tint: Vec4, owner: u64) -> Self {
        let columns = matrix.to_cols_array_2d();
        Self { rows: [0, 1, 2].map(|row| columns.map(|column| column[row])), tint: tint.to_array(), owner }
    }

    /// The matrix from the mesh to the world.
    #[inline]
    pub fn matrix(&self) -> Affine3A {
        let column = |index: usize| Vec3A::from_array(self.rows.map(|row| row[index]));
        Affine3A::from_cols(column(0), column(1), column(2), column(3))
    }

    /// Whether it holds no NaN and no infinity, as the renderer demands.
    #[inline]
    pub fn is_finite(&self) -> bool {
        let [x, y, z] = self.rows.map(Vec4::from_array);
        x.is_finite() && y.is_finite() && z.is_finite() && Vec4::from_array(self.tint).is_finite()
    }
}

/// A light for `renderer.set-point-lights`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct PointLight {
    /// In metres.
    pub position: Vec3,
    /// The distance in metres at which it has faded to nothing.
    pub range: f32,
    /// Linear.
    pub color: Vec3,
    /// Close to a light of intensity 1, it is about as bright as under a sun of intensity 1.
    pub intensity: f32,
}

/// A vertex for `renderer.draw-overlay`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct OverlayVertex {
    /// In points from the window's top left.
    pub position: [f32; 2],
    /// (0, 0) is a texture's top left.
    pub uv: [f32; 2],
    /// Premultiplied sRGB.
    pub color: [u8; 4],
}

/// A line of `mortise:overlay`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Line {
    /// In the world.
    pub ends: [Vec3; 2],
    /// sRGB with straight alpha.
    pub color: [u8; 4],
}
