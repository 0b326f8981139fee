//! From records to pieces, with the meshes and materials that entities share.

use std::rc::Rc;

use mortise_drawing::shapes::Kind;
use mortise_drawing::{Cache, Files, Finish, FinishKey, Held, Model, Piece, Resource, Texture, Usage};
use mortise_sdk::Result;
use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::assets::{Alpha, Material, Overrides, Variant};
use mortise_sdk::glam::{Affine3A, UVec2, Vec3, Vec4};

use crate::patterns::Pattern;
use crate::records;

/// What one entity is drawn with.
#[derive(Default)]
pub struct Look {
    /// A model's come first, in the order of its parts.
    pub pieces: Vec<Piece>,
    pub model: Option<Rc<Model>>,
    pub held: Held,
    pub pattern: Option<Rc<Texture>>,
    /// In the order in which they apply.
    overrides: Vec<Rc<Overrides>>,
}

pub struct Library {
    renderer: Renderer,
    pub files: Files,
    meshes: Cache<Kind, Resource>,
    materials: Cache<FinishKey, Resource>,
    patterns: Cache<Pattern, Texture>,
}

impl Library {
    pub fn new(renderer: Renderer, assets: Assets) -> Self {
        let (meshes, materials, patterns) = Default::default();
        Self { renderer, files: Files::new(renderer, assets), meshes, materials, patterns }
    }

    /// Has the pieces that are added afterwards take on a `material` record.
    pub fn add_material(&mut self, look: &mut Look, record: Overrides) -> Result<()> {
        self.files.overrides(&mut look.held, Rc::new(record)).map(|overrides| look.overrides = overrides)
    }

    pub fn add_shape(&mut self, look: &mut Look, shape: records::Shape) -> Result<()> {
        let values = Material {
            roughness: shape.roughness,
            metallic: shape.metallic,
            emission: [shape.glow; 3],
            ..Material::default()
        };
        let mut finish = Finish { values, tiling: shape.texture_scale, ..Finish::default() };
        match (shape.texture.filter(|path| !path.is_empty()), shape.pattern) {
            (Some(path), _) => finish.textures[0] = self.files.texture(&mut look.held, &path, Usage::Color),
            (None, Pattern::None) => {}
            (None, pattern) => {
                look.pattern = Some(self.pattern(pattern)?);
                finish.textures[0].clone_from(&look.pattern);
                finish.tiling *= pattern.squares() as f32;
            }
        }
        self.add_solid(look, shape.kind, finish, Color::from(shape.color).to_linear(), Affine3A::IDENTITY)
    }

    pub fn add_model(&mut self, look: &mut Look, record: records::Model) -> Result<()> {
        let tint = record.tint.map(|tint| Color::from(tint).to_linear());
        let Some(model) = self.files.model(&mut look.held, &record.source) else {
            let color = tint.unwrap_or(Color::from(record.placeholder_color).to_linear());
            return self.add_solid(
                look,
                Kind::Box,
                Finish::default(),
                color,
                Affine3A::from_scale(record.placeholder_size),
            );
        };
        let shown = Variant::shown(&model.variants, &record.variants.unwrap_or_default());
        for part in &model.parts {
            let mut piece =
                Piece { tint: tint.filter(|_| !part.has_own_tint).unwrap_or(part.piece.tint), ..part.piece.clone() };
            let lacks_layers = part.finish.layers.iter().any(|layer| !Variant::is_among(layer.variant, &shown));
            if piece.tint.w < 1.0 || !look.overrides.is_empty() || lacks_layers {
                piece.material = self.material(look, part.finish.with_layers_of(&shown), piece.tint)?;
            }
            piece.is_hidden = !Variant::is_among(part.variant, &shown);
            look.pieces.push(piece);
        }
        look.model = Some(model);
        Ok(())
    }

    /// Frees what no look uses any more.
    pub fn sweep(&mut self) {
        self.meshes.sweep();
        self.materials.sweep();
        self.patterns.sweep();
        self.files.sweep();
    }

    fn pattern(&mut self, pattern: Pattern) -> Result<Rc<Texture>> {
        self.patterns.get(pattern, |pattern| {
            let (side, pixels) = pattern.image();
            let resource = Resource::new(self.renderer, self.renderer.create_texture(side, side, &pixels, true)?);
            Ok(Texture { resource, size: UVec2::splat(side) })
        })
    }

    /// The colour is a tint, so that solids of all colours are drawn together, unless a material may replace it.
    fn add_solid(
        &mut self,
        look: &mut Look,
        kind: Kind,
        mut finish: Finish,
        color: Vec4,
        local: Affine3A,
    ) -> Result<()> {
        let mut tint = color;
        if !look.overrides.is_empty() {
            let values = &mut finish.values;
            (values.color, values.emission, tint) =
                (color.into(), (Vec3::from(values.emission) * color.truncate()).into(), Vec4::ONE);
            values.alpha = if color.w < 1.0 { Alpha::Blend } else { Alpha::Opaque };
        }
        let mesh = self.meshes.get(kind, |kind| kind.upload(self.renderer))?;
        let material = self.material(look, finish, tint)?;
        look.pieces.push(Piece { local, tint, ..Piece::new(mesh, material) });
        Ok(())
    }

    fn material(&mut self, look: &mut Look, mut finish: Finish, tint: Vec4) -> Result<Rc<Resource>> {
        look.overrides.iter().for_each(|overrides| self.files.apply(&mut look.held, overrides, &mut finish));
        if tint.w < 1.0 && matches!(finish.values.alpha, Alpha::Opaque | Alpha::Mask) {
            finish.values.alpha = Alpha::Blend;
        }
        self.materials.get(finish.key(), |_| finish.upload(self.renderer))
    }
}
