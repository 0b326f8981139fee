//! Floating. A body is eight blocks, each of which the water lifts and drags by the share of it that is under.

use mortise_drawing::{Watch, with_record};
use mortise_sdk::api::clock::Time;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::physics::Physics;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Affine3A, BVec3, FloatExt, Vec3, Vec3Swizzles};
use mortise_sdk::physics::Velocity;
use mortise_sdk::{Follower, Result, bytemuck::Zeroable};
use serde::Deserialize;

use crate::pool::Pool;
use crate::river::River;
use crate::waves::Waves;

/// Metres below its surface that a river still carries things.
const RIVER_REACH: f32 = 4.0;

#[derive(Deserialize)]
struct Float {
    density: f32,
    size: Vec3,
    drag: f32,
}

enum Water {
    Pool(Pool, Waves),
    /// Its course, and the speed of its flow.
    River(Vec<(Vec3, f32)>, f32),
}

pub struct Buoyancy {
    document: Document,
    world: World,
    follower: Follower,
    floats: Watch<Float>,
    waters: Watch<Water>,
}

impl Buoyancy {
    pub fn new(document: Document, world: World) -> Self {
        Self { document, world, follower: Follower::default(), floats: Watch::new(world), waters: Watch::new(world) }
    }

    pub fn tick(&mut self, physics: Physics, time: &Time) -> Result<()> {
        self.sync(time)?;
        let placed = self
            .waters
            .entries()
            .filter_map(|(_, it)| it.place.map(|place| (&it.value, place.matrix(), place.matrix().inverse())));
        let (waters, gravity) = (Vec::from_iter(placed), physics.gravity()?);
        let surface = |point| {
            waters.iter().find_map(|(water, matrix, inverse)| {
                water.surface(*matrix, inverse.transform_point3(point), time.elapsed)
            })
        };
        for (_, float) in self.floats.entries() {
            let (Some(entity), Some(place), mut velocity) = (float.entity, float.place, [Velocity::zeroed()]) else {
                continue;
            };
            if let (Some(mass), Ok(())) =
                (physics.mass(entity)?, self.world.read(Velocity::NAME, &[entity], &mut velocity))
            {
                let (force, torque) = float.value.push(&place, velocity[0], gravity, surface);
                if force != Vec3::ZERO {
                    physics.apply_force(entity, force * mass, None)?;
                    physics.apply_torque(entity, torque * mass)?;
                }
            }
        }
        Ok(())
    }

    fn sync(&mut self, time: &Time) -> Result<()> {
        let (dirty, document) =
            (self.follower.poll(self.document, time, &["buoyancy", "water", "river"])?, self.document);
        if dirty.reset {
            self.floats.clear();
            self.waters.clear();
        }
        for id in &dirty.ids {
            self.floats.set(id, with_record(document, id, "buoyancy", Ok));
            // What is wrong with these is reported where they are drawn.
            let pool = document.get::<Pool>(id, "water").ok().flatten().map(|pool| (pool.waves(), pool));
            let river = || {
                document
                    .get::<River>(id, "river")
                    .ok()?
                    .and_then(|river| Some(Water::River(river.course().ok()?, river.flow_speed)))
            };
            self.waters.set(id, pool.map(|(waves, pool)| Water::Pool(pool, waves)).or_else(river));
        }
        self.floats.follow(time).and(self.waters.follow(time)).map(drop)
    }
}

impl Float {
    /// The force and the torque for each kilogram.
    fn push(
        &self,
        place: &Transform,
        velocity: Velocity,
        gravity: Vec3,
        surface: impl Fn(Vec3) -> Option<(f32, Vec3)>,
    ) -> (Vec3, Vec3) {
        let (block, rotation) = (self.size * place.scale / 2.0, place.rotation());
        let block_height = (rotation.inverse() * Vec3::Y * block).length().max(1e-3);
        let (mut force, mut torque) = (Vec3::ZERO, Vec3::ZERO);
        for bits in 0..8 {
            let arm =
                rotation * Vec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), block, -block) / 2.0;
            let Some((height, flow)) = surface(place.position + arm) else { continue };
            let under = ((height - place.position.y - arm.y) / block_height + 0.5).clamp(0.0, 1.0);
            let push = (self.drag * (flow - velocity.linear - velocity.angular.cross(arm)) - gravity / self.density)
                * under
                / 8.0;
            (force, torque) = (force + push, torque + arm.cross(push));
        }
        (force, torque)
    }
}

impl Water {
    /// The world's height of the surface, and its flow, at a point in the water's own space. None beside or below it.
    fn surface(&self, matrix: Affine3A, point: Vec3, elapsed: f64) -> Option<(f32, Vec3)> {
        match self {
            Self::Pool(pool, waves) => {
                let is_within = point.xz().abs().cmple(pool.size().xz() / 2.0).all()
                    && point.y >= pool.surface_height - pool.size().y;
                let top = matrix.transform_point3(point.with_y(pool.surface_height));
                is_within.then(|| (top.y + waves.height(top.xz(), elapsed), Vec3::ZERO))
            }
            Self::River(course, speed) => course.array_windows().find_map(|&[(from, from_width), (to, to_width)]| {
                let step = to - from;
                let share = ((point - from).xz().dot(step.xz()) / step.xz().length_squared()).clamp(0.0, 1.0);
                let middle = from + step * share;
                let is_within = (point - middle).xz().length() <= from_width.lerp(to_width, share) / 2.0
                    && point.y >= middle.y - RIVER_REACH;
                is_within.then(|| {
                    (matrix.transform_point3(middle).y, matrix.transform_vector3(step).normalize_or_zero() * speed)
                })
            }),
        }
    }
}
