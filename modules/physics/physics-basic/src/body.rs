//! One dynamic body, and how it moves.

use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::physics::Velocity;
use mortise_sdk::physics::backend::{Body, Change, Motion, Part};
use mortise_sdk::{Handles, Result};

pub struct Flying {
    /// As it was added, with its pose and velocity kept up to date.
    row: Body,
    mass: f32,
    /// About its own axes, through its origin, which stands in for its centre of mass.
    inertia: Vec3,
    /// For the next step only.
    force: Vec3,
    torque: Vec3,
}

impl Flying {
    pub fn new(row: &Body, parts: &[Part], shapes: &Handles<Vec3>) -> Result<Self> {
        let mut body = Self { row: *row, mass: 0.0, inertia: Vec3::ZERO, force: Vec3::ZERO, torque: Vec3::ZERO };
        for Part { shape, position, mass, .. } in parts {
            body.mass += mass;
            body.inertia += (*shapes.get(*shape)? + position.length_squared() - position * position) * mass;
        }
        Ok(body)
    }

    pub fn apply(&mut self, change: &Change) {
        let (first, second) = (change.first, change.second_vector());
        let leverage = (second - self.row.position).cross(first);
        match change.kind {
            Change::POSE => (self.row.position, self.row.rotation) = (first, change.second),
            Change::VELOCITY => self.row.velocity = Velocity { linear: first, angular: second },
            Change::IMPULSE => self.push(first, second),
            Change::IMPULSE_AT => self.push(first, leverage),
            Change::FORCE => (self.force, self.torque) = (self.force + first, self.torque + second),
            Change::FORCE_AT => (self.force, self.torque) = (self.force + first, self.torque + leverage),
            _ => {}
        }
    }

    fn push(&mut self, impulse: Vec3, angular_impulse: Vec3) {
        let rotation = Quat::from_array(self.row.rotation);
        self.row.velocity.linear += impulse / self.mass;
        self.row.velocity.angular += rotation * (rotation.conjugate() * angular_impulse / self.inertia);
    }

    pub fn advance(&mut self, seconds: f32, gravity: Vec3) -> Motion {
        let before = self.row.velocity.linear;
        let (force, torque) = (std::mem::take(&mut self.force), std::mem::take(&mut self.torque));
        self.push((force + gravity * self.row.gravity_scale * self.mass) * seconds, torque * seconds);
        let row = &mut self.row;
        row.velocity.linear /= 1.0 + row.linear_damping * seconds;
        row.velocity.angular /= 1.0 + row.angular_damping * seconds;
        // The mean of the two speeds is exact under a steady force.
        row.position += (before + row.velocity.linear) / 2.0 * seconds;
        // A small turn needs no sine, whose last bit may differ between a component and a native library.
        let turn = Quat::from_vec4((row.velocity.angular * seconds / 2.0).extend(1.0));
        row.rotation = (turn * Quat::from_array(row.rotation)).normalize().to_array();
        Motion { body: row.number, position: row.position, rotation: row.rotation, velocity: row.velocity }
    }
}
