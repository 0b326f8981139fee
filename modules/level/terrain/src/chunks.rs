//! Cutting the ground into meshes, so that what is out of sight is not drawn.

use std::ops::RangeInclusive;
use std::rc::Rc;

use mortise_drawing::{Geometry, Piece, Resource};
use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::assets::Vertex;
use mortise_sdk::glam::{Affine3A, Vec3};

use crate::colors::Palette;
use crate::ground::Ground;

/// Cells along the side of a chunk.
const CHUNK_CELLS: usize = 64;
const ROUGHNESS: f32 = 0.95;
/// Metres that the ground is drawn below its heights. A floor, a road or a baked copy of the ground
/// that lies right on it then covers it cleanly, where the two would flicker through each other.
const SINK: f32 = 1.0 / 64.0;

pub fn upload(renderer: Renderer, ground: &Ground) -> Result<Vec<Piece>> {
    let material = Rc::new(Resource::new(renderer, renderer.create_material(Color::WHITE, ROUGHNESS, 0.0)?));
    let palette = Palette::new(ground);
    let local = Affine3A::from_translation(Vec3::NEG_Y * SINK);
    let mut pieces = Vec::new();
    for rows in spans(ground.depth) {
        for columns in spans(ground.width) {
            let mesh = chunk(ground, &palette, columns, rows.clone()).upload(renderer)?;
            pieces.push(Piece { local, ..Piece::new(Rc::new(mesh), Rc::clone(&material)) });
        }
    }
    Ok(pieces)
}

/// The samples of each chunk along one axis. Neighbours share their edge.
fn spans(samples: usize) -> impl Iterator<Item = RangeInclusive<usize>> {
    (0..samples - 1).step_by(CHUNK_CELLS).map(move |first| first..=(first + CHUNK_CELLS).min(samples - 1))
}

fn chunk(
    ground: &Ground,
    palette: &Palette<'_>,
    columns: RangeInclusive<usize>,
    rows: RangeInclusive<usize>,
) -> Geometry {
    let mut geometry = Geometry::default();
    for z in rows.clone() {
        geometry.vertices.extend(columns.clone().map(|x| Vertex {
            position: ground.position(x, z).into(),
            normal: ground.normal(x, z).into(),
            uv: [x as f32 / (ground.width - 1) as f32, z as f32 / (ground.depth - 1) as f32],
            color: Color::from(palette.color(x, z).to_array()).to_linear().into(),
        }));
    }
    geometry.join_grid(columns.count() as u32, rows.count() as u32);
    geometry
}
