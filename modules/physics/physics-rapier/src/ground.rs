//! Keeping bodies on top of heightfields.
//!
//! Rapier's heightfield is a surface with nothing under it. Rapier sweeps most fast shapes against it,
//! but not cylinders, and it lets go of any body whose centre gets below, such as one that starts half
//! sunk. Those are put back here.

use rapier3d::parry::shape::HeightField;
use rapier3d::prelude::{Collider, ColliderHandle, PhysicsWorld, RigidBodyHandle, Vector};

/// Lifts a body whose centre has just gone under `ground`, or was placed barely under it. One that is
/// deeper is meant to be there.
pub fn keep_above(world: &mut PhysicsWorld, ground: ColliderHandle, handle: RigidBodyHandle, seconds: f32) {
    let body = &world.bodies[handle];
    let center = body.position().transform_point(body.local_center_of_mass());
    let Some((normal, depth)) = surface_over(&world.colliders[ground], center) else { return };

    let lowest = body.colliders().iter().filter_map(|&collider| {
        let collider = &world.colliders[collider];
        Some(collider.shape().as_support_map()?.support_point(collider.position(), -normal))
    });
    let reach = lowest.map(|point| (center - point).dot(normal)).fold(0.0, f32::max);
    let velocity = body.linvel();
    if depth <= reach + velocity.length() * seconds {
        let body = &mut world.bodies[handle];
        body.set_translation(body.translation() + normal * (depth + reach), true);
        body.set_linvel(velocity - normal * velocity.dot(normal).min(0.0), true);
    }
}

/// The upward normal of the ground over a point, and the point's depth along it. None if there is none.
fn surface_over(ground: &Collider, point: Vector) -> Option<(Vector, f32)> {
    let field: &HeightField = ground.shape().as_heightfield()?;
    let point = ground.position().inverse_transform_point(point);
    if point.y > field.root_aabb().maxs.y {
        return None;
    }
    let (row, column) = field.cell_at_point(point)?;
    let (first, second) = field.triangles_at(row, column);
    let (first, second) = (first?, second?);
    // Both triangles start at the cell's first sample, and the first one ends at the opposite sample.
    let share = (point - first.a) / (first.c - first.a);
    let normal = if share.z > share.x { first } else { second }.normal()?;
    let depth = (first.a - point).dot(normal);
    (depth >= 0.0).then(|| (ground.position().rotation * normal, depth))
}
