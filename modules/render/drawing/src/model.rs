//! Bringing model assets into the renderer.

use std::collections::HashMap;
use std::rc::Rc;

use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::assets::{self, Assembly, Material, Member, Vertex};
use mortise_sdk::glam::{Affine3A, Mat4, Vec3, Vec4};
use mortise_sdk::{Error, Result, log};

use crate::loading::{describe, item, load};
use crate::{Cache, Finish, Geometry, Piece, Resource, Skeleton, Texture, Usage};

/// A model file in the renderer.
#[derive(Default)]
pub struct Model {
    /// What is drawn, at rest.
    pub parts: Vec<Part>,
    /// What its clips move. An assembly has no clips.
    pub skeleton: Skeleton,
    /// The other assets that it is made of.
    pub members: Vec<String>,
}

/// One use of a mesh in a [`Model`].
#[derive(Clone)]
pub struct Part {
    /// As the file has it.
    pub piece: Piece,
    /// What the piece's material was made from.
    pub finish: Rc<Finish>,
    /// Whether the piece's tint stands, whatever the whole model's is.
    pub has_own_tint: bool,
    /// The node of the skeleton that carries it.
    pub node: Option<usize>,
    /// The skin of the skeleton that bends it.
    pub skin: Option<usize>,
    /// For each of its mesh's morph targets, the weight at rest.
    pub weights: Vec<f32>,
}

impl Part {
    /// Whether a clip changes its shape, and so needs a pose of its mesh.
    pub fn bends(&self) -> bool {
        self.skin.is_some() || !self.weights.is_empty()
    }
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
        let (mut loaded, mut parts) = (HashMap::new(), Vec::new());
        for Member { source, matrix, tint } in assembly.members {
            if !loaded.contains_key(&source) {
                let model = load(assets, &source, assets::Model::KIND);
                let model = model.and_then(|(model, data)| Self::upload(renderer, &model, &data)).or_else(|error| {
                    log::warn!("the model `{source}` in `{path}` is shown as a box: {error}");
                    Self::placeholder(renderer)
                })?;
                loaded.insert(source.clone(), model);
            }
            parts.extend(loaded[&source].parts.iter().cloned().map(|mut part| {
                part.piece.local = affine(&matrix) * part.piece.local;
                part.piece.tint = tint.map_or(part.piece.tint, |it| Color::from(it).to_linear());
                Part { has_own_tint: tint.is_some(), node: None, skin: None, weights: Vec::new(), ..part }
            }));
        }
        if parts.is_empty() {
            return Err(Error::invalid("it has no models to show"));
        }
        Ok(Self { parts, members: loaded.into_keys().collect(), ..Self::default() })
    }

    /// A cube that is magenta unless it is tinted.
    fn placeholder(renderer: Renderer) -> Result<Self> {
        let finish = Rc::new(Finish::default());
        let piece = Piece::new(Geometry::cube().upload(renderer)?.into(), finish.upload(renderer)?.into());
        let piece = Piece { tint: Vec4::new(1.0, 0.0, 1.0, 1.0), ..piece };
        let part = Part { piece, finish, has_own_tint: false, node: None, skin: None, weights: Vec::new() };
        Ok(Self { parts: vec![part], ..Self::default() })
    }

    fn upload(renderer: Renderer, model: &assets::Model, data: &[u8]) -> Result<Self> {
        let mut textures = Cache::default();
        let mut upload_material = |values: &Material| {
            let mut finish = Finish { values: values.clone(), ..Finish::default() };
            for ((texture, image), usage) in finish.textures.iter_mut().zip(values.textures()).zip(Usage::OF_TEXTURES) {
                let upload =
                    |&(image, usage): &_| Texture::upload(renderer, item(&model.images, image, "image")?, data, usage);
                *texture = image.map(|image| textures.get((image, usage), upload)).transpose()?;
            }
            Ok((Rc::new(finish.upload(renderer)?), Rc::new(finish)))
        };
        let materials = model.materials.iter().map(&mut upload_material).collect::<Result<Vec<_>>>()?;
        let plain = upload_material(&Material::default())?;
        let upload_mesh = |mesh: &assets::Mesh| {
            let (vertices, mut indices) =
                (mesh.vertices.read::<Vertex>(data)?, mesh.indices.read::<u32>(data)?.to_vec());
            let material = mesh.material.map_or(Ok(&plain), |index| item(&materials, index, "material"))?;
            if indices.is_empty() {
                return Ok(None);
            } else if !material.1.values.two_sided {
                add_missing_fronts(vertices, &mut indices);
            }
            let resource = Resource::new(renderer, renderer.create_mesh(vertices, &indices)?);
            if mesh.influences.length + mesh.targets.length > 0 {
                renderer.set_mesh_rig(
                    resource.handle(),
                    mesh.influences.read::<u8>(data)?,
                    mesh.targets.read::<u8>(data)?,
                )?;
            }
            Ok(Some((Rc::new(resource), material)))
        };
        let meshes = model.meshes.iter().map(upload_mesh).collect::<Result<Vec<_>>>()?;
        let mut parts = Vec::new();
        for part in &model.parts {
            if let Some((mesh, (material, finish))) = item(&meshes, part.mesh, "mesh")? {
                let described = &model.meshes[part.mesh];
                parts.push(Part {
                    piece: Piece { local: affine(&part.matrix), ..Piece::new(Rc::clone(mesh), Rc::clone(material)) },
                    finish: Rc::clone(finish),
                    has_own_tint: false,
                    node: part.node,
                    skin: part.skin.filter(|_| described.influences.length > 0),
                    weights: described.weights.clone(),
                });
            }
        }
        if parts.is_empty() {
            return Err(Error::invalid("it has no triangles to show"));
        }
        Ok(Self { parts, skeleton: Skeleton::read(model, data)?, members: Vec::new() })
    }
}

fn affine(columns: &[f32; 16]) -> Affine3A {
    Affine3A::from_mat4(Mat4::from_cols_array(columns))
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
