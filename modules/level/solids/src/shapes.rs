//! New brushes, in metres. Each solid is given as the points that it wraps.

use std::f64::consts::{PI, TAU};

use mortise_sdk::glam::{DVec2, DVec3, Vec3Swizzles};
use mortise_sdk::{Error, Result};
use serde::Deserialize;

use crate::operations::hull;
use crate::{Aabb, Brush, Face};

/// Texels in a metre, as in Quake's maps at their usual size.
pub const DENSITY: f64 = 32.0;

/// What fills a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    /// All of it.
    Box,
    /// It rises towards -Z.
    Wedge,
    /// Upright.
    Cylinder,
    /// With its tip up.
    Cone,
    /// It has at most 16 sides.
    Sphere,
    /// They rise towards -Z, with a brush for each step.
    Stairs,
    /// It spans the longer level side, with a brush for each stone.
    Arch,
}

/// The points of one convex solid.
pub type Points = Vec<DVec3>;

impl Shape {
    /// `sides` also counts steps and stones.
    pub fn fill(self, bounds: Aabb, sides: u32) -> Vec<Points> {
        let turn = |share: f64| DVec2::from_angle(share).map(|part| if part.abs() < 1e-12 { 0.0 } else { part });
        let ring = |sides: u32, radius: f64, y: f64| {
            (0..sides)
                .map(move |side| (turn(TAU * f64::from(side) / f64::from(sides)) * radius / 2.0 + 0.5).extend(y).xzy())
        };
        let block = |depth: f64, height: f64, base: f64| {
            Vec::from_iter((0..8).map(|bits| {
                DVec3::new(f64::from(bits & 1), [base, height][bits as usize >> 1 & 1], f64::from(bits >> 2) * depth)
            }))
        };
        let share = |index: u32| f64::from(index) / f64::from(sides);
        let solids = match self {
            Self::Box => vec![block(1.0, 1.0, 0.0)],
            Self::Wedge => vec![block(1.0, 1.0, 0.0).into_iter().filter(|corner| corner.y + corner.z < 2.0).collect()],
            Self::Cylinder => vec![ring(sides, 1.0, 0.0).chain(ring(sides, 1.0, 1.0)).collect()],
            Self::Cone => vec![ring(sides, 1.0, 0.0).chain(ring(1, 0.0, 1.0)).collect()],
            Self::Sphere => {
                let (sides, bands) = (sides.min(16), (sides.min(16) / 2).max(2));
                let band = |band: u32| turn(PI * f64::from(band) / f64::from(bands));
                let rings = (1..bands).flat_map(|index| ring(sides, band(index).y, 0.5 + band(index).x / 2.0));
                vec![rings.chain(ring(1, 0.0, 0.0)).chain(ring(1, 0.0, 1.0)).collect()]
            }
            Self::Stairs => (0..sides).map(|step| block(1.0 - share(step), share(step + 1), share(step))).collect(),
            Self::Arch => {
                let corner = |stone: u32, bits: u32| {
                    let place = turn(PI * share(stone + (bits & 1))) * [1.0, 0.75][bits as usize >> 1 & 1];
                    let corner = DVec3::new(0.5 + place.x / 2.0, place.y, f64::from(bits >> 2));
                    if bounds.size().x >= bounds.size().z { corner } else { corner.zyx() }
                };
                (0..sides).map(|stone| (0..8).map(|bits| corner(stone, bits)).collect()).collect()
            }
        };
        solids
            .into_iter()
            .map(|points: Points| points.into_iter().map(|point| bounds.min + point * bounds.size()).collect())
            .collect()
    }
}

/// A level outline, raised by a height.
pub fn prism(outline: &[DVec3], height: f64) -> Result<Points> {
    let turns = Vec::from_iter((0..outline.len()).map(|index| {
        let [a, b, c] = [0, 1, 2].map(|ahead| outline[(index + ahead) % outline.len()].xz());
        (b - a).angle_to(c - b)
    }));
    if outline.len() < 3 || (turns.iter().map(|turn| turn.abs()).sum::<f64>() - TAU).abs() > 1e-6 {
        return Err(Error::invalid("the outline is not a convex polygon")
            .with_hint("give three or more corners with no dent, or draw it in parts"));
    }
    Ok(outline.iter().flat_map(|corner| [0.0, height].map(|up| corner.with_y(outline[0].y + up))).collect())
}

/// A solid for each leg of a path, mitred where legs meet. It reaches from `bottom` to `top` above the path, and
/// `beyond` past its two ends.
pub fn along(path: &[DVec3], width: f64, (bottom, top): (f64, f64), beyond: f64) -> Result<Vec<Points>> {
    let legs = path.array_windows().map(|[from, to]| (to - from).xz().try_normalize()).collect::<Option<Vec<_>>>();
    let legs = legs.filter(|legs| !legs.is_empty() && legs.array_windows().all(|[one, next]| one.dot(*next) > -0.8));
    let legs = legs.ok_or_else(|| {
        Error::invalid("the path is too short, or turns back on itself")
            .with_hint("give two or more points, with wider turns")
    })?;
    let section = |index: usize| {
        let (before, after) = (legs[index.saturating_sub(1)], legs[index.min(legs.len() - 1)]);
        let across = (before + after).perp() / (1.0 + before.dot(after)) * width / 2.0;
        let lead = after * beyond * (f64::from(index == legs.len()) - f64::from(index == 0));
        [(1.0, bottom), (1.0, top), (-1.0, bottom), (-1.0, top)]
            .map(|(side, up)| path[index] + (lead + across * side).extend(up).xzy())
    };
    Ok((0..legs.len()).map(|leg| [section(leg), section(leg + 1)].concat()).collect())
}

/// A ramp between two points, or with `steps` stairs.
pub fn slope(from: DVec3, to: DVec3, width: f64, steps: Option<u32>) -> Result<Vec<Points>> {
    let (low, high) = if from.y < to.y { (from, to) } else { (to, from) };
    let across = (high - low).cross(DVec3::Y).try_normalize().filter(|_| high.y - low.y > 1e-3);
    let across = across.ok_or_else(|| {
        Error::invalid("its ends are level, or one is over the other").with_hint("join two layers, some way apart")
    })? * width;
    let (unit, shape) =
        (Aabb { min: DVec3::ZERO, max: DVec3::ONE }, if steps.is_some() { Shape::Stairs } else { Shape::Wedge });
    let place = |it: DVec3| low + across * (it.x - 0.5) + (high - low) * DVec3::new(1.0 - it.z, it.y, 1.0 - it.z);
    Ok(shape.fill(unit, steps.unwrap_or(0)).into_iter().map(|points| points.into_iter().map(place).collect()).collect())
}

/// A brush around points of the world, whose texture lines up with the world's axes.
pub fn brush(points: &[DVec3], texture: &str) -> Result<Brush> {
    let face =
        |points| Face { points, texture: texture.to_owned(), scale: DVec2::splat(DENSITY.recip()), ..Face::default() };
    let brush = Brush { faces: hull(points)?.into_iter().map(face).collect(), ..Brush::default() };
    let brush = brush
        .trimmed()
        .map_err(|_| Error::invalid("the brush would be flat").with_hint("give it a size along every axis"))?;
    Ok(Brush { origin: brush.middle(), ..brush })
}
