//! Lists and dictionaries. The operand is a `Collection`.

use mortise_sdk::Error;
use mortise_sdk::serde_json::{self, Value as Json};

use super::primitives;
use crate::actors::{Dictionary, List, dictionary_of, list_of};
use crate::code::Collection;
use crate::value::Kind;
use crate::{Machine, Value, limits};

impl Machine {
    #[inline]
    fn list(&mut self, list: u32) -> &mut List {
        &mut self.memory_of(Collection(list)).lists[Collection(list).index()]
    }

    fn dictionary(&mut self, dictionary: u32) -> &mut Dictionary {
        &mut self.memory_of(Collection(dictionary)).dictionaries[Collection(dictionary).index()]
    }

    fn is_word(&self, value: Value, word: &str) -> bool {
        matches!(value.kind(), Kind::Text(index) if self.texts.units(index).iter().copied().eq(word.bytes().map(u16::from)))
    }

    /// From 0, among this many.
    #[inline]
    fn index(&mut self, index: Value, count: usize) -> Option<usize> {
        let from_one = match index {
            Value(number) if !number.is_nan() => number as usize,
            _ if self.is_word(index, "last") => count,
            _ if count > 0 && (self.is_word(index, "random") || self.is_word(index, "any")) => {
                self.random.u32(1..=count as u32) as usize
            }
            _ => self.texts.number(index) as usize,
        };
        from_one.checked_sub(1).filter(|index| *index < count)
    }

    fn most_items(&self) -> usize {
        limits::ITEMS[usize::from(self.is_scratch())]
    }

    /// Whether a collection may grow to this many items, which is `more` than it has. If not, that is said.
    #[inline]
    fn may_hold(&mut self, count: usize, more: usize) -> bool {
        if count <= self.most_items() {
            return self.has_room(more);
        } else if self.is_scratch() {
            self.notice("a list is full at 200000 items, and takes no more");
        } else {
            let message = format!("a list or a dictionary may have {} items", self.most_items());
            self.fail(Error::limit(message).with_hint("delete some before adding more"));
        }
        false
    }

    fn key_of(&mut self, key: Value) -> Vec<u16> {
        let key = self.texts.with(key, <[u16]>::to_vec);
        self.charge(key.len());
        key
    }

    fn json_text(&mut self, json: &Json) -> Value {
        let text = json.to_string();
        self.charge(4 * text.len());
        self.text(&text)
    }

    /// Whether these values are short enough to be one text.
    fn fit_in_text<'a>(&self, values: impl Iterator<Item = &'a Value>) -> bool {
        values.map(|value| self.texts.with(*value, <[u16]>::len) + 1).sum::<usize>() <= limits::TEXT
    }

    /// The JSON in a text, if it has as many items as `count` says and they fit. If not, the script fails.
    fn read_json(&mut self, text: Value, count: fn(&Json) -> Option<usize>, noun: &str) -> Option<Json> {
        let text = self.texts.string(text);
        self.charge(4 * text.len());
        let json = serde_json::from_str::<Json>(&text).map_err(Error::invalid);
        match json.and_then(|json| Ok((count(&json).ok_or_else(|| Error::invalid("it is something else"))?, json))) {
            Ok((count, json)) => self.may_hold(count, count).then_some(json),
            Err(error) => {
                self.fail(
                    error
                        .within(format_args!("the text is no JSON {noun}"))
                        .with_hint("give what the matching JSON block reports"),
                );
                None
            }
        }
    }

    /// A dictionary in JSON.
    pub(crate) fn entries_json(&self, dictionary: &Dictionary) -> Json {
        dictionary.iter().map(|(key, value)| (String::from_utf16_lossy(key), self.texts.to_json(*value))).collect()
    }
}

