//! The texts that values refer to, and Scratch's casts. Texts never change, and unused ones are collected between steps.

use std::cell::Cell;
use std::cmp::Ordering;

use mortise_block_language::numbers;
use mortise_sdk::serde_json::Value as Json;

use crate::limits;
use crate::value::{Kind, Value};

/// The empty text and the Latin-1 characters are always there, and only once.
const PERMANENT: usize = 257;
/// A longer text has a buffer of its own, at whose end `join` can add without copying it.
const SHORT: usize = 48;
const FIRST_COLLECTION: usize = 2 << 20;
/// Stands for a text that has not been read as a number yet.
const UNREAD: f64 = Value::FALSE.0;

#[derive(Clone)]
struct Entry {
    buffer: u32,
    start: u32,
    length: u32,
    /// NaN if it is none.
    number: Cell<f64>,
}

pub struct Texts {
    entries: Vec<Entry>,
    free_entries: Vec<u32>,
    /// The first holds all the short texts.
    buffers: Vec<Vec<u16>>,
    free_buffers: Vec<u32>,
    spare: Vec<u16>,
    pub bytes: usize,
    collect_at: usize,
}

impl Default for Texts {
    fn default() -> Self {
        let entry = |start, length| Entry { buffer: 0, start, length, number: UNREAD.into() };
        let entries = [entry(0, 0)].into_iter().chain((0..256).map(|unit| entry(unit, 1))).collect();
        let (free_entries, free_buffers, spare, bytes) = Default::default();
        Self {
            entries,
            free_entries,
            buffers: vec![(0..256).collect()],
            free_buffers,
            spare,
            bytes,
            collect_at: FIRST_COLLECTION,
        }
    }
}

impl Texts {
    fn entry(&self, index: usize) -> &Entry {
        self.entries.get(index).unwrap_or(&self.entries[0])
    }

    #[inline]
    pub fn units(&self, index: usize) -> &[u16] {
        let Entry { buffer, start, length, .. } = *self.entry(index);
        &self.buffers[buffer as usize][start as usize..][..length as usize]
    }

    fn enter(&mut self, buffer: u32, start: usize, length: usize) -> Value {
        let entry = Entry { buffer, start: start as u32, length: length as u32, number: UNREAD.into() };
        self.bytes += size_of::<Entry>();
        let index = self.free_entries.pop().map_or(self.entries.len(), |index| index as usize);
        match self.entries.get_mut(index) {
            Some(free) => *free = entry,
            None => self.entries.push(entry),
        }
        Value::of_text(index)
    }

    pub fn add(&mut self, units: &[u16]) -> Value {
        let buffer = match *units {
            [] => return Value::EMPTY,
            [unit @ ..256] => return Value::of_text(1 + usize::from(unit)),
            _ if units.len() <= SHORT => 0,
            _ => self.free_buffers.pop().unwrap_or_else(|| {
                self.buffers.push(Vec::new());
                self.buffers.len() as u32 - 1
            }),
        };
        let start = self.buffers[buffer as usize].len();
        self.buffers[buffer as usize].extend_from_slice(units);
        self.bytes += 2 * units.len();
        self.enter(buffer, start, units.len())
    }

    pub fn add_str(&mut self, text: &str) -> Value {
        self.add(&Vec::from_iter(text.encode_utf16()))
    }

    /// Calls `take` with a value's text.
    #[inline]
    pub fn with<R>(&self, value: Value, take: impl FnOnce(&[u16]) -> R) -> R {
        if let Kind::Text(index) = value.kind() { take(self.units(index)) } else { self.with_written(value, take) }
    }

