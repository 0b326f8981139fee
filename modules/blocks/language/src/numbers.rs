//! Numbers to and from text, as JavaScript and so Scratch has them.

/// Whether it is trimmed from around a number.
pub fn is_blank(character: char) -> bool {
    character == '\u{feff}' || character.is_whitespace() && character != '\u{85}'
}

/// None for a text that is no number, and for one that is empty or blank.
pub fn from_text(text: &str) -> Option<f64> {
    let text = text.trim_matches(is_blank);
    let radix = match text.as_bytes() {
        [b'0', b'x' | b'X', _, ..] => 16,
        [b'0', b'o' | b'O', _, ..] => 8,
        [b'0', b'b' | b'B', _, ..] => 2,
        _ => {
            // Rust also reads `inf` and `nan`, in any case.
            let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
            let is_number =
                unsigned == "Infinity" || unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.');
            return text.parse().ok().filter(|_| is_number);
        }
    };
    let digits = text[2..].chars().map(|digit| digit.to_digit(radix));
    let rough = digits.into_iter().try_fold(0.0, |sum, digit| Some(sum * f64::from(radix) + f64::from(digit?)))?;
    Some(u128::from_str_radix(&text[2..], radix).map_or(rough, |exact| exact as f64))
}

/// Calls `take` with the shortest digits that read back as the same number.
pub fn with_text<R>(number: f64, take: impl FnOnce(&str) -> R) -> R {
    take(ryu_js::Buffer::new().format(number))
}

/// The same as a string.
pub fn to_text(number: f64) -> String {
    with_text(number, str::to_owned)
}

/// Halves go up.
#[inline]
pub fn round(number: f64) -> f64 {
    let above = number.ceil();
    if above - 0.5 > number { above - 1.0 } else { above }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_are_read_as_javascript_reads_them() {
        let numbers = [
            (" 1e3\n", 1e3),
            (".5", 0.5),
            ("5.", 5.0),
            ("0x1F", 31.0),
            ("0b11", 3.0),
            ("-Infinity", f64::NEG_INFINITY),
        ];
        assert_eq!(numbers.map(|(text, _)| from_text(text)), numbers.map(|(_, number)| Some(number)));
        for text in ["", " ", "inf", "infinity", "NaN", "12px", "0x", "-0x1", "0x+1", ".", "1_0", "true", "1e"] {
            assert_eq!(from_text(text), None, "{text}");
        }
        assert_eq!([1e21, 1e-7, -0.0, 0.1 + 0.2].map(to_text), ["1e+21", "1e-7", "0", "0.30000000000000004"]);
        assert_eq!([-2.5, 2.5, 0.49999999999999994].map(round), [-2.0, 3.0, 0.0]);
    }
}
