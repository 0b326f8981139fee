//! Material files, and the `material` record that has the same fields.

use serde::Deserialize;

use crate::assets::Alpha;

/// An asset of the kind [`Overrides::KIND`], and the `material` record. What is absent stays as it was.
/// Colours are sRGB, and paths are from the project's folder.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[expect(missing_docs, reason = "the fields mean what those of `Material` do")]
#[non_exhaustive]
pub struct Overrides {
    /// A material file, which is applied first.
    pub source: Option<String>,
    pub color: Option<[f32; 4]>,
    pub texture: Option<String>,
    pub roughness: Option<f32>,
    pub metallic: Option<f32>,
    pub metallic_roughness_texture: Option<String>,
    pub normal_texture: Option<String>,
    pub normal_strength: Option<f32>,
    pub occlusion_texture: Option<String>,
    pub occlusion_strength: Option<f32>,
    pub emission: Option<[f32; 3]>,
    /// Multiplies the emission.
    pub emission_strength: Option<f32>,
    pub emission_texture: Option<String>,
    pub alpha: Option<Alpha>,
    pub cutoff: Option<f32>,
    pub two_sided: Option<bool>,
    pub unlit: Option<bool>,
    pub pixelated: Option<bool>,
    /// The metres that one repeat of the textures covers; 0 for the mesh's texture coordinates.
    pub tiling: Option<f32>,
    /// A WGSL file with a surface shader.
    pub shader: Option<String>,
    /// What that reads.
    pub parameters: Option<Vec<f32>>,
}

impl Overrides {
    /// Its kind.
    pub const KIND: &str = "material";
    /// The kind of a WGSL file, whose description is its text as a JSON string.
    pub const SHADER_KIND: &str = "shader";

    /// Its image files, in the order of [`crate::assets::Material::textures`].
    pub fn textures(&self) -> [&Option<String>; 5] {
        [
            &self.texture,
            &self.normal_texture,
            &self.metallic_roughness_texture,
            &self.occlusion_texture,
            &self.emission_texture,
        ]
    }
}
