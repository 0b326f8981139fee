//! An off-screen view: its camera, its targets and what it outlines.

use std::collections::HashSet;
use std::ops::Range;

use mortise_sdk::{Error, Result};
use wgpu::TextureUsages;

use crate::camera::Eye;
use crate::gpu::Gpu;
use crate::layouts::Layouts;
use crate::pipelines::{DEPTH, SILHOUETTE};
use crate::scene::Scene;
use crate::texture::{LINEAR, Texture, attachment};

#[derive(Default)]
pub struct View {
    eye: Option<Eye>,
    /// It was asked for and is not yet drawn.
    pub pending: bool,
    pub targets: Option<Targets>,
    /// What the picture shows, so that drawing the same again can be skipped.
    pub shown: Option<Shown>,
    pub outline: Outline,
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

    pub fn picture(&self) -> Result<&Texture> {
        self.targets.as_ref().map(|targets| &targets.picture).ok_or_else(never_drawn)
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
    /// Batches' handles, with runs of their instances.
    runs: Vec<(u64, Range<u32>)>,
    /// The scene's `owners_revision` when the runs were found.
    found_at: Option<u64>,
}

impl Outline {
    pub fn runs(&mut self, scene: &Scene) -> &[(u64, Range<u32>)] {
        if !self.owners.is_empty() && self.found_at != Some(scene.owners_revision) {
            self.found_at = Some(scene.owners_revision);
            self.runs.clear();
            for (handle, batch) in scene.batches() {
                for (index, _) in
                    (0..).zip(batch.instances()).filter(|(_, instance)| self.owners.contains(&instance.owner))
                {
                    match self.runs.last_mut() {
                        Some((last, run)) if *last == handle && run.end == index => run.end += 1,
                        _ => self.runs.push((handle, index..index + 1)),
                    }
                }
            }
        }
        &self.runs
    }
}

/// Where the scene is drawn before its edges are smoothed.
pub enum Canvas {
    Multisampled(wgpu::TextureView),
    Filtered(Texture),
}

pub struct Targets {
    pub size: (u32, u32),
    pub picture: Texture,
    pub canvas: Canvas,
    pub depth: wgpu::TextureView,
    /// The shape of what is outlined, and its binding.
    pub silhouette: (wgpu::TextureView, wgpu::BindGroup),
}

impl Targets {
    pub fn new(gpu: &Gpu, layouts: &Layouts, size: (u32, u32), samples: u32) -> Result<Self> {
        let silhouette = attachment(gpu, size, SILHOUETTE, 1, TextureUsages::TEXTURE_BINDING);
        let binding = layouts.bind_flat(gpu, &silhouette, &layouts.clamped);
        let targets = Self {
            size,
            picture: Texture::target(gpu, layouts, size.0, size.1),
            canvas: match samples {
                1 => Canvas::Filtered(Texture::target(gpu, layouts, size.0, size.1)),
                _ => Canvas::Multisampled(attachment(gpu, size, LINEAR, samples, TextureUsages::empty())),
            },
            depth: attachment(gpu, size, DEPTH, samples, TextureUsages::empty()),
            silhouette: (silhouette, binding),
        };
        gpu.check().map(|()| targets)
    }
}
