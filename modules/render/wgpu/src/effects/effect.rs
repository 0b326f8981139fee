//! One installed effect: its resources, and running its passes.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use mortise_sdk::{Context, Error, Result};
use wgpu::{BindingResource, BufferUsages, LoadOp, Operations, StoreOp, TextureUsages, TextureView};

use super::description::{Description, PICTURE, Pass, Size, Stage};
use super::program::{Pipeline, Program};
use crate::draw::canvas;
use crate::gpu::Gpu;
use crate::recorder::{Recorder, cleared, kept};
use crate::store::texture::{Texture, attachment};
use crate::view::Targets;

/// A draw of more vertices than this would take so long that the driver gives up the device.
const MOST_VERTICES: u64 = 1 << 28;

/// What passes run in.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub frame: &'a wgpu::BindGroup,
    /// None at the start of a frame.
    pub targets: Option<&'a Targets>,
    pub blank: &'a TextureView,
}

pub struct Effect {
    pub description: Description,
    /// By pass, as are the counts.
    pub programs: Vec<Rc<Program>>,
    pub counts: Vec<Option<[u32; 3]>>,
    pub buffers: HashMap<String, wgpu::Buffer>,
    pub given: HashMap<String, Rc<Texture>>,
    textures: RefCell<HashMap<String, TextureView>>,
    /// Its module has asked for it in this frame.
    pub is_kept: bool,
}

impl Description {
    /// What its buffers and textures take, at a view of 4 megapixels.
    pub fn bytes(&self) -> u64 {
        let pixels = self.textures.values().map(|texture| match texture.size {
            Size::Pixels(width, height) => u64::from(width) * u64::from(height),
            Size::OfView(share) => (4e6 * share * share) as u64,
            Size::Given(_) => 0,
        });
        self.buffers.values().copied().chain(pixels.map(|count| count.saturating_mul(8))).fold(0, u64::saturating_add)
    }

    pub fn check_sizes(&self, gpu: &Gpu) -> Result<()> {
        for (name, bytes) in &self.buffers {
            if *bytes > gpu.buffer_limit() as u64 {
                return Err(Error::limit(format!("the buffer `{name}` of {bytes} bytes is too large for the device"))
                    .with_hint(format!("keep to {}", gpu.buffer_limit())));
            }
        }
        self.textures.iter().try_for_each(|(name, texture)| match texture.size {
            Size::Pixels(width, height) => gpu.check_size("texture", width, height).within(format_args!("`{name}`")),
            _ => Ok(()),
        })
    }
}

pub fn check_counts(gpu: &Gpu, pass: &Pass, counts: [u32; 3]) -> Result<[u32; 3]> {
    let most = gpu.device.limits().max_compute_workgroups_per_dimension;
    if pass.compute.is_some() && counts.iter().any(|count| *count > most) {
        return Err(
            Error::limit(format!("{counts:?} workgroups are too many")).with_hint(format!("keep each to {most}"))
        );
    }
    if pass.compute.is_none() && u64::from(counts[0]) * u64::from(counts[1]) > MOST_VERTICES {
        return Err(Error::limit(format!("a draw may have {MOST_VERTICES} vertices in all")));
    }
    Ok(counts)
}

impl Effect {
    /// It takes over what it can of the resources of the one that it replaces.
    pub fn new(gpu: &Gpu, description: Description, programs: Vec<Rc<Program>>, before: Option<&Self>) -> Result<Self> {
        let usage = BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::INDIRECT | BufferUsages::COPY_SRC;
        let buffer = |(name, size): (&String, &u64)| {
            let old = before.and_then(|before| before.buffers.get(name)).filter(|old| old.size() == *size);
            (name.clone(), old.cloned().unwrap_or_else(|| gpu.buffer(name, *size as usize, usage)))
        };
        let counts = |pass: &Pass| {
            let counts =
                pass.counts.as_ref().map(|counts| std::array::from_fn(|axis| counts.get(axis).copied().unwrap_or(1)));
            counts
                .map(|counts| check_counts(gpu, pass, counts))
                .transpose()
                .within(format_args!("the pass `{}`", pass.name))
        };
        Ok(Self {
            counts: description.passes.iter().map(counts).collect::<Result<_>>()?,
            buffers: description.buffers.iter().map(buffer).collect(),
            given: before.map(|before| before.given.clone()).unwrap_or_default(),
            textures: RefCell::default(),
            is_kept: true,
            description,
            programs,
        })
    }

    pub fn is_on(&self, pass: usize) -> bool {
        self.counts[pass].is_none_or(|counts| !counts.contains(&0))
    }

