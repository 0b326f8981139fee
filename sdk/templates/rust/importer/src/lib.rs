//! An importer of plain PPM images: `P3`, a width, a height and the brightest value, then red,
//! green and blue for each pixel, all as text.

use mortise_sdk::api::importer::{self, Asset};
use mortise_sdk::assets::{Image, Span};
use mortise_sdk::serde_json::{self, json};
use mortise_sdk::{Error, Result, Sink};

mortise_sdk::module!(PpmImporter);

struct PpmImporter;

impl PpmImporter {
    fn new(_imports: Imports) -> Result<Self> {
        Ok(Self)
    }
}

impl importer::Provider for PpmImporter {
    fn import(&mut self, _path: &str, bytes: &[u8], data: &mut Sink<'_>) -> Result<Asset> {
        let numbers = numbers(&String::from_utf8_lossy(bytes))?;
        let (&[width, height, brightest], values) = numbers
            .split_first_chunk()
            .filter(|(header, _)| !header.contains(&0))
            .ok_or_else(|| Error::invalid("its header needs three numbers above 0"))?;
        let wanted = 3 * u64::from(width) * u64::from(height);
        if values.len() as u64 != wanted {
            let problem = format!("it has {} values, not {wanted}", values.len());
            return Err(Error::invalid(problem).with_hint("give three for each pixel"));
        }
        let byte = |value: u16| (255.0 * f32::from(value) / f32::from(brightest)).round() as u8;
        let pixel = |rgb: &[u16]| [byte(rgb[0]), byte(rgb[1]), byte(rgb[2]), 255];
        let pixels: Vec<_> = values.chunks(3).map(pixel).collect();
        let image = Image {
            width: width.into(),
            height: height.into(),
            pixels: Span::append(data, &pixels)?,
        };
        Ok(Asset {
            kind: Image::KIND.into(),
            description: serde_json::to_string(&image)?,
            facts: json!({ "width": width, "height": height }).to_string(),
            dependencies: Vec::new(),
        })
    }
}

/// The numbers after the signature, without the comments.
fn numbers(text: &str) -> Result<Vec<u16>> {
    let text = text.trim_start_matches('\u{feff}');
    let lines = text.lines().filter_map(|line| line.split('#').next());
    let mut words = lines.flat_map(str::split_whitespace);
    if words.next() != Some("P3") {
        return Err(Error::invalid("it does not start with `P3`").with_hint("save it as plain PPM"));
    }
    let refuse = |word| Error::invalid(format!("`{word}` is not a number from 0 to 65535"));
    words
        .map(|word| word.parse().map_err(|_| refuse(word)))
        .collect()
}
