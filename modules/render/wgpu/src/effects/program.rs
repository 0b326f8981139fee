//! A pass's shader: compiled, with each of its bindings matched to a resource by name.

use std::collections::HashMap;
use std::rc::Rc;

use mortise_sdk::api::effects::ShaderFile;
use mortise_sdk::{Error, Result};
use wgpu::naga::{self, AddressSpace, ImageClass, ImageDimension, StorageAccess, TypeInner};
use wgpu::{BindingType, BlendComponent, BlendFactor, BlendState, CompareFunction, ShaderStages, TextureFormat};

use super::description::{Blend, Description, PICTURE, Pass, Size, Stage};
use crate::gpu::Gpu;
use crate::pipelines::{PRELUDE, Pipelines, depth_test, over_scene};
use crate::recipe::Recipe;
use crate::shader::{Parsed, Source};
use crate::store::texture::{ENCODED, LIGHT};
use crate::{kernels, layouts};

/// Past this many, those that no effect uses are dropped.
const MOST_KEPT: usize = 128;

pub enum Pipeline {
    /// With the size of a workgroup.
    Compute(wgpu::ComputePipeline, [u32; 3]),
    Draw(wgpu::RenderPipeline),
}

pub struct Binding {
    pub name: String,
    pub number: u32,
    ty: BindingType,
    /// The least bytes of a buffer; none for a texture.
    bytes: Option<u64>,
    /// `FILE:LINE:COLUMN`.
    place: String,
}

pub struct Program {
    pub pipeline: Pipeline,
    /// Of group 1.
    pub layout: wgpu::BindGroupLayout,
    pub bindings: Vec<Binding>,
    pub reads_depth: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    files: Vec<(String, String)>,
    entries: [Option<String>; 3],
    stage: Stage,
    blend: Blend,
    target: Option<TextureFormat>,
}

/// Effects that are alike, or that come and go, compile once.
#[derive(Default)]
pub struct Programs(HashMap<Key, Rc<Program>>);

impl Programs {
    pub fn get(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        description: &Description,
        pass: &Pass,
        shaders: &[ShaderFile],
    ) -> Result<Rc<Program>> {
        let file = |name: &String| {
            let text = shaders.iter().find(|file| file.name == *name).map(|file| file.text.clone());
            Ok((name.clone(), text.ok_or_else(|| Error::not_found(format!("the shader `{name}` was not given")))?))
        };
        let key = Key {
            files: pass.shaders.iter().map(file).collect::<Result<_>>()?,
            entries: [&pass.compute, &pass.vertex, &pass.fragment].map(Clone::clone),
            stage: pass.stage,
            blend: pass.blend,
            target: pass.target.as_ref().map(|name| description.textures[name].format.into()),
        };
        if self.0.len() > MOST_KEPT {
            self.0.retain(|_, program| Rc::strong_count(program) > 1);
        }
        let program =
            self.0.get(&key).cloned().map_or_else(|| Program::compile(gpu, pipelines, &key).map(Rc::new), Ok)?;
        self.0.insert(key, Rc::clone(&program));
        program.bindings.iter().try_for_each(|binding| binding.check(description, pass)).map(|()| program)
    }
}

impl Program {
    fn compile(gpu: &Gpu, pipelines: &Pipelines, key: &Key) -> Result<Self> {
        let source = Source::join(key.files.iter().map(|(name, text)| (name.as_str(), text.as_str())), PRELUDE)?;
        let (parsed, [compute, vertex, fragment]) = (source.parse()?, key.entries.each_ref().map(Option::as_deref));
        let vertex = fragment.map(|_| vertex.unwrap_or("cover"));
        let entry = |(name, stage): (&str, naga::ShaderStage)| {
            let found = parsed.module.entry_points.iter().position(|entry| entry.name == name && entry.stage == stage);
            found.ok_or_else(|| Error::not_found(format!("its shaders have no {stage:?} entry point `{name}`")))
        };
        let stages = [naga::ShaderStage::Compute, naga::ShaderStage::Vertex, naga::ShaderStage::Fragment];
        let named =
            [compute, vertex, fragment].into_iter().zip(stages).filter_map(|(name, stage)| Some((name?, stage)));
        let entries = named.map(entry).collect::<Result<Vec<_>>>()?;
        let is_used = |global: naga::Handle<naga::GlobalVariable>| {
            entries.iter().any(|entry| !parsed.info.get_entry_point(*entry)[global].is_empty())
        };
        let used = source.bindings(&parsed).filter(|(handle, ..)| is_used(*handle));
        let describe = |(_, global, span)| {
            Binding::of(&parsed, global, source.place(span).unwrap_or_default(), compute.is_some())
                .map_err(|cause| source.error([span], cause))
        };
        let bindings = used.map(describe).collect::<Result<Vec<_>>>()?;
        let mut globals = parsed.module.global_variables.iter();
        let reads_depth =
            globals.any(|(handle, global)| global.name.as_deref() == Some("depth_map") && is_used(handle));

        let visibility = if compute.is_some() { ShaderStages::COMPUTE } else { ShaderStages::VERTEX_FRAGMENT };
        let layout = layouts::layout(gpu, visibility, bindings.iter().map(|binding| (binding.number, binding.ty)));
        let (module, groups) =
            (gpu.shader("effect", &source.text), vec![Some(&pipelines.layouts.frame), Some(&layout)]);
        let pipeline = match compute {
            Some(entry) => {
                let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &groups, ..Default::default() };
                let pipeline = kernels::compile(gpu, &module, entry, Some(&gpu.device.create_pipeline_layout(&layout)));
                Pipeline::Compute(
                    pipeline,
                    parsed.module.entry_points[entries[0]].workgroup_size.map(|side| side.max(1)),
                )
            }
            None => {
                let in_scene = key.stage.is_in_scene();
                let recipe = Recipe {
                    groups,
                    vertex: vertex.unwrap_or_default(),
                    fragment,
                    color: Some(key.color()),
                    depth: in_scene.then(|| depth_test(CompareFunction::GreaterEqual, key.stage == Stage::Opaque)),
                    samples: in_scene.then_some(pipelines.quality.samples),
                    ..Recipe::default()
                };
                Pipeline::Draw(recipe.compile(gpu, &module))
            }
        };
        gpu.check().map(|()| Self { pipeline, layout, bindings, reads_depth })
    }
}

