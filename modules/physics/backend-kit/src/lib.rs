//! What native physics backends share.

mod cache;
mod numbered;

pub use cache::ShapeCache;
use mortise_sdk::Error;
use mortise_sdk::glam::{BVec3, Vec3};
use mortise_sdk::physics::Velocity;
pub use numbered::Numbered;

/// Bodies that are no farther apart than this many metres touch.
pub const TOUCHING: f32 = 0.005;
/// The natural frequency of a motor that seeks a position, in hertz.
pub const MOTOR_FREQUENCY: f32 = 5.0;

/// The error for a call that needs a simulation.
pub fn not_begun() -> Error {
    Error::unavailable("there is no simulation").with_hint("call `begin` first")
}

/// The error for a setting of `module` that is outside `allowed`.
pub fn bad_setting(module: &str, key: &str, allowed: &str) -> Error {
    Error::invalid(format!("its setting `{key}` must be {allowed}"))
        .with_hint(format!("correct it under `[settings.\"{module}\"]` in mortise.toml"))
}

/// A velocity with no part along or about the axes that a body's `flags` lock.
pub fn within_locks(velocity: Velocity, flags: u32) -> Velocity {
    let free =
        |vector, bits: u32| Vec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), Vec3::ZERO, vector);
    Velocity { linear: free(velocity.linear, flags), angular: free(velocity.angular, flags >> 3) }
}
