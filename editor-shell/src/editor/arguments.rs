//! A form for the arguments that a command must be given, made from their declarations.

use mortise_sdk::api::math::Color;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::contributions::{Field, FieldType};
use mortise_sdk::{Context, Result};
use serde_json::{Map, Value, json};

pub fn must_be_given(argument: &Field) -> bool {
    argument.default.is_none() && !argument.optional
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
    fn new(field: &Field) -> Self {
        let (min, max) = limits(field);
        let zero = 0.0_f64.max(min).min(max);
        match field.kind {
            FieldType::Bool => Self::Flag(false),
            FieldType::Integer | FieldType::Number | FieldType::Angle => Self::Numbers(vec![zero]),
            FieldType::Vec3 | FieldType::Rotation => Self::Numbers(vec![zero; 3]),
            FieldType::Text | FieldType::Asset | FieldType::Entity => Self::Text(String::new()),
            FieldType::Choice => Self::Choice(0),
            FieldType::Rgb | FieldType::Rgba => Self::Color(Color::WHITE),
            FieldType::TextList => Self::Json("[]".into()),
            FieldType::TextMap | FieldType::Any => Self::Json("{}".into()),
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
            Self::Text(text) => json!(text),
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
    pub fn new(arguments: &[Field]) -> Self {
        let wanted = arguments.iter().filter(|argument| must_be_given(argument));
        Self { rows: wanted.map(|argument| (argument.clone(), Entry::new(argument))).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// With `focus`, the first field gets the keyboard.
    pub fn describe(&mut self, ui: Ui, mut focus: bool) -> Result<()> {
        for (field, entry) in &mut self.rows {
            ui.next_tooltip(&field.description)?;
            ui.begin_field(&field.label())?;
            if std::mem::take(&mut focus) {
                ui.next_focus()?;
            }
            entry.describe(ui, field)?;
            ui.end()?;
        }
        Ok(())
    }

    pub fn values(&self) -> Result<Map<String, Value>> {
        self.rows.iter().map(|(field, entry)| Ok((field.name.clone(), entry.value(field)?))).collect()
    }
}