impl Key {
    /// The alpha of the view's picture is the renderer's own, so no pass writes it.
    fn color(&self) -> wgpu::ColorTargetState {
        let weighted = |src_factor, dst_factor| BlendComponent { src_factor, dst_factor, ..BlendComponent::REPLACE };
        let behind = match self.blend {
            Blend::Replace => BlendFactor::Zero,
            Blend::Alpha => BlendFactor::OneMinusSrcAlpha,
            Blend::Add => BlendFactor::One,
        };
        let color = weighted(BlendFactor::One, behind);
        let (format, blend) = match (self.target, self.stage) {
            (Some(format), _) => (format, BlendState { color, alpha: color }),
            (None, Stage::AfterToneMapping) => {
                (ENCODED, BlendState { color, alpha: weighted(BlendFactor::Zero, BlendFactor::One) })
            }
            (None, Stage::BeforeToneMapping) => {
                (LIGHT, BlendState { color, alpha: weighted(BlendFactor::Zero, BlendFactor::One) })
            }
            (None, _) if self.blend == Blend::Alpha => (LIGHT, over_scene(false)),
            (None, _) => (LIGHT, BlendState { color, alpha: weighted(BlendFactor::Zero, behind) }),
        };
        wgpu::ColorTargetState { blend: Some(blend), ..format.into() }
    }
}

impl Binding {
    fn of(parsed: &Parsed, global: &naga::GlobalVariable, place: String, may_write: bool) -> Result<Self, String> {
        let (name, inner) = (global.name.clone().unwrap_or_default(), &parsed.module.types[global.ty].inner);
        let number = global
            .binding
            .filter(|binding| binding.group == 1)
            .ok_or(format!("`{name}` must be in `@group(1)`"))?
            .binding;
        let (ty, writes) = match (global.space, inner) {
            (AddressSpace::Uniform, _) => (layouts::UNIFORM, false),
            (AddressSpace::Storage { access }, _) => {
                let writes = access.contains(StorageAccess::STORE);
                (layouts::buffer(wgpu::BufferBindingType::Storage { read_only: !writes }), writes)
            }
            (_, TypeInner::Image { dim: ImageDimension::D2, arrayed: false, class }) => match class {
                ImageClass::Sampled { kind: naga::ScalarKind::Float, multi: false } => (layouts::PICTURE, false),
                ImageClass::Storage { format, access: StorageAccess::STORE } => {
                    let format = if *format == naga::StorageFormat::Rgba8Unorm { ENCODED } else { LIGHT };
                    let (access, view_dimension) =
                        (wgpu::StorageTextureAccess::WriteOnly, wgpu::TextureViewDimension::D2);
                    (BindingType::StorageTexture { access, format, view_dimension }, true)
                }
                _ => {
                    return Err(format!(
                        "`{name}` must be a `texture_2d<f32>`, or a `texture_storage_2d` that is only written"
                    ));
                }
            },
            _ => {
                return Err(format!(
                    "`{name}` is no buffer and no 2D texture; the samplers are `clamping` and `repeating`"
                ));
            }
        };
        if writes && !may_write {
            return Err(format!("only a compute pass may write `{name}`"));
        }
        let bytes = matches!(ty, BindingType::Buffer { .. }).then(|| u64::from(inner.size(parsed.module.to_ctx())));
        Ok(Self { name, number, ty, bytes, place })
    }

    fn check(&self, description: &Description, pass: &Pass) -> Result<()> {
        let Self { name, place, .. } = self;
        let fault = match (self.bytes, description.buffers.get(name), description.textures.get(name)) {
            (Some(needed), Some(&size), _) if size < needed => {
                format!("takes {needed} bytes, and the buffer has {size}")
            }
            (Some(_), Some(_), _) => return Ok(()),
            (Some(_), None, _) => "is not declared under `buffers`".to_owned(),
            (None, _, Some(texture)) if matches!(texture.size, Size::OfView(_)) && pass.stage == Stage::FrameStart => {
                "has the size of a view, and `frame-start` has none".to_owned()
            }
            (None, _, Some(_)) if pass.target.as_ref() == Some(name) => "is also the pass's target".to_owned(),
            (None, _, Some(_)) => return Ok(()),
            (None, ..) if name != PICTURE => "is not declared under `textures`".to_owned(),
            (None, ..) if pass.stage.has_picture() && self.ty == layouts::PICTURE => return Ok(()),
            (None, ..) => "can only be read, and only from the stage `before-tone-mapping` on".to_owned(),
        };
        Err(Error::invalid(format!("{place}: `{name}` {fault}")).with_hint("make the shader and the description agree"))
    }
}
