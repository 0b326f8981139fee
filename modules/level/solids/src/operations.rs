//! Making brushes from others. All of it is in the first brush's own space, and keeps the faces that it does not touch.

use mortise_sdk::glam::{DAffine3, DVec3};
use mortise_sdk::{Error, Result};

use crate::plane::Aabb;
use crate::{Brush, Face, Member, Operation, Plane, Solid, Union, area_vector};

/// A hull tries every three of its points.
const MOST_CORNERS: usize = 160;
const NEAR: f64 = 1e-7;

/// For each face of the least convex solid around some points, three of them, clockwise.
pub fn hull(points: &[DVec3]) -> Result<Vec<[DVec3; 3]>> {
    if points.len() > MOST_CORNERS {
        return Err(
            Error::limit(format!("it would have more than {MOST_CORNERS} corners")).with_hint("split the brush first")
        );
    }
    let (bounds, mut faces) = (Aabb::around(points.iter().copied()), Vec::<(Plane, [DVec3; 3])>::new());
    for (first, &a) in points.iter().enumerate() {
        for (second, &b) in points.iter().enumerate().skip(first + 1) {
            for corners in points[second + 1..].iter().flat_map(|&c| [[a, b, c], [a, c, b]]) {
                let is_face = |plane: &Plane| points.iter().all(|point| plane.distance(*point) <= NEAR);
                let is_new =
                    |plane: &Plane| !faces.iter().any(|(other, _)| other.is_like(plane, &bounds, 100.0 * NEAR));
                faces.extend(Plane::through(corners).filter(is_face).filter(is_new).map(|plane| (plane, corners)));
            }
        }
    }
    Ok(faces.into_iter().map(|(_, corners)| corners).collect())
}

/// The face that looks most nearly along `normal`.
fn likest<'a>(brush: &'a Brush, solid: &Solid, normal: DVec3) -> &'a Face {
    let side =
        solid.sides.iter().max_by(|one, other| one.plane.normal.dot(normal).total_cmp(&other.plane.normal.dot(normal)));
    &brush.faces[side.map_or(0, |side| side.face)]
}

fn with_face(brush: &Brush, face: Face) -> Option<Brush> {
    brush.with_faces(brush.faces.iter().cloned().chain([face]).collect()).trimmed().ok()
}

fn reversed(face: &Face) -> Face {
    Face { points: [face.points[0], face.points[2], face.points[1]], ..face.clone() }
}

/// The parts behind and in front of the plane through three points, where there are any.
pub fn clip(brush: &Brush, points: [DVec3; 3]) -> Result<[Option<Brush>; 2]> {
    let plane = Plane::through(points)
        .ok_or_else(|| Error::invalid("the plane's points are in a line").with_hint("move one of them"))?;
    let solid = brush.solid()?;
    let [back, front] = [plane.normal, -plane.normal].map(|normal| likest(brush, &solid, normal).moved_to(points));
    Ok([with_face(brush, back), with_face(brush, reversed(&front))])
}

/// What is left of a brush outside a convex cutter, as convex pieces. None if they do not overlap.
pub fn carve(brush: &Brush, cutter: &[Face]) -> Option<Vec<Brush>> {
    brush.with_faces([&brush.faces, cutter].concat()).solid().ok()?;
    let (mut rest, mut pieces) = (brush.clone(), Vec::new());
    for face in cutter {
        pieces.extend(with_face(&rest, reversed(face)));
        rest = with_face(&rest, face.clone())?;
    }
    Some(pieces)
}

fn shifted(face: &Face, distance: f64) -> Face {
    let normal = Plane::through(face.points).map_or(DVec3::ZERO, |plane| plane.normal);
    Face { points: face.points.map(|point| point + normal * distance), ..face.clone() }
}

/// Walls of a thickness, with a brush's outside.
pub fn hollow(brush: &Brush, thickness: f64) -> Result<Vec<Brush>> {
    let inner = brush.with_faces(brush.trimmed()?.faces.iter().map(|face| shifted(face, -thickness)).collect());
    let walls = inner.trimmed().ok().and_then(|inner| carve(brush, &inner.faces));
    walls.ok_or_else(|| {
        Error::invalid("walls so thick would leave no room inside")
            .with_hint("lower the thickness, or make the brush larger")
    })
}

fn face_of(brush: &Brush, face: usize) -> Result<&Face> {
    let missing = || {
        Error::not_found(format!("the brush has no face {face}"))
            .with_hint(format!("its {} are counted from 0", brush.faces.len()))
    };
    brush.faces.get(face).ok_or_else(missing)
}

