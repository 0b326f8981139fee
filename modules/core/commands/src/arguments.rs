//! Checking a command's arguments against its declaration.

use mortise_sdk::contributions::Field;
use mortise_sdk::serde_json::{self, Map, Value};
use mortise_sdk::{Context, Error, Result};

/// The arguments as the handler gets them: checked, in the declared order, with defaults filled in.
/// Empty text and `null` stand for no arguments.
pub fn complete(fields: &[Field], arguments: &str) -> Result<String> {
    let parsed = if arguments.trim().is_empty() { Ok(Value::Null) } else { serde_json::from_str(arguments) };
    let mut given = match parsed.within("its arguments are not JSON")? {
        Value::Object(given) => given,
        Value::Null => Map::new(),
        other => {
            let message = format!("its arguments must be an object, not {}", mortise_fields::excerpt(&other));
            return Err(Error::invalid(message).with_hint(summary(fields)));
        }
    };
    let names = || fields.iter().map(|field| field.name.as_str());
    if let Some(unknown) = given.keys().find(|key| names().all(|name| name != *key)) {
        let hint = suggest(unknown, names()).unwrap_or_else(|| summary(fields));
        return Err(Error::invalid(format!("it has no argument `{unknown}`")).with_hint(hint));
    }

    let mut completed = Map::new();
    for field in fields {
        let mut value = match given.remove(&field.name) {
            Some(value) => value,
            None if field.default.is_some() || field.optional => mortise_fields::default_of(field),
            None => {
                let message = format!("the argument `{}` must be given", field.name);
                return Err(Error::invalid(message).with_hint(summary(fields)));
            }
        };
        mortise_fields::check(field, &value).map_err(Error::invalid)?;
        mortise_fields::normalize(field, &mut value);
        completed.insert(field.name.clone(), value);
    }
    Ok(Value::Object(completed).to_string())
}

/// A hint that names the nearest of `known`, unless none is near.
pub fn suggest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    const LEAST_LIKENESS: f64 = 0.5;
    known
        .map(|other| (strsim::normalized_damerau_levenshtein(name, other), other))
        .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS)
        .max_by(|one, other| one.0.total_cmp(&other.0))
        .map(|(_, nearest)| format!("did you mean `{nearest}`?"))
}

fn summary(fields: &[Field]) -> String {
    if fields.is_empty() {
        return "it takes no arguments".to_owned();
    }
    format!("it takes `{}`", fields.iter().map(|field| field.name.as_str()).collect::<Vec<_>>().join("`, `"))
}
