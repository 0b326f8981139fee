//! The bodies of one session, and the exchange of poses in each tick.
//!
//! A tick costs what moved: the world lists only the transforms that others wrote, and the backend
//! only the bodies that are awake.

use std::collections::{BTreeSet, HashMap};

use mortise_sdk::api::physics::PhysicsStatistics;
use mortise_sdk::api::physics_backend::{BodyKind, BodyVelocity, PhysicsBackend};
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Error, Optional, Result};

use crate::Imports;
use crate::body::{Body, Failure, State};
use crate::motion::{Motion, Pose};
use crate::records::{Description, require_usable};
use crate::shapes::Heightfield;

/// A marker column of this module.
const SIMULATED: &str = "simulated";
/// The marker column that keeps a dynamic body from being carried by its parent.
const INDEPENDENT: &str = "independent";
const NO_VALUES: &[u8] = &[];
/// How many poses go to the world in one call. The step has just emptied the caches, and a buffer
/// this small stays in the nearest.
const WRITE_ROWS: usize = 256;

/// What a reload keeps of an entity's body. The rest is read again from the document and the world.
pub type SavedBody = (u64, State, Option<Heightfield>);

pub struct Bodies {
    world: World,
    backend: Optional<PhysicsBackend>,
    gravity: Vec3,
    /// Whether the backend holds a simulation. It is not called, or loaded, until a body is dynamic.
    begun: bool,
    /// By the number that the backend knows a body by.
    bodies: Vec<Body>,
    /// Each body's entity and its transform as last seen, kept apart because every tick reads them.
    places: Vec<(u64, Transform)>,
    numbers: HashMap<u64, u32>,
    free: Vec<u32>,
    /// Bodies whose marker columns are out of date.
    unmarked: BTreeSet<u32>,
    /// Bodies that have to be built again. They go by number, which no cosmetic column can affect.
    stale: BTreeSet<u32>,
    /// Whether a body has ever been dynamic.
    wanted: bool,
    cursor: u64,
    faults: Vec<(u64, Error)>,
    step_seconds: f64,
    motion: Motion,
    /// The last tick's buffers, kept for their capacity.
    entities: Vec<u64>,
    transforms: Vec<Transform>,
}

impl Bodies {
    pub fn new(imports: &Imports, gravity: Vec3) -> Self {
        Self {
            world: imports.world,
            backend: imports.physics_backend,
            gravity,
            begun: false,
            bodies: Vec::new(),
            places: Vec::new(),
            numbers: HashMap::new(),
            free: Vec::new(),
            unmarked: BTreeSet::new(),
            stale: BTreeSet::new(),
            wanted: false,
            cursor: 0,
            faults: Vec::new(),
            step_seconds: 0.0,
            motion: Motion::default(),
            entities: Vec::new(),
            transforms: Vec::new(),
        }
    }

    pub fn end(self) -> Result<()> {
        if self.begun { self.backend.end() } else { Ok(()) }
    }

    /// How many bodies the last tick moved.
    pub fn awake(&self) -> usize {
        self.motion.moved.len()
    }

    pub fn statistics(&self) -> PhysicsStatistics {
        let bodies = self.bodies.iter().filter(|body| body.is_built()).count() as u32;
        PhysicsStatistics { bodies, moving: self.awake() as u32, step_seconds: self.step_seconds }
    }

    /// The entities that were newly left out, and why.
    pub fn take_faults(&mut self) -> Vec<(u64, Error)> {
        std::mem::take(&mut self.faults)
    }

    /// An entity's body, to be changed. It is made if there is none.
    fn edit(&mut self, entity: u64) -> &mut Body {
        let number = *self.numbers.entry(entity).or_insert_with(|| {
            let number = self.free.pop().unwrap_or_else(|| {
                self.bodies.push(Body::default());
                self.places.push((entity, Transform::IDENTITY));
                self.bodies.len() as u32 - 1
            });
            self.places[number as usize].0 = entity;
            number
        });
        self.unmarked.insert(number);
        self.stale.insert(number);
        &mut self.bodies[number as usize]
    }

