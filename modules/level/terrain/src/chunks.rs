//! A chunk of the ground as a mesh with levels of detail, and a material with its layers.

use std::rc::Rc;

use mortise_drawing::{Geometry, Piece, Resource};
use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::{MaterialLayer, Renderer};
use mortise_sdk::assets::Vertex;
use mortise_sdk::glam::{Affine3A, Vec3};

use crate::ground::Ground;
use crate::{colors, levels};

const ROUGHNESS: f32 = 0.95;
/// Metres that the ground is drawn below its heights. A floor, a road or a baked copy of the ground
/// that lies right on it then covers it cleanly, where the two would flicker through each other.
const SINK: f32 = 1.0 / 64.0;
/// A level is used once its squares are this many of their own widths away.
const DETAIL: f32 = 48.0;
/// How many layers a material has.
const SHOWN_LAYERS: usize = 4;

pub fn upload(renderer: Renderer, ground: &Ground, number: u32, layers: &[MaterialLayer]) -> Result<Piece> {
    let [[left, right], [top, bottom]] = ground.chunk(number);
    let (columns, rows) = ((right - left + 1) as u32, (bottom - top + 1) as u32);
    let samples = || (top..=bottom).flat_map(|z| (left..=right).map(move |x| (x, z)));
    let vertex = |(x, z)| Vertex {
        position: ground.position(x, z).into(),
        normal: ground.normal(x, z).into(),
        // The middle of its texel of weights.
        uv: [((x - left) as f32 + 0.5) / columns as f32, ((z - top) as f32 + 0.5) / rows as f32],
        color: Color::from(colors::natural(ground, x, z).to_array()).to_linear().into(),
    };
    let mut geometry = Geometry { vertices: samples().map(vertex).collect(), indices: Vec::new() };
    geometry.join_grid(columns, rows);
    let (mesh, mut finer) = (geometry.upload(renderer)?, geometry.indices.len());
    for step in [2, 4, 8, 16] {
        if let Some(indices) = levels::triangles(columns - 1, rows - 1, step).filter(|indices| indices.len() < finer) {
            renderer.add_mesh_level(mesh.handle(), &indices, DETAIL * step as f32 * ground.record.cell_size)?;
            finer = indices.len();
        }
    }

    let material = Resource::new(renderer, renderer.create_material(Color::WHITE, ROUGHNESS, 0.0)?);
    let cover = |layer| (samples().map(|(x, z)| ground.weight(layer, x, z)).sum::<f32>(), layer);
    let mut shown: Vec<_> = (0..layers.len()).map(cover).filter(|(cover, _)| *cover > 0.0).collect();
    shown.sort_by(|one, other| other.0.total_cmp(&one.0));
    shown.truncate(SHOWN_LAYERS);
    shown.sort_by_key(|(_, layer)| *layer);
    if !shown.is_empty() {
        // Where the weights come to more than 1, the later layers are on top.
        let texel = |(x, z)| {
            let (mut texel, mut left) = ([0_u8; SHOWN_LAYERS], 1.0_f32);
            for (channel, (_, layer)) in texel.iter_mut().zip(&shown).rev() {
                let share = ground.weight(*layer, x, z).min(left);
                (*channel, left) = ((share * 255.0).round() as u8, left - share);
            }
            texel
        };
        let weights = Resource::new(
            renderer,
            renderer.create_texture(columns, rows, &Vec::from_iter(samples().map(texel)), false)?,
        );
        renderer.set_material_layers(
            material.handle(),
            weights.handle(),
            &Vec::from_iter(shown.iter().map(|(_, at)| layers[*at])),
        )?;
    }
    Ok(Piece { local: Affine3A::from_translation(Vec3::NEG_Y * SINK), ..Piece::new(Rc::new(mesh), Rc::new(material)) })
}
