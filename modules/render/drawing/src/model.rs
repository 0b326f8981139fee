//! Bringing image and model assets into the renderer.

use std::collections::HashMap;
use std::rc::Rc;

use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::importer::Asset;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::{AlphaMode, Renderer};
use mortise_sdk::assets::{self, Alpha, Assembly, Image, Material, Member, Vertex};
use mortise_sdk::glam::{Affine3A, Mat4, Vec3, Vec4};
use mortise_sdk::{Error, Result, log, serde_json};
use serde::de::DeserializeOwned;

use crate::{Geometry, Piece, Resource};

/// A model file in the renderer.
pub struct Model {
    parts: Vec<Part>,
    /// The other assets that it is made of.
    pub members: Vec<String>,
}

#[derive(Clone)]
struct Part {
    piece: Piece,
    /// Linear. It replaces the whole model's.
    tint: Option<Vec4>,
    /// The piece's material with blending on, for a tint that lets light through.
    see_through: Rc<Resource>,
}

impl Model {
    /// Loads a model or an assembly.
    pub fn load(assets: Assets, renderer: Renderer, path: &str) -> Result<Self> {
        let mut data = Vec::new();
        let asset = assets.load(path, &mut data)?;
        if asset.kind == Assembly::KIND {
            return Self::assemble(assets, renderer, path, describe(&asset, Assembly::KIND)?);
        }
        Self::upload(renderer, &describe(&asset, assets::Model::KIND)?, &data)
    }

    fn assemble(assets: Assets, renderer: Renderer, path: &str, assembly: Assembly) -> Result<Self> {
        let (mut loaded, mut parts, mut data) = (HashMap::new(), Vec::new(), Vec::new());
        for Member { source, matrix, tint } in assembly.members {
            if !loaded.contains_key(&source) {
                let model = assets.load(&source, &mut data).and_then(|asset| describe(&asset, assets::Model::KIND));
                let model = model.and_then(|model| Self::upload(renderer, &model, &data)).or_else(|error| {
                    log::warn!("the model `{source}` in `{path}` is shown as a box: {error}");
                    Self::placeholder(renderer)
                })?;
                loaded.insert(source.clone(), model);
            }
            let (matrix, tint) =
                (Affine3A::from_mat4(Mat4::from_cols_array(&matrix)), tint.map(|it| Color::from(it).to_linear()));
            parts.extend(loaded[&source].parts.iter().cloned().map(|mut part| {
                (part.piece.local, part.tint) = (matrix * part.piece.local, tint);
                part
            }));
        }
        if parts.is_empty() {
            return Err(Error::invalid("it has no models to show"));
        }
        Ok(Self { parts, members: loaded.into_keys().collect() })
    }

    /// A cube that is magenta unless it is tinted.
    fn placeholder(renderer: Renderer) -> Result<Self> {
        let material = |alpha| upload_material(renderer, &Material { alpha, ..Material::default() }, &[]).map(Rc::new);
        let piece = Piece::new(Geometry::cube().upload(renderer)?.into(), material(Alpha::Opaque)?);
        let piece = Piece { tint: Vec4::new(1.0, 0.0, 1.0, 1.0), ..piece };
        Ok(Self { parts: vec![Part { piece, tint: None, see_through: material(Alpha::Blend)? }], members: Vec::new() })
    }

    fn upload(renderer: Renderer, model: &assets::Model, data: &[u8]) -> Result<Self> {
        let textures =
            model.images.iter().map(|image| upload_image(renderer, image, data)).collect::<Result<Vec<_>>>()?;
        let both_ways = |material: &Material| {
            let usual = Rc::new(upload_material(renderer, material, &textures)?);
            let blended = Material { alpha: Alpha::Blend, ..material.clone() };
            Ok((usual, Rc::new(upload_material(renderer, &blended, &textures)?)))
        };
        let materials = model.materials.iter().map(both_ways).collect::<Result<Vec<_>>>()?;
        let plain = both_ways(&Material::default())?;
        let upload_mesh = |mesh: &assets::Mesh| {
            let (vertices, indices) = (mesh.vertices.read::<Vertex>(data)?, mesh.indices.read::<u32>(data)?);
            let materials = mesh.material.map_or(Ok(&plain), |index| item(&materials, index, "material"))?;
            let two_sided = mesh.material.is_some_and(|index| model.materials[index].two_sided);
            let mut indices = indices.to_vec();
            if !two_sided {
                add_missing_fronts(vertices, &mut indices);
            }
            let handle = (!indices.is_empty()).then(|| renderer.create_mesh(vertices, &indices)).transpose()?;
            Ok(handle.map(|handle| (Rc::new(Resource::new(renderer, handle)), materials)))
        };
        let meshes = model.meshes.iter().map(upload_mesh).collect::<Result<Vec<_>>>()?;
        let mut parts = Vec::new();
        for part in &model.parts {
            if let Some((mesh, (material, see_through))) = item(&meshes, part.mesh, "mesh")? {
                let local = Affine3A::from_mat4(Mat4::from_cols_array(&part.matrix));
                let piece = Piece { local, ..Piece::new(Rc::clone(mesh), Rc::clone(material)) };
                parts.push(Part { piece, tint: None, see_through: Rc::clone(see_through) });
            }
        }
        if parts.is_empty() {
            return Err(Error::invalid("it has no triangles to show"));
        }
        Ok(Self { parts, members: Vec::new() })
    }

