//! The blocks for animation and the camera. Animation is only drawn, so no block reports on it.

use mortise_sdk::Result;
use mortise_sdk::api::animation::Provider as _;
use mortise_sdk::api::block_provider::{Outcome, Provider, Value};
use mortise_sdk::blocks::{Inputs, unknown};
use mortise_sdk::glam::Vec2;

use crate::Scene;

const FADE_SECONDS: f32 = 0.25;
/// Half of the height that blocks give the picture.
const HALF_PICTURE: f32 = 360.0;

impl Provider for Scene {
    mortise_sdk::no_hats!();

    fn run(&mut self, block: &str, entity: u64, inputs: Vec<Value>, _progress: Option<f64>) -> Result<Outcome> {
        let inputs = Inputs(&inputs);
        match block {
            "animation.play" => self.play(entity, inputs.text(0), FADE_SECONDS, inputs.text(1) == "looping")?,
            "animation.set-speed" => self.set_speed(entity, inputs.float(0))?,
            "camera.point" => {
                let point =
                    self.point_in_view(Vec2::new(inputs.float(1), inputs.float(2)) / HALF_PICTURE, inputs.float(3))?;
                return Ok(Outcome::of(point["xyz".find(inputs.text(0)).unwrap_or(0)]));
            }
            "camera.zoom" => self.camera.zoom = Some(inputs.float(0).clamp(0.05, 50.0)),
            "camera.shake" => self.camera.shake = inputs.float(0).clamp(0.0, 100.0),
            _ => return Err(unknown(block)),
        }
        Ok(Outcome::DONE)
    }
}
