//! Imports WAV, Ogg Vorbis and MP3 files whole, as stereo frames.

use std::io::Cursor;

use kira::sound::static_sound::StaticSoundData;
use mortise_sdk::api::importer::{Asset, Provider};
use mortise_sdk::assets::{Sound, Span};
use mortise_sdk::serde_json::{self, json};
use mortise_sdk::{Error, Result, Sink};

mortise_sdk::module!(Sounds);

/// A compressed file becomes about twenty times as large.
const MOST_BYTES: usize = 64 << 20;

struct Sounds;

impl Sounds {
    fn new(_imports: Imports) -> Result<Self> {
        Ok(Self)
    }
}

impl Provider for Sounds {
    fn import(&mut self, _path: &str, bytes: &[u8], data: &mut Sink<'_>) -> Result<Asset> {
        const HINT: &str = "save it again as WAV, Ogg Vorbis or MP3, in mono or stereo";
        if bytes.len() > MOST_BYTES {
            return Err(
                Error::limit(format!("a sound may have {} MiB", MOST_BYTES >> 20)).with_hint("shorten or compress it")
            );
        }
        let sound = StaticSoundData::from_cursor(Cursor::new(bytes.to_vec()))
            .map_err(|error| Error::invalid(format!("it cannot be read as sound: {error}")).with_hint(HINT))?;
        let (rate, count) = (sound.sample_rate, sound.frames.len());
        if rate == 0 {
            return Err(Error::invalid("its sample rate is 0").with_hint(HINT));
        }
        let frames = Span::append(data, &Vec::from_iter(sound.frames.iter().map(|frame| [frame.left, frame.right])))?;
        Ok(Asset {
            kind: Sound::KIND.to_owned(),
            description: serde_json::to_string(&Sound { rate, frames })?,
            facts: json!({ "seconds": count as f64 / f64::from(rate), "rate": rate }).to_string(),
            dependencies: Vec::new(),
        })
    }
}
