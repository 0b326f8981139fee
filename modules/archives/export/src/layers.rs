//! A layered material as one picture, since glTF has no layers.

use mortise_binary::item;
use mortise_sdk::assets::{Image, Material, Mesh, Model, Vertex};
use mortise_sdk::glam::{IVec2, Mat2, Vec2, Vec3, Vec3Swizzles, Vec4};
use mortise_sdk::{Error, Result};

/// Of the picture, in pixels.
pub const SIDE: usize = 128;
/// Each of its pixels is the mean of up to this many texels a side.
const SAMPLES: usize = 2;

struct Texels<'a> {
    size: IVec2,
    pixels: &'a [[u8; 4]],
}

impl<'a> Texels<'a> {
    fn of(model: &Model, data: &'a [u8], index: usize) -> Result<Self> {
        let Image { width, height, pixels } = *item(&model.images, index, "image")?;
        let pixels = pixels.read(data)?;
        if pixels.is_empty() || pixels.len() as u64 != u64::from(width) * u64::from(height) {
            return Err(Error::invalid(format!("image {index} does not have {width} by {height} pixels")));
        }
        Ok(Self { size: IVec2::new(width as i32, height as i32), pixels })
    }

    /// It repeats.
    fn at(&self, uv: Vec2) -> Vec4 {
        let place = (uv * self.size.as_vec2()).floor().as_ivec2().rem_euclid(self.size);
        self.pixels[(place.y * self.size.x + place.x) as usize].map(f32::from).into()
    }
}

/// Over the mesh's texture coordinates, which are taken to run evenly across its X and Z. None if it has no layers.
pub fn bake(model: &Model, data: &[u8], mesh: &Mesh, material: &Material) -> Result<Option<Vec<[u8; 4]>>> {
    let (Some(weights), Some(first)) = (material.layer_weights, mesh.indices.read::<u32>(data)?.first_chunk::<3>())
    else {
        return Ok(None);
    };
    let (weights, vertices) = (Texels::of(model, data, weights)?, mesh.vertices.read::<Vertex>(data)?);
    let [a, b, c] = first.map(|index| {
        item(vertices, index as usize, "vertex").map(|it| (Vec3::from(it.position).xz(), Vec2::from(it.uv)))
    });
    let (a, b, c) = (a?, b?, c?);
    let across = Mat2::from_cols(b.0 - a.0, c.0 - a.0) * Mat2::from_cols(b.1 - a.1, c.1 - a.1).inverse();
    let layers = material
        .layers
        .iter()
        .map(|it| Ok((it.texture.map(|index| Texels::of(model, data, index)).transpose()?, it.size)));
    let layers = layers.collect::<Result<Vec<_>>>()?;

    let sample = |uv: Vec2| {
        let (place, shares) = (a.0 + across * (uv - a.1), weights.at(uv));
        let used = layers.iter().zip(shares.to_array()).filter(|(_, share)| *share > 0.0);
        let colors = used.map(|((texels, size), share)| {
            texels.as_ref().map_or(Vec4::splat(128.0), |it| it.at(place / size)) * share
        });
        colors.sum::<Vec4>() / shares.element_sum().max(1.0)
    };
    let pixel = |index: usize| {
        let spot = |part| {
            Vec2::new(
                (index % SIDE * SAMPLES + part % SAMPLES) as f32,
                (index / SIDE * SAMPLES + part / SAMPLES) as f32,
            )
        };
        let sum = (0..SAMPLES * SAMPLES).map(|part| sample((spot(part) + 0.5) / (SIDE * SAMPLES) as f32)).sum::<Vec4>();
        (sum / (SAMPLES * SAMPLES) as f32).with_w(255.0).round().to_array().map(|part| part as u8)
    };
    Ok(Some((0..SIDE * SIDE).map(pixel).collect()))
}
