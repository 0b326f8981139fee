//! Looking around, and placing a camera for that.

use std::f32::consts::{PI, TAU};

use mortise_sdk::Result;
use mortise_sdk::api::input::Input;
use mortise_sdk::api::physics::{Physics, Probe, QueryFilter};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{EulerRot, Quat, Vec3};

use crate::records::{FollowCamera, State, View};

/// Radians above or below the horizon.
const STEEPEST: f32 = 1.55;
/// How close in metres a third-person camera comes to a wall.
const CLEARANCE: f32 = 0.2;

impl FollowCamera {
    /// Turns a character's gaze by the player's actions.
    pub fn look(&self, input: Input, state: &mut State, seconds: f32) -> Result<()> {
        input.set_captures_pointer(self.view != View::TopDown)?;
        if self.view == View::TopDown {
            (state.yaw, state.pitch) = (0.0, 0.0);
            return Ok(());
        }
        let turn = |mouse, stick| -> Result<f32> {
            Ok(input.state(mouse)?.value * self.mouse_sensitivity
                + input.state(stick)?.value * self.turn_speed * seconds)
        };
        state.yaw -= turn("look-x", "turn-x")?;
        if state.yaw.abs() > PI {
            state.yaw = (state.yaw + PI).rem_euclid(TAU) - PI;
        }
        state.pitch = (state.pitch + turn("look-y", "turn-y")?).clamp(-STEEPEST - self.pitch, STEEPEST - self.pitch);
        Ok(())
    }

    /// Where it belongs for the character `entity`, whose feet are at `feet`.
    pub fn place(&self, physics: Physics, entity: u64, feet: Vec3, state: &State) -> Result<Transform> {
        let rotation = Quat::from_euler(EulerRot::YXZ, state.yaw, self.pitch + state.pitch, 0.0);
        let (eye, backwards) = (feet.with_y(state.eye), rotation * Vec3::Z);
        let distance = match self.view {
            View::FirstPerson => 0.0,
            View::TopDown => self.distance,
            View::ThirdPerson => {
                let walls = QueryFilter { dynamic: false, ignore: entity, ..QueryFilter::ALL };
                let wall = physics.cast_shape(
                    Probe::Sphere(CLEARANCE),
                    eye,
                    Quat::IDENTITY,
                    backwards * self.distance,
                    walls,
                )?;
                wall.map_or(self.distance, |wall| wall.distance)
            }
        };
        Ok(Transform { position: eye + backwards * distance, rotation: rotation.to_array(), scale: Vec3::ONE })
    }
}
