//! The words and signs of the text form.

use mortise_sdk::{Error, Result, serde_json};

/// Each sign with its block, from the loosest binding to the tightest. `not` binds between `and` and the comparisons.
pub const OPERATORS: [&[(&str, &str)]; 6] = [
    &[("or", "or")],
    &[("and", "and")],
    &[("<", "less"), (">", "more"), ("=", "equal"), ("<=", "at-most"), (">=", "at-least"), ("!=", "unequal")],
    &[("++", "join")],
    &[("+", "plus"), ("-", "minus")],
    &[("*", "times"), ("/", "divide"), ("%", "mod")],
];
/// The level of [`OPERATORS`] that `not` takes its operand from.
pub const NOT_LEVEL: usize = 2;

const SIGNS: [&str; 20] =
    ["<=", ">=", "!=", "++", "+=", "<", ">", "=", "+", "-", "*", "/", "%", "(", ")", "{", "}", ",", "_", ";"];

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    /// A sign, or a block's name.
    Word(&'a str),
    Number(f64),
    Text(String),
    /// With its `$` or `@`.
    Variable(char, String),
    Comment(&'a str),
    LineEnd,
    End,
}

pub fn is_plain_variable(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The length of the block's name that a text starts with.
pub fn name_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let goes_on = |at: usize| match bytes[at] {
        b'-' | b'.' => at > 0 && bytes.get(at + 1).is_some_and(u8::is_ascii_alphanumeric),
        byte => byte.is_ascii_alphabetic() || at > 0 && (byte.is_ascii_digit() || byte == b'_'),
    };
    (0..bytes.len()).take_while(|at| goes_on(*at)).count()
}

/// An error at a byte of the text.
pub fn located(text: &str, at: usize, message: impl std::fmt::Display, hint: &str) -> Error {
    let (line, column) =
        (text[..at].matches('\n').count() + 1, text[..at].chars().rev().take_while(|it| *it != '\n').count() + 1);
    Error::invalid(format!("line {line}, column {column}: {message}")).with_hint(hint)
}

/// Each with the byte that it starts at. The last is [`Token::End`].
pub fn tokens(text: &str) -> Result<Vec<(Token<'_>, usize)>> {
    let (mut found, mut rest) = (Vec::new(), text.trim_start_matches('\u{feff}'));
    loop {
        rest = rest.trim_start_matches(|it: char| it.is_whitespace() && it != '\n');
        let at = text.len() - rest.len();
        let Some(first) = rest.chars().next() else {
            found.push((Token::End, at));
            return Ok(found);
        };
        let quoted = |rest: &str| {
            let mut texts = serde_json::Deserializer::from_str(rest).into_iter::<String>();
            let broken = || {
                located(text, at, "the text is not closed, or has a bad escape", "end it with \", and write \\ as \\\\")
            };
            texts.next().and_then(Result::ok).map(|it| (it, texts.byte_offset())).ok_or_else(broken)
        };
        let (token, length) = match first {
            '\n' => (Token::LineEnd, 1),
            '#' => {
                let line = rest.lines().next().unwrap_or(rest);
                (Token::Comment(line[1..].trim()), line.len())
            }
            '"' => quoted(rest).map(|(text, length)| (Token::Text(text), length))?,
            '$' | '@' if rest[1..].starts_with('"') => {
                quoted(&rest[1..]).map(|(name, length)| (Token::Variable(first, name), length + 1))?
            }
            '$' | '@' if rest[1..].starts_with(is_plain_variable) => {
                let name = rest[1..].split(|it| !is_plain_variable(it)).next().unwrap_or_default();
                (Token::Variable(first, name.to_owned()), name.len() + 1)
            }
            '0'..='9' | '.' => {
                let bytes = rest.as_bytes();
                let is_part = |at: &usize| {
                    bytes[*at].is_ascii_alphanumeric()
                        || bytes[*at] == b'.'
                        || b"+-".contains(&bytes[*at]) && bytes[*at - 1] == b'e'
                };
                let digits = &rest[..(0..bytes.len()).take_while(is_part).count()];
                let number = digits.parse().ok().filter(|number: &f64| number.is_finite());
                let bad = || located(text, at, format_args!("`{digits}` is no number"), "write one as 12, 0.5 or 1e6");
                (Token::Number(number.ok_or_else(bad)?), digits.len())
            }
            _ => {
                let length = SIGNS
                    .iter()
                    .find(|sign| rest.starts_with(**sign))
                    .map_or_else(|| name_length(rest), |sign| sign.len());
                if length == 0 {
                    return Err(located(
                        text,
                        at,
                        format_args!("`{}` has no meaning here", first.escape_debug()),
                        "put a text in \"quotes\"",
                    ));
                }
                (Token::Word(&rest[..length]), length)
            }
        };
        found.push((token, at));
        rest = &rest[length..];
    }
}
