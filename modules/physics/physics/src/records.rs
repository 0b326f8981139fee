//! The `body`, `collider` and `joint` records, and the limits on what a backend is given.

use mortise_sdk::api::modules::Modules;
use mortise_sdk::columns::Transform;
use mortise_sdk::contributions::{self, Schema};
use mortise_sdk::glam::Vec3;
use mortise_sdk::physics::Velocity;
use mortise_sdk::physics::backend::Body;
use mortise_sdk::serde_json::{self, Map, Value};
use mortise_sdk::{Context, Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub const BODY: &str = "body";
pub const COLLIDER: &str = "collider";
pub const JOINT: &str = "joint";
/// The largest length, speed or mass. Sums and squares of such numbers stay well within an `f32`.
pub const LARGEST: f32 = 1e9;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Dynamic,
    Static,
    Kinematic,
}

/// Its value has a bit for each axis.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Axes {
    None,
    X,
    Y,
    Xy,
    Z,
    Xz,
    Yz,
    Xyz,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sleep {
    AtRest,
    Never,
    FromStart,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct BodyRecord {
    pub kind: Kind,
    pub mass: f32,
    pub density: Option<f32>,
    pub velocity: Vec3,
    pub angular_velocity: Vec3,
    pub linear_damping: f32,
    pub angular_damping: f32,
    pub gravity_scale: f32,
    pub lock_position: Axes,
    pub lock_rotation: Axes,
    pub sleep: Sleep,
    pub continuous: bool,
}

impl BodyRecord {
    pub fn initial_velocity(&self) -> Velocity {
        Velocity { linear: self.velocity, angular: self.angular_velocity }
    }

    /// The flags of a dynamic body, but for whether it is asleep now.
    pub fn flags(&self) -> u32 {
        let flag = |is_set, flag| if is_set { flag } else { 0 };
        self.lock_position as u32
            | (self.lock_rotation as u32) << 3
            | flag(self.continuous, Body::CONTINUOUS)
            | flag(self.sleep == Sleep::Never, Body::SLEEPLESS)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Box,
    Sphere,
    Capsule,
    Cylinder,
    Wedge,
    Hull,
    Mesh,
}

impl Form {
    pub fn is_from_model(self) -> bool {
        matches!(self, Self::Hull | Self::Mesh)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct ColliderRecord {
    pub shape: Form,
    pub source: Option<String>,
    pub size: Vec3,
    pub offset: Vec3,
    pub layer: String,
    pub trigger: bool,
    pub friction: f32,
    pub restitution: f32,
    pub report_contacts: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum JointKind {
    Fixed,
    Hinge,
    Ball,
    Slider,
    Distance,
    Spring,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MotorMode {
    Off,
    Speed,
    Position,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct JointRecord {
    pub kind: JointKind,
    pub other: Option<String>,
    pub anchor: Vec3,
    pub axis: Vec3,
    pub other_anchor: Vec3,
    pub min_angle: Option<f32>,
    pub max_angle: Option<f32>,
    pub min_travel: Option<f32>,
    pub max_travel: Option<f32>,
    pub min_length: Option<f32>,
    pub max_length: Option<f32>,
    pub rest_length: Option<f32>,
    pub stiffness: f32,
    pub damping: f32,
    pub motor: MotorMode,
    pub target_angle: f32,
    pub target_travel: f32,
    pub motor_strength: f32,
    pub break_force: Option<f32>,
    pub break_torque: Option<f32>,
    pub collide: bool,
}

/// A record that has passed its schema, if its numbers are all of a size that a backend can take.
pub fn parse<T: DeserializeOwned>(component: &str, record: Map<String, Value>) -> Result<T> {
    for (field, value) in &record {
        let parts = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        require_ordinary(component, field, parts.iter().filter_map(Value::as_f64).map(|part| part as f32))?;
    }
    Ok(serde_json::from_value(record.into())?)
}

/// A record that a module gave, checked and filled in as the document would.
pub fn parse_given<T: DeserializeOwned>(schemas: &[Schema], component: &str, json: &str) -> Result<T> {
    let place = format!("its `{component}`");
    let mut record: Map<String, Value> = serde_json::from_str(json).within(&place)?;
    let fields = || schemas.iter().filter(|schema| schema.name == component).flat_map(|schema| &schema.fields);
    if let Some(unknown) = record.keys().find(|name| fields().all(|field| field.name != **name)) {
        return Err(Error::invalid(format!("{place} has no field `{unknown}`")).with_hint("see docs/physics.md"));
    }
    for field in fields() {
        let value = record.entry(&field.name).or_insert_with(|| mortise_fields::default_of(field));
        mortise_fields::check(field, value).map_err(Error::invalid).within(&place)?;
    }
    parse(component, record)
}

/// The schemas of the records that modules may give.
pub fn schemas(modules: Modules) -> Result<Vec<Schema>> {
    let all = contributions::read::<Schema>(modules)?.into_iter().map(|schema| schema.value);
    Ok(all.filter(|schema| [BODY, COLLIDER].contains(&schema.name.as_str())).collect())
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

pub fn require_speed(velocity: &Velocity) -> Result<()> {
    require_ordinary(Velocity::NAME, "linear", velocity.linear.to_array())?;
    require_ordinary(Velocity::NAME, "angular", velocity.angular.to_array())
}

#[inline]
pub fn is_ordinary(number: f32) -> bool {
    number.abs() <= LARGEST
}

fn require_ordinary(component: &str, field: &str, parts: impl IntoIterator<Item = f32>) -> Result<()> {
    match parts.into_iter().find(|part| !is_ordinary(*part)) {
        Some(part) => Err(Error::invalid(format!("the `{field}` of its `{component}` holds {part}"))
            .with_hint(format!("keep it a number within {LARGEST:e}"))),
        None => Ok(()),
    }
}
