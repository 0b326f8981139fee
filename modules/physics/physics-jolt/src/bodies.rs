//! Making a body in Jolt, and changing it.

use std::rc::Rc;

use mortise_backend_kit::within_locks;
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::physics::Velocity;
use mortise_sdk::physics::backend::{Body, Change, Part};
use mortise_sdk::{Error, Result};
use oxijolt::{Activation, AnyConstraintId, BodyError, BodyId, BodySettings, CompoundChild, MotionQuality, limits};

use crate::contacts::Watched;
use crate::shapes::Shape;
use crate::simulation::Simulation;
use crate::{declined, from_point, layers, locks, point, turn, vector};

/// All that it takes to make a body again.
pub struct Made {
    pub id: BodyId,
    pub row: Body,
    pub shape: Rc<Shape>,
    /// That of its first part.
    pub surface: (f32, f32),
    pub mass: f32,
    /// About where its centre of mass is, in its own space.
    pub center: Vec3,
    /// What stands in for its locks, where Jolt's own cannot.
    pub lock: Option<AnyConstraintId>,
}

impl Simulation {
    pub fn add_body(&mut self, row: &Body, parts: &[Part]) -> Result<()> {
        self.bodies.vacancy(row.number)?;
        let (shape, surface) = match *parts {
            [] => return Err(Error::invalid("it has no parts")),
            [only] if only.position == Vec3::ZERO && only.rotation == [0.0, 0.0, 0.0, 1.0] => {
                (Rc::clone(self.shapes.get(only.shape)?), (only.friction, only.restitution))
            }
            [first, ..] => (self.compound(parts)?.into(), (first.friction, first.restitution)),
        };
        let mass: f32 = parts.iter().map(|part| part.mass).sum();
        let mut center = Vec3::ZERO;
        for part in parts.iter().filter(|_| row.kind == Body::DYNAMIC) {
            let own = Quat::from_array(part.rotation) * self.shapes.get(part.shape)?.center;
            center += (part.position + own) * (part.mass / mass);
        }
        let mut made = Made { id: self.anchor, row: *row, shape, surface, mass, center, lock: None };
        self.create(&mut made, locks::needs_constraint(row.flags))?;

        let is_mixed = parts.iter().any(|part| (part.friction, part.restitution) != surface);
        if is_mixed || row.has(Body::REPORTS) {
            self.contacts.watch(row.number, Watched::new(row, parts));
        }
        if row.kind == Body::DYNAMIC {
            self.placed.push(row.number);
        } else if parts.iter().any(|part| self.shapes.get(part.shape).is_ok_and(|shape| shape.is_heightfield)) {
            self.heightfields.push(made.id);
        }
        *self.bodies.vacancy(row.number)? = Some(made);
        self.added += 1;
        Ok(())
    }

    fn compound(&self, parts: &[Part]) -> Result<Shape> {
        let (mut children, mut reach) = (Vec::new(), 0.0_f32);
        for (user_data, part) in (0..).zip(parts) {
            let shape = self.shapes.get(part.shape)?;
            reach = reach.max(part.position.length() + shape.reach);
            children.push(CompoundChild {
                shape: &shape.jolt,
                position: vector(part.position),
                rotation: turn(part.rotation),
                user_data,
            });
        }
        Shape::new(oxijolt::Shape::new_compound(&children), reach)
    }

    /// Puts a body in the world as its `row` has it, and sets its id.
    pub fn create(&mut self, made: &mut Made, locks_by_constraint: bool) -> Result<()> {
        let row = &made.row;
        let Velocity { linear, angular } = bounded(within_locks(row.velocity, row.flags));
        let settings = match row.kind {
            Body::DYNAMIC => BodySettings::new_dynamic()
                .mass(made.mass)
                .linear_velocity(vector(linear))
                .angular_velocity(vector(angular))
                .linear_damping(row.linear_damping)
                .angular_damping(row.angular_damping)
                .gravity_factor(row.gravity_scale)
                .allow_sleeping(!row.has(Body::SLEEPLESS))
                .activation(if row.has(Body::ASLEEP) { Activation::DontActivate } else { Activation::Activate })
                .allowed_dofs(locks::freedom(if locks_by_constraint { 0 } else { row.flags }))
                // No body may pass through a fixed one, and this costs only while one is fast for its size.
                .motion_quality(MotionQuality::LinearCast),
            // Jolt wants a mass even here, and cannot work one out for a mesh.
            Body::KINEMATIC => BodySettings::new_kinematic().mass(1.0).activation(Activation::DontActivate),
            _ => BodySettings::new_static(),
        };
        let settings = settings
            .position(point(row.position))
            .rotation(turn(row.rotation))
            .object_layer(layers::of(row.kind, row.layer))
            .friction(made.surface.0)
            .restitution(made.surface.1)
            .user_data(row.number.into());
        made.id = self.world.create_body(&made.shape.jolt, &settings).map_err(|error| match error {
            BodyError::TooManyBodies => Error::invalid("Jolt is full").with_hint("raise its setting `max-bodies`"),
            other => declined(other),
        })?;
        let index = made.id.index() as usize;
        self.numbers.resize(self.numbers.len().max(index + 1), (0, false));
        self.numbers[index] = (row.number, row.kind == Body::DYNAMIC);
        if locks_by_constraint {
            self.lock(made).inspect_err(|_| self.world.remove_body(made.id).unwrap_or_default())?;
        }
        Ok(())
    }

