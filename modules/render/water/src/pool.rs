//! The `water` record and its box.

use mortise_drawing::Geometry;
use mortise_sdk::glam::{Affine3A, Quat, UVec2, Vec2, Vec3, Vec3Swizzles};
use serde::Deserialize;

use crate::waves::Waves;

/// Cells along the longest wave, and the most along a side.
const CELLS: (f32, u32) = (12.0, 256);

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Pool {
    size: Vec3,
    pub surface_height: f32,
    pub color: [f32; 4],
    wave_amplitude: f32,
    wave_length: f32,
    pub wave_speed: f32,
}

impl Pool {
    pub fn waves(&self) -> Waves {
        Waves::new(self.wave_amplitude, self.wave_length, self.wave_speed)
    }

    /// A box of no height would have no normals to tell its top by.
    pub fn size(&self) -> Vec3 {
        self.size.abs().max(Vec3::splat(1e-3))
    }

    /// From the centred unit cube to the entity.
    pub fn matrix(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(
            self.size(),
            Quat::IDENTITY,
            Vec3::Y * (self.surface_height - self.size().y / 2.0),
        )
    }

    /// Along X and Z. They are powers of two, so that few meshes serve all pools.
    pub fn cells(&self) -> UVec2 {
        (self.size().xz() * CELLS.0 / self.wave_length).as_uvec2().map(|cells| cells.min(CELLS.1).next_power_of_two())
    }
}

/// The top and sides of the centred unit cube. A vertex's U is 1 where it rides the waves.
pub fn basin(cells: UVec2) -> Geometry {
    let mut basin = Geometry::default();
    let top = |x: u32, z: u32| Vec3::new(x as f32 / cells.x as f32 - 0.5, 0.5, z as f32 / cells.y as f32 - 0.5);
    for z in 0..=cells.y {
        (0..=cells.x).for_each(|x| basin.vertex(top(x, z), Vec3::Y, Vec2::X));
    }
    basin.join_grid(cells.x + 1, cells.y + 1);
    let sides = [
        (Vec3::Z, Vec::from_iter((0..=cells.x).map(|x| top(x, cells.y)))),
        (Vec3::NEG_Z, (0..=cells.x).rev().map(|x| top(x, 0)).collect()),
        (Vec3::X, (0..=cells.y).rev().map(|z| top(cells.x, z)).collect()),
        (Vec3::NEG_X, (0..=cells.y).map(|z| top(0, z)).collect()),
    ];
    for (normal, edge) in sides {
        edge.iter().for_each(|place| basin.vertex(*place, normal, Vec2::X));
        edge.iter().for_each(|place| basin.vertex(place.with_y(-0.5), normal, Vec2::ZERO));
        basin.join_grid(edge.len() as u32, 2);
    }
    basin
}
