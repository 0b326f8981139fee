//! Ways to damage an input. Text and JSON mostly stay well formed, so that the damage gets past the first check.

use fastrand::Rng;
use serde_json::Value;

const WORDS: [u32; 12] =
    [0, 1, 2, 0x7F, 0xFF, 0x7FFF, 0xFFFF, 0x7FFF_FFFF, 0x8000_0000, u32::MAX, 0x7FC0_0000, 0x7F7F_FFFF];
const NUMBERS: [&str; 14] = [
    "0",
    "-1",
    "1",
    "0.5",
    "1e-30",
    "65536",
    "1000000",
    "4294967295",
    "-2147483649",
    "18446744073709551615",
    "1e30",
    "-1e300",
    "1e308",
    "3.5e38",
];
const OTHERS: [&str; 9] = ["null", "true", "\"\"", "[]", "{}", "\"é\\u0000/../𝄞\"", "\"scene\"", "[[]]", "\"NaN\""];

/// `other` is another input, to take pieces from.
pub fn damage(bytes: &mut Vec<u8>, other: &[u8], random: &mut Rng) {
    let steps = 1 << random.usize(..4);
    if let Some(mut value) = (random.u8(..8) > 0).then(|| serde_json::from_slice::<Value>(bytes).ok()).flatten() {
        (0..steps).for_each(|_| damage_json(&mut value, random));
        *bytes = value.to_string().into_bytes();
        return;
    }
    for _ in 0..steps {
        let is_text = bytes.iter().take(200).all(|byte| *byte >= b'\t');
        match bytes.len() {
            0 => bytes.push(random.u8(..)),
            _ if is_text && random.u8(..4) > 0 => damage_text(bytes, other, random),
            _ => damage_bytes(bytes, random),
        }
    }
}

fn pick<'a>(texts: &[&'a str], random: &mut Rng) -> &'a str {
    texts[random.usize(..texts.len())]
}

/// Some value inside another.
fn descend<'a>(value: &'a mut Value, random: &mut Rng) -> &'a mut Value {
    let count = value.as_array().map(Vec::len).or(value.as_object().map(|map| map.len())).unwrap_or(0);
    if count == 0 || random.u8(..10) == 0 {
        return value;
    }
    let place = random.usize(..count);
    let inner = match value {
        Value::Array(items) => &mut items[place],
        Value::Object(map) => map.values_mut().nth(place).expect("it has so many"),
        other => return other,
    };
    descend(inner, random)
}

fn damage_json(whole: &mut Value, random: &mut Rng) {
    let spare = descend(whole, random).clone();
    let value = descend(whole, random);
    match (random.u8(..6), &mut *value) {
        (0..5, Value::Number(_)) => *value = serde_json::from_str(pick(&NUMBERS, random)).unwrap_or_default(),
        (0..2, Value::Array(items)) if !items.is_empty() => drop(items.remove(random.usize(..items.len()))),
        (2..4, Value::Array(items)) if !items.is_empty() => items.push(items[random.usize(..items.len())].clone()),
        (0..3, Value::Object(map)) => map.retain(|_, _| random.u8(..5) > 0),
        (0..4, _) => *value = spare,
        _ => *value = serde_json::from_str(pick(&OTHERS, random)).unwrap_or_default(),
    }
}

/// A word, a number, a line, or one other character.
fn token(bytes: &[u8], random: &mut Rng) -> std::ops::Range<usize> {
    let (at, is_line) = (random.usize(..bytes.len().max(1)), random.u8(..5) == 0);
    let belongs =
        |byte: &&u8| if is_line { **byte != b'\n' } else { byte.is_ascii_alphanumeric() || b"-._".contains(byte) };
    let (before, after) =
        (bytes[..at].iter().rev().take_while(belongs).count(), bytes[at..].iter().take_while(belongs).count());
    at - before..(at + after.max(1) + usize::from(is_line)).min(bytes.len())
}

fn damage_text(bytes: &mut Vec<u8>, other: &[u8], random: &mut Rng) {
    let place = token(bytes, random);
    let new = match random.u8(..8) {
        0..6 if bytes[place.clone()].last().is_some_and(u8::is_ascii_digit) => {
            if random.u8(..8) == 0 { pick(&["nan", "inf", "1e999"], random) } else { pick(&NUMBERS, random) }.into()
        }
        0..2 => Vec::new(),
        2 => bytes[place.clone()].repeat(if place.len() < 8 && random.u8(..8) == 0 { 20_000 } else { 2 }),
        3 => pick(&OTHERS, random).into(),
        _ => other[token(other, random)].to_vec(),
    };
    bytes.splice(place, new);
}

/// Headers are at the start of a file, and tables often at its end.
fn damage_bytes(bytes: &mut Vec<u8>, random: &mut Rng) {
    let near = random.usize(..bytes.len().min(512));
    let at =
        [near, bytes.len() - 1 - near, random.usize(..bytes.len()), random.usize(..bytes.len())][random.usize(..4)];
    let mut write = |at: usize, new: &[u8]| bytes[at..].iter_mut().zip(new).for_each(|(byte, new)| *byte = *new);
    let word = WORDS[random.usize(..WORDS.len())].to_le_bytes();
    match random.u8(..16) {
        0..5 => write(at / 4 * 4, &word),
        5..7 => write(at / 2 * 2, &word[..2]),
        7..9 => write(at, &[random.u8(..)]),
        9..11 => bytes[at] ^= 1 << random.u8(..8),
        11..13 => bytes[at] = bytes[at].wrapping_add_signed(random.i8(-4..=4)),
        13 => bytes.truncate(at),
        14 => drop(bytes.drain(at..bytes.len().min(at + random.usize(1..16)))),
        _ => {
            let (from, length) = (random.usize(..bytes.len()), random.usize(1..64));
            let length = length.min(bytes.len() - from.max(at));
            bytes.copy_within(from..from + length, at);
        }
    }
}
