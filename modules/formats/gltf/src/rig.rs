//! What bends a mesh: skins, each vertex's joints, and morph targets.

use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use mortise_sdk::assets::{Displacement, Influence, Skin, Span, Vertex};
use mortise_sdk::glam::{Mat4, Vec3, Vec4};
use mortise_sdk::{Context, Error, Result, Sink};

use crate::accessor;
use crate::file::item;
use crate::meshes::fill;
use crate::resources::Resources;

/// Of one primitive. Each list is by vertex.
pub struct Rig {
    pub influences: Vec<Influence>,
    pub targets: Vec<Vec<Displacement>>,
}

impl Rig {
    pub fn is_in(primitive: &Primitive) -> bool {
        primitive.attributes.contains_key(&Valid(Semantic::Joints(0))) || primitive.targets.is_some()
    }

    /// Only the first four joints of a vertex are kept.
    pub fn read(resources: &mut Resources, primitive: &Primitive, vertex_count: usize) -> Result<Self> {
        let [joints, weights] =
            [Semantic::Joints(0), Semantic::Weights(0)].map(|it| primitive.attributes.get(&Valid(it)).copied());
        let mut influences =
            vec![Influence { joints: [0; 4], weights: Vec4::X.into() }; joints.map_or(0, |_| vertex_count)];
        fill(resources, joints, 4, &mut influences, |it, joints: [f32; 4]| {
            it.joints = joints.map(|joint| joint as u32)
        })?;
        fill(resources, joints.and(weights), 4, &mut influences, |it, weights| {
            let weights = Vec4::from_array(weights).max(Vec4::ZERO);
            it.weights =
                Some(weights / weights.element_sum()).filter(|shares| shares.is_finite()).unwrap_or(Vec4::X).into();
        })?;
        let mut targets = Vec::new();
        for target in primitive.targets.iter().flatten() {
            resources.spend::<Displacement>(vertex_count)?;
            let mut moves = vec![Displacement::default(); vertex_count];
            fill(resources, target.positions, 3, &mut moves, |it, position| it.position = Vec3::from_array(position))?;
            fill(resources, target.normals, 3, &mut moves, |it, normal| it.normal = Vec3::from_array(normal))?;
            targets.push(moves);
        }
        Ok(Self { influences, targets })
    }

    /// Adds the morph targets to the vertices, by their weights at rest.
    pub fn settle(&self, vertices: &mut [Vertex], weights: &[f32]) {
        for (moves, &weight) in self.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
            for (vertex, by) in vertices.iter_mut().zip(moves) {
                vertex.position = (Vec3::from(vertex.position) + by.position * weight).into();
                vertex.normal = (Vec3::from(vertex.normal) + by.normal * weight).normalize_or(Vec3::Y).into();
            }
        }
    }

    /// For a mesh in which each corner of these triangles is a vertex of its own.
    pub fn by_corner(self, triangles: &[[u32; 3]]) -> Self {
        fn pick<T: Copy>(values: &[T], triangles: &[[u32; 3]]) -> Vec<T> {
            triangles.as_flattened().iter().filter_map(|index| values.get(*index as usize).copied()).collect()
        }
        Self {
            influences: pick(&self.influences, triangles),
            targets: self.targets.iter().map(|moves| pick(moves, triangles)).collect(),
        }
    }
}

/// The file's skins in order.
pub fn skins(resources: &mut Resources, data: &mut Sink<'_>) -> Result<Vec<Skin>> {
    let (file, mut skins) = (resources.file, Vec::new());
    for (index, skin) in file.skins.iter().enumerate() {
        let mut read = || {
            let joints = skin.joints.iter().map(|joint| item(&file.nodes, *joint, "nodes").map(|_| joint.value()));
            let joints = joints.collect::<Result<Vec<_>>>()?;
            let binds =
                skin.inverse_bind_matrices.map(|index| accessor::floats::<16>(resources, index, 16)).transpose()?;
            let binds = binds.unwrap_or_else(|| vec![Mat4::IDENTITY.to_cols_array(); joints.len()]);
            if binds.len() < joints.len() {
                return Err(Error::invalid(format!("it has {} matrices for {} joints", binds.len(), joints.len())));
            }
            Ok(Skin { joints, inverse_binds: Span::append(data, &binds)? })
        };
        skins.push(read().within(format_args!("`skins[{index}]`"))?);
    }
    Ok(skins)
}
