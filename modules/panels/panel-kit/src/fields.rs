//! The widgets for each type of field. Each gives back the field's whole new value, in which the
//! parts that the user did not touch are exactly as they were.

use mortise_sdk::api::document::Document;
use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::contributions::{Field, FieldType};
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Error, Result};

use crate::collections;
use crate::palette::AXES;

/// JSON longer than this is described rather than offered for editing.
const LONGEST_EDITABLE_JSON: usize = 400;

/// What the user entered: a value, or why it is none.
pub type Entered = Result<Value>;

/// Draws a field's rows.
pub fn draw(ui: Ui, document: Document, field: &Field, value: &Value) -> Result<Option<Entered>> {
    if !field.description.is_empty() {
        ui.next_tooltip(&field.description)?;
    }
    ui.begin_field(&field.label())?;
    let mut entered = None;
    // An empty path already says that there is no file, so an asset needs no checkbox; nor does an entity.
    let has_switch = field.optional && !matches!(field.kind, FieldType::Asset | FieldType::Entity);
    if has_switch && let Some(set) = ui.checkbox("set", !value.is_null())? {
        entered = Some(Ok(if set { first_value(field) } else { Value::Null }));
    }
    if has_switch && value.is_null() {
        ui.note("Not set")?;
    } else {
        entered = widgets(ui, document, field, value)?.or(entered);
    }
    ui.end()?;
    ui.push_id(&field.name)?;
    let from_items = match (field.kind, value) {
        (FieldType::TextList, Value::Array(items)) => collections::list_items(ui, items)?.map(Ok),
        (FieldType::TextMap, Value::Object(entries)) => collections::map_entries(ui, entries)?,
        _ => None,
    };
    ui.end()?;
    Ok(entered.or(from_items))
}

/// Draws a field's widgets alone, with no label.
pub fn widgets(ui: Ui, document: Document, field: &Field, value: &Value) -> Result<Option<Entered>> {
    let id = field.name.as_str();
    let text = value.as_str().unwrap_or_default();
    let entered = match field.kind {
        FieldType::Bool => ui.checkbox(id, value == true)?.map(Value::from),
        FieldType::Integer | FieldType::Number | FieldType::Angle => number(ui, field, id, value)?,
        FieldType::Text => ui.text(id, text)?.map(Value::from),
        FieldType::Asset => {
            ui.next_placeholder("No file")?;
            let path = ui.text(id, text)?.or(ui.take_drop("asset")?.map(|dropped| dropped.text));
            path.map(|path| if path.is_empty() && field.optional { Value::Null } else { path.into() })
        }
        FieldType::Entity => return entity(ui, document, field, text),
        FieldType::Choice => {
            let index = field.options.iter().position(|option| option == text).unwrap_or(0);
            let picked = ui.choice(id, index as u32, &field.options)?;
            picked.and_then(|index| field.options.get(index as usize)).map(|option| json!(option))
        }
        FieldType::Vec3 | FieldType::Rotation => vector(ui, field, value)?,
        FieldType::Rgb | FieldType::Rgba => {
            let channel = |index: usize| value[index].as_f64().unwrap_or(1.0) as f32;
            let shown = Color::from([0, 1, 2, 3].map(channel));
            ui.color_picker(id, shown, field.kind == FieldType::Rgba)?.map(|picked| recolored(value, picked))
        }
        FieldType::TextList => collections::add_item(ui, value)?,
        FieldType::TextMap => return collections::add_entry(ui, value),
        _ => return any_json(ui, id, value),
    };
    Ok(entered.map(Ok))
}

/// What a field holds when the user first gives it a value.
pub fn first_value(field: &Field) -> Value {
    let number = 0_f64.max(field.min.unwrap_or(f64::MIN)).min(field.max.unwrap_or(f64::MAX));
    field.default.clone().filter(|default| !default.is_null()).unwrap_or_else(|| match field.kind {
        FieldType::Bool => json!(false),
        FieldType::Integer => json!(number.ceil() as i64),
        FieldType::Number | FieldType::Angle => json!(number),
        FieldType::Text | FieldType::Asset | FieldType::Entity => json!(""),
        FieldType::Choice => json!(field.options.first()),
        FieldType::Vec3 | FieldType::Rotation => json!([number, number, number]),
        FieldType::Rgb => json!([1, 1, 1]),
        FieldType::Rgba => json!([1, 1, 1, 1]),
        FieldType::TextList => json!([]),
        _ => json!({}),
    })
}

/// Shows the other entity's name, and takes a name, an id or a drop.
fn entity(ui: Ui, document: Document, field: &Field, id: &str) -> Result<Option<Entered>> {
    let shown = match document.entity(id)? {
        Some(entity) if !entity.name.is_empty() => entity.name,
        None if !id.is_empty() => format!("{id} (deleted)"),
        _ => id.to_owned(),
    };
    ui.next_placeholder("None; type an entity's name")?;
    let typed =
        ui.text(&field.name, &shown)?.filter(|typed| *typed != shown).or(ui.take_drop("entity")?.map(|it| it.text));
    Ok(typed.map(|typed| match typed.trim() {
        "" if field.optional => Ok(Value::Null),
        "" => Ok("".into()),
        typed => document.resolve(typed).map(Value::from),
    }))
}

