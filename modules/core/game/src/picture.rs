//! The scene as its camera sees it, in the window or in a file.

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use mortise_sdk::api::cameras::Cameras;
use mortise_sdk::api::renderer::{Camera, Renderer};
use mortise_sdk::{Error, Result};

use crate::Imports;

/// In pixels.
const SCREENSHOT_SIZE: (u32, u32) = (1280, 720);

pub struct Picture {
    renderer: Renderer,
    cameras: Cameras,
    /// With the renderer's epoch when it was made.
    view: Option<(u32, u64)>,
    /// For a scene with no camera. It is chosen once, or it would back away from anything that falls.
    overview: Option<Camera>,
}

impl Picture {
    /// None in a run that cannot draw. The renderer is not called yet.
    pub fn new(imports: &Imports) -> Option<Self> {
        Some(Self { renderer: imports.renderer.get()?, cameras: imports.cameras.get()?, view: None, overview: None })
    }

    /// Fills the window in this frame.
    pub fn show(&mut self, width: u32, height: u32) -> Result<()> {
        let view = self.draw(width, height)?;
        self.renderer.show_view(view)
    }

    pub fn png(&mut self) -> Result<Vec<u8>> {
        let (width, height) = SCREENSHOT_SIZE;
        let (view, mut pixels, mut png) = (self.draw(width, height)?, Vec::<u8>::new(), Vec::new());
        self.renderer.read_view(view, &mut pixels)?;
        if pixels.len() != (width * height * 4) as usize {
            return Err(Error::failed(format!(
                "the renderer gave {} bytes for {width} x {height} pixels",
                pixels.len()
            )));
        }
        PngEncoder::new(&mut png)
            .write_image(&pixels, width, height, ExtendedColorType::Rgba8)
            .map_err(Error::failed)?;
        Ok(png)
    }

    /// The renderer's view, which is made again after a restart.
    pub fn view(&mut self) -> Result<u64> {
        let epoch = self.renderer.epoch()?;
        match self.view {
            Some((made_in, view)) if made_in == epoch => Ok(view),
            _ => Ok(self.view.insert((epoch, self.renderer.create_view()?)).1),
        }
    }

    fn draw(&mut self, width: u32, height: u32) -> Result<u64> {
        let view = self.view()?;
        let camera = match self.cameras.active()?.or(self.overview) {
            Some(camera) => camera,
            None => *self.overview.insert(self.cameras.overview()?),
        };
        self.renderer.draw_view(view, camera, width, height)?;
        Ok(view)
    }
}
