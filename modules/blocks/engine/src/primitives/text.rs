//! Texts, and the operators on numbers that need the machine.

use mortise_sdk::Error;

use super::primitives;
use crate::texts::lower;
use crate::value::Kind;
use crate::{Machine, Value, limits};

impl Machine {
    #[cold]
    pub(super) fn too_long(&mut self) -> Value {
        self.fail(
            Error::limit(format!("a text may have {} characters", limits::TEXT)).with_hint("stop it from growing"),
        )
    }

    /// Where one text first or last has another, from 1 and ignoring case; 0 if nowhere.
    fn search(&mut self, text: Value, part: Value, is_backwards: bool) -> usize {
        let [text, part] = [text, part].map(|value| self.texts.with(value, lower));
        self.charge(4 * (text.len() + part.len()));
        // The standard search takes linear time, whatever the texts.
        let [text, part] = [text, part].map(|units| String::from_utf16_lossy(&units));
        let found = if is_backwards { text.rfind(&part) } else { text.find(&part) };
        found.map_or(0, |at| text[..at].encode_utf16().count() + 1)
    }

    fn with_case(&mut self, text: Value, change: fn(&str) -> String) -> Value {
        let changed = change(&self.texts.string(text));
        self.charge(4 * changed.len());
        if changed.len() > 3 * limits::TEXT { self.too_long() } else { self.text(&changed) }
    }

    fn is_whole(&self, bound: Value) -> bool {
        match bound.kind() {
            Kind::Number(number) => number.is_nan() || number.fract() == 0.0,
            Kind::Boolean(_) => true,
            Kind::Text(index) => !self.texts.units(index).contains(&b'.'.into()),
        }
    }
}

primitives! {
    pub fn join(machine, _, first, second) {
        let Some((joined, copied)) = machine.texts.join(first, second) else { return machine.too_long() };
        machine.charge(copied / 4);
        machine.made(joined)
    }

    pub fn letter(machine, _, index, text) {
        let index = machine.texts.number(index) - 1.0;
        match machine.texts.with(text, |units| units.get(index as i32 as usize).copied().filter(|_| index >= 0.0)) {
            Some(unit @ ..256) => Value::of_text(1 + usize::from(unit)),
            Some(unit) => {
                let letter = machine.texts.add(&[unit]);
                machine.made(letter)
            }
            None => Value::EMPTY,
        }
    }

    pub fn length(machine, _, text, _) {
        Value::of_count(machine.texts.with(text, <[u16]>::len))
    }

    pub fn contains(machine, _, text, part) {
        Value::of_boolean(machine.search(text, part, false) > 0)
    }

    pub fn index_of(machine, _, part, text) {
        Value::of_count(machine.search(text, part, false))
    }

    pub fn last_index_of(machine, _, part, text) {
        Value::of_count(machine.search(text, part, true))
    }

    pub fn upper_case(machine, _, text, _) {
        machine.with_case(text, str::to_uppercase)
    }

    pub fn lower_case(machine, _, text, _) {
        machine.with_case(text, str::to_lowercase)
    }

    pub fn random(machine, _, from, to) {
        let (one, other) = (machine.texts.number(from), machine.texts.number(to));
        let (low, high) = if one <= other { (one, other) } else { (other, one) };
        if low == high {
            return Value(low);
        }
        let (is_whole, share) = (machine.is_whole(from) && machine.is_whole(to), machine.random.f64());
        Value(if is_whole { low + (share * (high + 1.0 - low)).floor() } else { share * (high - low) + low })
    }

    pub fn seed(machine, _, seed, _) {
        machine.random.seed(machine.texts.number(seed).to_bits());
        Value::EMPTY
    }

    pub fn angle(machine, _, x, y) {
        Value(libm::atan2(machine.texts.number(y), machine.texts.number(x)).to_degrees())
    }
}
