//! Jolt's world, and its step.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Instant;

use bytemuck::Zeroable;
use mortise_backend_kit::{Numbered, bad_setting};
use mortise_sdk::api::host::Host;
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::Velocity;
use mortise_sdk::physics::backend::{Change, Motion};
use mortise_sdk::{Error, Handles, Result, Sink, log};
use oxijolt::{BodyId, BodyPose, BodySettings, PhysicsWorld, WorldSettings};

use crate::bodies::Made;
use crate::contacts::Contacts;
use crate::joints::Joint;
use crate::shapes::Shape;
use crate::{NAME, Settings, from_point, from_turn, from_vector, layers, point, vector};

/// Metres by which resting bodies may overlap. Jolt's default of 0.02 shows in small ones.
const SLOP: f32 = 0.003;
/// Scratch bytes that a step takes for each contact that it has room for. Untouched pages cost nothing.
const SCRATCH_PER_CONTACT: u32 = 1024;
/// After this many bodies were added one by one, the broad phase is built again before a query.
pub const MANY: u32 = 256;

pub struct Simulation {
    pub world: PhysicsWorld,
    pub shapes: Handles<Rc<Shape>>,
    pub bodies: Numbered<Made>,
    pub joints: Numbered<Joint>,
    pub contacts: Contacts,
    /// The body that stands for the world in joints.
    pub anchor: BodyId,
    /// By the index in a body's id: the caller's number for it, and whether it is dynamic.
    pub numbers: Vec<(u32, bool)>,
    /// The kinematic bodies that were given a speed for the last step.
    pub travelling: Vec<BodyId>,
    /// The dynamic bodies that were added or teleported since the last step.
    pub placed: Vec<u32>,
    pub heightfields: Vec<BodyId>,
    /// For each of the caller's layers, those that it meets.
    pub masks: Vec<u32>,
    /// How many bodies were added since the broad phase was last built.
    pub added: u32,
    pub step_seconds: f32,
    pub collision_steps: u32,
    poses: Vec<BodyPose>,
    warnings: HashSet<String>,
}

impl Simulation {
    pub fn new(gravity: Vec3, masks: &[u32], settings: Settings, host: Host) -> Result<Self> {
        if !(1..=PhysicsWorld::MAX_COLLISION_STEPS).contains(&settings.collision_steps) {
            return Err(bad_setting(NAME, "collision-steps", "from 1 to 4"));
        }
        let chosen = WorldSettings::default()
            .gravity(vector(gravity))
            .layers(layers::table(masks))
            .velocity_steps(settings.velocity_steps)
            .position_steps(settings.position_steps)
            .penetration_slop(SLOP)
            .max_bodies(settings.max_bodies)
            .max_body_pairs(settings.max_contacts.saturating_mul(2))
            .max_contact_constraints(settings.max_contacts)
            .temp_allocator_size(settings.max_contacts.saturating_mul(SCRATCH_PER_CONTACT).saturating_add(16 << 20));
        // The thread that steps does its share of the work.
        let chosen = match host.threads()?.saturating_sub(1).min(WorldSettings::MAX_WORKER_THREADS) {
            0 => chosen.single_threaded(),
            workers => chosen.worker_threads(workers),
        };
        let mut world = PhysicsWorld::new(chosen).map_err(|error| {
            Error::invalid(format!("Jolt cannot start: {error}"))
                .with_hint(format!("correct `[settings.\"{NAME}\"]` in mortise.toml"))
        })?;
        let speck = oxijolt::Shape::new_sphere(1e-3).map_err(Error::failed)?;
        let aside =
            BodySettings::new_static().object_layer(layers::ANCHOR).position(point(Vec3::new(0.0, -4000.0, 0.0)));
        Ok(Self {
            anchor: world.create_body(&speck, &aside).map_err(Error::failed)?,
            world,
            shapes: Handles::new(host.epoch()?, "shape"),
            bodies: Numbered::new("body"),
            joints: Numbered::new("joint"),
            contacts: Contacts::default(),
            numbers: Vec::new(),
            travelling: Vec::new(),
            placed: Vec::new(),
            heightfields: Vec::new(),
            masks: masks.to_vec(),
            added: 0,
            step_seconds: 1.0,
            collision_steps: settings.collision_steps,
            poses: Vec::new(),
            warnings: HashSet::new(),
        })
    }

    pub fn warn_once(&mut self, text: &str) {
        if self.warnings.len() < 16 && self.warnings.insert(text.to_owned()) {
            log::warn!("{text}");
        }
    }

    /// The caller's number for a body; none for the anchor.
    #[inline]
    pub fn number_of(&self, id: BodyId) -> Option<u32> {
        self.numbers.get(id.index() as usize).filter(|_| id != self.anchor).map(|(number, _)| *number)
    }

    /// Returns the real seconds of Jolt's own step.
    pub fn step(&mut self, seconds: f32, changes: &[Change], motions: &mut Sink<'_>) -> Result<f64> {
        // A kinematic body would keep the speed that took it to its last target.
        for id in std::mem::take(&mut self.travelling) {
            let (mut body, still) = (self.world.body_mut(id).map_err(Error::failed)?, vector(Vec3::ZERO));
            body.set_linear_velocity(still).and_then(|()| body.set_angular_velocity(still)).map_err(Error::failed)?;
        }
        changes.iter().try_for_each(|change| self.apply(change, seconds))?;
        self.lift_out_of_ground()?;
        self.listen()?;
        self.step_seconds = seconds;

        let started = Instant::now();
        if std::mem::take(&mut self.added) >= MANY {
            self.world.optimize_broad_phase();
        }
        let report = self.world.step_with_collision_steps(seconds, self.collision_steps).map_err(Error::failed)?;
        let taken = started.elapsed();

        if !report.is_complete() {
            self.warn_once(&format!(
                "Jolt had no room for some contacts; raise `max-contacts` under `[settings.\"{NAME}\"]`"
            ));
        }
        self.list_motions(motions)?;
        Ok(taken.as_secs_f64())
    }

    fn list_motions(&mut self, motions: &mut Sink<'_>) -> Result<()> {
        self.world.active_body_poses_into(&mut self.poses);
        let mut batch = [Motion::zeroed(); 128];
        for poses in self.poses.chunks(batch.len()) {
            let mut count = 0;
            for pose in poses {
                let Some(&(number, true)) = self.numbers.get(pose.id.index() as usize) else { continue };
                let body = self.world.body(pose.id).map_err(Error::failed)?;
                let velocity = Velocity {
                    linear: from_vector(body.linear_velocity()),
                    angular: from_vector(body.angular_velocity()),
                };
                batch[count] = Motion {
                    body: number,
                    position: from_point(pose.position),
                    rotation: from_turn(pose.rotation),
                    velocity,
                };
                count += 1;
            }
            motions.extend(&batch[..count])?;
        }
        Ok(())
    }
}
