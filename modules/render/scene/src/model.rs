//! Bringing image and model assets into the renderer.

use std::rc::Rc;

use mortise_drawing::{Piece, Resource};
use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::{AlphaMode, Renderer};
use mortise_sdk::assets::{self, Alpha, Image, Material, Vertex};
use mortise_sdk::glam::{Affine3A, Mat4, Vec3, Vec4};
use mortise_sdk::{Error, Result, serde_json};
use serde::de::DeserializeOwned;

/// A model file in the renderer.
pub struct Model {
    parts: Vec<Part>,
}

struct Part {
    piece: Piece,
    /// The piece's material with blending on, for a tint that lets light through.
    see_through: Rc<Resource>,
}

impl Model {
    pub fn load(assets: Assets, renderer: Renderer, path: &str) -> Result<Self> {
        let (model, data) = load::<assets::Model>(assets, path, assets::Model::KIND)?;
        let textures =
            model.images.iter().map(|image| upload_image(renderer, image, &data)).collect::<Result<Vec<_>>>()?;
        let both_ways = |material: &Material| {
            let usual = Rc::new(upload_material(renderer, material, &textures)?);
            let blended = Material { alpha: Alpha::Blend, ..material.clone() };
            Ok((usual, Rc::new(upload_material(renderer, &blended, &textures)?)))
        };
        let materials = model.materials.iter().map(both_ways).collect::<Result<Vec<_>>>()?;
        let plain = both_ways(&Material::default())?;
        let upload_mesh = |mesh: &assets::Mesh| {
            let (vertices, indices) = (mesh.vertices.read::<Vertex>(&data)?, mesh.indices.read::<u32>(&data)?);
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
                parts.push(Part { piece, see_through: Rc::clone(see_through) });
            }
        }
        if parts.is_empty() {
            return Err(Error::invalid("it has no triangles to show"));
        }
        Ok(Self { parts })
    }

    pub fn pieces(&self, tint: Vec4) -> impl Iterator<Item = Piece> {
        self.parts.iter().map(move |Part { piece, see_through }| {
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

pub fn load_texture(assets: Assets, renderer: Renderer, path: &str) -> Result<Resource> {
    let (image, data) = load(assets, path, Image::KIND)?;
    upload_image(renderer, &image, &data)
}

/// An asset's description and data.
fn load<T: DeserializeOwned>(assets: Assets, path: &str, kind: &str) -> Result<(T, Vec<u8>)> {
    let mut data = Vec::new();
    let asset = assets.load(path, &mut data)?;
    if asset.kind != kind {
        return Err(
            Error::invalid(format!("its kind is `{}`, not `{kind}`", asset.kind)).with_hint("choose another file")
        );
    }
    Ok((serde_json::from_str(&asset.description)?, data))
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
