//! The passes that modules add, as one graph. It is put in order when an effect comes or goes, and each pass is
//! tried out before it is taken in, so that none can spoil a frame.

mod description;
mod effect;
mod order;
mod program;
mod provider;

use std::collections::BTreeMap;

use mortise_sdk::api::effects::ShaderFile;
use mortise_sdk::{Context, Error, Result, serde_json};

use self::description::Description;
pub use self::description::Stage;
use self::effect::Effect;
pub use self::effect::Surroundings;
use self::program::Programs;
use crate::draw::Painter;
use crate::gpu::Gpu;
use crate::recorder::Recorder;

// What one module may have.
const MOST_EFFECTS: usize = 4096;
const MOST_BYTES: u64 = 1 << 30;

/// A module, and its name for an effect.
type Name = (String, String);

#[derive(Default)]
pub struct Effects {
    installed: BTreeMap<Name, Effect>,
    /// Each pass as its effect, its index there, and its name in the profiler.
    graph: Vec<(Name, usize, String)>,
    programs: Programs,
    pub graphs_compiled: usize,
}

impl Effects {
    pub fn count(&self) -> usize {
        self.installed.len()
    }

    fn install(
        &mut self,
        gpu: &Gpu,
        painter: &Painter,
        name: Name,
        description: &str,
        shaders: &[ShaderFile],
    ) -> Result<()> {
        let description: Description = serde_json::from_str(description).within("its description")?;
        description.check()?;
        description.check_sizes(gpu)?;
        let others = self.installed.iter().filter(|(other, _)| other.0 == name.0 && **other != name);
        let bytes =
            others.clone().map(|(_, effect)| effect.description.bytes()).fold(description.bytes(), u64::saturating_add);
        if others.count() >= MOST_EFFECTS || bytes > MOST_BYTES {
            return Err(Error::limit(format!(
                "a module may have {MOST_EFFECTS} effects, with {} MiB in all",
                MOST_BYTES >> 20
            )));
        }
        let compile = |pass| {
            let program = description
                .check_pass(pass)
                .and_then(|()| self.programs.get(gpu, &painter.pipelines, &description, pass, shaders));
            program.within(format_args!("the pass `{}`", pass.name))
        };
        let programs = description.passes.iter().map(compile).collect::<Result<_>>()?;
        let effect = Effect::new(gpu, description, programs, self.installed.get(&name))?;
        painter.rehearsal(gpu, |around| {
            effect.description.passes.iter().enumerate().try_for_each(|(index, pass)| {
                let mut recorder = gpu.record();
                effect.run(&mut recorder, &pass.name, index, around);
                recorder.rehearse().within(format_args!("the pass `{}`", pass.name))
            })
        })?;
        let replaced = self.installed.insert(name.clone(), effect);
        self.compile_graph().inspect_err(|_| match replaced {
            Some(effect) => drop(self.installed.insert(name, effect)),
            None => drop(self.installed.remove(&name)),
        })
    }

    fn compile_graph(&mut self) -> Result<()> {
        let passes = |(name, effect): (_, &'_ Effect)| (0..effect.programs.len()).map(move |index| (name, index));
        let all: Vec<(&Name, usize)> = self.installed.iter().flat_map(passes).collect();
        let declared = Vec::from_iter(
            all.iter().map(|(name, index)| (name.1.as_str(), &self.installed[*name].description.passes[*index])),
        );
        let step = |at: usize| (all[at].0.clone(), all[at].1, format!("{} {}", all[at].0.0, declared[at].1.name));
        self.graph = order::order(&declared)?.into_iter().map(step).collect();
        self.graphs_compiled += 1;
        Ok(())
    }

    /// Drops the effects that were not asked for since the last time. True if there were any.
    pub fn sweep(&mut self) -> bool {
        let before = self.installed.len();
        self.installed.retain(|_, effect| std::mem::take(&mut effect.is_kept));
        let has_dropped = self.installed.len() < before;
        if has_dropped {
            self.graph.retain(|(name, ..)| self.installed.contains_key(name));
        }
        has_dropped
    }

    /// The passes of a stage that are on.
    fn passes(&self, stage: Stage) -> impl Iterator<Item = (&Effect, usize, &str)> {
        let all = self.graph.iter().map(|(name, index, label)| (&self.installed[name], *index, label.as_str()));
        all.filter(move |(effect, index, _)| effect.description.passes[*index].stage == stage && effect.is_on(*index))
    }

    pub fn has(&self, stage: Stage) -> bool {
        self.passes(stage).next().is_some()
    }

    pub fn reads_depth(&self) -> bool {
        self.installed.values().flat_map(|effect| &effect.programs).any(|program| program.reads_depth)
    }

    pub fn run(&self, recorder: &mut Recorder<'_>, stage: Stage, around: Surroundings<'_>) {
        self.passes(stage).for_each(|(effect, index, label)| effect.run(recorder, label, index, around));
    }

    pub fn draw_in_scene(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass<'_>, stage: Stage, around: Surroundings<'_>) {
        self.passes(stage).for_each(|(effect, index, _)| effect.draw(gpu, pass, index, around, None));
    }
}
