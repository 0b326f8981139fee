//! A `.material.json` file: the fields of a `material` record, and a `format`.

use mortise_json::{Object, Printer, Repeats};
use mortise_sdk::assets::Overrides;
use mortise_sdk::serde_json::Value;
use mortise_sdk::{Context, Error, Result};
use serde::Deserialize;

pub const ENDING: &str = ".material.json";
const FORMAT: u64 = 1;

/// The record, with any fields that this version does not know.
pub fn parse(bytes: &[u8]) -> Result<Object> {
    let Value::Object(mut record) = mortise_json::parse_file(bytes, Repeats::Refuse)? else {
        return Err(Error::invalid("a material is a JSON object").with_hint("make one with Entity > Save as Material"));
    };
    if let Some(format) = record.shift_remove("format").filter(|format| format.as_f64() != Some(FORMAT as f64)) {
        return Err(Error::unsupported(format!(
            "the material has the format {format}, and this Mortise reads {FORMAT}"
        ))
        .with_hint("update Mortise"));
    }
    for (name, value) in &record {
        let alone = Value::Object(Object::from_iter([(name.clone(), value.clone())]));
        Overrides::deserialize(&alone)
            .within(format_args!("`{name}`"))
            .map_err(|error| error.with_hint("correct it, or take it out"))?;
    }
    Ok(record)
}

/// Fields that are not set are left out.
pub fn print(record: &Object) -> Vec<u8> {
    let mut printer = Printer::new(mortise_scene_file::LAYOUT);
    printer.object(|printer| {
        printer.key("format").value(&FORMAT.into());
        printer.members(record.iter().filter(|(name, value)| !value.is_null() && *name != "format"));
    });
    printer.finish()
}
