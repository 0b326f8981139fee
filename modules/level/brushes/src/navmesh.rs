//! Where a walker can stand, and ways from place to place.

use mortise_sdk::glam::{DVec2, DVec3, UVec3, Vec3, Vec3Swizzles};
use mortise_sdk::{Error, Result};
use pathfinding::prelude::astar;
use rerecast::{AreaType, BuildContoursFlags, HeightfieldBuilder, PolygonNavmesh, TriMesh};
use serde::{Deserialize, Serialize};

use crate::meshes::Mesh;

/// A level with more cells than this along a side gets larger cells.
const MOST_CELLS: f32 = 2048.0;
const CORNERS: usize = 6;
/// Metres from the navmesh at which a point still counts as on it.
const REACH: f32 = 2.5;

/// The `navigation` record, in metres and degrees.
#[derive(Serialize, Deserialize)]
pub struct Walker {
    radius: f32,
    height: f32,
    step: f32,
    slope: f32,
}

impl Default for Walker {
    fn default() -> Self {
        Self { radius: 0.4, height: 1.8, step: 0.5, slope: 46.0 }
    }
}

/// Convex polygons, counter-clockwise from above. Each corner has the polygon beyond the edge that starts there.
#[derive(Default, Serialize, Deserialize)]
pub struct Navmesh(pub Vec<Vec<(Vec3, Option<usize>)>>);

/// Above 0 if `next` is to the left of the line from `from` through `to`, seen from above.
fn turn(from: Vec3, to: Vec3, next: Vec3) -> f32 {
    (next - from).xz().perp_dot((to - from).xz())
}

