//! The meshes, materials, textures and models that entities share.

use std::rc::Rc;

use mortise_drawing::shapes::Kind;
use mortise_drawing::{Cache, Model, Piece, Resource, load_texture};
use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::files::PathBatch;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::{AlphaMode, Renderer};
use mortise_sdk::glam::Affine3A;
use mortise_sdk::{Result, log};

use crate::patterns::Pattern;
use crate::records;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Picture {
    Pattern(Pattern),
    File(String),
}

/// All of a shape's surface but its colour, which is the instance's tint. Numbers are `f32` bits.
#[derive(PartialEq, Eq, Hash)]
struct Finish {
    roughness: u32,
    metallic: u32,
    glow: u32,
    see_through: bool,
    /// With the metres that one repeat covers.
    picture: Option<(Picture, u32)>,
}

/// What one entity is drawn with. Holding it keeps the files behind it loaded. A file that could
/// not be loaded is held as none, so that it is tried and reported only once.
#[derive(Default)]
pub struct Look {
    pub pieces: Vec<Piece>,
    texture: Option<Rc<Option<Resource>>>,
    model: Option<Rc<Option<Model>>>,
}

impl Look {
    pub fn uses_files(&self) -> bool {
        self.model.is_some() || self.texture.is_some()
    }
}

pub struct Library {
    renderer: Renderer,
    assets: Assets,
    meshes: Cache<Kind, Resource>,
    materials: Cache<Finish, Resource>,
    textures: Cache<Picture, Option<Resource>>,
    models: Cache<String, Option<Model>>,
    assets_cursor: u64,
}

impl Library {
    pub fn new(renderer: Renderer, assets: Assets) -> Self {
        let (meshes, materials, textures, models) = Default::default();
        Self { renderer, assets, meshes, materials, textures, models, assets_cursor: 0 }
    }

    pub fn add_shape(&mut self, look: &mut Look, shape: records::Shape) -> Result<()> {
        let picture = match (shape.texture.filter(|path| !path.is_empty()), shape.pattern) {
            (Some(path), _) => Some((Picture::File(path), shape.texture_scale)),
            (None, Pattern::None) => None,
            (None, pattern) => Some((Picture::Pattern(pattern), shape.texture_scale * pattern.squares() as f32)),
        };
        look.texture = picture.as_ref().map(|(picture, _)| self.texture(picture.clone())).transpose()?;
        let finish = Finish {
            roughness: shape.roughness.to_bits(),
            metallic: shape.metallic.to_bits(),
            glow: shape.glow.to_bits(),
            see_through: shape.color[3] < 1.0,
            picture: picture.map(|(picture, size)| (picture, size.to_bits())),
        };
        let texture = look.texture.as_deref().and_then(Option::as_ref);
        look.pieces
            .push(Piece { tint: Color::from(shape.color).to_linear(), ..self.solid(shape.kind, finish, texture)? });
        Ok(())
    }

    pub fn add_model(&mut self, look: &mut Look, record: records::Model) -> Result<()> {
        let load = |path: &String| {
            let loaded = (!path.is_empty()).then(|| Model::load(self.assets, self.renderer, path));
            let warn = |error: &_| log::warn!("the model `{path}` is shown as a box: {error}");
            Ok(loaded.and_then(|loaded| loaded.inspect_err(warn).ok()))
        };
        let tint = record.tint.map(Color::from);
        if let Some(model) = &**look.model.insert(self.models.get(record.source, load)?) {
            look.pieces.extend(model.pieces(tint.map(Color::to_linear)));
            return Ok(());
        }
        let color = tint.unwrap_or(record.placeholder_color.into());
        let finish = Finish {
            roughness: 0.8_f32.to_bits(),
            metallic: 0,
            glow: 0,
            see_through: color.alpha < 1.0,
            picture: None,
        };
        let local = Affine3A::from_scale(record.placeholder_size);
        look.pieces.push(Piece { local, tint: color.to_linear(), ..self.solid(Kind::Box, finish, None)? });
        Ok(())
    }

    /// Forgets what was made from files that have changed. True if there was any.
    pub fn follow_files(&mut self) -> Result<bool> {
        let PathBatch { cursor, paths } = self.assets.changes(self.assets_cursor)?;
        self.assets_cursor = cursor;
        if paths.is_empty() {
            return Ok(false);
        }
        let is_stale = |picture: &Picture| matches!(picture, Picture::File(path) if paths.contains(path));
        self.materials.forget(|finish, _| finish.picture.as_ref().is_some_and(|(picture, _)| is_stale(picture)));
        let uses = |path: &String, model: &Option<Model>| {
            model.iter().flat_map(|it| &it.members).chain([path]).any(|it| paths.contains(it))
        };
        Ok(self.textures.forget(|picture, _| is_stale(picture)) | self.models.forget(uses))
    }

    /// Frees what no look uses any more.
    pub fn sweep(&mut self) {
        self.meshes.sweep();
        self.materials.sweep();
        self.textures.sweep();
        self.models.sweep();
    }

    fn texture(&mut self, picture: Picture) -> Result<Rc<Option<Resource>>> {
        self.textures.get(picture, |picture| match picture {
            Picture::Pattern(pattern) => {
                let (side, pixels) = pattern.image();
                Ok(Some(Resource::new(self.renderer, self.renderer.create_texture(side, side, &pixels, true)?)))
            }
            Picture::File(path) => {
                let warn = |error: &_| log::warn!("the texture `{path}` is not shown: {error}");
                Ok(load_texture(self.assets, self.renderer, path).inspect_err(warn).ok())
            }
        })
    }

    fn solid(&mut self, kind: Kind, finish: Finish, texture: Option<&Resource>) -> Result<Piece> {
        let renderer = self.renderer;
        let mesh = self.meshes.get(kind, |kind| kind.geometry().upload(renderer))?;
        let material = self.materials.get(finish, |finish| {
            let [roughness, metallic, glow] = [finish.roughness, finish.metallic, finish.glow].map(f32::from_bits);
            let material = Resource::new(renderer, renderer.create_material(Color::WHITE, roughness, metallic)?);
            renderer.set_material_emission(material.handle(), Color::WHITE, glow)?;
            if finish.see_through {
                renderer.set_material_alpha(material.handle(), AlphaMode::Blend, 0.0)?;
            }
            if let (Some(texture), Some((_, size))) = (texture, &finish.picture) {
                renderer.set_material_texture(material.handle(), texture.handle())?;
                renderer.set_material_tiling(material.handle(), f32::from_bits(*size))?;
            }
            Ok(material)
        })?;
        Ok(Piece::new(mesh, material))
    }
}
