//! The poses of the last two ticks. They tell how fast bodies were going when a backend is lost,
//! whichever backend it was, and cost a tick nothing but a swap of buffers.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use mortise_sdk::api::physics_backend::BodyVelocity;
use mortise_sdk::glam::{Quat, Vec3};

/// A pose of `mortise:physics-backend`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Pose {
    pub body: u32,
    pub position: Vec3,
    pub rotation: [f32; 4],
}

#[derive(Default)]
pub struct Motion {
    /// What the last tick moved.
    pub moved: Vec<Pose>,
    /// The buffer for the next tick, so that one which fails spoils neither of the others.
    pub next: Vec<Pose>,
    earlier: Vec<Pose>,
    /// Bodies that began the last tick somewhere else than the one before left them.
    placed: Vec<Pose>,
    seconds: f32,
}

impl Motion {
    /// Notes a tick whose poses are in `next`.
    pub fn advance(&mut self, seconds: f32, placed: Vec<Pose>) {
        std::mem::swap(&mut self.earlier, &mut self.moved);
        std::mem::swap(&mut self.moved, &mut self.next);
        (self.seconds, self.placed) = (seconds, placed);
    }

    /// The mean velocity in the last tick of each body that moved in it.
    pub fn velocities(&self) -> HashMap<u32, BodyVelocity> {
        let starts: HashMap<_, _> = self.earlier.iter().chain(&self.placed).map(|pose| (pose.body, pose)).collect();
        let velocity = |end: &Pose| {
            let start = starts.get(&end.body)?;
            let turn = Quat::from_array(end.rotation) * Quat::from_array(start.rotation).conjugate();
            let shortest = if turn.w < 0.0 { -turn } else { turn };
            let linear = (end.position - start.position) / self.seconds;
            let angular = shortest.to_scaled_axis() / self.seconds;
            (linear.is_finite() && angular.is_finite()).then_some((end.body, BodyVelocity { linear, angular }))
        };
        self.moved.iter().filter_map(velocity).collect()
    }
}
