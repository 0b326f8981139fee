//! The passes that make a view's picture: shadows, solids, sky, glass, edge smoothing and outline.

use std::ops::Range;

use mortise_sdk::api::math::Bounds;
use mortise_sdk::glam::{Mat4, Vec3};
use mortise_sdk::{Error, Result};
use wgpu::{BindingResource, BufferUsages, LoadOp, Operations, StoreOp, TextureUsages};

use crate::batch::{Batch, is_mirrored};
use crate::camera::{Eye, Frustum, distance_to};
use crate::gpu::{Gpu, begin_pass, cleared};
use crate::layouts::Layouts;
use crate::lighting::{Lighting, towards_sun};
use crate::material::Variant;
use crate::pipelines::{DEPTH, Key, OWNER, Pipelines, Purpose};
use crate::quality::Quality;
use crate::scene::{Resource, Scene};
use crate::shadows::ShadowPlan;
use crate::texture::{Texture, attachment, descriptor};
use crate::view::{Canvas, Shown, Targets, View};

/// Pixels that an outline may reach beyond its shape.
const OUTLINE_MARGIN: f32 = 6.0;
/// Depth that starts at infinity and is not needed after its pass.
const SCRATCH_DEPTH: Operations<f32> = Operations { load: LoadOp::Clear(0.0), store: StoreOp::Discard };

/// The matrix of one pass.
struct Projection {
    buffer: wgpu::Buffer,
    group: wgpu::BindGroup,
}

impl Projection {
    fn new(gpu: &Gpu, layouts: &Layouts) -> Self {
        let buffer = gpu.buffer("projection", size_of::<Mat4>(), BufferUsages::UNIFORM);
        Self { group: gpu.bind(&layouts.projection, &[buffer.as_entire_binding()]), buffer }
    }

    fn set(&self, gpu: &Gpu, clip_from_world: Mat4) -> Frustum {
        gpu.queue.write_buffer(&self.buffer, 0, bytemuck::bytes_of(&clip_from_world));
        Frustum::new(clip_from_world)
    }
}

/// Views are submitted one at a time, so they share all of this.
pub struct Painter {
    pub pipelines: Pipelines,
    pub instances_uploaded: usize,
    pub views_drawn: usize,
    quality: Quality,
    blank: Texture,
    camera: Projection,
    lighting: wgpu::Buffer,
    lighting_group: wgpu::BindGroup,
    cascades: Vec<(Projection, wgpu::TextureView)>,
    /// What the shadow maps hold, with the scene's revision then.
    shadows_shown: Option<(ShadowPlan, u64)>,
}

impl Painter {
    pub fn new(gpu: &Gpu, quality: Quality) -> Result<Self> {
        gpu.check_size("shadow map", quality.shadow_size, quality.shadow_size)?;
        let pipelines = Pipelines::new(gpu, quality);
        let layouts = &pipelines.layouts;
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let mut maps = descriptor(quality.shadow_size, quality.shadow_size, DEPTH, usage);
        maps.size.depth_or_array_layers = quality.shadow_cascades as u32;
        let maps = gpu.device.create_texture(&maps);
        let view = |dimension, base_array_layer, array_layer_count| {
            let dimension = Some(dimension);
            maps.create_view(&wgpu::TextureViewDescriptor {
                dimension,
                base_array_layer,
                array_layer_count,
                ..Default::default()
            })
        };
        let cascade = |layer| (Projection::new(gpu, layouts), view(wgpu::TextureViewDimension::D2, layer, Some(1)));
        let lighting = gpu.buffer("lighting", size_of::<Lighting>(), BufferUsages::UNIFORM);
        let all_maps = view(wgpu::TextureViewDimension::D2Array, 0, None);
        let (all_maps, sampler) =
            (BindingResource::TextureView(&all_maps), BindingResource::Sampler(&layouts.comparing));
        let painter = Self {
            instances_uploaded: 0,
            views_drawn: 0,
            quality,
            blank: Texture::new(gpu, layouts, 1, 1, &[255; 4], false)?,
            camera: Projection::new(gpu, layouts),
            lighting_group: gpu.bind(&layouts.lighting, &[lighting.as_entire_binding(), all_maps, sampler]),
            lighting,
            cascades: (0..quality.shadow_cascades as u32).map(cascade).collect(),
            shadows_shown: None,
            pipelines,
        };
        gpu.check().map(|()| painter)
    }

    fn upload(&mut self, gpu: &Gpu, scene: &mut Scene, eye: &Eye) {
        for batch in scene.batches_mut() {
            self.instances_uploaded += batch.upload(gpu);
            batch.distance = batch.loose_bounds().map_or(0.0, |bounds| distance_to(bounds, eye.position));
            batch.material.borrow_mut().prepare(gpu, &self.pipelines.layouts, &self.blank);
        }
    }