primitives! {
    /// The item at an index from 1, or at `last`, `random` or `any`. Where there is none, an empty text.
    pub fn item(machine, list, index, _) {
        let count = machine.list(list).length;
        machine.index(index, count).map_or(Value::EMPTY, |index| machine.list(list).items()[index])
    }

    /// Replaces such an item, if there is one.
    #[inline]
    pub fn replace(machine, list, index, item) {
        let count = machine.list(list).length;
        if let Some(index) = machine.index(index, count) {
            machine.list(list).change(|items| items[index] = item);
        }
        Value::EMPTY
    }

    pub fn add(machine, list, item, _) {
        let count = machine.list(list).length;
        if machine.may_hold(count + 1, 1) {
            machine.list(list).change(|items| items.push(item));
        }
        Value::EMPTY
    }

    pub fn insert(machine, list, item, index) {
        let (count, most) = (machine.list(list).length, machine.most_items());
        let Some(index) = machine.index(index, count + 1) else { return Value::EMPTY };
        // In Scratch a full list loses its last item.
        if machine.may_hold(count + 1, 1) || count >= most && machine.is_scratch() {
            machine.list(list).change(|items| {
                items.insert(index, item);
                items.truncate(most.max(count));
            });
            machine.charge((count - index) / 8);
        }
        Value::EMPTY
    }

    pub fn delete(machine, list, index, _) {
        let count = machine.list(list).length;
        if machine.is_word(index, "all") {
            machine.list(list).change(Vec::clear);
        } else if let Some(index) = machine.index(index, count) {
            machine.list(list).change(|items| items.remove(index));
            machine.charge((count - index) / 8);
        }
        Value::EMPTY
    }

    pub fn clear(machine, list, _, _) {
        // The room of a long list would otherwise escape the limit on all items.
        machine.list(list).change(|items| if items.capacity() > 4096 { *items = Vec::new() } else { items.clear() });
        Value::EMPTY
    }

    pub fn reverse(machine, list, _, _) {
        let count = machine.list(list).length;
        machine.list(list).change(|items| items.reverse());
        machine.charge(count);
        Value::EMPTY
    }

    pub fn position(machine, list, wanted, _) {
        let items = machine.items_of(Collection(list));
        let (found, count) = (items.iter().position(|item| machine.texts.order(*item, wanted).is_eq()), items.len());
        machine.charge(4 * found.unwrap_or(count));
        Value::of_count(found.map_or(0, |index| index + 1))
    }

    pub fn count(machine, list, wanted, _) {
        let items = machine.items_of(Collection(list));
        let (found, count) = (items.iter().filter(|item| machine.texts.order(**item, wanted).is_eq()).count(), items.len());
        machine.charge(4 * count);
        Value::of_count(found)
    }

    pub fn list_text(machine, list, _, _) {
        let (items, mut units) = (machine.items_of(Collection(list)), Vec::new());
        if !machine.fit_in_text(items.iter()) {
            return machine.too_long();
        }
        let are_letters = items.iter().all(|item| matches!(item.kind(), Kind::Text(index) if machine.texts.units(index).len() == 1));
        for (index, item) in items.iter().enumerate() {
            units.extend((index > 0 && !are_letters).then_some(u16::from(b' ')));
            machine.texts.with(*item, |text| units.extend_from_slice(text));
        }
        machine.charge(8 * items.len() + units.len());
        let text = machine.texts.add(&units);
        machine.made(text)
    }

    pub fn list_json(machine, list, _, _) {
        let items = machine.items_of(Collection(list));
        if !machine.fit_in_text(items.iter()) {
            return machine.too_long();
        }
        machine.json_text(&items.iter().map(|item| machine.texts.to_json(*item)).collect())
    }

    pub fn load_list(machine, list, text, _) {
        if let Some(json) = machine.read_json(text, |json| json.as_array().map(Vec::len), "array") {
            *machine.list(list) = list_of(&json, &mut machine.texts);
        }
        machine.made(Value::EMPTY)
    }

    pub fn put(machine, dictionary, key, value) {
        let (key, count) = (machine.key_of(key), machine.dictionary(dictionary).len());
        // A key's characters count as items, four to one.
        if machine.dictionary(dictionary).contains_key(&key) || machine.may_hold(count + 1, 1 + key.len() / 4) {
            machine.dictionary(dictionary).insert(key, value);
        }
        Value::EMPTY
    }

    pub fn remove_key(machine, dictionary, key, _) {
        let (key, count) = (machine.key_of(key), machine.dictionary(dictionary).len());
        let removed = machine.dictionary(dictionary).shift_remove_full(&key);
        machine.charge(removed.map_or(0, |(index, ..)| 4 * (count - index)));
        Value::EMPTY
    }

    pub fn lookup(machine, dictionary, key, _) {
        let key = machine.key_of(key);
        machine.dictionary(dictionary).get(&key).copied().unwrap_or(Value::EMPTY)
    }

    pub fn has_key(machine, dictionary, key, _) {
        let key = machine.key_of(key);
        Value::of_boolean(machine.dictionary(dictionary).contains_key(&key))
    }

    pub fn key(machine, dictionary, index, _) {
        let count = machine.dictionary(dictionary).len();
        let key = machine.index(index, count).and_then(|index| Some(machine.dictionary(dictionary).get_index(index)?.0.clone()));
        let key = machine.texts.add(&key.unwrap_or_default());
        machine.made(key)
    }

    pub fn key_count(machine, dictionary, _, _) {
        Value::of_count(machine.dictionary(dictionary).len())
    }

    pub fn dictionary_json(machine, dictionary, _, _) {
        let entries = std::mem::take(machine.dictionary(dictionary));
        let json = machine.fit_in_text(entries.values()).then(|| machine.entries_json(&entries));
        *machine.dictionary(dictionary) = entries;
        match json {
            Some(json) => machine.json_text(&json),
            None => machine.too_long(),
        }
    }

    pub fn load_dictionary(machine, dictionary, text, _) {
        if let Some(json) = machine.read_json(text, |json| json.as_object().map(|entries| entries.len()), "object") {
            *machine.dictionary(dictionary) = dictionary_of(&json, &mut machine.texts);
        }
        machine.made(Value::EMPTY)
    }
}
