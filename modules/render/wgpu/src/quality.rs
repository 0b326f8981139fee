//! The module's settings, and their defaults for the device at hand.

use mortise_sdk::{Error, Result};
use serde::Deserialize;

use crate::shadows::MAX_CASCADES;

/// The table `[settings."mortise/render-wgpu"]`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    samples: Option<u32>,
    shadow_size: Option<u32>,
    shadow_cascades: Option<usize>,
    soft_shadows: Option<bool>,
    anisotropy: Option<u16>,
}

/// What the picture may cost.
#[derive(Clone, Copy)]
pub struct Quality {
    /// For each pixel. With 1, edges are smoothed by a filter afterwards.
    pub samples: u32,
    /// The side of each cascade's map, in texels.
    pub shadow_size: u32,
    pub shadow_cascades: usize,
    /// A wider shadow filter, and cascades that fade into one another.
    pub soft_shadows: bool,
    pub anisotropy: u16,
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
        } else if self.anisotropy.is_some_and(|clamp| !(1..=16).contains(&clamp)) {
            refuse("anisotropy", "from 1 to 16")
        } else {
            Ok(self)
        }
    }

    /// A software device that has a window to keep moving gets cheaper defaults. One that only
    /// takes screenshots can afford the whole picture.
    pub fn quality(&self, software: bool, windowed: bool) -> Quality {
        let cheap = software && windowed;
        Quality {
            samples: self.samples.unwrap_or(if cheap { 1 } else { 4 }),
            shadow_size: self.shadow_size.unwrap_or(if cheap { 1024 } else { 2048 }),
            shadow_cascades: self.shadow_cascades.unwrap_or(if cheap { 3 } else { MAX_CASCADES }),
            soft_shadows: self.soft_shadows.unwrap_or(!cheap),
            anisotropy: self.anisotropy.unwrap_or(if cheap { 1 } else { 16 }),
        }
    }
}
