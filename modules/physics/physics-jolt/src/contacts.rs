//! What needs a say in Jolt's contacts: bodies that report them, bodies whose parts differ in surface,
//! and jointed pairs that do not collide. A world with none of these has no listener, and pays nothing.
//!
//! Jolt calls the listener on its threads, in no fixed order, so touches are only collected there.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use mortise_backend_kit::TOUCHING;
use mortise_sdk::api::physics_backend_contacts;
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::backend::{Body, Part, Touch};
use mortise_sdk::{Error, Result, Sink};
use oxijolt::{
    BodyId, ContactCandidate, ContactListener, ContactManifold, ContactSettings, SubShapeIdPair, ValidateResult,
};

use crate::simulation::Simulation;
use crate::{Jolt, from_point, from_vector};

pub struct Watched {
    reports: bool,
    /// Each part's friction and restitution, if they differ.
    surfaces: Vec<(f32, f32)>,
}

impl Watched {
    pub fn new(row: &Body, parts: &[Part]) -> Self {
        let mut surfaces: Vec<_> = parts.iter().map(|part| (part.friction, part.restitution)).collect();
        if surfaces.iter().all(|surface| *surface == surfaces[0]) {
            surfaces.clear();
        }
        Self { reports: row.has(Body::REPORTS), surfaces }
    }
}

#[derive(Default)]
pub struct Contacts {
    watched: BTreeMap<u32, Watched>,
    /// How many joints keep each pair of bodies from colliding, the lower number first.
    apart: BTreeMap<[u32; 2], u32>,
    /// The listener no longer fits the bodies.
    is_stale: bool,
    listener: Option<Arc<Listener>>,
    /// While any body reports: each awake body's linear velocity as the last step began.
    before: HashMap<BodyId, Vec3>,
}

impl Contacts {
    pub fn watch(&mut self, body: u32, watched: Watched) {
        self.watched.insert(body, watched);
        self.is_stale = true;
    }

    pub fn forget(&mut self, body: u32) {
        self.is_stale |= self.watched.remove(&body).is_some();
    }

    /// Counts a joint between two bodies that are not to collide, or with `false` its removal.
    pub fn keep_apart(&mut self, one: u32, other: u32, is_added: bool) {
        let count = self.apart.entry([one.min(other), one.max(other)]).or_default();
        *count = if is_added { *count + 1 } else { count.saturating_sub(1) };
        self.is_stale = true;
    }

    /// A body has another id.
    pub fn spoil(&mut self) {
        self.is_stale = true;
    }
}

/// A contact as the listener found it.
struct Found {
    pair: SubShapeIdPair,
    point: Vec3,
    normal: Vec3,
    /// Negative while there is still a gap.
    depth: f32,
}

/// A body as the listener knows it, by the index in its id.
#[derive(Default)]
struct Known {
    reports: bool,
    /// The bits of a sub-shape id that tell its part, and each part's surface.
    mixed: Option<(u32, Vec<(f32, f32)>)>,
}

struct Listener {
    bodies: Vec<Known>,
    /// Sorted.
    apart: Vec<[u64; 2]>,
    /// Every body's own surface by index, while any has mixed ones.
    plain: Vec<(f32, f32)>,
    found: Mutex<Vec<Found>>,
}

impl Listener {
    fn note(&self, manifold: &ContactManifold, settings: &mut ContactSettings) {
        let pair = manifold.pair;
        let sides = [(pair.body1, pair.sub_shape1), (pair.body2, pair.sub_shape2)];
        let known = sides.map(|(body, _)| self.bodies.get(body.index() as usize));
        if known.iter().flatten().any(|known| known.mixed.is_some()) {
            let [first, second] = [0, 1].map(|side| match known[side].and_then(|known| known.mixed.as_ref()) {
                Some((mask, surfaces)) => surfaces.get((sides[side].1.to_raw() & mask) as usize).copied(),
                None => self.plain.get(sides[side].0.index() as usize).copied(),
            });
            if let Some((first, second)) = first.zip(second) {
                // A value beyond Jolt's range leaves its own.
                let _ = settings.set_combined_friction((first.0 * second.0).sqrt());
                let _ = settings.set_combined_restitution(first.1.max(second.1));
            }
        }
        if known.iter().flatten().any(|known| known.reports) {
            let sum: Vec3 = manifold.points.iter().map(|at| from_point(at.point_on1) + from_point(at.point_on2)).sum();
            let point = sum / (2 * manifold.points.len().max(1)) as f32;
            let (normal, depth) = (from_vector(manifold.normal), manifold.penetration_depth);
            let found = Found { pair, point, normal, depth };
            self.found.lock().unwrap_or_else(PoisonError::into_inner).push(found);
        }
    }
}

impl ContactListener for Listener {
    fn contact_validate(&self, contact: &ContactCandidate) -> ValidateResult {
        let [one, other] = contact.user_data;
        match self.apart.binary_search(&[one.min(other), one.max(other)]) {
            Ok(_) => ValidateResult::RejectAllContactsForThisBodyPair,
            Err(_) => ValidateResult::AcceptAllContactsForThisBodyPair,
        }
    }

