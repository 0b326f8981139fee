//! A convex solid, from its planes.

use mortise_sdk::glam::DVec3;
use mortise_sdk::{Error, Result};

use crate::plane::{Aabb, ON_PLANE, Plane, area_vector, edges};

/// How far from its planes' points a solid may reach.
const REACH: f64 = 131_072.0;
/// More would take seconds to build.
const MOST_FACES: usize = 2048;

/// One face of a [`Solid`].
#[derive(Clone, Debug, PartialEq)]
pub struct Side {
    /// Which of the given planes it is.
    pub face: usize,
    /// Facing out.
    pub plane: Plane,
    /// Counter-clockwise from outside.
    pub corners: Vec<DVec3>,
    /// Around those.
    pub bounds: Aabb,
}

/// A closed, convex solid.
#[derive(Clone, Debug, PartialEq)]
pub struct Solid {
    /// Planes that repeat another, or only touch the solid, have none.
    pub sides: Vec<Side>,
    /// Around all of it.
    pub bounds: Aabb,
}

impl Solid {
    /// From three points for each face, clockwise from outside. A face whose points are in a line is passed over.
    pub fn new(faces: impl IntoIterator<Item = [DVec3; 3]>) -> Result<Self> {
        let mut planes = Vec::<(usize, Plane, DVec3)>::new();
        for (face, points) in faces.into_iter().enumerate() {
            if face >= MOST_FACES {
                return Err(Error::limit(format!("it has more than {MOST_FACES} faces")).with_hint("split it up"));
            }
            let is_new = |plane: &Plane| {
                !planes
                    .iter()
                    .any(|(_, other, _)| other.is_like(plane, &Aabb::around(points).grown(1.0), 100.0 * ON_PLANE))
            };
            planes.extend(Plane::through(points).filter(is_new).map(|plane| (face, plane, points[0])));
        }
        let mut sides = Vec::with_capacity(planes.len());
        for &(face, plane, anchor) in &planes {
            let cut = |middle: DVec3, reach: f64| {
                let (middle, (across, up)) =
                    (middle - plane.normal * plane.distance(middle), plane.normal.any_orthonormal_pair());
                let up = up * across.cross(up).dot(plane.normal).signum();
                let square = Vec::from(
                    [-across - up, across - up, across + up, up - across].map(|corner| middle + corner * reach),
                );
                let others = planes.iter().filter(|other| other.0 != face);
                others.fold(
                    square,
                    |polygon, (_, other, _)| {
                        if other.span(&polygon).1 > ON_PLANE { other.clip(&polygon) } else { polygon }
                    },
                )
            };
            // The first cut finds the face, and the second, from nearby, loses no precision.
            let rough = Aabb::around(cut(anchor, REACH));
            if rough.size().max_element() > REACH / 2.0
                && rough.min.distance(anchor).max(rough.max.distance(anchor)) > REACH * 0.99
            {
                return Err(Error::invalid("it is open on one side").with_hint("delete it, and draw it again"));
            }
            let mut corners =
                if rough.size().is_finite() { cut(rough.center(), rough.size().length() + 1.0) } else { Vec::new() };
            corners.dedup_by(|next, kept| next.distance(*kept) < 10.0 * ON_PLANE);
            corners.truncate(
                corners.len()
                    - usize::from(
                        corners.len() > 1 && corners[0].distance(corners[corners.len() - 1]) < 10.0 * ON_PLANE,
                    ),
            );
            if corners.len() >= 3 && area_vector(&corners).length() > ON_PLANE * rough.size().length() {
                sides.push(Side { face, plane, bounds: Aabb::around(corners.iter().copied()), corners });
            }
        }
        let solid =
            Self { bounds: Aabb::around(sides.iter().flat_map(|side| [side.bounds.min, side.bounds.max])), sides };
        if solid.sides.len() < 4 {
            return Err(Error::invalid("its faces enclose nothing").with_hint("delete it, and draw it again"));
        }
        Ok(solid)
    }

    /// In its own unit, cubed.
    pub fn volume(&self) -> f64 {
        self.sides.iter().map(|side| area_vector(&side.corners).dot(side.corners[0] - self.bounds.min)).sum::<f64>()
            / 3.0
    }

    /// About how far outside a point is; below 0 inside.
    pub fn distance(&self, point: DVec3) -> f64 {
        self.sides.iter().map(|side| side.plane.distance(point)).fold(f64::NEG_INFINITY, f64::max)
    }

    /// Each once.
    pub fn corners(&self) -> Vec<DVec3> {
        let mut corners = Vec::<DVec3>::new();
        for &corner in self.sides.iter().flat_map(|side| &side.corners) {
            corners.extend(corners.iter().all(|other| other.distance(corner) > 1e-7).then_some(corner));
        }
        corners
    }

    /// Each once.
    pub fn edges(&self) -> impl Iterator<Item = (DVec3, DVec3)> {
        // Every edge runs once each way, and none that people draw is square to this.
        const ONWARD: DVec3 = DVec3::new(0.812_345, 0.523_457, 0.256_789);
        self.sides.iter().flat_map(|side| edges(&side.corners)).filter(|(from, to)| (to - from).dot(ONWARD) > 0.0)
    }
}
