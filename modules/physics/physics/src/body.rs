//! One entity's body, and making it in the backend.

use mortise_sdk::api::physics_backend::{BodyKind, BodyVelocity, PhysicsBackend, Surface};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use mortise_sdk::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use crate::records::{Description, require_usable};
use crate::shapes::{Geometry, Heightfield};

const GROUND_SURFACE: Surface = Surface { friction: 0.7, restitution: 0.0 };

#[derive(Default)]
pub struct Body {
    pub description: Option<Description>,
    pub ground: Option<Heightfield>,
    pub state: State,
}

/// What the backend has of a body.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum State {
    #[default]
    Absent,
    /// Absent because of a fault, which has been reported.
    Refused,
    /// With the initial velocity that its record had then, if it is dynamic.
    Built(Option<BodyVelocity>),
    /// Absent because the simulation was lost or reloaded, with that initial velocity and its last.
    Interrupted { initial: BodyVelocity, last: BodyVelocity },
}

/// A checked shape, with what `attach` takes.
struct Part<'a> {
    geometry: Geometry<'a>,
    offset: Vec3,
    surface: Surface,
    mass: f32,
}

/// Why a body was not built.
pub enum Failure {
    /// The entity is at fault, and the rest can go on.
    Entity(Error),
    Backend(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Backend(error)
    }
}

impl Body {
    pub fn is_empty(&self) -> bool {
        self.description.is_none() && self.ground.is_none()
    }

    pub fn is_built(&self) -> bool {
        matches!(self.state, State::Built(_))
    }

    pub fn kind(&self) -> BodyKind {
        self.description.map_or(BodyKind::Fixed, |description| description.kind())
    }

    /// The state to build it again from, given a way to learn its velocity.
    pub fn interrupted(&self, velocity: impl FnOnce() -> Result<BodyVelocity>) -> Result<State> {
        Ok(match self.state {
            State::Built(Some(initial)) => State::Interrupted { initial, last: velocity()? },
            State::Built(None) => State::Absent,
            other => other,
        })
    }

    /// Takes it out of the backend if it is there.
    pub fn remove(&mut self, backend: PhysicsBackend, number: u32) -> Result<()> {
        if self.is_built() {
            self.state = State::Absent;
            backend.remove_body(number)?;
        }
        Ok(())
    }

    /// Makes the backend's body match. One that is there already keeps its speed, unless that was edited.
    pub fn build(&mut self, backend: PhysicsBackend, number: u32, place: &Transform) -> Result<(), Failure> {
        let dynamic = self.description.and_then(|description| description.dynamic());
        let initial = dynamic.map(|body| body.initial_velocity());
        let mut velocity = initial;
        if let Some(velocity) = &mut velocity
            && let State::Interrupted { initial: before, last: present } =
                self.interrupted(|| backend.velocity(number))?
        {
            let pick = |authored, before, present| if authored == before { present } else { authored };
            velocity.linear = pick(velocity.linear, before.linear, present.linear);
            velocity.angular = pick(velocity.angular, before.angular, present.angular);
        }
        self.remove(backend, number)?;

        let mut shapes = Vec::new();
        for Part { geometry, offset, surface, mass } in self.parts(place).map_err(Failure::Entity)? {
            let shape = geometry.create(backend).map_err(|error| match error.kind {
                ErrorKind::Invalid | ErrorKind::Unsupported => Failure::Entity(error),
                _ => Failure::Backend(error),
            })?;
            shapes.push((shape, offset, surface, mass));
        }
        backend.add_body(number, self.kind(), place.position, place.rotation().normalize())?;
        for (shape, offset, surface, mass) in shapes {
            backend.attach(number, shape, offset, surface, mass)?;
            backend.destroy_shape(shape)?;
        }
        if let (Some(body), Some(velocity)) = (dynamic, velocity) {
            backend.set_velocity(number, velocity)?;
            backend.set_damping(number, body.linear_damping, body.angular_damping)?;
            backend.set_gravity_scale(number, body.gravity_scale)?;
        }
        self.state = State::Built(initial);
        Ok(())
    }

    fn parts(&self, place: &Transform) -> Result<Vec<Part<'_>>> {
        require_usable(place)?;
        let mut parts = Vec::new();
        if let Some(Description { collider, body }) = &self.description {
            parts.push(Part {
                geometry: Geometry::of_collider(collider, place.scale)?,
                offset: collider.offset * place.scale,
                surface: Surface { friction: collider.friction, restitution: collider.restitution },
                mass: body.map_or(1.0, |body| body.mass),
            });
        }
        if let Some(ground) = &self.ground {
            if self.kind() == BodyKind::Dynamic {
                return Err(Error::invalid("it is ground, but the `kind` of its `body` is `dynamic`")
                    .with_hint("remove the body, or make it static or kinematic"));
            }
            parts.push(Part {
                geometry: ground.geometry(place.scale)?,
                offset: Vec3::ZERO,
                surface: GROUND_SURFACE,
                mass: 1.0,
            });
        }
        Ok(parts)
    }
}