    fn get(&self, entity: u64) -> Option<&Body> {
        self.numbers.get(&entity).map(|&number| &self.bodies[number as usize])
    }

    pub fn describe(&mut self, entity: u64, description: Option<Description>) {
        if self.get(entity).and_then(|body| body.description) != description {
            self.wanted |= description.is_some_and(|description| description.kind() == BodyKind::Dynamic);
            self.edit(entity).description = description;
        }
    }

    pub fn forget_descriptions(&mut self) {
        (0..self.places.len()).for_each(|number| self.describe(self.places[number].0, None));
    }

    pub fn set_ground(&mut self, entity: u64, ground: Heightfield) -> Result<()> {
        self.world.read(Transform::NAME, &[entity], &mut [Transform::IDENTITY])?;
        self.edit(entity).ground = Some(ground);
        Ok(())
    }

    pub fn remove_ground(&mut self, entity: u64) {
        if self.get(entity).is_some_and(|body| body.ground.is_some()) {
            self.edit(entity).ground = None;
        }
    }

    /// Brings the marker columns and the places of edited bodies up to date, and lets go of empty ones.
    pub fn mark(&mut self) -> Result<()> {
        for number in std::mem::take(&mut self.unmarked) {
            let (body, (entity, place)) = (&self.bodies[number as usize], &mut self.places[number as usize]);
            let entities = [*entity];
            // The entity may have been destroyed since it was described.
            let solid =
                !body.is_empty() && self.world.read(Transform::NAME, &entities, std::slice::from_mut(place)).is_ok();
            for (column, marked) in [(SIMULATED, solid), (INDEPENDENT, solid && body.kind() == BodyKind::Dynamic)] {
                if marked {
                    self.world.insert(column, &entities, NO_VALUES)
                } else {
                    self.world.remove(column, &entities)
                }?;
            }
            if !solid {
                self.release(number)?;
            }
        }
        Ok(())
    }

    fn release(&mut self, number: u32) -> Result<()> {
        self.numbers.remove(&std::mem::take(&mut self.places[number as usize].0));
        self.stale.remove(&number);
        self.free.push(number);
        std::mem::take(&mut self.bodies[number as usize]).remove(*self.backend, number)
    }

    pub fn step(&mut self, seconds: f32) -> Result<()> {
        if !self.wanted {
            return Ok(());
        }
        let stepped = self.exchange(seconds);
        if stepped.is_err() {
            self.lose_simulation();
        }
        stepped
    }

    /// What the backend now holds is unknown, so the next tick gives it everything again.
    pub fn lose_simulation(&mut self) {
        (self.begun, self.cursor) = (false, 0);
        let (velocities, at_rest) =
            (self.motion.velocities(), BodyVelocity { linear: Vec3::ZERO, angular: Vec3::ZERO });
        for (number, body) in (0..).zip(&mut self.bodies) {
            body.state = body.interrupted(|| Ok(*velocities.get(&number).unwrap_or(&at_rest))).unwrap_or_default();
        }
        self.stale.extend(self.numbers.values());
    }

    /// False if the backend has been restarted since it was given the bodies.
    pub fn is_simulated(&self) -> bool {
        let built = self.bodies.iter().position(Body::is_built);
        built.is_some_and(|number| self.backend.velocity(number as u32).is_ok())
    }

    pub fn save(&mut self) -> Result<Vec<SavedBody>> {
        if !self.is_simulated() {
            self.lose_simulation();
        }
        let mut saved = Vec::new();
        for (number, (body, (entity, _))) in (0..).zip(self.bodies.iter_mut().zip(&self.places)) {
            if !body.is_empty() {
                saved.push((*entity, body.interrupted(|| self.backend.velocity(number))?, body.ground.take()));
            }
        }
        Ok(saved)
    }

    pub fn restore(&mut self, saved: Vec<SavedBody>) {
        for (entity, state, ground) in saved {
            *self.edit(entity) = Body { description: None, ground, state };
        }
    }