    #[inline(never)]
    fn with_written<R>(&self, value: Value, take: impl FnOnce(&[u16]) -> R) -> R {
        let mut units = [0; 32];
        let mut widen = |text: &str| text.bytes().zip(&mut units).map(|(byte, unit)| *unit = byte.into()).count();
        let length = match value.kind() {
            Kind::Text(index) => return take(self.units(index)),
            Kind::Boolean(boolean) => widen(if boolean { "true" } else { "false" }),
            Kind::Number(number) if number.abs() < 1e9 && f64::from(number as i32) == number => {
                let (mut rest, mut start) = ((number as i32).unsigned_abs(), units.len());
                while rest > 0 || start == units.len() {
                    start -= 1;
                    (units[start], rest) = (u16::from(b'0') + (rest % 10) as u16, rest / 10);
                }
                units[start - 1] = b'-'.into();
                return take(&units[start - usize::from(number < 0.0)..]);
            }
            Kind::Number(number) => numbers::with_text(number, widen),
        };
        take(&units[..length])
    }

    pub fn string(&self, value: Value) -> String {
        self.with(value, String::from_utf16_lossy)
    }

    /// Adds to a short text in place, if it is the newest and stays short.
    #[inline]
    fn join_short(&mut self, first: usize, second: usize) -> Option<(Value, usize)> {
        let [first, second] = [first, second].map(|index| self.entry(index).clone());
        let (length, short) = ((first.length + second.length) as usize, &mut self.buffers[0]);
        if first.buffer | second.buffer != 0
            || !(2..=SHORT).contains(&length)
            || (first.start + first.length) as usize != short.len()
        {
            return None;
        }
        (second.start..second.start + second.length).for_each(|at| short.push(short[at as usize]));
        self.bytes += 2 * second.length as usize;
        Some((self.enter(0, first.start as usize, length), length))
    }

    /// With how many units were copied. None if it would be too long.
    pub fn join(&mut self, first: Value, second: Value) -> Option<(Value, usize)> {
        if let (Kind::Text(first), Kind::Text(second)) = (first.kind(), second.kind())
            && let Some(joined) = self.join_short(first, second)
        {
            return Some(joined);
        }
        let open = match first.kind() {
            Kind::Text(index) => Some(self.entry(index).clone()),
            _ => None,
        };
        let open = open.filter(|it| it.buffer != 0 && self.buffers[it.buffer as usize].len() == it.length as usize);
        let mut units = std::mem::take(&mut self.spare);
        units.clear();
        if open.is_none() {
            self.with(first, |text| units.extend_from_slice(text));
        }
        self.with(second, |text| units.extend_from_slice(text));
        let length = units.len() + open.as_ref().map_or(0, |it| it.length as usize);
        let joined = (length <= limits::TEXT).then(|| match open {
            Some(Entry { buffer, .. }) => {
                self.buffers[buffer as usize].extend_from_slice(&units);
                self.bytes += 2 * units.len();
                self.enter(buffer, 0, length)
            }
            None => self.add(&units),
        });
        let copied = units.len();
        self.spare = units;
        joined.map(|joined| (joined, copied))
    }

    /// NaN for what Scratch compares as text.
    #[inline]
    fn numeric(&self, value: Value) -> f64 {
        match value.kind() {
            Kind::Number(number) => number,
            Kind::Boolean(boolean) => boolean.into(),
            Kind::Text(index) => {
                let number = &self.entry(index).number;
                if number.get().to_bits() == UNREAD.to_bits() {
                    number.set(read_number(self.units(index)));
                }
                number.get()
            }
        }
    }

    #[inline]
    pub fn number(&self, value: Value) -> f64 {
        if value.0.is_nan() { self.cast_to_number(value) } else { value.0 }
    }

    #[inline(never)]
    fn cast_to_number(&self, value: Value) -> f64 {
        Some(self.numeric(value)).filter(|number| !number.is_nan()).unwrap_or(0.0)
    }

    #[inline]
    pub fn boolean(&self, value: Value) -> bool {
        match value.kind() {
            Kind::Boolean(boolean) => boolean,
            Kind::Number(number) => number != 0.0 && !number.is_nan(),
            Kind::Text(index) => {
                let units = self.units(index);
                !matches!(units, [] | [0x30]) && !units.iter().copied().map(ascii_lower).eq("false".encode_utf16())
            }
        }
    }

    #[inline]
    pub fn order(&self, first: Value, second: Value) -> Ordering {
        first.0.partial_cmp(&second.0).unwrap_or_else(|| self.order_of_others(first, second))
    }

