//! The force and torque that a joint bore.
//!
//! Rapier's impulses are not along the joint's axes. It first makes each constraint orthogonal to the
//! locked ones before it, under the bodies' masses. Doing the same here gives each impulse's direction.

use rapier3d::prelude::{ImpulseJoint, JointAxesMask, RigidBodySet, Vector};
use rapier3d::utils::{AngularInertiaOps, RotationOps};

/// A push at the joint and a twist about it.
#[derive(Clone, Copy, Default)]
struct Wrench {
    push: Vector,
    twist: Vector,
}

impl Wrench {
    fn plus(self, other: Self, times: f32) -> Self {
        Self { push: self.push + other.push * times, twist: self.twist + other.twist * times }
    }
}

/// The sizes of the linear and the angular impulse of the last substep. A motor's is left out, unless
/// it stands in for a spring.
pub fn impulses(joint: &ImpulseJoint, bodies: &RigidBodySet) -> [f32; 2] {
    let (data, ends) = (&joint.data, [&bodies[joint.body1()], &bodies[joint.body2()]]);
    if data.locked_axes.is_empty() {
        let spring = if data.motor_axes.contains(JointAxesMask::LIN_X) { data.motors[0].impulse } else { 0.0 };
        return [(data.limits[0].impulse + spring).abs(), 0.0];
    }
    let (first, second) = (ends[0].position() * data.local_frame1, ends[1].position() * data.local_frame2);
    let product = |one: Wrench, other: Wrench| -> f32 {
        let masses = ends.iter().filter(|body| body.is_dynamic()).map(|body| body.mass_properties());
        let shares = masses.map(|mass| {
            let turn = |wrench: Wrench| wrench.twist + (second.translation - mass.world_com).cross(wrench.push);
            one.push.dot(mass.effective_inv_mass * other.push)
                + turn(one).dot(mass.effective_world_inv_inertia.transform_vector(turn(other)))
        });
        shares.sum()
    };
    let (push, twist) = (|push| Wrench { push, twist: Vector::ZERO }, |twist| Wrench { push: Vector::ZERO, twist });
    let along = |axis: usize| first.rotation * Vector::AXES[axis];
    let turns = first.rotation.diff_conj1_2_tr(&second.rotation) * first.rotation.dot(second.rotation).signum();

    let (mut locks, mut total) = (Vec::<(Wrench, f32)>::with_capacity(6), Wrench::default());
    let orthogonal = |row: Wrench, locks: &[(Wrench, f32)]| {
        locks.iter().fold(row, |row, &(lock, square)| row.plus(lock, -product(row, lock) / square))
    };
    // In Rapier's order: the turns, then the travels.
    for axis in [3, 4, 5, 0, 1, 2].into_iter().filter(|axis| data.locked_axes.bits() & 1 << axis != 0) {
        let row = orthogonal(if axis < 3 { push(along(axis)) } else { twist(turns.col(axis - 3)) }, &locks);
        total = total.plus(row, joint.impulses[axis]);
        locks.extend(Some((row, product(row, row))).filter(|(_, square)| *square > 0.0));
    }
    // A slider's stop, a hinge's, and a ball's cone.
    let swing = along(0).cross(second.rotation * Vector::X).normalize_or_zero();
    for (axis, row) in [(0, push(along(0))), (3, twist(along(0))), (4, twist(swing))] {
        total = total.plus(orthogonal(row, &locks), data.limits[axis].impulse);
    }
    [total.push.length(), total.twist.length()]
}
