//! What a thumbnail shows: an image, or the triangles of a model or of a scene's shapes and models.

use std::collections::HashMap;
use std::rc::Rc;

use mortise_drawing::shapes::Kind;
use mortise_panel_kit::{Placement, TransformRecord};
use mortise_scene_file::Scene;
use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::assets::{Image, Model, Variant, Vertex};
use mortise_sdk::glam::{DMat4, Mat4, Vec4};
use mortise_sdk::serde_json::{self, Map, Value};
use serde::Deserialize;

use crate::raster::{self, Paint, Pixel, Texture, Triangle};
use crate::{Imports, kinds};

/// More would not show at this size.
const MOST_TRIANGLES: usize = 500_000;

#[derive(Default)]
pub struct Subject {
    pub flat: Option<Vec<Pixel>>,
    pub triangles: Vec<Triangle>,
    /// All that were read.
    pub files: Vec<String>,
}

impl Subject {
    /// Takes in a file, and gives its figures as a line of text.
    pub fn add(&mut self, imports: &Imports, path: &str) -> Result<String> {
        if !kinds::is_native(path) {
            return self.add_asset(imports, path, Mat4::IDENTITY, true);
        }
        let (mut bytes, mut places) = (Vec::<u8>::new(), HashMap::<&String, Placement>::new());
        imports.files.read(path, &mut bytes)?;
        let scene = Scene::parse(&bytes)?;
        for entity in &scene.entities {
            imports.host.report_progress(0.0, path)?;
            let record = |component| entity.components.get(component).unwrap_or(&Value::Null);
            let own = TransformRecord::deserialize(record("transform")).unwrap_or_default();
            let place = entity.parent.as_ref().map_or(Placement::ROOT, |parent| places[parent]).then(&own);
            places.insert(&entity.id, place);
            let matrix = DMat4::from_scale_rotation_translation(place.scale, place.rotation, place.position).as_mat4();
            if record("shape").is_object() {
                let geometry = Kind::deserialize(&record("shape")["kind"]).unwrap_or(Kind::Box).geometry();
                let color = <[f32; 4]>::deserialize(&record("shape")["color"])
                    .map_or(Vec4::splat(0.6).with_w(1.0), |it| Color::from(it).to_linear());
                self.add_mesh(&geometry.vertices, &geometry.indices, matrix, Paint { color, texture: None });
            }
            if let Some(source) = record("model")["source"].as_str().filter(|_| self.triangles.len() < MOST_TRIANGLES) {
                // A missing model is the scene's problem, not the picture's.
                self.add_asset(imports, source, matrix, false).ok();
            }
        }
        Ok(format!("{} entities", scene.entities.len()))
    }

    fn add_asset(&mut self, imports: &Imports, path: &str, matrix: Mat4, is_whole: bool) -> Result<String> {
        let mut data = Vec::<u8>::new();
        self.files.extend((!self.files.iter().any(|file| file == path)).then(|| path.to_owned()));
        let asset = imports.assets.load(path, &mut data)?;
        self.files.extend(asset.dependencies);
        let texture = |image: &Image| {
            Ok(Rc::new(Texture {
                width: image.width as usize,
                height: image.height as usize,
                pixels: image.pixels.read(&data)?.to_vec(),
            }))
        };
        match asset.kind.as_str() {
            Image::KIND if is_whole => {
                self.flat = Some(raster::shrink(&*texture(&serde_json::from_str(&asset.description)?)?))
            }
            Model::KIND => {
                let model: Model = serde_json::from_str(&asset.description)?;
                let textures = model.images.iter().map(texture).collect::<Result<Vec<_>>>()?;
                let shown = Variant::shown(&model.variants, &[]);
                for member in
                    model.members.iter().filter(|it| is_whole && Variant::is_among(it.variant, &shown)).take(1000)
                {
                    self.add_asset(imports, &member.source, Mat4::from_cols_array(&member.matrix), false).ok();
                }
                let parts = model.parts.iter().filter(|part| Variant::is_among(part.variant, &shown));
                for (part, mesh) in parts.filter_map(|part| Some((part, model.meshes.get(part.mesh)?))) {
                    let material =
                        mesh.material.and_then(|index| model.materials.get(index)).cloned().unwrap_or_default();
                    let paint = Paint {
                        color: material.color.into(),
                        texture: material
                            .texture
                            .or(material.layers.first().and_then(|it| it.texture))
                            .and_then(|index| textures.get(index).cloned()),
                    };
                    self.add_mesh(
                        mesh.vertices.read(&data)?,
                        mesh.indices.read(&data)?,
                        matrix * Mat4::from_cols_array(&part.matrix),
                        paint,
                    );
                }
            }
            _ => {}
        }
        let facts: Map<String, Value> = serde_json::from_str(&asset.facts).unwrap_or_default();
        Ok(Vec::from_iter(facts.iter().map(|(name, value)| format!("{name} {value}"))).join(", "))
    }

    fn add_mesh(&mut self, vertices: &[Vertex], indices: &[u32], matrix: Mat4, paint: Paint) {
        let (paint, room) = (Rc::new(paint), MOST_TRIANGLES.saturating_sub(self.triangles.len()));
        let corner = |index: u32| {
            vertices
                .get(index as usize)
                .map(|it| Vertex { position: matrix.transform_point3(it.position.into()).into(), ..*it })
        };
        let triangle = |&[a, b, c]: &[u32; 3]| {
            Some(Triangle { corners: [corner(a)?, corner(b)?, corner(c)?], paint: Rc::clone(&paint) })
        };
        self.triangles.extend(indices.as_chunks().0.iter().take(room).filter_map(triangle));
    }
}
