//! Turning the pointer and keys into movements of the camera.

use mortise_sdk::api::ui::Canvas;
use mortise_sdk::glam::{Vec2, Vec3};

use crate::camera::Orbit;

/// How long a glide to a new place takes.
const GLIDE_SECONDS: f32 = 0.2;
/// Flying reaches its speed, and loses it, with this time constant.
const INERTIA_SECONDS: f32 = 0.06;
/// The natural logarithm of the zoom for each point of scrolling.
const WHEEL_RATE: f32 = 0.003;
const FLY_KEYS: [(&str, Vec3); 6] =
    [("W", Vec3::NEG_Z), ("S", Vec3::Z), ("A", Vec3::NEG_X), ("D", Vec3::X), ("Q", Vec3::NEG_Y), ("E", Vec3::Y)];

/// The camera and how it is moving.
pub struct Navigator {
    /// What is shown now.
    pub orbit: Orbit,
    /// In metres a second, without Shift or Alt.
    pub fly_speed: f32,
    velocity: Vec3,
    glide: Option<Glide>,
}

struct Glide {
    from: Orbit,
    to: Orbit,
    /// 0 to 1.
    progress: f32,
}

impl Navigator {
    /// At rest, with a flying speed that suits how far away it looks.
    pub fn new(orbit: Orbit) -> Self {
        Self { orbit, fly_speed: (orbit.distance / 4.0).clamp(4.0, 40.0).round(), velocity: Vec3::ZERO, glide: None }
    }

    /// Where the camera will come to rest.
    pub fn goal(&self) -> Orbit {
        self.glide.as_ref().map_or(self.orbit, |glide| glide.to)
    }

    /// Glides to the goal as `change` leaves it.
    pub fn glide(&mut self, change: impl FnOnce(&mut Orbit)) {
        let mut to = self.goal();
        change(&mut to);
        self.glide = Some(Glide { from: self.orbit, to, progress: 0.0 });
    }

    /// Whether the camera moves on with no further input.
    pub fn is_moving(&self) -> bool {
        self.glide.is_some() || self.velocity != Vec3::ZERO
    }

    /// Whether the pointer is steering the camera, and so is not pointing at anything.
    pub fn is_steered(canvas: &Canvas) -> bool {
        canvas.secondary.held || canvas.middle.held || (canvas.primary.held && canvas.modifiers.alt)
    }

    /// Applies one pass's input.
    pub fn update(&mut self, canvas: &Canvas) {
        if Self::is_steered(canvas) && canvas.motion != Vec2::ZERO {
            self.glide = None;
            if canvas.secondary.held {
                self.orbit.look(canvas.motion);
            } else if canvas.modifiers.shift {
                self.orbit.pan(canvas.motion, canvas.size.y);
            } else if canvas.modifiers.command {
                self.orbit.zoom((canvas.motion.y * 2.0 * WHEEL_RATE).exp());
            } else {
                self.orbit.orbit(canvas.motion);
            }
        }
        if canvas.scroll.y != 0.0 {
            let factor = (canvas.scroll.y * WHEEL_RATE).exp();
            if canvas.secondary.held {
                self.fly_speed = (self.fly_speed * factor).clamp(0.1, 2000.0);
            } else {
                self.glide(|orbit| orbit.zoom(1.0 / factor));
            }
        }
        self.fly(canvas);
        if let Some(glide) = &mut self.glide {
            glide.progress += canvas.delta / GLIDE_SECONDS;
            if glide.progress < 1.0 {
                self.orbit = glide.from.towards(&glide.to, 1.0 - (1.0 - glide.progress).powi(3));
            } else {
                self.orbit = glide.to;
                self.glide = None;
            }
        }
    }

    fn fly(&mut self, canvas: &Canvas) {
        let is_held = |key: &str| canvas.secondary.held && canvas.keys_held.iter().any(|held| held == key);
        let direction: Vec3 = FLY_KEYS.iter().filter(|(key, _)| is_held(key)).map(|(_, direction)| *direction).sum();
        let boost = match (canvas.modifiers.shift, canvas.modifiers.alt) {
            (true, _) => 3.0,
            (false, true) => 1.0 / 3.0,
            (false, false) => 1.0,
        };
        let wanted = self.orbit.rotation() * direction.normalize_or_zero() * self.fly_speed * boost;
        // The least step keeps the camera moving, and so the frames coming, from a key's first pass.
        let response = (1.0 - (-canvas.delta / INERTIA_SECONDS).exp()).max(1e-3);
        self.velocity = self.velocity.lerp(wanted, response);
        if direction != Vec3::ZERO {
            self.glide = None;
        } else if self.velocity.length() < self.fly_speed * 0.02 {
            self.velocity = Vec3::ZERO;
        }
        self.orbit.focus += self.velocity * canvas.delta;
    }
}

#[cfg(test)]
mod tests {
    use mortise_sdk::api::ui::{ButtonState, Modifiers};

    use super::*;

    fn idle() -> Canvas {
        let up = ButtonState { pressed: false, held: false, released: false, clicked: false };
        Canvas {
            size: Vec2::new(800.0, 600.0),
            pixels_per_point: 1.0,
            pointer: None,
            press_origin: Vec2::ZERO,
            motion: Vec2::ZERO,
            scroll: Vec2::ZERO,
            primary: up,
            secondary: up,
            middle: up,
            modifiers: Modifiers { shift: false, command: false, alt: false },
            keys_held: Vec::new(),
            keys_pressed: Vec::new(),
            delta: 1.0 / 60.0,
        }
    }

    /// Applies `input` for `frames`, then lets the camera come to rest.
    fn after(input: &Canvas, frames: usize) -> Orbit {
        let mut navigator = Navigator::new(Orbit::default());
        (0..frames).for_each(|_| navigator.update(input));
        (0..30).for_each(|_| navigator.update(&idle()));
        assert!(!navigator.is_moving());
        navigator.orbit
    }

    #[test]
    fn keys_fly_only_with_the_right_button_and_faster_with_shift() {
        let mut input = Canvas { keys_held: vec!["W".to_owned()], ..idle() };
        assert_eq!(after(&input, 60), Orbit::default());
        input.secondary.held = true;
        let forward = Orbit::default().rotation() * Vec3::NEG_Z;
        assert!(after(&input, 60).focus.abs_diff_eq(forward * 4.0, 0.05));
        input.modifiers.shift = true;
        assert!(after(&input, 60).focus.abs_diff_eq(forward * 12.0, 0.05));
    }

    #[test]
    fn turns_of_the_wheel_add_up_while_the_camera_glides() {
        let input = Canvas { scroll: Vec2::Y * 50.0, ..idle() };
        let step = after(&input, 1).distance / 10.0;
        assert!(step < 1.0);
        assert!((after(&input, 3).distance - 10.0 * step.powi(3)).abs() < 1e-4);
    }
}
