//! A command's arguments as a JSON Schema.

use mortise_sdk::contributions::{Command, Field, FieldType};
use serde_json::{Map, Value, json};

pub fn of_arguments(command: &Command) -> Value {
    let properties: Map<_, _> = command.arguments.iter().map(|field| (field.name.clone(), of_field(field))).collect();
    let required =
        command.arguments.iter().filter(|field| field.default.is_none() && !field.optional).map(|field| &field.name);
    json!({ "type": "object", "properties": properties, "required": Vec::from_iter(required), "additionalProperties": false })
}

fn of_field(field: &Field) -> Value {
    let number = |kind: &str| {
        let limits = [("minimum", field.min), ("maximum", field.max)]
            .into_iter()
            .filter_map(|(key, limit)| Some((key, json!(limit?))));
        Value::from_iter([("type", json!(kind))].into_iter().chain(limits))
    };
    let numbers =
        |count: usize| json!({ "type": "array", "items": number("number"), "minItems": count, "maxItems": count });
    let text = json!({ "type": "string" });
    let (mut schema, meaning) = match field.kind {
        FieldType::Bool => (json!({ "type": "boolean" }), ""),
        FieldType::Integer => (number("integer"), ""),
        FieldType::Number => (number("number"), ""),
        FieldType::Angle => (number("number"), "In radians."),
        FieldType::Text => (text, ""),
        FieldType::Choice => (json!({ "type": "string", "enum": field.options }), ""),
        FieldType::Asset => (text, "A path from the project's folder."),
        FieldType::Entity => (text, "An entity's id or name."),
        FieldType::Vec3 => (numbers(3), "X, Y and Z; Y is up."),
        FieldType::Rotation => (numbers(3), "Radians about X, then Y, then Z."),
        FieldType::Rgb => (numbers(3), "sRGB, 0 to 1."),
        FieldType::Rgba => (numbers(4), "sRGB and alpha, 0 to 1."),
        FieldType::TextList => (json!({ "type": "array", "items": text }), ""),
        FieldType::TextMap => (json!({ "type": "object", "additionalProperties": text }), ""),
        // Clients tend to send a value of no stated type as text.
        FieldType::Any if field.default.as_ref().is_some_and(Value::is_object) => (json!({ "type": "object" }), ""),
        _ => (json!({}), "Any JSON."),
    };
    let unit = if field.unit.is_empty() { String::new() } else { format!("In {}.", field.unit) };
    let description =
        Vec::from_iter([&field.description, meaning, &unit].into_iter().filter(|part| !part.is_empty())).join(" ");
    for (key, value) in
        [("description", (!description.is_empty()).then(|| description.into())), ("default", field.default.clone())]
    {
        value.into_iter().for_each(|value| schema[key] = value);
    }
    schema
}
