//! The least that a physics backend has to do.

use mortise_kernel::Kernel;
use mortise_sdk::api::physics_backend::{BodyKind, PhysicsBackend, Surface};
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::{Error, Result};

use super::Verdict;

const GROUND: u32 = 0;
const BALL: u32 = 1;
/// In metres.
const RADIUS: f32 = 0.5;
const START: f32 = 3.0;
const TOLERANCE: f32 = 0.05;
const STEPS: u32 = 180;

/// A ball that is dropped on a box has to come to rest on it.
pub fn drop_a_ball(kernel: &Kernel) -> Result<Verdict> {
    let (backend, surface) = (kernel.import::<PhysicsBackend>()?, Surface { friction: 0.5, restitution: 0.0 });
    backend.begin(Vec3::new(0.0, -9.81, 0.0))?;
    let slab = backend.create_box(Vec3::new(10.0, 1.0, 10.0))?;
    let sphere = backend.create_sphere(RADIUS)?;
    for (body, kind, height, shape) in [(GROUND, BodyKind::Fixed, -0.5, slab), (BALL, BodyKind::Dynamic, START, sphere)]
    {
        backend.add_body(body, kind, Vec3::Y * height, Quat::IDENTITY)?;
        backend.attach(body, shape, Vec3::ZERO, surface, 1.0)?;
        backend.destroy_shape(shape)?;
    }
    let (mut height, mut poses) = (START, Vec::<[u32; 8]>::new());
    for _ in 0..STEPS {
        backend.step(1.0 / 60.0, &[0_u8; 0], &mut poses)?;
        height = poses.iter().find(|pose| pose[0] == BALL).map_or(height, |pose| f32::from_bits(pose[2]));
    }
    backend.end()?;
    let seen = format!("a ball of radius {RADIUS} m, dropped from {START} m, is at {height:.3} m after {STEPS} steps");
    if (height - RADIUS).abs() <= TOLERANCE {
        Ok(Verdict::Passed(seen))
    } else {
        Err(Error::failed(seen).with_hint("it should rest on the fixed box, whose top is at 0 m"))
    }
}
