//! Rapier's world, with its bodies under the caller's numbers.

use std::collections::BTreeSet;
use std::time::Instant;

use bytemuck::Zeroable;
use mortise_backend_kit::{Numbered, within_locks};
use mortise_sdk::api::host::Host;
use mortise_sdk::physics::Velocity;
use mortise_sdk::physics::backend::{Body, Change, Motion, Part};
use mortise_sdk::{Error, Handles, Result, Sink};
use rapier3d::prelude::{
    CoefficientCombineRule, Collider, ColliderBuilder, ColliderHandle, InteractionGroups, InteractionTestMode,
    LockedAxes, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle, Vector,
};

use crate::joints::Joints;
use crate::shapes::Shape;
use crate::{Settings, ground, pose, vec3, vector};

pub struct Simulation {
    pub world: PhysicsWorld,
    pub shapes: Handles<Shape>,
    pub bodies: Numbered<RigidBodyHandle>,
    pub joints: Joints,
    /// The bodies whose contacts are wanted.
    pub reporters: BTreeSet<u32>,
    /// Bodies that were added since the last step, which Rapier's queries do not know of yet.
    pub unseen: Vec<RigidBodyHandle>,
    layers: Vec<u32>,
    /// The caller's number of each dynamic body, by the index in its handle. Reading this in place of
    /// the body's own data saves a cache miss for each motion.
    dynamic: Vec<Option<u32>>,
    heightfields: Vec<ColliderHandle>,
}

/// The caller's numbers for a collider's body and part.
#[inline]
pub fn numbers_of(collider: &Collider) -> (u32, u32) {
    ((collider.user_data >> 32) as u32, collider.user_data as u32)
}

impl Simulation {
    pub fn new(gravity: Vector, layers: Vec<u32>, settings: Settings, host: Host) -> Result<Self> {
        let mut world = PhysicsWorld { gravity, ..PhysicsWorld::default() };
        let parameters = &mut world.integration_parameters;
        // With it, a box that spans several triangles of a slope rocks and creeps downhill for ever.
        parameters.contact_clustering = false;
        parameters.num_solver_iterations = settings.substeps.into();
        parameters.num_internal_pgs_iterations = settings.iterations.into();
        let threads = host.threads()?.max(1);
        let pool = world.physics_pipeline.configure_thread_pool(threads as usize);
        pool.map_err(|error| Error::failed(format!("cannot start {threads} physics threads: {error}")))?;
        Ok(Self {
            joints: Joints::new(world.insert_body(RigidBodyBuilder::fixed())),
            world,
            shapes: Handles::new(host.epoch()?, "shape"),
            bodies: Numbered::new("body"),
            reporters: BTreeSet::new(),
            unseen: Vec::new(),
            layers,
            dynamic: Vec::new(),
            heightfields: Vec::new(),
        })
    }

    pub fn add_body(&mut self, body: &Body, parts: &[Part]) -> Result<()> {
        let place = self.bodies.vacancy(body.number)?;
        let velocity = within_locks(body.velocity, body.flags);
        let builder = match body.kind {
            Body::DYNAMIC => RigidBodyBuilder::dynamic()
                .linvel(vector(velocity.linear))
                .angvel(vector(velocity.angular))
                .linear_damping(body.linear_damping)
                .angular_damping(body.angular_damping)
                .gravity_scale(body.gravity_scale)
                .locked_axes(LockedAxes::from_bits_truncate((body.flags & Body::LOCKS) as u8))
                .ccd_enabled(body.has(Body::CONTINUOUS))
                .can_sleep(!body.has(Body::SLEEPLESS))
                .sleeping(body.has(Body::ASLEEP)),
            Body::KINEMATIC => RigidBodyBuilder::kinematic_position_based(),
            _ => RigidBodyBuilder::fixed(),
        };
        let handle = *place.insert(self.world.insert_body(builder.pose(pose(body.position, body.rotation))));
        let index = handle.into_raw_parts().0 as usize;
        self.dynamic.resize(self.dynamic.len().max(index + 1), None);
        self.dynamic[index] = (body.kind == Body::DYNAMIC).then_some(body.number);
        self.reporters.extend(body.has(Body::REPORTS).then_some(body.number));
        self.unseen.push(handle);

        let (own, met) =
            (1_u32 << (body.layer % 32), self.layers.get(body.layer as usize).copied().unwrap_or(u32::MAX));
        for (index, part) in (0..).zip(parts) {
            let shape = self.shapes.get(part.shape)?;
            let collider = ColliderBuilder::new(shape.geometry.clone())
                .position(pose(part.position, part.rotation).prepend_translation(shape.offset))
                .friction(part.friction)
                .friction_combine_rule(CoefficientCombineRule::GeometricMean)
                .restitution(part.restitution)
                .restitution_combine_rule(CoefficientCombineRule::Max)
                .collision_groups(InteractionGroups::new(own.into(), met.into(), InteractionTestMode::And))
                .user_data(u128::from(body.number) << 32 | index);
            // A surface has no volume to spread a mass through, and only a dynamic body needs one.
            let collider = if body.kind == Body::DYNAMIC { collider.mass(part.mass) } else { collider.density(0.0) };
            let collider = self.world.insert_collider(collider, Some(handle));
            self.heightfields.extend(shape.geometry.as_heightfield().map(|_| collider));
        }
        Ok(())
    }

