//! Printing with two spaces a level and one object member a line.

use serde_json::{Number, Value};

/// What differs between formats.
#[derive(Clone, Copy)]
pub struct Layout {
    /// Whether an array goes on one line.
    pub is_inline: fn(&[Value]) -> bool,
    /// Appends a number.
    pub number: fn(&mut Vec<u8>, &Number),
}

/// Prints one JSON value, which may be given piece by piece so that it is never held whole.
pub struct Printer {
    layout: Layout,
    out: Vec<u8>,
    depth: usize,
}

impl Printer {
    /// A printer that has printed nothing.
    pub fn new(layout: Layout) -> Self {
        Self { layout, out: Vec::new(), depth: 0 }
    }

    /// The text, with a final newline.
    pub fn finish(mut self) -> Vec<u8> {
        self.out.push(b'\n');
        self.out
    }

    /// Prints a whole value.
    pub fn value(&mut self, value: &Value) {
        match value {
            Value::Null => self.out.extend(b"null"),
            Value::Bool(true) => self.out.extend(b"true"),
            Value::Bool(false) => self.out.extend(b"false"),
            Value::Number(number) => (self.layout.number)(&mut self.out, number),
            Value::String(text) => self.text(text),
            Value::Array(items) if (self.layout.is_inline)(items) => {
                self.out.push(b'[');
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        self.out.extend(b", ");
                    }
                    self.value(item);
                }
                self.out.push(b']');
            }
            Value::Array(items) => self.array(|printer| items.iter().for_each(|item| printer.item().value(item))),
            Value::Object(members) => self.object(|printer| printer.members(members)),
        }
    }

    /// Prints a string.
    pub fn text(&mut self, text: &str) {
        serde_json::to_writer(&mut self.out, text).expect("writing to memory cannot fail");
    }

    /// Prints an object whose members `fill` starts with [`Self::key`].
    pub fn object(&mut self, fill: impl FnOnce(&mut Self)) {
        self.open_object();
        fill(self);
        self.close_object();
    }

    /// The first half of [`Self::object`].
    pub fn open_object(&mut self) {
        self.open(b'{');
    }

    /// The second half.
    pub fn close_object(&mut self) {
        self.close(b'}');
    }

    /// Prints an array whose items `fill` starts with [`Self::item`].
    pub fn array(&mut self, fill: impl FnOnce(&mut Self)) {
        self.open(b'[');
        fill(self);
        self.close(b']');
    }

    /// Prints members of the open object.
    pub fn members<'a>(&mut self, members: impl IntoIterator<Item = (&'a String, &'a Value)>) {
        members.into_iter().for_each(|(key, value)| self.key(key).value(value));
    }

    /// Starts a member of the open object. Its value comes next.
    pub fn key(&mut self, key: &str) -> &mut Self {
        self.item().text(key);
        self.out.extend(b": ");
        self
    }

    /// Starts an item of the open array. Its value comes next.
    pub fn item(&mut self) -> &mut Self {
        if self.has_items() {
            self.out.push(b',');
        }
        self.new_line();
        self
    }

    fn open(&mut self, bracket: u8) {
        self.out.push(bracket);
        self.depth += 1;
    }

    fn close(&mut self, bracket: u8) {
        self.depth -= 1;
        if self.has_items() {
            self.new_line();
        }
        self.out.push(bracket);
    }

    fn has_items(&self) -> bool {
        !matches!(self.out.last(), Some(b'[' | b'{'))
    }

    fn new_line(&mut self) {
        self.out.push(b'\n');
        self.out.resize(self.out.len() + 2 * self.depth, b' ');
    }
}
