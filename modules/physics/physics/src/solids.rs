//! Working out bodies and triggers from their records. All checking is done here, so a backend never
//! sees a bad number.

use std::rc::Rc;

use bytemuck::Zeroable;
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::physics::Velocity;
use mortise_sdk::physics::backend::{Body, Capability, Part};
use mortise_sdk::{Context, Error, Result};

use crate::records::{ColliderRecord, Kind, LARGEST, Sleep, require_speed, require_usable};
use crate::scene::Scene;
use crate::settings::Settings;
use crate::shapes::{Geometry, Shape};

const GROUND_FRICTION: f32 = 0.7;
/// In kilograms.
const LIGHTEST: f32 = 1e-3;

/// A body that is ready for any backend.
pub struct Solid {
    /// Without its pose, its velocity or whether it is asleep, which the scene has.
    pub row: Body,
    pub pieces: Vec<Piece>,
    pub needs: Needs,
}

/// One collider of a body.
pub struct Piece {
    pub entity: u64,
    pub shape: Rc<Shape>,
    /// Without the shape's handle.
    pub part: Part,
}

pub struct Trigger {
    pub shape: Rc<Shape>,
    /// From the entity to the shape, along the entity's axes.
    pub offset: Vec3,
    pub layer: u32,
}

/// A set of capabilities.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Needs(u32);

impl Needs {
    pub fn has(self, capability: Capability) -> bool {
        self.0 & 1 << capability as u32 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Capability> {
        Capability::ALL.iter().copied().filter(move |capability| self.has(*capability))
    }
}

impl FromIterator<Capability> for Needs {
    fn from_iter<I: IntoIterator<Item = Capability>>(capabilities: I) -> Self {
        Self(capabilities.into_iter().fold(0, |bits, capability| bits | 1 << capability as u32))
    }
}

impl Solid {
    pub fn mass(&self) -> f32 {
        self.pieces.iter().map(|piece| piece.part.mass).sum()
    }
}

/// A fault, and the node whose it is.
type Blamed<T> = Result<T, (u32, Error)>;

impl Scene {
    /// Works out every stale node. It asks nothing of the world.
    pub fn prepare(&mut self, settings: &Settings) {
        for number in std::mem::take(&mut self.stale) {
            self.is_stirred = true;
            self.triggers.remove(&number);
            let outcome = self.trigger(number, settings).map_err(|error| (number, error)).and_then(|trigger| {
                self.triggers.extend(trigger.map(|trigger| (number, trigger)));
                self.solid(number, settings)
            });
            let node = &mut self.nodes[number as usize];
            let had_solid = node.solid.take().is_some();
            match outcome {
                Ok(solid) => (node.solid, node.is_refused) = (solid, false),
                Err((culprit, error)) => self.refuse(number, culprit, error),
            }
            let (node, live) = (&self.nodes[number as usize], &mut self.live[number as usize]);
            let body = node.records.body.filter(|body| body.kind == Kind::Dynamic && node.solid.is_some());
            let is_still = !had_solid && live.velocity == Velocity::default();
            let is_awake = body.is_some_and(|body| !(body.sleep == Sleep::FromStart && is_still));
            live.awake_at = if is_awake { self.steps } else { 0 };
            if had_solid || node.solid.is_some() {
                self.unsent.insert(number);
            }
        }
    }

    /// Leaves a node out, and reports that unless it was out already.
    pub fn refuse(&mut self, number: u32, culprit: u32, error: Error) {
        let node = &mut self.nodes[number as usize];
        (node.solid, self.live[number as usize].awake_at) = (None, 0);
        if !std::mem::replace(&mut node.is_refused, true) {
            self.faults.push((self.live[culprit as usize].entity, error));
        }
    }

    fn trigger(&mut self, number: u32, settings: &Settings) -> Result<Option<Trigger>> {
        let place = self.place_of(number);
        let Some(collider) = self.nodes[number as usize].records.collider.as_ref().filter(|it| it.trigger) else {
            return Ok(None);
        };
        require_usable(&place)?;
        let shape = self.shapes.of_collider(collider, place.scale)?;
        if shape.geometry.volume().is_none() {
            return Err(Error::invalid("it is a `trigger`, but its collider's `shape` is a mesh, which has no inside")
                .with_hint("make it a hull or a box"));
        }
        Ok(Some(Trigger { shape, offset: collider.offset * place.scale, layer: layer(collider, settings)? }))
    }

