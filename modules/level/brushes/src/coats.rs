//! Decals and paint, as triangles just over the faces that they lie on.

use std::collections::BTreeSet;

use mortise_sdk::glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};
use mortise_solids::records::Paint;
use mortise_solids::textures::Matter;
use mortise_solids::{Aabb, Facet, Mapping, Plane};

use crate::meshes::{Chart, Mesh};
use crate::model::{Item, Model};
use crate::snapshot::Form;

/// Metres over the face.
const LIFT: f64 = 0.002;
/// Paint's opacity is kept at the corners of squares with this side, in metres.
const GRAIN: f64 = 0.125;
const MOST_RADIUS: f64 = 16.0;

pub fn decal_bounds(matrix: &DAffine3) -> Aabb {
    let half = matrix.matrix3.abs() * DVec3::splat(0.5);
    Aabb { min: matrix.translation - half, max: matrix.translation + half }
}

/// In the world.
fn dabs(paint: &Paint, matrix: &DAffine3) -> impl Iterator<Item = (DVec3, f64, f64)> {
    paint
        .dabs
        .iter()
        .map(|(middle, radius, strength)| (matrix.transform_point3(*middle), radius.clamp(0.0, MOST_RADIUS), *strength))
}

pub fn paint_bounds(paint: &Paint, matrix: &DAffine3) -> Aabb {
    Aabb::around(dabs(paint, matrix).flat_map(|(middle, radius, _)| [middle - radius, middle + radius]))
}

/// The part of a polygon in which `row · point` is from `least` to `most`.
fn between(polygon: &[DVec3], row: DVec3, least: f64, most: f64) -> Vec<DVec3> {
    let (normal, length) = row.normalize_and_length();
    Plane { normal: -normal, offset: -least / length }.clip(&Plane { normal, offset: most / length }.clip(polygon))
}

impl<'a> Mesh<'a> {
    fn add_coat(&mut self, owner: &'a str, polygon: &[DVec3], normal: DVec3, look: impl Fn(DVec3) -> (DVec2, f64)) {
        let (looks, first) = (Vec::from_iter(polygon.iter().map(|corner| look(*corner))), self.vertices.len());
        if polygon.len() >= 3 && looks.iter().any(|(_, opacity)| *opacity > 0.0) {
            let corners = polygon.iter().zip(&looks).map(|(corner, (uv, _))| (corner + normal * LIFT, normal, *uv));
            self.charts.push(Chart { first, columns: None });
            self.add(owner, corners, (2..polygon.len() as u32).map(|corner| [0, corner - 1, corner]));
            self.vertices[first..]
                .iter_mut()
                .zip(looks)
                .for_each(|(vertex, (_, opacity))| vertex.color[3] = opacity as f32);
        }
    }
}

impl Model {
    /// The drawn facets of an item's body near it, each with its brush and its mapping.
    fn under<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = (&'a str, &'a Facet, Mapping)> {
        let near = self
            .unions
            .get(&(item.chunk.0.clone(), Matter::Solid))
            .into_iter()
            .flat_map(|union| union.near(&item.bounds));
        BTreeSet::from_iter(near.map(|(id, _)| id.as_str())).into_iter().flat_map(move |id| {
            self.surface(id).into_iter().flat_map(|(_, facets)| facets).filter_map(move |facet| {
                let Item { form: Form::Brush(brush), matrix, .. } = &self.items[id] else { return None };
                let face = Some(&brush.faces[facet.face]).filter(|face| Matter::of(&face.texture) == Matter::Solid)?;
                Some((id, facet, face.mapping().carried(matrix)))
            })
        })
    }

    pub fn project<'a>(&'a self, id: &'a str, item: &'a Item, mesh: &mut Mesh<'a>) {
        let (inverse, outwards) = (item.matrix.inverse(), item.matrix.z_axis.normalize_or_zero());
        for (_, facet, _) in
            self.under(item).filter(|(_, facet, _)| inverse.is_finite() && facet.normal.dot(outwards) > 0.2)
        {
            let cut = |polygon: Vec<DVec3>, axis: usize| {
                between(
                    &polygon,
                    inverse.matrix3.row(axis),
                    -0.5 - inverse.translation[axis],
                    0.5 - inverse.translation[axis],
                )
            };
            let look = |corner| (inverse.transform_point3(corner).xy() * DVec2::new(1.0, -1.0) + 0.5, 1.0);
            mesh.add_coat(id, &(0..3).fold(facet.corners.clone(), cut), facet.normal, look);
        }
    }

    /// A click on paint picks the brush under it.
    pub fn spread<'a>(&'a self, paint: &Paint, item: &'a Item, texels: DVec2, mesh: &mut Mesh<'a>) {
        for (brush, facet, mapping) in self.under(item) {
            let (reach, (u, v)) = (Aabb::around(facet.corners.iter().copied()), facet.normal.any_orthonormal_pair());
            let reaches = |(middle, radius, _): &(DVec3, f64, f64)| {
                reach.grown(*radius).holds(*middle) && (middle - facet.corners[0]).dot(facet.normal).abs() < *radius
            };
            let dabs = Vec::from_iter(dabs(paint, &item.matrix).filter(reaches));
            let span = |way: DVec3, middle: DVec3, radius: f64| {
                ((middle.dot(way) - radius) / GRAIN).floor() as i32..((middle.dot(way) + radius) / GRAIN).ceil() as i32
            };
            let squares = dabs.iter().flat_map(|&(middle, radius, _)| {
                span(u, middle, radius).flat_map(move |across| span(v, middle, radius).map(move |up| (across, up)))
            });
            let look = |corner: DVec3| {
                let add = |opacity: f64, (middle, radius, strength): &(DVec3, f64, f64)| {
                    (opacity + strength * (2.0 - 2.0 * middle.distance(corner) / radius).clamp(0.0, 1.0))
                        .clamp(0.0, 1.0)
                };
                (mapping.at(corner, texels), dabs.iter().fold(0.0, add))
            };
            for (across, up) in BTreeSet::from_iter(squares) {
                let cut = |polygon: &[DVec3], way: DVec3, at: i32| {
                    between(polygon, way, f64::from(at) * GRAIN, (f64::from(at) + 1.0) * GRAIN)
                };
                mesh.add_coat(brush, &cut(&cut(&facet.corners, u, across), v, up), facet.normal, look);
            }
        }
    }
}
