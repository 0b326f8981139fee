//! An off-screen view: its camera, its targets and what it outlines.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use mortise_sdk::{Error, Result};
use wgpu::{TextureFormat, TextureUsages, TextureView};

use crate::camera::Eye;
use crate::gpu::Gpu;
use crate::pipelines::{DEPTH, Pipelines};
use crate::store::Scene;
use crate::store::texture::{ENCODED, LIGHT, attachment};

#[derive(Default)]
pub struct View {
    eye: Option<Eye>,
    /// It was asked for and is not yet drawn.
    pub pending: bool,
    pub targets: Option<Targets>,
    /// What the picture shows, so that drawing the same again can be skipped.
    pub shown: Option<Shown>,
    pub outline: Outline,
    /// Its own handle if it shows only the batches that are kept apart for it; otherwise 0.
    pub apart: u64,
}

/// All that a picture depends on, but for the outline.
#[derive(Clone, Copy, PartialEq)]
pub struct Shown {
    pub eye: Eye,
    pub revision: u64,
    /// Game time, if anything in the scene moves with it.
    pub time: Option<f32>,
}

impl View {
    pub fn request(&mut self, eye: Eye) {
        (self.eye, self.pending) = (Some(eye), true);
    }

    pub fn eye(&self) -> Result<Eye> {
        self.eye.ok_or_else(never_drawn)
    }

    pub fn drawn(&self) -> Result<&Targets> {
        self.targets.as_ref().ok_or_else(never_drawn)
    }

    pub fn set_outline(&mut self, owners: &[u64]) {
        let owners = owners.iter().copied().collect();
        if owners != self.outline.owners {
            (self.outline, self.shown) = (Outline { owners, ..Outline::default() }, None);
        }
    }
}

fn never_drawn() -> Error {
    Error::invalid("the view has never been drawn").with_hint("call `draw-view` first")
}

/// The owners that a view outlines, and where their instances are.
#[derive(Default)]
pub struct Outline {
    owners: HashSet<u64>,
    /// Batches' handles, each with the index of an instance.
    instances: Vec<(u64, u32)>,
    /// The scene's `owners_revision` when those were found.
    found_at: Option<u64>,
}

impl Outline {
    pub fn instances(&mut self, scene: &Scene) -> &[(u64, u32)] {
        if !self.owners.is_empty() && self.found_at != Some(scene.owners_revision) {
            self.found_at = Some(scene.owners_revision);
            self.instances.clear();
            for (handle, batch) in scene.batches() {
                let owned = (0..).zip(batch.instances()).filter(|(_, instance)| self.owners.contains(&instance.owner));
                self.instances.extend(owned.map(|(index, _)| (handle, index)));
            }
        }
        &self.instances
    }
}

pub struct Targets {
    pub size: (u32, u32),
    /// The finished picture, in sRGB.
    pub picture: TextureView,
    /// Binds that for the overlay.
    pub flat: wgpu::BindGroup,
    /// The scene in linear light.
    pub light: TextureView,
    /// What is drawn on in its place, if there are several samples a pixel.
    pub multisampled: Option<TextureView>,
    pub depth: TextureView,
    /// Those that only some pictures need, by name and by how often they are halved.
    spares: RefCell<HashMap<(&'static str, u32), TextureView>>,
}

impl Targets {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines, size: (u32, u32)) -> Result<Self> {
        let (samples, layouts) = (pipelines.quality.samples, &pipelines.layouts);
        let readable = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC;
        let picture = attachment(gpu, size, ENCODED, 1, readable | TextureUsages::STORAGE_BINDING);
        let targets = Self {
            size,
            flat: layouts.bind_flat(gpu, &picture, &layouts.clamped),
            picture,
            light: attachment(gpu, size, LIGHT, 1, readable),
            multisampled: (samples > 1).then(|| attachment(gpu, size, LIGHT, samples, TextureUsages::empty())),
            depth: attachment(gpu, size, DEPTH, samples, TextureUsages::TEXTURE_BINDING),
            spares: RefCell::default(),
        };
        gpu.check().map(|()| targets)
    }

    /// A texture to work in, which is made when it is first asked for.
    pub fn spare(&self, gpu: &Gpu, name: &'static str, halvings: u32, format: TextureFormat) -> TextureView {
        let make = || {
            let storable = format.guaranteed_format_features(gpu.device.features()).allowed_usages
                & TextureUsages::STORAGE_BINDING;
            let size = (self.size.0.div_ceil(1 << halvings), self.size.1.div_ceil(1 << halvings));
            attachment(gpu, size, format, 1, TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | storable)
        };
        self.spares.borrow_mut().entry((name, halvings)).or_insert_with(make).clone()
    }

    /// The metres ahead of what is solid at each pixel.
    pub fn metres(&self, gpu: &Gpu) -> TextureView {
        self.spare(gpu, "metres", 0, TextureFormat::R32Float)
    }
}
