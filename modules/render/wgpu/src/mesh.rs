//! Triangle meshes on the device.

use mortise_sdk::api::math::Bounds;
use mortise_sdk::assets::Vertex;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Error, Result};

use crate::check;
use crate::gpu::Gpu;

pub struct Mesh {
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub index_count: u32,
    /// Around the vertices that its triangles use.
    pub bounds: Bounds,
}

impl Mesh {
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
            indices: gpu.filled_buffer("indices", bytemuck::cast_slice(indices), wgpu::BufferUsages::INDEX),
            index_count: indices.len() as u32,
            bounds,
        };
        gpu.check().map(|()| mesh)
    }
}