impl Navmesh {
    /// It fails if `progress`, which is told the share that is done, does.
    pub fn new<'a>(
        meshes: impl Iterator<Item = &'a Mesh<'a>>,
        walker: &Walker,
        progress: impl Fn(f32) -> Result<()>,
    ) -> Result<Self> {
        let mut ground = TriMesh::default();
        for Mesh { vertices, triangles, .. } in meshes {
            let is_sound = |corners: &[u32; 3]| {
                let [a, b, c] = corners.map(|corner| Vec3::from(vertices[corner as usize].position));
                (b - a).cross(c - a).length() > 1e-4 * a.distance(b).max(a.distance(c))
            };
            let triangles = Vec::from_iter(triangles.iter().copied().filter(is_sound));
            let (vertices, indices) = (
                vertices.iter().map(|it| it.position.into()).collect(),
                triangles.iter().copied().map(UVec3::from).collect(),
            );
            ground.extend(TriMesh { vertices, indices, area_types: vec![AreaType::NOT_WALKABLE; triangles.len()] });
        }
        let Some(mut aabb) = ground.compute_aabb() else { return Ok(Self::default()) };
        aabb.max.y += walker.height;
        ground.mark_walkable_triangles(walker.slope.to_radians());
        let cell_size = (walker.radius / 2.0).max((aabb.max - aabb.min).max_element() / MOST_CELLS);
        let cell_height = cell_size / 4.0;
        // rerecast overruns a buffer if corners lie exactly on the lines between cells, as those of brushes tend to.
        aabb.min -= Vec3::new(0.3271, 0.0, 0.4159) * cell_size;
        aabb.max += Vec3::new(1.0, 0.0, 1.0) * cell_size;
        let (height, climb) = ((walker.height / cell_height).ceil() as u16, (walker.step / cell_height) as u16);
        let mut field = HeightfieldBuilder { aabb, cell_size, cell_height }.build().map_err(Error::failed)?;
        progress(0.0)?;
        field.populate_from_trimesh(ground, height, climb).map_err(Error::failed)?;
        progress(0.4)?;
        let mut field = field.into_compact(height, climb).map_err(Error::failed)?;
        field.erode_walkable_area((walker.radius / cell_size).ceil() as u16);
        progress(0.6)?;
        field.build_distance_field();
        field.build_regions(0, 16, 400).map_err(Error::failed)?;
        progress(0.9)?;
        let mesh = field
            .build_contours(1.0, 40, BuildContoursFlags::default())
            .into_polygon_mesh(CORNERS as u16)
            .map_err(Error::failed)?;
        let place = |index: u16| {
            mesh.aabb.min + mesh.vertices[usize::from(index)].as_vec3() * Vec3::new(cell_size, cell_height, cell_size)
        };
        let polygon = |(corners, beyond): (&[u16], &[u16])| {
            let edges = corners.iter().zip(beyond).take_while(|(corner, _)| **corner != PolygonNavmesh::NO_INDEX);
            Vec::from_iter(edges.map(|(corner, beyond)| {
                (place(*corner), (*beyond != PolygonNavmesh::NO_CONNECTION).then_some(usize::from(*beyond)))
            }))
        };
        Ok(Self(
            mesh.polygons
                .chunks(CORNERS)
                .zip(mesh.polygon_neighbors.chunks(CORNERS))
                .map(polygon)
                .take_while(|it| it.len() >= 3)
                .collect(),
        ))
    }

    pub fn mesh(&self) -> Mesh<'static> {
        let mut mesh = Mesh::default();
        for polygon in &self.0 {
            let corners = polygon.iter().map(|(corner, _)| (corner.as_dvec3(), DVec3::Y, DVec2::ZERO));
            mesh.add("", corners, (2..polygon.len() as u32).map(|corner| [0, corner - 1, corner]));
        }
        mesh
    }

    /// Each with the polygon beyond it.
    pub fn edges(&self, polygon: usize) -> impl Iterator<Item = (Vec3, Vec3, Option<usize>)> {
        self.0[polygon]
            .iter()
            .zip(self.0[polygon].iter().cycle().skip(1))
            .map(|((from, beyond), (to, _))| (*from, *to, *beyond))
    }

    fn nearest(&self, point: Vec3) -> Option<(usize, Vec3)> {
        let on_edge = |(from, to, _): (Vec3, Vec3, _)| {
            from.lerp(
                to,
                ((point - from).xz().dot((to - from).xz()) / (to - from).xz().length_squared().max(1e-9))
                    .clamp(0.0, 1.0),
            )
        };
        let on = |polygon: usize| {
            let rim = self
                .edges(polygon)
                .map(on_edge)
                .min_by(|one, other| one.xz().distance(point.xz()).total_cmp(&other.xz().distance(point.xz())))?;
            Some((
                polygon,
                if self.edges(polygon).all(|(from, to, _)| turn(from, to, point) >= 0.0) {
                    point.with_y(rim.y)
                } else {
                    rim
                },
            ))
        };
        (0..self.0.len())
            .filter_map(on)
            .filter(|(_, on)| on.distance(point) < REACH)
            .min_by(|one, other| one.1.distance(point).total_cmp(&other.1.distance(point)))
    }

    /// Its corners, with both ends. None if an end is off the navmesh, or there is no way.
    pub fn path(&self, from: Vec3, to: Vec3) -> Option<Vec<Vec3>> {
        let ((first, from), (last, to)) = self.nearest(from).zip(self.nearest(to))?;
        // The search goes from edge to edge, in millimetres. A node is a polygon, and the one that it was entered from.
        let gate = |(polygon, before): (usize, Option<usize>)| {
            self.edges(polygon)
                .find(|edge| before.is_some() && edge.2 == before)
                .map_or([from; 2], |(left, right, _)| [left, right])
        };
        let entry = |node| gate(node)[0].midpoint(gate(node)[1]);
        let cost = |one: Vec3, other: Vec3| (one.distance(other) * 1e3) as u64;
        let onward = |&node: &(usize, Option<usize>)| {
            self.edges(node.0)
                .filter_map(move |edge| edge.2.map(|next| (next, Some(node.0))))
                .map(move |next| (next, cost(entry(node), entry(next))))
        };
        let (nodes, _) = astar(&(first, None), onward, |node| cost(entry(*node), to), |node| node.0 == last)?;
        Some(tighten(&Vec::from_iter(nodes.into_iter().map(gate).chain([[to; 2]]))))
    }
}

/// The taut line through gates, each a left and a right post. The first and the last are points.
fn tighten(gates: &[[Vec3; 2]]) -> Vec<Vec3> {
    let (mut path, mut posts, mut next) = (vec![gates[0][0]], [0, 0], 1);
    while next < gates.len() {
        let apex = path[path.len() - 1];
        for (side, sign) in [(0, 1.0), (1, -1.0)] {
            let (own, other, new) = (gates[posts[side]][side], gates[posts[1 - side]][1 - side], gates[next][side]);
            if sign * turn(apex, own, new) > 0.0 {
                continue;
            } else if own == apex || other == apex || sign * turn(apex, other, new) > 0.0 {
                posts[side] = next;
            } else {
                path.push(other);
                (next, posts) = (posts[1 - side], [posts[1 - side]; 2]);
                break;
            }
        }
        next += 1;
    }
    path.push(gates[gates.len() - 1][0]);
    path.dedup();
    path
}
