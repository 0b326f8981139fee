//! Sound. What a game can ask about, which is whether a voice still plays, is counted in ticks and never read from the mixer.

mod blocks;
mod mixer;

use std::collections::{BTreeMap, HashMap};

use kira::sound::static_sound::{StaticSoundData, StaticSoundHandle};
use kira::{Frame, Panning, PlaybackRate, Tween};
use mortise_sdk::api::{audio, clock::Time, hook};
use mortise_sdk::assets::Sound;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Context, Error, Follower, Result, items, log, serde_json};
use serde::Deserialize;

use crate::mixer::{MOST_VOICES, Mixer, decibels};

mortise_sdk::module!(Audio);

const COMPONENT: &str = "sound";
/// Within this many metres a sound is at its full volume. Beyond, it falls with the distance.
const NEAR: f32 = 8.0;
const HOOKS: [&str; 2] = ["audio-frame", "audio-tick"];

/// The `sound` record.
#[derive(Deserialize)]
struct Source {
    source: String,
    volume: f32,
    looping: bool,
    positional: bool,
    bus: String,
}

struct Voice {
    /// None if the mixer had no room.
    handle: Option<StaticSoundHandle>,
    sound: String,
    /// Of the sound at its own pitch; infinite if it loops.
    seconds_left: f32,
    volume: f32,
    pitch: f32,
    /// Where it is heard from, or 0.
    entity: u64,
}

impl Drop for Voice {
    fn drop(&mut self) {
        // One that has run its course by the ticks may lag a little on the device.
        self.handle.iter_mut().filter(|_| self.seconds_left > 0.0).for_each(|handle| handle.stop(Tween::default()));
    }
}

/// What belongs to one Play.
#[derive(Default)]
struct Session {
    number: u32,
    /// Made for the first sound.
    mixer: Option<Mixer>,
    sounds: HashMap<String, StaticSoundData>,
    /// The oldest first.
    voices: BTreeMap<u64, Voice>,
    /// The voices of `sound` records, by id.
    sources: HashMap<String, u64>,
    is_paused: bool,
}

struct Audio {
    imports: Imports,
    session: Session,
    last_voice: u64,
    follower: Follower,
}

fn sound_of(sample_rate: u32, frames: &[[f32; 2]]) -> Result<StaticSoundData> {
    if !(1000..=384_000).contains(&sample_rate) {
        return Err(Error::invalid(format!("{sample_rate} is no sample rate")).with_hint("use one from 1000 to 384000"));
    }
    let frames = frames
        .iter()
        .map(|frame| frame.map(|it| if it.is_finite() { it } else { 0.0 }))
        .map(|[left, right]| Frame { left, right });
    Ok(StaticSoundData { sample_rate, frames: frames.collect(), settings: Default::default(), slice: None })
}

fn factor(number: f32) -> Result<f32> {
    if number >= 0.0 {
        Ok(number.min(16.0))
    } else {
        Err(Error::invalid(format!("{number} is no volume or pitch")).with_hint("give 0 or more"))
    }
}

impl Audio {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self {
            imports,
            session: Session::default(),
            last_voice: u64::from(imports.host.epoch()?) << 32,
            follower: Follower::default(),
        })
    }

    fn session(&mut self) -> Result<&mut Session> {
        let number = self.imports.clock.now()?.session;
        if self.session.number != number {
            self.session = Session { number, ..Session::default() };
        }
        Ok(&mut self.session)
    }

    fn mixer(&mut self) -> Result<&mut Mixer> {
        let Imports { clock, window, .. } = self.imports;
        if !clock.now()?.playing {
            return Err(Error::unavailable("nothing is heard while editing").with_hint("press Play"));
        }
        let mixer = match self.session()?.mixer.take() {
            Some(mixer) => mixer,
            None => HOOKS
                .iter()
                .try_for_each(|hook| clock.wake_hook(hook))
                .and_then(|()| Mixer::new(window.get().is_some()))?,
        };
        Ok(self.session.mixer.insert(mixer))
    }

    fn load(&mut self, name: &str) -> Result<StaticSoundData> {
        if let Some(sound) = self.session()?.sounds.get(name) {
            return Ok(sound.clone());
        }
        let mut data = Vec::<u8>::new();
        let asset = self.imports.assets.load(name, &mut data)?;
        if asset.kind != Sound::KIND {
            return Err(Error::invalid(format!("`{name}` is no sound")).with_hint("choose a WAV, Ogg or MP3 file"));
        }
        let Sound { rate, frames } = serde_json::from_str(&asset.description)?;
        let sound = sound_of(rate, frames.read(&data)?).within(name)?;
        Ok(self.session.sounds.entry(name.to_owned()).or_insert(sound).clone())
    }

    /// The factor on the volume of what an entity makes, and where it is from -1 on the left to 1 on the right.
    fn hearing(&self, entity: u64) -> Option<(f32, f32)> {
        let place = self.imports.world.get::<Transform>(Transform::NAME, entity)?.position;
        let camera = self.imports.cameras.get()?.active().ok()??;
        let offset = camera.rotation.conjugate() * (place - camera.position);
        // A flat picture's depth is nothing that a player sees.
        let offset = if camera.height.is_some() { offset.with_z(NEAR / 2.0) } else { offset };
        offset.is_finite().then(|| ((NEAR / offset.length()).min(1.0), 0.8 * offset.normalize_or(Vec3::Z).x))
    }

    fn follow_sources(&mut self, time: &Time) -> Result<()> {
        let (document, dirty) = (self.imports.document, self.follower.poll(self.imports.document, time, &[COMPONENT])?);
        let Session { sources, voices, .. } = self.session()?;
        sources
            .extract_if(|id, _| dirty.reset || dirty.ids.contains(id))
            .for_each(|(_, voice)| _ = voices.remove(&voice));
        for id in dirty.ids.iter().filter(|_| time.playing) {
            let Some(it) = document.get::<Source>(id, COMPONENT).ok().flatten().filter(|it| !it.source.is_empty())
            else {
                continue;
            };
            let entity = if it.positional { self.imports.world.entity_of(id)? } else { 0 };
            match audio::Provider::play(self, &it.source, &it.bus, it.volume, it.looping, entity) {
                Ok(voice) => _ = self.session.sources.insert(id.clone(), voice),
                Err(error) => log::warn!("the sound of `{id}` is not played: {error}"),
            }
        }
        Ok(())
    }

    fn follow_frame(&mut self, time: &Time) -> Result<()> {
        self.follow_sources(time)?;
        let (is_paused, mut voices) = (self.imports.clock.state()?.paused, std::mem::take(&mut self.session.voices));
        for voice in voices.values_mut().filter(|voice| voice.entity != 0) {
            if let Some(((gain, side), handle)) = self.hearing(voice.entity).zip(voice.handle.as_mut()) {
                handle.set_volume(decibels(gain * voice.volume), Tween::default());
                handle.set_panning(Panning(side), Tween::default());
            }
        }
        self.session.voices = voices;
        let has_changed = std::mem::replace(&mut self.session.is_paused, is_paused) != is_paused;
        self.session.mixer.as_mut().filter(|_| has_changed).map_or(Ok(()), |mixer| mixer.set_paused(is_paused))
    }
}

