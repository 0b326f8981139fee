//! The module's settings: a preset, and any exceptions to it.

use mortise_sdk::{Error, Result};
use serde::Deserialize;

use crate::draw::cascades::MAX_CASCADES;

pub const MOST_SHADOWED_LIGHTS: usize = 16;

#[derive(Clone, Copy, PartialEq, PartialOrd, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Preset {
    Low,
    Medium,
    High,
    Ultra,
}

/// The table `[settings."mortise/render-wgpu"]`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    quality: Option<Preset>,
    samples: Option<u32>,
    shadow_size: Option<u32>,
    shadow_cascades: Option<usize>,
    soft_shadows: Option<bool>,
    shadowed_lights: Option<usize>,
    anisotropy: Option<u16>,
    ambient_occlusion: Option<bool>,
    bloom: Option<bool>,
}

/// What the picture may cost.
#[derive(Clone, Copy)]
pub struct Quality {
    /// For each pixel. With 1, edges are smoothed by a filter afterwards.
    pub samples: u32,
    /// The side of each cascade's map, in texels. A lamp's maps have a quarter of that.
    pub shadow_size: u32,
    pub shadow_cascades: usize,
    /// A wider shadow filter, and cascades that fade into one another.
    pub soft_shadows: bool,
    pub shadowed_lights: usize,
    pub anisotropy: u16,
    pub ambient_occlusion: bool,
    pub bloom: bool,
}

impl Settings {
    pub fn checked(self) -> Result<Self> {
        let refuse = |key: &str, allowed: &str| {
            Err(Error::invalid(format!("the setting `{key}` must be {allowed}"))
                .with_hint("correct it under `[settings.\"mortise/render-wgpu\"]` in mortise.toml"))
        };
        if self.samples.is_some_and(|samples| samples != 1 && samples != 4) {
            refuse("samples", "1 or 4")
        } else if self.shadow_size.is_some_and(|size| !(256..=8192).contains(&size)) {
            refuse("shadow-size", "from 256 to 8192")
        } else if self.shadow_cascades.is_some_and(|count| !(1..=MAX_CASCADES).contains(&count)) {
            refuse("shadow-cascades", "from 1 to 4")
        } else if self.shadowed_lights.is_some_and(|count| count > MOST_SHADOWED_LIGHTS) {
            refuse("shadowed-lights", "from 0 to 16")
        } else if self.anisotropy.is_some_and(|clamp| !(1..=16).contains(&clamp)) {
            refuse("anisotropy", "from 1 to 16")
        } else {
            Ok(self)
        }
    }

    /// A software device that has a window to keep moving gets the cheapest preset. One that only
    /// takes screenshots can afford the whole picture.
    pub fn quality(&self, software: bool, windowed: bool) -> Quality {
        let preset = self.quality.unwrap_or(if software && windowed { Preset::Low } else { Preset::High });
        let rank = preset as usize;
        Quality {
            samples: self.samples.unwrap_or([1, 1, 4, 4][rank]),
            shadow_size: self.shadow_size.unwrap_or([1024, 2048, 2048, 4096][rank]),
            shadow_cascades: self.shadow_cascades.unwrap_or([3, 3, 4, 4][rank]),
            soft_shadows: self.soft_shadows.unwrap_or(preset >= Preset::High),
            shadowed_lights: self.shadowed_lights.unwrap_or([0, 2, 4, 8][rank]),
            anisotropy: self.anisotropy.unwrap_or([1, 4, 16, 16][rank]),
            ambient_occlusion: self.ambient_occlusion.unwrap_or(preset >= Preset::High),
            bloom: self.bloom.unwrap_or(preset >= Preset::Medium),
        }
    }
}
