//! One tick: what the game changed goes to the backend, and what the step did comes back.
//!
//! It costs what moved. The world lists only what others wrote, and the backend only the bodies that
//! are awake.

use std::collections::BTreeMap;

use mortise_sdk::Result;
use mortise_sdk::api::clock::Time;
use mortise_sdk::api::physics_backend_queries::BodyFilter;
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::backend::{Body, Capability, Change, Hit, Sweep};
use mortise_sdk::physics::{Cast, Event};

use crate::Physics;
use crate::backend::Backend;
use crate::scene::Scene;

impl Physics {
    /// Makes the backend hold the scene as it was last followed. It asks nothing of the world.
    pub fn connect(&mut self) -> Result<(&mut Backend, &mut Scene)> {
        let revision = self.imports.modules.revision()?;
        if std::mem::replace(&mut self.revision, revision) != revision {
            self.backend.take_if(|backend| !backend.is_current(&self.imports));
        }
        self.scene.prepare(&self.settings);
        // After a failure nobody knows what it holds, so the next call begins again.
        let mut backend = match self.backend.take() {
            Some(backend) => backend,
            None => Box::new(Backend::begin(&self.imports, &self.settings, self.shows_contacts)?),
        };
        backend.catch_up(&mut self.scene, std::mem::take(&mut self.joints_changed))?;
        Ok((self.backend.insert(backend), &mut self.scene))
    }

    pub fn tick(&mut self, time: Time) -> Result<()> {
        self.follow_copies()?;
        if !self.reader.regiven.is_empty() {
            self.read_document()?;
        }
        self.scene.follow_world()?;
        self.scene.prepare(&self.settings);
        // The backend is not loaded for a scene in which nothing can happen.
        let Scene { unsent, nodes, triggers, .. } = &self.scene;
        let moves =
            |number: &u32| nodes[*number as usize].solid.as_ref().is_some_and(|it| it.row.kind == Body::DYNAMIC);
        self.is_wanted = self.is_wanted || self.backend.is_some() || !triggers.is_empty() || unsent.iter().any(moves);
        if !self.is_wanted {
            self.scene.unsent.clear();
            self.scene.changes.clear();
            return Ok(());
        }
        self.connect()?;
        let Some(mut backend) = self.backend.take() else { return Ok(()) };
        let stepped = self.step(&mut backend, time.delta);
        self.events.publish(time.tick);
        self.log_lacks(&mut backend);
        stepped.map(|()| self.backend = Some(backend))
    }

    fn step(&mut self, backend: &mut Backend, seconds: f32) -> Result<()> {
        let Self { scene, events, motions, touches, .. } = self;
        let mut changes = std::mem::take(&mut scene.changes);
        changes.retain(|change| {
            let is_dynamic =
                || scene.nodes[change.body as usize].solid.as_ref().is_some_and(|it| it.row.kind == Body::DYNAMIC);
            let entity = scene.live[change.body as usize].entity;
            backend.has(change.body)
                && (change.kind == Change::POSE || is_dynamic())
                && (change.kind < Change::IMPULSE || backend.can(Capability::Forces, entity))
        });
        self.step_seconds = backend.core.step(seconds, &changes, motions)?;

        let (woken, asleep) = scene.write(motions, &backend.awake)?;
        backend.awake.clear();
        backend.awake.extend(motions.iter().map(|motion| motion.body));
        events.note(scene, Event::WAKE, woken);
        events.note(scene, Event::SLEEP, asleep);

        touches.clear();
        if let Some(contacts) = backend.contacts.filter(|_| backend.has_reporters) {
            contacts.touches(touches)?;
        }
        if !(touches.is_empty() && events.contacts.is_empty()) {
            events.touch(scene, touches);
        }
        if std::mem::take(&mut scene.is_stirred) || !motions.is_empty() {
            let hits = in_triggers(backend, scene, &self.settings.matrix)?;
            events.overlap(scene, hits);
        }
        let broken = break_joints(backend, scene)?;
        self.joints_changed |= !broken.is_empty();
        events.note(scene, Event::JOINT_BREAK, broken);
        Ok(())
    }
}

/// The moving bodies that each trigger overlaps, asked for in one batch for each layer.
fn in_triggers(backend: &mut Backend, scene: &Scene, matrix: &[u32]) -> Result<Vec<(u32, Hit)>> {
    let mut batches = BTreeMap::<u32, (Vec<u32>, Vec<Sweep>)>::new();
    for (&number, trigger) in &scene.triggers {
        if !backend.can(Capability::Queries, scene.live[number as usize].entity) {
            break;
        }
        let place = scene.place_of(number);
        let rotation = place.rotation().normalize();
        let cast = Cast {
            position: place.position + rotation * trigger.offset,
            rotation: rotation.into(),
            travel: Vec3::ZERO,
        };
        if cast.position.is_finite() {
            let (numbers, sweeps) = batches.entry(trigger.layer).or_default();
            numbers.push(number);
            sweeps.push(Sweep { shape: backend.lend(&trigger.shape)?, cast });
        }
    }
    let (mut found, mut hits) = (Vec::new(), Vec::<Hit>::new());
    for (layer, (numbers, sweeps)) in batches {
        let filter =
            BodyFilter { layers: matrix[layer as usize], dynamic: true, fixed: false, kinematic: true, ignore: None };
        backend.queries.map_or(Ok(()), |queries| queries.overlap(&sweeps, filter, &mut hits))?;
        found.extend(hits.iter().filter_map(|hit| Some((*numbers.get(hit.query as usize)?, *hit))));
    }
    Ok(found)
}

/// Marks the joints that bore too much in this step, and gives their numbers.
fn break_joints(backend: &Backend, scene: &mut Scene) -> Result<Vec<u32>> {
    let is_at_risk = |number: &u32| scene.joints.get(number).is_some_and(|joint| joint.can_break());
    let mut numbers: Vec<_> = backend.built_joints.keys().copied().filter(is_at_risk).collect();
    let mut loads = Vec::<[f32; 2]>::new();
    if let Some(joints) = backend.joints.filter(|_| !numbers.is_empty()) {
        joints.loads(&numbers, &mut loads)?;
    }
    let mut loads = loads.into_iter();
    numbers.retain(|number| {
        let (Some(joint), Some(load)) = (scene.joints.get_mut(number), loads.next()) else { return false };
        joint.is_broken = joint.breaks_under(load);
        joint.is_broken
    });
    Ok(numbers)
}
