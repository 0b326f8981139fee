//! All that a material of the renderer is made from.

use std::rc::Rc;

use mortise_sdk::Result;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::renderer::{self, AlphaMode, MapKind, Renderer};
use mortise_sdk::assets::{Alpha, Material, Wrap};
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
}

/// Equal for finishes that can share a material.
#[derive(PartialEq, Eq, Hash)]
pub struct FinishKey {
    numbers: [u32; 13],
    choices: [u8; 6],
    handles: ([Option<u64>; 5], Option<u64>),
    sheet: Option<[u32; 2]>,
    parameters: Vec<u32>,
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
        let textures = self.textures.each_ref().map(|texture| texture.as_ref().map(|it| it.resource.handle()));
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
            Alpha::Blend => AlphaMode::Blend,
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
        if let Some(shader) = &self.shader {
            renderer.set_material_surface(material, shader.handle(), &self.parameters)?;
        }
        Ok(resource)
    }
}
