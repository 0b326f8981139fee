//! Reading Hammer's FGD files. What only tells an editor how to draw a class is passed over.

use mortise_sdk::{Error, Result};

use crate::classes::{Class, Classes, Key};

const MARKS: &str = "()[]{}:=,+@";

/// Adds the classes of a file, and has `include` add those of each file that it names.
pub fn read(
    text: &str,
    classes: &mut Classes,
    include: &mut dyn FnMut(&str, &mut Classes) -> Result<()>,
) -> Result<()> {
    let mut reader = Reader { text, rest: text.trim_start_matches('\u{feff}') };
    while reader.peek().is_some() {
        reader.take('@')?;
        match reader.value()?.to_lowercase().as_str() {
            "include" => include(&reader.value()?, classes)?,
            "baseclass" => reader.class("base", classes)?,
            "solidclass" => reader.class("solid", classes)?,
            other if other.ends_with("class") => reader.class("point", classes)?,
            _ => reader.skip_until('@')?,
        }
    }
    Ok(())
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
}

impl Reader<'_> {
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with("//") {
            self.rest = self.rest[self.rest.find(['\r', '\n']).unwrap_or(self.rest.len())..].trim_start();
        }
        self.rest.chars().next()
    }

    fn expected(&self, wanted: &str) -> Error {
        let before = &self.text[..self.text.len() - self.rest.len()];
        let (line, column) =
            (before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap_or_default().chars().count() + 1);
        Error::invalid(format!("line {line}, column {column}: {wanted} was expected"))
            .with_hint("correct the definitions there")
    }

    fn takes(&mut self, mark: char) -> bool {
        let is_there = self.peek() == Some(mark);
        self.rest = &self.rest[usize::from(is_there)..];
        is_there
    }

    fn take(&mut self, mark: char) -> Result<()> {
        if self.takes(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    /// A word, or texts in quotes that are joined by `+`.
    fn value(&mut self) -> Result<String> {
        let mut value = String::new();
        while self.takes('"') {
            let (text, rest) = self.rest.split_once('"').ok_or_else(|| self.expected("a closing quote"))?;
            (value, self.rest) = (value + text, rest);
            if !self.takes('+') || self.peek() != Some('"') {
                return Ok(value);
            }
        }
        let end =
            self.rest.find(|it: char| it.is_whitespace() || it == '"' || MARKS.contains(it)).unwrap_or(self.rest.len());
        let word =
            self.rest.split_at(Some(end).filter(|end| *end > 0).ok_or_else(|| self.expected("a name or a value"))?);
        self.rest = word.1;
        Ok(word.0.to_owned())
    }

    /// Up to a mark that is in no brackets or quotes, or to the end.
    fn skip_until(&mut self, mark: char) -> Result<()> {
        let mut depth = 0_usize;
        while let Some(next) = self.peek().filter(|next| *next != mark || depth > 0) {
            depth = depth.saturating_add_signed(isize::from("([{".contains(next)) - isize::from(")]}".contains(next)));
            if !(MARKS.contains(next) && self.takes(next)) {
                self.value()?;
            }
        }
        Ok(())
    }

    /// What follows each `:`. A slot may be empty, and one that is not has to be on the same line unless it is in quotes.
    fn slots<const N: usize>(&mut self) -> Result<[String; N]> {
        let mut slots = Vec::new();
        while self.takes(':') {
            let is_on_line = !self.rest.trim_start_matches([' ', '\t']).starts_with(['\r', '\n', '/']);
            let is_filled = self.peek().is_some_and(|next| next == '"' || is_on_line && !MARKS.contains(next));
            slots.push(if is_filled { self.value()? } else { String::new() });
        }
        Ok(std::array::from_fn(|index| slots.get(index).cloned().unwrap_or_default()))
    }

    fn class(&mut self, kind: &'static str, classes: &mut Classes) -> Result<()> {
        let mut class = Class { kind, ..Class::default() };
        while !self.takes('=') {
            let is_base = self.value()?.eq_ignore_ascii_case("base");
            if self.takes('(') {
                while is_base && self.peek() != Some(')') {
                    let Class { keys, inputs, outputs, .. } = classes.get(&self.value()?).cloned().unwrap_or_default();
                    keys.into_iter().for_each(|key| class.add(key));
                    class.inputs.extend(inputs);
                    class.outputs.extend(outputs);
                    self.takes(',');
                }
                self.skip_until(')').and_then(|()| self.take(')'))?;
            }
        }
        let name = self.value()?;
        [class.description] = self.slots()?;
        self.take('[')?;
        while !self.takes(']') {
            let first = self.value()?;
            let signal = (self.peek() != Some('(')).then(|| self.value()).transpose()?;
            let kind = self.take('(').and_then(|()| self.value())?.to_lowercase();
            self.take(')')?;
            while ["readonly", "report"].iter().any(|word| self.rest.trim_start_matches([' ', '\t']).starts_with(word))
            {
                self.value()?;
            }
            let [label, default, help] = self.slots()?;
            match signal {
                Some(name) if first.eq_ignore_ascii_case("input") => class.inputs.push(name),
                Some(name) => class.outputs.push(name),
                None => {
                    class.add(self.options(Key { name: first, kind, label, default, help, options: Vec::new() })?)
                }
            }
        }
        // Some games take one class both with brushes and without.
        if let Some(other) =
            classes.get(&name).filter(|other| other.kind != kind && ![kind, other.kind].contains(&"base"))
        {
            let own = std::mem::replace(&mut class.keys, other.keys.clone());
            own.into_iter().for_each(|key| class.add(key));
            class.kind = "point or solid";
        }
        classes.insert(name, class);
        Ok(())
    }

    fn options(&mut self, mut key: Key) -> Result<Key> {
        let (has_options, mut bits) = (self.takes('='), 0_u32);
        has_options.then(|| self.take('[')).transpose()?;
        while has_options && !self.takes(']') {
            let (value, [label, is_on]) = (self.value()?, self.slots()?);
            bits |= value.parse().ok().filter(|_| is_on == "1").unwrap_or(0);
            key.options.push((value, label));
        }
        Ok(if key.kind == "flags" { Key { default: bits.to_string(), ..key } } else { key })
    }
}
