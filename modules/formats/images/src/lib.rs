//! Imports PNG and JPEG files as assets of the kind `image`, and Radiance files as `panorama`.

use mortise_sdk::api::importer::{self, Asset};
use mortise_sdk::assets::{Image, Panorama};
use mortise_sdk::{Result, Sink};

mortise_sdk::module!(Images);

struct Images;

impl Images {
    fn new(_imports: Imports) -> Result<Self> {
        Ok(Self)
    }
}

impl importer::Provider for Images {
    fn import(&mut self, _path: &str, bytes: &[u8], data: &mut Sink<'_>) -> Result<Asset> {
        let (kind, width, height, description) = match mortise_pixels::decode_panorama(bytes, data)? {
            Some(sky) => (Panorama::KIND, sky.width, sky.height, serde_json::to_string(&sky)?),
            None => {
                let image = mortise_pixels::decode(bytes, data)?;
                (Image::KIND, image.width, image.height, serde_json::to_string(&image)?)
            }
        };
        Ok(Asset {
            kind: kind.to_owned(),
            description,
            facts: serde_json::json!({ "width": width, "height": height }).to_string(),
            dependencies: Vec::new(),
        })
    }
}
