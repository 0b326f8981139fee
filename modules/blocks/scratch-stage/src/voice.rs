//! A sprite's sounds, and the questions that it asks.

use mortise_sdk::api::block_provider::{Outcome, Value};
use mortise_sdk::assets::Sound;
use mortise_sdk::serde_json::{self, json};
use mortise_sdk::{Result, log};

use crate::Stage;
use crate::sprite::choose;

const IMPORTER: &str = "mortise/sounds";
const FIELD: &str = "scratch answer";
const QUESTION: &str = "scratch question";

impl Stage {
    /// Gives the index of the sound that it started, if it did.
    pub fn play(&mut self, entity: u64, choice: &Value) -> Result<Option<usize>> {
        let Some((audio, sprite)) = self.imports.audio.get().zip(self.sprites.get(&entity)) else { return Ok(None) };
        let Some((index, asset)) =
            choose(&sprite.wardrobe.sounds, choice).map(|index| (index, &sprite.wardrobe.sounds[index]))
        else {
            return Ok(None);
        };
        let Some(tile) = &asset.tile else { return Ok(None) };
        if self.defined.insert(tile.clone()) {
            let mut data = Vec::<u8>::new();
            let decoded = self.imports.importer.of(IMPORTER)?.import(
                &asset.name,
                &sprite.wardrobe.tile(asset)?.unwrap_or_default(),
                &mut data,
            );
            let defined = decoded
                .and_then(|it| Ok(serde_json::from_str(&it.description)?))
                .and_then(|Sound { rate, frames }| audio.define(tile, rate, frames.read::<u8>(&data)?));
            if let Err(error) = defined {
                log::warn!("the sound `{}` is silent: {error}", asset.name);
                audio.define(tile, 48_000, &[0.0_f32; 2])?;
            }
        }
        // Playing a sound again starts it over.
        for (voice, owner, sound) in std::mem::take(&mut self.voices) {
            if (owner, sound) == (entity, index) {
                audio.stop(voice)?;
            } else if audio.is_playing(voice)? {
                self.voices.push((voice, owner, sound));
            }
        }
        self.voices.push((
            audio.play(tile, "effects", (sprite.volume / 100.0).clamp(0.0, 1.0) as f32, false, 0)?,
            entity,
            index,
        ));
        self.tune(entity).map(|()| Some(index))
    }

    pub fn is_playing(&self, entity: u64, index: usize) -> Result<bool> {
        let own = self.voices.iter().find(|(_, owner, sound)| (*owner, *sound) == (entity, index));
        own.map_or(Ok(false), |(voice, ..)| self.imports.audio.is_playing(*voice))
    }

    /// Gives a sprite's voices its volume and its pitch.
    pub fn tune(&self, entity: u64) -> Result<()> {
        let (audio, Some(sprite)) = (self.imports.audio, self.sprites.get(&entity)) else { return Ok(()) };
        self.voices.iter().filter(|(_, owner, _)| *owner == entity).try_for_each(|(voice, ..)| {
            audio.set_volume(*voice, (sprite.volume / 100.0).clamp(0.0, 1.0) as f32)?;
            audio.set_pitch(*voice, (sprite.pitch as f32 / 120.0).exp2())
        })
    }

    pub fn stop_sounds(&mut self) -> Result<()> {
        self.voices.drain(..).try_for_each(|(voice, ..)| self.imports.audio.stop(voice))
    }

    pub fn stop_asking(&mut self) -> Result<()> {
        self.asker.take().map_or(Ok(()), |_| [FIELD, QUESTION].iter().try_for_each(|id| self.imports.hud.remove(id)))
    }

    /// `number` is that of the question, once it has one. Questions wait for one another.
    pub fn ask(&mut self, question: &str, number: Option<f64>) -> Result<Outcome> {
        self.questions += u32::from(number.is_none());
        let (hud, number) = (self.imports.hud, number.map_or(self.questions, |number| number as u32));
        if self.asker.is_none() {
            (self.asker, self.hud_cursor) = (Some(number), hud.uses(0)?.cursor);
            hud.set(QUESTION, &json!({ "text": question, "anchor": "bottom", "y": 90, "background": "#1c2030dd", "shown": !question.is_empty() }).to_string())?;
            hud.set(FIELD, &json!({ "kind": "input", "anchor": "bottom", "y": 20, "width": 900 }).to_string())?;
        }
        let answer = (self.asker == Some(number)).then(|| hud.uses(self.hud_cursor)).transpose()?;
        let Some(entered) = answer.into_iter().flat_map(|batch| batch.uses).find(|used| used.id == FIELD) else {
            return Ok(Outcome::Pending(number.into()));
        };
        self.answer = entered.value;
        self.stop_asking().map(|()| Outcome::DONE)
    }
}
