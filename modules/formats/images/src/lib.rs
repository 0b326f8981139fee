//! Imports PNG and JPEG files as assets of the kind `image`.

use mortise_sdk::api::importer::{self, Asset};
use mortise_sdk::assets::Image;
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
        let image = mortise_pixels::decode(bytes, data)?;
        Ok(Asset {
            kind: Image::KIND.to_owned(),
            description: serde_json::to_string(&image)?,
            facts: serde_json::json!({ "width": image.width, "height": image.height }).to_string(),
            dependencies: Vec::new(),
        })
    }
}
