//! For editors: the outline around a selection, and what is at a pixel.

use mortise_sdk::api::math::Bounds;
use mortise_sdk::{Error, Result};
use wgpu::{LoadOp, Operations, StoreOp, TextureUsages};

use super::Painter;
use super::culling::{Culler, Setting, back_to_front};
use super::uniform::Uniform;
use crate::camera::{Eye, Frustum};
use crate::gpu::Gpu;
use crate::pipelines::{DEPTH, Key, NUMBER, Purpose, SILHOUETTE};
use crate::recorder::{Recorder, cleared, kept};
use crate::store::batch::Batch;
use crate::store::texture::attachment;
use crate::store::{Resource, Scene};
use crate::view::Targets;

/// Pixels that an outline may reach beyond its shape.
const OUTLINE_MARGIN: f32 = 6.0;

/// The outline ignores depth, so that a selection can be found behind a wall.
pub fn outline(
    recorder: &mut Recorder<'_>,
    culler: &mut Culler,
    setting: Setting<'_>,
    frame: &wgpu::BindGroup,
    (targets, eye): (&Targets, &Eye),
    instances: &[(u64, u32)],
) {
    let Setting { gpu, pipelines, scene } = setting;
    let instances = instances.iter().filter_map(|(handle, index)| match scene.resources.get(*handle) {
        Ok(Resource::Batch(batch)) => Some((&**batch, *index)),
        _ => None,
    });
    let around = instances
        .clone()
        .filter_map(|(batch, index)| batch.bounds_of(&scene.places, index as usize))
        .reduce(Bounds::union);
    let Some([x, y, width, height]) = around.and_then(|bounds| eye.rectangle_around(bounds, OUTLINE_MARGIN)) else {
        return;
    };

    let (listed, silhouette) =
        (culler.list(recorder, setting, instances), targets.spare(gpu, "silhouette", 0, SILHOUETTE));
    let mut pass = recorder.render("outline", Some(cleared(&silhouette)), None);
    setting.begin(&mut pass, frame, eye.clip_from_world());
    listed.draw(&mut pass, setting, Purpose::Silhouette);
    drop(pass);

    let mut pass = recorder.render("outline", Some(kept(&targets.picture)), None);
    pass.set_pipeline(&pipelines.get(gpu, Key::Outline));
    pass.set_bind_group(0, &pipelines.layouts.bind_flat(gpu, &silhouette, &pipelines.layouts.clamped), &[]);
    // What is gliding is drawn short of its box.
    if scene.pace.fraction == 0.0 {
        pass.set_scissor_rect(x, y, width, height);
    }
    pass.draw(0..3, 0..1);
}

impl Painter {
    /// Draws numbers in place of colours, on a target that is just the one pixel.
    pub fn pick(&mut self, gpu: &Gpu, scene: &mut Scene, eye: &Eye, x: u32, y: u32) -> Result<u64> {
        let (width, height) = eye.size;
        if x >= width || y >= height {
            return Err(Error::invalid(format!("the pixel ({x}, {y}) is outside a view of {width} x {height}")));
        }
        self.prepare(gpu, scene)?;
        let mut uniform = Uniform::new(&scene.look, &self.pipelines.quality, self.moment);
        uniform.set_eye(eye);
        self.globals.set(gpu, &uniform);
        let (setting, matrix) = (Setting { gpu, pipelines: &self.pipelines, scene }, eye.pixel_from_world(x, y));
        let (frustum, mut recorder) = (Frustum::new(matrix), gpu.record());
        let (glass, solids): (Vec<_>, _) =
            setting.in_sight(&frustum).partition(|batch| batch.material.borrow().is_blended());
        let culled = self.culler.cull(&mut recorder, setting, &frustum, eye.vantage(), solids)?;
        let listed = self.culler.list(
            &mut recorder,
            setting,
            back_to_front(scene, &glass, &frustum, |place| eye.remoteness(place)),
        );
        let target = attachment(gpu, (1, 1), NUMBER, 1, TextureUsages::COPY_SRC);
        let depth = attachment(gpu, (1, 1), DEPTH, 1, TextureUsages::empty());
        let farthest = Operations { load: LoadOp::Clear(0.0), store: StoreOp::Discard };
        let mut pass = recorder.render("picking", Some(cleared(&target)), Some((&depth, farthest)));
        setting.begin(&mut pass, &self.globals.bind(gpu, &self.pipelines, None, None), matrix);
        culled.draw(&mut pass, setting, Purpose::Pick);
        listed.draw(&mut pass, setting, Purpose::Pick);
        drop(pass);
        recorder.submit()?;
        let mut number = None;
        gpu.read(target.texture(), |pixel| {
            number = bytemuck::pod_read_unaligned::<u32>(pixel).checked_sub(1);
            Ok(())
        })?;
        let owner_in =
            |batch: &Batch| Some(batch.instances().get(number?.checked_sub(batch.room.start)? as usize)?.owner);
        Ok(scene.batches().find_map(|(_, batch)| owner_in(batch)).unwrap_or(0))
    }
}
