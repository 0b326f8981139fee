//! The `body` and `collider` records, and the limits on what a backend is given.

use std::collections::HashSet;

use mortise_sdk::api::document::Document;
use mortise_sdk::api::physics_backend::{BodyKind, BodyVelocity};
use mortise_sdk::columns::Transform;
use mortise_sdk::glam::Vec3;
use mortise_sdk::serde_json::{self, Map, Value};
use mortise_sdk::{Error, ErrorKind, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub const COMPONENTS: [&str; 2] = ["collider", "body"];
/// The fields of either record that have no upper limit in its schema.
const NUMBER_FIELDS: [&str; 9] = [
    "size",
    "offset",
    "friction",
    "mass",
    "velocity",
    "angular-velocity",
    "linear-damping",
    "angular-damping",
    "gravity-scale",
];
/// The largest length, speed or mass. Sums and squares of such numbers stay well within an `f32`.
pub const LARGEST: f32 = 1e9;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Dynamic,
    Static,
    Kinematic,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct BodyRecord {
    pub kind: Kind,
    pub mass: f32,
    pub velocity: Vec3,
    pub angular_velocity: Vec3,
    pub linear_damping: f32,
    pub angular_damping: f32,
    pub gravity_scale: f32,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    Box,
    Sphere,
    Capsule,
    Cylinder,
    Wedge,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub struct ColliderRecord {
    pub shape: Shape,
    pub size: Vec3,
    pub offset: Vec3,
    pub friction: f32,
    pub restitution: f32,
}

/// What the document says of one entity's physics.
#[derive(Clone, Copy, PartialEq)]
pub struct Description {
    pub collider: ColliderRecord,
    pub body: Option<BodyRecord>,
}

impl Description {
    /// None if the entity has neither record. The schemas hold the lower limits.
    pub fn read(document: Document, id: &str) -> Result<Option<Self>> {
        let body = record::<BodyRecord>(document, id, "body")?;
        let Some(collider) = record::<ColliderRecord>(document, id, "collider")? else {
            let shapeless = || Error::invalid("it has a `body` but no `collider`").with_hint("add a collider");
            return body.map_or(Ok(None), |_| Err(shapeless()));
        };
        Ok(Some(Self { collider, body }))
    }

    pub fn kind(&self) -> BodyKind {
        match self.body.map(|body| body.kind) {
            Some(Kind::Dynamic) => BodyKind::Dynamic,
            Some(Kind::Kinematic) => BodyKind::Kinematic,
            Some(Kind::Static) | None => BodyKind::Fixed,
        }
    }

    /// The body record, if it is of a dynamic body.
    pub fn dynamic(&self) -> Option<BodyRecord> {
        self.body.filter(|body| body.kind == Kind::Dynamic)
    }
}

impl BodyRecord {
    pub fn initial_velocity(&self) -> BodyVelocity {
        BodyVelocity { linear: self.velocity, angular: self.angular_velocity }
    }
}

/// A record whose numbers are all of a size that a backend can take.
fn record<T: DeserializeOwned>(document: Document, id: &str, component: &str) -> Result<Option<T>> {
    let Some(record) = document.get::<Map<String, Value>>(id, component)? else { return Ok(None) };
    for (field, value) in record.iter().filter(|(field, _)| NUMBER_FIELDS.contains(&field.as_str())) {
        let parts = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        require_ordinary(component, field, parts.iter().filter_map(Value::as_f64).map(|part| part as f32))?;
    }
    Ok(Some(serde_json::from_value(record.into())?))
}

/// The entities outside `usable` whose records break their schemas, which the document's lists leave out.
pub fn broken(document: Document, usable: &[String]) -> Result<Vec<String>> {
    if document.problems()?.is_empty() {
        return Ok(Vec::new());
    }
    let usable: HashSet<&String> = usable.iter().collect();
    let is_broken = |id: &String| {
        COMPONENTS.iter().any(|name| document.record(id, name).is_err_and(|error| error.kind == ErrorKind::Invalid))
    };
    let ids = document.entities()?.into_iter().map(|entity| entity.id);
    Ok(ids.filter(|id| !usable.contains(id) && is_broken(id)).collect())
}

/// Checks a transform, which a system may have filled with anything.
pub fn require_usable(place: &Transform) -> Result<()> {
    require_ordinary("transform", "position", place.position.to_array())?;
    require_ordinary("transform", "rotation", place.rotation)?;
    require_ordinary("transform", "scale", place.scale.to_array())?;
    if place.rotation().length_squared() < f32::EPSILON {
        return Err(
            Error::invalid("the `rotation` of its `transform` is all zeros").with_hint("write a unit quaternion")
        );
    }
    Ok(())
}

fn require_ordinary(component: &str, field: &str, parts: impl IntoIterator<Item = f32>) -> Result<()> {
    match parts.into_iter().find(|part| !(-LARGEST..=LARGEST).contains(part)) {
        Some(part) => Err(Error::invalid(format!("the `{field}` of its `{component}` holds {part}"))
            .with_hint(format!("keep it a number within {LARGEST:e}"))),
        None => Ok(()),
    }
}
