//! Shapes that are made of data: triangles from models, and the ground that other modules give.

use std::rc::Rc;

use mortise_sdk::api::assets::Assets;
use mortise_sdk::assets::{Model, Vertex};
use mortise_sdk::glam::{Mat4, Vec3};
use mortise_sdk::{Error, Result, serde_json};
use serde::{Deserialize, Serialize};

use crate::records::{LARGEST, is_ordinary};
use crate::shapes::{EXTENTS, extents_hint};

/// What a module made solid with `set-heightfield` or `set-mesh`.
#[derive(Clone)]
pub enum Ground {
    Heights(Rc<Heightfield>),
    Mesh(Rc<Triangles>),
}

/// Counter-clockwise triangles, at least one, with their indices in range.
#[derive(Clone, Serialize, Deserialize)]
pub struct Triangles {
    pub points: Vec<Vec3>,
    pub indices: Vec<[u32; 3]>,
}

impl Triangles {
    pub fn new(points: Vec<Vec3>, mut indices: Vec<[u32; 3]>) -> Result<Self> {
        if let Some(index) = points.iter().position(|point| !point.to_array().into_iter().all(is_ordinary)) {
            return Err(Error::invalid(format!("its point {index} is {}", points[index]))
                .with_hint(format!("keep each part a number within {LARGEST:e}")));
        }
        if let Some(index) = indices.as_flattened().iter().find(|index| **index as usize >= points.len()) {
            return Err(Error::invalid(format!("a triangle uses point {index} of only {}", points.len())));
        }
        indices.retain(|triangle| {
            let [a, b, c] = triangle.map(|index| points[index as usize]);
            (b - a).cross(c - a) != Vec3::ZERO
        });
        if indices.is_empty() {
            return Err(Error::invalid("it has no triangle with any area").with_hint("give it a surface"));
        }
        Ok(Self { points, indices })
    }

    /// Every part of a model, as one surface.
    pub fn of_model(assets: Assets, path: &str) -> Result<Self> {
        let mut data = Vec::<u8>::new();
        let asset = assets.load(path, &mut data)?;
        if asset.kind != Model::KIND {
            return Err(Error::invalid(format!("`{path}` is not a model")).with_hint("choose another file"));
        }
        let model: Model = serde_json::from_str(&asset.description)?;
        let (mut points, mut indices) = (Vec::new(), Vec::new());
        for (part, mesh) in model.parts.iter().filter_map(|part| Some((part, model.meshes.get(part.mesh)?))) {
            let (matrix, first) = (Mat4::from_cols_array(&part.matrix), points.len() as u32);
            let vertices = mesh.vertices.read::<Vertex>(&data)?;
            points.extend(vertices.iter().map(|vertex| matrix.transform_point3(vertex.position.into())));
            let triangles = mesh.indices.read::<[u32; 3]>(&data)?.iter();
            let is_mirrored = matrix.determinant() < 0.0;
            indices.extend(triangles.map(|corners| wound(corners.map(|it| it.saturating_add(first)), is_mirrored)));
        }
        Self::new(points, indices).map_err(|error| error.within(path))
    }

    pub fn scaled(&self, scale: Vec3) -> Self {
        let is_mirrored = scale.element_product() < 0.0;
        Self {
            points: self.points.iter().map(|point| *point * scale).collect(),
            indices: self.indices.iter().map(|corners| wound(*corners, is_mirrored)).collect(),
        }
    }

    pub fn corners(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.indices.iter().map(|triangle| triangle.map(|index| self.points[index as usize]))
    }
}

/// Mirroring turns a triangle's front to its back, which this undoes.
fn wound([a, b, c]: [u32; 3], is_mirrored: bool) -> [u32; 3] {
    if is_mirrored { [a, c, b] } else { [a, b, c] }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Heightfield {
    pub columns: u32,
    pub rows: u32,
    pub cell_size: f32,
    pub heights: Vec<f32>,
}

impl Heightfield {
    pub fn new(columns: u32, rows: u32, cell_size: f32, heights: &[f32]) -> Result<Self> {
        if columns < 2 || rows < 2 || u64::from(columns) * u64::from(rows) != heights.len() as u64 {
            return Err(Error::invalid(format!(
                "{} `heights` were given for {columns} x {rows} samples",
                heights.len()
            ))
            .with_hint("give one for each sample, with at least 2 `columns` and 2 `rows`"));
        }
        if !EXTENTS.contains(&cell_size) {
            return Err(Error::invalid(format!("its `cell-size` is {cell_size}")).with_hint(extents_hint()));
        }
        if let Some(index) = heights.iter().position(|height| !is_ordinary(*height)) {
            let (height, column, row) = (heights[index], index % columns as usize, index / columns as usize);
            return Err(Error::invalid(format!("its `heights` hold {height} in column {column} of row {row}"))
                .with_hint(format!("keep each a number within {LARGEST:e}")));
        }
        Ok(Self { columns, rows, cell_size, heights: heights.to_vec() })
    }
}