fn vector(ui: Ui, field: &Field, value: &Value) -> Result<Option<Value>> {
    let mut parts = [0, 1, 2].map(|axis| value[axis].clone());
    let mut changed = false;
    for ((part, id), accent) in parts.iter_mut().zip(["x", "y", "z"]).zip(AXES) {
        ui.next_accent(accent)?;
        if let Some(entered) = number(ui, field, id, part)? {
            (*part, changed) = (entered, true);
        }
    }
    Ok(changed.then(|| json!(parts)))
}

fn number(ui: Ui, field: &Field, id: &str, value: &Value) -> Result<Option<Value>> {
    let is_angle = matches!(field.kind, FieldType::Angle | FieldType::Rotation);
    let on_screen = |stored: f64| if is_angle { stored.to_degrees() } else { stored };
    let shown = on_screen(value.as_f64().unwrap_or_default());
    let (min, max) = (field.min.map(on_screen), field.max.map(on_screen));
    let unit = if is_angle { format!("°{}", field.unit) } else { field.unit.clone() };
    // Three numbers share a row, which leaves no room to repeat a unit.
    if field.kind == FieldType::Vec3 && !unit.is_empty() {
        ui.next_tooltip(&format!("{} in {unit}", id.to_uppercase()))?;
    } else if !unit.is_empty() {
        ui.next_unit(&unit)?;
    }
    let entered = match (field.kind, min, max) {
        (FieldType::Number, Some(min), Some(max)) if max - min <= 10.0 => ui.slider(id, shown, min, max)?,
        _ => {
            if min.is_some() || max.is_some() {
                ui.next_range(min.unwrap_or(f64::MIN), max.unwrap_or(f64::MAX))?;
            }
            ui.next_step(drag_step(field))?;
            ui.number(id, shown)?
        }
    };
    Ok(entered.filter(|entered| *entered != shown && entered.is_finite()).map(|entered| stored(field, entered)))
}

/// How much a number changes on screen for each point that it is dragged.
fn drag_step(field: &Field) -> f64 {
    let usual = field.default.as_ref().and_then(Value::as_f64).unwrap_or(1.0).abs();
    match field.kind {
        FieldType::Integer => 1.0,
        FieldType::Angle | FieldType::Rotation => 0.5,
        _ if usual >= 10.0 => 0.1,
        _ => 0.01,
    }
}

/// The value to store for a number on screen.
fn stored(field: &Field, shown: f64) -> Value {
    match field.kind {
        FieldType::Integer => json!(shown.round() as i64),
        // A limit that went to degrees and back may have passed itself in the last bit.
        FieldType::Angle | FieldType::Rotation => {
            json!(shown.to_radians().max(field.min.unwrap_or(f64::MIN)).min(field.max.unwrap_or(f64::MAX)))
        }
        _ => json!(shown),
    }
}

/// `value` with those channels replaced that differ in `picked`.
fn recolored(value: &Value, picked: Color) -> Value {
    let channels = value.as_array().into_iter().flatten().zip([picked.red, picked.green, picked.blue, picked.alpha]);
    let channel = |(old, new): (&Value, f32)| match old.as_f64() {
        Some(stored) if (stored - f64::from(new)).abs() < 1e-5 => old.clone(),
        _ => json!((f64::from(new) * 1e4).round() / 1e4),
    };
    channels.map(channel).collect()
}

/// A field of JSON text, or only the size of a large value.
pub fn any_json(ui: Ui, id: &str, value: &Value) -> Result<Option<Entered>> {
    let text = value.to_string();
    if text.len() > LONGEST_EDITABLE_JSON {
        ui.note(&match value {
            Value::Array(items) => format!("{} items", items.len()),
            Value::Object(entries) => format!("{} entries", entries.len()),
            _ => format!("{} bytes", text.len()),
        })?;
        return Ok(None);
    }
    let not_json = |error| Error::invalid(format!("this is not JSON: {error}")).with_hint("put text in double quotes");
    ui.next_monospace()?;
    Ok(ui.text(id, &text)?.map(|entered| serde_json::from_str(&entered).map_err(not_json)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn degrees_are_stored_as_radians_within_the_limits() {
        let field: Field = serde_json::from_value(json!({ "name": "tilt", "type": "angle", "max": 3.1 })).unwrap();
        assert_eq!(stored(&field, 90.0), json!(std::f64::consts::FRAC_PI_2));
        assert_eq!(stored(&field, 3.1_f64.to_degrees().next_up()), json!(3.1));
    }

    #[test]
    fn only_the_channels_that_changed_are_replaced() {
        let third = 1.0 / 3.0;
        let picked = Color::rgb(third as f32, 0.7, 1.0);
        assert_eq!(recolored(&json!([third, 0.2, 1]), picked), json!([third, 0.7, 1]));
    }
}