    #[inline(never)]
    fn order_of_others(&self, first: Value, second: Value) -> Ordering {
        if first.bits() == second.bits() {
            return Ordering::Equal;
        }
        self.numeric(first).partial_cmp(&self.numeric(second)).unwrap_or_else(|| {
            self.with(first, |first| {
                self.with(second, |second| {
                    for (one, other) in first.iter().zip(second) {
                        if one | other >= 0x80 {
                            return lower(first).cmp(&lower(second));
                        } else if ascii_lower(*one) != ascii_lower(*other) {
                            return ascii_lower(*one).cmp(&ascii_lower(*other));
                        }
                    }
                    first.len().cmp(&second.len())
                })
            })
        })
    }

    /// What is no number, text or boolean becomes its JSON.
    pub fn of_json(&mut self, json: &Json) -> Value {
        match json {
            Json::Bool(boolean) => Value::of_boolean(*boolean),
            Json::String(text) => self.add_str(text),
            Json::Null => Value::EMPTY,
            other => other.as_f64().map_or_else(|| self.add_str(&other.to_string()), Value),
        }
    }

    pub fn to_json(&self, value: Value) -> Json {
        match value.kind() {
            Kind::Boolean(boolean) => boolean.into(),
            Kind::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => (number as i64).into(),
            Kind::Number(number) if number.is_finite() => number.into(),
            _ => self.string(value).into(),
        }
    }

    #[inline]
    pub fn is_due(&self) -> bool {
        self.bytes > self.collect_at
    }

    /// Frees all but the texts among `roots`. A root may be stale or no value at all; that only keeps a text longer.
    pub fn collect(&mut self, roots: impl Iterator<Item = Value>) {
        let (mut is_used, mut count) = (vec![false; self.entries.len()], 0);
        for root in roots {
            count += 1;
            if let Kind::Text(index) = root.kind() {
                is_used.get_mut(index).into_iter().for_each(|it| *it = true);
            }
        }
        self.free_entries.iter().for_each(|index| is_used[*index as usize] = false);
        self.free_entries.clear();
        let (mut short, mut is_kept) = (self.buffers[0][..256].to_vec(), vec![false; self.buffers.len()]);
        for (index, entry) in self.entries.iter_mut().enumerate().skip(PERMANENT).rev() {
            if !is_used[index] {
                (entry.buffer, entry.start, entry.length) = (0, 0, 0);
                self.free_entries.push(index as u32);
            } else if entry.buffer == 0 {
                let start = std::mem::replace(&mut entry.start, short.len() as u32);
                short.extend_from_slice(&self.buffers[0][start as usize..][..entry.length as usize]);
            }
            is_kept[entry.buffer as usize] = true;
        }
        self.buffers[0] = short;
        self.free_buffers = (1..self.buffers.len() as u32).filter(|buffer| !is_kept[*buffer as usize]).collect();
        self.free_buffers.iter().for_each(|buffer| self.buffers[*buffer as usize] = Vec::new());
        let entries = self.entries.len() - self.free_entries.len();
        self.bytes = entries * size_of::<Entry>() + 2 * self.buffers.iter().map(Vec::len).sum::<usize>();
        // Looking through many roots has to be paid for by as much garbage.
        self.collect_at = (2 * self.bytes + FIRST_COLLECTION.max(8 * count)).min(self.bytes + limits::ALL_TEXT / 4);
    }
}

fn read_number(units: &[u16]) -> f64 {
    let could_be = units.first().is_some_and(|first| *first == u16::from(b'I') || !(0x3a..0x80).contains(first));
    could_be.then(|| numbers::from_text(&String::from_utf16_lossy(units))).flatten().unwrap_or(f64::NAN)
}

#[inline]
fn ascii_lower(unit: u16) -> u16 {
    if (0x41..=0x5a).contains(&unit) { unit | 0x20 } else { unit }
}

pub fn lower(units: &[u16]) -> Vec<u16> {
    if units.iter().all(|unit| *unit < 0x80) {
        return units.iter().copied().map(ascii_lower).collect();
    }
    String::from_utf16_lossy(units).to_lowercase().encode_utf16().collect()
}
