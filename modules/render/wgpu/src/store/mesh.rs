//! Triangle meshes on the device.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use mortise_sdk::api::math::Bounds;
use mortise_sdk::assets::Vertex;
use mortise_sdk::glam::{Affine3A, Vec3};
use mortise_sdk::{Error, Result};
use parry3d::partitioning::Bvh;
use wgpu::BufferUsages;

use super::rig::{Pose, Rig};
use crate::check;
use crate::gpu::Gpu;

pub const MOST_LEVELS: usize = 8;
/// Larger meshes share most of their vertices already.
const MOST_WELDED: usize = 2048;

pub struct Mesh {
    pub shape: Rc<Shape>,
    pub vertices: wgpu::Buffer,
    /// Around the vertices that its triangles use, as they now are.
    pub bounds: Cell<Bounds>,
    pub(super) pose: Option<Pose>,
}

/// What a mesh shares with its poses.
pub struct Shape {
    pub(super) positions: Vec<Vec3>,
    /// Of the finest level.
    pub(super) triangles: Vec<[u32; 3]>,
    pub(super) bounds: Bounds,
    pub(super) tree: OnceCell<Bvh>,
    pub(super) parts: RefCell<Vec<super::parts::Part>>,
    pub(super) rig: RefCell<Option<Rc<Rig>>>,
    /// Every edge has a twin that runs the other way.
    pub is_closed: bool,
    /// The finest first.
    pub levels: RefCell<Vec<Level>>,
    /// Those of the other levels, one after another.
    coarser: RefCell<Vec<[u32; 3]>>,
    /// The indices of all levels, as they have been asked for: by whether they are mirrored, and welded.
    indices: RefCell<HashMap<(bool, bool), wgpu::Buffer>>,
}

pub struct Level {
    pub indices: Range<u32>,
    /// From this many metres away.
    pub distance: f32,
}

impl Mesh {
    pub fn new(gpu: &Gpu, vertices: &[Vertex], indices: &[u32]) -> Result<Self> {
        check::triangles(indices, vertices.len())?;
        check::finite("a vertex", bytemuck::cast_slice(vertices))?;
        let bounds = Bounds::around(indices.iter().map(|index| Vec3::from(vertices[*index as usize].position)))
            .ok_or_else(|| Error::invalid("a mesh needs at least one triangle"))?;
        gpu.check_count("vertices in a mesh", vertices.len(), size_of::<Vertex>())?;
        gpu.check_count("triangles in a mesh", indices.len() / 3, size_of::<[u32; 3]>())?;
        let (positions, triangles) =
            (Vec::from_iter(vertices.iter().map(|it| it.position.into())), indices.as_chunks().0.to_vec());
        let (tree, rig, coarser, buffers) = Default::default();
        let (is_closed, levels) =
            (is_closed(&positions, &triangles), vec![Level { indices: 0..indices.len() as u32, distance: 0.0 }]);
        let shape = Shape {
            positions,
            triangles,
            bounds,
            tree,
            parts: RefCell::default(),
            rig,
            is_closed,
            levels: levels.into(),
            coarser,
            indices: buffers,
        };
        let usage = BufferUsages::VERTEX | BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        let vertices = gpu.filled_buffer("vertices", bytemuck::cast_slice(vertices), usage);
        gpu.check().map(|()| Self { shape: shape.into(), vertices, bounds: bounds.into(), pose: None })
    }

    pub fn add_level(&self, indices: &[u32], distance: f32) -> Result<()> {
        check::triangles(indices, self.shape.positions.len())?;
        let mut levels = self.shape.levels.borrow_mut();
        let is_next = |last: &&Level| distance > last.distance && (1..=last.indices.len()).contains(&indices.len());
        let Some(start) =
            levels.last().filter(is_next).filter(|_| levels.len() < MOST_LEVELS).map(|last| last.indices.end)
        else {
            return Err(Error::invalid(format!(
                "a level of {} indices from {distance} m cannot be added",
                indices.len()
            ))
            .with_hint(format!("give up to {MOST_LEVELS}, each farther than the last and with fewer triangles")));
        };
        levels.push(Level { indices: start..start + indices.len() as u32, distance });
        self.shape.coarser.borrow_mut().extend(indices.as_chunks::<3>().0);
        self.shape.indices.take();
        Ok(())
    }

    /// Sets its vertices and indices. Mirrored triangles run the other way round, so that an instance that is
    /// inside out needs no other pipeline. Where only positions count, vertices in one place are made one.
    pub fn bind(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass<'_>, is_mirrored: bool, positions_only: bool) {
        let (shape, mut indices) = (&self.shape, self.shape.indices.borrow_mut());
        let is_welded = positions_only && self.pose.is_none() && shape.positions.len() <= MOST_WELDED;
        let indices = indices.entry((is_mirrored, is_welded)).or_insert_with(|| {
            let mut triangles = [&shape.triangles[..], &shape.coarser.borrow()].concat();
            if is_mirrored {
                triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
            }
            if is_welded {
                let mut first = HashMap::new();
                let same = Vec::from_iter(
                    (0..).zip(&shape.positions).map(|(index, at)| *first.entry(bits(*at)).or_insert(index)),
                );
                triangles.as_flattened_mut().iter_mut().for_each(|index| *index = same[*index as usize]);
            }
            gpu.filled_buffer("indices", bytemuck::cast_slice(&triangles), BufferUsages::INDEX)
        });
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
    }
}

/// Adding 0 makes -0 the same as 0.
fn bits(position: Vec3) -> [u32; 3] {
    (position + 0.0).to_array().map(f32::to_bits)
}

/// Each edge adds a scrambled number of its two ends, which the same edge the other way round takes away.
fn is_closed(positions: &[Vec3], triangles: &[[u32; 3]]) -> bool {
    let scramble = |value: u64| (value ^ value >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(23);
    let name = |position: &Vec3| bits(*position).into_iter().fold(1, |all, part| scramble(all ^ u64::from(part)));
    let names = Vec::from_iter(positions.iter().map(name));
    let directed = |from: u32, to: u32| scramble(scramble(names[from as usize]) ^ names[to as usize]);
    let edges = triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    edges.fold(0_u64, |sum, (from, to)| sum.wrapping_add(directed(from, to)).wrapping_sub(directed(to, from))) == 0
}

/// The box around a box that has been moved, turned and stretched.
#[inline]
pub fn transformed(bounds: Bounds, matrix: Affine3A) -> Bounds {
    let (middle, reach) = (matrix.transform_point3(bounds.center()), matrix.matrix3.abs() * (bounds.size() / 2.0));
    Bounds { min: middle - reach, max: middle + reach }
}
