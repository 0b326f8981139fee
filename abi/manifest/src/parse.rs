//! Reading versioned TOML, with errors that give the place and the fix.

use std::fmt;

use serde::Deserialize;
use serde::de::DeserializeOwned;

/// Why a file was refused. The caller adds the file's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParseError {
    /// It is not TOML, or not of the expected shape.
    Malformed {
        /// Line and column, from 1, where they are known.
        place: Option<(usize, usize)>,
        /// What is wrong there.
        cause: String,
    },
    /// Its `format` is one that only a later Mortise reads.
    Newer {
        /// The format of the file.
        found: u32,
        /// The latest format that this build reads.
        supported: u32,
    },
}

impl fmt::Display for ParseError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed { place: Some((line, column)), cause } => {
                write!(out, "line {line}, column {column}: {cause}")
            }
            Self::Malformed { place: None, cause } => out.write_str(cause),
            Self::Newer { found, supported } => {
                write!(out, "it was written by a newer Mortise (format {found}; this one reads up to {supported})")
            }
        }
    }
}

impl std::error::Error for ParseError {}

/// Parses a file whose optional `format` key is at most `supported`.
///
/// A newer file is reported as that, rather than by whichever of its keys is not understood.
pub fn parse_toml<T: DeserializeOwned>(text: &str, supported: u32) -> Result<T, ParseError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let malformed = |error: toml::de::Error| ParseError::Malformed {
        place: error.span().map(|span| line_and_column(text, span.start)),
        cause: error.message().trim_end().to_owned(),
    };
    let table = toml::de::DeTable::parse(text).map_err(malformed)?;
    if let Some(format) = table.get_ref().get("format")
        && let Ok(format) = u32::deserialize(toml::de::ValueDeserializer::from(format.clone()))
        && format > supported
    {
        return Err(ParseError::Newer { found: format, supported });
    }
    T::deserialize(toml::de::Deserializer::from(table)).map_err(malformed)
}

fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = text.get(..offset).unwrap_or(text);
    let line = before.rsplit('\n').next().unwrap_or_default();
    (before.matches('\n').count() + 1, line.chars().count() + 1)
}
