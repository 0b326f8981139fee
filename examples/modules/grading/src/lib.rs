//! A pass over the finished picture. The module hands the renderer a description and a shader, and never touches
//! the GPU, so it runs in the sandbox.

use bytemuck::{Pod, Zeroable};
use mortise_sdk::api::effects::ShaderFile;
use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::{Result, SCENE_ROOT};
use serde::Deserialize;

mortise_sdk::module!(Grader);

/// Of the record, the effect and its buffer.
const NAME: &str = "grading";

struct Grader {
    imports: Imports,
    /// What the effect's buffer holds.
    sent: Option<Grading>,
}

/// The record, and `Grading` in the shader.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Deserialize, Pod, Zeroable)]
struct Grading {
    contrast: f32,
    saturation: f32,
    warmth: f32,
    vignette: f32,
}

impl Grader {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, sent: None })
    }
}

impl hook::Provider for Grader {
    fn run(&mut self, _name: &str, _time: Time) -> Result<()> {
        // An effect that is not kept in a frame is dropped, so there is nothing to tidy up.
        let (Some(effects), Some(grading)) =
            (self.imports.effects.get(), self.imports.document.get::<Grading>(SCENE_ROOT, NAME)?)
        else {
            return Ok(());
        };
        if !effects.keep(NAME)? {
            let shader = ShaderFile { name: "grading.wgsl".to_owned(), text: include_str!("grading.wgsl").to_owned() };
            effects.install(NAME, include_str!("effect.json"), &[shader])?;
            self.sent = None;
        }
        if self.sent.replace(grading) != Some(grading) {
            effects.write_buffer(NAME, NAME, 0, &[grading])?;
        }
        Ok(())
    }
}