/// With one face moved outwards. Its textures stay where they are.
pub fn resize(brush: &Brush, face: usize, distance: f64) -> Result<Brush> {
    let mut resized = brush.clone();
    resized.faces[face] = shifted(face_of(brush, face)?, distance);
    if resized.solid().is_ok_and(|solid| solid.sides.iter().any(|side| side.face == face)) {
        return Ok(resized);
    }
    Err(Error::invalid("the face, or the whole brush, would vanish").with_hint("move it less far"))
}

/// A new brush that stands on one face.
pub fn extrude(brush: &Brush, face: usize, distance: f64) -> Result<Brush> {
    let (base, solid) = (face_of(brush, face)?, brush.solid()?);
    let side = solid.sides.iter().find(|side| side.face == face).filter(|_| distance > 0.0);
    let side =
        side.ok_or_else(|| Error::invalid("there is nothing to extrude").with_hint("give a distance above 0"))?;
    let wall = |(from, to): (DVec3, DVec3)| {
        let points = [from, from + side.plane.normal * distance, to];
        likest(brush, &solid, (to - from).cross(side.plane.normal)).moved_to(points)
    };
    brush
        .with_faces(
            crate::plane::edges(&side.corners).map(wall).chain([reversed(base), shifted(base, distance)]).collect(),
        )
        .trimmed()
}

/// The hull of some points, with the faces of `like` wherever they still fit.
fn wrap(like: &Brush, solid: &Solid, points: &[DVec3]) -> Result<Brush> {
    let face = |corners: [DVec3; 3]| {
        let normal = Plane::through(corners).map_or(DVec3::Y, |plane| plane.normal);
        let old = likest(like, solid, normal);
        let fits = Plane::through(old.points)
            .is_some_and(|plane| corners.iter().all(|corner| plane.distance(*corner).abs() <= NEAR));
        Face { points: if fits { old.points } else { corners }, ..old.clone() }
    };
    like.with_faces(hull(points)?.into_iter().map(face).collect()).trimmed()
}

/// With the corners nearest to some points moved. One that lands on another merges with it.
pub fn move_corners(brush: &Brush, picked: &[DVec3], by: DVec3) -> Result<Brush> {
    let solid = brush.solid()?;
    let mut corners = solid.corners();
    let nearest = |point: &DVec3| {
        (0..corners.len())
            .min_by(|one, other| corners[*one].distance(*point).total_cmp(&corners[*other].distance(*point)))
    };
    let moved = Vec::from_iter(picked.iter().filter_map(nearest));
    corners.iter_mut().enumerate().filter(|(index, _)| moved.contains(index)).for_each(|(_, corner)| *corner += by);
    let refusal = |fate: &str| {
        Error::invalid(format!("the brush would be {fate}"))
            .with_hint("move it less far, or clip the brush in two first")
    };
    let wrapped = wrap(brush, &solid, &corners)
        .map_err(|error| if error.kind == mortise_sdk::ErrorKind::Limit { error } else { refusal("flat") })?;
    let outside = wrapped.solid()?;
    if corners.iter().any(|corner| outside.distance(*corner) < -10.0 * NEAR) {
        Err(refusal("concave"))
    } else {
        Ok(wrapped)
    }
}

/// One brush for several that make a convex whole. Each comes with the matrix from its space to the first one's.
pub fn merge(brushes: &[(Brush, DAffine3)]) -> Result<Brush> {
    let (mut union, mut corners) = (Union::default(), Vec::<DVec3>::new());
    for (rank, (brush, matrix)) in brushes.iter().enumerate() {
        let solid = brush.solid_after(matrix)?;
        corners.extend(Vec::from_iter(
            solid.corners().into_iter().filter(|new| corners.iter().all(|old| old.distance(*new) > NEAR)),
        ));
        union.set(rank, Some(Member { solid, operation: Operation::Add, rank }));
    }
    let (first, _) = brushes.first().ok_or_else(|| Error::invalid("there is nothing to merge"))?;
    let merged = wrap(first, &first.solid()?, &corners)?;
    let baked = union.bake();
    let facets = baked.iter().filter_map(|key| union.get(key)).flat_map(|(_, facets)| facets);
    let volume = facets.map(|facet| area_vector(&facet.corners).dot(facet.corners[0] - corners[0])).sum::<f64>() / 3.0;
    if merged.solid()?.volume() > volume * (1.0 + 1e-6) {
        return Err(
            Error::invalid("together they are not convex, which a brush must be").with_hint("group them instead")
        );
    }
    Ok(merged)
}
