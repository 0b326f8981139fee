//! One body, and how it moves.

use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::physics::backend::{self, Part};

use crate::shape::Shape;

pub struct Body {
    /// As it was added, with its pose and velocity kept up to date.
    pub row: backend::Body,
    pub parts: Vec<(Shape, Part)>,
}

impl Body {
    /// Moves a dynamic body on by `seconds`, among bodies that do not yield.
    pub fn advance(&mut self, seconds: f32, gravity: Vec3, obstacles: &[&mut Body]) {
        let velocity = &mut self.row.velocity.linear;
        *velocity += gravity * self.row.gravity_scale * seconds;
        *velocity /= 1.0 + self.row.linear_damping * seconds;
        // Hops of less than its own radius cannot take it through a thin wall.
        let radii = self.parts.iter().map(|(shape, _)| shape.radius());
        let radius = radii.fold(f32::INFINITY, f32::min);
        let hops = (velocity.length() * seconds / radius).floor() + 1.0;
        let hops = hops.min(1000.0);
        for _ in 0..hops as u32 {
            self.row.position += self.row.velocity.linear * seconds / hops;
            obstacles.iter().for_each(|other| self.collide(other));
        }
    }

    fn collide(&mut self, other: &Body) {
        let row = &mut self.row;
        let [turn, their_turn] = [row.rotation, other.row.rotation].map(Quat::from_array);
        for (shape, part) in &self.parts {
            for (theirs, their_part) in &other.parts {
                let centre = row.position + turn * part.position;
                let their_centre = other.row.position + their_turn * their_part.position;
                let their_turn = their_turn * Quat::from_array(their_part.rotation);
                let touch = theirs
                    .nearest(their_turn.inverse() * (centre - their_centre))
                    .filter(|(_, gap)| *gap < shape.radius());
                let Some((way, gap)) = touch else { continue };
                let normal = their_turn * way;
                row.position += normal * (shape.radius() - gap);

                let velocity = &mut row.velocity.linear;
                let impact = (-velocity.dot(normal)).max(0.0);
                let bounce = part.restitution.max(their_part.restitution);
                let friction = (part.friction * their_part.friction).sqrt();
                let slide = velocity.reject_from_normalized(normal);
                *velocity += normal * impact * (1.0 + bounce);
                *velocity -= slide.clamp_length_max(friction * impact);
            }
        }
    }
}