    /// Draws a view that is pending, unless its picture would come out the same.
    pub fn draw(&mut self, gpu: &Gpu, scene: &mut Scene, view: &mut View, time: f32) -> Result<()> {
        if !std::mem::take(&mut view.pending) {
            return Ok(());
        }
        let eye = view.eye()?;
        let animated = scene.batches().any(|(_, batch)| variant_of(batch).rippled);
        let shown = Some(Shown { eye, revision: scene.revision, time: animated.then_some(time) });
        if view.shown == shown {
            return Ok(());
        }
        view.shown = None;
        let targets = match view.targets.take().filter(|targets| targets.size == eye.size) {
            Some(targets) => targets,
            None => Targets::new(gpu, &self.pipelines.layouts, eye.size, self.quality.samples)?,
        };
        let targets = view.targets.insert(targets);
        self.upload(gpu, scene, &eye);

        let mut encoder = gpu.encoder();
        let frustum = self.camera.set(gpu, eye.clip_from_world());
        let shadows = self.draw_shadows(gpu, &mut encoder, scene, &eye);
        let mut lighting = Lighting::new(&eye, &scene.environment, time);
        lighting.set_lights(&scene.lights, &frustum);
        if let Some(plan) = &shadows {
            lighting.set_shadows(plan, self.quality.shadow_size);
        }
        gpu.queue.write_buffer(&self.lighting, 0, bytemuck::bytes_of(&lighting));
        self.draw_color(&mut encoder, scene, targets, &eye, Purpose::Color { shadows: shadows.is_some() });
        self.draw_outline(&mut encoder, scene, targets, &eye, view.outline.runs(scene));
        self.shadows_shown = None;
        gpu.submit(encoder)?;
        (view.shown, self.shadows_shown) = (shown, shadows.map(|plan| (plan, scene.revision)));
        self.views_drawn += 1;
        Ok(())
    }

    fn draw_shadows(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        eye: &Eye,
    ) -> Option<ShadowPlan> {
        if !scene.environment.shadows || scene.environment.sun_intensity <= 0.0 {
            return None;
        }
        let bounds = scene.batches().filter_map(|(_, batch)| batch.loose_bounds()).reduce(Bounds::union)?;
        let plan = ShadowPlan::fit(eye, towards_sun(&scene.environment), bounds, &self.quality)?;
        if self.shadows_shown.as_ref().is_some_and(|(shown, revision)| *shown == plan && *revision == scene.revision) {
            return Some(plan);
        }
        for (cascade, (projection, map)) in plan.cascades.iter().zip(&self.cascades) {
            let frustum = projection.set(gpu, plan.clip_from_world(cascade));
            let mut pass =
                begin_pass(encoder, None, Some((map, Operations { load: LoadOp::Clear(1.0), store: StoreOp::Store })));
            pass.set_bind_group(0, &projection.group, &[]);
            for (batch, _) in visible(scene, &frustum).filter(|(batch, _)| !variant_of(batch).blended) {
                draw_all(&mut self.pipelines, &mut pass, Purpose::Shadow, batch);
            }
        }
        Some(plan)
    }

    fn draw_color(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        targets: &Targets,
        eye: &Eye,
        purpose: Purpose,
    ) {
        let frustum = Frustum::new(eye.clip_from_world());
        let (glass, mut solids): (Vec<_>, Vec<_>) =
            visible(scene, &frustum).partition(|(batch, _)| variant_of(batch).blended);
        // Near and small things go first, so that the depth test spares shading what they hide.
        let remoteness = |bounds: &Bounds| distance_to(*bounds, eye.position) + bounds.size().length() / 4.0;
        solids.sort_by(|(_, a), (_, b)| remoteness(a).total_cmp(&remoteness(b)));

        let color = match &targets.canvas {
            Canvas::Filtered(canvas) => cleared(&canvas.linear),
            Canvas::Multisampled(canvas) => wgpu::RenderPassColorAttachment {
                resolve_target: Some(&targets.picture.linear),
                ops: Operations { store: StoreOp::Discard, ..Operations::default() },
                ..cleared(canvas)
            },
        };
        let mut pass = begin_pass(encoder, Some(color), Some((&targets.depth, SCRATCH_DEPTH)));
        pass.set_bind_group(0, &self.camera.group, &[]);
        pass.set_bind_group(2, &self.lighting_group, &[]);
        for (batch, _) in solids {
            draw_all(&mut self.pipelines, &mut pass, purpose, batch);
        }
        pass.set_pipeline(self.pipelines.get(Key::Sky));
        pass.draw(0..3, 0..1);
        for (_, batch, index) in back_to_front(&glass, &frustum, eye.position) {
            let mirrored = is_mirrored(&batch.instances()[index as usize]);
            pass.set_pipeline(self.pipelines.get(Key::Mesh { purpose, variant: variant_of(batch), mirrored }));
            batch.draw(&mut pass, index..index + 1);
        }
        drop(pass);

        if let Canvas::Filtered(canvas) = &targets.canvas {
            let mut pass = begin_pass(encoder, Some(cleared(&targets.picture.encoded)), None);
            pass.set_pipeline(self.pipelines.get(Key::SmoothEdges));
            pass.set_bind_group(0, &canvas.flat, &[]);
            pass.draw(0..3, 0..1);
        }
    }

