//! Checks JSON values against the [`Field`]s of schemas and commands, and supplies their defaults.
//!
//! The document and the command queue share this, so a value means the same in both.

use mortise_sdk::contributions::{Field, FieldType};
use serde_json::{Value, json};

/// Checks a value's type and range. The message names the field, as in
/// `` `mass` must be at least 0, not -2 ``.
pub fn check(field: &Field, value: &Value) -> Result<(), String> {
    if value.is_null() && field.optional {
        return Ok(());
    }
    let refuse = |wanted: String| Err(format!("`{}` must be {wanted}, not {}", field.name, excerpt(value)));
    if !has_type(field, value) {
        return refuse(describe(field));
    }
    let parts = match value {
        _ if field.kind == FieldType::Any => &[],
        Value::Array(parts) => parts.as_slice(),
        single => std::slice::from_ref(single),
    };
    let is_outside = |part: f64| field.min.is_some_and(|min| part < min) || field.max.is_some_and(|max| part > max);
    if !parts.iter().filter_map(Value::as_f64).any(is_outside) {
        return Ok(());
    }
    let each = if value.is_array() { " in each part" } else { "" };
    match (field.min, field.max) {
        (Some(min), Some(max)) => refuse(format!("from {min} to {max}{each}")),
        (Some(min), None) => refuse(format!("at least {min}{each}")),
        (None, max) => refuse(format!("at most {}{each}", max.unwrap_or_default())),
    }
}

/// The value of a field that is absent: its declared default, `null` if it is optional, or else the
/// emptiest value of its type that is within its range.
pub fn default_of(field: &Field) -> Value {
    if let Some(default) = &field.default {
        return default.clone();
    }
    if field.optional {
        return Value::Null;
    }
    let clamp = |number: f64| number.max(field.min.unwrap_or(number)).min(field.max.unwrap_or(f64::INFINITY));
    let (zero, one) = (clamp(0.0), clamp(1.0));
    match field.kind {
        FieldType::Bool => json!(false),
        FieldType::Integer => json!(if zero < 0.0 { zero.floor() } else { zero.ceil() } as i64),
        FieldType::Number | FieldType::Angle => json!(zero),
        FieldType::Text | FieldType::Asset | FieldType::Entity => json!(""),
        FieldType::Choice => json!(field.options.first()),
        FieldType::Vec3 | FieldType::Rotation => json!([zero, zero, zero]),
        FieldType::Rgb => json!([one, one, one]),
        FieldType::Rgba => json!([one, one, one, one]),
        FieldType::TextList => json!([]),
        FieldType::TextMap => json!({}),
        _ => Value::Null,
    }
}

/// Rewrites an `integer` field's `3.0` as `3`, which is the only form that Rust's integers parse from.
pub fn normalize(field: &Field, value: &mut Value) {
    if field.kind == FieldType::Integer
        && let Some(whole) = value.as_f64().filter(|number| value.is_f64() && is_whole(*number))
    {
        *value = json!(whole as i64);
    }
}

/// Whether a float is an integer, and small enough that no other integer rounds to it.
fn is_whole(number: f64) -> bool {
    number.fract() == 0.0 && number.abs() < (1_u64 << f64::MANTISSA_DIGITS) as f64
}

fn has_type(field: &Field, value: &Value) -> bool {
    let numbers = |count| value.as_array().is_some_and(|all| all.len() == count && all.iter().all(Value::is_number));
    match field.kind {
        FieldType::Bool => value.is_boolean(),
        FieldType::Integer => value.is_i64() || value.is_u64() || value.as_f64().is_some_and(is_whole),
        FieldType::Number | FieldType::Angle => value.is_number(),
        FieldType::Text | FieldType::Asset | FieldType::Entity => value.is_string(),
        FieldType::Choice => field.options.iter().any(|option| value == option),
        FieldType::Vec3 | FieldType::Rotation | FieldType::Rgb => numbers(3),
        FieldType::Rgba => numbers(4),
        FieldType::TextList => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
        FieldType::TextMap => value.as_object().is_some_and(|map| map.values().all(Value::is_string)),
        _ => true,
    }
}

fn describe(field: &Field) -> String {
    let words = match field.kind {
        FieldType::Choice => return format!("one of `{}`", field.options.join("`, `")),
        FieldType::Bool => "true or false",
        FieldType::Integer => "a whole number",
        FieldType::Number => "a number",
        FieldType::Angle => "a number of radians",
        FieldType::Text => "text",
        FieldType::Asset => "a file's path",
        FieldType::Entity => "an entity's id",
        FieldType::Vec3 => "three numbers",
        FieldType::Rotation => "three angles in radians",
        FieldType::Rgb => "three numbers (red, green, blue)",
        FieldType::Rgba => "four numbers (red, green, blue, alpha)",
        FieldType::TextList => "a list of texts",
        FieldType::TextMap => "an object of texts",
        _ => "any value",
    };
    words.to_owned()
}

/// A value as JSON, cut short enough for a message.
pub fn excerpt(value: &Value) -> String {
    const LENGTH: usize = 60;
    let text = value.to_string();
    match text.char_indices().nth(LENGTH) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(mut declaration: Value) -> Field {
        declaration["name"] = json!("x");
        serde_json::from_value(declaration).expect("a valid field")
    }

    #[test]
    fn a_refusal_names_the_field_the_rule_and_the_value() {
        let cases = [
            (json!({"type": "number", "min": 0}), json!(-2), "`x` must be at least 0, not -2"),
            (json!({"type": "number", "max": 1}), json!(1.5), "`x` must be at most 1, not 1.5"),
            (json!({"type": "number"}), json!(null), "`x` must be a number, not null"),
            (json!({"type": "integer"}), json!(1.5), "`x` must be a whole number, not 1.5"),
            (json!({"type": "vec3"}), json!([1, 2]), "`x` must be three numbers, not [1,2]"),
            (json!({"type": "choice", "options": ["a", "b"]}), json!("c"), "`x` must be one of `a`, `b`, not \"c\""),
            (json!({"type": "text-map"}), json!({"a": 1}), "`x` must be an object of texts, not {\"a\":1}"),
            (
                json!({"type": "rgb", "min": 0, "max": 1}),
                json!([0, 2, 0]),
                "`x` must be from 0 to 1 in each part, not [0,2,0]",
            ),
        ];
        for (declaration, value, message) in cases {
            assert_eq!(check(&field(declaration), &value), Err(message.to_owned()));
        }
    }

    #[test]
    fn every_default_passes_its_own_check() {
        let kinds = "bool integer number angle text choice asset entity vec3 rotation rgb rgba text-list text-map any";
        for kind in kinds.split(' ') {
            for (min, max) in [(None, None), (Some(2.5), None), (None, Some(-2.5))] {
                for optional in [false, true] {
                    let field =
                        field(json!({"type": kind, "min": min, "max": max, "optional": optional, "options": ["a"]}));
                    assert_eq!(check(&field, &default_of(&field)), Ok(()), "{field:?}");
                }
            }
        }
    }

    #[test]
    fn an_integer_may_be_written_as_a_float() {
        let (field, mut value) = (field(json!({"type": "integer"})), json!(3.0));
        assert_eq!(check(&field, &value), Ok(()));
        normalize(&field, &mut value);
        assert_eq!(value.to_string(), "3");
    }
}
