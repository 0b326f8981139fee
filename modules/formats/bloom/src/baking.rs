//! Bloom's water and rivers have no transform, so the entity's is worked into their measurements.

use mortise_json::number;
use mortise_sdk::glam::DVec3;
use serde_json::Value;

use crate::fields::{vector, vector_value};
use crate::pose::Pose;

#[derive(Clone, Copy)]
pub enum Direction {
    ToWorld,
    ToEntity,
}

/// Converts a record's field between the world's space and that of an entity at `pose`. Other
/// fields, and values of the wrong type, come back as they are.
pub fn convert(component: &str, field: &str, value: &Value, pose: Pose, direction: Direction) -> Value {
    let factor = |scale: f64| if matches!(direction, Direction::ToWorld) { scale } else { scale.recip() };
    let length = |value: &Value, scale: f64| Some(number(value.as_f64()? * factor(scale))).filter(Value::is_number);
    let finite = |vector: DVec3| vector.is_finite().then(|| vector_value(vector));
    let point = |value: &Value| {
        let point = Pose { position: vector(value)?, ..Pose::IDENTITY };
        finite(match direction {
            Direction::ToWorld => pose.then(point).position,
            Direction::ToEntity => pose.localize(point).position,
        })
    };
    let each = |convert: &dyn Fn(&Value) -> Option<Value>| value.as_array()?.iter().map(convert).collect();
    let scale = pose.scale.abs();
    let converted = match (component, field) {
        ("water", "size") => vector(value).and_then(|size| finite(size * scale.map(factor))),
        ("water", "surface-height") | ("river", "depth") => length(value, pose.scale.y),
        ("river", "points") => each(&point),
        ("river", "widths") => each(&|width| length(width, scale.x.midpoint(scale.z))),
        _ => None,
    };
    converted.unwrap_or_else(|| value.clone())
}
