//! Planes, boxes, and convex polygons that run counter-clockwise.

use mortise_sdk::glam::DVec3;

/// A point this near to a plane is on it. It is far above rounding, and far below anything meant.
pub const ON_PLANE: f64 = 1e-9;

/// The solid is where `normal · x <= offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// Of unit length.
    pub normal: DVec3,
    /// From the origin.
    pub offset: f64,
}

impl Plane {
    /// Through points that run clockwise from outside. None if they are in a line.
    pub fn through([a, b, c]: [DVec3; 3]) -> Option<Self> {
        let across = (c - a).cross(b - a);
        let is_sound = across.length() > 1e-12 * a.distance(c) * a.distance(b);
        let normal = across / across.length();
        Some(Self { normal, offset: normal.dot(a) }).filter(|plane| is_sound && plane.offset.is_finite())
    }

    /// Above 0 outside.
    #[inline]
    pub fn distance(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    /// The same plane, facing the other way.
    #[must_use]
    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, offset: -self.offset }
    }

    /// Whether two planes stay within `tolerance` of each other throughout a box. It is the same either way round.
    #[inline]
    pub fn is_like(&self, other: &Self, within: &Aabb, tolerance: f64) -> bool {
        let (turn, middle) = (self.normal - other.normal, within.center());
        turn.length_squared() < 1e-6
            && (self.distance(middle) - other.distance(middle)).abs() + turn.abs().dot(within.size()) / 2.0 <= tolerance
    }

    /// The least and the greatest distance of some points.
    #[inline]
    pub fn span(&self, points: &[DVec3]) -> (f64, f64) {
        let widen = |(least, most): (f64, f64), distance: f64| {
            (if distance < least { distance } else { least }, if distance > most { distance } else { most })
        };
        points.iter().map(|point| self.distance(*point)).fold((f64::INFINITY, f64::NEG_INFINITY), widen)
    }

    /// The part of a polygon that is inside.
    pub fn clip(&self, polygon: &[DVec3]) -> Vec<DVec3> {
        let mut kept = Vec::with_capacity(polygon.len() + 1);
        for (from, to) in edges(polygon) {
            let (start, end) = (self.distance(from), self.distance(to));
            kept.extend((start <= ON_PLANE).then_some(from));
            if start.min(end) < -ON_PLANE && start.max(end) > ON_PLANE {
                // Along an axis the plane's own number is exact, and the division's is not.
                let crossing = from + (to - from) * (start / (start - end));
                kept.push(DVec3::select(self.normal.abs().cmpeq(DVec3::ONE), self.normal * self.offset, crossing));
            }
        }
        kept
    }
}

/// Each corner with the next.
pub fn edges(polygon: &[DVec3]) -> impl Iterator<Item = (DVec3, DVec3)> {
    polygon.iter().copied().zip(polygon.iter().copied().cycle().skip(1))
}

/// Along a polygon's normal, and as long as its area.
pub fn area_vector(polygon: &[DVec3]) -> DVec3 {
    edges(polygon).map(|(from, to)| (from - polygon[0]).cross(to - polygon[0])).sum::<DVec3>() / 2.0
}

/// A box along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// Its least corner.
    pub min: DVec3,
    /// Its greatest.
    pub max: DVec3,
}

impl Aabb {
    /// With no points it is inside out, and meets nothing.
    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        let empty = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };
        points.into_iter().fold(empty, |all, point| Self { min: all.min.min(point), max: all.max.max(point) })
    }

    /// Its middle.
    #[inline]
    pub fn center(&self) -> DVec3 {
        (self.min + self.max) / 2.0
    }

    /// Its sides.
    #[inline]
    pub fn size(&self) -> DVec3 {
        self.max - self.min
    }

    /// Larger on every side.
    #[must_use]
    pub fn grown(&self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Touching counts.
    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    /// Its faces count.
    #[inline]
    pub fn holds(&self, point: DVec3) -> bool {
        self.meets(&Self { min: point, max: point })
    }

    /// What is in both, if they meet.
    #[must_use]
    pub fn overlap(&self, other: &Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }
}
