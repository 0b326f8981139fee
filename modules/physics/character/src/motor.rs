//! From what a character is asked for to its velocity.

use mortise_sdk::glam::Vec3;

use crate::records::{Intent, Motor, State};

impl Motor {
    /// The level velocity that it is trying to have.
    pub fn wish(&self, intent: &Intent, state: &State) -> Vec3 {
        let speed = match (state.crouched, intent.sprint) {
            (0, 0) => self.walk_speed,
            (0, _) => self.sprint_speed,
            _ => self.crouch_speed,
        };
        let direction = intent.direction.with_y(0.0).clamp_length_max(1.0);
        if direction.is_finite() { direction * speed } else { Vec3::ZERO }
    }

    /// Speeds it up and perhaps launches it. `gravity` is downwards, in metres a second squared.
    pub fn drive(&self, intent: &Intent, state: &mut State, gravity: f32, seconds: f32) {
        let grip = if state.grounded == 0 { self.air_control } else { 1.0 };
        let level =
            state.velocity.with_y(0.0).move_towards(self.wish(intent, state), self.acceleration * grip * seconds);
        state.velocity = level.with_y(state.velocity.y);

        // Each lasts for the tick that it starts in as well.
        let left =
            |starts: bool, span: f32, left: f32| if starts { span + seconds / 2.0 } else { (left - seconds).max(0.0) };
        state.coyote_left = left(state.grounded != 0, self.coyote_time, state.coyote_left);
        state.buffer_left = left(intent.jump != 0, self.jump_buffer, state.buffer_left);
        if state.coyote_left > 0.0 && state.buffer_left > 0.0 && self.jump_height > 0.0 {
            state.velocity.y = (2.0 * gravity.max(0.0) * self.jump_height).sqrt();
            (state.coyote_left, state.buffer_left) = (0.0, 0.0);
        }
    }
}