impl hook::Provider for Audio {
    fn run(&mut self, name: &str, time: Time) -> Result<()> {
        if name == HOOKS[0] {
            return self.follow_frame(&time);
        }
        let Session { voices, mixer, .. } = self.session()?;
        voices.retain(|_, voice| {
            voice.seconds_left -= time.delta * voice.pitch;
            voice.seconds_left > 0.0
        });
        mixer.iter_mut().for_each(|mixer| mixer.pass(time.delta));
        Ok(())
    }
}

impl audio::Provider for Audio {
    fn define(&mut self, name: &str, rate: u32, frames: &[u8]) -> Result<()> {
        self.session()?.sounds.insert(name.to_owned(), sound_of(rate, items(frames)?)?);
        Ok(())
    }

    fn play(&mut self, name: &str, bus: &str, volume: f32, looping: bool, entity: u64) -> Result<u64> {
        let (volume, sound, (gain, side)) =
            (factor(volume)?, self.load(name)?, self.hearing(entity).unwrap_or((1.0, 0.0)));
        let seconds = sound.duration().as_secs_f32();
        let (looping, sound) = (looping && seconds > 0.0, sound.volume(decibels(gain * volume)).panning(Panning(side)));
        let handle = self.mixer()?.bus(bus)?.play(if looping { sound.loop_region(..) } else { sound }).ok();
        let (voices, seconds_left) = (&mut self.session.voices, if looping { f32::INFINITY } else { seconds });
        if voices.len() >= MOST_VOICES {
            let oldest = voices.iter().min_by_key(|(_, voice)| voice.seconds_left.is_infinite()).map(|(id, _)| *id);
            oldest.into_iter().for_each(|id| _ = voices.remove(&id));
        }
        self.last_voice += 1;
        voices.insert(
            self.last_voice,
            Voice { handle, sound: name.to_owned(), seconds_left, volume, pitch: 1.0, entity },
        );
        Ok(self.last_voice)
    }

    fn stop(&mut self, voice: u64) -> Result<()> {
        self.session().map(|session| _ = session.voices.remove(&voice))
    }

    fn is_playing(&mut self, voice: u64) -> Result<bool> {
        Ok(self.session()?.voices.contains_key(&voice))
    }

    fn set_volume(&mut self, voice: u64, volume: f32) -> Result<()> {
        if let Some(voice) = self.session()?.voices.get_mut(&voice) {
            voice.volume = factor(volume)?;
            voice
                .handle
                .iter_mut()
                .filter(|_| voice.entity == 0)
                .for_each(|it| it.set_volume(decibels(volume), Tween::default()));
        }
        Ok(())
    }

    fn set_pitch(&mut self, voice: u64, pitch: f32) -> Result<()> {
        if let Some(voice) = self.session()?.voices.get_mut(&voice) {
            voice.pitch = factor(pitch)?;
            voice
                .handle
                .iter_mut()
                .for_each(|it| it.set_playback_rate(PlaybackRate(voice.pitch.into()), Tween::default()));
        }
        Ok(())
    }

    fn set_bus_volume(&mut self, bus: &str, volume: f32) -> Result<()> {
        self.mixer()?.bus(bus)?.set_volume(decibels(factor(volume)?), Tween::default());
        Ok(())
    }

    fn peaks(&mut self) -> Result<(f32, f32)> {
        Ok(self.session()?.mixer.as_ref().map_or((0.0, 0.0), Mixer::take_peaks))
    }
}
