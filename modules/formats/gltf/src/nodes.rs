//! Flattening the node hierarchy into placed meshes.

use std::ops::Range;

use gltf::json::{Index, Node, Skin};
use mortise_sdk::assets::{self, Part};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Mat4, Quat, Vec3, Vec4};
use mortise_sdk::{Context, Error, Result};

use crate::accessor;
use crate::file::{File, item};
use crate::resources::Resources;

/// The parts of the file's default scene, or of its first, or else of all its nodes. A file with no
/// nodes shows each mesh once. `primitives` is [`crate::meshes::Geometry::primitives`].
pub fn place(resources: &mut Resources, primitives: &[Range<usize>]) -> Result<Vec<Part>> {
    let file = resources.file;
    let parts_at = |meshes: Range<usize>, matrix: Mat4| {
        meshes.map(move |mesh| Part { matrix: matrix.to_cols_array(), ..Part::of(mesh) })
    };
    if file.nodes.is_empty() {
        return Ok(primitives.iter().flat_map(|meshes| parts_at(meshes.clone(), Mat4::IDENTITY)).collect());
    }
    let scene = file.scene.map(|index| item(&file.scenes, index, "scenes")).transpose()?.or(file.scenes.first());
    let mut shown = vec![scene.is_none(); file.nodes.len()];
    for root in scene.iter().flat_map(|scene| &scene.nodes) {
        item(&file.nodes, *root, "nodes")?;
        shown[root.value()] = true;
    }
    let matrices = world_matrices(file, &mut shown)?;

    let mut parts = Vec::new();
    for (index, node) in file.nodes.iter().enumerate().filter(|(index, _)| shown[*index]) {
        let Some(mesh) = node.mesh else { continue };
        let mut add = || {
            item(&file.meshes, mesh, "meshes")?;
            let posed = node.skin.map(|skin| rest_pose(resources, skin, &matrices)).transpose()?;
            let matrix = posed.unwrap_or(matrices[index]);
            if !matrix.is_finite() {
                return Err(Error::invalid("its transform is not finite"));
            }
            let meshes = primitives[mesh.value()].clone();
            resources.spend::<Part>(meshes.len())?;
            let (node, skin) = (Some(index), node.skin.map(|skin| skin.value()));
            parts.extend(parts_at(meshes, matrix).map(|part| Part { node, skin, ..part }));
            Ok(())
        };
        add().within(format_args!("`nodes[{index}]`"))?;
    }
    Ok(parts)
}

/// Each node's place in the model. The children of nodes that are `shown` become shown too.
fn world_matrices(file: &File, shown: &mut [bool]) -> Result<Vec<Mat4>> {
    let children = |index: usize| file.nodes[index].children.iter().flatten();
    let mut has_parent = vec![false; file.nodes.len()];
    for child in (0..file.nodes.len()).flat_map(children) {
        item(&file.nodes, *child, "nodes")?;
        if std::mem::replace(&mut has_parent[child.value()], true) {
            return Err(Error::invalid(format!("`nodes[{child}]` has more than one parent")));
        }
    }
    let mut matrices = vec![None; file.nodes.len()];
    let mut waiting: Vec<_> =
        (0..file.nodes.len()).filter(|index| !has_parent[*index]).map(|root| (root, Mat4::IDENTITY)).collect();
    while let Some((index, parent)) = waiting.pop() {
        let matrix = *matrices[index].insert(parent * local_matrix(&file.nodes[index]));
        for child in children(index).map(Index::value) {
            shown[child] |= shown[index];
            waiting.push((child, matrix));
        }
    }
    let cyclic = |index| Error::invalid(format!("the parents of `nodes[{index}]` form a cycle"));
    matrices.into_iter().enumerate().map(|(index, matrix)| matrix.ok_or_else(|| cyclic(index))).collect()
}

/// The nodes as clips move them. [`place`] has checked that they form a tree.
pub fn tree(file: &File) -> Result<Vec<assets::Node>> {
    let mut nodes = Vec::new();
    for (index, node) in file.nodes.iter().enumerate() {
        let (scale, rotation, position) = match node.matrix.as_ref().map(Mat4::from_cols_array) {
            Some(matrix) if matrix.determinant() == 0.0 => (Vec3::ZERO, Quat::IDENTITY, matrix.w_axis.truncate()),
            Some(matrix) => matrix.to_scale_rotation_translation(),
            None => scale_rotation_position(node),
        };
        let rest = Transform { position, rotation: rotation.to_array(), scale };
        if !rest.matrix().is_finite() {
            return Err(Error::invalid(format!("the transform of `nodes[{index}]` is not finite")));
        }
        nodes.push(assets::Node { parent: None, rest });
    }
    for (parent, node) in file.nodes.iter().enumerate() {
        node.children.iter().flatten().for_each(|child| nodes[child.value()].parent = Some(parent));
    }
    Ok(nodes)
}

fn local_matrix(node: &Node) -> Mat4 {
    if let Some(matrix) = &node.matrix {
        return Mat4::from_cols_array(matrix);
    }
    let (scale, rotation, position) = scale_rotation_position(node);
    Mat4::from_scale_rotation_translation(scale, rotation, position)
}

fn scale_rotation_position(node: &Node) -> (Vec3, Quat, Vec3) {
    let rotation = node.rotation.and_then(|rotation| Vec4::from(rotation.0).try_normalize());
    (
        node.scale.map_or(Vec3::ONE, Vec3::from),
        rotation.map_or(Quat::IDENTITY, Quat::from_vec4),
        node.translation.map_or(Vec3::ZERO, Vec3::from),
    )
}

/// A skinned mesh follows its joints rather than its node. At rest they all agree, so the first serves.
fn rest_pose(resources: &mut Resources, skin: Index<Skin>, matrices: &[Mat4]) -> Result<Mat4> {
    let skin = item(&resources.file.skins, skin, "skins")?;
    let Some(joint) = skin.joints.first() else { return Ok(Mat4::IDENTITY) };
    item(&resources.file.nodes, *joint, "nodes")?;
    let binds = skin.inverse_bind_matrices.map(|index| accessor::floats::<16>(resources, index, 16)).transpose()?;
    Ok(matrices[joint.value()] * binds.unwrap_or_default().first().map_or(Mat4::IDENTITY, Mat4::from_cols_array))
}
