//! The Preview panel.

use mortise_panel_kit::{counted, palette, paths};
use mortise_sdk::Result;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::panel;
use mortise_sdk::api::ui::{Canvas, Ui};
use mortise_sdk::glam::Vec2;

use crate::Preview;

const BACKDROP: Color = Color::rgb(0.16, 0.17, 0.2);
const CHECKS: [Color; 2] = [Color::rgb(0.3, 0.31, 0.34), Color::rgb(0.4, 0.41, 0.44)];
/// In points.
const CHECK: f32 = 24.0;
const MARGIN: f32 = 12.0;
/// The natural logarithm of the zoom for each point of scrolling.
const WHEEL_RATE: f32 = 0.003;

fn fill(ui: Ui, min: Vec2, max: Vec2, color: Color) -> Result<()> {
    ui.draw_polygon(&[min, min.with_x(max.x), max, min.with_y(max.y)], color)
}

impl Preview {
    /// It fits the canvas until it is zoomed, over a check that shows its alpha.
    fn draw_image(&mut self, canvas: &Canvas, texture: u64, pixels: Vec2) -> Result<()> {
        let (ui, (zoom, shift)) = (*self.imports.ui, &mut self.flat);
        let factor = (*zoom * (canvas.scroll.y * WHEEL_RATE).exp()).clamp(0.1, 100.0) / *zoom;
        let anchor = canvas.pointer.map_or(Vec2::ZERO, |pointer| pointer - canvas.size / 2.0);
        (*zoom, *shift) = (*zoom * factor, anchor + (*shift - anchor) * factor);
        if canvas.primary.held || canvas.middle.held {
            *shift += canvas.motion;
        }
        let size = pixels * (canvas.size * 0.85 / pixels).min_element() * *zoom;
        let corner = (canvas.size - size) / 2.0 + *shift;
        let (min, max) = (corner.max(Vec2::ZERO), (corner + size).min(canvas.size));
        let count = ((max - min) / CHECK).ceil().as_uvec2();
        for (across, down) in (0..count.x).flat_map(|across| (0..count.y).map(move |down| (across, down))) {
            let start = min + Vec2::new(across as f32, down as f32) * CHECK;
            fill(ui, start, (start + CHECK).min(max), CHECKS[(across + down) as usize % 2])?;
        }
        ui.draw_texture(texture, corner, corner + size)
    }

    fn draw_model(&mut self, canvas: &Canvas) -> Result<()> {
        // Nothing here can be selected, so the primary button orbits too.
        let mut steering = canvas.clone();
        steering.middle.held |= canvas.primary.held;
        self.navigator.update(&steering);
        let (view, pixels) = (self.view()?, (canvas.size * canvas.pixels_per_point).round().max(Vec2::ONE).as_uvec2());
        self.imports.renderer.draw_view(view, self.navigator.orbit.camera(), pixels.x, pixels.y)?;
        self.imports.ui.draw_texture(view, Vec2::ZERO, canvas.size)?;
        if self.navigator.is_moving() { self.imports.host.wake() } else { Ok(()) }
    }

    fn draw_canvas(&mut self, canvas: &Canvas) -> Result<()> {
        let ui = *self.imports.ui;
        self.size = canvas.size;
        if canvas.keys_pressed.iter().any(|key| key == "F" || key == "Home") {
            self.frame();
        }
        fill(ui, Vec2::ZERO, canvas.size, BACKDROP)?;
        let say = |place: Vec2, text: &str, color| {
            ui.draw_text(MARGIN + place * (canvas.size - 2.0 * MARGIN), place, text, color)
        };
        let (bright, faint) = (palette::SCENE, palette::SCENE.with_alpha(0.6));
        let (title, waiting) =
            self.subject.as_ref().map(|it| (paths::name(&it.path).to_owned(), it.waiting())).unwrap_or_default();
        match self
            .subject
            .as_ref()
            .map(|it| (it.picture.as_ref().map(|(texture, size)| (texture.handle(), *size)), it.bounds))
        {
            Some((Some((texture, size)), _)) => {
                self.draw_image(canvas, texture, size)?;
                say(Vec2::Y, "Drag: move  ·  Wheel: zoom  ·  F: fit", faint)?;
            }
            Some((None, Some(_))) => {
                self.draw_model(canvas)?;
                fill(ui, Vec2::Y * (canvas.size.y - 3.0 * MARGIN), canvas.size, BACKDROP.with_alpha(0.8))?;
                say(
                    Vec2::Y,
                    "Drag: orbit, with Shift: pan  ·  Wheel: zoom  ·  Right drag + WASD: fly  ·  F: frame",
                    faint,
                )?;
            }
            Some(_) if waiting == 0 => say(Vec2::splat(0.5), "It has no picture and no triangles.", faint)?,
            None if self.wanted.0.is_empty() => {
                say(Vec2::splat(0.5), "Click a file in Archives, or drop one here.", faint)?
            }
            _ => {}
        }
        say(Vec2::ZERO, &title, bright)?;
        match &self.wanted {
            (path, Some(_)) => say(Vec2::X, &format!("Loading {}…", paths::name(path)), palette::LIGHT),
            _ if waiting > 0 => {
                say(Vec2::X, &format!("{} to come", counted(waiting, "model", "models")), palette::LIGHT)
            }
            _ => Ok(()),
        }
    }
}

impl panel::Provider for Preview {
    fn draw(&mut self, name: &str) -> Result<()> {
        let ui = self.imports.ui;
        if name == "details" {
            return self.draw_details();
        } else if let Some(error) = self.failure() {
            ui.message(Level::Error, &error.to_string())?;
            if ui.button("Retry")? {
                self.request(&self.wanted.0.clone())?;
            }
        }
        let canvas = ui.begin_canvas("preview")?;
        ui.take_drop("asset")?.map_or(Ok(()), |dropped| self.request(&dropped.text))?;
        if canvas.size.min_element() >= 1.0 {
            self.draw_canvas(&canvas)?;
        }
        ui.end()
    }
}
