//! The meshes of the simple solids. Each fills the centred unit cube.

use std::f32::consts::{FRAC_PI_2, TAU};

use mortise_sdk::Result;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::glam::{Vec2, Vec3, vec2, vec3};
use serde::Deserialize;

use crate::{Geometry, Resource};

/// Sides around the axis of a round shape.
const SIDES: u32 = 32;
/// Fewer sides, and from how many times its own size away. There its outline is off by half a pixel in 1,080.
const LEVELS: [(u32, f32); 2] = [(16, 20.0), (8, 80.0)];

/// The `kind` of a `shape` record.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A cube.
    Box,
    /// A ball.
    Sphere,
    /// Along Y.
    Cylinder,
    /// Its ends are round when it is twice as tall as it is wide.
    Capsule,
    /// Its slope rises towards -Z.
    Wedge,
    /// With its tip up.
    Cone,
}

impl Kind {
    /// Its triangles.
    pub fn geometry(self) -> Geometry {
        self.with_sides(SIDES)
    }

    /// Makes it a mesh of the renderer, with levels of detail if it is round.
    pub fn upload(self, renderer: Renderer) -> Result<Resource> {
        let (mut geometry, mut levels) = (self.geometry(), Vec::new());
        for (sides, distance) in LEVELS.into_iter().filter(|_| !matches!(self, Self::Box | Self::Wedge)) {
            let (coarse, first) = (self.with_sides(sides), geometry.vertices.len() as u32);
            geometry.vertices.extend(coarse.vertices);
            levels.push((Vec::from_iter(coarse.indices.iter().map(|index| first + index)), distance));
        }
        let mesh = geometry.upload(renderer)?;
        levels.iter().try_for_each(|(indices, distance)| renderer.add_mesh_level(mesh.handle(), indices, *distance))?;
        Ok(mesh)
    }

    fn with_sides(self, sides: u32) -> Geometry {
        let mut geometry = Geometry::default();
        match self {
            Self::Box => return Geometry::cube(),
            Self::Sphere => revolve(&mut geometry, sides, &pill(0.5, sides / 4)),
            Self::Capsule => revolve(&mut geometry, sides, &pill(0.25, sides / 4)),
            Self::Cylinder => {
                revolve(&mut geometry, sides, &[(vec2(0.5, -0.5), Vec2::X), (vec2(0.5, 0.5), Vec2::X)]);
                lid(&mut geometry, sides, 0.5);
                lid(&mut geometry, sides, -0.5);
            }
            Self::Cone => {
                // Bands that narrow towards the tip keep the shading smooth there.
                let ring = |share: f32| (vec2(0.5 * share, 0.5 - share), vec2(2.0, 1.0).normalize());
                revolve(&mut geometry, sides, &[1.0, 0.5, 0.25, 0.1, 0.03, 0.0].map(ring));
                lid(&mut geometry, sides, -0.5);
            }
            Self::Wedge => {
                let side = |x: f32| [vec3(x, -0.5, 0.5), vec3(x, -0.5, -0.5), vec3(x, 0.5, -0.5)];
                let ([left_toe, left_heel, left_top], [toe, heel, top]) = (side(-0.5), side(0.5));
                geometry.face(&[toe, heel, top]);
                geometry.face(&[left_toe, left_top, left_heel]);
                geometry.face(&[left_toe, toe, top, left_top]);
                geometry.face(&[heel, left_heel, left_top, top]);
                geometry.face(&[left_heel, heel, toe, left_toe]);
            }
        }
        geometry
    }
}

/// The outline of two domes of this height, joined by a tube where they do not meet. Each has `bands` up to its pole.
fn pill(dome: f32, bands: u32) -> Vec<(Vec2, Vec2)> {
    let ring = |band: u32, sign: f32| {
        let turn = Vec2::from_angle(FRAC_PI_2 * band as f32 / bands as f32).max(Vec2::ZERO);
        (vec2(0.5 * turn.x, sign * (0.5 - dome + dome * turn.y)), vec2(turn.x / 0.5, sign * turn.y / dome).normalize())
    };
    let mut outline: Vec<_> =
        (0..=bands).rev().map(|band| ring(band, -1.0)).chain((0..=bands).map(|band| ring(band, 1.0))).collect();
    outline.dedup_by(|next, kept| next.0 == kept.0);
    outline
}

/// Turns an outline about the Y axis. Its points run upwards, each a place and a normal as (out, up).
fn revolve(geometry: &mut Geometry, sides: u32, outline: &[(Vec2, Vec2)]) {
    for (place, normal) in outline {
        for outward in (0..=sides).map(|side| spoke(side, sides)) {
            geometry.vertex(outward * place.x + Vec3::Y * place.y, outward * normal.x + Vec3::Y * normal.y, Vec2::ZERO);
        }
    }
    geometry.join_grid(sides + 1, outline.len() as u32);
}

/// A disc that faces away from the centre.
fn lid(geometry: &mut Geometry, sides: u32, height: f32) {
    let mut rim: Vec<_> = (0..sides).map(|side| spoke(side, sides) * 0.5 + Vec3::Y * height).collect();
    if height > 0.0 {
        rim.reverse();
    }
    geometry.face(&rim);
}

fn spoke(side: u32, sides: u32) -> Vec3 {
    let turn = Vec2::from_angle(TAU * (side % sides) as f32 / sides as f32);
    vec3(turn.x, 0.0, turn.y)
}
