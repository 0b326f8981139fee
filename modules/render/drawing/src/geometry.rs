//! Building meshes in code.

use mortise_sdk::Result;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::assets::Vertex;
use mortise_sdk::glam::{Vec2, Vec3};

use crate::Resource;

/// Counter-clockwise triangles.
#[derive(Default)]
pub struct Geometry {
    /// Their corners.
    pub vertices: Vec<Vertex>,
    /// Three for each triangle.
    pub indices: Vec<u32>,
}

impl Geometry {
    /// One metre across, centred, and facing +Z.
    pub fn square() -> Self {
        let mut square = Self::default();
        for uv in [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE] {
            square.vertex(Vec3::new(uv.x - 0.5, 0.5 - uv.y, 0.0), Vec3::Z, uv);
        }
        square.join_grid(2, 2);
        square
    }

    /// The centred unit cube.
    pub fn cube() -> Self {
        let mut cube = Self::default();
        for normal in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z] {
            let up = if normal.y == 0.0 { Vec3::Y } else { Vec3::NEG_Z };
            let right = up.cross(normal);
            cube.face(&[-right - up, right - up, right + up, up - right].map(|corner| (normal + corner) / 2.0));
        }
        cube
    }

    /// Adds a white vertex.
    pub fn vertex(&mut self, position: Vec3, normal: Vec3, uv: Vec2) {
        self.vertices.push(Vertex { position: position.into(), normal: normal.into(), uv: uv.into(), color: [1.0; 4] });
    }

    /// Adds a flat, convex polygon of three or more corners, counter-clockwise from outside.
    pub fn face(&mut self, corners: &[Vec3]) {
        let first = self.vertices.len() as u32;
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize_or_zero();
        corners.iter().for_each(|corner| self.vertex(*corner, normal, Vec2::ZERO));
        self.indices.extend((first + 2..first + corners.len() as u32).flat_map(|last| [first, last - 1, last]));
    }

    /// Joins the last `columns` x `rows` vertices into a sheet. With columns along X and rows along
    /// Z it faces up, and each cell is split from its first vertex to the opposite one.
    pub fn join_grid(&mut self, columns: u32, rows: u32) {
        let first = self.vertices.len() as u32 - columns * rows;
        for row in 0..rows - 1 {
            for at in (0..columns - 1).map(|column| first + row * columns + column) {
                self.indices.extend([at, at + columns, at + columns + 1, at, at + columns + 1, at + 1]);
            }
        }
    }

    /// Makes it a mesh of the renderer.
    pub fn upload(&self, renderer: Renderer) -> Result<Resource> {
        Ok(Resource::new(renderer, renderer.create_mesh(&self.vertices, &self.indices)?))
    }
}
