//! Joints: where they hold their bodies, which is settled once and kept across backends.

use std::f32::consts::PI;

use mortise_sdk::api::physics_backend_joints::{JointEnds, JointFrame, JointMotor, JointRange, PhysicsBackendJoints};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{Quat, Vec3};
use mortise_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::records::{JointKind, JointRecord, Kind, MotorMode};
use crate::scene::{Scene, relative};

/// The travel or length in metres that stands for no limit. It is the schema's greatest.
const FARTHEST: f32 = 1000.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct Joint {
    pub record: JointRecord,
    /// The entity that the record's `other` stands for; 0 if there is none in the world.
    other: Option<u64>,
    /// From when it was first built.
    pub rest: Option<Rest>,
    /// From `set-motor-target`.
    pub target: Option<f32>,
    pub is_broken: bool,
    /// Its present fault has been reported.
    pub is_refused: bool,
    /// The backend has it as it is.
    #[serde(skip)]
    pub is_sent: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Rest {
    /// The entities of the two bodies that the frames are in; 0 for the world.
    bodies: [u64; 2],
    frames: [JointFrame; 2],
    /// Metres between the frames.
    length: f32,
}

impl Joint {
    pub fn motor(&self) -> Option<JointMotor> {
        let JointRecord { kind, motor, target_angle, target_travel, motor_strength, .. } = self.record;
        let authored = match kind {
            JointKind::Hinge => target_angle,
            JointKind::Slider => target_travel,
            _ => return None,
        };
        let (positional, target) = (motor == MotorMode::Position, self.target.unwrap_or(authored));
        let farthest = if positional && kind == JointKind::Hinge { PI } else { FARTHEST };
        let target = target.clamp(-farthest, farthest);
        (motor != MotorMode::Off).then_some(JointMotor { positional, target, strength: motor_strength })
    }

    pub fn can_break(&self) -> bool {
        self.record.break_force.or(self.record.break_torque).is_some()
    }

    pub fn breaks_under(&self, [force, torque]: [f32; 2]) -> bool {
        let passes = |load, limit: Option<f32>| limit.is_some_and(|limit| load > limit);
        passes(force, self.record.break_force) || passes(torque, self.record.break_torque)
    }

    /// Its limits, if it has any, with the names of their fields.
    fn range(&self, length: f32) -> Option<(JointRange, &'static str)> {
        let record = &self.record;
        let between = |min: Option<f32>, max: Option<f32>, least, most| {
            min.or(max).map(|_| JointRange { min: min.unwrap_or(least), max: max.unwrap_or(most) })
        };
        match record.kind {
            JointKind::Hinge => between(record.min_angle, record.max_angle, -PI, PI).zip(Some("angle")),
            JointKind::Slider => between(record.min_travel, record.max_travel, -FARTHEST, FARTHEST).zip(Some("travel")),
            JointKind::Distance => {
                let range = between(record.min_length, record.max_length, 0.0, FARTHEST);
                Some((range.unwrap_or(JointRange { min: length, max: length }), "length"))
            }
            JointKind::Fixed | JointKind::Ball | JointKind::Spring => None,
        }
    }

    /// Adds it to a backend, with the `ends` that [`Scene::joint_ends`] gave.
    pub fn create(&self, backend: PhysicsBackendJoints, number: u32, ends: JointEnds) -> Result<()> {
        let (record, length) = (&self.record, self.rest.map_or(0.0, |rest| rest.length));
        let range = self.range(length).map(|(range, _)| range);
        match record.kind {
            JointKind::Fixed => backend.add_fixed(number, ends),
            JointKind::Hinge => backend.add_hinge(number, ends, range),
            JointKind::Ball => backend.add_ball(number, ends, record.max_angle),
            JointKind::Slider => backend.add_slider(number, ends, range),
            JointKind::Distance => backend.add_distance(number, ends, range.unwrap_or_default()),
            JointKind::Spring => {
                backend.add_spring(number, ends, record.rest_length.unwrap_or(length), record.stiffness, record.damping)
            }
        }
    }
}

impl Scene {
    /// Sets or removes an entity's joint. True if that changed anything.
    pub fn describe_joint(&mut self, entity: u64, joint: Option<(JointRecord, Option<u64>)>) -> bool {
        let number = self.numbers.get(&entity).copied();
        let before = number.and_then(|number| self.joints.get(&number));
        if before.map(|joint| (&joint.record, joint.other)) == joint.as_ref().map(|(record, other)| (record, *other)) {
            return false;
        }
        let number = number.filter(|_| joint.is_some()).unwrap_or_else(|| self.edit(entity));
        let before = self.joints.remove(&number);
        if let Some((record, other)) = joint {
            let placing = |record: &JointRecord| (record.kind, record.anchor, record.axis, record.other_anchor);
            let rest =
                before.filter(|before| placing(&before.record) == placing(&record)).and_then(|before| before.rest);
            let joint =
                Joint { record, other, rest, target: None, is_broken: false, is_refused: false, is_sent: false };
            self.joints.insert(number, joint);
        }
        true
    }

    /// Checks a joint against the bodies as they are, and settles its frames if they are new.
    pub fn joint_ends(&mut self, number: u32) -> Result<JointEnds> {
        let joint = &self.joints[&number];
        let (record, second) = (&joint.record, self.body_of(number));
        let has_solid = |body: &u32| self.nodes[*body as usize].solid.is_some();
        if !has_solid(&second) {
            return Err(Error::invalid("its `joint` has no body to hold").with_hint("give it a body and a collider"));
        }
        let first = joint.other.map(|other| {
            self.body_of_entity(other).filter(has_solid).ok_or_else(|| {
                let id = record.other.as_deref().unwrap_or_default();
                Error::invalid(format!("the `other` of its `joint` is `{id}`, which was deleted or is no body"))
                    .with_hint("choose an entity with a collider, or none for the world")
            })
        });
        let first = first.transpose()?;
        if first == Some(second) {
            return Err(Error::invalid("the `other` of its `joint` is its own body").with_hint("choose another"));
        }
        if first.into_iter().chain([second]).all(|body| self.nodes[body as usize].kind() != Kind::Dynamic) {
            return Err(Error::invalid("its `joint` holds no dynamic body").with_hint("make one of the two dynamic"));
        }

        let bodies = [first, Some(second)].map(|body| body.map_or(0, |body| self.live[body as usize].entity));
        let rest = match joint.rest.filter(|rest| rest.bodies == bodies) {
            Some(rest) => rest,
            None => self.rest(number, first, bodies)?,
        };
        if let Some((JointRange { min, max }, noun)) = joint.range(rest.length)
            && (min > max || min == max && record.kind != JointKind::Distance)
        {
            return Err(Error::invalid(format!("the `min-{noun}` of its `joint` is not below its `max-{noun}`"))
                .with_hint("leave it room to move, or make it a fixed joint"));
        }
        let ([first_frame, second_frame], collide) = (rest.frames, record.collide);
        self.joints.entry(number).and_modify(|joint| joint.rest = Some(rest));
        Ok(JointEnds { first, second, first_frame, second_frame, collide })
    }

    fn rest(&self, number: u32, first: Option<u32>, bodies: [u64; 2]) -> Result<Rest> {
        let (record, holder) = (&self.joints[&number].record, self.place_of(number));
        let has_axis = matches!(record.kind, JointKind::Hinge | JointKind::Ball | JointKind::Slider);
        let axis = if has_axis { record.axis } else { Vec3::X }
            .try_normalize()
            .ok_or_else(|| Error::invalid("the `axis` of its `joint` is all zeros").with_hint("give it a direction"))?;
        let rotation = Quat::from_rotation_arc(Vec3::X, axis).to_array();
        let near = holder.then(&Transform { position: record.anchor, rotation, scale: Vec3::ONE });
        crate::records::require_usable(&near)?;
        let other = first.map(|first| self.live[first as usize].place);
        let position = match (record.kind, other) {
            (JointKind::Distance | JointKind::Spring, Some(other)) => {
                other.matrix().transform_point3(record.other_anchor)
            }
            (JointKind::Distance | JointKind::Spring, None) => near.position + record.other_anchor,
            _ => near.position,
        };
        let frame = |place: &Transform, body: &Transform| {
            let local = relative(place, body);
            JointFrame { position: local.position, rotation: local.rotation() }
        };
        let frames = [
            frame(&Transform { position, ..near }, &other.unwrap_or(Transform::IDENTITY)),
            frame(&near, &self.live[self.body_of(number) as usize].place),
        ];
        Ok(Rest { bodies, frames, length: position.distance(near.position) })
    }

    /// Where each of a joint's frames is in the world now.
    pub fn joint_places(&self, ends: &JointEnds) -> [(Vec3, Quat); 2] {
        [(ends.first, ends.first_frame), (Some(ends.second), ends.second_frame)].map(|(body, frame)| {
            let body = body.map_or(Transform::IDENTITY, |body| self.live[body as usize].place);
            (body.position + body.rotation() * frame.position, body.rotation() * frame.rotation)
        })
    }

    pub fn refuse_joint(&mut self, number: u32, error: Error) {
        if self.joints.get_mut(&number).is_some_and(|joint| !std::mem::replace(&mut joint.is_refused, true)) {
            self.faults.push((self.live[number as usize].entity, error));
        }
    }
}