    fn contact_added(&self, manifold: &ContactManifold, settings: &mut ContactSettings) {
        self.note(manifold, settings);
    }

    fn contact_persisted(&self, manifold: &ContactManifold, settings: &mut ContactSettings) {
        self.note(manifold, settings);
    }
}

impl Simulation {
    /// Readies the listener for a step.
    pub fn listen(&mut self) -> Result<()> {
        let has_mixed = self.contacts.listener.as_ref().is_some_and(|listener| !listener.plain.is_empty());
        if std::mem::take(&mut self.contacts.is_stale) || has_mixed && self.added > 0 {
            self.contacts.apart.retain(|_, count| *count > 0);
            let is_needed = !(self.contacts.watched.is_empty() && self.contacts.apart.is_empty());
            self.contacts.listener = is_needed.then(|| self.listener()).transpose()?.map(Arc::new);
            self.world.set_contact_listener(self.contacts.listener.clone().map(|listener| listener as _));
        }
        if let Some(listener) = &self.contacts.listener {
            listener.found.lock().unwrap_or_else(PoisonError::into_inner).clear();
        }
        self.contacts.before.clear();
        if self.contacts.watched.values().any(|watched| watched.reports) {
            for pose in self.world.active_body_poses() {
                self.contacts.before.insert(pose.id, self.velocity(pose.id)?);
            }
        }
        Ok(())
    }

    fn listener(&self) -> Result<Listener> {
        let mut bodies = Vec::new();
        bodies.resize_with(self.numbers.len(), Known::default);
        for (&number, Watched { reports, surfaces }) in &self.contacts.watched {
            // Jolt gives a compound's child the lowest bits of an id, as few as can count them all.
            let mask = (surfaces.len() as u32).next_power_of_two() - 1;
            let mixed = (!surfaces.is_empty()).then(|| (mask, surfaces.clone()));
            bodies[self.bodies.get(number)?.id.index() as usize] = Known { reports: *reports, mixed };
        }
        let surface = |(number, _): &(u32, bool)| self.bodies.get(*number).map_or((0.0, 0.0), |made| made.surface);
        let has_mixed = bodies.iter().any(|known| known.mixed.is_some());
        let plain = self.numbers.iter().filter(|_| has_mixed).map(surface).collect();
        let apart = self.contacts.apart.keys().map(|pair| pair.map(u64::from)).collect();
        Ok(Listener { bodies, apart, plain, found: Mutex::default() })
    }

    fn velocity(&self, id: BodyId) -> Result<Vec3> {
        Ok(from_vector(self.world.body(id).map_err(Error::failed)?.linear_velocity()))
    }

    /// Jolt does not tell its solver's impulses. This is the greater change in the two bodies' momentum
    /// along the normal, apart from gravity's, which is exact for a body that touches nothing else.
    fn impulse(&self, found: &Found, bodies: [u32; 2]) -> Result<f32> {
        let mut impulse = 0.0_f32;
        for (number, outwards) in bodies.into_iter().zip([-found.normal, found.normal]) {
            let made = self.bodies.get(number)?;
            if made.row.kind != Body::DYNAMIC {
                continue;
            }
            let fall = from_vector(self.world.gravity()) * made.row.gravity_scale * self.step_seconds;
            let before = self.contacts.before.get(&made.id).copied().unwrap_or_default();
            impulse = impulse.max(made.mass * (self.velocity(made.id)? - before - fall).dot(outwards));
        }
        Ok(impulse)
    }
}

impl physics_backend_contacts::Provider for Jolt {
    fn touches(&mut self, touches: &mut Sink<'_>) -> Result<()> {
        let simulation = &*self.simulation()?;
        let Some(listener) = &simulation.contacts.listener else { return Ok(()) };
        let mut found = std::mem::take(&mut *listener.found.lock().unwrap_or_else(PoisonError::into_inner));
        found.sort_by_key(|found| (found.pair.body1, found.pair.body2));
        for pair in
            found.chunk_by(|one, other| (one.pair.body1, one.pair.body2) == (other.pair.body1, other.pair.body2))
        {
            for found in pair {
                let SubShapeIdPair { body1, sub_shape1, body2, sub_shape2 } = found.pair;
                let (Some(first), Some(second)) = (simulation.number_of(body1), simulation.number_of(body2)) else {
                    continue;
                };
                let part = |body, id| {
                    simulation.world.compound_sub_shape(body, id).ok().flatten().map_or(0, |part| part.index)
                };
                let (bodies, parts) = ([first, second], [part(body1, sub_shape1), part(body2, sub_shape2)]);
                let impulse = simulation.impulse(found, bodies)? / pair.len() as f32;
                if found.depth >= -TOUCHING || impulse > 1e-4 {
                    touches.extend(&[Touch { bodies, parts, point: found.point, normal: found.normal, impulse }])?;
                }
            }
        }
        Ok(())
    }
}
