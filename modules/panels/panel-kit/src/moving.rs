//! Giving entities new places in the world, touching no stored number that need not change.

use mortise_sdk::api::document::{Document, EntityInfo};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::{DQuat, DVec3, EulerRot};
use mortise_sdk::serde_json::json;
use mortise_sdk::{Edit, Result, SCENE_ROOT};

use crate::{Placement, TransformRecord};

/// A change of place, in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    /// In metres.
    Shift(DVec3),
    /// About a point.
    Turn(DVec3, DQuat),
    /// From a point, by a factor along each axis of a frame. An entity that is askew to that frame is
    /// stretched along its own nearest axes.
    Stretch(DVec3, DQuat, DVec3),
}

/// An entity as it was before a move.
pub struct Movable {
    id: String,
    parent: Placement,
    /// None if it had no `transform`.
    record: Option<TransformRecord>,
}

/// The new value, without the noise of arithmetic; or the old one exactly, if they hardly differ.
fn settled(old: DVec3, new: DVec3, grain: f64) -> DVec3 {
    let part = |axis: usize| {
        if (new[axis] - old[axis]).abs() > grain && new[axis].is_finite() { new[axis] } else { old[axis] }
    };
    DVec3::from_array(std::array::from_fn(part))
}

fn rounded(value: DVec3) -> DVec3 {
    (value * 1e9).round() / 1e9 + 0.0
}

impl TransformRecord {
    /// The fields of `new` that are not this one's.
    fn differences(self, new: Self) -> Vec<(&'static str, DVec3)> {
        let fields = [
            ("position", self.position, new.position),
            ("rotation", self.rotation, new.rotation),
            ("scale", self.scale, new.scale),
        ];
        fields.into_iter().filter(|(_, old, new)| old != new).map(|(field, _, new)| (field, new)).collect()
    }

    /// The record that puts a child of `parent` at `place`, with this one's numbers wherever they serve.
    fn taking(self, place: &Placement, parent: &Placement) -> Self {
        let turn = parent.rotation.inverse() * place.rotation;
        let (z, y, x) = turn.to_euler(EulerRot::ZYX);
        // Each rotation has two sets of angles. The one nearer the old reads as the user expects.
        let wrapped =
            |angles: DVec3| angles - ((angles - self.rotation) / 360_f64.to_radians()).round() * 360_f64.to_radians();
        let half = 180_f64.to_radians();
        let [one, other] = [DVec3::new(x, y, z), DVec3::new(x + half, half - y, z + half)].map(wrapped);
        let angles = if one.distance(self.rotation) <= other.distance(self.rotation) + 1e-6 { one } else { other };
        let is_turned = Placement::ROOT.then(&self).rotation.dot(turn).abs() < 1.0 - 1e-15;
        let angles = angles.map(|angle| ((angle.to_degrees() * 1e6).round() / 1e6 + 0.0).to_radians());
        Self {
            position: settled(self.position, rounded(parent.localize_point(place.position)), 2e-9),
            rotation: if is_turned { settled(self.rotation, angles, 1e-7) } else { self.rotation },
            scale: settled(self.scale, rounded(place.scale / parent.scale), 2e-9),
        }
    }
}

impl Movable {
    /// Reads where an entity is.
    pub fn of(document: Document, entity: &EntityInfo) -> Result<Self> {
        let parent = Placement::of(document, entity.parent.as_deref().unwrap_or(SCENE_ROOT))?;
        Ok(Self { id: entity.id.clone(), parent, record: document.get(&entity.id, Transform::NAME)? })
    }

    /// Stages it as moved from where it was read.
    pub fn stage(&self, edit: Edit, motion: Motion) -> Result<()> {
        let old = self.record.unwrap_or_default();
        let mut place = self.parent.then(&old);
        match motion {
            Motion::Shift(offset) => {
                return self
                    .write(edit, TransformRecord { position: self.parent.move_child(old.position, offset), ..old });
            }
            Motion::Turn(pivot, turn) => {
                (place.position, place.rotation) = (pivot + turn * (place.position - pivot), turn * place.rotation)
            }
            Motion::Stretch(pivot, frame, factors) => {
                place.position = pivot + frame * (frame.inverse() * (place.position - pivot) * factors);
                place.scale *= DVec3::from(
                    DVec3::AXES.map(|axis| factors[(frame.inverse() * place.rotation * axis).abs().max_position()]),
                );
            }
        }
        self.write(edit, old.taking(&place, &self.parent))
    }

    /// The fields that keep it where it is under a parent at `parent`, where those differ.
    pub fn changes_under(&self, parent: &Placement) -> Vec<(&'static str, DVec3)> {
        let old = self.record.unwrap_or_default();
        old.differences(old.taking(&self.parent.then(&old), parent))
    }

    fn write(&self, edit: Edit, new: TransformRecord) -> Result<()> {
        // A drag may have written a field that is now back at its first value, so compare with the present.
        let present = edit.get::<TransformRecord>(&self.id, Transform::NAME)?;
        stage_fields(edit, &self.id, present.is_some(), present.unwrap_or_default().differences(new))
    }
}

fn stage_fields(edit: Edit, id: &str, has_record: bool, fields: Vec<(&str, DVec3)>) -> Result<()> {
    if !has_record && !fields.is_empty() {
        edit.put(id, Transform::NAME, &json!({}))?;
    }
    fields.into_iter().try_for_each(|(field, value)| edit.set(id, Transform::NAME, field, &value))
}

/// Stages moving entities under `parent`, ahead of the sibling `before` or else last. They stay where they
/// are in the world. `place` is the parent's.
pub fn stage_reparenting(
    edit: Edit,
    entities: &[EntityInfo],
    parent: &str,
    before: Option<&str>,
    place: &Placement,
) -> Result<()> {
    for entity in entities {
        edit.move_entity(&entity.id, parent, before)?;
        if entity.parent.as_deref() != Some(parent) {
            let movable = Movable::of(*edit, entity)?;
            stage_fields(edit, &entity.id, movable.record.is_some(), movable.changes_under(place))?;
        }
    }
    Ok(())
}
