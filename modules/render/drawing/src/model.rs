//! Bringing model assets into the renderer.

use std::collections::HashMap;
use std::rc::Rc;

use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::assets::{self, Material, Members, Placed, Variant, Vertex};
use mortise_sdk::glam::{Affine3A, Mat4, Vec3, Vec4};
use mortise_sdk::{Error, Result, log};

use crate::loading::{item, load};
use crate::{Cache, Finish, Geometry, Layer, Piece, Resource, Skeleton, Texture, Usage};

/// A model file in the renderer.
#[derive(Default)]
pub struct Model {
    /// What is drawn, at rest.
    pub parts: Vec<Part>,
    /// What its clips move. Its members stand still.
    pub skeleton: Skeleton,
    /// What can be shown or hidden.
    pub variants: Vec<Variant>,
    /// The other assets that it is made of.
    pub members: Vec<String>,
    /// Its own images that are used as colours, by their indices.
    pub images: HashMap<usize, Rc<Texture>>,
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
    /// The variant that it belongs to.
    pub variant: Option<usize>,
}

impl Part {
    /// Whether a clip changes its shape, and so needs a pose of its mesh.
    pub fn bends(&self) -> bool {
        self.skin.is_some() || !self.weights.is_empty()
    }

    fn new(piece: Piece, finish: Rc<Finish>) -> Self {
        Self { piece, finish, has_own_tint: false, node: None, skin: None, weights: Vec::new(), variant: None }
    }
}

impl Model {
    /// No more members are loaded once their data comes to this many bytes.
    pub const MEMBERS_BUDGET: usize = 1 << 30;

    /// Loads a model with all its members.
    pub fn load(assets: Assets, renderer: Renderer, path: &str) -> Result<Self> {
        let (described, data) = load(assets, path, assets::Model::KIND)?;
        let (mut whole, mut members) = (Self::upload(renderer, &described, &data)?, Members::of(&described));
        let (mut loaded, mut bytes) = (HashMap::new(), 0);
        while let Some((source, uses)) = members.take_nearest(Vec3::ZERO) {
            if bytes > Self::MEMBERS_BUDGET {
                log::warn!("`{path}` holds more than 1 GiB of models, so the farthest are left out");
                break;
            }
            if !loaded.contains_key(&source) {
                let model = load(assets, &source, assets::Model::KIND).and_then(|(described, data)| {
                    bytes += data.len();
                    Ok((Self::upload(renderer, &described, &data)?, described.members))
                });
                let model = model.or_else(|error| {
                    log::warn!("the model `{source}` in `{path}` is shown as a box: {error}");
                    Self::placeholder(renderer).map(|model| (model, Vec::new()))
                })?;
                loaded.insert(source.clone(), model);
            }
            let (model, inner) = &loaded[&source];
            for placed in &uses {
                whole.parts.extend(model.parts_as(placed));
                members.add_within(placed, inner, &model.variants);
            }
        }
        if whole.parts.is_empty() {
            return Err(Error::invalid("it has no triangles to show"));
        }
        Ok(Self { members: loaded.into_keys().collect(), ..whole })
    }

    /// Its parts as those of the outermost model that it is a member of.
    pub fn parts_as(&self, placed: &Placed) -> impl Iterator<Item = Part> {
        let (shown, tint) = (Variant::shown(&self.variants, &placed.member.choices), placed.member.tint);
        self.parts.iter().filter(move |part| Variant::is_among(part.variant, &shown)).map(move |part| {
            let piece = Piece {
                local: Affine3A::from_mat4(placed.matrix()) * part.piece.local,
                tint: tint.map_or(part.piece.tint, |it| Color::from(it).to_linear()),
                ..part.piece.clone()
            };
            // Its layers belong to its own variants, which mean nothing in the outer model.
            let finish = match part.finish.layers.is_empty() {
                true => Rc::clone(&part.finish),
                false => Rc::new(part.finish.with_layers_of(&[])),
            };
            Part { has_own_tint: tint.is_some(), variant: placed.member.variant, ..Part::new(piece, finish) }
        })
    }

    /// A cube that is magenta unless it is tinted.
    pub fn placeholder(renderer: Renderer) -> Result<Self> {
        let finish = Rc::new(Finish::default());
        let piece = Piece::new(Geometry::cube().upload(renderer)?.into(), finish.upload(renderer)?.into());
        let piece = Piece { tint: Vec4::new(1.0, 0.0, 1.0, 1.0), ..piece };
        Ok(Self { parts: vec![Part::new(piece, finish)], ..Self::default() })
    }

    /// A model without its members, from its description and its data.
    pub fn upload(renderer: Renderer, model: &assets::Model, data: &[u8]) -> Result<Self> {
        let (mut textures, mut images) = (Cache::default(), HashMap::new());
        let mut texture = |image: usize, usage: Usage| {
            let upload = |_: &_| Texture::upload(renderer, item(&model.images, image, "image")?, data, usage);
            let texture = textures.get((image, usage), upload)?;
            images.extend((usage == Usage::Color).then(|| (image, Rc::clone(&texture))));
            Ok::<_, Error>(texture)
        };
        let mut upload_material = |values: &Material| {
            let mut finish = Finish { values: values.clone(), ..Finish::default() };
            for ((place, image), usage) in finish.textures.iter_mut().zip(values.textures()).zip(Usage::OF_TEXTURES) {
                *place = image.map(|image| texture(image, usage)).transpose()?;
            }
            finish.weights = values.layer_weights.map(|image| texture(image, Usage::Data)).transpose()?;
            for layer in &values.layers {
                let texture = layer.texture.map(|image| texture(image, Usage::Color)).transpose()?;
                finish.layers.push(Layer { texture, size: layer.size, variant: layer.variant });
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
                let local = Affine3A::from_mat4(Mat4::from_cols_array(&part.matrix));
                parts.push(Part {
                    node: part.node,
                    skin: part.skin.filter(|_| described.influences.length > 0),
                    weights: described.weights.clone(),
                    variant: part.variant,
                    ..Part::new(Piece { local, ..Piece::new(Rc::clone(mesh), Rc::clone(material)) }, Rc::clone(finish))
                });
            }
        }
        let (skeleton, variants) = (Skeleton::read(model, data)?, model.variants.clone());
        Ok(Self { parts, skeleton, variants, members: Vec::new(), images })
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
