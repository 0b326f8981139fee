//! All that a material of the renderer is made from.

use std::rc::Rc;

use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::{self, AlphaMode, MapKind, MaterialLayer, Renderer};
use mortise_sdk::assets::{Alpha, Material, Variant, Wrap};
use mortise_sdk::glam::Vec3;

use crate::{Resource, Texture};

/// What an image's bytes stand for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Usage {
    /// sRGB.
    Color,
    /// Plain numbers.
    Data,
}

impl Usage {
    /// Of a material's textures, in the order of [`Material::textures`].
    pub const OF_TEXTURES: [Self; 5] = [Self::Color, Self::Data, Self::Data, Self::Data, Self::Color];
}

/// What a layer with no texture shows.
const BARE: Color = Color::rgb(0.5, 0.5, 0.5);

/// One coat of a [`Finish`].
#[derive(Clone)]
pub struct Layer {
    /// None for plain grey.
    pub texture: Option<Rc<Texture>>,
    /// The metres that one repeat covers.
    pub size: f32,
    /// The variant of its model that it belongs to.
    pub variant: Option<usize>,
}

/// A surface whose files are loaded.
#[derive(Clone, Default)]
pub struct Finish {
    /// Its indices of images are not used.
    pub values: Material,
    /// In the order of [`Material::textures`].
    pub textures: [Option<Rc<Texture>>; 5],
    /// The metres that one repeat covers; 0 to use the mesh's texture coordinates.
    pub tiling: f32,
    /// The columns and rows of its texture.
    pub sheet: Option<[u32; 2]>,
    /// A surface shader.
    pub shader: Option<Rc<Resource>>,
    /// What that reads.
    pub parameters: Vec<f32>,
    /// What covers it.
    pub layers: Vec<Layer>,
    /// The layers' shares.
    pub weights: Option<Rc<Texture>>,
}

/// Equal for finishes that can share a material.
#[derive(PartialEq, Eq, Hash)]
pub struct FinishKey {
    numbers: [u32; 13],
    choices: [u8; 6],
    handles: ([Option<u64>; 5], Option<u64>),
    sheet: Option<[u32; 2]>,
    parameters: Vec<u32>,
    layers: Vec<(Option<u64>, u32)>,
    weights: Option<u64>,
}

impl Finish {
    /// For flat, unlit pictures in so many columns and rows.
    pub fn of_sheet(sheet: [u32; 2], pixelated: bool) -> Self {
        let values = Material {
            alpha: Alpha::Blend,
            two_sided: true,
            unlit: true,
            pixelated,
            wrap: [Wrap::Clamp; 2],
            roughness: 1.0,
            ..Material::default()
        };
        Self { values, sheet: Some(sheet), ..Self::default() }
    }

    /// With each layer whose variant is not among the `shown` replaced by the one before it.
    #[must_use]
    pub fn with_layers_of(&self, shown: &[bool]) -> Self {
        let mut below = Layer { texture: None, size: 1.0, variant: None };
        let mut settle = |layer: &Layer| {
            if Variant::is_among(layer.variant, shown) {
                below = Layer { variant: None, ..layer.clone() };
            }
            below.clone()
        };
        Self { layers: self.layers.iter().map(&mut settle).collect(), ..self.clone() }
    }

    /// For a cache of materials.
    pub fn key(&self) -> FinishKey {
        let it = &self.values;
        let ([red, green, blue, alpha], [x, y, z]) = (it.color, it.emission);
        let numbers = [
            red,
            green,
            blue,
            alpha,
            x,
            y,
            z,
            it.roughness,
            it.metallic,
            it.cutoff,
            it.normal_strength,
            it.occlusion_strength,
            self.tiling,
        ];
        let textures = self.textures.each_ref().map(|texture| handle(texture.as_ref()));
        FinishKey {
            numbers: numbers.map(f32::to_bits),
            choices: [
                it.alpha as u8,
                it.wrap[0] as u8,
                it.wrap[1] as u8,
                it.two_sided.into(),
                it.unlit.into(),
                it.pixelated.into(),
            ],
            handles: (textures, self.shader.as_ref().map(|shader| shader.handle())),
            sheet: self.sheet,
            parameters: self.parameters.iter().copied().map(f32::to_bits).collect(),
            layers: self.layers.iter().map(|it| (handle(it.texture.as_ref()), it.size.to_bits())).collect(),
            weights: handle(self.weights.as_ref()),
        }
    }

    /// Makes it a material of the renderer.
    pub fn upload(&self, renderer: Renderer) -> Result<Resource> {
        let values = &self.values;
        let color = Color::from_linear(values.color.into());
        let resource = Resource::new(renderer, renderer.create_material(color, values.roughness, values.metallic)?);
        let (material, [color_texture, maps @ ..]) = (resource.handle(), &self.textures);
        if let Some(texture) = color_texture {
            renderer.set_material_texture(material, texture.resource.handle())?;
        }
        let kinds = [
            (MapKind::Normal, values.normal_strength),
            (MapKind::MetallicRoughness, 1.0),
            (MapKind::Occlusion, values.occlusion_strength),
            (MapKind::Emission, 1.0),
        ];
        for (map, (kind, strength)) in maps.iter().zip(kinds) {
            if let Some(map) = map {
                renderer.set_material_map(material, kind, map.resource.handle(), strength)?;
            }
        }
        let mode = match values.alpha {
            Alpha::Opaque => AlphaMode::Opaque,
            Alpha::Mask => AlphaMode::Mask,
            Alpha::Add => AlphaMode::Add,
            Alpha::Multiply => AlphaMode::Multiply,
            _ => AlphaMode::Blend,
        };
        let [across, down] = values.wrap.map(|wrap| match wrap {
            Wrap::Repeat => renderer::Wrap::Repeat,
            Wrap::Mirror => renderer::Wrap::Mirror,
            Wrap::Clamp => renderer::Wrap::Clamp,
        });
        let (emission, strength) = (Vec3::from(values.emission), Vec3::from(values.emission).max_element().max(1.0));
        renderer.set_material_alpha(material, mode, values.cutoff)?;
        renderer.set_material_sampling(material, across, down, values.pixelated)?;
        renderer.set_material_emission(material, Color::from_linear((emission / strength).extend(1.0)), strength)?;
        renderer.set_material_two_sided(material, values.two_sided)?;
        renderer.set_material_unlit(material, values.unlit)?;
        renderer.set_material_tiling(material, self.tiling)?;
        if let Some([columns, rows]) = self.sheet {
            renderer.set_material_sheet(material, columns, rows)?;
        }
        if let Some(weights) = &self.weights {
            let describe = |layer: &Layer| MaterialLayer {
                texture: handle(layer.texture.as_ref()).unwrap_or(0),
                color: if layer.texture.is_some() { Color::WHITE } else { BARE },
                size: layer.size,
            };
            let layers = Vec::from_iter(self.layers.iter().map(describe));
            renderer.set_material_layers(material, weights.resource.handle(), &layers)?;
        }
        if let Some(shader) = &self.shader {
            renderer.set_material_surface(material, shader.handle(), &self.parameters)?;
        }
        Ok(resource)
    }
}

fn handle(texture: Option<&Rc<Texture>>) -> Option<u64> {
    texture.map(|texture| texture.resource.handle())
}
