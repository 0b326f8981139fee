//! Turning primitives into indexed triangles with normals.

use std::collections::HashMap;
use std::ops::Range;

use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index};
use mortise_sdk::assets::{Mesh, Span, Vertex};
use mortise_sdk::glam::{Affine2, Vec2, Vec3};
use mortise_sdk::{Context, Error, Result, Sink};

use crate::accessor;
use crate::file::{item, known};
use crate::resources::Resources;
use crate::rig::Rig;

#[derive(Default)]
pub struct Geometry {
    /// One for each primitive that has triangles.
    pub meshes: Vec<Mesh>,
    /// For each of the file's meshes, its part of `meshes`.
    pub primitives: Vec<Range<usize>>,
    /// As the file has them, summed over primitives.
    pub vertex_count: u64,
    pub triangle_count: u64,
    /// Some exporters give every primitive the same vertices, which are then stored once.
    shared: HashMap<Attributes, Span>,
}

/// All that decides a primitive's vertices.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Attributes {
    positions: Index<Accessor>,
    normals: Option<Index<Accessor>>,
    uvs: Option<Index<Accessor>>,
    colors: Option<Index<Accessor>>,
    /// The bits of the base colour texture's transform.
    uv_transform: [u32; 6],
}

pub fn read(resources: &mut Resources, data: &mut Sink<'_>) -> Result<Geometry> {
    let mut geometry = Geometry::default();
    for (mesh_index, mesh) in resources.file.meshes.iter().enumerate() {
        let start = geometry.meshes.len();
        for (index, primitive) in mesh.primitives.iter().enumerate() {
            geometry
                .add(resources, primitive, mesh.weights.as_deref().unwrap_or_default(), data)
                .within(format_args!("`meshes[{mesh_index}].primitives[{index}]`"))?;
        }
        geometry.primitives.push(start..geometry.meshes.len());
    }
    Ok(geometry)
}

impl Geometry {
    fn add(
        &mut self,
        resources: &mut Resources,
        primitive: &Primitive,
        weights: &[f32],
        data: &mut Sink<'_>,
    ) -> Result<()> {
        let Some(attributes) = Attributes::of(resources, primitive)? else { return Ok(()) };
        let vertex_count = item(&resources.file.accessors, attributes.positions, "accessors")?.count.0;
        let mut triangles = triangles(resources, primitive, vertex_count)?;
        self.vertex_count += vertex_count;
        self.triangle_count += triangles.len() as u64;
        if triangles.is_empty() {
            return Ok(());
        }
        let mut mesh = Mesh { material: primitive.material.map(|index| index.value()), ..Mesh::default() };
        let is_shareable = attributes.normals.is_some() && !Rig::is_in(primitive);
        if let Some(span) = self.shared.get(&attributes).filter(|_| is_shareable) {
            mesh.vertices = *span;
        } else {
            let mut vertices = attributes.vertices(resources)?;
            let mut rig = Rig::read(resources, primitive, vertices.len())?;
            rig.settle(&mut vertices, weights);
            if attributes.normals.is_none() {
                resources.spend::<[Vertex; 3]>(triangles.len().saturating_mul(1 + rig.targets.len()))?;
                rig = rig.by_corner(&triangles);
                vertices = facet(&vertices, &mut triangles).into_flattened();
            }
            mesh.vertices = Span::append(data, &vertices)?;
            self.shared.extend(is_shareable.then_some((attributes, mesh.vertices)));
            if !resources.file.animations.is_empty() {
                (mesh.influences, mesh.targets) =
                    (Span::append(data, &rig.influences)?, Span::append(data, &rig.targets.concat())?);
                mesh.weights =
                    (0..rig.targets.len()).map(|target| weights.get(target).copied().unwrap_or(0.0)).collect();
            }
        }
        self.meshes.push(Mesh { indices: Span::append(data, &triangles)?, ..mesh });
        Ok(())
    }
}

impl Attributes {
    /// None for a primitive without positions, which glTF says to pass over.
    fn of(resources: &Resources, primitive: &Primitive) -> Result<Option<Self>> {
        let material =
            primitive.material.map(|index| item(&resources.file.materials, index, "materials")).transpose()?;
        // A vertex has one pair of coordinates, so the colour's serve for every map.
        let texture = material.and_then(|material| {
            let surface = &material.pbr_metallic_roughness;
            surface
                .base_color_texture
                .as_ref()
                .or(material.emissive_texture.as_ref())
                .or(surface.metallic_roughness_texture.as_ref())
        });
        let transform = texture.and_then(|texture| texture.extensions.as_ref()?.texture_transform.as_ref());
        let uv_set = transform.and_then(|transform| transform.tex_coord).or(texture.map(|texture| texture.tex_coord));
        // V points down, so glTF's anticlockwise turn is a negative angle here.
        let uv_transform = transform.map_or(Affine2::IDENTITY, |transform| {
            Affine2::from_scale_angle_translation(
                transform.scale.0.into(),
                -transform.rotation.0,
                transform.offset.0.into(),
            )
        });
        let attribute = |semantic| primitive.attributes.get(&Valid(semantic)).copied();
        Ok(attribute(Semantic::Positions).map(|positions| Self {
            positions,
            normals: attribute(Semantic::Normals),
            uvs: attribute(Semantic::TexCoords(uv_set.unwrap_or(0))),
            colors: attribute(Semantic::Colors(0)),
            uv_transform: uv_transform.to_cols_array().map(f32::to_bits),
        }))
    }

