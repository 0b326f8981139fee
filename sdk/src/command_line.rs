//! Reading `name key=value ...`, with each value typed by the command's declaration.

use serde_json::{Map, Value};

use crate::contributions::{Command, Field, FieldType};
use crate::{Error, Result};

/// A line's command and arguments. The command queue checks them; an unknown name is left to it.
pub fn parse<'a>(line: &'a str, commands: &[Command]) -> Result<(&'a str, Map<String, Value>)> {
    let line = line.trim();
    let (name, mut rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let command = commands.iter().find(|command| command.name == name);
    let mut arguments = Map::new();
    while let Some(word) = rest.split_whitespace().next() {
        let Some((key, _)) = word.split_once('=') else {
            let form = command.map_or_else(|| "name key=value".to_owned(), usage);
            return Err(Error::invalid(format!("`{word}` is not of the form key=value"))
                .with_hint(format!("write `{form}`, with quotes around a value that has spaces")));
        };
        let text;
        (text, rest) =
            split_value(&rest.trim_start()[key.len() + 1..]).map_err(|error| error.within(format!("`{key}`")))?;
        let field = command.and_then(|command| command.arguments.iter().find(|field| field.name == key));
        if arguments.insert(key.to_owned(), typed(field, text)).is_some() {
            return Err(Error::invalid(format!("`{key}` is given twice")));
        }
    }
    Ok((name, arguments))
}

/// How a command is written, with the arguments that may be left out in brackets.
pub fn usage(command: &Command) -> String {
    let argument = |field: &Field| match field.optional || field.default.is_some() {
        true => format!(" [{}=…]", field.name),
        false => format!(" {}=…", field.name),
    };
    command.name.clone() + &String::from_iter(command.arguments.iter().map(argument))
}

/// The value that `text` starts with, and what follows it. Quotes have no escapes, so that a Windows
/// path can be pasted between them.
fn split_value(text: &str) -> Result<(&str, &str)> {
    match text.chars().next() {
        Some(quote @ ('"' | '\'')) => text[1..].split_once(quote).ok_or_else(|| {
            Error::invalid("its quote is never closed").with_hint(format!("end the value with {quote}"))
        }),
        first => {
            let mut json = serde_json::Deserializer::from_str(text).into_iter::<Value>();
            let is_json = matches!(first, Some('[' | '{')) && matches!(json.next(), Some(Ok(_)));
            let start = if is_json { json.byte_offset() } else { 0 };
            Ok(text.split_at(text[start..].find(char::is_whitespace).map_or(text.len(), |end| start + end)))
        }
    }
}

/// Text that does not read as its field's type stays text, for the queue to refuse by name.
fn typed(field: Option<&Field>, text: &str) -> Value {
    let json = |text: &str| serde_json::from_str::<Value>(text).ok();
    let list = || json(text).filter(Value::is_array);
    let value = match field.map_or(FieldType::Text, |field| field.kind) {
        FieldType::Text | FieldType::Choice | FieldType::Asset | FieldType::Entity => None,
        FieldType::Vec3 | FieldType::Rotation | FieldType::Rgb | FieldType::Rgba => {
            list().or_else(|| text.split(',').map(|part| part.trim().parse::<f64>().ok()).collect())
        }
        FieldType::TextList => list().or_else(|| Some(text.split(',').filter(|item| !item.is_empty()).collect())),
        FieldType::Number | FieldType::Angle => json(text).or_else(|| text.parse::<f64>().ok().map(Value::from)),
        FieldType::Bool | FieldType::Integer | FieldType::TextMap | FieldType::Any => json(text),
    };
    value.unwrap_or_else(|| text.into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn arguments(line: &str) -> Result<Value> {
        let command = json!({ "name": "put", "title": "Put", "arguments": [
            { "name": "name", "type": "text" },
            { "name": "at", "type": "vec3", "optional": true },
            { "name": "count", "type": "integer", "default": 1 },
            { "name": "tags", "type": "text-list", "optional": true },
        ] });
        Ok(parse(line, &[serde_json::from_value(command)?])?.1.into())
    }

    #[test]
    fn values_take_the_declared_types() {
        let expected = json!({ "name": "007", "at": [1.0, -2.0, 0.5], "count": 3, "tags": ["a", "b"] });
        assert_eq!(arguments(" put  name=007 at=1,-2,.5 count=3 tags=a,b ").unwrap(), expected);
        assert_eq!(arguments("put at=[1, 2, 3] count=x").unwrap(), json!({ "at": [1, 2, 3], "count": "x" }));
    }

    #[test]
    fn text_stays_text() {
        for text in ["true", "null", "[1]x", "a=b", "é", "", r"C:\new"] {
            assert_eq!(arguments(&format!("put name={text}")).unwrap(), json!({ "name": text }));
        }
        assert_eq!(arguments(r#"put name="C:\My Games\""#).unwrap(), json!({ "name": r"C:\My Games\" }));
    }

    #[test]
    fn mistakes_are_named() {
        assert!(arguments("put crate").unwrap_err().hint.contains("`put name=… [at=…] [count=…] [tags=…]`"));
        assert_eq!(arguments("put name='a b").unwrap_err().message, "`name`: its quote is never closed");
        assert_eq!(arguments("put name=a name=b").unwrap_err().message, "`name` is given twice");
    }
}
