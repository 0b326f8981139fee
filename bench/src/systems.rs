//! The spin example's system over a million entities: natively beside the same loop on bevy_ecs,
//! and as a component beside that.

use std::hint::black_box;

use bevy_ecs::change_detection::DetectChangesMut;
use bevy_ecs::component::Component;
use bytemuck::{Pod, Zeroable, cast_slice};
use mortise_sdk::api::clock::Time;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::{Error, Result};
use mortise_testing::{Placement, Rig};

use crate::timing::race;
use crate::{Measurement, checkout};

const ENTITIES: usize = 1_000_000;
const TICK: Time =
    Time { delta: 1.0 / 60.0, tick: 0, frame: 0, interpolation: 0.0, elapsed: 0.0, playing: true, session: 1 };

#[repr(C)]
#[derive(Clone, Copy, Component, Pod, Zeroable)]
struct Spin {
    axis: Vec3,
    speed: f32,
}

#[derive(Component)]
struct Place(Transform);

pub fn run() -> Result<Vec<Measurement>> {
    let spin =
        |index: usize| Spin { axis: Vec3::new(1.0, (index % 7) as f32, 2.0), speed: (index % 100) as f32 / 30.0 };
    let spins: Vec<Spin> = (0..ENTITIES).map(spin).collect();
    let (native, component) = (Spinning::new(Placement::Native, &spins)?, Spinning::new(Placement::Component, &spins)?);
    let mut bevy = bevy_ecs::world::World::new();
    let entities: Vec<_> = bevy.spawn_batch(spins.iter().map(|&spin| (spin, Place(Transform::IDENTITY)))).collect();
    let mut query = bevy.query::<(&Spin, &mut Place)>();

    // The baseline takes bevy_ecs's fastest path, and is spared its change detection.
    let mut direct = || {
        let delta = black_box(TICK.delta);
        query
            .iter_mut(&mut bevy)
            .for_each(|(spin, mut place)| turn(spin, &mut place.bypass_change_detection().0, delta));
        Ok(())
    };
    let [ours, baseline, sandboxed] =
        race(61, [&mut || native.tick(), &mut direct, &mut || component.tick()])?.map(|seconds| seconds * 1e3);

    let expected: Vec<_> = entities.iter().filter_map(|&entity| Some(bevy.get::<Place>(entity)?.0)).collect();
    if native.places()? != expected || component.places()? != expected {
        return Err(Error::failed("the three runs of the system did not end in the same state"));
    }
    Ok(vec![
        Measurement { name: "system-native", ours, baseline, unit: "ms", target: 1.1 },
        Measurement { name: "system-component", ours: sandboxed, baseline: ours, unit: "ms", target: 8.0 },
    ])
}

/// The body of the example's loop.
#[inline]
fn turn(spin: &Spin, transform: &mut Transform, delta: f32) {
    let half_angle = 0.5 * spin.speed * delta;
    let tangent = half_angle * (1.0 + half_angle * half_angle / 3.0);
    let turn = Quat::from_vec4((spin.axis.normalize_or_zero() * tangent).extend(1.0));
    transform.set_rotation((turn * transform.rotation()).normalize());
}

/// A kernel whose world is full of spinning entities.
struct Spinning {
    world: World,
    entities: Vec<u64>,
    _rig: Rig,
}

impl Spinning {
    fn new(placement: Placement, spins: &[Spin]) -> Result<Self> {
        let builder = Rig::builder().modules(&["mortise/world", "mortise/document"]);
        let rig =
            builder.path_module(checkout("examples/modules/spin")).placement("example/spin", placement).start()?;
        let (world, mut entities) = (rig.import::<World>()?, Vec::new());
        let places = vec![Transform::IDENTITY; spins.len()];
        world.spawn(
            spins.len() as u32,
            &["spin", "transform"],
            &[cast_slice(spins), cast_slice(&places)],
            &mut entities,
        )?;
        Ok(Self { world, entities, _rig: rig })
    }

    fn tick(&self) -> Result<()> {
        self.world.run_system("example/spin", "spin", TICK)
    }

    fn places(&self) -> Result<Vec<Transform>> {
        let mut places = vec![Transform::IDENTITY; self.entities.len()];
        self.world.read(Transform::NAME, &self.entities, &mut places)?;
        Ok(places)
    }
}
