//! The order of the passes that make a view's picture.

pub mod cascades;
mod casting;
mod culling;
mod globals;
pub mod lamps;
mod marking;
mod post;
pub mod uniform;

use mortise_sdk::Result;
use mortise_sdk::api::math::Bounds;
use wgpu::{LoadOp, Operations, StoreOp};

use self::cascades::ShadowPlan;
use self::casting::{Cast, Casting};
use self::culling::{Culler, Setting, back_to_front};
use self::globals::Globals;
use self::lamps::Lamps;
use self::post::Post;
use self::uniform::{Moment, Uniform};
use crate::camera::{Eye, Frustum, Vantage, distance_to};
use crate::effects::{Effects, Stage, Surroundings};
use crate::gpu::Gpu;
use crate::pipelines::{Key, Lit, MeshKey, Pipelines, Purpose};
use crate::quality::Quality;
use crate::recorder::Recorder;
use crate::store::Scene;
use crate::store::batch::Batch;
use crate::view::{Shown, Targets, View};

pub struct Painter {
    pub pipelines: Pipelines,
    pub moment: Moment,
    pub views_drawn: usize,
    globals: Globals,
    culler: Culler,
    /// What the sun's maps hold, and the lamps'.
    cast: [Cast; 2],
    /// The scene's `revision` and `apart` when its materials were last made ready.
    prepared: Option<(u64, u64)>,
}

impl Painter {
    pub fn new(gpu: &Gpu, quality: Quality) -> Result<Self> {
        gpu.check_size("shadow map", quality.shadow_size, quality.shadow_size)?;
        let pipelines = Pipelines::new(gpu, quality);
        let (globals, culler, (moment, cast)) = (Globals::new(gpu, &pipelines)?, Culler::new(gpu), Default::default());
        gpu.check().map(|()| Self { pipelines, moment, views_drawn: 0, globals, culler, cast, prepared: None })
    }

    /// Brings the device up to date, and compiles what any batch may need, in sight or not, so that no frame of a
    /// game has to.
    fn prepare(&mut self, gpu: &Gpu, scene: &mut Scene) -> Result<()> {
        scene.upload(gpu, &self.pipelines.kernels)?;
        if self.prepared.replace((scene.revision, scene.apart)) == Some((scene.revision, scene.apart)) {
            return Ok(());
        }
        let (pipelines, lit) = (&self.pipelines, lit(scene));
        let mut wanted = Vec::new();
        for (_, batch) in scene.batches() {
            let mut material = batch.material.borrow_mut();
            material.prepare(gpu, &pipelines.layouts, &self.globals.blank);
            if material.compiled_for.replace(lit) != Some(lit) {
                wanted.push(MeshKey::new(Purpose::Color(lit), &material, false));
                let shadows = [false, true].into_iter().filter(|_| !material.is_blended());
                wanted.extend(shadows.map(|is_closed| MeshKey::new(Purpose::Shadow, &material, is_closed)));
            }
        }
        pipelines.compile_all(gpu, &wanted);
        self.globals.blur_sky(gpu, pipelines, &scene.look)
    }

    /// Does what is done once in a frame, however many views it has.
    pub fn start_frame(&mut self, gpu: &Gpu, scene: &mut Scene, effects: &Effects) -> Result<()> {
        scene.upload(gpu, &self.pipelines.kernels)?;
        if !effects.has(Stage::FrameStart) {
            return Ok(());
        }
        scene.revision += 1;
        self.globals.set(gpu, &Uniform::new(&scene.look, &self.pipelines.quality, self.moment));
        let (frame, mut recorder) = (self.globals.bind(gpu, &self.pipelines, None, None), gpu.record());
        effects.run(&mut recorder, Stage::FrameStart, self.surroundings(&frame, None));
        recorder.submit()
    }

