//! A chunk's surface as triangles.

use std::collections::BTreeMap;

use mortise_sdk::assets::Vertex;
use mortise_sdk::glam::{DAffine3, DVec2, DVec3};
use mortise_solids::records::Patch;
use mortise_solids::textures::{Matter, Textures};

use crate::model::{ChunkKey, Model};
use crate::snapshot::Form;

/// Cells along a side of a patch's block of 3 x 3.
const PATCH_STEPS: usize = 6;

/// In the world.
#[derive(Default)]
pub struct Mesh<'a> {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
    /// The id of each triangle's brush.
    pub owners: Vec<&'a str>,
    pub charts: Vec<Chart>,
}

/// The vertices of one face or patch.
#[derive(Clone, Copy)]
pub struct Chart {
    pub first: usize,
    /// Of a patch's grid.
    pub columns: Option<usize>,
}

/// What the triangles of one mesh share.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Look {
    /// In lower case.
    pub texture: String,
    /// Of its brush.
    pub matter: Matter,
    /// Whether the face is drawn at all.
    pub is_drawn: bool,
    /// A coat's place in the outliner, since the later lies on top. It is 0 for all else.
    pub rank: usize,
}

impl Look {
    /// Whether a game draws it.
    pub fn is_seen(&self) -> bool {
        self.is_drawn && self.matter <= Matter::Liquid
    }

    /// Whether it stops things.
    pub fn is_solid(&self) -> bool {
        !matches!(self.matter, Matter::Coat | Matter::Liquid | Matter::Marker)
    }
}

impl<'a> Mesh<'a> {
    pub fn add(
        &mut self,
        owner: &'a str,
        vertices: impl Iterator<Item = (DVec3, DVec3, DVec2)>,
        triangles: impl Iterator<Item = [u32; 3]>,
    ) {
        let first = self.vertices.len() as u32;
        let vertex = |(place, normal, uv): (DVec3, DVec3, DVec2)| Vertex {
            position: place.as_vec3().into(),
            normal: normal.as_vec3().into(),
            uv: uv.as_vec2().into(),
            color: [1.0; 4],
        };
        self.vertices.extend(vertices.map(vertex));
        self.triangles.extend(triangles.map(|corners| corners.map(|corner| first + corner)));
        self.owners.resize(self.triangles.len(), owner);
    }

    fn add_patch(&mut self, owner: &'a str, patch: &Patch, matrix: &DAffine3) {
        let rows = patch.sample(PATCH_STEPS);
        let (height, width) = (rows.len(), rows.first().map_or(0, Vec::len));
        let at =
            |row: usize, column: usize| matrix.transform_point3(rows[row.min(height - 1)][column.min(width - 1)].0);
        let vertex = |index: usize| {
            let (row, column) = (index / width, index % width);
            let across = (at(row + 1, column) - at(row.saturating_sub(1), column))
                .cross(at(row, column + 1) - at(row, column.saturating_sub(1)));
            (at(row, column), (-across).normalize_or(DVec3::Y), rows[row][column].1)
        };
        let cells = (0..height.saturating_sub(1) * width)
            .filter(|index| index % width + 1 < width)
            .map(|index| (index as u32, width as u32));
        let triangles = cells.flat_map(|(at, width)| [[at, at + 1, at + width], [at + 1, at + width + 1, at + width]]);
        self.charts.push(Chart { first: self.vertices.len(), columns: Some(width) });
        self.add(owner, (0..height * width).map(vertex), triangles);
    }
}

impl Model {
    /// One for each look. Their textures are loaded by the names as written, for files whose letter case counts.
    pub fn meshes(&self, chunk: &ChunkKey, textures: &mut Textures) -> BTreeMap<Look, Mesh<'_>> {
        let mut meshes = BTreeMap::<Look, Mesh<'_>>::new();
        for (id, item) in self.chunks.get(chunk).into_iter().flatten().map(|id| (id, &self.items[id])) {
            let look = |texture: &str| Look {
                texture: texture.to_lowercase(),
                matter: item.matter,
                is_drawn: Matter::of(texture) <= item.matter.clamp(Matter::Liquid, Matter::Marker)
                    || item.matter == Matter::Marker,
                rank: self.ranks.get(id).copied().filter(|_| item.matter == Matter::Coat).unwrap_or(0),
            };
            match (&item.form, self.surface(id)) {
                (Form::Brush(brush), Some((_, facets))) => {
                    for facets in facets.chunk_by(|one, next| one.face == next.face) {
                        let face = &brush.faces[facets[0].face];
                        let (mapping, texels) =
                            (face.mapping().carried(&item.matrix), textures.get(&face.texture).texels);
                        let (mesh, whole_repeats) = (
                            meshes.entry(look(&face.texture)).or_default(),
                            mapping.at(facets[0].corners[0], texels).floor(),
                        );
                        mesh.charts.push(Chart { first: mesh.vertices.len(), columns: None });
                        for facet in facets {
                            let (corners, triangles) = facet.triangles();
                            mesh.add(
                                id,
                                corners
                                    .map(|corner| (corner, facet.normal, mapping.at(corner, texels) - whole_repeats)),
                                triangles,
                            );
                        }
                    }
                }
                (Form::Patch(patch), _) => {
                    textures.get(&patch.texture);
                    meshes.entry(look(&patch.texture)).or_default().add_patch(id, patch, &item.matrix)
                }
                (Form::Decal(decal), _) => {
                    textures.get(&decal.texture);
                    self.project(id, item, meshes.entry(look(&decal.texture)).or_default());
                }
                (Form::Paint(paint), _) => self.spread(
                    paint,
                    item,
                    textures.get(&paint.texture).texels,
                    meshes.entry(look(&paint.texture)).or_default(),
                ),
                (Form::Brush(_), None) => {}
            }
        }
        meshes.retain(|_, mesh| !mesh.triangles.is_empty());
        meshes
    }
}