    fn exchange(&mut self, seconds: f32) -> Result<()> {
        if !self.begun {
            let absent = || {
                Error::unavailable("the scene has a dynamic body, but the project has no physics backend")
                    .with_hint("add `mortise/physics-rapier` to `[modules]` in mortise.toml")
            };
            self.backend.get().ok_or_else(absent)?.begin(self.gravity)?;
            self.begun = true;
        }
        self.mark()?;
        let moves = self.follow_world()?;
        let mut placed = self.build_stale()?;
        self.step_seconds = self.backend.step(seconds, &moves, &mut self.motion.next)?;
        placed.extend(moves);
        self.motion.advance(seconds, placed);

        self.write_moved()?;
        self.cursor = self.world.present_cursor()?;
        Ok(())
    }

    fn write_moved(&mut self) -> Result<()> {
        let (mut entities, mut transforms) = ([0; WRITE_ROWS], [Transform::IDENTITY; WRITE_ROWS]);
        for poses in self.motion.moved.chunks(WRITE_ROWS) {
            for ((pose, entity), transform) in poses.iter().zip(&mut entities).zip(&mut transforms) {
                let Some((owner, place)) = self.places.get_mut(pose.body as usize) else {
                    return Err(Error::failed(format!(
                        "the backend moved body {}, which it was never given",
                        pose.body
                    )));
                };
                *entity = *owner;
                *transform = Transform { position: pose.position, rotation: pose.rotation, scale: place.scale };
                (place.position, place.rotation) = (pose.position, pose.rotation);
            }
            self.world.write(Transform::NAME, &entities[..poses.len()], &transforms[..poses.len()])?;
        }
        Ok(())
    }

    /// Takes in what others did to the entities since the last tick, and returns the moves among that.
    fn follow_world(&mut self) -> Result<Vec<Pose>> {
        let (entities, transforms, mut lost) = (&mut self.entities, &mut self.transforms, Vec::<u64>::new());
        let progress =
            self.world.changes_among(Transform::NAME, SIMULATED, self.cursor, entities, transforms, &mut lost)?;
        // An entity that lost its transform and then got another is in both lists.
        if progress.reset || !lost.is_empty() {
            if progress.reset {
                lost.extend(self.numbers.keys());
            }
            let present = BTreeSet::from_iter(&self.entities);
            let lost = lost.iter().filter(|entity| !present.contains(entity));
            for number in BTreeSet::from_iter(lost.filter_map(|entity| self.numbers.get(entity).copied())) {
                self.release(number)?;
            }
        }

        let mut moves = Vec::new();
        for (entity, place) in self.entities.iter().zip(&self.transforms) {
            let Some(&number) = self.numbers.get(entity) else { continue };
            let before = std::mem::replace(&mut self.places[number as usize].1, *place);
            if bytemuck::bytes_of(&before) == bytemuck::bytes_of(place) {
                continue;
            }
            if before.scale == place.scale && self.bodies[number as usize].is_built() && require_usable(place).is_ok() {
                moves.push(Pose {
                    body: number,
                    position: place.position,
                    rotation: place.rotation().normalize().into(),
                });
            } else {
                self.stale.insert(number);
            }
        }
        moves.retain(|pose| !self.stale.contains(&pose.body));
        moves.sort_unstable_by_key(|pose| pose.body);
        Ok(moves)
    }

    /// Returns the poses of those that it built.
    fn build_stale(&mut self) -> Result<Vec<Pose>> {
        let mut built = Vec::new();
        for number in std::mem::take(&mut self.stale) {
            let (body, (entity, place)) = (&mut self.bodies[number as usize], &self.places[number as usize]);
            match body.build(*self.backend, number, place) {
                Ok(()) => built.push(Pose {
                    body: number,
                    position: place.position,
                    rotation: place.rotation().normalize().into(),
                }),
                Err(Failure::Entity(error)) => {
                    if std::mem::replace(&mut body.state, State::Refused) != State::Refused {
                        self.faults.push((*entity, error));
                    }
                }
                Err(Failure::Backend(error)) => return Err(error),
            }
        }
        Ok(built)
    }
}
