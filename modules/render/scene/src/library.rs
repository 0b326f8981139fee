//! From records to pieces, with the meshes and materials that entities share.

use std::rc::Rc;

use mortise_drawing::shapes::Kind;
use mortise_drawing::{Cache, Finish, FinishKey, Model, Piece, Resource, Texture, Usage};
use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::assets::{Alpha, Material, Overrides};
use mortise_sdk::glam::{Affine3A, UVec2, Vec3, Vec4};
use mortise_sdk::{Error, Result};

use crate::files::{Files, Held};
use crate::patterns::Pattern;
use crate::records;

/// Material files may build on one another this many times.
const MOST_SOURCES: usize = 8;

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
        let source = |last: &Rc<Overrides>| self.files.material(&mut look.held, last.source.as_ref()?);
        let chain = Vec::from_iter(std::iter::successors(Some(Rc::new(record)), source).take(MOST_SOURCES + 2));
        if chain.len() > MOST_SOURCES + 1 {
            return Err(Error::invalid(format!("its sources form a cycle, or are more than {MOST_SOURCES}"))
                .with_hint("clear the `source` of one of them"));
        }
        look.overrides = chain.into_iter().rev().collect();
        Ok(())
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
        for part in &model.parts {
            let mut piece =
                Piece { tint: tint.filter(|_| !part.has_own_tint).unwrap_or(part.piece.tint), ..part.piece.clone() };
            if piece.tint.w < 1.0 || !look.overrides.is_empty() {
                piece.material = self.material(look, Finish::clone(&part.finish), piece.tint)?;
            }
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
        let mesh = self.meshes.get(kind, |kind| kind.geometry().upload(self.renderer))?;
        let material = self.material(look, finish, tint)?;
        look.pieces.push(Piece { local, tint, ..Piece::new(mesh, material) });
        Ok(())
    }

    fn material(&mut self, look: &mut Look, mut finish: Finish, tint: Vec4) -> Result<Rc<Resource>> {
        look.overrides.iter().for_each(|overrides| apply(overrides, &mut finish, &mut self.files, &mut look.held));
        if tint.w < 1.0 {
            finish.values.alpha = Alpha::Blend;
        }
        self.materials.get(finish.key(), |_| finish.upload(self.renderer))
    }
}

fn apply(given: &Overrides, finish: &mut Finish, files: &mut Files, held: &mut Held) {
    fn replace<T>(own: &mut T, given: Option<T>) {
        if let Some(value) = given {
            *own = value;
        }
    }
    let named = |path: &&String| !path.is_empty();
    for ((texture, path), usage) in finish.textures.iter_mut().zip(given.textures()).zip(Usage::OF_TEXTURES) {
        replace(texture, path.as_ref().filter(named).map(|path| files.texture(held, path, usage)));
    }
    replace(&mut finish.shader, given.shader.as_ref().filter(named).map(|path| files.shader(held, path)));
    replace(&mut finish.parameters, given.parameters.clone());
    replace(&mut finish.tiling, given.tiling);

    // A map multiplies its numbers, so one that comes without them is shown as it is.
    let (values, has_map) = (&mut finish.values, given.textures().map(|path| path.as_ref().filter(named).is_some()));
    let [color, _, finish_map, _, emission_map] = has_map.map(|has_map| has_map.then_some(1.0));
    replace(&mut values.color, given.color.map(|it| Color::from(it).to_linear().into()).or(color.map(|one| [one; 4])));
    replace(&mut values.roughness, given.roughness.or(finish_map));
    replace(&mut values.metallic, given.metallic.or(finish_map));
    replace(
        &mut values.emission,
        given.emission.map(|it| Color::from(it).to_linear().truncate().into()).or(emission_map.map(|one| [one; 3])),
    );
    values.emission = values.emission.map(|light| light * given.emission_strength.unwrap_or(1.0));
    replace(&mut values.normal_strength, given.normal_strength);
    replace(&mut values.occlusion_strength, given.occlusion_strength);
    replace(&mut values.alpha, given.alpha.or(given.color.filter(|[.., alpha]| *alpha < 1.0).map(|_| Alpha::Blend)));
    replace(&mut values.cutoff, given.cutoff);
    replace(&mut values.two_sided, given.two_sided);
    replace(&mut values.unlit, given.unlit);
    replace(&mut values.pixelated, given.pixelated);
}
