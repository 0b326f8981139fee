//! Imports BLP textures as images.

use mortise_sdk::api::importer::{self, Asset};
use mortise_sdk::assets::{Image, Span};
use mortise_sdk::serde_json::{self, json};
use mortise_sdk::{Result, Sink};
use mortise_warcraft::blp::{self, Picture};

mortise_sdk::module!(Textures);

struct Textures;

impl Textures {
    fn new(_imports: Imports) -> Result<Self> {
        Ok(Self)
    }
}

impl importer::Provider for Textures {
    fn import(&mut self, _path: &str, bytes: &[u8], data: &mut Sink<'_>) -> Result<Asset> {
        let Picture { width, height, pixels, encoding } = blp::decode(bytes)?;
        let image = Image { width: width as u32, height: height as u32, pixels: Span::append(data, &pixels)? };
        Ok(Asset {
            kind: Image::KIND.to_owned(),
            description: serde_json::to_string(&image)?,
            facts: json!({ "width": width, "height": height, "encoding": encoding }).to_string(),
            dependencies: Vec::new(),
        })
    }
}
