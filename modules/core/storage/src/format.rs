//! The text of a file of keys: TOML, sorted, one key a line.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use mortise_sdk::serde_json::Value;
use mortise_sdk::{Error, Result};
use serde::Deserialize;

pub type Entries = BTreeMap<String, Vec<u8>>;

const FORMAT: u32 = 1;

#[derive(Deserialize)]
struct Header {
    format: u32,
}

/// Nothing unknown is allowed, since the next commit would drop it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    #[serde(rename = "format")]
    _format: u32,
    keys: BTreeMap<String, Stored>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a value must be a string or `{ base64 = \"..\" }`")]
enum Stored {
    Text(String),
    Bytes { base64: String },
}

pub fn parse(bytes: &[u8]) -> Result<Entries> {
    let text = str::from_utf8(bytes).map_err(|_| damaged("it is not UTF-8 text"))?.trim_start_matches('\u{feff}');
    let misread = |error: toml::de::Error| {
        let line = error.span().map_or(0, |span| text.bytes().take(span.start).filter(|byte| *byte == b'\n').count());
        damaged(&format!("line {}: {}", line + 1, error.message()))
    };
    match toml::from_str::<Header>(text).map_err(misread)?.format {
        FORMAT => {}
        0 => return Err(damaged("there is no format 0")),
        newer => {
            return Err(Error::unsupported(format!("it has format {newer}, and this Mortise reads {FORMAT}"))
                .with_hint("use the newer version that wrote it"));
        }
    }
    let decode = |(key, stored)| match stored {
        Stored::Text(text) => Ok((key, text.into_bytes())),
        Stored::Bytes { base64 } => match STANDARD.decode(base64) {
            Ok(bytes) => Ok((key, bytes)),
            Err(_) => Err(damaged(&format!("the value of `{key}` is not base64"))),
        },
    };
    toml::from_str::<Contents>(text).map_err(misread)?.keys.into_iter().map(decode).collect()
}

/// A blank line parts the keys, since git merges changes only if an unchanged line lies between them.
/// Line breaks are escaped, so that converting a file's line endings changes no value.
pub fn print(entries: &Entries) -> String {
    let mut text = format!("format = {FORMAT}\n\n[keys]\n");
    for (key, value) in entries {
        let is_readable = |value: &&str| !value.contains(|letter: char| letter.is_control() && !letter.is_whitespace());
        let value = match str::from_utf8(value).ok().filter(is_readable) {
            Some(value) => quoted(value),
            None => format!("{{ base64 = \"{}\" }}", STANDARD.encode(value)),
        };
        text += &format!("\n{} = {value}\n", quoted(key));
    }
    text
}

/// A JSON string is a TOML one, but for one more character that TOML wants escaped.
fn quoted(text: &str) -> String {
    Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

fn damaged(cause: &str) -> Error {
    Error::invalid(cause).with_hint("resolve any merge conflict in it, restore it, or delete it to start afresh")
}
