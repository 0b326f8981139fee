//! Parsing, with a place and a fix in every error.

use std::borrow::Cow;
use std::fmt;

use mortise_sdk::{Error, Result};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess};
use serde_json::Value;
use serde_json::map::Entry;

use crate::Object;

/// How deeply a file's arrays and objects may nest.
pub const DEPTH_LIMIT: usize = 100;

/// What to do when an object has the same key twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeats {
    /// For files that will be saved again, where one of the values would be lost.
    Refuse,
    /// For files that are only read.
    KeepLast,
}

/// Parses a file in UTF-8, or in UTF-16 with a byte order mark.
pub fn parse_file(bytes: &[u8], repeats: Repeats) -> Result<Value> {
    let text = to_utf8(bytes)?;
    if text.trim_ascii().is_empty() {
        return Err(Error::invalid("the file is empty").with_hint("restore it from a backup or version control"));
    }
    parse(&text, Reader { depth: 0, limit: DEPTH_LIMIT, repeats })
}

/// Parses one value that may nest `limit` deep, refusing repeated keys.
pub fn parse_value(text: &str, limit: usize) -> Result<Value> {
    parse(text.as_bytes(), Reader { depth: 0, limit, repeats: Repeats::Refuse })
}

/// A float as the parser would hold it. One that is not finite becomes `null`.
pub fn number(value: f64) -> Value {
    const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    let whole = value as i64;
    // Comparing bits keeps -0.0 a float.
    if value.abs() < EXACT && (whole as f64).to_bits() == value.to_bits() { whole.into() } else { value.into() }
}

fn to_utf8(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    let (rest, decode): (_, fn([u8; 2]) -> u16) = match bytes {
        [0xff, 0xfe, rest @ ..] => (rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => (rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => return Ok(Cow::Borrowed(rest)),
    };
    let (units, odd_byte) = rest.as_chunks();
    match char::decode_utf16(units.iter().copied().map(decode)).collect::<Result<String, _>>() {
        Ok(text) if odd_byte.is_empty() => Ok(Cow::Owned(text.into_bytes())),
        _ => Err(Error::invalid("the file is damaged UTF-16").with_hint("save it as UTF-8")),
    }
}

fn parse(text: &[u8], reader: Reader) -> Result<Value> {
    let mut input = serde_json::Deserializer::from_slice(text);
    reader.deserialize(&mut input).and_then(|value| input.end().map(|()| value)).map_err(|error| explain(&error, text))
}

fn explain(error: &serde_json::Error, text: &[u8]) -> Error {
    let (line, column, message) = (error.line(), error.column(), error.to_string());
    let cause = message.strip_suffix(&format!(" at line {line} column {column}")).unwrap_or(&message);
    let source = text.split(|byte| *byte == b'\n').nth(line.saturating_sub(1)).unwrap_or_default();
    let rest = source.get(column.saturating_sub(1)..).unwrap_or_default();
    let (cause, hint) = if source.starts_with(b"<<<<<<<") {
        ("a merge conflict is unresolved", "keep the lines that you want, and delete the conflict's markers")
    } else if error.is_eof() {
        ("the JSON stops short", "close its brackets, or restore the file from a backup or version control")
    } else if str::from_utf8(source).is_err() {
        ("the text is not UTF-8", "save the file as UTF-8")
    } else if rest.starts_with(b"//") || rest.starts_with(b"/*") {
        ("JSON has no comments", "remove the comment")
    } else if rest.starts_with(b"NaN") || rest.starts_with(b"Infinity") {
        ("JSON has no NaN or Infinity", "write a finite number")
    } else {
        (cause, "correct the JSON there")
    };
    // The parser counts bytes, where text editors count characters.
    let column = source.iter().take(column).filter(|byte| **byte & 0xc0 != 0x80).count().max(1);
    Error::invalid(format!("line {line}, column {column}: {cause}")).with_hint(hint)
}

#[derive(Clone, Copy)]
struct Reader {
    depth: usize,
    limit: usize,
    repeats: Repeats,
}

impl Reader {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == self.limit {
            return Err(E::custom(format_args!("values nest more than {} deep", self.limit)));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Reader {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> de::Visitor<'de> for Reader {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(number(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let (inner, mut items) = (self.deeper()?, Vec::new());
        while let Some(item) = input.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let (inner, mut members) = (self.deeper()?, Object::new());
        while let Some(key) = input.next_key::<String>()? {
            match members.entry(key) {
                Entry::Occupied(entry) if self.repeats == Repeats::Refuse => {
                    return Err(de::Error::custom(format_args!("the key `{}` is given twice", entry.key())));
                }
                entry => *entry.or_insert(Value::Null) = input.next_value_seed(inner)?,
            }
        }
        Ok(Value::Object(members))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encodings_and_spellings_read_alike() -> Result<()> {
        let clean = r#"{"é":[1,-0.0,0.1,18446744073709551615]}"#;
        let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let untidy = "\u{feff}{\r\n\"\\u00e9\": [1.0, -0, 1e-1, 18446744073709551615]}\r\n";
        for file in [&utf16, untidy.as_bytes()] {
            assert_eq!(parse_file(file, Repeats::Refuse)?.to_string(), clean);
        }
        Ok(())
    }

    #[test]
    fn errors_give_the_place_and_the_cause() {
        let deep = "[".repeat(100_000);
        let cases: [(&[u8], &str); 9] = [
            (b"[1, // one\n2]", "line 1, column 5: JSON has no comments"),
            (b"[-Infinity]", "line 1, column 3: JSON has no NaN or Infinity"),
            (b" \n", "the file is empty"),
            ("{\n\"ééé\": x}".as_bytes(), "line 2, column 8: expected value"),
            (b"{\"a\": 1,\n\"a\": 2}", "line 2, column 3: the key `a` is given twice"),
            (b"{\n<<<<<<< HEAD\n}", "line 2, column 1: a merge conflict is unresolved"),
            (b"{\"a\": [1", "line 1, column 8: the JSON stops short"),
            (b"\"caf\xe9\"", "the text is not UTF-8"),
            (deep.as_bytes(), "values nest more than 100 deep"),
        ];
        for (file, expected) in cases {
            let message = parse_file(file, Repeats::Refuse).unwrap_err().message;
            assert!(message.ends_with(expected), "{message}");
        }
    }
}