    pub fn destroy(&mut self, made: &mut Made) -> Result<()> {
        made.lock.take().map_or(Ok(()), |lock| self.world.remove_constraint(lock)).map_err(Error::failed)?;
        self.world.remove_body(made.id).map_err(Error::failed)
    }

    pub fn remove_body(&mut self, number: u32) -> Result<()> {
        let mut made = self.bodies.remove(number)?;
        self.contacts.forget(number);
        self.travelling.retain(|id| *id != made.id);
        self.heightfields.retain(|id| *id != made.id);
        self.destroy(&mut made)
    }

    /// A change that is beyond what Jolt can take is cut down to that, or else passed over.
    pub fn apply(&mut self, change: &Change, seconds: f32) -> Result<()> {
        let made = self.bodies.get(change.body)?;
        let (id, Body { kind, flags, .. }, reach, is_held) = (made.id, made.row, made.shape.reach, made.lock.is_some());
        let most = made.mass * limits::MAX_LINEAR_VELOCITY;
        let mut body = self.world.body_mut(id).map_err(Error::failed)?;
        let (first, second, from) = (change.first, change.second_vector(), from_point(body.position()));
        let (impulse, position, rotation) = (vector(first.clamp_length_max(most)), point(first), turn(change.second));
        let applied = match change.kind {
            Change::POSE if kind == Body::KINEMATIC && body.move_kinematic(position, rotation, seconds).is_ok() => {
                self.travelling.push(id);
                Ok(())
            }
            Change::POSE => body.set_position_and_rotation(position, rotation, Activation::Activate).and_then(|()| {
                // Jolt wakes nothing for a body that was put somewhere else.
                [from, first].into_iter().try_for_each(|at| {
                    self.world.activate_bodies_in_box(point(at - reach - 0.1), point(at + reach + 0.1))
                })
            }),
            Change::VELOCITY => {
                let Velocity { linear, angular } =
                    bounded(within_locks(Velocity { linear: first, angular: second }, flags));
                body.set_linear_velocity(vector(linear)).and_then(|()| body.set_angular_velocity(vector(angular)))
            }
            Change::IMPULSE => body.add_impulse(impulse).and_then(|()| body.add_angular_impulse(vector(second))),
            Change::IMPULSE_AT => body.add_impulse_at_point(impulse, point(second)),
            Change::FORCE => body.add_force(vector(first)).and_then(|()| body.add_torque(vector(second))),
            Change::FORCE_AT => body.add_force_at_point(vector(first), point(second)),
            kind => return Err(Error::unsupported(format!("there is no change of the kind {kind}"))),
        };
        if let Err(error) = applied {
            self.warn_once(&format!("a push or a move beyond Jolt's limits did nothing: {error}"));
        } else if change.kind == Change::POSE && kind == Body::DYNAMIC {
            self.placed.push(change.body);
            if is_held {
                self.relock(change.body)?;
            }
        }
        Ok(())
    }
}

/// Jolt refuses a speed above its greatest, rather than slow it.
fn bounded(Velocity { linear, angular }: Velocity) -> Velocity {
    let within = |vector: Vec3, most: f32| vector.clamp_length_max(most * 0.9999);
    Velocity {
        linear: within(linear, limits::MAX_LINEAR_VELOCITY),
        angular: within(angular, limits::MAX_ANGULAR_VELOCITY),
    }
}
