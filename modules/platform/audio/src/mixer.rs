//! Kira's mixer, on a device or on none.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use kira::backend::cpal::{CpalBackend, CpalBackendSettings};
use kira::backend::{Backend, Renderer};
use kira::effect::Effect;
use kira::info::Info;
use kira::track::{MainTrackBuilder, TrackBuilder, TrackHandle};
use kira::{AudioManager, AudioManagerSettings, Decibels, Frame, Tween};
use mortise_sdk::{Error, Result, log};

pub const MASTER: &str = "master";
pub const MOST_VOICES: usize = 128;
const SILENT_RATE: u32 = 22_050;

enum Output {
    Device(CpalBackend),
    /// It mixes as the game's time passes, and throws that away.
    Silent(Option<Box<Renderer>>),
}

impl Backend for Output {
    /// Whether to try a device.
    type Settings = bool;
    type Error = Error;

    fn setup(is_heard: bool, buffer: usize) -> Result<(Self, u32)> {
        if !is_heard {
            return Ok((Self::Silent(None), SILENT_RATE));
        }
        CpalBackend::setup(CpalBackendSettings::default(), buffer)
            .map(|(device, rate)| (Self::Device(device), rate))
            .map_err(Error::failed)
    }

    fn start(&mut self, renderer: Renderer) -> Result<()> {
        match self {
            Self::Device(device) => device.start(renderer).map_err(Error::failed)?,
            Self::Silent(own) => *own = Some(renderer.into()),
        }
        Ok(())
    }
}

/// The greatest left and right samples. Floats that are not negative order as their bits do.
#[derive(Clone, Default)]
struct Meter(Arc<[AtomicU32; 2]>);

impl Effect for Meter {
    fn process(&mut self, frames: &mut [Frame], _seconds: f64, _info: &Info) {
        let peaks = frames
            .iter()
            .fold([0.0_f32; 2], |[left, right], frame| [left.max(frame.left.abs()), right.max(frame.right.abs())]);
        self.0.iter().zip(peaks).for_each(|(most, peak)| _ = most.fetch_max(peak.to_bits(), Ordering::Relaxed));
    }
}

pub struct Mixer {
    manager: AudioManager<Output>,
    /// All others are tracks of the master's, so that pausing that holds them too.
    buses: HashMap<String, TrackHandle>,
    meter: Meter,
}

pub fn decibels(factor: f32) -> Decibels {
    Decibels((20.0 * factor.clamp(0.0, 16.0).log10()).max(Decibels::SILENCE.0))
}

impl Mixer {
    pub fn new(is_heard: bool) -> Result<Self> {
        let meter = Meter::default();
        let start = |backend_settings| {
            let main_track_builder = MainTrackBuilder::new().with_built_effect(Box::new(meter.clone()));
            AudioManager::new(AudioManagerSettings { backend_settings, main_track_builder, ..Default::default() })
        };
        let mut manager = start(is_heard).or_else(|error: Error| {
            log::info!("the game is silent, since there is no sound device: {}", error.message);
            start(false)
        })?;
        let master =
            manager.add_sub_track(TrackBuilder::new().sound_capacity(2 * MOST_VOICES)).map_err(Error::failed)?;
        Ok(Self { manager, buses: [(MASTER.to_owned(), master)].into(), meter })
    }

    pub fn bus(&mut self, name: &str) -> Result<&mut TrackHandle> {
        if !self.buses.contains_key(name) {
            // A voice that was stopped fades for a moment, so there is room for more than can play.
            let track = self.bus(MASTER)?.add_sub_track(TrackBuilder::new().sound_capacity(2 * MOST_VOICES));
            self.buses.insert(
                name.to_owned(),
                track.map_err(|_| Error::limit("there may be 128 buses").with_hint("use fewer names"))?,
            );
        }
        self.buses.get_mut(name).ok_or_else(|| Error::not_found("there is no master bus"))
    }

    pub fn set_paused(&mut self, is_paused: bool) -> Result<()> {
        self.bus(MASTER)
            .map(|master| if is_paused { master.pause(Tween::default()) } else { master.resume(Tween::default()) })
    }

    /// A device keeps its own time.
    pub fn pass(&mut self, seconds: f32) {
        if let Output::Silent(Some(renderer)) = self.manager.backend_mut() {
            renderer.on_start_processing();
            renderer.process(&mut vec![0.0; 2 * (seconds * SILENT_RATE as f32).round() as usize], 2);
        }
    }

    pub fn take_peaks(&self) -> (f32, f32) {
        self.meter.0.each_ref().map(|peak| f32::from_bits(peak.swap(0, Ordering::Relaxed))).into()
    }
}