    fn solid(&mut self, number: u32, settings: &Settings) -> Blamed<Option<Solid>> {
        let (node, live) = (&self.nodes[number as usize], &self.live[number as usize]);
        let own = |error| (number, error);
        let is_dynamic = node.kind() == Kind::Dynamic;
        let (mut row, mut pieces) = (Body { number, gravity_scale: 1.0, ..Body::zeroed() }, Vec::new());

        let members = node.members.iter().filter_map(|&member| Some((member, self.nodes[member as usize].owner?.1)));
        let itself =
            node.owner.is_none().then_some((number, Transform { scale: live.place.scale, ..Transform::IDENTITY }));
        for (holder, local) in itself.into_iter().chain(members) {
            let collider = self.nodes[holder as usize].records.collider.as_ref();
            let Some(collider) = collider.filter(|collider| !collider.trigger) else { continue };
            let blame = |error| (holder, error);
            require_usable(&live.place).map_err(own)?;
            require_usable(&local).map_err(blame)?;
            let shape = self.shapes.of_collider(collider, local.scale).map_err(blame)?;
            if is_dynamic && shape.geometry.volume().is_none() {
                return Err(blame(
                    Error::invalid("its collider's `shape` is a mesh, which may be concave, but its body is dynamic")
                        .with_hint("make it a hull, or build the body from convex colliders on child entities"),
                ));
            }
            let its_layer = layer(collider, settings).map_err(blame)?;
            if pieces.is_empty() {
                row.layer = its_layer;
            } else if its_layer != 0 && its_layer != row.layer {
                let shared = &settings.layers[row.layer as usize];
                return Err(blame(
                    Error::invalid(format!("its collider's `layer` is not `{shared}`, which its body is on"))
                        .with_hint("a body is on the layer of its first collider; set that one"),
                ));
            }
            row.flags |= if collider.report_contacts { Body::REPORTS } else { 0 };
            let ColliderRecord { friction, restitution, offset, .. } = *collider;
            let position = local.position + local.rotation() * (offset * local.scale);
            let part = Part { shape: 0, position, rotation: local.rotation, friction, restitution, mass: 0.0 };
            pieces.push(Piece { entity: self.live[holder as usize].entity, shape, part });
        }

        if let Some(ground) = &node.ground {
            if is_dynamic {
                return Err(own(Error::invalid("it is ground, but the `kind` of its `body` is `dynamic`")
                    .with_hint("remove the body, or make it static or kinematic")));
            }
            let geometry = require_usable(&live.place).and_then(|()| Geometry::of_ground(ground, live.place.scale));
            let part = Part { rotation: Quat::IDENTITY.to_array(), friction: GROUND_FRICTION, ..Part::zeroed() };
            pieces.push(Piece { entity: live.entity, shape: geometry.map_err(own)?.into(), part });
        }
        if pieces.is_empty() {
            let shapeless = Error::invalid("it has a dynamic `body`, but no solid `collider` on it or below it");
            return if is_dynamic { Err(own(shapeless.with_hint("add a collider"))) } else { Ok(None) };
        }

        row.part_count = pieces.len() as u32;
        row.kind = match node.kind() {
            Kind::Dynamic => Body::DYNAMIC,
            Kind::Static => Body::FIXED,
            Kind::Kinematic => Body::KINEMATIC,
        };
        let dynamic = node.records.body.filter(|_| is_dynamic);
        if let Some(body) = dynamic {
            require_speed(&live.velocity).map_err(own)?;
            spread_mass(&mut pieces, body.mass, body.density).map_err(own)?;
            row.flags |= body.flags();
            (row.linear_damping, row.angular_damping) = (body.linear_damping, body.angular_damping);
            row.gravity_scale = body.gravity_scale;
        }
        let wishes = [
            (is_dynamic, Capability::Collisions),
            (row.has(Body::LOCKS), Capability::LockedAxes),
            (row.has(Body::CONTINUOUS), Capability::Continuous),
            (row.has(Body::REPORTS), Capability::Contacts),
            (dynamic.is_some_and(|body| body.sleep == Sleep::FromStart), Capability::Sleep),
            (settings.matrix[row.layer as usize] != u32::MAX, Capability::Layers),
        ];
        let wished = wishes.into_iter().filter_map(|(is_wished, capability)| is_wished.then_some(capability));
        let needs = wished.chain(pieces.iter().filter_map(|piece| piece.shape.geometry.need())).collect();
        Ok(Some(Solid { row, pieces, needs }))
    }
}

fn layer(collider: &ColliderRecord, settings: &Settings) -> Result<u32> {
    settings.layer(&collider.layer).within("its collider's `layer`")
}

/// Shares the mass out by volume.
fn spread_mass(pieces: &mut [Piece], mass: f32, density: Option<f32>) -> Result<()> {
    let volume = |piece: &Piece| piece.shape.geometry.volume().unwrap_or_default();
    let whole: f32 = pieces.iter().map(volume).sum();
    let mass = density.map_or(mass, |density| density * whole);
    if !(LIGHTEST..=LARGEST).contains(&mass) {
        return Err(Error::invalid(format!("its body's `density` makes its {whole} m³ weigh {mass} kg"))
            .with_hint(format!("keep that from {LIGHTEST} to {LARGEST:e} kg")));
    }
    pieces.iter_mut().for_each(|piece| piece.part.mass = mass * (volume(piece) / whole));
    Ok(())
}
