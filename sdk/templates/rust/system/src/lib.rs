//! A system that moves entities back and forth.

use bytemuck::{Pod, Zeroable};
use mortise_sdk::api::{clock::Time, system};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Error, Result, items_mut};

mortise_sdk::module!(Patroller);

struct Patroller;

/// One row of the column that `module.toml` declares.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Patrol {
    velocity: Vec3,
    turn_after: f32,
    /// Seconds since the last turn. The record has no such field, so it starts at zero.
    walked: f32,
}

impl Patroller {
    fn new(_imports: Imports) -> Result<Self> {
        Ok(Self)
    }
}

impl system::Provider for Patroller {
    /// Called each tick with a run of entities: one buffer for each declared column.
    fn run(
        &mut self,
        _name: &str,
        time: Time,
        _reads: &[&[u8]],
        writes: &mut [&mut [u8]],
    ) -> Result<()> {
        let [patrols, transforms] = writes else {
            return Err(Error::invalid("module.toml must list two `writes`"));
        };
        let patrols = items_mut::<Patrol>(patrols)?;
        for (patrol, transform) in patrols.iter_mut().zip(items_mut::<Transform>(transforms)?) {
            transform.position += patrol.velocity * time.delta;
            patrol.walked += time.delta;
            if patrol.walked >= patrol.turn_after {
                (patrol.velocity, patrol.walked) = (-patrol.velocity, 0.0);
            }
        }
        Ok(())
    }
}
