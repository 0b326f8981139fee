//! The sound blocks, which name a voice by its file.

use mortise_sdk::Result;
use mortise_sdk::api::audio::Provider as _;
use mortise_sdk::api::block_provider::{Outcome, Provider, Value};
use mortise_sdk::blocks::{Inputs, unknown};

use crate::Audio;

const EFFECTS: &str = "effects";

impl Provider for Audio {
    mortise_sdk::no_hats!();

    fn run(&mut self, block: &str, _entity: u64, inputs: Vec<Value>, progress: Option<f64>) -> Result<Outcome> {
        let (name, inputs) = (Inputs(&inputs).text(0), Inputs(&inputs));
        let (percent, voices) = (|index| inputs.float(index).max(0.0) / 100.0, self.session()?.voices.iter());
        let voices = Vec::from_iter(
            voices.filter(|(_, voice)| voice.sound == name || block == "sound.stop-all").map(|(id, _)| *id),
        );
        match block {
            "sound.playing" => return Ok(Outcome::of(!voices.is_empty())),
            "sound.play-until-done" => {
                // The high half of a voice is the same for all, and would not fit in a number.
                let voice = match progress {
                    Some(low) => self.last_voice >> 32 << 32 | low as u64,
                    None => self.play(name, EFFECTS, 1.0, false, 0)?,
                };
                return Ok(if self.is_playing(voice)? {
                    Outcome::Pending(f64::from(voice as u32))
                } else {
                    Outcome::DONE
                });
            }
            "sound.play" => {
                self.play(name, EFFECTS, percent(1), false, 0).and_then(|voice| self.set_pitch(voice, percent(2)))?
            }
            "sound.play-at" => _ = self.play(name, EFFECTS, percent(2), false, inputs.entity(1))?,
            "sound.loop" if voices.is_empty() => _ = self.play(name, inputs.text(1), percent(2), true, 0)?,
            "sound.loop" => {}
            "sound.stop" | "sound.stop-all" => voices.into_iter().try_for_each(|voice| self.stop(voice))?,
            "sound.set-volume" => voices.into_iter().try_for_each(|voice| self.set_volume(voice, percent(1)))?,
            "sound.set-pitch" => voices.into_iter().try_for_each(|voice| self.set_pitch(voice, percent(1)))?,
            "sound.set-bus" => self.set_bus_volume(name, percent(1))?,
            _ => return Err(unknown(block)),
        }
        Ok(Outcome::DONE)
    }
}
