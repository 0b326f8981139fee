//! Skins and morph targets. A kernel bends a copy of the vertices, which every pass then draws like any mesh.

use std::cell::RefCell;
use std::rc::Rc;

use bytemuck::cast_slice;
use mortise_sdk::api::math::Bounds;
use mortise_sdk::assets::{Displacement, Influence};
use mortise_sdk::glam::{Affine3A, Mat4, Vec3};
use mortise_sdk::{Error, Result};
use wgpu::BufferUsages;

use super::mesh::{Mesh, transformed};
use crate::check;
use crate::gpu::Gpu;
use crate::kernels::Kernels;
use crate::recorder::{Recorder, in_a_row};

const MOST_JOINTS: u32 = 1 << 16;

/// The top three rows of a matrix.
pub type Joint = [[f32; 4]; 3];

pub struct Rig {
    influences: wgpu::Buffer,
    targets: wgpu::Buffer,
    /// For each joint up to the last in use, the box around the vertices that it moves.
    joints: Vec<Option<Bounds>>,
    /// For each target, the most that it moves a vertex along each axis.
    reaches: Vec<Vec3>,
}

pub struct Pose {
    rig: Rc<Rig>,
    rest: wgpu::Buffer,
    /// `Pose` of pose.wgsl, until the device has it.
    pending: RefCell<Option<Vec<u8>>>,
}

impl Mesh {
    pub fn set_rig(&self, gpu: &Gpu, influences: &[Influence], targets: &[Displacement]) -> Result<()> {
        let positions = &self.shape.positions;
        if ![0, positions.len()].contains(&influences.len()) || !targets.len().is_multiple_of(positions.len()) {
            let (influences, targets, vertices) = (influences.len(), targets.len(), positions.len());
            return Err(Error::invalid(format!(
                "{influences} influences and {targets} displacements do not fit {vertices} vertices"
            )));
        }
        gpu.check_count("displacements", targets.len(), size_of::<Displacement>())?;
        check::finite("a morph target", cast_slice(targets))?;
        let mut joints = Vec::<Option<Bounds>>::new();
        for (vertex, (influence, &position)) in influences.iter().zip(positions).enumerate() {
            check::finite("a joint's weight", &influence.weights)?;
            for (joint, _) in influence.joints.into_iter().zip(influence.weights).filter(|(_, weight)| *weight != 0.0) {
                if joint >= MOST_JOINTS {
                    return Err(Error::limit(format!(
                        "vertex {vertex} follows joint {joint}, and there may be {MOST_JOINTS}"
                    )));
                }
                joints.resize(joints.len().max(joint as usize + 1), None);
                let (bounds, point) = (&mut joints[joint as usize], Bounds { min: position, max: position });
                *bounds = Some(bounds.map_or(point, |bounds| bounds.union(point)));
            }
        }
        let reach = |target: &[Displacement]| target.iter().fold(Vec3::ZERO, |most, it| most.max(it.position.abs()));
        // A binding may not be empty.
        let buffer = |bytes: &[u8]| {
            gpu.filled_buffer("rig", if bytes.is_empty() { &[0; 32] } else { bytes }, BufferUsages::STORAGE)
        };
        let reaches = targets.chunks(positions.len()).map(reach).collect();
        let rig =
            Rig { influences: buffer(cast_slice(influences)), targets: buffer(cast_slice(targets)), joints, reaches };
        gpu.check()?;
        self.shape.rig.replace(Some(rig.into()));
        Ok(())
    }

    pub fn posable(&self, gpu: &Gpu) -> Result<Self> {
        let rig = self.shape.rig.borrow().clone().filter(|_| self.pose.is_none());
        let rig = rig.ok_or_else(|| Error::invalid("the mesh has no rig").with_hint("call `set-mesh-rig` first"))?;
        let vertices = gpu.buffer("pose", self.vertices.size() as usize, BufferUsages::VERTEX | BufferUsages::STORAGE);
        let mut recorder = gpu.record();
        recorder.encoder.copy_buffer_to_buffer(&self.vertices, 0, &vertices, 0, vertices.size());
        recorder.submit()?;
        let pose = Some(Pose { rig, rest: self.vertices.clone(), pending: RefCell::default() });
        Ok(Self { shape: Rc::clone(&self.shape), vertices, bounds: self.bounds.clone(), pose })
    }

    pub fn set_pose(&self, joints: &[Joint], weights: &[f32]) -> Result<()> {
        let pose = self
            .pose
            .as_ref()
            .ok_or_else(|| Error::invalid("the mesh is no pose").with_hint("make one with `create-pose`"))?;
        let (rig, given) = (&pose.rig, (joints.len(), weights.len()));
        if (1..rig.joints.len()).contains(&given.0) || given.1 != rig.reaches.len() {
            return Err(Error::invalid(format!(
                "{} joints and {} weights were given for a mesh that uses {} and {}",
                given.0,
                given.1,
                rig.joints.len(),
                rig.reaches.len()
            )));
        }
        let joints = &joints[..given.0.min(rig.joints.len())];
        check::finite("the pose", &[cast_slice(joints), weights].concat())?;

        let margin: Vec3 = rig.reaches.iter().zip(weights).map(|(reach, weight)| reach * weight.abs()).sum();
        let morphed = |bounds: Bounds| Bounds { min: bounds.min - margin, max: bounds.max + margin };
        let matrix = |&[x, y, z]: &Joint| {
            Affine3A::from_mat4(Mat4::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose())
        };
        let bent = joints
            .iter()
            .zip(&rig.joints)
            .filter_map(|(joint, bounds)| Some(transformed(morphed((*bounds)?), matrix(joint))));
        self.bounds.set(bent.reduce(Bounds::union).unwrap_or(morphed(self.shape.bounds)));

        let counts = [self.shape.positions.len() as u32, joints.len() as u32, weights.len() as u32, 0];
        pose.pending
            .replace(Some([cast_slice(&counts), cast_slice(joints), cast_slice(weights), &[0_u8; 16][..]].concat()));
        Ok(())
    }

    pub fn is_pose_pending(&self) -> bool {
        self.pose.as_ref().is_some_and(|pose| pose.pending.borrow().is_some())
    }

    pub fn bend(&self, recorder: &mut Recorder<'_>, kernels: &Kernels) {
        let Some((pose, values)) = self.pose.as_ref().and_then(|pose| Some((pose, pose.pending.take()?))) else {
            return;
        };
        let values = recorder.gpu.filled_buffer("joints", &values, BufferUsages::STORAGE);
        let bound = [&values, &pose.rest, &pose.rig.influences, &pose.rig.targets, &self.vertices]
            .map(wgpu::Buffer::as_entire_binding);
        recorder.dispatch("posing", &kernels.posing, &bound, in_a_row(self.shape.positions.len()));
    }
}