    /// Its meshes, with a linear tint.
    pub fn pieces(&self, tint: Option<Vec4>) -> impl Iterator<Item = Piece> {
        self.parts.iter().map(move |Part { piece, tint: own, see_through }| {
            let tint = own.or(tint).unwrap_or(piece.tint);
            let material = Rc::clone(if tint.w < 1.0 { see_through } else { &piece.material });
            Piece { tint, material, ..piece.clone() }
        })
    }
}

/// Models made for engines that draw both sides often have triangles wound against their own
/// normals, and would look inside out here. Each such triangle gets a twin that faces the other way.
fn add_missing_fronts(vertices: &[Vertex], indices: &mut Vec<u32>) {
    let twin = |&[a, b, c]: &[u32; 3]| {
        let corners = [vertices.get(a as usize)?, vertices.get(b as usize)?, vertices.get(c as usize)?];
        let [first, second, third] = corners.map(|corner| Vec3::from(corner.position));
        let front = (second - first).cross(third - first);
        corners.iter().all(|corner| front.dot(corner.normal.into()) < 0.0).then_some([a, c, b])
    };
    let twins: Vec<_> = indices.as_chunks().0.iter().filter_map(twin).collect();
    indices.extend(twins.as_flattened());
}

/// Loads an image as a texture that repeats.
pub fn load_texture(assets: Assets, renderer: Renderer, path: &str) -> Result<Resource> {
    let mut data = Vec::new();
    upload_image(renderer, &describe(&assets.load(path, &mut data)?, Image::KIND)?, &data)
}

fn describe<T: DeserializeOwned>(asset: &Asset, kind: &str) -> Result<T> {
    if asset.kind != kind {
        return Err(
            Error::invalid(format!("its kind is `{}`, not `{kind}`", asset.kind)).with_hint("choose another file")
        );
    }
    Ok(serde_json::from_str(&asset.description)?)
}

fn item<'a, T>(items: &'a [T], index: usize, noun: &str) -> Result<&'a T> {
    items.get(index).ok_or_else(|| Error::invalid(format!("it uses {noun} {index}, but has only {}", items.len())))
}

fn upload_image(renderer: Renderer, image: &Image, data: &[u8]) -> Result<Resource> {
    Ok(Resource::new(
        renderer,
        renderer.create_texture(image.width, image.height, image.pixels.read::<u8>(data)?, true)?,
    ))
}

fn upload_material(renderer: Renderer, material: &Material, textures: &[Resource]) -> Result<Resource> {
    let color = Color::from_linear(material.color.into());
    let resource = Resource::new(renderer, renderer.create_material(color, material.roughness, material.metallic)?);
    let handle = resource.handle();
    if let Some(index) = material.texture {
        renderer.set_material_texture(handle, item(textures, index, "image")?.handle())?;
    }
    let mode = match material.alpha {
        Alpha::Opaque => AlphaMode::Opaque,
        Alpha::Mask => AlphaMode::Mask,
        Alpha::Blend => AlphaMode::Blend,
    };
    renderer.set_material_alpha(handle, mode, material.cutoff)?;
    renderer.set_material_emission(handle, Color::from_linear(Vec3::from(material.emission).extend(1.0)), 1.0)?;
    renderer.set_material_two_sided(handle, material.two_sided)?;
    Ok(resource)
}
