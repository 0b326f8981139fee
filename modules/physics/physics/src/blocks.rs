//! The blocks that push bodies, ask what is where, and hear of touches.

use std::collections::HashSet;

use mortise_sdk::api::block_provider::{Event, Outcome, Provider, Value};
use mortise_sdk::api::physics::{Hit, Provider as _, QueryFilter};
use mortise_sdk::blocks::{Inputs, unknown};
use mortise_sdk::columns::{Origin, Transform};
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::Event as Happening;
use mortise_sdk::{Error, Result};

use crate::Physics;
use crate::records::Kind;
use crate::scene::Records;

/// What belongs to one session.
#[derive(Default)]
pub struct State {
    listeners: HashSet<u64>,
    cursor: u64,
    /// What the last query found.
    hit: Option<Hit>,
}

impl Physics {
    /// Changes an entity's records until Stop. False if it has none.
    fn amend(&mut self, entity: u64, change: impl FnOnce(&mut Records)) -> Result<bool> {
        let Some(node) = self.scene.node(entity) else { return Ok(false) };
        let (mut records, above) =
            (node.records.clone(), node.owner.map(|(owner, _)| self.scene.live[owner as usize].entity));
        change(&mut records);
        self.scene.describe(entity, records, above);
        self.scene.mark().map(|()| true)
    }

    fn report_contacts(&mut self, entity: u64) -> Result<()> {
        self.amend(entity, |records| records.collider.iter_mut().for_each(|it| it.report_contacts = true)).map(drop)
    }

    fn is_touching(&mut self, entity: u64, other: u64) -> Result<bool> {
        self.report_contacts(entity)?;
        let is_meant = |one: u64| {
            one == other || self.imports.world.get::<Origin>(Origin::NAME, one).is_some_and(|it| it.original == other)
        };
        let triggers =
            self.events.inside.keys().filter(|(_, [_, body])| *body == entity).map(|(_, [trigger, _])| *trigger);
        Ok(self.events.touching(entity).into_iter().chain(triggers).any(is_meant))
    }
}

impl Provider for Physics {
    fn run(&mut self, block: &str, entity: u64, inputs: Vec<Value>, _progress: Option<f64>) -> Result<Outcome> {
        self.follow_session().and_then(|()| self.follow_copies())?;
        let (inputs, others) = (Inputs(&inputs), QueryFilter { ignore: entity, ..QueryFilter::ALL });
        let here =
            self.imports.world.get::<Transform>(Transform::NAME, entity).map_or(Vec3::ZERO, |place| place.position);
        let (choice, vector) = (inputs.text(0), inputs.vector(1));
        match block {
            "physics.touching" => return self.is_touching(entity, inputs.entity(0)).map(Outcome::of),
            "physics.mass" => return Ok(Outcome::of(self.mass(entity)?.unwrap_or(0.0))),
            "physics.first" => {
                let hit = self.cast_ray(inputs.vector(0), inputs.vector(3) - inputs.vector(0), QueryFilter::ALL)?;
                return Ok(Outcome::of(Value::Entity(hit.map_or(0, |hit| hit.entity))));
            }
            "physics.has-hit" => return Ok(Outcome::of(self.blocks.hit.is_some())),
            "physics.hit" => {
                let Some(hit) = self.blocks.hit else { return Ok(Outcome::of("")) };
                let part =
                    |vector: Vec3| vector["xyz".find(choice.rsplit(' ').next().unwrap_or_default()).unwrap_or(0)];
                return Ok(match choice {
                    "entity" => Outcome::of(Value::Entity(hit.entity)),
                    "distance" => Outcome::of(hit.distance),
                    _ => Outcome::of(part(if choice.starts_with("normal") { hit.normal } else { hit.point })),
                });
            }
            "physics.apply" => match choice {
                "force" => self.apply_force(entity, vector, None),
                "impulse" => self.apply_impulse(entity, vector, None),
                "torque" => self.apply_torque(entity, vector),
                _ => self.apply_angular_impulse(entity, vector),
            }?,
            "physics.cast" => {
                let (radius, travel) = (inputs.float(3), inputs.vector(0));
                let ball = mortise_sdk::api::physics::Probe::Sphere(radius);
                self.blocks.hit = if radius > 0.0 {
                    self.cast_shape(ball, here, Default::default(), travel, others)
                } else {
                    self.cast_ray(here, travel, others)
                }?;
            }
            "physics.find-closest" => self.blocks.hit = self.closest_point(here, inputs.float(0), others)?,
            "physics.set-motor" => self.set_motor_target(entity, inputs.float(0))?,
            "physics.set-kind" | "physics.set-solid" | "physics.set" => {
                let has_records = self.amend(entity, |Records { body, collider }| match (choice, body, collider) {
                    ("dynamic", Some(body), _) => body.kind = Kind::Dynamic,
                    ("static", Some(body), _) => body.kind = Kind::Static,
                    ("kinematic", Some(body), _) => body.kind = Kind::Kinematic,
                    ("mass", Some(body), _) => (body.mass, body.density) = (vector.x.max(1e-3), None),
                    ("gravity", Some(body), _) => body.gravity_scale = vector.x,
                    ("friction", _, Some(collider)) => collider.friction = vector.x.max(0.0),
                    ("bounce", _, Some(collider)) => collider.restitution = vector.x.clamp(0.0, 1.0),
                    ("solid" | "a trigger", _, Some(collider)) => collider.trigger = choice != "solid",
                    _ => {}
                })?;
                if !has_records {
                    return Err(
                        Error::unavailable("the entity has no body or collider").with_hint("add them in the inspector")
                    );
                }
            }
            _ => return Err(unknown(block)),
        }
        Ok(Outcome::DONE)
    }

    fn listen(&mut self, _hat: &str, entity: u64) -> Result<()> {
        self.follow_session().and_then(|()| self.follow_copies())?;
        if self.blocks.listeners.len() == self.blocks.listeners.capacity() {
            self.blocks
                .listeners
                .retain(|listener| self.imports.world.get::<Transform>(Transform::NAME, *listener).is_some());
        }
        self.blocks.listeners.insert(entity);
        self.report_contacts(entity)
    }

    fn events(&mut self) -> Result<Vec<Event>> {
        let mut found = Vec::new();
        for &Happening { kind, entities, colliders, .. } in self.events.log.since_or_kept(self.blocks.cursor).1 {
            let hat = match kind {
                Happening::CONTACT_BEGIN | Happening::TRIGGER_ENTER => "physics.when-touch",
                Happening::CONTACT_END | Happening::TRIGGER_EXIT => "physics.when-part",
                _ => continue,
            };
            for side in 0..2 {
                let own = [Some(entities[side]), Some(colliders[side]).filter(|it| *it != entities[side])]
                    .into_iter()
                    .flatten();
                let event = |entity| Event { hat: hat.to_owned(), entity, value: Value::Entity(entities[1 - side]) };
                found.extend(own.filter(|entity| *entity != 0 && self.blocks.listeners.contains(entity)).map(event));
            }
        }
        self.blocks.cursor = self.events.log.cursor();
        Ok(found)
    }
}
