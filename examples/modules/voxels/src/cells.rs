//! One chunk's blocks, and the faces of them that show.

use mortise_sdk::api::document::Document;
use mortise_sdk::assets::Vertex;
use mortise_sdk::glam::{IVec3, Vec3};
use mortise_sdk::{Result, serde_json::Value};
use serde::Deserialize;

/// Blocks along a chunk's side.
pub const SIDE: i32 = 16;
/// Metres along a block's.
pub const SIZE: f32 = 0.5;
/// Linear, for each material after air.
const COLORS: [[f32; 3]; 4] = [[0.13, 0.32, 0.06], [0.3, 0.3, 0.32], [0.3, 0.15, 0.05], [0.65, 0.52, 0.25]];

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Material {
    Air,
    Grass,
    Stone,
    Wood,
    Sand,
}

/// A material for each block, X fastest and Y slowest.
pub struct Cells(pub Vec<u8>);

/// Every place from `min` to `max`.
pub fn places(min: IVec3, max: IVec3) -> impl Iterator<Item = IVec3> {
    (min.y..=max.y)
        .flat_map(move |y| (min.z..=max.z).flat_map(move |z| (min.x..=max.x).map(move |x| IVec3::new(x, y, z))))
}

/// None outside the chunk.
pub fn index(place: IVec3) -> Option<usize> {
    (place.min_element() >= 0 && place.max_element() < SIDE)
        .then(|| (place.x + SIDE * (place.z + SIDE * place.y)) as usize)
}

impl Cells {
    /// All air for an entity that has none.
    pub fn read(document: Document, id: &str) -> Result<Self> {
        let (record, mut bytes) = (document.get::<Value>(id, crate::COMPONENT)?.unwrap_or_default(), Vec::new());
        if let Some(key) = record["cells"].as_str().filter(|key| !key.is_empty()) {
            document.tile(key, &mut bytes)?;
        }
        bytes.resize(SIDE.pow(3) as usize, 0);
        Ok(Self(bytes))
    }

    fn color(&self, place: IVec3) -> Option<Vec3> {
        COLORS.get(usize::from(self.0[index(place)?]).checked_sub(1)?).map(|color| Vec3::from(*color))
    }

    pub fn surface(&self) -> (Vec<Vertex>, Vec<u32>) {
        let (mut vertices, mut indices) = (Vec::new(), Vec::new());
        for place in places(IVec3::ZERO, IVec3::splat(SIDE - 1)) {
            let Some(color) = self.color(place) else { continue };
            // Neighbours differ a little, so that single blocks can be told apart.
            let color = (color * if place.element_sum() % 2 == 0 { 1.0 } else { 0.88 }).extend(1.0).into();
            for out in
                IVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).filter(|out| self.color(place + *out).is_none())
            {
                let (normal, across) = (out.as_vec3(), IVec3::new(out.z, out.x, out.y).as_vec3());
                let (middle, up) = (place.as_vec3() + 0.5 + normal / 2.0, normal.cross(across));
                indices.extend([0, 1, 2, 0, 2, 3].map(|corner| vertices.len() as u32 + corner));
                let corners =
                    [-across - up, across - up, across + up, up - across].map(|corner| (middle + corner / 2.0) * SIZE);
                vertices.extend(corners.map(|position| Vertex {
                    position: position.into(),
                    normal: normal.into(),
                    uv: [0.0; 2],
                    color,
                }));
            }
        }
        (vertices, indices)
    }
}