    pub fn remove_body(&mut self, body: u32) -> Result<()> {
        self.world.remove_body(self.bodies.remove(body)?);
        self.reporters.remove(&body);
        self.heightfields.retain(|&collider| self.world.colliders.contains(collider));
        Ok(())
    }

    fn apply(&mut self, change: &Change) -> Result<()> {
        let body = &mut self.world.bodies[*self.bodies.get(change.body)?];
        let (first, second) = (vector(change.first), vector(change.second_vector()));
        match change.kind {
            Change::POSE if body.is_kinematic() => body.set_next_kinematic_position(pose(change.first, change.second)),
            Change::POSE => body.set_position(pose(change.first, change.second), true),
            Change::VELOCITY => {
                let wanted = Velocity { linear: change.first, angular: change.second_vector() };
                let Velocity { linear, angular } = within_locks(wanted, body.locked_axes().bits().into());
                body.set_linvel(vector(linear), true);
                body.set_angvel(vector(angular), true);
            }
            Change::IMPULSE => {
                body.apply_impulse(first, true);
                body.apply_torque_impulse(second, true);
            }
            Change::IMPULSE_AT => body.apply_impulse_at_point(first, second, true),
            Change::FORCE => {
                body.add_force(first, true);
                body.add_torque(second, true);
            }
            Change::FORCE_AT => body.add_force_at_point(first, second, true),
            kind => return Err(Error::unsupported(format!("there is no change of the kind {kind}"))),
        }
        Ok(())
    }

    /// Returns the real seconds of Rapier's own step.
    pub fn step(&mut self, seconds: f32, changes: &[Change], motions: &mut Sink<'_>) -> Result<f64> {
        changes.iter().try_for_each(|change| self.apply(change))?;
        self.joints.hold_apart(&mut self.world);
        self.unseen.clear();

        self.world.integration_parameters.dt = seconds;
        let started = Instant::now();
        self.world.step();
        let taken = started.elapsed();

        for change in changes.iter().filter(|change| change.kind >= Change::FORCE) {
            let body = &mut self.world.bodies[*self.bodies.get(change.body)?];
            body.reset_forces(false);
            body.reset_torques(false);
        }
        if !self.heightfields.is_empty() {
            self.keep_above_ground(seconds);
        }
        self.list_motions(motions)?;
        Ok(taken.as_secs_f64())
    }

    /// Gathers a batch at a time, so that the rows pass through the nearest cache and no other buffer.
    fn list_motions(&self, motions: &mut Sink<'_>) -> Result<()> {
        let (mut awake, mut batch) = (self.awake(), [Motion::zeroed(); 128]);
        loop {
            let mut count = 0;
            for (entry, (handle, number)) in batch.iter_mut().zip(&mut awake) {
                let body = &self.world.bodies[handle];
                let (pose, velocity) =
                    (body.position(), Velocity { linear: vec3(body.linvel()), angular: vec3(body.angvel()) });
                *entry = Motion {
                    body: number,
                    position: vec3(pose.translation),
                    rotation: pose.rotation.to_array(),
                    velocity,
                };
                count += 1;
            }
            if count == 0 {
                return Ok(());
            }
            motions.extend(&batch[..count])?;
        }
    }

    /// The dynamic bodies that are awake, with their numbers.
    fn awake(&self) -> impl Iterator<Item = (RigidBodyHandle, u32)> {
        let numbered =
            |handle: RigidBodyHandle| Some((handle, (*self.dynamic.get(handle.into_raw_parts().0 as usize)?)?));
        self.world.islands.active_bodies().filter_map(numbered)
    }

    fn keep_above_ground(&mut self, seconds: f32) {
        for (body, _) in self.awake().collect::<Vec<_>>() {
            self.heightfields.iter().for_each(|&field| ground::keep_above(&mut self.world, field, body, seconds));
        }
    }
}
