//! Rapier's world, with its bodies under the caller's numbers.

use std::time::Instant;

use bytemuck::{Pod, Zeroable};
use mortise_sdk::api::physics_backend::{BodyKind, Surface};
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::{Error, Handles, Result, Sink};
use rapier3d::prelude::{
    CoefficientCombineRule, ColliderBuilder, ColliderHandle, PhysicsWorld, Pose, RigidBody, RigidBodyBuilder,
    RigidBodyHandle, Rotation, Vector,
};

use crate::shapes::Shape;
use crate::{ground, vector};

/// Numbers index an array, so a wild one must not size it.
const BODY_LIMIT: u32 = 1 << 24;

/// A pose of `mortise:physics-backend`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct BodyPose {
    body: u32,
    position: Vec3,
    rotation: [f32; 4],
}

pub struct Simulation {
    world: PhysicsWorld,
    pub shapes: Handles<Shape>,
    /// By the caller's number.
    handles: Vec<Option<RigidBodyHandle>>,
    /// The caller's number of each dynamic body, by the index in its handle. Reading this in place of
    /// the body's own data saves a cache miss for each pose.
    dynamic: Vec<Option<u32>>,
    heightfields: Vec<ColliderHandle>,
}

impl Simulation {
    pub fn new(gravity: Vector, threads: u32, epoch: u32) -> Result<Self> {
        let mut world = PhysicsWorld { gravity, ..PhysicsWorld::default() };
        // With it, a box that spans several triangles of a slope rocks and creeps downhill for ever.
        world.integration_parameters.contact_clustering = false;
        let pool = world.physics_pipeline.configure_thread_pool(threads.max(1) as usize);
        pool.map_err(|error| Error::failed(format!("cannot start {threads} physics threads: {error}")))?;
        Ok(Self {
            world,
            shapes: Handles::new(epoch, "shape"),
            handles: Vec::new(),
            dynamic: Vec::new(),
            heightfields: Vec::new(),
        })
    }

    fn handle(&self, body: u32) -> Result<RigidBodyHandle> {
        let handle = self.handles.get(body as usize).copied().flatten();
        handle.ok_or_else(|| Error::not_found(format!("there is no body {body}")))
    }

    pub fn body(&mut self, body: u32) -> Result<&mut RigidBody> {
        let handle = self.handle(body)?;
        Ok(&mut self.world.bodies[handle])
    }

    pub fn add_body(&mut self, body: u32, kind: BodyKind, position: Vec3, rotation: Quat) -> Result<()> {
        if body >= BODY_LIMIT || self.handle(body).is_ok() {
            return Err(Error::invalid(format!("the number {body} is not free for a body"))
                .with_hint(format!("give an unused one below {BODY_LIMIT}")));
        }
        let builder = match kind {
            BodyKind::Dynamic => RigidBodyBuilder::dynamic(),
            BodyKind::Fixed => RigidBodyBuilder::fixed(),
            BodyKind::Kinematic => RigidBodyBuilder::kinematic_position_based(),
        };
        let handle = self.world.insert_body(builder.pose(pose(position, rotation.to_array())));
        *entry(&mut self.handles, body) = Some(handle);
        *entry(&mut self.dynamic, handle.into_raw_parts().0) = (kind == BodyKind::Dynamic).then_some(body);
        Ok(())
    }

    pub fn remove_body(&mut self, body: u32) -> Result<()> {
        self.world.remove_body(self.handle(body)?);
        self.handles[body as usize] = None;
        self.heightfields.retain(|&collider| self.world.colliders.contains(collider));
        Ok(())
    }

    pub fn attach(&mut self, body: u32, shape: u64, offset: Vector, surface: Surface, mass: f32) -> Result<()> {
        let (body, shape) = (self.handle(body)?, self.shapes.get(shape)?);
        let collider = ColliderBuilder::new(shape.geometry.clone())
            .translation(offset + shape.offset)
            .friction(surface.friction)
            .restitution(surface.restitution)
            .restitution_combine_rule(CoefficientCombineRule::Max);
        // A heightfield has no volume to spread a mass through, and only a dynamic body needs one.
        let collider = if self.world.bodies[body].is_dynamic() { collider.mass(mass) } else { collider };
        let collider = self.world.insert_collider(collider, Some(body));
        self.heightfields.extend(shape.geometry.as_heightfield().map(|_| collider));
        Ok(())
    }

    /// Returns the real seconds of Rapier's own step.
    pub fn step(&mut self, seconds: f32, moves: &[BodyPose], moved: &mut Sink<'_>) -> Result<f64> {
        for BodyPose { body, position, rotation } in moves {
            match self.body(*body)? {
                body if body.is_kinematic() => body.set_next_kinematic_position(pose(*position, *rotation)),
                body => body.set_position(pose(*position, *rotation), true),
            }
        }

        self.world.integration_parameters.dt = seconds;
        let started = Instant::now();
        self.world.step();
        let taken = started.elapsed();

        if !self.heightfields.is_empty() {
            self.keep_above_ground(seconds);
        }
        self.list_moved(moved)?;
        Ok(taken.as_secs_f64())
    }

    /// Gathers a batch at a time, so that the poses pass through the nearest cache and no other buffer.
    fn list_moved(&self, moved: &mut Sink<'_>) -> Result<()> {
        let (mut awake, mut batch) = (self.awake(), [BodyPose::zeroed(); 128]);
        loop {
            let mut count = 0;
            for (entry, (handle, body)) in batch.iter_mut().zip(&mut awake) {
                let pose = self.world.bodies[handle].position();
                *entry =
                    BodyPose { body, position: pose.translation.to_array().into(), rotation: pose.rotation.to_array() };
                count += 1;
            }
            if count == 0 {
                return Ok(());
            }
            moved.extend(&batch[..count])?;
        }
    }

    /// The dynamic bodies that are awake, with their numbers.
    fn awake(&self) -> impl Iterator<Item = (RigidBodyHandle, u32)> {
        let numbered = |handle: RigidBodyHandle| Some((handle, self.dynamic[handle.into_raw_parts().0 as usize]?));
        self.world.islands.active_bodies().filter_map(numbered)
    }

    fn keep_above_ground(&mut self, seconds: f32) {
        for (body, _) in self.awake().collect::<Vec<_>>() {
            self.heightfields.iter().for_each(|&field| ground::keep_above(&mut self.world, field, body, seconds));
        }
    }
}

fn pose(position: Vec3, rotation: [f32; 4]) -> Pose {
    Pose::from_parts(vector(position), Rotation::from_array(rotation))
}

/// The entry at an index, after growing the list to have one.
fn entry<T: Clone>(list: &mut Vec<Option<T>>, index: u32) -> &mut Option<T> {
    list.resize(list.len().max(index as usize + 1), None);
    &mut list[index as usize]
}
