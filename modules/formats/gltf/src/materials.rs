//! Materials, and their images.

use std::collections::HashMap;

use gltf::json::material::AlphaMode;
use gltf::json::texture::{MagFilter, WrappingMode};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index};
use mortise_sdk::assets::{Alpha, Image, Material, Wrap};
use mortise_sdk::{Context, Error, ErrorKind, Result, Sink, log};

use crate::file::{item, known};
use crate::resources::{Resources, SIZE_LIMIT, too_large};

/// The file's materials in order, and the images that they use.
pub fn read(resources: &mut Resources, data: &mut Sink<'_>) -> Result<(Vec<Material>, Vec<Image>)> {
    let (mut images, mut materials) = (Images::default(), Vec::new());
    for (index, material) in resources.file.materials.iter().enumerate() {
        materials.push(convert(resources, material, &mut images, data).within(format_args!("`materials[{index}]`"))?);
    }
    Ok((materials, images.decoded))
}

fn convert(
    resources: &mut Resources,
    material: &json::Material,
    images: &mut Images,
    data: &mut Sink<'_>,
) -> Result<Material> {
    let (file, surface, extensions) = (resources.file, &material.pbr_metallic_roughness, material.extensions.as_ref());
    let named = [
        surface.base_color_texture.as_ref().map(|it| it.index),
        material.normal_texture.as_ref().map(|it| it.index),
        surface.metallic_roughness_texture.as_ref().map(|it| it.index),
        material.occlusion_texture.as_ref().map(|it| it.index),
        material.emissive_texture.as_ref().map(|it| it.index),
    ];
    let mut found = [None; 5];
    for (image, texture) in found.iter_mut().zip(named) {
        *image = texture.map_or(Ok(None), |texture| images.of_texture(resources, texture, data))?;
    }
    let [texture, normal_texture, metallic_roughness_texture, occlusion_texture, emission_texture] = found;
    let sampler = named.into_iter().flatten().next().and_then(|first| file.textures[first.value()].sampler);
    let sampler = sampler.map(|index| item(&file.samplers, index, "samplers")).transpose()?;
    let wrap = |mode| match mode {
        Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
        Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
        _ => Wrap::Repeat,
    };

    // Factors scale their textures and are usually 1 beside one. Taken alone they would make the
    // whole surface metal, or make it glow, so a texture that is missing counts as a plain value.
    let (plain, is_missing) = (Material::default(), |place: usize| named[place].is_some() && found[place].is_none());
    let (roughness, metallic) = if is_missing(2) { (plain.roughness, plain.metallic) } else { (1.0, 1.0) };
    let strength = extensions.and_then(|it| it.emissive_strength.as_ref()).map_or(1.0, |it| it.emissive_strength.0);
    let glow = if is_missing(4) { 0.0 } else { strength };
    let unit = |value: f32| value.clamp(0.0, 1.0);
    Ok(Material {
        color: surface.base_color_factor.0.map(unit),
        texture,
        roughness: unit(surface.roughness_factor.0) * roughness,
        metallic: unit(surface.metallic_factor.0) * metallic,
        metallic_roughness_texture,
        normal_texture,
        normal_strength: material.normal_texture.as_ref().map_or(1.0, |it| it.scale.clamp(-1e3, 1e3)),
        occlusion_texture,
        occlusion_strength: material.occlusion_texture.as_ref().map_or(1.0, |it| unit(it.strength.0)),
        emission: material.emissive_factor.0.map(|part| unit(part) * glow.clamp(0.0, f32::MAX)),
        emission_texture,
        unlit: extensions.is_some_and(|it| it.unlit.is_some()),
        wrap: sampler.map_or(plain.wrap, |it| [it.wrap_s, it.wrap_t].map(wrap)),
        pixelated: sampler.is_some_and(|it| it.mag_filter == Some(Valid(MagFilter::Nearest))),
        alpha: match known(&material.alpha_mode, "alphaMode")? {
            AlphaMode::Opaque => Alpha::Opaque,
            AlphaMode::Mask => Alpha::Mask,
            AlphaMode::Blend => Alpha::Blend,
        },
        cutoff: material.alpha_cutoff.map_or(plain.cutoff, |cutoff| cutoff.0.clamp(0.0, f32::MAX)),
        two_sided: material.double_sided,
        name: material.name.clone().unwrap_or_default(),
        ..plain
    })
}

#[derive(Default)]
struct Images {
    decoded: Vec<Image>,
    /// Where each of the file's images is in `decoded`; none if it is missing.
    places: HashMap<Index<json::Image>, Option<usize>>,
}

impl Images {
    fn of_texture(
        &mut self,
        resources: &mut Resources,
        texture: Index<json::Texture>,
        data: &mut Sink<'_>,
    ) -> Result<Option<usize>> {
        // This is how the `gltf` crate marks a texture whose only image is in an extension.
        const NO_SOURCE: usize = u32::MAX as usize;
        let source = item(&resources.file.textures, texture, "textures")?.source;
        if source.value() == NO_SOURCE {
            return Ok(None);
        }
        if let Some(place) = self.places.get(&source) {
            return Ok(*place);
        }
        let image = decode(resources, source, data).within(format_args!("`images[{source}]`"))?;
        let place = image.is_some().then_some(self.decoded.len());
        self.decoded.extend(image);
        self.places.insert(source, place);
        Ok(place)
    }
}

/// None if the image's file is missing, since the model is still of use without it.
fn decode(resources: &mut Resources, index: Index<json::Image>, data: &mut Sink<'_>) -> Result<Option<Image>> {
    let image = item(&resources.file.images, index, "images")?;
    let bytes = match (image.buffer_view, &image.uri) {
        (Some(view), _) => resources.view(view)?,
        (None, Some(uri)) => match resources.fetch(uri) {
            Err(error) if matches!(error.kind, ErrorKind::NotFound | ErrorKind::Unsupported) => {
                log::warn!("{}: a texture is left out: {error}", resources.path);
                return Ok(None);
            }
            fetched => fetched?,
        },
        (None, None) => return Err(Error::invalid("it has no data")),
    };
    let image = mortise_pixels::decode(&bytes, data)?;
    if data.bytes().len() > SIZE_LIMIT { Err(too_large()) } else { Ok(Some(image)) }
}