    fn vertices(&self, resources: &mut Resources) -> Result<Vec<Vertex>> {
        let positions = accessor::floats::<3>(resources, self.positions, 3)?;
        resources.spend::<Vertex>(positions.len())?;
        let plain = |position| Vertex { position, normal: Vec3::Y.into(), uv: [0.0; 2], color: [1.0; 4] };
        let mut vertices: Vec<_> = positions.into_iter().map(plain).collect();
        let uv_transform = Affine2::from_cols_array(&self.uv_transform.map(f32::from_bits));
        fill(resources, self.normals, 3, &mut vertices, |vertex, normal| {
            vertex.normal = Vec3::from_array(normal).normalize_or(Vec3::Y).into();
        })?;
        fill(resources, self.uvs, 2, &mut vertices, |vertex, uv| {
            vertex.uv = uv_transform.transform_point2(Vec2::from_array(uv)).into();
        })?;
        fill(resources, self.colors, 3, &mut vertices, |vertex, color| vertex.color = color)?;
        Ok(vertices)
    }
}

/// Gives each vertex its element of an attribute, if the primitive has that attribute.
pub fn fill<T, const N: usize>(
    resources: &mut Resources,
    attribute: Option<Index<Accessor>>,
    fewest: usize,
    vertices: &mut [T],
    set: impl Fn(&mut T, [f32; N]),
) -> Result<()> {
    let Some(index) = attribute else { return Ok(()) };
    let elements = accessor::floats(resources, index, fewest)?;
    if elements.len() != vertices.len() {
        let message = format!("`accessors[{index}]` has {} elements for {} vertices", elements.len(), vertices.len());
        return Err(Error::invalid(message));
    }
    vertices.iter_mut().zip(elements).for_each(|(vertex, element)| set(vertex, element));
    Ok(())
}

/// The primitive's triangles; none for points and lines.
fn triangles(resources: &mut Resources, primitive: &Primitive, vertex_count: u64) -> Result<Vec<[u32; 3]>> {
    let vertex_count = u32::try_from(vertex_count)
        .map_err(|_| Error::invalid(format!("its {vertex_count} vertices are more than indices can name")))?;
    let corners = match primitive.indices {
        Some(indices) => accessor::indices(resources, indices)?,
        None => resources.spend::<u32>(vertex_count as usize).map(|()| (0..vertex_count).collect())?,
    };
    if let Some(index) = corners.iter().find(|index| **index >= vertex_count) {
        return Err(Error::invalid(format!("the index {index} is past its {vertex_count} vertices")));
    }
    Ok(match known(&primitive.mode, "mode")? {
        Mode::Triangles => corners.as_chunks().0.to_vec(),
        mode @ (Mode::TriangleStrip | Mode::TriangleFan) => {
            resources.spend::<[u32; 3]>(corners.len())?;
            let triangle = |(number, &[a, b, c]): (usize, &[u32; 3])| match mode {
                Mode::TriangleFan => [b, c, corners[0]],
                _ if number % 2 == 0 => [a, b, c],
                _ => [a, c, b],
            };
            corners.array_windows().enumerate().map(triangle).collect()
        }
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => Vec::new(),
    })
}

/// Gives each triangle vertices of its own with the face's normal, as glTF asks when there are no
/// normals, and renumbers `triangles` to match.
fn facet(vertices: &[Vertex], triangles: &mut [[u32; 3]]) -> Vec<[Vertex; 3]> {
    let face = |(triangle, first): (&mut [u32; 3], u32)| {
        let corners = std::mem::replace(triangle, [first, first + 1, first + 2]).map(|index| vertices[index as usize]);
        let [a, b, c] = corners.map(|corner| Vec3::from(corner.position));
        let normal = (b - a).cross(c - a).normalize_or(Vec3::Y).into();
        corners.map(|corner| Vertex { normal, ..corner })
    };
    triangles.iter_mut().zip((0..).step_by(3)).map(face).collect()
}
