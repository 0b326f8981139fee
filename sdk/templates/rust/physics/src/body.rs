//! One body, and how it moves.

use mortise_sdk::api::physics_backend::{BodyKind, Surface};
use mortise_sdk::glam::{Quat, Vec3};

use crate::shape::Shape;

pub struct Body {
    pub kind: BodyKind,
    pub position: Vec3,
    pub rotation: Quat,
    pub velocity: Vec3,
    pub damping: f32,
    pub gravity_scale: f32,
    /// Each shape, with its offset along the body's axes.
    pub parts: Vec<(Shape, Vec3, Surface)>,
}

impl Body {
    /// Moves a dynamic body on by `seconds`, among bodies that do not yield.
    pub fn advance(&mut self, seconds: f32, gravity: Vec3, obstacles: &[&mut Body]) {
        self.velocity += gravity * self.gravity_scale * seconds;
        self.velocity /= 1.0 + self.damping * seconds;
        // Hops of less than its own radius cannot take it through a thin wall.
        let radii = self.parts.iter().map(|(shape, ..)| shape.radius());
        let radius = radii.fold(f32::INFINITY, f32::min);
        let hops = (self.velocity.length() * seconds / radius).floor() + 1.0;
        let hops = hops.min(1000.0);
        for _ in 0..hops as u32 {
            self.position += self.velocity * seconds / hops;
            obstacles.iter().for_each(|other| self.collide(other));
        }
    }

    fn collide(&mut self, other: &Body) {
        for (shape, offset, surface) in &self.parts {
            for (theirs, their_offset, their_surface) in &other.parts {
                let centre = self.position + self.rotation * *offset;
                let local = other.rotation.inverse() * (centre - other.position) - *their_offset;
                let touch = theirs
                    .nearest(local)
                    .filter(|(_, gap)| *gap < shape.radius());
                let Some((way, gap)) = touch else { continue };
                let normal = other.rotation * way;
                self.position += normal * (shape.radius() - gap);

                let impact = (-self.velocity.dot(normal)).max(0.0);
                let bounce = surface.restitution.max(their_surface.restitution);
                let friction = (surface.friction + their_surface.friction) / 2.0;
                let slide = self.velocity.reject_from_normalized(normal);
                self.velocity += normal * impact * (1.0 + bounce);
                self.velocity -= slide.clamp_length_max(friction * impact);
            }
        }
    }
}