    fn surroundings<'a>(&'a self, frame: &'a wgpu::BindGroup, targets: Option<&'a Targets>) -> Surroundings<'a> {
        Surroundings { frame, targets, blank: &self.globals.blank.linear }
    }

    /// Lends what an effect's passes can be tried out with.
    pub fn rehearsal<T>(&self, gpu: &Gpu, rehearse: impl FnOnce(Surroundings<'_>) -> Result<T>) -> Result<T> {
        let (frame, targets) =
            (self.globals.bind(gpu, &self.pipelines, None, None), Targets::new(gpu, &self.pipelines, (1, 1))?);
        rehearse(self.surroundings(&frame, Some(&targets)))
    }

    /// Draws a view that is pending, unless its picture would come out the same.
    pub fn draw(&mut self, gpu: &Gpu, scene: &mut Scene, effects: &Effects, view: &mut View) -> Result<()> {
        if !std::mem::take(&mut view.pending) {
            return Ok(());
        }
        let eye = view.eye()?;
        let is_animated =
            effects.count() > 0 || scene.batches().any(|(_, batch)| batch.material.borrow().surface.is_some());
        let shown = Some(Shown { eye, revision: scene.revision, time: is_animated.then_some(self.moment.time) });
        if view.shown == shown {
            return Ok(());
        }
        view.shown = None;
        let targets = match view.targets.take().filter(|targets| targets.size == eye.size) {
            Some(targets) => targets,
            None => Targets::new(gpu, &self.pipelines, eye.size)?,
        };
        let targets = &*view.targets.insert(targets);
        self.prepare(gpu, scene)?;

        // Until the commands are submitted, nothing is known of what the shadow maps hold.
        let (mut cast, mut recorder) = (std::mem::take(&mut self.cast), gpu.record());
        let bare = self.globals.bind(gpu, &self.pipelines, None, None);
        effects.run(&mut recorder, Stage::BeforeShadows, self.surroundings(&bare, Some(targets)));
        let uniform = self.light(&mut recorder, scene, &eye, &bare, &mut cast)?;
        self.picture(&mut recorder, scene, effects, (targets, &eye), &uniform)?;
        let setting = Setting { gpu, pipelines: &self.pipelines, scene };
        marking::outline(
            &mut recorder,
            &mut self.culler,
            setting,
            &bare,
            (targets, &eye),
            view.outline.instances(scene),
        );
        recorder.submit()?;
        (view.shown, self.cast) = (shown, cast);
        self.views_drawn += 1;
        Ok(())
    }

    /// Sets the view's uniform, sorts its lamps and draws its shadow maps.
    fn light(
        &mut self,
        recorder: &mut Recorder<'_>,
        scene: &Scene,
        eye: &Eye,
        frame: &wgpu::BindGroup,
        [sun, lamp]: &mut [Cast; 2],
    ) -> Result<Uniform> {
        let (gpu, pipelines, quality) = (recorder.gpu, &self.pipelines, &self.pipelines.quality);
        let bounds = scene.batches().filter_map(|(_, batch)| batch.loose_bounds(scene.pace)).reduce(Bounds::union);
        let bounds = bounds.filter(|_| scene.look.has_sun_shadows());
        let plan = bounds.and_then(|bounds| ShadowPlan::fit(eye, scene.look.towards_sun(), bounds, quality));
        let lamps = Lamps::choose(&scene.lights, eye, quality.shadowed_lights, quality.shadow_size / 4);

        let mut uniform = Uniform::new(&scene.look, quality, self.moment);
        uniform.set_eye(eye);
        plan.iter().for_each(|plan| uniform.set_shadows(plan, quality.shadow_size));
        (uniform.lamp_count, uniform.slices_per_octave) = (lamps.lamps.len() as u32, lamps.slices_per_octave);
        self.globals.set(gpu, &uniform);
        self.globals.cluster(recorder, pipelines, &lamps);

        let is_bent = |(_, batch): (_, &Batch)| {
            batch.material.borrow().surface.is_some() && !batch.material.borrow().is_blended()
        };
        let casters = (scene.shapes_revision, scene.apart, scene.batches().any(is_bent).then_some(self.moment.time));
        let mut casting =
            Casting { recorder, culler: &mut self.culler, setting: Setting { gpu, pipelines, scene }, frame, casters };
        if let Some(plan) = plan {
            let cascades = plan.cascades.iter().map(|cascade| (plan.clip_from_world(cascade), eye.vantage()));
            casting.draw("sun shadows", self.globals.sun_maps(gpu, pipelines), sun, cascades)?;
        }
        if !lamps.faces.is_empty() {
            let faces = lamps.faces.into_iter().map(|(matrix, position)| (matrix, Vantage::at(position)));
            casting.draw("lamp shadows", self.globals.lamp_maps(gpu, pipelines), lamp, faces)?;
        }
        Ok(uniform)
    }

    fn picture(
        &mut self,
        recorder: &mut Recorder<'_>,
        scene: &Scene,
        effects: &Effects,
        (targets, eye): (&Targets, &Eye),
        uniform: &Uniform,
    ) -> Result<()> {
        let (gpu, pipelines, matrix) = (recorder.gpu, &self.pipelines, eye.clip_from_world());
        let (setting, frustum, purpose) =
            (Setting { gpu, pipelines, scene }, Frustum::new(matrix), Purpose::Color(lit(scene)));
        let (glass, mut solids): (Vec<_>, Vec<_>) =
            setting.in_sight(&frustum).partition(|batch| batch.material.borrow().is_blended());
        // Near and small things go first, so that the depth test spares shading what they hide.
        let remoteness = |bounds: Bounds| distance_to(bounds, eye.position) + bounds.size().length() / 4.0;
        solids.sort_by_cached_key(|batch| batch.loose_bounds(scene.pace).map(|bounds| remoteness(bounds).to_bits()));
        let culled = self.culler.cull(recorder, setting, &frustum, eye.vantage(), solids)?;
        let listed =
            self.culler.list(recorder, setting, back_to_front(scene, &glass, &frustum, |place| eye.remoteness(place)));

        let needs_depth = uniform.occlusion > 0.0
            || effects.reads_depth()
            || glass.iter().any(|batch| batch.material.borrow().surface.is_some());
        let metres = needs_depth.then(|| targets.metres(gpu));
        let frame = self.globals.bind(gpu, pipelines, Some(&scene.look), metres.as_ref());
        let (around, post) =
            (self.surroundings(&frame, Some(targets)), Post { pipelines, globals: &self.globals, targets });
        let has_clear = !listed.is_empty() || effects.has(Stage::Transparent);

        let flat_sky = scene.look.flat_sky();
        let [r, g, b] = flat_sky.unwrap_or_default().as_dvec3().to_array();
        let background = LoadOp::Clear(wgpu::Color { r, g, b, a: -1.0 });
        let depth = Operations { load: LoadOp::Clear(0.0), store: stored_if(has_clear || needs_depth) };
        let mut pass =
            recorder.render("opaque", Some(canvas(targets, background, !has_clear)), Some((&targets.depth, depth)));
        setting.begin(&mut pass, &frame, matrix);
        culled.draw(&mut pass, setting, purpose);
        effects.draw_in_scene(gpu, &mut pass, Stage::Opaque, around);
        if flat_sky.is_none() {
            pass.set_pipeline(&pipelines.get(gpu, Key::Backdrop { sky_map: scene.look.sky_map().is_some() }));
            pass.draw(0..3, 0..1);
        }
        drop(pass);
        if let Some(metres) = &metres {
            post.measure_depth(recorder, metres);
        }
        effects.run(recorder, Stage::AfterOpaque, around);
        if has_clear {
            let depth = Operations { load: LoadOp::Load, store: StoreOp::Discard };
            let mut pass = recorder.render(
                "transparent",
                Some(canvas(targets, LoadOp::Load, true)),
                Some((&targets.depth, depth)),
            );
            setting.begin(&mut pass, &frame, matrix);
            listed.draw(&mut pass, setting, purpose);
            effects.draw_in_scene(gpu, &mut pass, Stage::Transparent, around);
        }
        effects.run(recorder, Stage::BeforeToneMapping, around);
        // The filter would blur pixel art, which is what an orthographic camera mostly shows.
        post.develop(recorder, uniform, targets.multisampled.is_none() && eye.far.is_none());
        effects.run(recorder, Stage::AfterToneMapping, around);
        Ok(())
    }
}

fn lit(scene: &Scene) -> Lit {
    Lit {
        shadows: scene.look.has_sun_shadows(),
        lamps: !scene.lights.is_empty(),
        sky_map: scene.look.sky_map().is_some(),
    }
}

fn stored_if(is_needed: bool) -> StoreOp {
    if is_needed { StoreOp::Store } else { StoreOp::Discard }
}

/// What the scene is drawn on. After its last pass, several samples a pixel become one.
pub fn canvas(targets: &Targets, load: LoadOp<wgpu::Color>, is_last: bool) -> wgpu::RenderPassColorAttachment<'_> {
    let resolve_target = targets.multisampled.as_ref().filter(|_| is_last).map(|_| &targets.light);
    let (view, store) = (targets.multisampled.as_ref().unwrap_or(&targets.light), stored_if(resolve_target.is_none()));
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops: Operations { load, store } }
}
