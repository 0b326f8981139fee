//! The editor's view of the scene: a camera to orbit and fly, selecting, gizmos, and other modules' tools.
//!
//! The renderer draws the scene into a view; all else is flat shapes on the canvas over it.

mod commands;
mod compass;
mod drag;
mod game_view;
mod gizmo;
mod overlay;
mod overlays;
mod panel;
mod pointing;
mod scene;
mod switches;
mod tools;

use mortise_panel_kit::camera::{Lens, Orbit};
use mortise_panel_kit::navigation::Navigator;
use mortise_sdk::Result;
use mortise_sdk::api::clock::Time;
use mortise_sdk::api::renderer::Camera;
use mortise_sdk::api::{hook, viewport};
use mortise_sdk::glam::{UVec2, Vec2, Vec3};

use crate::drag::Drag;
use crate::game_view::GameView;
use crate::overlays::Overlays;
use crate::scene::Scene;
use crate::tools::Tools;

mortise_sdk::module!(Viewport);

struct Viewport {
    imports: Imports,
    navigator: Navigator,
    scene: Scene,
    overlays: Overlays,
    game: GameView,
    tools: Tools,
    /// The size in pixels of the picture that this frame asked for, if the panel was drawn.
    pixels: Option<UVec2>,
    /// Of the canvas when it was last shown, in points.
    size: Vec2,
    view: Option<View>,
    drag: Option<Drag>,
    /// The primary button went down on a handle, or with Alt, so its release selects nothing.
    press_is_taken: bool,
}

/// The renderer's picture of the scene.
#[derive(Clone, Copy)]
struct View {
    handle: u64,
    renderer_epoch: u32,
}

impl Viewport {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self {
            imports,
            navigator: Navigator::new(Orbit::default()),
            scene: Scene::default(),
            overlays: Overlays::default(),
            game: GameView::default(),
            tools: Tools::default(),
            pixels: None,
            size: Vec2::ONE,
            view: None,
            drag: None,
            press_is_taken: false,
        })
    }

    fn lens(&self) -> Lens {
        Lens { camera: self.game.camera.unwrap_or_else(|| self.navigator.orbit.camera()), size: self.size }
    }

    /// The view's handle. It is made at first, and again after the renderer has restarted.
    fn view(&mut self) -> Result<u64> {
        let renderer = self.imports.renderer;
        let renderer_epoch = renderer.epoch()?;
        if let Some(view) = self.view.filter(|view| view.renderer_epoch == renderer_epoch) {
            return Ok(view.handle);
        }
        let handle = renderer.create_view()?;
        self.view = Some(View { handle, renderer_epoch });
        renderer.set_outline(handle, &self.scene.outlined)?;
        Ok(handle)
    }

    fn orbit_of(&self, camera: Camera) -> Result<Orbit> {
        Ok(Orbit::from_camera(camera, self.imports.renderer.bounds_of(&[] as &[u64])?))
    }
}

impl hook::Provider for Viewport {
    fn run(&mut self, _name: &str, time: Time) -> Result<()> {
        let news = self.scene.follow(&self.imports, &time)?;
        if news.opened {
            let cameras = self.imports.cameras;
            let camera = cameras.active()?.map_or_else(|| cameras.overview(), Ok)?;
            self.navigator = Navigator::new(self.orbit_of(camera)?);
            self.drag = None;
        }
        if news.changed {
            let view = self.view()?;
            self.imports.renderer.set_outline(view, &self.scene.outlined)?;
            // The markers of this frame were drawn before the world had caught up.
            self.imports.host.wake()?;
        }
        let mut differs = self.game.follow(&self.imports, &time)?;
        if let Some(pixels) = self.pixels.take() {
            differs |= self.overlays.gather(&self.imports, &self.scene.outlined, &self.scene.components)?;
            // The panel asked with the camera of the frame before, which the game has since moved.
            if let Some(camera) = self.game.camera {
                let view = self.view()?;
                self.imports.renderer.draw_view(view, camera, pixels.x, pixels.y)?;
            }
        }
        if differs { self.imports.host.wake() } else { Ok(()) }
    }
}

impl viewport::Provider for Viewport {
    fn focus(&mut self) -> Result<Vec3> {
        Ok(self.navigator.goal().focus)
    }

    fn frame(&mut self, ids: Vec<String>) -> Result<()> {
        if let Some(bounds) = scene::bounds(&self.imports, &ids)? {
            self.navigator.glide(|orbit| orbit.frame(bounds, self.size.x / self.size.y));
        }
        self.imports.host.wake()
    }
}
