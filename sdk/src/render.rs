//! The layouts of the buffers that `mortise:renderer` and the viewport take. A mesh's is [`crate::assets::Vertex`].

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3, Vec3A, Vec4};

/// One copy of a batch's mesh, for `renderer.write-instances`. All zeros is a hidden instance.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Instance {
    /// The top three rows of the matrix from the mesh to its owner.
    pub rows: [[f32; 4]; 3],
    /// Linear, multiplied into the material's colour and emission.
    pub tint: [f32; 4],
    /// The world entity that it shows and follows, or 0.
    pub owner: u64,
    /// Which cell of its material's sheet it shows, row by row.
    pub cell: u32,
    /// Blended instances on higher layers are drawn over those on lower ones.
    pub layer: i32,
}

impl Instance {
    /// An instance with a matrix from the mesh to its owner.
    #[inline]
    pub fn new(matrix: Affine3A, tint: Vec4, owner: u64) -> Self {
        Self { rows: rows_of(matrix), tint: tint.to_array(), owner, cell: 0, layer: 0 }
    }

    /// The matrix from the mesh to its owner.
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

/// The top three rows of a matrix, as instances and joints have it.
#[inline]
pub fn rows_of(matrix: Affine3A) -> [[f32; 4]; 3] {
    let columns = matrix.to_cols_array_2d();
    [0, 1, 2].map(|row| columns.map(|column| column[row]))
}

/// A light for `renderer.set-lights`. With zeros past `intensity` it is a point light with no shadows.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Light {
    /// In metres.
    pub position: Vec3,
    /// The distance in metres at which it has faded to nothing.
    pub range: f32,
    /// Linear.
    pub color: Vec3,
    /// Close to a light of intensity 1, it is about as bright as under a sun of intensity 1.
    pub intensity: f32,
    /// Where a spot light points.
    pub direction: Vec3,
    /// Radians from there to the edge of its cone, up to 1.4; 0 for a point light.
    pub cone: f32,
    /// The share of the cone in which it fades.
    pub softness: f32,
    /// 1 if it casts shadows when it is among the nearest.
    pub shadows: u32,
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

/// The seconds after which game time starts again from 0 in shaders, before an `f32` gets too coarse.
pub const TIME_PERIOD: f64 = 4096.0;

/// The marker column that keeps an entity from being drawn.
pub const HIDDEN: &str = "hidden";

/// A line of `mortise:overlay` or `mortise:tool`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Line {
    /// In the world.
    pub ends: [Vec3; 2],
    /// sRGB with straight alpha.
    pub color: [u8; 4],
}

impl Line {
    /// The lines that join each point to the next.
    pub fn through(points: impl IntoIterator<Item = Vec3>, color: [u8; 4]) -> impl Iterator<Item = Self> {
        let join =
            move |last: &mut Option<Vec3>, to| Some(last.replace(to).map(|from| Self { ends: [from, to], color }));
        points.into_iter().scan(None, join).flatten()
    }

    /// A circle that faces along the unit vector `normal`.
    pub fn circle(center: Vec3, normal: Vec3, radius: f32, color: [u8; 4]) -> impl Iterator<Item = Self> {
        let (across, up) = normal.any_orthonormal_pair();
        let turns = (0..=24_u8).map(|step| (f32::from(step) * std::f32::consts::TAU / 24.0).sin_cos());
        Self::through(turns.map(move |(sin, cos)| center + (across * cos + up * sin) * radius), color)
    }
}
