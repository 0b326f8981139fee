//! The functions of `mortise:effects`.

use mortise_sdk::api::effects::{Provider, ShaderFile};
use mortise_sdk::{Context, Error, Result, Sink};

use super::description::Size;
use super::effect::{Effect, check_counts};
use crate::Renderer;
use crate::gpu::Gpu;
use crate::store::Scene;

impl Renderer {
    /// Hands one of the caller's effects to `work`, and names it in any error.
    fn with_effect<T>(
        &mut self,
        name: &str,
        work: impl FnOnce(&mut Effect, &Gpu, &mut Scene) -> Result<T>,
    ) -> Result<T> {
        let (key, state) = ((self.imports.host.caller()?, name.to_owned()), self.state()?);
        let absent = || Error::not_found("it is not installed").with_hint("install it, and keep it in every frame");
        let effect = state.effects.installed.get_mut(&key).ok_or_else(absent);
        effect.and_then(|effect| work(effect, &state.gpu, &mut state.scene)).within(format_args!("the effect `{name}`"))
    }
}

impl Effect {
    fn buffer(&self, name: &str) -> Result<&wgpu::Buffer> {
        self.buffers.get(name).ok_or_else(|| Error::not_found(format!("it has no buffer `{name}`")))
    }
}

impl Provider for Renderer {
    fn install(&mut self, effect: &str, description: &str, shaders: Vec<ShaderFile>) -> Result<()> {
        self.keep(effect)?;
        let (name, state) = ((self.imports.host.caller()?, effect.to_owned()), self.state()?);
        state.scene.revision += 1;
        state
            .effects
            .install(&state.gpu, &state.painter, name, description, &shaders)
            .within(format_args!("the effect `{effect}`"))
    }

    fn keep(&mut self, effect: &str) -> Result<bool> {
        let name = (self.imports.host.caller()?, effect.to_owned());
        Ok(self.state()?.effects.installed.get_mut(&name).map(|effect| effect.is_kept = true).is_some())
    }

    fn write_buffer(&mut self, effect: &str, name: &str, offset: u64, bytes: &[u8]) -> Result<()> {
        self.with_effect(effect, |effect, gpu, scene| {
            let (buffer, length) = (effect.buffer(name)?, bytes.len() as u64);
            if offset.saturating_add(length) > buffer.size() || !(offset | length).is_multiple_of(4) {
                return Err(Error::invalid(format!(
                    "{length} bytes at {offset} are out of range of `{name}`, which has {}",
                    buffer.size()
                ))
                .with_hint("stay within it, in multiples of 4"));
            }
            gpu.queue.write_buffer(buffer, offset, bytes);
            scene.revision += 1;
            Ok(())
        })
    }

    fn read_buffer(&mut self, effect: &str, name: &str, bytes: &mut Sink<'_>) -> Result<()> {
        self.with_effect(effect, |effect, gpu, _| {
            let buffer = effect.buffer(name)?;
            bytes.extend(
                &gpu.fetch(buffer.size() as usize, |encoder, to| {
                    encoder.copy_buffer_to_buffer(buffer, 0, to, 0, to.size())
                })?[..],
            )
        })
    }

    fn set_texture(&mut self, effect: &str, name: &str, texture: u64) -> Result<()> {
        self.with_effect(effect, |effect, _, scene| {
            if !effect.description.textures.get(name).is_some_and(|declared| matches!(declared.size, Size::Given(_))) {
                return Err(Error::not_found(format!("it has no texture `{name}` whose size is `given`")));
            }
            effect.given.insert(name.to_owned(), scene.texture(texture)?);
            scene.revision += 1;
            Ok(())
        })
    }

    fn set_counts(&mut self, effect: &str, pass: &str, x: u32, y: u32, z: u32) -> Result<()> {
        self.with_effect(effect, |effect, gpu, scene| {
            let index = effect.description.passes.iter().position(|declared| declared.name == pass);
            let index = index.ok_or_else(|| Error::not_found(format!("it has no pass `{pass}`")))?;
            let counts = Some(check_counts(gpu, &effect.description.passes[index], [x, y, z])?);
            scene.revision += u64::from(std::mem::replace(&mut effect.counts[index], counts) != counts);
            Ok(())
        })
    }
}