    /// The outline ignores depth, so that a selection can be found behind a wall.
    fn draw_outline(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &Scene,
        targets: &Targets,
        eye: &Eye,
        runs: &[(u64, Range<u32>)],
    ) {
        let runs = runs.iter().filter_map(|(handle, run)| match scene.resources.get(*handle) {
            Ok(Resource::Batch(batch)) => Some((&**batch, run)),
            _ => None,
        });
        let boxes = runs.clone().flat_map(|(batch, run)| {
            run.clone().filter_map(|index| batch.bounds_of(&batch.instances()[index as usize]))
        });
        let rectangle = boxes.reduce(Bounds::union).and_then(|bounds| eye.rectangle_around(bounds, OUTLINE_MARGIN));
        let Some([x, y, width, height]) = rectangle else { return };

        let (silhouette, binding) = &targets.silhouette;
        let mut pass = begin_pass(encoder, Some(cleared(silhouette)), None);
        pass.set_bind_group(0, &self.camera.group, &[]);
        for (batch, run) in runs {
            pass.set_pipeline(self.pipelines.get(mesh_key(Purpose::Silhouette, batch, false)));
            batch.draw(&mut pass, run.clone());
        }
        drop(pass);

        let mut picture = cleared(&targets.picture.encoded);
        picture.ops.load = LoadOp::Load;
        let mut pass = begin_pass(encoder, Some(picture), None);
        pass.set_pipeline(self.pipelines.get(Key::Outline));
        pass.set_bind_group(0, binding, &[]);
        pass.set_scissor_rect(x, y, width, height);
        pass.draw(0..3, 0..1);
    }

    /// Draws owners in place of colours, on a target that is just the one pixel.
    pub fn pick(&mut self, gpu: &Gpu, scene: &mut Scene, eye: &Eye, x: u32, y: u32) -> Result<u64> {
        let (width, height) = eye.size;
        if x >= width || y >= height {
            return Err(Error::invalid(format!("the pixel ({x}, {y}) is outside a view of {width} x {height}")));
        }
        self.upload(gpu, scene, eye);
        let frustum = self.camera.set(gpu, eye.pixel_from_world(x, y));
        let target = attachment(gpu, (1, 1), OWNER, 1, TextureUsages::COPY_SRC);
        let depth = attachment(gpu, (1, 1), DEPTH, 1, TextureUsages::empty());
        let mut encoder = gpu.encoder();
        let mut pass = begin_pass(&mut encoder, Some(cleared(&target)), Some((&depth, SCRATCH_DEPTH)));
        pass.set_bind_group(0, &self.camera.group, &[]);
        for (batch, _) in visible(scene, &frustum) {
            draw_all(&mut self.pipelines, &mut pass, Purpose::Pick, batch);
        }
        drop(pass);
        gpu.submit(encoder)?;
        let mut owner = 0;
        gpu.read(target.texture(), |pixel| {
            owner = bytemuck::pod_read_unaligned(pixel);
            Ok(())
        })?;
        Ok(owner)
    }
}

fn variant_of(batch: &Batch) -> Variant {
    batch.material.borrow().variant()
}

/// Passes that show no colour share pipelines between materials whose coverage is the same.
fn mesh_key(purpose: Purpose, batch: &Batch, mirrored: bool) -> Key {
    let full = variant_of(batch);
    let cut_out = if full.masked { full } else { Variant::default() };
    let variant = match purpose {
        Purpose::Color { .. } => full,
        Purpose::Pick => Variant { two_sided: full.two_sided, ..cut_out },
        Purpose::Shadow | Purpose::Silhouette => cut_out,
    };
    Key::Mesh { purpose, variant, mirrored }
}

fn visible<'a>(scene: &'a Scene, frustum: &Frustum) -> impl Iterator<Item = (&'a Batch, Bounds)> {
    scene
        .batches()
        .filter_map(|(_, batch)| Some((batch, batch.loose_bounds()?)))
        .filter(|(_, bounds)| frustum.may_show(*bounds))
}

/// Where sides matter, a batch is drawn once for each handedness that it has, and the vertex shader
/// drops the instances of the other.
fn draw_all(pipelines: &mut Pipelines, pass: &mut wgpu::RenderPass<'_>, purpose: Purpose, batch: &Batch) {
    for mirrored in [false, true] {
        if if purpose.is_sided() { batch.has(mirrored) } else { !mirrored } {
            pass.set_pipeline(pipelines.get(mesh_key(purpose, batch, mirrored)));
            batch.draw(pass, 0..batch.instances().len() as u32);
        }
    }
}

/// The batches' instances that are in sight, each with its distance, the farthest first.
fn back_to_front<'a>(batches: &[(&'a Batch, Bounds)], frustum: &Frustum, eye: Vec3) -> Vec<(f32, &'a Batch, u32)> {
    let mut sorted = Vec::new();
    for &(batch, _) in batches {
        for (index, instance) in (0..).zip(batch.instances()) {
            if let Some(bounds) = batch.bounds_of(instance).filter(|bounds| frustum.may_show(*bounds)) {
                sorted.push((bounds.center().distance(eye), batch, index));
            }
        }
    }
    sorted.sort_by(|a, b| b.0.total_cmp(&a.0));
    sorted
}
