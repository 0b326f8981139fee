//! A form for the arguments that a command must be given, made from their declarations.

use std::path::Path;

use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::contributions::{Command, Field, FieldType};
use mortise_sdk::{Context, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::browse::Browse;

/// The arguments that a dialog asks for.
pub fn asked(command: &Command) -> impl Iterator<Item = &Field> {
    command
        .arguments
        .iter()
        .filter(|argument| !argument.optional && !argument.hidden && (command.asks_all || argument.default.is_none()))
}

pub struct Form {
    rows: Vec<(Field, Entry)>,
}

/// An argument as the user sees it.
enum Entry {
    Flag(bool),
    /// One or three; angles are in degrees.
    Numbers(Vec<f64>),
    Text(String),
    Path(Browse),
    Choice(u32),
    Color(Color),
    /// JSON, as typed.
    Json(String),
}

fn is_angle(field: &Field) -> bool {
    matches!(field.kind, FieldType::Angle | FieldType::Rotation)
}

/// The limits of a number, in the unit shown.
fn limits(field: &Field) -> (f64, f64) {
    let shown = |limit: f64| if is_angle(field) { limit.to_degrees() } else { limit };
    let min = field.min.map_or(f64::NEG_INFINITY, shown);
    (min, field.max.map_or(f64::INFINITY, shown).max(min))
}

impl Entry {
    fn new(field: &Field, project: &Path) -> Self {
        let ((min, max), default) = (limits(field), field.default.as_ref().unwrap_or(&Value::Null));
        let shown = |value: &Value| {
            value.as_f64().map_or(0.0_f64.max(min).min(max), |it| if is_angle(field) { it.to_degrees() } else { it })
        };
        let channels = <[f32; 4]>::deserialize(default)
            .map(Color::from)
            .or_else(|_| <[f32; 3]>::deserialize(default).map(Color::from));
        let json = |empty: &str| Self::Json(field.default.as_ref().map_or_else(|| empty.to_owned(), Value::to_string));
        match field.kind {
            FieldType::Bool => Self::Flag(*default == true),
            FieldType::Integer | FieldType::Number | FieldType::Angle => Self::Numbers(vec![shown(default)]),
            FieldType::Vec3 | FieldType::Rotation => Self::Numbers((0..3).map(|axis| shown(&default[axis])).collect()),
            FieldType::Text | FieldType::Entity => Self::Text(default.as_str().unwrap_or_default().to_owned()),
            FieldType::Asset => Self::Path(Browse::new(project.to_owned())),
            FieldType::Choice => {
                Self::Choice(field.options.iter().position(|option| default == option).unwrap_or(0) as u32)
            }
            FieldType::Rgb | FieldType::Rgba => Self::Color(channels.unwrap_or(Color::WHITE)),
            FieldType::TextList => json("[]"),
            _ => json("{}"),
        }
    }

    fn describe(&mut self, ui: Ui, field: &Field) -> Result<()> {
        let id = &field.name;
        match self {
            Self::Flag(on) => *on = ui.checkbox(id, *on)?.unwrap_or(*on),
            Self::Choice(index) => *index = ui.choice(id, *index, &field.options)?.unwrap_or(*index),
            Self::Color(color) => {
                *color = ui.color_picker(id, *color, field.kind == FieldType::Rgba)?.unwrap_or(*color)
            }
            Self::Text(text) | Self::Json(text) => {
                ui.next_placeholder(&field.description)?;
                if let Some(typed) = ui.text(id, text)? {
                    *text = typed;
                }
            }
            Self::Path(browse) => {
                ui.next_placeholder(&field.description)?;
                browse.describe_field(ui, id)?;
            }
            Self::Numbers(numbers) => {
                let ids = if numbers.len() == 1 { &[id.as_str()][..] } else { &["x", "y", "z"] };
                let (min, max) = limits(field);
                for (id, number) in ids.iter().zip(numbers) {
                    ui.next_range(min, max)?;
                    ui.next_unit(&format!("{}{}", if is_angle(field) { "°" } else { "" }, field.unit))?;
                    ui.next_step(if field.kind == FieldType::Integer { 1.0 } else { 0.1 })?;
                    *number = ui.number(id, *number)?.unwrap_or(*number);
                }
            }
        }
        Ok(())
    }

    fn value(&self, field: &Field) -> Result<Value> {
        let stored = |shown: &f64| if is_angle(field) { shown.to_radians() } else { *shown };
        Ok(match self {
            Self::Flag(on) => json!(on),
            Self::Text(text) | Self::Path(Browse { path: text, .. }) => json!(text),
            Self::Choice(index) => json!(field.options.get(*index as usize)),
            Self::Color(Color { red, green, blue, .. }) if field.kind == FieldType::Rgb => json!([red, green, blue]),
            Self::Color(Color { red, green, blue, alpha }) => json!([red, green, blue, alpha]),
            Self::Json(text) => serde_json::from_str(text).within(field.label()).with_hint("write it as JSON")?,
            Self::Numbers(numbers) => match &numbers[..] {
                [whole] if field.kind == FieldType::Integer => json!(*whole as i64),
                [number] => json!(stored(number)),
                numbers => numbers.iter().map(stored).collect(),
            },
        })
    }
}

impl Form {
    pub fn new(command: &Command, project: &Path) -> Self {
        Self { rows: asked(command).map(|argument| (argument.clone(), Entry::new(argument, project))).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// With `focus`, the first field gets the keyboard. True when a double click on a file has completed it.
    pub fn describe(&mut self, ui: Ui, mut focus: bool) -> Result<bool> {
        for (field, entry) in &mut self.rows {
            ui.next_tooltip(&field.description)?;
            ui.begin_field(&field.label())?;
            if std::mem::take(&mut focus) {
                ui.next_focus()?;
            }
            entry.describe(ui, field)?;
            ui.end()?;
        }
        let is_alone = self.rows.len() == 1;
        let browse = self
            .rows
            .iter_mut()
            .find_map(|(_, entry)| if let Entry::Path(browse) = entry { Some(browse) } else { None });
        Ok(browse.map_or(Ok(false), |browse| browse.describe_list(ui))? && is_alone)
    }

    pub fn values(&self) -> Result<Map<String, Value>> {
        self.rows.iter().map(|(field, entry)| Ok((field.name.clone(), entry.value(field)?))).collect()
    }
}
