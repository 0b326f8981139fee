//! Everything that lives and dies with one graphics device.

use std::cell::RefCell;
use std::rc::Rc;

use mortise_sdk::api::clock::Time;
use mortise_sdk::api::window::Window;
use mortise_sdk::render::TIME_PERIOD;
use mortise_sdk::serde_json::{Value, json};
use mortise_sdk::{Error, Result};

use crate::draw::Painter;
use crate::draw::uniform::{Look, Moment};
use crate::effects::Effects;
use crate::gpu::Gpu;
use crate::meter;
use crate::overlay::Overlay;
use crate::quality::Settings;
use crate::store::{Resource, Scene};
use crate::surface::{Acquired, Screen};
use crate::view::View;

pub struct State {
    pub scene: Scene,
    pub painter: Painter,
    pub effects: Effects,
    pub overlay: Overlay,
    screen: Option<Screen>,
    pub gpu: Gpu,
    /// Game time as of the last frame.
    elapsed: f64,
    resources_created: usize,
    frames_presented: usize,
}

/// How a frame ended.
#[derive(PartialEq, Eq)]
pub enum Presented {
    Done,
    /// The window could not take the picture just now, so another frame is needed.
    TryAgain,
}

impl State {
    pub fn open(window: Option<Window>, settings: &Settings, epoch: u32, threads: u32) -> Result<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let mut screen = window.map(|window| Screen::new(instance.clone(), window));
        // The surface only guides the choice of device here. Its failure is reported when it is drawn on.
        let gpu = Gpu::open(&instance, screen.as_mut().and_then(|screen| screen.surface().ok()), threads)?;
        Ok(Self {
            scene: Scene::new(&gpu, epoch),
            painter: Painter::new(&gpu, settings.quality(gpu.is_software(), screen.is_some()))?,
            effects: Effects::default(),
            overlay: Overlay::default(),
            screen,
            gpu,
            elapsed: 0.0,
            resources_created: 0,
            frames_presented: 0,
        })
    }

    pub fn insert(&mut self, resource: Resource) -> Result<u64> {
        self.resources_created += 1;
        self.scene.resources.insert(resource)
    }

    pub fn require_window(&self) -> Result<()> {
        self.screen.as_ref().map(drop).ok_or_else(|| {
            Error::unavailable("there is no window to draw on")
                .with_hint("run with a display and the module `mortise/window`")
        })
    }

    pub fn draw(&mut self, view: &RefCell<View>) -> Result<()> {
        let (scene, view) = (&mut self.scene, &mut *view.borrow_mut());
        if view.apart == 0 {
            return self.painter.draw(&self.gpu, scene, &self.effects, view);
        }
        let (look, lights) = (std::mem::replace(&mut scene.look, Look::apart()), std::mem::take(&mut scene.lights));
        scene.apart = view.apart;
        let drawn = self.painter.draw(&self.gpu, scene, &Effects::default(), view);
        (scene.apart, scene.look, scene.lights) = (0, look, lights);
        drawn
    }

    /// The figures of an earlier frame, if any have come back.
    pub fn begin_measuring(&self, is_wanted: bool) -> Vec<(String, f64)> {
        self.gpu.meter.borrow_mut().begin(&self.gpu, is_wanted)
    }

    /// Does what was asked for in this frame.
    pub fn present(&mut self, time: &Time) -> Result<Presented> {
        let delta = (time.elapsed - std::mem::replace(&mut self.elapsed, time.elapsed)).max(0.0) as f32;
        self.painter.moment = Moment { time: (time.elapsed % TIME_PERIOD) as f32, delta };
        self.scene.follow(time);
        self.scene.revision += u64::from(self.effects.sweep());
        let started = self.painter.start_frame(&self.gpu, &mut self.scene, &self.effects);
        self.scene.pace.ticks = 0;
        let overlay = std::mem::take(&mut self.overlay);
        let pending = self.scene.resources.iter().filter_map(|(_, resource)| match resource {
            Resource::View(view) if view.borrow().pending => Some(Rc::clone(view)),
            _ => None,
        });
        let pending: Vec<_> = pending.collect();
        // A view that fails must not keep the rest of the window from being drawn.
        let views = pending.iter().map(|view| self.draw(view)).fold(started, Result::and);

        let mut presented = Presented::Done;
        if let Some(screen) = self.screen.as_mut().filter(|_| overlay.is_wanted()) {
            match screen.acquire(&self.gpu)? {
                Acquired::Frame(frame) => {
                    overlay.draw(&self.gpu, &self.painter.pipelines, &frame.texture)?;
                    self.gpu.queue.present(frame);
                    self.gpu.check()?;
                    self.frames_presented += 1;
                }
                Acquired::Hidden => {}
                Acquired::NotReady => presented = Presented::TryAgain,
            }
        }
        meter::end_frame(&self.gpu)?;
        self.gpu.flush()?;
        views.map(|()| presented)
    }

    pub fn statistics(&self) -> Value {
        json!({
            "device": self.gpu.adapter.get_info().name,
            "meshes": self.scene.count("mesh"),
            "textures": self.scene.count("texture"),
            "materials": self.scene.count("material"),
            "batches": self.scene.count("batch"),
            "instances": self.scene.batches().map(|(_, batch)| batch.instances().len()).sum::<usize>(),
            "views": self.scene.count("view"),
            "effects": self.effects.count(),
            "bytes": self.gpu.bytes(),
            "resources-created": self.resources_created,
            "instances-uploaded": self.scene.instances_uploaded,
            "owners-placed": self.scene.owners_placed,
            "pipelines-compiled": self.gpu.pipelines_compiled.get(),
            "graphs-compiled": self.effects.graphs_compiled,
            "views-drawn": self.painter.views_drawn,
            "frames-presented": self.frames_presented,
        })
    }
}
