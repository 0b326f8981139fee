//! Triangle meshes on the device.

use std::cell::{OnceCell, RefCell};

use mortise_sdk::api::math::Bounds;
use mortise_sdk::assets::Vertex;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Error, Result};
use parry3d::partitioning::Bvh;

use crate::check;
use crate::gpu::Gpu;

const MOST_LEVELS: usize = 8;

pub struct Mesh {
    pub vertices: wgpu::Buffer,
    /// The finest first.
    pub levels: RefCell<Vec<Level>>,
    /// A copy of the finest, for rays.
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub tree: OnceCell<Bvh>,
    /// Around the vertices that its triangles use.
    pub bounds: Bounds,
}

pub struct Level {
    pub indices: wgpu::Buffer,
    pub index_count: u32,
    /// From this many metres away.
    pub distance: f32,
}

impl Level {
    fn new(gpu: &Gpu, indices: &[u32], distance: f32) -> Self {
        let buffer = gpu.filled_buffer("indices", bytemuck::cast_slice(indices), wgpu::BufferUsages::INDEX);
        Self { indices: buffer, index_count: indices.len() as u32, distance }
    }
}

impl Mesh {
    pub fn add_level(&self, gpu: &Gpu, indices: &[u32], distance: f32) -> Result<()> {
        check::triangles(indices, self.positions.len())?;
        let mut levels = self.levels.borrow_mut();
        let is_next =
            |last: &Level| distance > last.distance && (1..=last.index_count as usize).contains(&indices.len());
        if !levels.last().is_some_and(is_next) || levels.len() == MOST_LEVELS {
            return Err(Error::invalid(format!(
                "a level of {} indices from {distance} m cannot be added",
                indices.len()
            ))
            .with_hint(format!("give up to {MOST_LEVELS}, each farther than the last and with fewer triangles")));
        }
        levels.push(Level::new(gpu, indices, distance));
        gpu.check()
    }

    pub fn new(gpu: &Gpu, vertices: &[Vertex], indices: &[u32]) -> Result<Self> {
        check::triangles(indices, vertices.len())?;
        check::finite("a vertex", bytemuck::cast_slice(vertices))?;
        let bounds = Bounds::around(indices.iter().map(|index| Vec3::from(vertices[*index as usize].position)))
            .ok_or_else(|| Error::invalid("a mesh needs at least one triangle"))?;
        if size_of_val(vertices).max(size_of_val(indices)) > gpu.buffer_limit() {
            return Err(Error::limit(format!("a mesh of {} vertices is too large for the device", vertices.len()))
                .with_hint("split it into several"));
        }
        let mesh = Self {
            vertices: gpu.filled_buffer("vertices", bytemuck::cast_slice(vertices), wgpu::BufferUsages::VERTEX),
            levels: vec![Level::new(gpu, indices, 0.0)].into(),
            positions: vertices.iter().map(|vertex| vertex.position.into()).collect(),
            triangles: indices.as_chunks().0.to_vec(),
            tree: OnceCell::new(),
            bounds,
        };
        gpu.check().map(|()| mesh)
    }
}
