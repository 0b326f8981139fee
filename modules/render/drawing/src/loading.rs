//! Reading assets of a known kind.

use mortise_sdk::api::assets::Assets;
use mortise_sdk::api::importer::Asset;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::assets::Image;
use mortise_sdk::glam::UVec2;
use mortise_sdk::{Error, Result, serde_json};
use serde::de::DeserializeOwned;

use crate::{Resource, Usage};

/// An image in the renderer. It repeats, and has mipmaps.
pub struct Texture {
    /// What materials take.
    pub resource: Resource,
    /// In pixels.
    pub size: UVec2,
}

impl Texture {
    /// From an asset's image and that asset's data.
    pub fn upload(renderer: Renderer, image: &Image, data: &[u8], usage: Usage) -> Result<Self> {
        let pixels = image.pixels.read::<u8>(data)?;
        let handle = match usage {
            Usage::Color => renderer.create_texture(image.width, image.height, pixels, true)?,
            Usage::Data => renderer.create_data_texture(image.width, image.height, pixels)?,
        };
        Ok(Self { resource: Resource::new(renderer, handle), size: UVec2::new(image.width, image.height) })
    }

    /// From an image file.
    pub fn load(assets: Assets, renderer: Renderer, path: &str, usage: Usage) -> Result<Self> {
        let (image, data) = load(assets, path, Image::KIND)?;
        Self::upload(renderer, &image, &data, usage)
    }
}

/// Loads an image of colours.
pub fn load_texture(assets: Assets, renderer: Renderer, path: &str) -> Result<Resource> {
    Texture::load(assets, renderer, path, Usage::Color).map(|texture| texture.resource)
}

/// The description and the data of an asset that must be of this kind.
pub fn load<T: DeserializeOwned>(assets: Assets, path: &str, kind: &str) -> Result<(T, Vec<u8>)> {
    let mut data = Vec::new();
    Ok((describe(&assets.load(path, &mut data)?, kind)?, data))
}

pub fn describe<T: DeserializeOwned>(asset: &Asset, kind: &str) -> Result<T> {
    if asset.kind != kind {
        return Err(
            Error::invalid(format!("its kind is `{}`, not `{kind}`", asset.kind)).with_hint("choose another file")
        );
    }
    Ok(serde_json::from_str(&asset.description)?)
}

/// What an index in a description refers to.
pub fn item<'a, T>(items: &'a [T], index: usize, noun: &str) -> Result<&'a T> {
    items.get(index).ok_or_else(|| Error::invalid(format!("it uses {noun} {index}, but has only {}", items.len())))
}