    fn texture(&self, gpu: &Gpu, name: &str, around: Surroundings<'_>) -> TextureView {
        let (declared, (width, height)) =
            (self.description.textures[name], around.targets.map_or((1, 1), |targets| targets.size));
        let size = match declared.size {
            Size::Given(_) => return self.given.get(name).map_or(around.blank, |texture| &texture.linear).clone(),
            Size::Pixels(width, height) => (width, height),
            Size::OfView(share) => ((width as f32 * share).ceil() as u32, (height as f32 * share).ceil() as u32),
        };
        let mut textures = self.textures.borrow_mut();
        if textures.get(name).is_none_or(|view| (view.texture().width(), view.texture().height()) != size) {
            let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING;
            textures.insert(name.to_owned(), attachment(gpu, size, declared.format.into(), 1, usage));
        }
        textures[name].clone()
    }

    fn bind(
        &self,
        gpu: &Gpu,
        program: &Program,
        around: Surroundings<'_>,
        picture: Option<&TextureView>,
    ) -> wgpu::BindGroup {
        let view = |name: &str| {
            if name == PICTURE { picture.unwrap_or(around.blank).clone() } else { self.texture(gpu, name, around) }
        };
        let views = Vec::from_iter(
            program.bindings.iter().map(|it| (!self.buffers.contains_key(&it.name)).then(|| view(&it.name))),
        );
        let entries = Vec::from_iter(program.bindings.iter().zip(&views).map(|(it, view)| wgpu::BindGroupEntry {
            binding: it.number,
            resource:
                view.as_ref().map_or_else(|| self.buffers[&it.name].as_entire_binding(), BindingResource::TextureView),
        }));
        gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &program.layout,
            entries: &entries,
        })
    }

    fn arguments(&self, index: usize) -> Option<(&wgpu::Buffer, u64)> {
        self.description.passes[index].indirect.as_ref().map(|(name, offset)| (&self.buffers[name], *offset))
    }

    /// Runs a pass by itself, under `label` in the profiler.
    pub fn run(&self, recorder: &mut Recorder<'_>, label: &str, index: usize, around: Surroundings<'_>) {
        let (gpu, declared, program) = (recorder.gpu, &self.description.passes[index], &self.programs[index]);
        let picture =
            around.targets.map(|it| if declared.stage == Stage::AfterToneMapping { &it.picture } else { &it.light });
        match (&program.pipeline, &declared.target, around.targets.zip(picture)) {
            (Pipeline::Compute(pipeline, [across, down, _]), ..) => {
                let (width, height) = around.targets.map_or((1, 1), |targets| targets.size);
                let [x, y, z] = self.counts[index].unwrap_or([width.div_ceil(*across), height.div_ceil(*down), 1]);
                let mut pass = recorder.compute(label);
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, around.frame, &[]);
                pass.set_bind_group(1, &self.bind(gpu, program, around, picture), &[]);
                match self.arguments(index) {
                    Some((buffer, offset)) => pass.dispatch_workgroups_indirect(buffer, offset),
                    None => pass.dispatch_workgroups(x, y, z),
                }
            }
            (_, Some(name), _) => {
                let target = self.texture(gpu, name, around);
                self.draw(gpu, &mut recorder.render(label, Some(cleared(&target)), None), index, around, picture);
            }
            (_, None, Some((targets, _))) if declared.stage.is_in_scene() => {
                let depth = (&targets.depth, Operations { load: LoadOp::Load, store: StoreOp::Store });
                self.draw(
                    gpu,
                    &mut recorder.render(label, Some(canvas(targets, LoadOp::Load, false)), Some(depth)),
                    index,
                    around,
                    None,
                );
            }
            (_, None, Some((targets, picture))) => {
                // It cannot read what it draws on.
                let copy = program.bindings.iter().any(|binding| binding.name == PICTURE).then(|| {
                    let (texture, name) = (
                        picture.texture(),
                        if declared.stage == Stage::AfterToneMapping { "encoded" } else { "light" },
                    );
                    let copy = targets.spare(gpu, name, 0, texture.format());
                    recorder.encoder.copy_texture_to_texture(
                        texture.as_image_copy(),
                        copy.texture().as_image_copy(),
                        texture.size(),
                    );
                    copy
                });
                self.draw(gpu, &mut recorder.render(label, Some(kept(picture)), None), index, around, copy.as_ref());
            }
            (_, None, None) => {}
        }
    }

    /// Adds a pass that draws to one that has begun.
    pub fn draw(
        &self,
        gpu: &Gpu,
        pass: &mut wgpu::RenderPass<'_>,
        index: usize,
        around: Surroundings<'_>,
        picture: Option<&TextureView>,
    ) {
        let (program, [vertices, instances, _]) = (&self.programs[index], self.counts[index].unwrap_or([3, 1, 1]));
        let Pipeline::Draw(pipeline) = &program.pipeline else { return };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, around.frame, &[]);
        pass.set_bind_group(1, &self.bind(gpu, program, around, picture), &[]);
        match self.arguments(index) {
            Some((buffer, offset)) => pass.draw_indirect(buffer, offset),
            None => pass.draw(0..vertices, 0..instances),
        }
        gpu.meter.borrow_mut().count(1, 0);
    }
}
